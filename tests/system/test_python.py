import os
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import ROOT, assert_cleaned, decode, lag, level, run
from manual import blocks

import speechenhance
from speechenhance import Enhancer, enhance, research

RATE = 16000
SILENCE = np.zeros(100, np.float32)


@pytest.fixture(scope="module")
def audio(noisy):
    return decode(noisy)


@pytest.mark.parametrize(
    ("properties", "settings"),
    [
        ("", {}),
        ("model=large max-attenuation=12", {"model": "large", "max_attenuation": 12}),
        ("@preset=low-latency output=residual", {"output": "residual", "preset": "low-latency"}),
    ],
)
def test_it_sounds_as_the_element_does(noisy, audio, properties, settings):
    rest = f"! wavparse ! speechenhance {properties} ! fdsink"
    element = run("gst-launch-1.0", "-q", "filesrc", f"location={noisy}", *rest.split()).stdout
    assert enhance((audio * 32768).astype(np.int16), RATE, **settings).tobytes() == element


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4", "i2", ">i2", "i4"])
def test_each_type_gives_the_same_sound(audio, dtype):
    scale = 1 if "f" in dtype else -float(np.iinfo(dtype).min)
    source = np.tile(audio, 2)  # longer than a chunk
    output = enhance((source * scale).astype(dtype), RATE)
    assert output.dtype == dtype and output.shape == source.shape
    np.testing.assert_allclose(output / scale, enhance(source, RATE), atol=1 / 32768)


def test_full_scale_integers_do_not_wrap():
    square = np.where(np.arange(RATE) // 40 % 2, 2**31 - 1, -(2**31)).astype(np.int32)
    np.testing.assert_allclose(enhance(square, RATE, max_attenuation=0), square, atol=256)


def test_memory_layout_changes_nothing(audio):
    planar = np.stack([audio, audio[::-1]])
    planar.flags.writeable = False
    np.testing.assert_array_equal(enhance(planar.T, RATE), enhance(planar.T.copy(), RATE))
    np.testing.assert_array_equal(enhance(audio[:, None], RATE)[:, 0], enhance(audio, RATE))
    unaligned = np.frombuffer(b"\0" + audio.tobytes(), np.float32, offset=1)
    np.testing.assert_array_equal(enhance(unaligned, RATE), enhance(audio, RATE))


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 2), (7, 64)])
def test_tiny_recordings(shape):
    source = np.full(shape, 0.25)
    np.testing.assert_array_equal(enhance(source, RATE, bypass=True), source, strict=True)


@pytest.mark.parametrize("seed", range(6))
def test_any_blocks_give_the_whole_recordings_sound(audio, seed):
    random = np.random.default_rng(seed)
    rate = int(random.choice([8000, 22050, 44100, 96000]))
    source = np.outer(audio, random.uniform(-1, 1, 1 + seed % 3))
    source = (source * 32767).astype(np.int16) if seed % 2 else source
    enhancer = Enhancer(rate, source.shape[1])
    for _ in range(2):  # flush() starts afresh
        parts = np.split(source, np.sort(random.integers(0, len(source), 60)))
        output = np.concatenate([*map(enhancer.process, parts), enhancer.flush()])
        np.testing.assert_array_equal(output[enhancer.latency :], enhance(source, rate), strict=True)


def test_settings_change_in_a_stream(audio):
    enhancer = Enhancer(RATE)
    assert level(enhancer.process(audio[:8000])[4000:]) < level(audio[:8000]) - 9
    enhancer.set(bypass=True, estimator="wiener")
    with pytest.raises(ValueError, match="smoothing"):
        enhancer.set(bypass=False, smoothing=2)
    with pytest.raises(ValueError, match="model cannot change"):
        enhancer.set(model="large")
    output = enhancer.process(audio[8000:])
    np.testing.assert_array_equal(output[-8000:], audio[: -enhancer.latency][-8000:])


def test_speech_probability(audio):
    enhancer = Enhancer(RATE)
    readings = []
    for block in audio.reshape(-1, 160):
        enhancer.process(block)
        readings.append(enhancer.speech_probability)
    assert np.mean(readings[30:90]) < 0.3 < np.mean(readings[140:])


def test_every_setting_takes_its_default(audio):
    defaults = {name: s.default for name, s in speechenhance.SETTINGS.items() if s.type != "file"}
    np.testing.assert_array_equal(enhance(audio, RATE, **defaults), enhance(audio, RATE))


def test_a_profile_from_a_path_or_from_bytes(audio):
    path = ROOT / "tests/data/version-1.enhnoise"
    first, *others = (
        enhance(audio, RATE, preset="music", profile_location=profile)
        for profile in (path, str(path), path.read_bytes())
    )
    assert all(np.array_equal(first, other) for other in others)
    assert not np.array_equal(first, enhance(audio, RATE, preset="music"))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"audio": [0.0]}, TypeError, "NumPy array, not list"),
        ({"audio": np.zeros(9, np.int64)}, TypeError, "not int64"),
        ({"audio": np.zeros(9, complex)}, TypeError, "not complex128"),
        ({"audio": np.zeros((2, 1000))}, ValueError, r"shape \(2, 1000\).*audio\.T"),
        ({"audio": np.zeros((9, 0))}, ValueError, "shape"),
        ({"audio": np.zeros((9, 1, 1))}, ValueError, "shape"),
        ({"audio": np.zeros(())}, ValueError, "shape"),
        ({"audio": np.array([0, np.nan])}, ValueError, "NaN"),
        ({"audio": np.array([0, -1e9])}, ValueError, "full scale is 1"),
        ({"rate": 16}, ValueError, "rate is 16, but"),
        ({"rate": 2**32 + RATE}, ValueError, "rate is"),
        ({"rate": 16000.5}, ValueError, "whole number"),
        ({"rate": "16000"}, TypeError, "rate must be a number"),
        ({"preset": "é" * 99}, ValueError, "no preset.*voip"),
        ({"preset": 1}, TypeError, "preset must be a name"),
        ({"max_atenuation": 9}, TypeError, "did you mean max_attenuation"),
        ({"max_attenuation": 99}, ValueError, "from 0 to 60 dB"),
        ({"max_attenuation": float("nan")}, ValueError, "from 0 to 60 dB"),
        ({"max_attenuation": None}, TypeError, "must be a number"),
        ({"max_attenuation": True}, TypeError, "must be a number"),
        ({"model": "huge"}, ValueError, "small or large"),
        ({"model": "large\0"}, ValueError, "null"),
        ({"model": 1}, TypeError, "one of"),
        ({"estimator": "beta-sa", "beta": -5}, ValueError, "beta"),
        ({"profile_location": b"text"}, ValueError, "not a speechenhance"),
        ({"profile_location": 0}, TypeError, "a path or bytes"),
        ({"profile_location": "/dev/zero"}, ValueError, "larger than"),
        ({"model_location": ROOT / "missing"}, FileNotFoundError, "missing"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        enhance(**{"audio": SILENCE, "rate": RATE} | arguments)


def test_a_stream_refuses_blocks_of_another_kind():
    enhancer = Enhancer(RATE)
    with pytest.raises(ValueError, match=r"must be \(samples, 1\)"):
        enhancer.process(np.zeros((9, 2)))
    enhancer.process(SILENCE)
    with pytest.raises(TypeError, match="began as 1-D float32"):
        enhancer.process(np.zeros(9, np.int16))
    with pytest.raises(ValueError, match="shape"):
        enhancer.process(np.zeros((), np.float32))
    with pytest.raises(ValueError, match="no noise profile"):
        enhancer.profile()


def test_the_gil_is_released(audio):
    """With forced switches out of reach, this thread runs again only if the other lets go."""
    enhancer, block, results = Enhancer(RATE), np.tile(audio, 100), []
    worker = threading.Thread(target=lambda: results.append(enhancer._handle.process(block)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker.start()
        ran_beside_it = not results
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert ran_beside_it and results


def test_threads_may_share_an_enhancer(audio):
    shared, alone = Enhancer(RATE), Enhancer(RATE)
    with ThreadPoolExecutor(4) as pool:
        outputs = [output.tobytes() for output in pool.map(shared.process, [audio] * 8)]
    assert sorted(outputs) == sorted(alone.process(audio).tobytes() for _ in range(8))


def test_a_trace_has_the_output_and_the_gains(audio):
    trace = research.trace(audio, RATE, preset="plourde")
    assert trace.gains.shape == (len(audio) // 128, 513)
    np.testing.assert_allclose(
        trace.output[:-1000], enhance(audio, RATE, preset="plourde")[:-1000], atol=1e-6
    )


def test_a_known_noise_sets_the_gain():
    tone = np.sin(np.arange(RATE) * np.pi / 4)
    settings = {"preset": "plourde", "estimator": "wiener"}
    assert research.trace(tone, RATE, noise=1e-6, **settings).gains[-1, 128] > 0.99
    assert research.trace(tone, RATE, noise=1e6, **settings).gains[-1, 128] < 0.01
    with pytest.raises(ValueError, match="513 powers"):
        research.trace(tone, RATE, noise=[1, 2], **settings)


def test_the_estimators_maths(audio):
    assert research.gwsa_gain(0, 2, 0, 1, 2) == pytest.approx(0.5**0.5)  # sqrt(v (1 + v)) / gamma, with v = 1
    loud, quiet = (research.fit_speech_prior(audio * scale, RATE)["robust_level"] for scale in (1, 0.1))
    assert loud - quiet == pytest.approx(20, abs=1)
    with pytest.raises(ValueError, match="second"):
        research.fit_speech_prior(SILENCE, RATE)


def test_the_version_is_the_projects():
    assert speechenhance.__version__ == re.search(r" version: '(.*?)'", (ROOT / "meson.build").read_text())[1]


def test_the_manuals_snippets(noisy, audio, tmp_path):
    shutil.copy(noisy, tmp_path / "noisy.wav")
    environment = os.environ | {"PYTHONPATH": os.path.dirname(speechenhance.__path__[0])}
    run(sys.executable, "-c", "\n".join(blocks("python.md", "python")), cwd=tmp_path, env=environment)
    for name, delay in {"clean.wav": 0, "stream.wav": 320}.items():
        output = decode(tmp_path / name)
        assert len(output) - len(audio) == lag(output, audio) == delay
        assert_cleaned(output, audio)
