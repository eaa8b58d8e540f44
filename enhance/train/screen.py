"""Picks the clean, dry clips out of a folder of speech, and writes them without their long pauses."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage

from corpus import audio_files

LEAST_FLOOR_DB = 44
LEAST_FALL_DB = 24  # within 60 ms: a room keeps the level from falling so fast
LONGEST_PAUSE_FRAMES = 40


def screen(path: Path, out: Path) -> float:
    """Returns the seconds kept."""
    audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    hop = rate // 100
    frames = audio[: len(audio) // hop * hop, 0].reshape(-1, hop)
    level = 10 * np.log10(ndimage.uniform_filter1d(frames.var(1, dtype=np.float64), 2).clip(1e-14))
    heard = level[level > -110]  # padding with zeros says nothing about the background
    if len(heard) < 50 or np.mean(np.abs(frames) > 0.98) > 1e-4:
        return 0
    loud = np.percentile(heard, 95)
    active = level > loud - 25
    falls = (level[:-6] - level[6:])[active[:-6]]
    if (
        loud - np.percentile(heard, 12) < LEAST_FLOOR_DB
        or len(falls) < 30
        or np.percentile(falls, 96) < LEAST_FALL_DB
    ):
        return 0
    # Breaths, clicks and hiss away from the words are faded out, or a model would learn to keep them.
    words = ndimage.binary_opening(active, np.ones(4))
    gate = ndimage.uniform_filter1d(ndimage.maximum_filter1d(words.astype(np.float32), 33), 7)
    gain = np.interp(np.arange(frames.size) / hop - 0.5, np.arange(len(gate)), gate).reshape(frames.shape)
    kept = (frames * gain)[ndimage.maximum_filter1d(words, LONGEST_PAUSE_FRAMES + 10)].ravel()
    if len(kept) < rate // 4:
        return 0
    soundfile.write(out / f"{path.parent.name}-{path.stem}.flac", 0.9 * kept / np.abs(kept).max(), rate)
    return float(len(kept) / rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        seconds = list(
            pool.map(partial(screen, out=arguments.out), audio_files([arguments.source]), chunksize=32)
        )
    print(f"kept {np.count_nonzero(seconds)} of {len(seconds)} clips, {sum(seconds) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
