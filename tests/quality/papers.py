"""Rebuilds the experiments of Plourde 2009 and of Enzner and Thüne through the library.

Prints Markdown tables and draws figures. FOLDER holds speech8k/, speech16k/ and noise/, the last with white noise
named white.
"""

import argparse
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal
from tqdm import tqdm

import figures
import library
import measures
from library import Framing, Settings
from systems import Audio

Measure = Callable[[Audio, Audio, int], float]

NARROW, PADDED, WIDE = Framing(8000, 50), Framing(16000, 75, zero_padding=True), Framing(16000, 75)
SILENT_ENDS_S = 0.75
ROBUST_FRAMES = 5


@functools.cache
def load(path: Path, rate: int) -> Audio:
    audio, its_rate = soundfile.read(path, always_2d=True)
    resampled: Audio = signal.resample_poly(audio[:, 0], rate, its_rate)
    return resampled


@functools.cache
def mix(speech_file: Path, noise_file: Path, rate: int, snr_db: float) -> tuple[Audio, Audio]:
    """Speech and noise, at an SNR by P.56 (Plourde 2009, sec. 8.1)."""
    speech = load(speech_file, rate)
    speech = np.pad(speech - speech.mean(), int(SILENT_ENDS_S * rate))
    noise = np.resize(np.roll(load(noise_file, rate), -7 * len(speech)), len(speech))
    return speech, noise * np.sqrt(
        measures.active_power(speech, rate) / np.mean(noise**2) / 10 ** (snr_db / 10)
    )


@dataclass(frozen=True)
class Trial:
    speech: Path
    noise: Path
    snr_db: float
    framing: Framing
    settings: Settings | None  # None leaves the mixture as it is
    measures: Sequence[Measure]

    def score(self) -> list[float]:
        speech, noise = mix(self.speech, self.noise, self.framing.rate, self.snr_db)
        output = (
            library.as_plourde(speech + noise, self.framing, self.settings).output
            if self.settings
            else speech + noise
        )
        return [measure(speech, output, self.framing.rate) for measure in self.measures]


def spectra(audio: Audio, framing: Framing) -> Audio:
    """The library's frames, for the measures that apply its gains to speech and noise apart."""
    length = framing.rate * 32 // 1000
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(audio, (length - framing.hop, 0)), length)[
        :: framing.hop
    ]
    window = signal.windows.hann(length, sym=False)
    return np.fft.rfft(frames * window / np.linalg.norm(window))  # type: ignore[return-value]


def informed_wiener(speech: Audio, noise: Audio) -> library.Result:
    """Enzner and Thüne's bound: the Wiener filter that knows the last few frames of clean speech."""
    power = over_last_frames(np.abs(spectra(speech, WIDE)) ** 2) / ROBUST_FRAMES
    gains = power / (power + np.mean(noise**2))
    filtered = np.fft.irfft(spectra(speech + noise, WIDE) * gains)
    length = filtered.shape[1]
    output = np.zeros(len(speech) + length)
    for index, frame in enumerate(filtered):
        output[index * WIDE.hop :][:length] += frame * np.sqrt(3 / 8 * length) / 2
    return library.Result(output[length - WIDE.hop :][: len(speech)], gains)


def over_last_frames(values: Audio) -> Audio:
    sums: Audio = signal.lfilter(np.ones(ROBUST_FRAMES), 1, values, axis=0)
    return sums


def robust_trial(speech: Audio, snr_db: float, prior: Settings, seed: int) -> dict[str, tuple[Audio, Audio]]:
    """In white noise of known power: each method's output, and its error in each frame (eq. 19)."""
    power = float(np.mean(speech**2) / 10 ** (snr_db / 10))
    noise = np.random.default_rng(seed).standard_normal(len(speech)) * np.sqrt(power)
    methods: dict[str, Settings] = {
        "subtraction": {"estimator": "spectral-subtraction"},
        "robust, fitted": prior,
        "robust, tracked": {"robust_prior": "tracked", "robust_deviation": 15},
    }
    results = {
        "noisy": library.Result(speech + noise, np.ones(1)),
        **{name: library.as_enzner(speech + noise, method, power) for name, method in methods.items()},
        "informed": informed_wiener(speech, noise),
    }
    clean, noisy = spectra(speech, WIDE), spectra(speech + noise, WIDE)
    return {name: (r.output, np.sum(np.abs(clean - r.gains * noisy) ** 2, 1)) for name, r in results.items()}


def frame_powers(speech: Audio) -> Audio:
    powers: Audio = np.sum(np.abs(spectra(speech, WIDE)) ** 2, 1)
    return powers


def print_table(title: str, columns: Sequence[str], rows: dict[str, Sequence[str]]) -> None:
    print(f"| {title} | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def cell(values: Audio, digits: int = 2) -> str:
    return " ".join(f"{value:.{digits}f}" for value in values)


class Experiments:
    def __init__(self, folder: Path, pictures: Path, sentences: int | None) -> None:
        self.speech = {
            rate: sorted((folder / f"speech{rate // 1000}k").iterdir())[:sentences] for rate in (8000, 16000)
        }
        self.noises = {path.stem: path for path in sorted((folder / "noise").iterdir(), reverse=True)}
        self.pictures = pictures

    def means(
        self,
        title: str,
        framing: Framing,
        snrs: Sequence[float],
        methods: Sequence[Settings | None],
        scores: Sequence[Measure],
    ) -> Audio:
        """[noise, SNR, method, measure], averaged over the sentences."""
        speech = self.speech[framing.rate]
        trials = [
            Trial(s, noise, snr, framing, m, scores)
            for noise in self.noises.values()
            for snr in snrs
            for m in methods
            for s in speech
        ]
        with ProcessPoolExecutor() as pool:
            results = list(
                tqdm(
                    pool.map(Trial.score, trials, chunksize=8), title, len(trials), leave=False, disable=None
                )
            )
        means: Audio = np.reshape(results, (len(self.noises), len(snrs), len(methods), len(speech), -1)).mean(
            3
        )
        return means

    def negative_beta(self) -> None:
        methods: list[Settings | None] = [{"estimator": e} for e in ("mmse-stsa", "lsa", "beta-sa")]
        means = self.means("Table 8.3", NARROW, (0, 5, 10), [None, *methods], [measures.pesq])[..., 0]
        rows: dict[str, Sequence[str]] = {
            noise: [cell(row) for row in table] for noise, table in zip(self.noises, means, strict=True)
        }
        print_table("Table 8.3: PESQ of noisy, STSA, LSA, beta = -1", ["0 dB", "5 dB", "10 dB"], rows)

    def weighted_beta(self) -> None:
        auditory = "auto"
        methods: list[Settings] = [
            {"alpha": a, "beta": b} for a in (0, 0.5, auditory) for b in (1, auditory, 1 / 3, 0)
        ]
        means = self.means("Tables 8.5 to 8.10", PADDED, [0], methods, [measures.segmental_snr, measures.llr])
        rows: dict[str, Sequence[str]] = {
            f"{measure}, {noise}": [cell(row) for row in means[n, 0, :, m].reshape(3, 4)]
            for m, measure in enumerate(("segmental SNR", "LLR"))
            for n, noise in enumerate(self.noises)
        }
        print_table(
            "Tables 8.5 to 8.10: beta = 1, beta_k, 1/3, 0", ["alpha = 0", "alpha = 0.5", "alpha_k"], rows
        )

    def against_snr(self) -> None:
        """Plourde 2009, Figures 8.3 and 8.5."""
        names, snrs = ("mmse-stsa", "lsa", "we", "wbeta-sa"), (-5, -2.5, 0, 2.5, 5)
        methods: list[Settings] = [{"estimator": name} for name in names]
        means = self.means("Against SNR", PADDED, snrs, methods, [measures.pesq, measures.llr, measures.stoi])
        rows: dict[str, Sequence[str]] = {
            measure: [cell(row, 3) for row in means.mean(0)[::2, :, m]]
            for m, measure in enumerate(("PESQ", "LLR", "STOI"))
        }
        print_table("Mean of the noises: STSA, LSA, WE, auditory", [f"{snr} dB" for snr in snrs[::2]], rows)
        curves = {
            noise: dict(zip(names, means[n, :, :, 1].T, strict=True)) for n, noise in enumerate(self.noises)
        }
        figures.llr_against_snr(snrs, curves, self.pictures / "llr-against-snr.png")

    def multidim(self) -> None:
        members: list[Settings] = [{"multidim_blend": g} for g in (0, 1, 0.5)]
        members.insert(0, {"multidim_complex": True})
        methods: list[Settings] = [{"estimator": "mmse-stsa"}, {"estimator": "wiener"}]
        methods += [
            m | {"estimator": "multidim", "multidim_voicing": voicing}
            for voicing in (False, True)
            for m in members
        ]
        means = self.means(
            "Table 8.11",
            WIDE,
            (10, 15, 20),
            [m | {"noise_estimator": "initial"} for m in methods],
            [measures.pesq],
        )[..., 0]
        rows: dict[str, Sequence[str]] = {
            f"{noise}, {snr} dB": [cell(part) for part in np.split(means[n, s], [2, 6])]
            for n, noise in enumerate(self.noises)
            for s, snr in enumerate((10, 15, 20))
        }
        print_table("Table 8.11: PESQ", ["STSA, Wiener", "complex, L, U, gamma", "the same, voiced"], rows)

    def _levelled_sentences(self) -> tuple[list[Audio], Settings]:
        """With the prior that is fitted to them."""
        sentences = [
            np.trim_zeros(mix(path, self.noises["white"], 16000, 0)[0]) for path in self.speech[16000]
        ]
        sentences = [sentence * 0.05 / sentence.std() for sentence in sentences]
        return sentences, library.fit_speech_prior(np.concatenate(sentences), 16000)

    def robust(self) -> None:
        """Enzner and Thüne's Table 1. Its SNR is that of eq. 18 and 19, summed over all the frames."""
        sentences, prior = self._levelled_sentences()
        rows: dict[str, Sequence[str]] = {}
        for snr in (-10, 0, 10):
            scores = []
            for seed, speech in enumerate(tqdm(sentences, f"Table 1, {snr} dB", leave=False, disable=None)):
                trial, power = robust_trial(speech, snr, prior, seed), frame_powers(speech).sum()
                scores.append(
                    [
                        (
                            10 * np.log10(power / errors.sum()),
                            measures.raw_narrowband_pesq(speech, output, 16000),
                        )
                        for output, errors in trial.values()
                    ]
                )
            rows[f"{snr} dB"] = [f"{ratio:.1f} / {pesq:.2f}" for ratio, pesq in np.mean(scores, 0)]
        print_table("Table 1: SNR / raw PESQ", list(trial), rows)

    def snr_over_time(self) -> None:
        """Enzner and Thüne's Figure 4, for the first sentence at 0 dB."""
        sentences, prior = self._levelled_sentences()
        powers = over_last_frames(frame_powers(sentences[0]))
        curves = {
            name: 10 * np.log10(powers / over_last_frames(errors))
            for name, (_, errors) in robust_trial(sentences[0], 0, prior, 0).items()
        }
        figures.snr_over_time(WIDE.hop / WIDE.rate, curves, self.pictures / "snr-over-time.png")

    def per_frequency(self) -> None:
        """Plourde 2009, eq. 4.9 and 4.10."""
        curves = {}
        for name in ("mmse-stsa", "lsa", "beta-sa", "wbeta-sa"):
            sums = np.zeros((4, 257))
            for path in self.speech[16000]:
                speech, noise = mix(path, self.noises["white"], 16000, 0)
                gains = library.as_plourde(speech + noise, WIDE, {"estimator": name}).gains
                x, n = (np.abs(spectra(part, WIDE)) ** 2 for part in (speech, noise))
                sums += np.sum([(1 - gains) ** 2 * x, x, n, gains**2 * n], 1)
            curves[name] = 10 * np.log10(sums[::2] / sums[1::2])
        figures.per_frequency(curves, self.pictures / "per-frequency.png")

    def gain_curves(self) -> None:
        figures.gain_curves(self.pictures / "gain-curves.png")


def main() -> None:
    names = [
        "negative_beta",
        "weighted_beta",
        "against_snr",
        "multidim",
        "robust",
        "snr_over_time",
        "per_frequency",
        "gain_curves",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=names, help="may be repeated")
    parser.add_argument("--pictures", type=Path, default=Path(), help="folder for the figures")
    parser.add_argument("--sentences", type=int, help="use only so many")
    arguments = parser.parse_args()
    experiments = Experiments(arguments.folder, arguments.pictures, arguments.sentences)
    for name in arguments.only or names:
        getattr(experiments, name)()


if __name__ == "__main__":
    main()
