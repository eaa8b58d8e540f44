import pytest
from helpers import SPEECH, ffmpeg


@pytest.fixture(scope="session")
def noisy(tmp_path_factory):
    """Four seconds at 16 kHz: noise, with speech from 1 s on."""
    path = tmp_path_factory.mktemp("inputs") / "noisy.wav"
    mix = (
        "[0]adelay=1000[speech];anoisesrc=r=16000:c=pink:a=0.05:seed=1[noise];[speech][noise]amix=normalize=0"
    )
    ffmpeg("-i", SPEECH, "-filter_complex", mix, "-t", 4, "-bitexact", path)
    return path


@pytest.fixture(scope="session")
def video(noisy):
    path = noisy.with_name("video.mp4")
    picture = ["-f", "lavfi", "-i", "testsrc=d=4:s=160x120:r=25"]
    ffmpeg(
        *picture,
        "-i",
        noisy,
        "-pix_fmt",
        "yuv420p",
        "-ar",
        48000,
        "-ac",
        2,
        "-b:a",
        "96k",
        "-metadata",
        "title=Été",
        path,
    )
    return path
