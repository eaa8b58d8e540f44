import os
import re
import shutil

import numpy as np
import pytest
from helpers import BUILD, assert_cleaned, decode, ffmpeg, lag, run
from manual import blocks, section

PLUGIN = BUILD / "enhance/hosts/ladspa/speechenhance.so"


@pytest.fixture(scope="module")
def floats(noisy):
    """Mono and stereo at 48 kHz, by their number of channels."""
    paths = {channels: noisy.with_name(f"floats-{channels}.wav") for channels in (1, 2)}
    for path, layout in zip(paths.values(), ("mono|c0=c0", "stereo|c0=c0|c1=-0.5*c0"), strict=True):
        ffmpeg("-i", noisy, "-af", f"pan={layout}", "-ar", 48000, "-c:a", "pcm_f32le", path)
    return paths


def through_ffmpeg(path, channels, controls="c2=0", block=1024):
    label = "speechenhance_" + ("mono", "stereo")[channels - 1]
    plugin = f"ladspa={PLUGIN}:{label}:controls={controls}:latency=1"
    return np.frombuffer(
        ffmpeg("-i", path, "-af", f"asetnsamples={block}:p=0,{plugin}", "-f", "f32le", "-"), "<f4"
    )


def through_element(path, properties=""):
    rest = f"! wavparse ! speechenhance {properties} ! fdsink"
    return np.frombuffer(
        run("gst-launch-1.0", "-q", "filesrc", f"location={path}", *rest.split()).stdout, "<f4"
    )


@pytest.mark.parametrize(
    ("channels", "controls", "properties"),
    [
        (1, "c2=0", ""),
        (2, "c2=0", ""),
        (1, "c0=12", "max-attenuation=12"),
        (2, "c1=1", "model=large"),
        (1, "c2=1", "bypass=true"),
        (1, "c3=1", "output=residual"),
        (1, "c4=0", "snr-estimator=decision-directed"),
        (2, "c1=1|c4=1", "model=large snr-estimator=two-step"),
    ],
)
def test_it_sounds_as_the_element_does(floats, channels, controls, properties):
    plugin = through_ffmpeg(floats[channels], channels, controls)
    element = through_element(floats[channels], properties)
    assert len(plugin) == len(element) == 4 * 48000 * channels
    # ffmpeg flushes with zeros, which count as input; the element's flush does not.
    np.testing.assert_allclose(plugin[: -2400 * channels], element[: -2400 * channels], atol=1e-6)


@pytest.mark.parametrize("block", [37, 480, 30000])
def test_the_block_size_changes_nothing(floats, block):
    np.testing.assert_array_equal(through_ffmpeg(floats[2], 2, block=block), through_ffmpeg(floats[2], 2))


def test_values_out_of_range_count_as_the_nearest(floats):
    def through_sox(*controls):
        return run(
            "sox", "-V1", floats[1], "-t", "f32", "-", "ladspa", PLUGIN, "speechenhance_mono", *controls
        ).stdout

    assert through_sox(1000, 7, 0, 0.2) == through_sox(60, 1, 0, 0) != through_sox()


def test_a_rate_out_of_range_is_named():
    plugin = f"ladspa={PLUGIN}:speechenhance_mono"
    result = run(
        "ffmpeg", "-f", "lavfi", "-i", "sine=r=4000:d=1", "-af", plugin, "-f", "null", "-", check=False
    )
    assert result.returncode > 0 and re.search(rb"speechenhance: .*rate", result.stderr)


def test_the_manual_has_the_ports_in_order():
    listing = run("analyseplugin", PLUGIN, "speechenhance_stereo").stdout.decode()
    ports = re.findall(
        r'"([\w-]+)" input, control, (.*?), default (\d+)', listing.replace("toggled", "0 to 1")
    )
    assert ports == re.findall(r"^\| \d+ \| `(.*?)` \| (.*?) \| (\d+) \|", section("ladspa.md"), re.M)
    assert [name for name, *_ in ports[:5]] == [
        "max-attenuation",
        "model",
        "bypass",
        "output",
        "snr-estimator",
    ]
    assert '"latency" output, control' in listing


def test_it_exports_only_its_entry_point():
    assert run("nm", "-D", "--defined-only", "-j", PLUGIN).stdout.split() == [b"ladspa_descriptor"]


def test_the_manuals_commands(noisy, tmp_path):
    shutil.copy(noisy, tmp_path / "noisy.wav")
    ffmpeg("-i", noisy, "-af", "pan=stereo|c0=c0|c1=c0", tmp_path / "stereo.wav")
    environment = os.environ | {"LADSPA_PATH": str(PLUGIN.parent), "GST_REGISTRY": str(tmp_path / "registry")}
    run("bash", "-ec", *blocks("ladspa.md", "sh", "ffmpeg, sox and GStreamer"), cwd=tmp_path, env=environment)
    source = decode(noisy)
    for name, delay in {"ffmpeg": 0, "large": 0, "sox": 0, "gstreamer": 320}.items():
        output = decode(tmp_path / f"{name}.wav")
        assert (name, len(output), lag(output, source)) == (name, len(source), delay)
        assert_cleaned(output, source)
