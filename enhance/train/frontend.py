"""The model's view of audio: frames, bands and features.

This is part of the model file's format. enhance/net/bands.c and enhance/kernels/network_bands.c compute
the same, and a test holds them to it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from recurrences import references

# The loss works at this rate, and on band powers above it.
RATE = 16000
HOP = 160
WINDOW = 512
BINS = WINDOW // 2 + 1
BIN_HZ = RATE / WINDOW
RUMBLE_BINS = 3  # these lie under any voice

LINEAR_BANDS = 40
PHASE_BANDS = 48
PHASE_BINS = 64
NARROW_BANDS = 64
WIDE_BANDS = 80
BANDS = 96
TOP_HZ = 20000
FEATURES = 8
FEATURE_STEPS = 16

RELATIVE_FLOOR = 1e-7


def present_bands(rates: Tensor) -> Tensor:
    """[clips, bands]. The networks leave out the bands that a rate lacks, sixteen at a time."""
    counts = torch.where(rates <= RATE // 2, NARROW_BANDS, torch.where(rates <= RATE, WIDE_BANDS, BANDS))
    return (torch.arange(BANDS, device=rates.device) < counts[:, None]).float()


def analysis_window(rate: int) -> Tensor:
    """A slow rise and a one-hop fall, so that 32 ms of context cost 20 ms of latency."""
    hop, rising = HOP * rate // RATE, (WINDOW - HOP) * rate // RATE
    rise = (torch.arange(rising) + 0.5) / rising
    fall = 1 + (torch.arange(hop) + 0.5) / hop
    return torch.sin(torch.pi / 2 * torch.cat([rise, fall]))


def band_centres() -> Tensor:
    """In Hz: one band per bin while harmonics matter most, geometric up to 8 kHz, and then even."""
    knee = LINEAR_BANDS * BIN_HZ
    return torch.cat([
        torch.arange(LINEAR_BANDS) * BIN_HZ,
        knee * (RATE / 2 / knee) ** torch.linspace(0, 1, WIDE_BANDS - LINEAR_BANDS),
        torch.linspace(RATE / 2, TOP_HZ, BANDS - WIDE_BANDS + 1)[1:],
    ])  # fmt: skip


def triangles(points: Tensor, centres: Tensor) -> Tensor:
    """The [point, centre] weights of linear interpolation; each row adds to 1."""
    upper = torch.searchsorted(centres, points).clamp(1, len(centres) - 1)
    share = ((points - centres[upper - 1]) / (centres[upper] - centres[upper - 1])).clamp(0, 1)
    weights = torch.zeros(len(points), len(centres))
    weights[torch.arange(len(points)), upper] = share
    weights[torch.arange(len(points)), upper - 1] = 1 - share
    return weights


BAND_SUM = triangles(torch.arange(int(TOP_HZ / BIN_HZ) + 1) * BIN_HZ, band_centres())


def power_of(spectrum: Tensor) -> Tensor:
    return spectrum[..., 0].square() + spectrum[..., 1].square()


class Frontend(nn.Module):
    """A spectrum is [..., frames, bins, 2]: real numbers, so that the work between transforms can be compiled."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.hop = HOP * rate // RATE
        self.window = nn.Buffer(analysis_window(rate))
        hann = torch.sin(torch.pi * (torch.arange(2 * HOP) + 0.5) / (2 * HOP)) ** 2
        self.synthesis_window = nn.Buffer(hann / analysis_window(RATE)[-2 * HOP :])
        self.band_mean = nn.Buffer(BAND_SUM / BAND_SUM.sum(0))
        turn = -2 * torch.pi * torch.arange(PHASE_BINS) * HOP / WINDOW
        self.advance = nn.Buffer(torch.stack([turn.cos(), turn.sin()], -1))

    def spectra(self, audio: Tensor) -> Tensor:
        """Starts from silence, as a stream does."""
        frames = functional.pad(audio, (len(self.window) - self.hop, 0)).unfold(
            -1, len(self.window), self.hop
        )
        return torch.view_as_real(torch.fft.rfft(frames * self.window))[..., : len(BAND_SUM), :]

    def resynthesise(self, spectrum: Tensor) -> Tensor:
        """From the bins up to 8 kHz to samples at 16 kHz, one hop fewer than the input had."""
        frames: Tensor = (
            torch.fft.irfft(torch.view_as_complex(spectrum))[..., -2 * HOP :] * self.synthesis_window
        )
        return (frames[..., :-1, HOP:] + frames[..., 1:, :HOP]).flatten(-2)

    def band_means(self, values: Tensor) -> Tensor:
        """Bins past half the rate count as silent."""
        return values @ self.band_mean[: values.shape[-1]]

    def _phase_features(self, spectrum: Tensor, power: Tensor) -> Tensor:
        """Where in the frame a low band's energy lies, and how far its frequency is off centre."""
        low, above = spectrum[..., :PHASE_BINS, :], spectrum[..., 1 : PHASE_BINS + 1, :]
        earlier = functional.pad(low, (0, 0, 0, 0, 1, -1))
        products = torch.stack(
            [_times(above, low, -1), _times(_times(low, earlier, -1), self.advance, 1)], -2
        )
        means = (
            self.band_means(products.movedim(2, -1))[..., :PHASE_BANDS]
            / power[:, :, None, None, :PHASE_BANDS]
        )
        squashed = 2 * means * torch.rsqrt(1 + means.square().sum(3, keepdim=True))
        return functional.pad(squashed.flatten(2, 3), (0, BANDS - PHASE_BANDS)).transpose(2, 3)

    def features(self, spectrum: Tensor, power: Tensor, present: Tensor) -> Tensor:
        """[clips, frames, bands, features], as signed integers of seven bits.

        power is [clips, frames, bands], and present [clips, bands] is 1 for the bands that each rate has.
        """
        power = power * present[:, None]
        power = power + RELATIVE_FLOOR / WIDE_BANDS * power.sum(-1, keepdim=True) + 1e-24
        log_power = power.log()
        # Log power against four references that all move with the input level.
        levels = log_power[..., None] - references(log_power, log_power[..., :NARROW_BANDS].mean(-1))
        stacked = torch.cat(
            [levels[..., :2] / 3, levels[..., 2:] / 2, self._phase_features(spectrum, power)], -1
        )
        return (stacked * (FEATURE_STEPS * present[:, None, :, None])).round().clamp(-64, 63).to(torch.int8)


def _times(a: Tensor, b: Tensor, sign: int) -> Tensor:
    """The complex product, with b's conjugate if the sign is negative."""
    (a_re, a_im), b_re, b_im = a.unbind(-1), b[..., 0], sign * b[..., 1]
    return torch.stack([a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re], -1)
