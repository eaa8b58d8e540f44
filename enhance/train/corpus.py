"""Folders of recordings, split by file into a training part and a held-out part."""

import zlib
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal
from tqdm import tqdm

from frontend import RATE
from synthesis import Audio

HELD_OUT_ONE_IN = 16
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3"}


def _load(path: Path, cache: Path) -> NDArray[np.int16]:
    status = path.stat()
    cached = (
        cache / f"{path.stem}-{zlib.crc32(bytes(path.resolve()))}-{status.st_size}-{status.st_mtime_ns}.npy"
    )
    if not cached.exists():
        audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
        mono = signal.resample_poly(audio.mean(1), RATE, rate)
        partial = cached.with_suffix(".partial.npy")
        np.save(partial, np.round(mono * 32000 / (np.abs(mono).max(initial=0) + 1e-9)).astype(np.int16))
        partial.rename(cached)
    mapped: NDArray[np.int16] = np.asarray(np.load(cached, mmap_mode="r"))
    return mapped


class Corpus:
    """Draws stretches of audio. Keep one speaker per file, so that held-out speakers are unseen."""

    def __init__(self, folders: list[Path], cache: Path, held_out: bool) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        paths = sorted(p for folder in folders for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES)
        paths = [p for p in paths if (zlib.crc32(p.name.encode()) % HELD_OUT_ONE_IN == 0) == held_out]
        if not paths:
            part = "held-out" if held_out else "training"
            raise SystemExit(
                f"no {part} audio in {', '.join(map(str, folders))}: one file in {HELD_OUT_ONE_IN} is held out"
            )
        self.clips = [_load(path, cache) for path in tqdm(paths, "loading", leave=False, disable=None)]
        # Large folders and long files count for more, but less than in proportion: variety matters most.
        lengths = np.array([len(clip) for clip in self.clips], float)
        self.weights = np.zeros(len(paths))
        for folder in {path.parent for path in paths}:
            inside = np.array([path.parent == folder for path in paths])
            share = lengths[inside] ** 0.8
            self.weights[inside] = share / share.sum() * lengths[inside].sum() ** 0.65
        self.weights = np.cumsum(self.weights / self.weights.sum())

    def draw(self, rng: Generator, length: int) -> Audio:
        """A random stretch. A short file is repeated at uneven intervals and levels."""
        clip = self.clips[min(int(np.searchsorted(self.weights, rng.random())), len(self.clips) - 1)]
        if len(clip) >= length:
            start = rng.integers(len(clip) - length + 1)
            return clip[start : start + length].astype(np.float32)
        out = np.zeros(length + 2 * len(clip), np.float32)
        source = clip.astype(np.float32)
        position = int(rng.integers(len(clip)))
        while position < length + len(clip):
            out[position : position + len(clip)] += source * np.float32(rng.uniform(0.6, 1))
            position += int(len(clip) * rng.uniform(0.7, 1) + rng.integers(RATE // 8))
        return out[len(clip) : len(clip) + length]
