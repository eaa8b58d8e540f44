"""Composes background music at random, and plays it with FluidSynth, as noise to train against."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile
from numpy.random import Generator

SECONDS = 12
TICKS_PER_SECOND = 960  # at MIDI's default tempo and resolution
DRUMS = 9
# General MIDI without its choirs, voices, whistle and sound effects.
PROGRAMS = [p for p in range(119) if p not in (52, 53, 54, 78, 85, 91, 94)]
COMMON_PROGRAMS = [0, 0, 4, 19, 21, 22, 24, 25, 25, 27, 29, 40, 42, 48, 56, 65, 71, 73]
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def _part(rng: Generator, channel: int, key: int, beat: float) -> list[tuple[float, mido.Message]]:
    program = rng.choice(COMMON_PROGRAMS if rng.random() < 0.5 else PROGRAMS)
    events = [
        (0.0, mido.Message("program_change", channel=channel, program=0 if channel == DRUMS else program))
    ]
    degree, chord, pace = int(rng.integers(24, 45)), rng.choice([1, 1, 2, 3, 4]), rng.choice([0.5, 1, 1, 2])
    time = 0.0
    while time < SECONDS:
        length = beat * (0.5 if channel == DRUMS else pace * rng.choice([0.5, 0.5, 1, 1, 2]))
        degree = int(np.clip(degree + rng.integers(-3, 4), 20, 48))
        for voice in range(chord):
            step = degree + 2 * voice
            note = rng.integers(35, 60) if channel == DRUMS else key + step // 7 * 12 + SCALE[step % 7]
            for at, velocity in ((time + 0.012 * voice, rng.integers(55, 120)), (time + length, 0)):
                events.append((at, mido.Message("note_on", channel=channel, note=note, velocity=velocity)))
        time += length + 0.002
    return events


def compose(rng: Generator) -> mido.MidiFile:
    key, beat = int(rng.integers(12)), rng.uniform(0.3, 0.8)
    channels = [*range(rng.choice([1, 1, 2, 3, 4]))] + [DRUMS] * (rng.random() < 0.3)
    events = sorted((event for c in channels for event in _part(rng, c, key, beat)), key=lambda e: e[0])
    ticks = np.diff([round(time * TICKS_PER_SECOND) for time, _ in events], prepend=0)
    track = mido.MidiTrack(message.copy(time=int(t)) for (_, message), t in zip(events, ticks, strict=True))
    return mido.MidiFile(tracks=[track])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pieces", type=int, default=240)
    parser.add_argument("--soundfont", default="/usr/share/sounds/sf2/FluidR3_GM.sf2")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for piece in range(arguments.pieces):
            compose(np.random.default_rng(piece)).save(f"{scratch}/piece.mid")
            options = [
                "-niq",
                "-r48000",
                "-R0",
                "-C0",
                "-Ofloat",
                "-osynth.dynamic-sample-loading=1",
                "-Fpiece.wav",
            ]
            subprocess.run(
                ["fluidsynth", *options, arguments.soundfont, "piece.mid"], cwd=scratch, check=True
            )
            audio, rate = soundfile.read(f"{scratch}/piece.wav", frames=SECONDS * 48000)
            mono = audio.mean(1)
            soundfile.write(arguments.out / f"{piece}.flac", 0.9 * mono / (np.abs(mono).max() + 1e-9), rate)


if __name__ == "__main__":
    main()
