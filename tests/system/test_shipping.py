"""The last commit, installed away from the checkout in each way that the manual gives."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, assert_cleaned, decode, ffmpeg, level, run
from manual import blocks

pytestmark = pytest.mark.shipping

ELEMENT = "gst-launch-1.0 -q filesrc location=noisy.wav ! wavparse ! speechenhance ! wavenc ! filesink location=element.wav"
EVERY_HOST = f"""{ELEMENT}
speech-enhance --preset voip noisy.wav command.wav
sox noisy.wav ladspa.wav ladspa -l speechenhance speechenhance_mono"""


class User:
    """Someone with a home of their own, a noisy recording and a C program."""

    def __init__(self, home, noisy):
        self.home, self.noisy = home, noisy
        self.clone = home / "speechenhance"
        self.environment = os.environ | {"GST_PLUGIN_PATH": "", "GST_REGISTRY": str(home / "registry.bin")}
        run("git", "clone", "-q", ROOT.as_uri(), self.clone)
        shutil.copy(noisy, home / "noisy.wav")
        shutil.copy(ROOT / "examples/library.c", home / "app.c")

    def shell(self, script, **variables):
        """A build on a busy machine may take longer than run() waits."""
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.home,
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def install(self, options=""):
        """Follows "From source", with the prefix in this home, and keeps its variables."""
        script = blocks("building.md", "sh", "From source")[0].replace("$HOME", str(self.home))
        script = script.replace("-Dtests=false", f"-Dtests=false {options}")
        variables = self.shell(f"cd speechenhance\n{{ {script} }} >&2\nenv -0")
        self.environment = dict(line.split("=", 1) for line in variables.split("\0") if line)
        shutil.rmtree(self.clone)

    def assert_cleaned(self, *names):
        for name in names:
            assert_cleaned(decode(self.home / name), decode(self.noisy))

    def assert_program_cleans(self, name):
        raw = ffmpeg("-i", self.noisy, "-f", "s16le", "-")
        output = run(self.home / name, 16000, input=raw, env=self.environment).stdout
        assert_cleaned(np.frombuffer(output, "<i2") / 32768, decode(self.noisy))

    def assert_links_both_ways(self):
        (self.home / "CMakeLists.txt").write_text(blocks("building.md", "cmake")[0])
        self.shell(blocks("building.md", "sh", "Link the library")[0])
        self.shell('cmake -G Ninja -B cmake -DCMAKE_PREFIX_PATH="$PWD/.local" && cmake --build cmake')
        self.assert_program_cleans("app")
        self.assert_program_cleans("cmake/app")

    def assert_python_cleans(self):
        self.shell(
            f"venv/bin/pip install -q soundfile\nvenv/bin/python <<'END'\n{blocks('python.md', 'python')[0]}END"
        )
        self.assert_cleaned("clean.wav")
        assert list(self.home.glob("venv/lib/*/site-packages/speechenhance/py.typed"))


@pytest.fixture
def user(tmp_path, noisy):
    return User(tmp_path, noisy)


def test_from_source(user):
    user.install()
    user.shell(EVERY_HOST)
    user.assert_cleaned("element.wav", "command.wav", "ladspa.wav")
    user.assert_links_both_ways()
    assert "libspeechenhance.so.1" in user.shell("ldd cmake/app")
    assert user.shell("nm -D --defined-only -j .local/lib/libspeechenhance.so | grep -v ^enh_ || true") == ""
    assert (user.home / ".local/share/man/man1/speech-enhance.1").exists()
    microphone = (user.home / ".local/share/speechenhance/speechenhance-microphone.conf").read_text()
    assert f'"{user.home}/.local/lib/ladspa/speechenhance.so"' in microphone


def test_static_with_kiss_fft(user):
    user.install("-Ddefault_library=static -Dfft=kissfft -Dcommand=disabled -Dpython=disabled -Dwerror=true")
    assert [path.name for path in user.home.glob(".local/lib/libspeechenhance*")] == ["libspeechenhance.a"]
    user.assert_links_both_ways()
    assert "fftw" not in user.shell("nm app .local/lib/*.a .local/lib/*/*.so; ldd app .local/lib/*/*.so")
    assert "LGPL" in user.shell("gst-inspect-1.0 speechenhance | grep License")

    for rate in (16000, 22050, 48000):
        ffmpeg("-i", user.noisy, "-ar", rate, "-c:a", "pcm_f32le", user.home / "noisy.wav")
        user.shell(ELEMENT)
        kiss = decode(user.home / "element.wav", rate=rate)
        run(*ELEMENT.split(), cwd=user.home)
        fftw = decode(user.home / "element.wav", rate=rate)
        # Rounding can tip the network's 8-bit values, so the two are close but not equal.
        assert level(kiss - fftw) < level(fftw) - 40


def test_the_debian_package(user):
    make, install = blocks("building.md", "sh", "The Debian package")[0].splitlines()
    user.shell(f"cd speechenhance\n{make}\n{install.replace('sudo apt', 'apt-get --simulate')}")
    user.shell("dpkg-deb --extract speechenhance/build-deb/*.deb root\nrm -rf speechenhance")
    usr = user.home / "root/usr"
    user.shell(
        EVERY_HOST,
        PATH=f"{usr}/bin:{os.environ['PATH']}",
        GST_PLUGIN_PATH=str(next(usr.glob("lib/*/gstreamer-1.0"))),
        LADSPA_PATH=str(usr / "lib/ladspa"),
    )
    user.assert_cleaned("element.wav", "command.wav", "ladspa.wav")
    assert "FFTW" in (usr / "share/doc/speechenhance/copyright").read_text()
    assert (usr / "share/speechenhance/speechenhance-microphone.conf").exists()


def test_the_wheel(user):
    user.shell(
        f"'{sys.executable}' -m venv venv\n. venv/bin/activate\ncd speechenhance\n{blocks('python.md', 'sh')[1]}"
    )
    user.shell("venv/bin/pip install -q speechenhance/dist/*-abi3-*.whl\nrm -rf speechenhance")
    user.assert_python_cleans()
    assert "fftw" not in user.shell("ldd venv/lib/*/site-packages/speechenhance/*.so")


def test_pip_from_a_git_url(user):
    user.shell(
        f"'{sys.executable}' -m venv venv\nvenv/bin/pip install -q git+{user.clone.as_uri()}\nrm -rf speechenhance"
    )
    user.assert_python_cleans()


def test_as_a_subproject(user):
    (user.home / "subprojects").mkdir()
    wrap = blocks("building.md", "ini")[0].replace("URL", user.clone.as_uri())
    (user.home / "subprojects/speechenhance.wrap").write_text(wrap)
    (user.home / "meson.build").write_text(blocks("building.md", "meson")[0])
    user.shell("meson setup build --force-fallback-for=speechenhance && ninja -C build")
    user.assert_program_cleans("build/app")


def test_try_cleans_its_sample_and_a_file_of_ones_own(user):
    table = user.shell("speechenhance/examples/try.sh")
    levels = {
        name: np.float64(row) for name, *row in re.findall(r"^(\w+)\.wav +(\S+) +(\S+) +(\S+)$", table, re.M)
    }
    for name in ("large", "small"):
        voice, typing, pause = levels["noisy"] - levels[name]
        assert abs(voice) < 3 and typing > 6 and pause > 10, table
    assert (user.clone / "build/try/spectrogram.png").read_bytes().startswith(b"\x89PNG")
    user.shell("speechenhance/examples/try.sh noisy.wav")
    user.assert_cleaned("noisy-clean.wav")
