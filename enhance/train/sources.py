"""Makes clips of voices and of noises, each unlike any before it, on the CPU."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from torch import Tensor
from torch.utils.data import Dataset

import synthesis
from corpus import FULL_RATE, WIDE_RATE, Audio, Corpus

Spectrum = NDArray[np.complex64]

SECONDS = 4
FULL_BAND_SHARE = 0.55
SCREAMED_SHARE = 0.018
SUNG_SHARE = 0.03
OTHER_VOICES_SHARE = 0.045
WHISPERED_SHARE = 0.045
ROOM_SHARE = 0.2


def _spans(least: float, most: float) -> list[int]:
    """Reading one of these lengths into a clip of 16 kHz changes speed and pitch; all suit the FFT."""
    length = SECONDS * WIDE_RATE
    return [
        n for n in range(0, int(most * length), 20) if n > least * length and fft.next_fast_len(n, True) == n
    ]


SPEECH_SPANS = _spans(0.8, 1.22) + [SECONDS * WIDE_RATE] * 4
VOICE_SPANS = _spans(0.75, 1.55)
NOISE_SPANS = _spans(0.5, 1.8)
# The target keeps a room's early sound, and lets the rest die away at least this fast.
EARLY_SECONDS = 0.025
TARGET_T60_SECONDS = 0.25


@dataclass(frozen=True)
class Corpora:
    speech: Corpus
    voices: Corpus | None  # shouts, laughter and singing
    noise: Corpus
    rooms: Corpus | None


def _unit(audio: Audio) -> Audio:
    return audio / np.float32(audio.std() + 1e-9)


class Maker:
    """Works at 16 or 48 kHz."""

    def __init__(self, corpora: Corpora, rate: int) -> None:
        self.corpora = corpora
        self.rate = rate
        self.length = SECONDS * rate
        self.hz = np.linspace(0, rate / 2, self.length // 2 + 1, dtype=np.float32)

    def _spectrum(self, rng: Generator, audio: Audio, fill: bool) -> Spectrum:
        """Of audio stretched to a clip's length. To fill is to repeat its top where it has no more."""
        spectrum = np.zeros(len(self.hz), np.complex64)
        source = fft.rfft(audio)[: len(self.hz)]
        spectrum[1 : len(source)] = source[1:]
        top, end = source[int(0.5 * len(source)) : int(0.9 * len(source))], int(0.9 * len(source))
        while fill and len(source) < len(spectrum) and end < len(spectrum):
            top = top * np.float32(rng.uniform(0.4, 1))
            spectrum[end : end + len(top)] = top[: len(spectrum) - end]
            end += len(top)
        return spectrum

    def _colouring(self, rng: Generator, spread_db: float, tilt_db: float) -> Audio:
        return synthesis.colouring(rng, self.rate, len(self.hz), spread_db, tilt_db)

    def _shelf(self, from_hz: float, gain_db: float) -> Audio:
        return np.interp(self.hz, [from_hz, 1.3 * from_hz], [1, 10 ** (gain_db / 20)]).astype(np.float32)

    def _room(self, rng: Generator) -> Audio:
        """Starts with the direct sound."""
        if not self.corpora.rooms or rng.random() < 0.45:
            return synthesis.room(rng, self.rate, 2 ** rng.uniform(-2.5, 1.2), rng.uniform(-8, 14))
        response = self.corpora.rooms.pick(rng, self.rate).astype(np.float32)
        response = response[np.argmax(np.abs(response) > 0.4 * np.abs(response).max()) :][: 2 * self.rate]
        response[0] += np.linalg.norm(response) * rng.choice([0, rng.uniform(0, 2)])
        return response

    def _dry_voice(self, rng: Generator, screamed: bool) -> Spectrum:
        kind = rng.random()
        if screamed or kind < SUNG_SHARE:
            make = synthesis.screaming if screamed else synthesis.singing
            return self._spectrum(rng, make(rng, self.rate, self.length), False)
        voices = self.corpora.voices if kind < SUNG_SHARE + OTHER_VOICES_SHARE else None
        corpus, spans = (voices, VOICE_SPANS) if voices else (self.corpora.speech, SPEECH_SPANS)
        rate = self.rate if corpus.has(self.rate) else WIDE_RATE
        audio = corpus.joined(rng, rng.choice(spans) * rate // WIDE_RATE, rate)
        if kind > 1 - WHISPERED_SHARE:
            audio = synthesis.whisper(rng, rate, audio)
        elif voices and rng.random() < 0.3:
            audio = np.tanh(_unit(audio) * np.float32(rng.uniform(0.3, 2)))  # shouts overload microphones
        return self._spectrum(rng, audio, self.rate == WIDE_RATE or rng.random() < 0.5)

    def voice(self, rng: Generator, screamed: bool) -> tuple[Audio, Audio]:
        """The target, and what the microphone hears."""
        response = self._colouring(rng, rng.uniform(0, 4.5), rng.normal(0.2, 1))
        response *= self._shelf(rng.uniform(7000, 9000), rng.uniform(0, 12))  # many recordings are dull
        voice = _unit(fft.irfft(self._dry_voice(rng, screamed) * response))
        if rng.random() < 0.3:
            voice *= np.exp(0.35 * synthesis.wander(rng, self.length, int(rng.integers(3, 20))))
        for _ in range(rng.choice([0, 1, 1, 2])):
            start = rng.choice([0, int(rng.integers(self.length))])
            pause, fade = int(rng.uniform(0.1, rng.choice([0.8, 0.8, 1.5, 3])) * self.rate), self.rate // 50
            edges = [start - fade, start, start + pause, start + pause + fade]
            voice *= np.interp(np.arange(self.length), edges, [1, 0, 0, 1]).astype(np.float32)
        if rng.random() < 0.06:
            # Many a clean recording has a rumble too low to hear, and is to come back as it was.
            rumble = synthesis.rumble(rng, self.rate, self.length, rng.uniform(8, 35), rng.uniform(3, 5))
            voice += rumble * np.float32(10 ** rng.uniform(-1.4, -0.5))
        if rng.random() > ROOM_SHARE:
            return voice, voice
        room = self._room(rng)
        late = np.maximum(np.arange(len(room), dtype=np.float32) / self.rate - EARLY_SECONDS, 0)
        spectrum = fft.rfft(voice)
        target, heard = (
            fft.irfft(spectrum * fft.rfft(response, self.length))
            for response in (room * np.exp(-6.9 / TARGET_T60_SECONDS * late), room)
        )
        scale = np.float32(1 / (target.std() + 1e-9))
        return target * scale, heard * scale

    def _babble(self, rng: Generator) -> Spectrum:
        span = rng.choice(SPEECH_SPANS)
        crowd = np.zeros(span, np.float32)
        for _ in range(int(2 ** rng.uniform(2.2, 4.4))):
            crowd += self.corpora.speech.joined(rng, span, WIDE_RATE) * np.float32(rng.uniform(0.5, 1))
        spectrum = self._spectrum(rng, crowd, True) * self._colouring(rng, 3, rng.uniform(-2, 1))
        return spectrum * fft.rfft(self._room(rng), self.length) if rng.random() < 0.7 else spectrum

    def _recorded(self, rng: Generator) -> Spectrum:
        corpus = self.corpora.noise
        rate = self.rate if corpus.has(self.rate) and rng.random() < 0.55 else WIDE_RATE
        audio = corpus.looped(rng, rng.choice(NOISE_SPANS) * rate // WIDE_RATE, rate)
        if rng.random() < 0.1:
            audio = audio[::-1]
        if rng.random() < 0.25:
            audio = audio * np.exp(0.6 * synthesis.wander(rng, len(audio), int(2 ** rng.uniform(2, 5.5))))
        spectrum = self._spectrum(rng, audio, rng.random() < 0.8)
        spectrum *= self._colouring(rng, rng.uniform(0, 6), rng.normal(-0.4, 1.5))
        return spectrum * fft.rfft(self._room(rng), self.length) if rng.random() < 0.25 else spectrum

    def noise(self, rng: Generator) -> Audio:
        kind = rng.random()
        for limit, make in (
            (0.11, synthesis.coloured_noise),
            (0.125, synthesis.hum),
            (0.15, synthesis.machine),
            (0.23, synthesis.impacts),
            (0.24, synthesis.whistling),
            (0.25, synthesis.whine),
        ):
            if kind < limit:
                return _unit(make(rng, self.rate, self.length))
        spectrum = self._babble(rng) if kind < 0.39 else self._recorded(rng)
        if rng.random() < 0.3:
            spectrum *= self._shelf(rng.uniform(4000, 10000), rng.uniform(-45, -5))
        return _unit(fft.irfft(spectrum))


class Sources(Dataset[tuple[Tensor, ...]]):
    """Item n depends only on the seed and n.

    It holds voices, whether each is full-band, whether each is screamed, and noises, at 48 kHz.
    """

    def __init__(self, corpora: Corpora, seed: int, count: int) -> None:
        self.wide, self.full = Maker(corpora, WIDE_RATE), Maker(corpora, FULL_RATE)
        self.seed, self.count = seed, count

    def _voice(self, rng: Generator, full_band: bool, screamed: bool) -> Audio:
        pair = np.stack((self.full if full_band else self.wide).voice(rng, screamed))
        return (
            pair if full_band else fft.irfft(fft.rfft(pair, norm="forward"), self.full.length, norm="forward")
        )

    def _noise(self, rng: Generator) -> Audio:
        noise = self.full.noise(rng)
        if rng.random() < 0.07:
            drift = synthesis.rumble(rng, FULL_RATE, len(noise), 2 ** rng.uniform(2, 6), rng.uniform(0.5, 2))
            noise += drift * np.float32(10 ** rng.uniform(-0.7, 0.5))
        return noise

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng([self.seed, index])
        full_band = rng.random(self.count) < FULL_BAND_SHARE
        screamed = rng.random(self.count) < SCREAMED_SHARE
        voices = [
            torch.from_numpy(self._voice(rng, *kinds)).half()
            for kinds in zip(full_band, screamed, strict=True)
        ]
        noises = [torch.from_numpy(self._noise(rng)).half() for _ in full_band]
        return (
            torch.stack(voices),
            torch.from_numpy(full_band),
            torch.from_numpy(screamed),
            torch.stack(noises),
        )
