"""Whole recordings and streams."""

import numbers
import threading
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._settings import SETTINGS, Value, for_library

Sample = TypeVar("Sample", np.float32, np.float64, np.int16, np.int32)

_FLOAT32, _INT16 = np.dtype(np.float32), np.dtype(np.int16)
_LARGEST_FLOAT = 2.0**24
# Conversions of this many samples stay in the cache, and Ctrl-C works between them.
_CHUNK = 1 << 16


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if not low <= float(value) <= high or float(value) % 1:
        raise ValueError(f"{name} is {value}, but must be a whole number from {low} to {high}")
    return int(float(value))


def channels_of(audio: object) -> int:
    """Refuses anything but an array of audio."""
    if not isinstance(audio, np.ndarray):
        raise TypeError(f"the audio must be a NumPy array, not {type(audio).__name__}")
    if audio.dtype.str[1:] not in ("f4", "f8", "i2", "i4"):
        raise TypeError(f"the audio must be float32, float64, int16 or int32, not {audio.dtype}")
    if audio.ndim == 1:
        return 1
    if audio.ndim == 2 and 1 <= audio.shape[1] <= _native.MAX_CHANNELS:
        return int(audio.shape[1])
    hint = "; if the channels come first, pass audio.T" if audio.ndim == 2 else ""
    raise ValueError(
        f"the audio has shape {audio.shape}, but must be (samples,) or (samples, channels)"
        f" with 1 to {_native.MAX_CHANNELS} channels{hint}"
    )


def _full_scale(integers: NDArray[Any]) -> np.float32:
    return np.float32(-np.iinfo(integers.dtype).min)


def as_float32(audio: NDArray[Any]) -> NDArray[np.float32]:
    """With full scale 1."""
    floats = np.require(audio, _FLOAT32, ["C", "A"])
    return floats / _full_scale(audio) if audio.dtype.kind == "i" else floats


class Enhancer:
    """Cleans one stream, in blocks of any length. The output lags the input by `latency` samples.

    The keywords are those of SETTINGS, and override the preset. Threads may share an Enhancer, and
    separate ones run in parallel.
    """

    def __init__(self, rate: int, channels: int = 1, *, preset: str | None = None, **settings: Value) -> None:
        rate = whole_number("rate", rate, _native.MIN_RATE, _native.MAX_RATE)
        self._channels = whole_number("channels", channels, 1, _native.MAX_CHANNELS)
        if not isinstance(preset, str | None):
            raise TypeError(f"preset must be a name, not {preset!r}")
        self._handle = _native.Handle(rate, self._channels, preset, for_library(settings))
        self._lock = threading.Lock()
        # The type, and the shape of one sample, that the stream's first block set.
        self._layout: tuple[np.dtype[Any], tuple[int, ...]] | None = None
        self._is_direct = False

    @property
    def latency(self) -> int:
        """The delay, in samples."""
        return self._handle.latency()

    @property
    def speech_probability(self) -> float:
        """From 0 to 1, for the latest input."""
        with self._lock:
            return self._handle.speech_probability()

    def process(self, block: NDArray[Sample]) -> NDArray[Sample]:
        """Returns a new array of the same shape and type. Samples that are not finite count as zero."""
        with self._lock:
            if (
                not isinstance(block, np.ndarray)
                or (block.dtype, block.shape[1:]) != self._layout
                or not block.ndim
            ):
                self._start(block)
            if self._is_direct:  # fewer calls, which short blocks notice
                result = block.copy()
                self._handle.process(result)
            else:
                result = np.empty(block.shape, block.dtype)
                self._fill(result, block)
            return result

    def flush(self) -> NDArray[Any]:
        """Returns the last `latency` samples, and starts afresh for another stream."""
        with self._lock:
            dtype, shape = self._layout or (_FLOAT32, (self._channels,) if self._channels > 1 else ())
            result = np.zeros((self.latency, *shape), dtype)
            if self._layout:
                self._fill(result, None)
            self._handle.reset()
            self._layout = None
            return result

    def set(self, **settings: Value) -> None:
        """Changes live settings, from the next 10 ms on. If one is refused, none changes."""
        values = for_library(settings)
        for name in values:
            if not SETTINGS[name].live:
                raise ValueError(f"{name} cannot change in a stream; make a new Enhancer")
        with self._lock:
            self._handle.update(values)

    def profile(self) -> bytes:
        """The noise profile, as a file holds it. `profile_location` takes these bytes too."""
        with self._lock:
            profile = self._handle.profile()
        if not profile:
            raise ValueError("there is no noise profile; process some noise with learn_noise=True")
        return profile

    def _start(self, block: NDArray[Any]) -> None:
        if channels_of(block) != self._channels:
            raise ValueError(f"the block has shape {block.shape}, but must be (samples, {self._channels})")
        if self._layout:
            dtype, shape = self._layout
            raise TypeError(
                f"this block is {block.ndim}-D {block.dtype}, but the stream began as {len(shape) + 1}-D {dtype}"
            )
        self._layout = (block.dtype, block.shape[1:])
        self._is_direct = block.dtype in (_FLOAT32, _INT16)
        self._handle.use_integers(block.dtype == _INT16)

    def _fill(self, result: NDArray[Any], block: NDArray[Any] | None) -> None:
        """With no block, it gives the audio that is still held."""
        work = result if self._is_direct else np.empty(result.shape, _FLOAT32)
        if block is None:
            self._handle.drain(work)
        else:
            work[...] = block
            if work is not result and block.dtype.kind == "i":
                work /= _full_scale(block)
            self._handle.process(work)
        if work is not result:
            if result.dtype.kind == "i":
                scale = _full_scale(result)
                work = np.rint(work * scale).clip(-scale, np.nextafter(scale, np.float32(0)))
            result[...] = work


def enhance(
    audio: NDArray[Sample], rate: int, *, preset: str | None = None, **settings: Value
) -> NDArray[Sample]:
    """Returns the cleaned recording, with the same shape and type, and with no delay.

    audio is (samples,) or (samples, channels), as float32, float64, int16 or int32. Floats have full
    scale 1. The keywords are those of SETTINGS, and override the preset.
    """
    enhancer = Enhancer(rate, channels_of(audio), preset=preset, **settings)
    enhancer._start(audio)
    delayed = np.empty((len(audio) + enhancer.latency, *audio.shape[1:]), audio.dtype)
    for start in range(0, len(audio), _CHUNK):
        chunk = audio[start : start + _CHUNK]
        # The library would take such samples as silence.
        if audio.dtype.kind == "f" and not -_LARGEST_FLOAT <= chunk.min() <= chunk.max() <= _LARGEST_FLOAT:
            raise ValueError("the audio holds NaN, infinity or a value beyond 2**24; full scale is 1")
        enhancer._fill(delayed[start : start + len(chunk)], chunk)
    enhancer._fill(delayed[len(audio) :], None)
    return delayed[enhancer.latency :]
