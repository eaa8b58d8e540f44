import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPEECHENHANCE_BUILD", ROOT / "build"))
COMMAND = BUILD / "enhance/hosts/command/speech-enhance"
SPEECH = "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav"
os.environ.setdefault("GST_PLUGIN_PATH", str(BUILD / "gst"))


def run(*arguments, check=True, **options):
    result = subprocess.run(list(map(str, arguments)), capture_output=True, timeout=300, **options)
    assert not check or result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
    assert b"CRITICAL" not in result.stderr and b"-WARNING **" not in result.stderr, result.stderr
    return result


def clean(*arguments, **options):
    return run(COMMAND, *arguments, **options)


def ffmpeg(*arguments):
    return run("ffmpeg", "-v", "error", "-y", *arguments).stdout


def probe(path, *options):
    return json.loads(
        run("ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", *options, path).stdout
    )


def decode(path, track=0, rate=16000):
    return np.frombuffer(
        ffmpeg("-i", path, "-map", f"0:a:{track}", "-af", "pan=mono|c0=c0", "-ar", rate, "-f", "f32le", "-"),
        "<f4",
    )


def level(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float)) + 1e-20)


def lag(output, reference):
    size = 1 << (len(output) + len(reference)).bit_length()
    peak = int(np.argmax(np.fft.irfft(np.fft.rfft(output, size) * np.fft.rfft(reference, size).conj())))
    return peak if peak < size // 2 else peak - size


def assert_cleaned(output, noisy):
    """The test recording has only noise in its first second."""
    assert level(output[4000:12000]) < level(noisy[4000:12000]) - 9
    assert abs(level(output[20000:60000]) - level(noisy[20000:60000])) < 2.5
