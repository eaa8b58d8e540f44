"""Synthetic sounds for what recorded corpora lack: machines, impacts, rooms and singing."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, signal

from frontend import RATE

Audio = NDArray[np.float32]


def wander(rng: Generator, length: int, knots: int) -> Audio:
    """A random curve of about unit deviation with the given number of turns."""
    knots = max(knots, 2)
    return np.interp(np.arange(length), np.linspace(0, length, knots), rng.standard_normal(knots)).astype(
        np.float32
    )


def colouring(rng: Generator, bins: int, spread_db: float, tilt_db: float = 0.0) -> Audio:
    """A smooth random magnitude response; the tilt is per octave."""
    hz = np.geomspace(10, RATE / 2, int(rng.integers(6, 20)))
    gain_db = spread_db * rng.standard_normal(len(hz)) + tilt_db * np.log2(
        np.maximum(hz, 2 ** rng.uniform(3.5, 7.7)) / 1000
    )
    return np.interp(np.linspace(0, RATE / 2, bins), hz, 10 ** (gain_db / 20)).astype(np.float32)


def coloured_noise(rng: Generator, length: int) -> Audio:
    """From hiss to the rumble of a car, steady or in gusts."""
    bins = length // 2 + 1
    white = rng.standard_normal(2 * bins, dtype=np.float32).view(np.complex64)
    tilt = rng.choice([0.0, -3.0, rng.uniform(-12, 2), rng.uniform(-7, 0)])
    noise: Audio = fft.irfft(white * colouring(rng, bins, rng.uniform(0, 6), tilt), length)
    if rng.random() < 0.4:
        noise *= np.exp(rng.uniform(0.1, 0.8) * wander(rng, length, int(2 ** rng.uniform(1, 6))))
    return noise / noise.std()


def rumble(rng: Generator, length: int, corner_hz: float, order: float) -> Audio:
    """Noise that falls away above the corner, by 6 dB an octave for each order."""
    hz = np.linspace(0, RATE / 2, length // 2 + 1, dtype=np.float32)
    white = rng.standard_normal(2 * len(hz), dtype=np.float32).view(np.complex64)
    noise: Audio = fft.irfft(white * (1 + (hz / corner_hz) ** 2) ** (-order / 2) * (hz > 0), length)
    return noise / noise.std()


def _periodic(cycle_spectrum: NDArray[np.complex128], pitch: Audio) -> Audio:
    cycle = fft.irfft(cycle_spectrum, 8192).astype(np.float32)
    wave: Audio = cycle[(np.cumsum(pitch, dtype=np.float64) * (8192 / RATE)).astype(np.int64) % 8192]
    return wave / (wave.std() + 1e-12)


def machine(rng: Generator, length: int) -> Audio:
    """Mains hum, motors and fans: uneven tones over noise that may throb."""
    pitch = rng.choice([50.0, 60.0, 100.0, 120.0, 2 ** rng.uniform(4.3, 6.5), 2 ** rng.uniform(9.5, 12.5)])
    order = np.arange(1, int(RATE / 2 / pitch) + 1)
    partials = order ** -rng.uniform(0.3, 2) * np.exp(
        1.3 * rng.standard_normal(len(order)) + 2j * np.pi * rng.random(len(order))
    )
    tones = _periodic(np.append(0, partials), pitch * (1 + rng.choice([0, 0.003]) * wander(rng, length, 4)))
    throb = 1 + rng.uniform(0, 0.6) * np.sin(
        np.arange(length, dtype=np.float32) * (2 * np.pi * rng.uniform(1, 30) / RATE)
    )
    result: Audio = tones + 10 ** rng.uniform(-1.2, 0.6) * throb * coloured_noise(rng, length)
    return result


def hum(rng: Generator, length: int) -> Audio:
    """The mains on its own, from one pure tone to a buzz."""
    order = np.arange(1, int(2 ** rng.uniform(0, 6)) + 1)
    partials = order ** -rng.uniform(0.3, 2) * np.exp(
        0.6 * rng.standard_normal(len(order)) + 2j * np.pi * rng.random(len(order))
    )
    pitch = rng.choice([50, 60]) * rng.choice([1, 1, 1, 2]) * rng.uniform(0.995, 1.005)
    return _periodic(np.append(0, partials), np.full(length, pitch, np.float32))


def impacts(rng: Generator, length: int) -> Audio:
    """Keys, drops and crockery: decaying bursts that may ring."""
    out = np.zeros(length + 4096, np.float32)
    time = np.arange(4096, dtype=np.float32) / RATE
    kinds = []
    for _ in range(4):
        burst = fft.irfft(fft.rfft(rng.standard_normal(4096)) * colouring(rng, 2049, 6, rng.uniform(-4, 3)))
        burst *= np.exp(-time / 10 ** rng.uniform(-2.8, -1.4)) / burst.std()
        for _ in range(rng.integers(0, 4)):
            burst += (
                rng.random()
                * np.sin(2 * np.pi * rng.uniform(700, 7500) * time)
                * np.exp(-time / rng.uniform(0.005, 0.06))
            )
        kinds.append(burst.astype(np.float32))
    for start in rng.integers(0, length, int(length / RATE * 2 ** rng.uniform(0, 5)) + 1):
        out[start : start + 4096] += np.exp(0.6 * rng.standard_normal()) * kinds[rng.integers(4)]
    return out[:length]


def room(rng: Generator, longest_s: float, direct_db: float) -> Audio:
    """An impulse response: the direct sound, direct_db above a decaying tail."""
    decay_s = rng.uniform(0.1, longest_s)
    time = np.arange(int(decay_s * RATE)) / RATE
    tail = signal.lfilter([1], [1, -rng.uniform(0, 0.7)], rng.standard_normal(len(time))) * 10 ** (
        -3 * time / decay_s
    )
    tail[: rng.integers(16, 160)] = 0
    response: Audio = (tail / np.linalg.norm(tail) * 10 ** (-direct_db / 20)).astype(np.float32)
    response[0] = 1
    return response


def _note(rng: Generator, length: int, pitch: float) -> Audio:
    time = np.arange(length, dtype=np.float32) / RATE
    hz = pitch * np.arange(1, int(rng.uniform(0.25, 0.47) * RATE / pitch) + 1)
    partials = (hz / pitch) ** -rng.uniform(0.5, 1.5) + 0j
    if rng.random() < 0.85:
        for low, high in ((280, 850), (850, 2300), (2300, 3100), (3200, 4000), (4200, 5200)):
            formant = rng.uniform(low, high)
            partials /= 1 - (hz / formant) ** 2 + 1j * hz * rng.uniform(70, 220) / formant**2
    vibrato = rng.choice([0, 0.01, 0.03]) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * time)
    drift = rng.choice([0.001, 0.005, 0.02]) * wander(rng, length, length // 3000)
    envelope = np.minimum(time / rng.uniform(0.01, 0.1), 1) * np.minimum(
        time[::-1] / rng.uniform(0.03, 0.5), 1
    )
    note: Audio = _periodic(np.append(0, partials), pitch * (1 + vibrato + drift)) * envelope
    return note


def singing(rng: Generator, length: int) -> Audio:
    """Short and held vowels, some of them after a sibilant."""
    register = 2 ** rng.uniform(6.7, 9.1)
    parts = [np.zeros(rng.choice([1, int(rng.integers(RATE))]), np.float32)]
    while sum(map(len, parts)) < length:
        if rng.random() < 0.5:
            band = signal.butter(4, [rng.uniform(2500, 5000), 7900], "bandpass", fs=RATE, output="sos")
            hiss = signal.sosfilt(band, rng.standard_normal(int(rng.uniform(0.07, 0.2) * RATE)))
            parts.append(
                hiss * signal.windows.tukey(len(hiss), rng.uniform(0.05, 0.8)) * 10 ** rng.uniform(-0.8, 0.1)
            )
        parts.append(_note(rng, int(2 ** rng.uniform(-2, 2) * RATE), register * 2 ** rng.uniform(-0.3, 0.3)))
        parts.append(np.zeros(rng.integers(1, RATE // 2), np.float32))
    return np.concatenate(parts)[:length].astype(np.float32)
