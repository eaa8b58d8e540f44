"""Folders of recordings, split by file into a training part and a held-out part."""

import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage, signal

from frontend import RUMBLE_BINS

Audio = NDArray[np.float32]

WIDE_RATE = 16000
FULL_RATE = 48000
HELD_OUT_ONE_IN = 24
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3"}


def audio_files(folders: list[Path]) -> list[Path]:
    return sorted(p for folder in folders for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES)


def _without_floor(speech: Audio, rate: int) -> Audio:
    """Lowers the faint steady background of a recording, which a model would otherwise learn to leave in."""
    size = 2 * (rate // 62)
    spectrum = signal.stft(np.pad(speech, (0, size)), nperseg=size)[2]
    power = ndimage.uniform_filter(np.abs(spectrum) ** 2, 3).clip(1e-12)
    floor = np.minimum(2 * np.percentile(power, 8, axis=1), 0.01 * power.mean(1))
    gain = ndimage.maximum_filter1d(1 - 2.5 * floor[:, None] / power, 3).clip(0.05)
    gain[:RUMBLE_BINS] = 1  # a rumble too low to hear is to be left alone
    cleaned: Audio = signal.istft(spectrum * gain, nperseg=size)[1][: len(speech)]
    return cleaned


def _decode(path: Path, cache: Path, is_speech: bool) -> dict[int, Path]:
    """Stores the file at 16 kHz and, if it has sound above 8 kHz to offer, at 48 kHz."""
    stem = cache / f"{zlib.crc32(bytes(path.resolve()))}-{path.stat().st_size}"
    cached = {rate: stem.with_suffix(f".{rate}.npy") for rate in (FULL_RATE, WIDE_RATE)}
    if not cached[WIDE_RATE].exists():
        audio, own_rate = soundfile.read(path, dtype="float32", always_2d=True)
        mono = audio[:, 0] * np.float32(28000 / (np.abs(audio[:, 0]).max(initial=0) + 1e-9))
        mono = _without_floor(mono, own_rate) if is_speech else mono
        for rate in cached if own_rate >= 32000 else [WIDE_RATE]:
            samples = signal.resample_poly(mono, rate, own_rate).round().clip(-32767, 32767)
            np.save(stem.with_suffix(".npy"), samples.astype(np.int16))
            stem.with_suffix(".npy").rename(cached[rate])
    return {rate: file for rate, file in cached.items() if file.exists()}


def _cumulative_weights(paths: list[Path], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Large folders and long files count for more, but less than in proportion: variety matters most."""
    weights = np.zeros(len(paths))
    _, folders = np.unique([str(path.parent) for path in paths], return_inverse=True)
    for folder in range(folders.max() + 1):
        inside = folders == folder
        share = lengths[inside] ** 0.8
        weights[inside] = share / (share.sum() + 1e-9) * lengths[inside].sum() ** 0.65
    return np.cumsum(weights / (weights.sum() + 1e-9))


class Corpus:
    """Draws stretches of audio. Keep one speaker per file, so that held-out speakers are unseen."""

    def __init__(
        self, folders: list[Path], cache: Path, held_out: bool | None, is_speech: bool = False
    ) -> None:
        """With held_out=None it has both parts."""
        cache.mkdir(parents=True, exist_ok=True)
        paths = [
            path
            for path in audio_files(folders)
            if held_out in (None, zlib.crc32(path.name.encode()) % HELD_OUT_ONE_IN == 0)
        ]
        if not paths:
            part = "held-out" if held_out else "training"
            raise SystemExit(
                f"no {part} audio in {', '.join(map(str, folders))}: one file in {HELD_OUT_ONE_IN} is held out"
            )
        with ProcessPoolExecutor() as pool:
            decoded = list(pool.map(partial(_decode, cache=cache, is_speech=is_speech), paths, chunksize=4))
        self.clips = [{rate: np.load(file) for rate, file in files.items()} for files in decoded]
        self.weights = {
            rate: _cumulative_weights(paths, np.array([len(c.get(rate, ())) for c in self.clips], float))
            for rate in (WIDE_RATE, FULL_RATE)
        }

    def has(self, rate: int) -> bool:
        return bool(self.weights[rate][-1] > 0)

    def pick(self, rng: Generator, rate: int) -> NDArray[np.int16]:
        weights = self.weights[rate]
        return self.clips[int(np.searchsorted(weights, rng.random() * weights[-1], "right"))][rate]

    def looped(self, rng: Generator, length: int, rate: int) -> Audio:
        """A random stretch of one file. A short one is repeated at uneven intervals and levels."""
        clip = self.pick(rng, rate)
        if len(clip) >= length:
            start = rng.integers(len(clip) - length + 1)
            return clip[start : start + length].astype(np.float32)
        out = np.zeros(length + 2 * len(clip), np.float32)
        source = clip.astype(np.float32)
        position = int(rng.integers(len(clip)))
        while position < length + len(clip):
            out[position : position + len(clip)] += source * np.float32(rng.uniform(0.6, 1))
            position += int(len(clip) * rng.uniform(0.7, 1) + rng.integers(rate // 8))
        return out[len(clip) : len(clip) + length]

    def joined(self, rng: Generator, length: int, rate: int) -> Audio:
        """A random stretch. Where its file ends, another follows at about the same level."""
        parts: list[Audio] = []
        while (missing := length - sum(map(len, parts))) > 0:
            clip = self.pick(rng, rate)
            start = rng.integers(max(len(clip) - missing, 0) + 1)
            scale = rng.uniform(0.7, 1.3) / (clip[:: max(len(clip) // 5000, 1)].std() + 1)
            parts.append(clip[start : start + missing] * np.float32(scale))
        return np.concatenate(parts)
