"""The model's view of audio: frames, bands and features.

This is part of the model file's format. enhance/prior/bands.c and
enhance/kernels/network.c compute the same, and a test holds them to it.
"""

import torch
from torch import Tensor

RATE = 16000
HOP = 160
WINDOW = 512
BINS = WINDOW // 2 + 1
BANDS = 80
LINEAR_BANDS = 40
PHASE_BANDS = 48
FEATURES = 8
FEATURE_STEPS = 16

RELATIVE_FLOOR = 1e-7


def analysis_window() -> Tensor:
    """A slow rise and a one-hop fall, so that 32 ms of context cost 20 ms of latency."""
    rise = (torch.arange(WINDOW - HOP) + 0.5) / (WINDOW - HOP)
    fall = 1 + (torch.arange(HOP) + 0.5) / HOP
    return torch.sin(torch.pi / 2 * torch.cat([rise, fall]))


def band_centres() -> Tensor:
    """In Hz: one band per bin while harmonics matter most, then geometric."""
    knee = LINEAR_BANDS * RATE / WINDOW
    steps = torch.linspace(0, 1, BANDS - LINEAR_BANDS)
    return torch.cat([torch.arange(LINEAR_BANDS) * RATE / WINDOW, knee * (RATE / 2 / knee) ** steps])


def triangles(points: Tensor, centres: Tensor) -> Tensor:
    """The [point, centre] weights of linear interpolation; each row adds to 1."""
    upper = torch.searchsorted(centres, points).clamp(1, len(centres) - 1)
    share = ((points - centres[upper - 1]) / (centres[upper] - centres[upper - 1])).clamp(0, 1)
    weights = torch.zeros(len(points), len(centres))
    weights[torch.arange(len(points)), upper] = share
    weights[torch.arange(len(points)), upper - 1] = 1 - share
    return weights


BIN_HZ = torch.arange(BINS) * RATE / WINDOW
BAND_SUM = triangles(BIN_HZ, band_centres())
BAND_MEAN = BAND_SUM / BAND_SUM.sum(0)


def spectra(audio: Tensor) -> Tensor:
    """[..., samples] to [..., frames, bins], starting from silence as a stream does."""
    frames = torch.nn.functional.pad(audio, (WINDOW - HOP, 0)).unfold(-1, WINDOW, HOP)
    spectrum: Tensor = torch.fft.rfft(frames * analysis_window())
    return spectrum


def resynthesise(spectrum: Tensor) -> Tensor:
    """Inverts spectra() for one clip. The result is one hop shorter than the input was."""
    hann = torch.sin(torch.pi * (torch.arange(2 * HOP) + 0.5) / (2 * HOP)) ** 2
    frames: Tensor = torch.fft.irfft(spectrum)[:, -2 * HOP :] * hann / analysis_window()[-2 * HOP :]
    return (frames[:-1, HOP:] + frames[1:, :HOP]).flatten()


def power_of(spectrum: Tensor) -> Tensor:
    return torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)


def _level_features(log_power: Tensor) -> list[Tensor]:
    """Log power against four references that all move with the input level."""
    level = torch.zeros_like(log_power[:, 0, :1])
    recent = floor = last = log_power[:, 0]
    frame_levels = log_power[..., :64].mean(-1, keepdim=True)
    rows = []
    for frame, now in enumerate(log_power.unbind(1), start=1):
        settling = min(1.0, 3 / frame) ** 2
        level = torch.lerp(level, frame_levels[:, frame - 1], max(0.01, 2 / (frame + 1)))
        before = recent
        recent = torch.lerp(recent, now, max(0.2, settling))
        floor = torch.lerp(
            floor, recent, torch.where(recent < floor, max(0.1, settling), max(0.006, settling))
        )
        rows.append(torch.stack([level.expand_as(now), floor, last, before]))
        last = now
    differences = log_power - torch.stack(rows, 2)
    return [d * scale for d, scale in zip(differences, (1 / 3, 1 / 3, 1 / 2, 1 / 2), strict=True)]


def _phase_features(spectrum: Tensor, power: Tensor) -> list[Tensor]:
    """Where in the frame a low band's energy lies, and how far its frequency is off centre."""
    mean = BAND_MEAN[:, :PHASE_BANDS]
    bins = int(mean.sum(1).nonzero().max()) + 1
    low = spectrum[..., :bins]
    advance = torch.exp(-2j * torch.pi * BIN_HZ[:bins] * HOP / RATE)
    earlier = torch.nn.functional.pad(low, (0, 0, 1, -1))
    result = []
    for product in (spectrum[..., 1 : bins + 1] * low.conj(), low * earlier.conj() * advance):
        real, imag = (
            part.contiguous() @ mean[:bins] / power[..., :PHASE_BANDS]
            for part in (product.real, product.imag)
        )
        scale = 2 * torch.rsqrt(1 + real.square() + imag.square())
        result += [torch.nn.functional.pad(part * scale, (0, BANDS - PHASE_BANDS)) for part in (real, imag)]
    return result


def features(spectrum: Tensor) -> Tensor:
    """[clips, frames, bins] to [clips, frames, bands, features], as signed integers of seven bits."""
    power = power_of(spectrum) @ BAND_MEAN
    power = power + RELATIVE_FLOOR * power.mean(-1, keepdim=True) + 1e-24
    stacked = torch.stack(_level_features(power.log()) + _phase_features(spectrum, power), -1)
    return (stacked * FEATURE_STEPS).round_().clamp_(-64, 63).to(torch.int8)
