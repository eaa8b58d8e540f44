"""Synthetic sounds for what recorded corpora lack: machines, impacts, rooms, singing and whispers."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from corpus import Audio


def wander(rng: Generator, length: int, knots: int) -> Audio:
    """A random curve of about unit deviation with the given number of turns."""
    knots = max(knots, 2)
    return np.interp(np.arange(length), np.linspace(0, length, knots), rng.standard_normal(knots)).astype(
        np.float32
    )


def colouring(rng: Generator, rate: int, bins: int, spread_db: float, tilt_db: float = 0.0) -> Audio:
    """A smooth random magnitude response; the tilt is per octave."""
    hz = np.geomspace(10, rate / 2, int(rng.integers(6, 20)))
    gain_db = spread_db * rng.standard_normal(len(hz)) + tilt_db * np.log2(
        np.maximum(hz, 2 ** rng.uniform(3.5, 7.7)) / 1000
    )
    return np.interp(np.linspace(0, rate / 2, bins), hz, 10 ** (gain_db / 20)).astype(np.float32)


def coloured_noise(rng: Generator, rate: int, length: int) -> Audio:
    """From hiss to the rumble of a car, steady or in gusts."""
    bins = length // 2 + 1
    white = rng.standard_normal(2 * bins, dtype=np.float32).view(np.complex64)
    tilt = rng.choice([0.0, -3.0, rng.uniform(-12, 2), rng.uniform(-7, 0)])
    noise: Audio = fft.irfft(white * colouring(rng, rate, bins, rng.uniform(0, 6), tilt), length)
    if rng.random() < 0.4:
        noise *= np.exp(rng.uniform(0.1, 0.8) * wander(rng, length, int(2 ** rng.uniform(1, 6))))
    return noise / noise.std()


def rumble(rng: Generator, rate: int, length: int, corner_hz: float, order: float) -> Audio:
    """Noise that falls away above the corner, by 6 dB an octave for each order."""
    hz = np.linspace(0, rate / 2, length // 2 + 1, dtype=np.float32)
    white = rng.standard_normal(2 * len(hz), dtype=np.float32).view(np.complex64)
    noise: Audio = fft.irfft(white * (1 + (hz / corner_hz) ** 2) ** (-order / 2) * (hz > 0), length)
    return noise / noise.std()


def _periodic(cycle_spectrum: NDArray[np.complex128], pitch: Audio, rate: int) -> Audio:
    cycle = fft.irfft(cycle_spectrum, 8192).astype(np.float32)
    wave: Audio = cycle[(np.cumsum(pitch, dtype=np.float64) * (8192 / rate)).astype(np.int64) % 8192]
    return wave / (wave.std() + 1e-12)


def machine(rng: Generator, rate: int, length: int) -> Audio:
    """Mains hum, motors and fans: uneven tones over noise that may throb."""
    pitch = rng.choice([50.0, 60.0, 100.0, 120.0, 2 ** rng.uniform(4.3, 6.5), 2 ** rng.uniform(9.5, 12.5)])
    order = np.arange(1, int(min(rate / 2, 20000) / pitch) + 1)
    partials = order ** -rng.uniform(0.3, 2) * np.exp(
        1.3 * rng.standard_normal(len(order)) + 2j * np.pi * rng.random(len(order))
    )
    tones = _periodic(
        np.append(0, partials), pitch * (1 + rng.choice([0, 0.003]) * wander(rng, length, 4)), rate
    )
    throb = 1 + rng.uniform(0, 0.6) * np.sin(
        np.arange(length, dtype=np.float32) * (2 * np.pi * rng.uniform(1, 30) / rate)
    )
    result: Audio = tones + 10 ** rng.uniform(-1.2, 0.6) * throb * coloured_noise(rng, rate, length)
    return result


def hum(rng: Generator, rate: int, length: int) -> Audio:
    """The mains on its own, from one pure tone to a buzz."""
    order = np.arange(1, int(2 ** rng.uniform(0, 6)) + 1)
    partials = order ** -rng.uniform(0.3, 2) * np.exp(
        0.6 * rng.standard_normal(len(order)) + 2j * np.pi * rng.random(len(order))
    )
    pitch = rng.choice([50, 60]) * rng.choice([1, 1, 1, 2]) * rng.uniform(0.995, 1.005)
    return _periodic(np.append(0, partials), np.full(length, pitch, np.float32), rate)


def impacts(rng: Generator, rate: int, length: int) -> Audio:
    """Keys, drops and crockery: decaying bursts that may ring."""
    size = 4096 * rate // 16000
    out = np.zeros(length + size, np.float32)
    time = np.arange(size, dtype=np.float32) / rate
    kinds = []
    for _ in range(4):
        response = colouring(rng, rate, size // 2 + 1, 6, rng.uniform(-4, 3))
        burst = fft.irfft(fft.rfft(rng.standard_normal(size, np.float32)) * response)
        burst *= np.exp(-time / 10 ** rng.uniform(-2.8, -1.4)) / burst.std()
        for _ in range(rng.integers(0, 4)):
            ring = np.sin(2 * np.pi * rng.uniform(700, min(0.47 * rate, 12000)) * time)
            burst += rng.random() * ring * np.exp(-time / rng.uniform(0.005, 0.06))
        kinds.append(burst)
    for start in rng.integers(0, length, int(length / rate * 2 ** rng.uniform(0, 5)) + 1):
        out[start : start + size] += np.exp(0.6 * rng.standard_normal()) * kinds[rng.integers(4)]
    return out[:length]


def whistling(rng: Generator, rate: int, length: int) -> Audio:
    """People, birds and sirens: a nearly pure tone that glides."""
    pitch = 2 ** (rng.uniform(10, 11.8) + 0.2 * wander(rng, length, int(rng.integers(4, 30))))
    tone = _periodic(np.array([0, 1, rng.uniform(0, 0.02)], complex), pitch, rate)
    return tone * np.clip(3 * wander(rng, length, int(rng.integers(4, 25))) + 2, 1e-3, 1)


def whine(rng: Generator, rate: int, length: int) -> Audio:
    """A steady and nearly pure tone, which may set in at any time."""
    partials = np.append([0, 1], rng.choice([0, 0.03]) * rng.random(2)).astype(complex)
    pitch = np.full(length, 2 ** rng.uniform(7.2, 12.9), np.float32)
    return _periodic(partials, pitch, rate) * (np.arange(length) >= rng.integers(-length // 2, length // 2))


def room(rng: Generator, rate: int, decay_s: float, direct_db: float) -> Audio:
    """An impulse response: the direct sound, direct_db above a tail whose highs decay first."""
    time = np.arange(int(0.8 * decay_s * rate), dtype=np.float32) / rate
    white = rng.standard_normal(len(time), np.float32)
    pole = np.exp(-2 * np.pi * rng.uniform(1500, 6000) / rate)
    low = signal.lfilter([1 - pole], [1, -pole], white)
    decay = -6.9 * time / decay_s
    tail = low * np.exp(decay) + (white - low) * np.exp(decay * rng.uniform(1, 2.5))
    tail[: int(rng.uniform(0.001, 0.01) * rate)] = 0
    response: Audio = (tail / np.linalg.norm(tail) * 10 ** (-direct_db / 20)).astype(np.float32)
    response[0] = 1
    return response


def _envelope(rng: Generator, rate: int, length: int, longest_rise: float) -> Audio:
    time = np.arange(length) / rate
    rise, fall = time / rng.uniform(0.01, longest_rise), time[::-1] / rng.uniform(0.03, 0.5)
    return np.asarray(np.minimum(rise, 1) * np.minimum(fall, 1), np.float32)


def _note(rng: Generator, rate: int, length: int, pitch: float) -> Audio:
    time = np.arange(length, dtype=np.float32) / rate
    hz = pitch * np.arange(1, int(rng.uniform(3500, 7500) / min(pitch, 1000)) + 1)
    hz = hz[hz < 0.47 * rate]
    partials = (hz / pitch) ** -rng.uniform(0.3, 1.7) + 0j
    formants = ((280, 950), (850, 2400), (2300, 3100), (3200, 4000), (4200, 5200))
    for low, high in formants[: rng.choice([0, 3, 3, 4, 5, 5, 5])]:
        formant = rng.uniform(low, high)
        partials /= 1 - (hz / formant) ** 2 + 1j * hz * rng.uniform(60, 220) / formant**2
    vibrato = rng.choice([0, 0, 0.01, 0.03]) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * time)
    drift = rng.choice([0, 0.002, 0.005, 0.02, 0.06]) * wander(rng, length, int(5 * length / rate))
    roughness = rng.choice([0, 0.003, 0.02]) * wander(rng, length, int(150 * length / rate))
    note: Audio = _periodic(np.append(0, partials), pitch * (1 + vibrato + drift + roughness), rate)
    return note * _envelope(rng, rate, length, 0.1)


def _scream(rng: Generator, rate: int, length: int, pitch: float) -> Audio:
    """Rough and breathy, with a pitch that swoops in and out."""
    envelope = _envelope(rng, rate, length, 0.25)
    order = np.arange(1, int(min(0.42 * rate, 12000) / pitch) + 1)
    partials = order ** -rng.uniform(0.5, 3) * np.exp(0.7 * rng.standard_normal(len(order))) + 0j
    flutter = wander(rng, length, int(2 ** rng.uniform(6.5, 10) * length / rate))
    drift = rng.uniform(0.005, 0.04) * wander(rng, length, int(4 * length / rate))
    contour = 1 + drift + 2 ** rng.uniform(-7.5, -4) * flutter - rng.uniform(0, 0.5) * (1 - envelope) ** 2
    tone = _periodic(np.append(0, partials), pitch * contour, rate)
    band = signal.butter(
        2, [rng.uniform(800, 1500), rng.uniform(2500, 6000)], "bandpass", fs=rate, output="sos"
    )
    breath = signal.sosfilt(band, rng.standard_normal(length)) * 10 ** rng.uniform(-1.6, -0.2)
    scream: Audio = envelope * (envelope * tone * np.exp(rng.uniform(0, 0.4) * flutter[::-1]) + breath)
    return scream


def singing(rng: Generator, rate: int, length: int) -> Audio:
    """Short and held vowels from 65 to 1300 Hz, some of them after a sibilant."""
    register = 2 ** rng.uniform(6.2, 10.2)
    parts = [np.zeros(rng.choice([1, int(rng.integers(rate))]), np.float32)]
    skipped = rng.choice([0, 0, rate // 3])  # a stream may open in the middle of a note
    while sum(map(len, parts)) < skipped + length:
        if rng.random() < 0.3:
            edges = [rng.uniform(2500, 5000), min(0.49 * rate, 14000)]
            band = signal.butter(4, edges, "bandpass", fs=rate, output="sos")
            hiss = signal.sosfilt(band, rng.standard_normal(int(rng.uniform(0.07, 0.2) * rate)))
            parts.append(
                hiss * signal.windows.tukey(len(hiss), rng.uniform(0.05, 0.8)) * 10 ** rng.uniform(-0.8, 0.1)
            )
        seconds = 2 ** rng.uniform(-2, 2.5)
        parts.append(_note(rng, rate, int(seconds * rate), register * 2 ** rng.uniform(-0.2, 0.2)))
        parts.append(np.zeros(rng.integers(1, rate // 2), np.float32))
    return np.concatenate(parts)[skipped : skipped + length].astype(np.float32)


def screaming(rng: Generator, rate: int, length: int) -> Audio:
    """Most clips open with a scream, which is hardest to tell from noise."""
    register = 2 ** rng.uniform(9.8, 11.3)
    parts = [np.zeros(rng.choice([1, 1, 1, int(rng.integers(rate))]), np.float32)]
    while sum(map(len, parts)) < length:
        seconds = 2 ** rng.uniform(-1.3, 1.3)
        parts.append(_scream(rng, rate, int(seconds * rate), register * 2 ** rng.uniform(-0.2, 0.2)))
        parts.append(np.zeros(rng.integers(1, rate // 2), np.float32))
    return np.concatenate(parts)[:length].astype(np.float32)


def whisper(rng: Generator, rate: int, speech: Audio) -> Audio:
    """The speech's formants on noise, with little under the first of them."""
    size = 512 * rate // 16000
    window = signal.windows.hann(size, sym=False).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(speech, size), size)[:: size // 2]
    frames = frames[(np.arange(len(frames)) / rng.choice([1, rng.uniform(1, 3)])).astype(int)]  # drawn out
    power = ndimage.gaussian_filter1d(np.abs(fft.rfft(frames * window)) ** 2, rng.uniform(2, 4))
    hz = np.linspace(1, rate / 2, size // 2 + 1, dtype=np.float32)
    shape = power ** rng.uniform(0.38, 0.6) / (1 + (rng.uniform(400, 1100) / hz) ** 2.5)
    phases = np.exp(2j * np.pi * rng.random(power.shape, np.float32))
    noise = fft.irfft(shape * phases) * np.sqrt(window)
    joined: Audio = (noise[1:, : size // 2] + noise[:-1, size // 2 :]).ravel().astype(np.float32)
    return joined[size // 2 :][: len(speech)]
