import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from helpers import BUILD, ROOT, assert_cleaned, decode, ffmpeg, lag, level, run

RECIPES = ROOT / "examples/recipes.sh"
HISS = "audiotestsrc is-live=true wave=pink-noise volume=0.1 samplesperbuffer=480 num-buffers=150 ! audio/x-raw,rate=48000,channels=1"
TO_STDOUT = "audioconvert ! audioresample ! audio/x-raw,format=F32LE,rate=16000,channels=1 ! fdsink"
HISS_DB = -33


def test_file_recipe(noisy, tmp_path):
    source = shutil.copy(noisy, tmp_path / 'a ! "b".wav')
    run(RECIPES, "file", source, tmp_path / "c ! d.wav")
    output = decode(tmp_path / "c ! d.wav")
    assert len(output) == len(decode(noisy))
    assert_cleaned(output, decode(noisy))


def test_video_recipe(video, tmp_path):
    run(RECIPES, "video", video, tmp_path / "out.mkv")
    assert_cleaned(decode(tmp_path / "out.mkv"), decode(video))


@pytest.mark.parametrize("recipe", ["microphone", "echo"])
def test_live_recipes(recipe):
    output = np.frombuffer(
        run(RECIPES, recipe, env=os.environ | {"MICROPHONE": HISS, "SPEAKER": TO_STDOUT}).stdout, "<f4"
    )
    assert len(output) > 20000
    assert -90 < level(output[8000:]) < HISS_DB - 12


def test_rtp_recipe():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(10)
        run(RECIPES, "rtp", receiver.getsockname()[1], env=os.environ | {"MICROPHONE": HISS})
        assert all(receiver.recv(2000)[0] >> 6 == 2 for _ in range(70))


def test_voip_call_with_packet_loss(noisy, tmp_path):
    with subprocess.Popen(
        [BUILD / "examples/voip-receiver", tmp_path / "heard.wav"], stdout=subprocess.PIPE, text=True
    ) as receiver:
        try:
            run(BUILD / "examples/voip-sender", receiver.stdout.readline().strip(), 0.1, noisy)
            assert int(receiver.communicate(timeout=60)[0].split()[0]) > 0
        finally:
            receiver.kill()
    heard = decode(tmp_path / "heard.wav")
    assert abs(len(heard) - 64000) < 4000
    assert_cleaned(heard, decode(noisy))


def test_player_seeks(noisy):
    played = np.frombuffer(run(BUILD / "examples/player", noisy, 1.5, "fdsink").stdout, "<i2")
    assert len(played) == 40000
    assert lag(played, decode(noisy)) == -24000


def test_live_control(noisy):
    lines = (
        run(sys.executable, ROOT / "examples/live_control.py", noisy, "--sink", "fakesink sync=true")
        .stdout.decode()
        .splitlines()
    )
    assert [line.split()[1] for line in lines] == ["0", "10", "30", "0"]
    assert "removed  0.0 dB" in lines[0]


def test_library_alone(noisy):
    raw = ffmpeg("-i", noisy, "-f", "s16le", "-")
    output = np.frombuffer(run(BUILD / "examples/library", 16000, input=raw).stdout, "<i2") / 32768
    assert len(output) == len(raw) // 2 and lag(output, decode(noisy)) == 0
    assert_cleaned(output, decode(noisy))
