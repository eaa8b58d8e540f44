"""Scores the element and its peers on folders that each hold clean/ and noisy/ files of the same names."""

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
    "default",
]


def score(job: tuple[str, Path]) -> list[float]:
    system, path = job
    noisy, rate = soundfile.read(path)
    clean, _ = soundfile.read(path.parents[1] / "clean" / path.name)
    output = systems.named(system)(noisy, rate)
    return [measure(clean, output, rate) for measure in (measures.pesq, measures.stoi, measures.si_sdr)]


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
    sets = [sorted(folder.glob(f"noisy/{prefix}*")) for folder, prefix in groups]
    for (folder, prefix), files in zip(groups, sets, strict=True):
        if not files:
            parser.error(f"no files match {folder}/noisy/{prefix}*")
    print(
        f"| {' / '.join(prefix or folder.name for folder, prefix in groups)} | PESQ | STOI | SI-SDR, dB |\n|---|---|---|---|"
    )
    with ProcessPoolExecutor() as pool:
        for system in arguments.system or SYSTEMS:
            means = np.array([
                np.mean(list(tqdm(pool.map(score, [(system, f) for f in files]), system, len(files), leave=False, disable=None)), 0)
                for files in sets
            ])  # fmt: skip
            cells = (
                " / ".join(f"{value:.{digits}f}" for value in column)
                for column, digits in zip(means.T, (3, 4, 2), strict=True)
            )
            print(f"| {system} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
