"""Measures of enhanced speech against the clean signal."""

import numpy as np
import pesq as pesq_package
import pystoi
from scipy import linalg, signal

from systems import Audio


def _at_most_16k(audio: Audio, rate: int) -> Audio:
    result: Audio = signal.resample_poly(audio, min(rate, 16000), rate)
    return result


def pesq(clean: Audio, output: Audio, rate: int) -> float:
    """Narrowband at 8 kHz, otherwise wideband after resampling to 16 kHz."""
    mode = "nb" if rate == 8000 else "wb"
    return float(
        pesq_package.pesq(min(rate, 16000), _at_most_16k(clean, rate), _at_most_16k(output, rate), mode)
    )


def raw_narrowband_pesq(clean: Audio, output: Audio, rate: int) -> float:
    """P.862 before the mapping of P.862.1, as older papers give it."""
    mapped = pesq_package.pesq(rate, clean, output, "nb")
    return float((4.6607 - np.log(4 / (mapped - 0.999) - 1)) / 1.4945)


def stoi(clean: Audio, output: Audio, rate: int) -> float:
    return float(pystoi.stoi(_at_most_16k(clean, rate), _at_most_16k(output, rate), min(rate, 16000)))


def snr(clean: Audio, output: Audio, _: int = 0) -> float:
    return float(10 * np.log10(clean @ clean / np.sum((output - clean) ** 2)))


def si_sdr(clean: Audio, output: Audio, _: int = 0) -> float:
    return snr(clean * (output @ clean) / (clean @ clean), output)


def _frames(audio: Audio, rate: int) -> Audio:
    length = rate * 32 // 1000
    return np.lib.stride_tricks.sliding_window_view(audio, length)[:: length // 4]


def segmental_snr(clean: Audio, output: Audio, rate: int) -> float:
    """Plourde 2009, eq. 8.1, over the frames that are not digital silence."""
    speech, error = (np.sum(_frames(x, rate) ** 2, 1) for x in (clean, clean - output))
    return float(np.mean(np.clip(10 * np.log10(speech[speech > 0] / (error[speech > 0] + 1e-30)), -20, 35)))


def llr(clean: Audio, output: Audio, rate: int) -> float:
    """The log-likelihood ratio of the two signals' LPC models (Plourde 2009, eq. 8.2 and 8.3)."""
    order = 10 if rate == 8000 else 16
    correlations = []
    for audio in (clean, output):
        frames = _frames(audio, rate) * np.hanning(rate * 32 // 1000)
        lags = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * frames.shape[1])) ** 2)[:, : order + 1]
        lags[:, 0] *= 1 + 1e-9
        correlations.append(lags)
    ratios = []
    for ours, theirs in zip(*correlations, strict=True):
        if ours[0] > 0 and theirs[0] > 0:
            best, found = (np.append(1, -linalg.solve_toeplitz(r[:-1], r[1:])) for r in (ours, theirs))
            matrix = linalg.toeplitz(ours)
            ratios.append(np.log(found @ matrix @ found / (best @ matrix @ best)))
    values = np.array(ratios)
    return float(np.mean(values[values <= values.mean() + 5 * values.std()]))


def active_power(speech: Audio, rate: int) -> float:
    """The active speech level of ITU-T P.56, method B."""
    pole = np.exp(-1 / (0.03 * rate))
    envelope = signal.lfilter([(1 - pole) ** 2], [1, -2 * pole, pole**2], np.abs(speech))
    samples = np.arange(len(speech))
    margins, levels = [], []
    for threshold in envelope.max() / 2.0 ** np.arange(16):
        last_above = np.maximum.accumulate(np.where(envelope >= threshold, samples, -rate))
        levels.append(10 * np.log10(speech @ speech / np.sum(samples - last_above <= 0.2 * rate)))
        margins.append(levels[-1] - 20 * np.log10(threshold))
    first = int(np.argmin(margins))
    return float(10 ** (np.interp(15.9, margins[first:], levels[first:]) / 10))
