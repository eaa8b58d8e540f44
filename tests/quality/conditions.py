"""Sounds that must be kept, and conditions that must not weaken the cleaning. Prints a Markdown table.

PAIRS holds clean/ and noisy/, with files of the same names. Every trial is drawn from the seed.
"""

import argparse
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

import library
import measures
from systems import Audio

RATE, TELEPHONE_RATE = 16000, 8000
OTHER_RATES = (11025, 13000, 22050, 32000, 44100, 96000, 192000)
SPEECH_DB = -26
PATHS: dict[str, library.Settings] = {
    "small": {},
    "large": {"model": "large"},
    "statistical": {"snr_estimator": "decision-directed"},
}
KEYPAD = [(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477, 1633)]
# Frequencies, then seconds on and off.
CALL_TONES = [
    ((480, 620), 0.5, 0.5),
    ((480, 620), 0.25, 0.25),
    ((425,), 0.5, 0.5),
    ((400,), 0.375, 0.375),
    ((440, 480), 2, 4),
    ((425,), 1, 4),
    ((400, 450), 0.4, 0.2),
    ((440,), 1.5, 3.5),
    ((1100,), 0.5, 3),
    ((2100,), 3.3, 1),
]
VOWEL_FORMANTS = [(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480), (570, 840, 2410)]

Figures = dict[str, float]


def decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio + 1e-30))


def at_level(audio: Audio, level_db: float) -> Audio:
    scaled: Audio = audio * 10 ** (level_db / 20) / np.sqrt(np.mean(audio**2))
    return scaled


def kept_db(output: Audio, part: Audio) -> float:
    """How much of the part is in the output, by projection."""
    return decibels(float(output @ part / (part @ part)) ** 2)


def read_digits(audio: Audio) -> list[int]:
    pipeline = (
        "fdsrc ! rawaudioparse pcm-format=s16le sample-rate=8000 num-channels=1 ! dtmfdetect ! fakesink"
    )
    samples = np.round(audio * 32768).clip(-32768, 32767).astype("<i2")
    # dtmfdetect reports one digit for each buffer.
    command = ["gst-launch-1.0", "-m", *pipeline.replace("fdsrc", "fdsrc blocksize=320").split()]
    messages = subprocess.run(command, input=samples.tobytes(), capture_output=True, check=True).stdout
    return [int(number) for number in re.findall(rb"dtmf-event.*number=\(int\)(\d+)", messages)]


def common_length(first: list[int], second: list[int]) -> int:
    """Of the longest sequence that both hold in order."""
    row = [0] * (len(second) + 1)
    for item in first:
        last, row = row, [0]
        for index, other in enumerate(second):
            row.append(last[index] + 1 if item == other else max(row[-1], last[index + 1]))
    return row[-1]


@dataclass
class Trials:
    """Each public method runs one trial, and returns its figures."""

    pairs: Path
    random: np.random.Generator
    settings: library.Settings

    def _enhance(self, audio: Audio, rate: int = RATE, **settings: bool) -> Audio:
        return library.enhance_with(audio, rate, self.settings | settings)

    def _pair(self, rate: int = RATE) -> tuple[Audio, Audio]:
        """Speech at the usual level, and its noise."""
        name = self.random.choice(sorted(path.name for path in (self.pairs / "clean").iterdir()))
        (clean, its_rate), (noisy, _) = (soundfile.read(self.pairs / k / name) for k in ("clean", "noisy"))
        scale = 10 ** (SPEECH_DB / 20) / clean.std()
        speech, noise = (signal.resample_poly(x * scale, rate, its_rate) for x in (clean, noisy - clean))
        return speech, noise

    def _speech(self, seconds: float, rate: int = RATE) -> Audio:
        speech = np.zeros(0)
        while len(speech) < seconds * rate:
            speech = np.append(speech, self._pair(rate)[0])
        return speech[: int(seconds * rate)]

    def _background(self, length: int, rate: int, least_db: float, most_db: float) -> Audio:
        """Some pair's noise, so far under the speech."""
        noise = self._pair(rate)[1]
        looped = np.resize(np.append(noise, noise[::-1]), length)
        return at_level(looped, SPEECH_DB - self.random.uniform(least_db, most_db))

    def _tones(self, frequencies: Audio, length: int, rate: int) -> Audio:
        phases = self.random.uniform(0, 2 * np.pi, (len(frequencies), 1))
        tones: Audio = np.sin(2 * np.pi * np.outer(frequencies, np.arange(length)) / rate + phases)
        return tones

    def digits(self) -> Figures:
        """A sentence, then sixteen keys of 40 to 100 ms within the tolerances of ITU-T Q.23."""
        rate = self.random.choice([TELEPHONE_RATE, RATE])
        seconds, level = self.random.choice([0.04, 0.04, 0.05, 0.07, 0.1]), self.random.uniform(-26, -10)
        gap = self.random.choice([0.05, 0.1, 0.4, 2])
        parts = [self._pair(rate)[0], np.zeros(rate // 4)]
        for key in self.random.permutation(KEYPAD):
            tones = self._tones(key * self.random.uniform(0.99, 1.01, 2), int(seconds * rate), rate)
            twist = 10 ** (self.random.uniform(-3, 3) / 20)
            parts += [at_level(tones[0] + twist * tones[1], level)]
            parts += [np.zeros(int(gap * rate * self.random.uniform(1, 1.2)))]
        call = np.concatenate(parts)
        call += self._background(len(call), rate, 10, 35)
        before, after = (
            read_digits(signal.resample_poly(x, TELEPHONE_RATE, rate))
            for x in (call, self._enhance(call, rate))
        )
        return {
            "digits read without us": len(before),
            "of those, lost": len(before) - common_length(before, after),
        }

    def call_tones(self) -> Figures:
        rate = self.random.choice([TELEPHONE_RATE, RATE, 48000])
        frequencies, on, off = CALL_TONES[self.random.integers(len(CALL_TONES))]
        time = np.arange(8 * rate) / rate
        tone = self._tones(np.array(frequencies) * self.random.uniform(0.995, 1.005), len(time), rate).sum(0)
        tone = at_level(tone, self.random.uniform(-30, -13)) * (time % (on + off) < on)
        lead = self._pair(rate)[0][: self.random.choice([0, rate // 2, 20 * rate])]
        call = np.append(lead, tone)
        call += self._background(len(call), rate, 10, 40)
        return {"call tone kept, dB": kept_db(self._enhance(call, rate)[len(lead) :], tone)}

    def whine(self) -> Figures:
        """Half of them at a call tone's frequency."""
        speech = np.pad(self._speech(8), (RATE // 2, 0))
        hz = self.random.choice(
            [self.random.choice([425, 440, 1100, 2100]), 200 * 30 ** self.random.random()]
        )
        whine = at_level(
            self._tones(np.array([hz]), len(speech), RATE)[0], SPEECH_DB - self.random.uniform(5, 20)
        )
        output = self._enhance(speech + whine + self._background(len(speech), RATE, 30, 40))
        return {"whine under speech kept, dB": kept_db((output - speech)[2 * RATE :], whine[2 * RATE :])}

    def held_vowels(self) -> Figures:
        """Its worst second of four. The pitch wanders as a voice's does, with or without vibrato."""
        rate = self.random.choice([RATE, 48000])
        pitch, time = 70 * (1100 / 70) ** self.random.random(), np.arange(4 * rate) / rate
        wander = np.interp(time, np.linspace(0, 4, 60), self.random.normal(0, 0.002, 60))
        vibrato = self.random.choice([0, 0.02]) * np.sin(2 * np.pi * 5.5 * time)
        phase = 2 * np.pi * np.cumsum(pitch * (1 + wander + vibrato)) / rate
        orders = np.arange(1, int(5000 / pitch) + 1)
        ratios = np.outer(orders * pitch, 1 / np.array(self.random.choice(VOWEL_FORMANTS)))
        weights = 1 / orders / np.prod(1 - ratios**2 + 0.15j * ratios, 1)
        vowel = at_level(np.polyval(np.append(weights[::-1], 0), np.exp(1j * phase)).real, SPEECH_DB)
        vowel *= signal.windows.tukey(len(vowel), 0.02)
        lead = self.random.choice([0, rate])
        sound = np.pad(vowel, (lead, 0)) + self._background(lead + len(vowel), rate, 15, 45)
        output = self._enhance(sound, rate)[lead:]
        seconds = zip(np.split(output, 4), np.split(vowel, 4), strict=True)
        return {"held vowel kept, dB": min(kept_db(*second) for second in seconds)}

    def far_talker(self) -> Figures:
        """T60 is 2 s, and the reverberation is up to 10 dB over the direct sound and its first 50 ms."""
        speech, early = self._speech(6), RATE // 20
        room = self.random.standard_normal(2 * RATE) * 10 ** (-1.5 * np.arange(2 * RATE) / RATE)
        room[0] = np.linalg.norm(room) * 10 ** (-self.random.uniform(0, 10) / 20)
        heard, near = (signal.fftconvolve(speech, r)[: len(speech)] for r in (room, room[:early]))
        heard = at_level(heard, SPEECH_DB) + self._background(len(heard), RATE, 15, 30)
        output = self._enhance(heard)
        return {
            "far talker, PESQ gained": measures.pesq(near, output, RATE) - measures.pesq(near, heard, RATE),
            "far talker, STOI gained": measures.stoi(near, output, RATE) - measures.stoi(near, heard, RATE),
        }

    def _pesq_gained(self, speech: Audio, plain: Audio, changed: Audio) -> float:
        return measures.pesq(speech, changed, RATE) - measures.pesq(speech, plain, RATE)

    def mute(self) -> Figures:
        """The cold start meets the speech at the same place in a hop: that alone can move PESQ by 0.2."""
        speech, noise = self._pair()
        dither = np.round(self.random.triangular(-1, 0, 1, 6 * RATE + self.random.integers(160))) / 32768
        earlier = np.add(*self._pair())[: self.random.choice([0, 3 * RATE])]
        shift = np.zeros((len(earlier) + len(dither)) % (RATE // 100))
        cold, unmuted = (
            self._enhance(np.concatenate([*before, speech + noise]))[-len(speech) :]
            for before in ([shift], [earlier, dither])
        )
        return {"after a mute, PESQ gained": self._pesq_gained(speech, cold, unmuted)}

    def offset(self) -> Figures:
        speech, noise = self._pair()
        offset = self.random.choice([-1, 1]) * 10 ** self.random.uniform(-2.5, -0.5)
        plain, shifted = (self._enhance(speech + noise + added) for added in (0, offset))
        return {"with an offset, PESQ gained": self._pesq_gained(speech, plain, shifted)}

    def buzz(self) -> Figures:
        """All harmonics, the odd ones or a rectifier's even ones, as the mains frequency drifts."""
        speech = np.pad(self._speech(8), (self.random.choice([0, RATE // 2]), 0))
        drift = 0.03 * np.sin(np.arange(len(speech)) / RATE / 3) + self.random.uniform(-0.15, 0.15)
        phase = 2 * np.pi * np.cumsum(self.random.choice([50, 60]) + drift) / RATE
        first, step = self.random.choice([(1, 1), (1, 1), (1, 2), (2, 2)])
        orders = np.arange(first, self.random.integers(8, 60), step)
        weights = np.zeros(orders[-1] + 1, complex)
        weights[orders] = orders ** -self.random.uniform(0, 1.2) * np.exp(
            2j * np.pi * self.random.random(len(orders))
        )
        buzz = at_level(
            np.polyval(weights[::-1], np.exp(1j * phase)).real, SPEECH_DB - self.random.uniform(0, 20)
        )
        hiss = at_level(self.random.standard_normal(len(speech)), SPEECH_DB - 45)
        output = self._enhance(speech + buzz + hiss)
        talk = slice(int(np.argmax(np.abs(speech) > 0.2 * np.abs(speech).max())), None)
        return {
            "buzz kept, dB": kept_db(output - speech, buzz),
            "buzz kept from the first word on, dB": kept_db((output - speech)[talk], buzz[talk]),
            "voice over buzz kept, dB": kept_db(output, speech),
            "voice over buzz, PESQ": measures.pesq(speech, output, RATE),
        }

    def podcast(self) -> Figures:
        """Each has a microphone, and perhaps leaks into the other's. They take turns or talk at once."""
        # Rolled, since both may have drawn the same sentence.
        guest = np.roll(self._speech(8), RATE) * 10 ** (-self.random.uniform(0, 12) / 20)
        voices = np.stack([self._speech(8), guest], 1)
        if self.random.random() < 0.5:
            voices[: 4 * RATE, 1] = voices[4 * RATE :, 0] = 0
        voices += self.random.choice([0, 0.03]) * np.roll(voices[:, ::-1], RATE // 300, 0)
        noises = np.stack([self._background(8 * RATE, RATE, 15, 35) for _ in range(2)], 1)
        linked, apart = (self._enhance(voices + noises, link_channels=link) for link in (True, False))
        return {
            "podcast guest, PESQ over unlinked": self._pesq_gained(voices[:, 1], apart[:, 1], linked[:, 1])
        }

    def stereo_image(self) -> Figures:
        """One voice, panned by up to 12 dB and 1 ms. The figure is its balance's spread over 100 ms blocks."""
        left = self._speech(8)
        right = np.roll(left, self.random.integers(RATE // 1000)) * 10 ** (-self.random.uniform(0, 12) / 20)
        voices, noise = np.stack([left, right], 1), self._background(16 * RATE, RATE, 10, 25)
        blocks = voices.reshape(-1, RATE // 10, 2)
        powers = np.sum(blocks**2, 1)
        figures = {}
        for name, link in (("image", True), ("image if unlinked", False)):
            output = self._enhance(voices + noise.reshape(2, -1).T, link_channels=link)
            loud = powers[:, 0] > powers[:, 0].mean() / 3
            gains = np.abs(np.sum(output.reshape(blocks.shape) * blocks, 1))[loud] / powers[loud]
            figures[f"spread of the {name}, dB"] = float(np.std(20 * np.log10(gains[:, 1] / gains[:, 0])))
        return figures

    def rates(self) -> Figures:
        """The same sound at another rate, and at the next one up that the models were trained at."""
        pair, figures = self._pair(48000), {}
        for rate in OTHER_RATES:
            speech, noise = (signal.resample_poly(part, rate, 48000) for part in pair)
            usual = RATE if rate < RATE else 48000
            there = self._enhance(signal.resample_poly(speech + noise, usual, rate), usual)
            there, here = (
                signal.resample_poly(there, rate, usual)[: len(speech)],
                self._enhance(speech + noise, rate),
            )
            wideband = (signal.resample_poly(x, RATE, rate) for x in (speech, there, here))
            name = f"at {rate / 1000:g} kHz"
            figures[f"{name}, PESQ gained"] = self._pesq_gained(*wideband)
            figures[f"{name}, dB of SI-SDR gained"] = measures.si_sdr(speech, here) - measures.si_sdr(
                speech, there
            )
        return figures


CONDITIONS: dict[str, Callable[[Trials], Figures]] = {
    name: method for name, method in vars(Trials).items() if not name.startswith("_")
}


def rows(pairs: Path, condition: str, paths: list[str], seeds: range) -> Iterator[str]:
    results = [
        [CONDITIONS[condition](Trials(pairs, np.random.default_rng(seed), PATHS[path])) for seed in seeds]
        for path in paths
    ]
    for name in results[0][0]:
        columns = [np.array([figures[name] for figures in trials]) for trials in results]
        cells = [f"{c.mean():.3f} ({c.min():.2f} to {c.max():.2f})" for c in columns]
        yield f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--only", action="append", choices=CONDITIONS, help="may be repeated")
    parser.add_argument("--path", action="append", choices=PATHS, help="may be repeated")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    arguments = parser.parse_args()
    paths, seeds = arguments.path or list(PATHS), range(arguments.seed, arguments.seed + arguments.trials)
    print(f"| Mean (range) | {' | '.join(paths)} |\n" + "|---" * (len(paths) + 1) + "|")
    for condition in arguments.only or CONDITIONS:
        for row in rows(arguments.pairs, condition, paths, seeds):
            print(row, flush=True)


if __name__ == "__main__":
    main()
