"""Computes tests/data/gains.csv and robust.csv in arbitrary precision, with none of the library's code."""

import argparse
import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 40

# alpha, beta and eta for each name
EXPONENTS: dict[str, list[tuple[float, float, float]]] = {
    "wiener": [(0, 0, 0)],
    "mmse_stsa": [(0, 1, 0)],
    "lsa": [(0, 0, 0)],
    "beta_sa": [(0, beta, 0) for beta in (-1.5, -1, -0.5, 0.001, 1 / 3, 2, 4)],
    "we": [(alpha, 1, 0) for alpha in (-0.5, 0.5, 0.75)],
    "cosh": [(0.5, 1, 0.5)],
    "wcosh": [(alpha, 1, 0.5) for alpha in (0, 0.75, 0.9)],
    "wbeta_sa": [
        (0.5, 1 / 3, 0),
        (0.5, 0, 0),
        (0.5, -0.5, 0),
        (0.7, 0.35, 0),
        (0.9, 0.2, 0),
        (0.9, 1, 0),
        (0.9, 0, 0),
    ],
    "gwsa": [
        *[(0, 1, 0.8), (0, 1, 1), (0.3, 2, 0.7), (0, -0.5, -0.2), (0, 1, -0.3), (0, 0.3, 0.6)],
        *[(0, 0, 0.5), (0, 0, -0.5), (0.5, 0, 0.3)],
    ],
}
GRID = list(itertools.product((1e-4, 0.01, 1, 10, 1e4), (1e-4, 0.1, 1, 3.16228, 10, 100, 1e6)))
RANDOM_POINTS = 11
# Frames, and the prior's mean and deviation in dB
PRIORS = [
    *itertools.product([5], (-30, -20, -10, 0), (10, 15)),
    *[(5, 10, 15), (5, -20, 20), (5, -10, 5), (1, 0, 10)],
    *[(frames, -15, 15) for frames in (1, 2, 3, 8, 16)],
]
MEAN_GAMMAS = (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10, 30, 1000)


def amplitude_gain(alpha: mpf, beta: mpf, eta: mpf, xi: mpf, gamma: mpf) -> mpf:
    """Plourde 2009, eq. 6.18, from the posterior moments of eq. 5.6. At beta = 0 it is the limit."""
    wiener = xi / (1 + xi)
    v = wiener * gamma

    def moment(order: mpf) -> mpf:
        return mp.gamma(order / 2 + 1) * mp.hyp1f1(-order / 2, 1, -v)

    if beta == 0:
        _, mean, variance = mp.diffs(lambda order: mp.log(moment(order)), -2 * alpha, 2)
        amplitude = mp.exp(mean + 2 * eta * variance / (1 + mp.sqrt(1 - 4 * eta**2 * variance)))
    else:
        base, first = moment(-2 * alpha), moment(beta - 2 * alpha)
        spread = base * moment(2 * beta - 2 * alpha) / first**2 - 1 if eta else 0
        ratio = eta / beta
        root = 1 + 2 * ratio * spread / (1 + mp.sqrt(1 + 4 * ratio * (1 - ratio) * spread))
        amplitude = (first / base * root) ** (1 / beta)
    return wiener * amplitude / mp.sqrt(v)


def robust_gain(frames: int, mean_db: int, deviation_db: int, mean_gamma: float) -> mpf:
    """Enzner and Thüne, eq. 11 to 16: the posterior mean of the Wiener gain, over SNRs in dB."""
    weighted = total = mpf(0)
    for db in mp.arange(-300, 300, 0.5):
        snr = 10 ** (db / 10)
        prior = -(((db - mean_db) / deviation_db) ** 2) / 2
        posterior = mp.exp(prior - frames * (mp.log1p(snr) + mean_gamma / (1 + snr)))
        weighted += posterior * snr / (1 + snr)
        total += posterior
    return weighted / total


def gain_rows() -> Iterator[str]:
    yield "estimator,alpha,beta,eta,xi,gamma,gain"
    uniform = random.Random(1).uniform
    for name, sets in EXPONENTS.items():
        for exponents in sets:
            scattered = [(10 ** uniform(-2.5, 2.5), 10 ** uniform(-1, 2.5)) for _ in range(RANDOM_POINTS)]
            for point in GRID + scattered:
                # The gain belongs to the values as they are printed.
                texts = [f"{value:.12g}" for value in exponents] + [f"{value:.6g}" for value in point]
                alpha, beta, eta, xi, gamma = map(mpf, texts)
                gain = xi / (1 + xi) if name == "wiener" else amplitude_gain(alpha, beta, eta, xi, gamma)
                yield ",".join([name, *texts, mp.nstr(gain, 12)])


def robust_rows() -> Iterator[str]:
    yield "q,prior_mean_db_re_noise,prior_sigma_db,mean_gamma,gain"
    for prior, mean_gamma in itertools.product(PRIORS, MEAN_GAMMAS):
        yield ",".join([*map(str, (*prior, mean_gamma)), mp.nstr(robust_gain(*prior, mean_gamma), 12)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write them, such as tests/data")
    folder = parser.parse_args().folder
    for name, rows in (("gains.csv", gain_rows()), ("robust.csv", robust_rows())):
        (folder / name).write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
