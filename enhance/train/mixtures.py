"""Makes noisy clips with known speech."""

import numpy as np
from numpy.random import Generator
from scipy import fft

import synthesis
from corpus import Corpus
from frontend import RATE
from synthesis import Audio

LENGTH = 4 * RATE
HZ = np.linspace(0, RATE / 2, LENGTH // 2 + 1, dtype=np.float32)
# Reading one of these lengths into LENGTH samples changes speed and pitch; all suit the FFT.
SPEECH_SPANS = [n for n in range(50000, 77000, 20) if fft.next_fast_len(n, real=True) == n] + [LENGTH] * 3
NOISE_SPANS = [n for n in range(34000, 110000, 40) if fft.next_fast_len(n, real=True) == n]


def _unit(audio: Audio) -> Audio:
    return audio / np.float32(audio.std() + 1e-9)


def _vary(rng: Generator, audio: Audio, response: Audio, room: Audio | None = None) -> Audio:
    spectrum = np.zeros(len(HZ), np.complex64)
    source = fft.rfft(audio)[: len(HZ)]
    spectrum[: len(source)] = source
    if len(source) < len(HZ):
        # Slowing down empties the top of the spectrum, which would look like a telephone.
        spectrum[len(source) :] = source[len(source) - len(HZ) :] * rng.uniform(0.3, 1)
    if room is not None:
        spectrum *= fft.rfft(room, LENGTH)
    spectrum[0] = 0
    return _unit(fft.irfft(spectrum * response))


def _channel(rng: Generator) -> Audio | None:
    """What speech and noise pass through together: a telephone, a low-pass or nothing."""
    kind = rng.random()
    if kind < 0.16:
        slope = (np.maximum(HZ, 1) / 1000) ** rng.uniform(0, 0.7)
        band = 1 / (1 + (rng.uniform(150, 350) / np.maximum(HZ, 1)) ** rng.uniform(2, 6))
        return (slope * band / (1 + (HZ / rng.uniform(3300, 3900)) ** 40)).astype(np.float32)
    if kind < 0.3:
        return (1 / (1 + (HZ / rng.choice([3900, rng.uniform(4000, 7800)])) ** 60)).astype(np.float32)
    return None


class Mixer:
    def __init__(self, speech: Corpus, noise: Corpus) -> None:
        self.speech = speech
        self.noise = noise

    def _voice(self, rng: Generator) -> Audio:
        if rng.random() < 0.035:
            return _unit(synthesis.singing(rng, LENGTH))
        room = synthesis.room(rng, 0.6, rng.uniform(3, 20)) if rng.random() < 0.12 else None
        response = synthesis.colouring(rng, len(HZ), rng.uniform(0, 4.5), rng.normal(0, 1))
        voice = _vary(rng, self.speech.draw(rng, rng.choice(SPEECH_SPANS)), response, room)
        if rng.random() < 0.3:
            voice *= np.exp(0.35 * synthesis.wander(rng, LENGTH, int(rng.integers(3, 20))))
        if rng.random() < 0.55:
            start = rng.choice([0, 0, int(rng.integers(LENGTH))])
            pause = int(rng.uniform(0.1, rng.choice([0.8, 0.8, 3])) * RATE)
            edges = [start - 320, start, start + pause, start + pause + 320]
            voice *= np.interp(np.arange(LENGTH), edges, [1, 0.003, 0.003, 1]).astype(np.float32)
        return voice

    def _babble(self, rng: Generator) -> Audio:
        span = rng.choice(SPEECH_SPANS)
        crowd = np.zeros(span, np.float32)
        for _ in range(int(2 ** rng.uniform(2.2, 4.6))):
            crowd += _unit(self.speech.draw(rng, span)) * np.float32(rng.uniform(0.5, 1))
        room = synthesis.room(rng, 1.0, rng.uniform(-12, 5)) if rng.random() < 0.7 else None
        return _vary(rng, crowd, synthesis.colouring(rng, len(HZ), 3, rng.uniform(-2, 1)), room)

    def _source(self, rng: Generator) -> Audio:
        if rng.random() < 0.07:
            return synthesis.hum(rng, LENGTH)
        kind = rng.random()
        if kind < 0.19:
            return synthesis.coloured_noise(rng, LENGTH)
        if kind < 0.35:
            return self._babble(rng)
        if kind < 0.4:
            return _unit(synthesis.machine(rng, LENGTH))
        audio = (
            synthesis.impacts(rng, LENGTH) if kind < 0.46 else self.noise.draw(rng, rng.choice(NOISE_SPANS))
        )
        if rng.random() < 0.15:
            audio = audio[::-1]
        if rng.random() < 0.25:
            audio = audio * np.exp(0.6 * synthesis.wander(rng, len(audio), int(2 ** rng.uniform(2, 5.5))))
        room = synthesis.room(rng, 0.9, rng.uniform(-8, 10)) if rng.random() < 0.25 else None
        return _vary(
            rng, audio, synthesis.colouring(rng, len(HZ), rng.uniform(0, 6), rng.normal(-0.5, 1.5)), room
        )

    def _noise(self, rng: Generator) -> Audio:
        noise = self._source(rng)
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            noise += self._source(rng) * np.float32(10 ** rng.uniform(-1.2, 0))
        if rng.random() < 0.12:
            drift = synthesis.rumble(rng, LENGTH, 2 ** rng.uniform(0, 5.5), rng.uniform(0.5, 2))
            noise += drift * np.float32(10 ** rng.uniform(-0.7, 0.5))
        if rng.random() < 0.08:
            step = rng.integers(LENGTH)
            noise[slice(step) if rng.random() < 0.7 else slice(step, None)] *= 10 ** rng.uniform(-1.5, -0.3)
        return _unit(noise)

    def mix(self, rng: Generator, snr_db: float | None = None) -> tuple[Audio, Audio]:
        """Returns speech and mixture. Without snr_db, some are nearly clean and some have no speech."""
        voice, noise = self._voice(rng), self._noise(rng)
        channel = _channel(rng)
        if channel is not None:
            voice, noise = (_unit(fft.irfft(fft.rfft(part) * channel)) for part in (voice, noise))
        elif snr_db is None and rng.random() < 0.15:
            # A converter's offset is inaudible, so it is to be left alone. Edited recordings have it in part.
            voice[rng.choice([0, int(rng.integers(LENGTH // 2))]) :] += rng.choice(
                [-1, 1]
            ) * 10 ** rng.uniform(-1.3, 0.1)
        if snr_db is None:
            kind = rng.random()
            snr_db = rng.uniform(22, 60) if kind < 0.1 else rng.triangular(-7, 4, 24)
            if kind < 0.04 and channel is None:
                # Many a clean recording has a rumble too low to hear, and is to come back as it was.
                floor = synthesis.rumble(rng, LENGTH, rng.uniform(8, 45), rng.uniform(2.5, 5))
                voice += floor * np.float32(10 ** rng.uniform(-1.4, -0.4))
                snr_db += 8
            if kind > 0.965:
                voice *= 0
        dither = rng.standard_normal(LENGTH, dtype=np.float32) * np.float32(10 ** rng.uniform(-6, -2.8))
        return voice, voice + noise * np.float32(10 ** (-snr_db / 20)) + dither
