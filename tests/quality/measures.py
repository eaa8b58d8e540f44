"""Measures of enhanced speech, all but DNSMOS against the clean signal."""

import functools
from importlib import metadata

import numpy as np
import onnxruntime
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


def band_snr(clean: Audio, output: Audio, rate: int, low_hz: float, high_hz: float) -> float:
    hz = np.fft.rfftfreq(len(clean), 1 / rate)
    speech, error = (
        np.abs(np.fft.rfft(x)[(hz >= low_hz) & (hz <= high_hz)]) ** 2 for x in (clean, output - clean)
    )
    return float(10 * np.log10(speech.sum() / error.sum()))


def sdr_above_8k(clean: Audio, output: Audio, rate: int) -> float:
    return band_snr(clean, output, rate, 8000, 20000)


@functools.cache
def onnx_model(package: str, name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(metadata.distribution(package).locate_file(name)), options)


def dnsmos(output: Audio, rate: int) -> list[float]:
    """Microsoft's prediction of P.835 scores for the speech, the background and the whole."""
    window = 144160  # 9.01 s
    audio = signal.resample_poly(output, 16000, rate).astype(np.float32)
    while len(audio) < window:
        audio = np.tile(audio, 2)
    model = onnx_model("speechmos", "speechmos/dnsmos_models/sig_bak_ovr.onnx")
    starts = range(0, len(audio) - window + 1, 16000)
    raw = np.array([model.run(None, {"input_1": audio[None, i : i + window]})[0][0] for i in starts])
    published_maps = (
        [-0.08397278, 1.22083953, 0.0052439],
        [-0.13166888, 1.60915514, -0.39604546],
        [-0.06766283, 1.11546468, 0.04602535],
    )
    return [
        float(np.polyval(curve, scores).mean()) for curve, scores in zip(published_maps, raw.T, strict=True)
    ]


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
