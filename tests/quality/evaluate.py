"""Scores the element and its peers.

A folder that holds clean/ and noisy/ files of the same names gets PESQ, STOI and SDR. Any other gets DNSMOS.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
from tqdm import tqdm

import measures
import systems

SYSTEMS = [
    "noisy",
    "webrtcdsp-moderate",
    "webrtcdsp-high",
    "speexdsp",
    "snr-estimator=decision-directed max-attenuation=15",
    "rnnoise",
    "deepfilternet3",
    "default",
    "model=large",
]
# Each has its digits after the point.
PAIRED = {"PESQ": 3, "STOI": 4, "SI-SDR, dB": 2, "SDR above 8 kHz, dB": 2}
UNPAIRED = {"DNSMOS speech": 3, "background": 3, "overall": 3}


def score(job: tuple[str, Path]) -> dict[str, float]:
    system, path = job
    noisy, rate = soundfile.read(path)
    output = systems.named(system)(noisy, rate)
    if path.parent.name != "noisy":
        return dict(zip(UNPAIRED, measures.dnsmos(output, rate), strict=True))
    clean, _ = soundfile.read(path.parents[1] / "clean" / path.name)
    used = [measures.pesq, measures.stoi, measures.si_sdr] + [measures.sdr_above_8k] * (rate > 16000)
    return {name: measure(clean, output, rate) for name, measure in zip(PAIRED, used, strict=False)}


def recordings(folder: Path, prefix: str) -> list[Path]:
    inside = folder / "noisy" if (folder / "noisy").is_dir() else folder
    return sorted(path for path in inside.glob(f"{prefix}*") if path.suffix.lower() in (".flac", ".wav"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument(
        "--system",
        action="append",
        help='a peer, or properties such as "estimator=lsa smoothing=0.9"; may be repeated',
    )
    parser.add_argument(
        "--columns", nargs="+", metavar="PREFIX", help="split each set by the start of the file names"
    )
    arguments = parser.parse_args()
    groups = [(folder, prefix) for folder in arguments.sets for prefix in arguments.columns or [""]]
    sets = [recordings(folder, prefix) for folder, prefix in groups]
    for (folder, prefix), files in zip(groups, sets, strict=True):
        if not files:
            parser.error(f"{folder} has no WAV or FLAC files named {prefix}*")
    digits = PAIRED | UNPAIRED
    print(f"| {' / '.join(prefix or folder.name for folder, prefix in groups)} | {' | '.join(digits)} |")
    print("|---" * (len(digits) + 1) + "|")
    with ProcessPoolExecutor() as pool:
        for system in arguments.system or SYSTEMS:
            scores = [
                list(
                    tqdm(
                        pool.map(score, [(system, f) for f in files]),
                        system,
                        len(files),
                        leave=False,
                        disable=None,
                    )
                )
                for files in sets
            ]
            cells = (
                " / ".join(
                    f"{np.mean([row[name] for row in rows]):.{places}f}" for rows in scores if name in rows[0]
                )
                for name, places in digits.items()
            )
            print(f"| {system} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
