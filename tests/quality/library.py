"""The Python package from the build folder, with the settings that the papers share."""

import sys
from dataclasses import dataclass

from systems import BUILD, Audio

sys.path.insert(0, str(BUILD / "enhance/hosts/python"))
import speechenhance
from speechenhance import Value, research
from speechenhance.research import fit_speech_prior, gwsa_gain

__all__ = [
    "Framing",
    "Settings",
    "Result",
    "as_enzner",
    "as_plourde",
    "enhance_with",
    "fit_speech_prior",
    "gwsa_gain",
]

Settings = dict[str, Value]


def enhance_with(audio: Audio, rate: int, settings: Settings) -> Audio:
    return speechenhance.enhance(audio, int(rate), preset=None, **settings)


@dataclass(frozen=True)
class Framing:
    """32 ms raised-cosine frames, as in both papers."""

    rate: int
    overlap: int
    zero_padding: bool = False

    @property
    def hop(self) -> int:
        return self.rate * 32 // 1000 * (100 - self.overlap) // 100


@dataclass(frozen=True)
class Result:
    output: Audio
    gains: Audio  # [hop, bin]


def _trace(noisy: Audio, rate: int, preset: str, settings: Settings, noise: float | None = None) -> Result:
    trace = research.trace(noisy, rate, noise=noise, preset=preset, **settings)
    return Result(trace.output.astype(float), trace.gains.astype(float))


def as_enzner(noisy: Audio, settings: Settings, white_noise_power: float) -> Result:
    return _trace(noisy, 16000, "enzner", settings, white_noise_power)


def as_plourde(noisy: Audio, framing: Framing, settings: Settings) -> Result:
    thesis: Settings = {
        "overlap": framing.overlap,
        "zero_padding": framing.zero_padding,
        # The thesis's 0.98 is per hop, and the library's smoothing per 10 ms.
        "smoothing": 0.98 ** (0.01 * framing.rate / framing.hop),
        "multidim_coupling": 1,
    }
    return _trace(noisy, framing.rate, "plourde", thesis | settings)
