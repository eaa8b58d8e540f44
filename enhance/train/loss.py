"""What the network is trained to minimise, through the default gain rule.

Everything is reduced to per-band sums when a clip is made, so a training step never touches bins.
"""

import numpy as np
import torch
from scipy import special
from torch import Tensor

from frontend import BAND_SUM, BANDS, band_centres, power_of, triangles

COMPRESSION = 0.3
LOG_XI_RANGE = (-12.0, 12.0)
TABLE_STEPS = 96
GAIN_FLOOR = 0.02
ENVELOPE_FRAMES = 38
LISTENING_LEVEL = 3e6  # puts the threshold of hearing near a power of 1


def _rule_table() -> Tensor:
    """ln G of auditory W-beta-SA against ln xi, with gamma = 1 + xi, for each band."""
    hz = band_centres().double().numpy()[:, None]
    alpha = 0.5 + 0.4 * np.maximum(hz - 2000, 0) / 6000
    beta = 1 - 0.8 * np.log10(1 + hz / 165.4) / np.log10(1 + 8000 / 165.4)
    xi = np.exp(np.linspace(*LOG_XI_RANGE, TABLE_STEPS + 1))
    upper, lower = (
        special.gamma(p / 2 + 1) * special.hyp1f1(-p / 2, 1, -xi) for p in (beta - 2 * alpha, -2 * alpha)
    )
    return torch.from_numpy(np.log(upper / lower) / beta + np.log(np.sqrt(xi) / (1 + xi))).float()


RULE = _rule_table().flatten()
# Wide bands count for more than narrow ones, but less than their width: hearing is finer at the bottom.
BAND_WEIGHT = BAND_SUM.sum(0) ** -0.4
_thirds = torch.round(3 * torch.log2(band_centres().clamp_min(1) / 150))
THIRD_OCTAVES = (_thirds[:, None] == torch.arange(15)).float()
_bark = 6 * torch.asinh(band_centres() / 600)
CRITICAL_BANDS = triangles(_bark, torch.linspace(1.0, float(_bark[-1]), 40)) * (band_centres()[:, None] > 70)


def gain_of(log_xi: Tensor) -> Tensor:
    low, high = LOG_XI_RANGE
    position = (log_xi - low) * (TABLE_STEPS / (high - low))
    index = position.detach().clamp(0, TABLE_STEPS - 1).long()
    entry = index + torch.arange(BANDS) * (TABLE_STEPS + 1)
    return torch.exp(RULE[entry] + (position - index) * (RULE[entry + 1] - RULE[entry])).clamp_max(1)


def targets(speech: Tensor, noisy: Tensor) -> Tensor:
    """Per-band sums of two spectra, stacked on a new first axis, at a fixed speech level."""
    speech_power, noisy_power = power_of(speech) + 1e-12, power_of(noisy) + 1e-12
    level = torch.maximum(
        speech_power.mean((1, 2), keepdim=True), 0.1 * noisy_power.mean((1, 2), keepdim=True)
    )
    cross = torch.addcmul(speech.real * noisy.real, speech.imag, noisy.imag)
    product = speech_power * noisy_power
    agreement = (product.log() * (COMPRESSION / 2)).exp() * (0.75 + 0.25 * cross * product.rsqrt())
    compressed = (noisy_power.log() * COMPRESSION).exp() @ BAND_SUM
    noisy_bands = noisy_power @ BAND_SUM
    best_gain = cross @ BAND_SUM / noisy_bands
    speech_bands = speech_power @ BAND_SUM
    unreachable = (speech_bands - best_gain.square() * noisy_bands).clamp_min(0)
    return torch.stack([
        noisy_bands / level, speech_bands / level, best_gain, unreachable / level,
        compressed / level**COMPRESSION, (agreement @ BAND_SUM / compressed).clamp_max(1.2),
    ])  # fmt: skip


def _envelope_mismatch(output: Tensor, speech: Tensor) -> Tensor:
    """One minus the correlation of third-octave envelopes, which intelligibility follows."""
    ours, clean = ((x @ THIRD_OCTAVES + 1e-6).sqrt() for x in (output, speech))
    active = (speech.sum(-1, keepdim=True) > 0.15).float()
    frames = torch.arange(len(output))
    starts = torch.linspace(0, len(output) - ENVELOPE_FRAMES, 6)[:, None]
    segments = ((frames >= starts) & (frames < starts + ENVELOPE_FRAMES)).float()

    def total(x: Tensor) -> Tensor:
        return (segments @ (x * active).flatten(1)).unflatten(1, (output.shape[1], -1))

    count, sum_ours, sum_clean = total(torch.ones_like(active)) + 1e-3, total(ours), total(clean)
    spread_ours = (total(ours * ours) - sum_ours**2 / count).clamp_min(0)
    spread_clean = (total(clean * clean) - sum_clean**2 / count).clamp_min(0)
    correlation = (total(ours * clean) - sum_ours * sum_clean / count) * torch.rsqrt(
        spread_ours * spread_clean + 1e-6
    )
    weight = count * (count > 12) * (spread_clean > 1e-2)
    return ((1 - correlation) * weight).sum() / (weight.sum() + 1)


def _disturbance(output: Tensor, speech: Tensor) -> Tensor:
    """Loudness error in critical bands, after the model of ITU-T P.862.

    Changes of level and steady colouring are mostly forgiven; added sound and the worst moments weigh most.
    """
    ours, clean = (x @ CRITICAL_BANDS * LISTENING_LEVEL for x in (output, speech))
    clean = clean * ((ours.mean(0) + 1e3) / (clean.mean(0) + 1e3)).clamp(0.3, 3).detach()
    clean_total = clean.sum(-1, keepdim=True)
    ours = ours * ((clean_total + 5e3) / (ours.sum(-1, keepdim=True) + 5e3)).clamp(3e-4, 5)
    loud_ours, loud_clean = (0.187 * torch.exp(0.23 * (x + 2).log()) for x in (ours, clean))
    audible = ((loud_ours - loud_clean).abs() - 0.25 * torch.minimum(loud_ours, loud_clean)).relu()
    ratio = (ours + 50) / (clean + 50)
    added = torch.minimum(2.4 * (ratio - 1.5), 1.5 * ratio).clamp(0, 12)
    frames = torch.stack([13.8 * (audible.square().mean(-1) + 1e-6).sqrt(), 21 * (audible * added).mean(-1)])
    frames = 45 * torch.tanh(frames * torch.exp(-0.04 * (clean_total[..., 0] / 1e7 + 0.01).log()) / 45)
    moments = ((frames.unflatten(1, (4, -1)) ** 6).mean(2) + 1e-6) ** (1 / 3)
    plain, with_added = moments.mean(1).sqrt().mean(-1)
    return 0.1 * plain + 0.0309 * with_added


def terms(log_xi: Tensor, target: Tensor) -> Tensor:
    """The four terms for [frames, clips, bands]: spectral, waveform, envelope, disturbance."""
    noisy, speech, best_gain, unreachable, compressed, best_compressed = target.float()
    power_gain = gain_of(log_xi).square() * (1 - GAIN_FLOOR**2) + GAIN_FLOOR**2
    miss = torch.exp(power_gain.log() * (COMPRESSION / 2)) - best_compressed
    spectral = (compressed * BAND_WEIGHT * (miss.square() + 0.5 * miss.clamp_max(0).square())).mean((0, 2))
    error = (noisy * (power_gain.sqrt() - best_gain).square() + unreachable).mean((0, 2))
    output = power_gain * noisy
    return torch.stack([
        (spectral + 1e-4).sqrt().mean(), (error + 2e-3).log10().mean(),
        _envelope_mismatch(output, speech), _disturbance(output, speech),
    ])  # fmt: skip
