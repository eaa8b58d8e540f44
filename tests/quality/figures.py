"""The figures of docs/papers.md and docs/estimators.md."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import library
from systems import Audio

EXPONENTS = {
    "mmse-stsa": (0, 1, 0),
    "lsa": (0, 0, 0),
    "cosh": (0.5, 1, 0.5),
    "gwsa": (0.5, 1, 0.25),
    "beta-sa, we": (0.5, 1, 0),
    "wcosh": (0.75, 1, 0.5),
    "wbeta-sa at 8 kHz": (0.9, 0.2, 0),
}


def gain_curves(path: Path) -> None:
    figure = Figure((10, 3.8), layout="constrained")
    excess_db = np.linspace(-20, 25, 200)
    for axes, xi_db in zip(figure.subplots(1, 2, sharey=True), (-10, 5), strict=True):
        xi = 10 ** (xi_db / 10)
        for name, exponents in EXPONENTS.items():
            gains = [library.gwsa_gain(*exponents, xi, 1 + 10 ** (excess / 10)) for excess in excess_db]
            axes.plot(excess_db, 20 * np.log10(gains), label=name)
        axes.axhline(20 * np.log10(xi / (1 + xi)), color="black", linestyle=":", label="wiener")
        axes.set(title=f"a priori SNR {xi_db} dB", xlabel="gamma - 1, dB", ylabel="gain, dB")
    figure.axes[1].legend(fontsize="small")
    figure.savefig(path, dpi=90)


def per_frequency(curves: dict[str, Audio], path: Path) -> None:
    figure = Figure((10, 3.4), layout="constrained")
    for index, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ("speech distortion", "noise reduction"), strict=True)
    ):
        for name, curve in curves.items():
            # The recordings have next to nothing at the two ends.
            axes.plot(np.linspace(0, 8, curve.shape[1])[3:-16], curve[index, 3:-16], label=name)
        axes.set(title=f"{title}, white noise at 0 dB", xlabel="kHz", ylabel="dB")
    figure.axes[0].legend(fontsize="small")
    figure.savefig(path, dpi=90)


def llr_against_snr(snrs: Sequence[float], curves: dict[str, dict[str, Audio]], path: Path) -> None:
    figure = Figure((10, 3.4), layout="constrained")
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, (noise, methods) in zip(panels, curves.items(), strict=True):
        for name, curve in methods.items():
            axes.plot(snrs, curve, marker="o", label=name)
        axes.set(title=f"{noise} noise", xlabel="input SNR, dB", xticks=snrs)
    panels[0].set(ylabel="log-likelihood ratio")
    panels[-1].legend(fontsize="small")
    figure.savefig(path, dpi=90)


def snr_over_time(hop_seconds: float, curves: dict[str, Audio], path: Path) -> None:
    figure = Figure((10, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(np.arange(len(curve)) * hop_seconds, curve, linewidth=1, label=name)
    axes.set(
        title="white noise at 0 dB", xlabel="seconds", ylabel="SNR of the last 5 frames, dB", ylim=(-25, 22)
    )
    figure.legend(loc="outside right upper", fontsize="small")
    figure.savefig(path, dpi=90)
