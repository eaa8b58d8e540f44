"""Turns mixtures into what the models and the loss take."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpus import FULL_RATE
from frontend import BAND_SUM, BIN_HZ, BINS, RUMBLE_BINS, WIDE_BANDS, Frontend, power_of, present_bands
from refiner import LOOKAHEAD

LEAD = 2 * LOOKAHEAD  # frames before a clip that the complex filter reaches


class Batch(NamedTuple):
    """Every part has the clips on its first axis."""

    present: Tensor  # [bands]: 1 for those that the clip's rate has
    features: Tensor  # [frames, bands, features]
    speaking: Tensor  # [frames]
    noisy: Tensor  # [LEAD + frames, bins, 2] up to 8 kHz
    target: Tensor  # the same
    top: Tensor  # [LEAD + frames, 3, bands above 8 kHz]: mean noisy power, target power and their product


def _speaking(power: Tensor) -> Tensor:
    """Frames within 30 dB of the loud ones, and the gaps of under 0.2 s between them."""
    loud = power.topk(power.shape[1] // 30).values[:, -1:]
    active = (power > (1e-3 * loud).clamp_min(1e-2)).float()
    return -functional.max_pool1d(-functional.max_pool1d(active, 19, 1, 9), 19, 1, 9)


class Batcher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frontend = Frontend(FULL_RATE)

    def compile_parts(self) -> None:
        setattr(self, "_batch", torch.compile(self._batch, dynamic=False))  # noqa: B010

    def _batch(self, spectra: Tensor, rates: Tensor) -> Batch:
        """At a level where the speech has a mean power of 1 in each bin."""
        heard = torch.arange(len(BAND_SUM), device=rates.device) * BIN_HZ <= rates[:, None] / 2
        target, noisy = (spectra * heard[:, None, None, :, None]).unbind(1)
        speech, mixture = (power_of(x[:, :, RUMBLE_BINS:BINS]).mean(-1) for x in (target, noisy))
        level = torch.maximum(speech.mean(1), 0.1 * mixture.mean(1))[:, None] + 1e-20
        products = torch.stack([power_of(noisy), power_of(target), (noisy * target).sum(-1)], 2)
        bands = self.frontend.band_means(products) / level[..., None, None]
        target, noisy = (x[:, :, :BINS] * level.rsqrt()[..., None, None] for x in (target, noisy))
        present = present_bands(rates)
        features = self.frontend.features(noisy, bands[:, :, 0], present)
        led = [functional.pad(x, (0, 0, 0, 0, LEAD, 0)) for x in (noisy, target, bands[..., WIDE_BANDS:])]
        return Batch(present, features, _speaking(speech / level), *led)

    def forward(self, pairs: Tensor, rates: Tensor) -> Batch:
        return self._batch(self.frontend.spectra(pairs), rates)
