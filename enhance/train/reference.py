"""Writes the test vector that holds the C code to PyTorch. Run it whenever the built-in models change."""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy import signal
from torch import Tensor
from torch.nn import functional

import model_file
import synthesis
from batches import LEAD
from corpus import FULL_RATE
from frontend import BAND_SUM, BINS, Frontend, power_of, present_bands
from loss import Loss
from model import Model
from refiner import LOOKAHEAD

RATES = (8000, 16000, 48000)
HOPS = 70
EVERY_BIN = 5


def _test_audio(rate: int) -> Tensor:
    rng, length = np.random.default_rng(3), HOPS * FULL_RATE // 100
    voice = synthesis.singing(rng, FULL_RATE, length)
    noise = 0.3 * rng.standard_normal(length) + 0.1 * synthesis.impacts(rng, FULL_RATE, length)
    audio = signal.resample_poly(voice / voice.std() + noise, rate, FULL_RATE)
    return torch.from_numpy(np.round(1500 * audio)).float()


@torch.no_grad()
def _expected(model: Model, audio: Tensor, rate: int) -> bytes:
    """Each model's Wiener gains at each hop and, at 16 kHz, the large one's output."""
    frontend, present = Frontend(rate), present_bands(torch.tensor([rate]))
    spectrum = frontend.spectra(audio[None])
    features = frontend.features(spectrum, frontend.band_means(power_of(spectrum)), present)
    answers, _ = model(features, present, model.initial_state(1))
    to_bins = BAND_SUM[: spectrum.shape[2] - 1 : EVERY_BIN].T
    gains = torch.cat([answers.small_log_xi, answers.large_log_xi]).sigmoid() @ to_bins
    result: bytes = (255 * gains).round().byte().numpy().tobytes()
    if spectrum.shape[2] == BINS:
        filtered, _ = Loss().filter(
            answers.large_log_xi, answers.taps, functional.pad(spectrum, (0, 0, 0, 0, LEAD, 0))
        )
        output = functional.pad(
            frontend.resynthesise(filtered[:, LOOKAHEAD:]), ((LOOKAHEAD + 1) * frontend.hop, 0)
        )
        result += output.round().numpy().astype("<i2").tobytes()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", type=Path, help="enhance/net/large.enhmodel, which holds the small model too"
    )
    parser.add_argument("vector", type=Path, help="tests/data/network.bin")
    arguments = parser.parse_args()
    model = model_file.read(arguments.model)
    with arguments.vector.open("wb") as vector:
        for rate in RATES:
            audio = _test_audio(rate)
            vector.write(audio.numpy().astype("<i2").tobytes() + _expected(model, audio, rate))


if __name__ == "__main__":
    main()
