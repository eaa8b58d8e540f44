"""What the network is trained to minimise, through the default gain rule.

Up to 8 kHz the output is resynthesised and analysed afresh, so the loss hears what a listener would.
Above that it works on each band's power.
"""

import numpy as np
import torch
from scipy import special
from torch import Tensor, nn
from torch.nn import functional

import frontend
from frontend import (
    BAND_SUM,
    BANDS,
    BINS,
    HOP,
    LINEAR_BANDS,
    RUMBLE_BINS,
    WIDE_BANDS,
    WINDOW,
    band_centres,
    triangles,
)
from refiner import LOOKAHEAD, TAPS

COMPRESSION = 0.3
LOG_XI_RANGE = (-12.0, 12.0)
TABLE_STEPS = 96
# About as deep as each model's users let it go: by default, and in the studio preset.
SMALL_GAIN_FLOOR = 0.015
LARGE_GAIN_FLOOR = 0.001
PIECE_FRAMES = 100  # a clip is judged in pieces, so that a loud one does not drown the others
MOMENT_FRAMES = 20  # of the new analysis, whose hop is 16 ms
MOMENTS_PER_PIECE = 3
ASYMMETRY = 0.35  # the extra weight on lost speech
COMPLEX_SHARE = 0.3
PAUSE_FLOOR = 3e-5
LISTENING_LEVEL = 3e6  # puts the threshold of hearing near a power of 1


def _rule_table() -> Tensor:
    """ln G of auditory W-beta-SA against ln xi, with gamma = 1 + xi, for each bin up to 8 kHz."""
    hz = np.arange(BINS)[:, None] * frontend.BIN_HZ
    alpha = 0.5 + 0.4 * np.maximum(hz - 2000, 0) / 6000
    beta = 1 - 0.8 * np.log10(1 + hz / 165.4) / np.log10(1 + 8000 / 165.4)
    xi = np.exp(np.linspace(*LOG_XI_RANGE, TABLE_STEPS + 1))
    upper, lower = (
        special.gamma(p / 2 + 1) * special.hyp1f1(-p / 2, 1, -xi) for p in (beta - 2 * alpha, -2 * alpha)
    )
    return torch.from_numpy(np.log(upper / lower) / beta + np.log(np.sqrt(xi) / (1 + xi))).float()


_WIDE_CENTRES = band_centres()[:WIDE_BANDS]
_TO_BANDS = triangles(torch.arange(BINS) * frontend.BIN_HZ, _WIDE_CENTRES)
_thirds = torch.round(3 * torch.log2(_WIDE_CENTRES.clamp_min(1) / 150))
_bark = 6 * torch.asinh(_WIDE_CENTRES / 600)
_turns = torch.arange(-LOOKAHEAD, LOOKAHEAD + 1)[:, None] * torch.arange(LINEAR_BANDS) * HOP / WINDOW
_hann = torch.hann_window(WINDOW)


class Loss(nn.Module):
    """Calling it gives the terms, in the order of NAMES."""

    NAMES = ("spectral", "waveform", "envelope", "disturbance", "pause", "top", "kept noise")

    def __init__(self) -> None:
        super().__init__()
        self.rule = nn.Buffer(_rule_table().flatten())
        self.frontend = frontend.Frontend(frontend.RATE)
        # Each bin up to 8 kHz, and then each band above that.
        self.to_bins = nn.Buffer(torch.cat([BAND_SUM[:BINS].T, torch.eye(BANDS)[:, WIDE_BANDS:]], 1))
        # Wide bands count for more than narrow ones, but less than their width: hearing is finer at the bottom.
        self.bin_weight = nn.Buffer(_TO_BANDS @ _TO_BANDS.sum(0) ** -0.4 / WIDE_BANDS)
        self.band_mean = nn.Buffer(_TO_BANDS / _TO_BANDS.sum(0))
        self.third_octaves = nn.Buffer(_TO_BANDS @ (_thirds[:, None] == torch.arange(15)).float())
        critical = triangles(_bark, torch.linspace(1.0, float(_bark[-1]), 40)) * (_WIDE_CENTRES[:, None] > 70)
        self.critical_bands = nn.Buffer(_TO_BANDS @ critical)
        self.turn_re = nn.Buffer(torch.cos(2 * torch.pi * _turns))
        self.turn_im = nn.Buffer(-torch.sin(2 * torch.pi * _turns))
        self.window = nn.Buffer(_hann * frontend.analysis_window(frontend.RATE).norm() / _hann.norm())

    def compile_parts(self) -> None:
        """All but the transforms, whose complex numbers cannot be."""
        for name in ("filter", "_terms", "_kept_noise"):
            setattr(self, name, torch.compile(getattr(self, name), dynamic=False))

    def _gain(self, log_xi: Tensor, floor: float) -> Tensor:
        """As in the library, it is the Wiener gain that is interpolated between bands."""
        wiener, rest = torch.stack([log_xi, -log_xi]).sigmoid() @ self.to_bins + 1e-12
        low, high = LOG_XI_RANGE
        position = ((wiener / rest).log() - low) * (TABLE_STEPS / (high - low))
        index = position.detach().clamp(0, TABLE_STEPS - 1).long()
        row = torch.arange(index.shape[-1], device=index.device).clamp_max(BINS - 1)
        entry = index + row * (TABLE_STEPS + 1)
        log_gain = self.rule[entry] + (position - index) * (self.rule[entry + 1] - self.rule[entry])
        return (torch.exp(2 * log_gain).clamp_max(1) * (1 - floor**2) + floor**2).sqrt()

    def filter(self, log_xi: Tensor, taps: Tensor | None, noisy: Tensor) -> tuple[Tensor, Tensor]:
        """The output's spectrum and top gains. With taps, noisy has LOOKAHEAD more frames on each side."""
        gain = self._gain(log_xi, SMALL_GAIN_FLOOR if taps is None else LARGE_GAIN_FLOOR)
        frames = log_xi.shape[1]
        bin_gain = gain[..., :BINS]
        re, im = noisy.unbind(-1)
        if taps is not None:
            low_re, low_im = (
                torch.stack([part[:, tap : tap + frames, :LINEAR_BANDS] for tap in range(TAPS)], 2)
                for part in (re, im)
            )
            turned_re = low_re * self.turn_re - low_im * self.turn_im
            turned_im = low_re * self.turn_im + low_im * self.turn_re
            tap_re, tap_im = taps.chunk(2, 2)
            added = (tap_re * turned_re - tap_im * turned_im, tap_re * turned_im + tap_im * turned_re)
            re, im = (
                part[:, LOOKAHEAD:-LOOKAHEAD] + functional.pad(more.sum(2), (0, BINS - LINEAR_BANDS))
                for part, more in zip((re, im), added, strict=True)
            )
        return torch.stack([re * bin_gain, im * bin_gain], -1), gain[..., BINS:]

    def _analyse(self, spectrum: Tensor) -> Tensor:
        frames = self.frontend.resynthesise(spectrum).unfold(-1, WINDOW, WINDOW // 2)
        kept = spectrum.shape[1] // PIECE_FRAMES * MOMENTS_PER_PIECE * MOMENT_FRAMES
        return torch.view_as_real(torch.fft.rfft(frames[:, :kept] * self.window))

    def _terms(self, ours: Tensor, clean: Tensor, top_gain: Tensor, top: Tensor) -> Tensor:
        pieces = top.shape[1] // PIECE_FRAMES
        ours, clean, top_gain, top = (
            x.unflatten(1, (pieces, -1)).flatten(0, 1) for x in (ours, clean, top_gain, top)
        )
        output, speech = (frontend.power_of(x) + 1e-8 for x in (ours, clean))
        size, wanted = (torch.exp(power.log() * (COMPRESSION / 2)) for power in (output, speech))
        agreement = (ours[..., 0] * clean[..., 0] + ours[..., 1] * clean[..., 1]) * torch.rsqrt(
            output * speech
        )
        miss = _lopsided(size - wanted) + 2 * COMPLEX_SHARE * size * wanted * (1 - agreement)
        spectral = (miss * self.bin_weight).sum(-1).mean(-1)
        error = frontend.power_of(ours - clean).sum(-1).mean(-1) / WIDE_BANDS
        silent = speech[..., RUMBLE_BINS:].mean(-1) < PAUSE_FLOOR
        pause = (output[..., RUMBLE_BINS:].mean(-1) / PAUSE_FLOOR + 1).log10() * silent

        top_noisy, top_speech, top_cross = top.unbind(2)
        top_output = top_gain.square() * top_noisy
        top_sizes = [torch.exp((x + 1e-8).log() * (COMPRESSION / 2)) for x in (top_output, top_speech)]
        top_error = (top_output - 2 * top_gain * top_cross + top_speech).mean((1, 2)).clamp_min(0)
        top_level = top_speech.mean((1, 2)) + 0.1 * top_noisy.mean((1, 2)) + 1e-5
        spectral = spectral + 0.5 * _lopsided(top_sizes[0] - top_sizes[1]).mean((1, 2))

        return torch.stack([
            (spectral + 1e-4).sqrt().mean(),
            (error + 1.5e-3).log10().mean(),
            _envelope_mismatch(output @ self.third_octaves, speech @ self.third_octaves),
            _disturbance(*((x @ self.critical_bands).transpose(0, 1) for x in (output, speech))),
            pause.mean(),
            (top_error / top_level / 5e-4 + 1).log10().mean(),
        ])  # fmt: skip

    def _kept_noise(self, log_xi: Tensor, noisy: Tensor, target: Tensor) -> Tensor:
        """A gain near 1 hardly moves with xi, so the other terms cannot correct a noise taken surely for a voice."""
        mixture, speech = (frontend.power_of(x) @ self.band_mean + 1e-8 for x in (noisy, target))
        weight = torch.exp(mixture.log() * (COMPRESSION / 2)) * (1 - 4 * speech / mixture).relu()
        return (weight * functional.softplus(log_xi[..., :WIDE_BANDS] - 1)).mean()[None]

    def forward(
        self, log_xi: Tensor, taps: Tensor | None, noisy: Tensor, target: Tensor, top: Tensor
    ) -> Tensor:
        """The last three are parts of a batch, for the frames that log_xi answers for."""
        spectrum, top_gain = self.filter(log_xi, taps, noisy)
        terms = self._terms(self._analyse(spectrum), self._analyse(target), top_gain, top.contiguous())
        answered = noisy if taps is None else noisy[:, LOOKAHEAD:-LOOKAHEAD]
        return torch.cat([terms, self._kept_noise(log_xi, answered, target)])


def _lopsided(miss: Tensor) -> Tensor:
    return miss.square() + ASYMMETRY * miss.clamp_max(0).square()


def _envelope_mismatch(output: Tensor, speech: Tensor) -> Tensor:
    """One minus the correlation of third-octave envelopes, which intelligibility follows."""
    ours, clean = ((x + 1e-6).sqrt().unflatten(1, (-1, MOMENT_FRAMES)) for x in (output, speech))
    active = (clean.square().sum(-1, keepdim=True) > 0.15).float()
    count = active.sum(2) + 1e-3
    ours, clean = ((x - ((x * active).sum(2) / count)[:, :, None]) * active for x in (ours, clean))
    spread_clean = clean.square().sum(2)
    correlation = (ours * clean).sum(2) * torch.rsqrt(ours.square().sum(2) * spread_clean + 1e-6)
    weight = count * (count > 8) * (spread_clean > 1e-2)
    return ((1 - correlation) * weight).sum() / (weight.sum() + 1)


def _disturbance(output: Tensor, speech: Tensor) -> Tensor:
    """Loudness error in critical bands, after the model of ITU-T P.862.

    Changes of level and steady colouring are mostly forgiven; added sound and the worst moments weigh most.
    """
    ours, clean = (x * LISTENING_LEVEL for x in (output, speech))
    clean = clean * ((ours.mean(0) + 1e3) / (clean.mean(0) + 1e3)).clamp(0.3, 3).detach()
    clean_total = clean.sum(-1, keepdim=True)
    ours = ours * ((clean_total + 5e3) / (ours.sum(-1, keepdim=True) + 5e3)).clamp(3e-4, 5)
    loud_ours, loud_clean = (0.187 * torch.exp(0.23 * (x + 2).log()) for x in (ours, clean))
    audible = ((loud_ours - loud_clean).abs() - 0.25 * torch.minimum(loud_ours, loud_clean)).relu()
    ratio = (ours + 50) / (clean + 50)
    added = torch.minimum(2.4 * (ratio - 1.5), 1.5 * ratio).clamp(0, 12)
    frames = torch.stack([13.8 * (audible.square().mean(-1) + 1e-6).sqrt(), 21 * (audible * added).mean(-1)])
    frames = 45 * torch.tanh(frames * torch.exp(-0.04 * (clean_total[..., 0] / 1e7 + 0.01).log()) / 45)
    moments = ((frames.unflatten(1, (-1, MOMENT_FRAMES)) ** 6).mean(2) + 1e-6) ** (1 / 3)
    plain, with_added = moments.mean(1).sqrt().mean(-1)
    return 0.1 * plain + 0.0309 * with_added
