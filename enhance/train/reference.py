"""Writes the test vector that holds the C network to PyTorch. Run it whenever the built-in model changes."""

import argparse
from pathlib import Path

import numpy as np
import torch

import frontend
import model_file
import synthesis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="enhance/net/small.enhmodel")
    parser.add_argument("vector", type=Path, help="tests/data/network.bin")
    arguments = parser.parse_args()
    network = model_file.read(arguments.model)

    rng = np.random.default_rng(3)
    voice, noise = synthesis.singing(rng, frontend.RATE), rng.standard_normal(frontend.RATE)
    audio = np.round(2000 * (voice / voice.std() + 0.2 * noise + 0.1 * synthesis.impacts(rng, frontend.RATE)))
    features = frontend.features(frontend.spectra(torch.from_numpy(audio).float()[None]))
    with torch.no_grad():
        log_xi, _ = network(features.transpose(0, 1), network.initial_state(1))
    wiener = torch.sigmoid(log_xi[:, 0]) @ frontend.BAND_SUM.T
    arguments.vector.write_bytes(
        audio.astype("<i2").tobytes() + (wiener * 255).round().byte().numpy().tobytes()
    )


if __name__ == "__main__":
    main()
