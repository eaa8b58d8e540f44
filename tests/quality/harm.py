"""What the element does to audio that should stay as it is: clean speech, other voices, and music over hiss."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import measures
import systems


def _changes(folder: Path, system: str) -> systems.Audio:
    """For each file, in dB: the change of level, and how far the error above 60 Hz lies under the sound."""
    rows = []
    for path in sorted(folder.iterdir()):
        clean, rate = soundfile.read(path)
        output = systems.named(system)(clean, rate)
        rows.append(
            [
                10 * np.log10(output @ output / (clean @ clean)),
                measures.band_snr(clean, output, rate, 60, rate),
            ]
        )
    return np.array(rows).T


def clean_speech(folder: Path, system: str) -> str:
    level, error = _changes(folder, system)
    return (
        f"level {np.median(level):+.2f} dB (worst {level[np.argmax(np.abs(level))]:+.2f}), error {np.median(error):.1f} dB down"
        f" (worst {error.min():.1f}; under 20 in {np.sum(error < 20)} of {len(error)} files)"
    )


def voices(folder: Path, system: str) -> str:
    level, _ = _changes(folder, system)
    return f"{np.sum(level < -3)} of {len(level)} lose over 3 dB; the worst loses {-level.min():.1f}"


def music_over_hiss(folder: Path) -> str:
    """Twenty seconds of each piece at 20 dB SNR, after a second of the hiss alone to learn from."""
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(folder.iterdir()):
            piece, rate = soundfile.read(path, always_2d=True)
            music = np.pad(piece[: 20 * rate, 0], (rate, 0))
            hiss = np.random.default_rng(1).standard_normal(len(music)) * music[rate:].std() / 10
            soundfile.write(f"{scratch}/in.wav", music + hiss, rate, "FLOAT")
            command = [
                str(systems.BUILD / "enhance/hosts/command/speech-enhance"),
                "-qf",
                "-p",
                "music",
                "-n",
                "0-1",
            ]
            subprocess.run([*command, "in.wav", "out.wav"], cwd=scratch, check=True)
            ratios.append(measures.snr(music[rate:], soundfile.read(f"{scratch}/out.wav")[0][rate:]))
    return f"SNR from 20 dB to {np.mean(ratios):.1f} dB (least {min(ratios):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, nargs="*", default=[], help="folders of clean speech")
    parser.add_argument(
        "--voices", type=Path, nargs="*", default=[], help="folders of shouts, singing and so on"
    )
    parser.add_argument("--music", type=Path, nargs="*", default=[], help="folders of music, for that preset")
    parser.add_argument("--system", default="default", help="for all but the music, as for evaluate.py")
    arguments = parser.parse_args()
    for folder in arguments.speech:
        print(f"{folder}: {clean_speech(folder, arguments.system)}")
    for folder in arguments.voices:
        print(f"{folder}: {voices(folder, arguments.system)}")
    for folder in arguments.music:
        print(f"{folder}: {music_over_hiss(folder)}")


if __name__ == "__main__":
    main()
