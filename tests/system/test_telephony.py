"""Keypad digits in a call reach GStreamer's own detector."""

import re

import numpy as np
import pytest
from helpers import decode, run

RATE = 8000
KEYS = [(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477, 1633)]


def digits_after(element, call):
    source = f"fdsrc blocksize=320 ! rawaudioparse pcm-format=s16le sample-rate={RATE} num-channels=1"
    pipeline = f"{source} ! {element} ! dtmfdetect ! fakesink"
    messages = run("gst-launch-1.0", "-m", *pipeline.split(), input=(call * 32767).astype("<i2").tobytes())
    return re.findall(rb"dtmf-event.*number=\(int\)(\d+)", messages.stdout)


@pytest.mark.parametrize("settings", ["model=small", "model=large", "snr-estimator=decision-directed"])
@pytest.mark.parametrize("milliseconds", [40, 100])
def test_every_digit_arrives(settings, milliseconds, noisy):
    time = np.arange(RATE * milliseconds // 1000) / RATE
    digits = [np.pad(0.1 * np.sin(2 * np.pi * np.outer(key, time)).sum(0), (0, 811)) for key in KEYS]
    talk = decode(noisy, rate=RATE)
    dialling = np.concatenate(digits)
    call = np.append(talk, dialling + np.resize(talk[: RATE * 3 // 4], len(dialling)))
    without_us = digits_after("identity", call)
    assert len(without_us) == len(KEYS)
    assert digits_after(f"speechenhance {settings}", call) == without_us
