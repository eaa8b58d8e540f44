"""Scores a network on speakers and noises that training never sees."""

import numpy as np
import pesq
import pystoi
import torch

import frontend
import loss
from mixtures import Mixer
from network import Network

SNRS_DB = (0, 5, 10, 15)


def score(network: Network, mixer: Mixer, clips: int) -> dict[str, float]:
    """Mean PESQ, STOI and SI-SDR over a fixed set of mixtures."""
    rows = []
    for index in range(clips):
        speech, noisy = mixer.mix(np.random.default_rng(index), SNRS_DB[index % len(SNRS_DB)])
        spectrum = frontend.spectra(torch.from_numpy(noisy).float())
        with torch.no_grad():
            log_xi, _ = network(frontend.features(spectrum[None]).transpose(0, 1), network.initial_state(1))
        gain = (loss.gain_of(log_xi[:, 0]) @ frontend.BAND_SUM.T).clamp_min(10 ** (-30 / 20))
        output = frontend.resynthesise(spectrum * gain).numpy()
        speech = speech[: len(output)]
        target = speech * (output @ speech) / (speech @ speech)
        rows.append([
            pesq.pesq(frontend.RATE, speech, output, "wb", on_error=pesq.PesqError.RETURN_VALUES),
            pystoi.stoi(speech, output, frontend.RATE),
            10 * np.log10(target @ target / np.sum((output - target) ** 2)),
        ])  # fmt: skip
    means = np.mean([row for row in rows if row[0] > 0], 0)
    return {
        name: round(float(value), 4) for name, value in zip(("pesq", "stoi", "si_sdr"), means, strict=True)
    }
