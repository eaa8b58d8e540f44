"""The committed project, away from the checkout."""

import os

import pytest
from helpers import ROOT, assert_cleaned, decode, run

MAIN_JOB = "filesrc location=in.wav ! decodebin ! audioconvert ! speechenhance ! audioconvert ! wavenc ! filesink location=out.wav"


@pytest.fixture
def clone(tmp_path):
    path = tmp_path / "subprojects/speechenhance"
    run("git", "clone", "-q", ROOT.as_uri(), path)
    return path


def assert_main_job_runs(prefix, noisy, folder):
    (folder / "in.wav").symlink_to(noisy)
    plugins = next(prefix.rglob("gstreamer-1.0"))
    environment = os.environ | {"GST_PLUGIN_PATH": str(plugins), "GST_REGISTRY": str(folder / "registry.bin")}
    run("gst-launch-1.0", *MAIN_JOB.split(), cwd=folder, env=environment)
    run(
        prefix / "bin/speech-enhance",
        "--preset",
        "voip",
        "in.wav",
        "command.wav",
        cwd=folder,
        env=environment,
    )
    for name in ("out.wav", "command.wav"):
        assert_cleaned(decode(folder / name), decode(noisy))
    assert list(prefix.glob("share/man/man1/speech-enhance.1*"))


def test_installed_under_a_prefix(clone, noisy, tmp_path):
    prefix = tmp_path / "prefix"
    run("meson", "setup", "build", f"--prefix={prefix}", "--libdir=lib", "-Dtests=false", cwd=clone)
    run("meson", "install", "-C", clone / "build")
    run("rm", "-rf", clone)
    assert_main_job_runs(prefix, noisy, tmp_path)
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "speechenhance",
        env=os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")},
    )
    run(
        "cc",
        ROOT / "examples/library.c",
        *flags.stdout.decode().split(),
        f"-Wl,-rpath,{prefix}/lib",
        "-o",
        tmp_path / "clean",
    )
    assert len(run(tmp_path / "clean", input=bytes(1000)).stdout) == 1000


def test_the_debian_package(clone, noisy, tmp_path):
    run(clone / "examples/make-deb.sh")
    run("dpkg-deb", "--extract", next(clone.glob("build-deb/*.deb")), tmp_path / "root")
    run("rm", "-rf", clone)
    assert_main_job_runs(tmp_path / "root/usr", noisy, tmp_path)


def test_as_a_subproject(clone, tmp_path):
    (tmp_path / "meson.build").write_text(
        "project('parent', 'c')\nsubproject('speechenhance')\n"
        "executable('user', 'main.c', dependencies: dependency('speechenhance'))\n"
    )
    (tmp_path / "main.c").write_text((clone / "examples/library.c").read_text())
    run("meson", "setup", "build", cwd=tmp_path)
    run("ninja", "-C", tmp_path / "build")
    assert len(run(tmp_path / "build/user", input=bytes(1000)).stdout) == 1000
