"""The Python package from the build folder, with the settings that the papers share."""

import sys
from dataclasses import dataclass

from systems import BUILD, Audio

sys.path.insert(0, str(BUILD / "enhance/hosts/python"))
import speechenhance
from speechenhance import Value, research
from speechenhance.research import fit_speech_prior, gwsa_gain

__all__ = ["Framing", "Settings", "enhance", "enhance_with", "fit_speech_prior", "gwsa_gain"]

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


def enhance(
    noisy: Audio, framing: Framing, settings: Settings, white_noise_power: float | None = None
) -> Result:
    """With no limit on the gain. The noise, if its power is given, is known and not estimated."""
    thesis: Settings = {
        "overlap": framing.overlap,
        "zero_padding": framing.zero_padding,
        "noise_estimator": "tracking",
        # The thesis's 0.98 is per hop, and the library's smoothing per 10 ms.
        "smoothing": 0.98 ** (0.01 * framing.rate / framing.hop),
        "multidim_coupling": 1,
    }
    trace = research.trace(
        noisy, framing.rate, noise=white_noise_power, preset="plourde", **thesis | settings
    )
    return Result(trace.output.astype(float), trace.gains.astype(float))
