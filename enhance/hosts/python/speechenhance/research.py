"""For experiments: the gains that were applied, a known noise, and the estimators' own maths."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._enhancer import as_float32, channels_of, whole_number
from ._settings import Value, for_library

__all__ = ["Trace", "fit_speech_prior", "gwsa_gain", "trace"]


@dataclass(frozen=True)
class Trace:
    output: NDArray[np.float32]
    """With no delay."""
    gains: NDArray[np.float32]
    """[hop, bin]: row i was computed when hop i came in. Bins run from 0 Hz to half the rate."""


def _mono(audio: NDArray[Any], rate: int) -> tuple[NDArray[np.float32], int]:
    if channels_of(audio) != 1:
        raise ValueError(f"the audio has shape {audio.shape}, but must be mono")
    return as_float32(audio).ravel(), whole_number("rate", rate, _native.MIN_RATE, _native.MAX_RATE)


def trace(
    audio: NDArray[Any],
    rate: int,
    *,
    noise: ArrayLike | None = None,
    preset: str | None = None,
    **settings: Value,
) -> Trace:
    """Cleans mono audio, and keeps the gains.

    noise, if given, is known and not estimated: a power for each bin, or one for all. White noise
    has its variance as its power in every bin.
    """
    samples, rate = _mono(audio, rate)
    if noise is not None:
        settings["noise_estimator"] = "profile"
    handle = _native.Handle(rate, 1, preset, for_library(settings))
    hop, bins, latency = handle.hop(), handle.bins(), handle.latency()
    if noise is not None:
        power = np.asarray(noise, np.float32)
        handle.set_noise(np.ascontiguousarray(power) if power.ndim else np.full(bins, power))

    hops = np.pad(samples, (0, latency + -(len(samples) + latency) % hop)).reshape(-1, hop)
    gains = np.empty((len(hops), bins), np.float32)
    for block, row in zip(hops, gains, strict=True):
        handle.process(block)
        row[:] = np.frombuffer(handle.gains(), np.float32)
    return Trace(hops.ravel()[latency : latency + len(samples)], gains[: len(samples) // hop])


def fit_speech_prior(speech: NDArray[Any], rate: int) -> dict[str, Value]:
    """The settings that fit the robust filter's prior to clean mono speech at its usual level."""
    level, deviation = _native.fit_speech_prior(*_mono(speech, rate))
    return {"robust_prior": "fitted", "robust_level": level, "robust_deviation": deviation}


def gwsa_gain(alpha: float, beta: float, eta: float, xi: float, gamma: float) -> float:
    """The exact gain for the a priori SNR xi and the a posteriori SNR gamma; NaN outside its domain."""
    return _native.gwsa_gain(alpha, beta, eta, xi, gamma)
