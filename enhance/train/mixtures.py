"""Mixes voices with noises on the training device. No step waits for the CPU, so a GPU can replay them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpus import FULL_RATE
from sources import SECONDS

LENGTH = SECONDS * FULL_RATE
# Every clip is mixed at 48 kHz, and then loses the bins that its rate lacks.
# Each rate has its share of the wideband voices, and of the full-band ones.
RATES = {
    8000: (0.21, 0.10),
    12000: (0.02, 0.01),
    16000: (0.70, 0.22),
    24000: (0.01, 0.05),
    32000: (0.01, 0.04),
    48000: (0.05, 0.58),
}
CLEAN_SHARE = 0.12
CLEAN_SCREAM_SHARE = 0.55  # a scream is far louder than most rooms
SPEECHLESS_SHARE = 0.06
MUTED_SHARE = 0.04
SQUEEZED_SHARE = 0.08


class Mixer(nn.Module):
    """Holds the latest sources. Making one costs far more than mixing it, so each is used several times."""

    def __init__(self, size: int, clips: int) -> None:
        super().__init__()
        self.clips, self.added = clips, 0
        self.voices = nn.Buffer(torch.empty(size, 2, LENGTH, dtype=torch.half))
        self.full_band = nn.Buffer(torch.empty(size, dtype=torch.bool))
        self.screamed = nn.Buffer(torch.zeros(size, dtype=torch.bool))
        self.noises = nn.Buffer(torch.empty(size, LENGTH, dtype=torch.half))
        self.rates = nn.Buffer(torch.tensor(list(RATES)))
        self.rate_limits = nn.Buffer(torch.tensor(list(RATES.values())).T.cumsum(1)[:, :-1].contiguous())
        self.hz = nn.Buffer(torch.linspace(0, FULL_RATE / 2, LENGTH // 2 + 1).clamp_min(1))

    def add(self, sources: tuple[Tensor, ...]) -> None:
        first = self.added % len(self.voices)
        for pool, new in zip((self.voices, self.full_band, self.screamed, self.noises), sources, strict=True):
            pool[first : first + len(new)].copy_(new, non_blocking=True)
        self.added += len(sources[0])

    def compile_parts(self) -> None:
        for name in ("_pick", "_combine", "_record"):
            setattr(self, name, torch.compile(getattr(self, name), dynamic=False))

    def _pick(self, dice: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The target, the voice as it is heard and the noise; each clip's rate; and its chance of being clean."""
        die = iter(dice)
        voice = _index(next(die), len(self.voices))[:, 0]
        rates = self.rates[(next(die) > self.rate_limits[self.full_band[voice].long()]).sum(1)]
        time = torch.arange(LENGTH, device=dice.device)
        noise = torch.zeros_like(time, dtype=torch.float)
        for share in (1, 0.5, 0.15):
            source = self.noises[
                _index(next(die), len(self.noises)), (time + _index(next(die), LENGTH)) % LENGTH
            ]
            noise = noise + source * (next(die) < share) * 10 ** (-1.2 * next(die) * (share < 1))
        lowered = ((time < LENGTH * next(die)) == (next(die) < 0.7)) & (next(die) < 0.08)
        noise = noise * 10 ** (lowered * _between(next(die), -1.5, -0.3))
        clean_shares = torch.where(self.screamed[voice, None], CLEAN_SCREAM_SHARE, CLEAN_SHARE)
        return torch.cat([self.voices[voice].float(), noise[:, None]], 1), rates, clean_shares

    def _colouring(self, dice: Tensor, spread_db: float) -> Tensor:
        place = torch.log(self.hz + 100)
        ripples = sum(
            torch.cos(0.5 * (order + 1) * place + 2 * torch.pi * die) for order, die in enumerate(dice)
        )
        gain: Tensor = 10 ** (spread_db / 20 * (2 / len(dice)) ** 0.5 * ripples)
        return gain

    def _channel(self, dice: Tensor, rates: Tensor) -> Tensor:
        """What speech and noise pass through together: a telephone, a low-pass, or just the rate's own limit."""
        die, top = iter(dice), rates[:, None] / 2
        kind = next(die)
        telephone = kind < torch.where(top == 4000, 0.7, 0.04)
        low_cut = (_between(next(die), 150, 350) / self.hz) ** _between(next(die), 2, 6)
        band = torch.where(telephone, (self.hz / 1000) ** (0.7 * next(die)) / (1 + low_cut), 1)
        corner = top * torch.where(
            (kind > 0.88) & (top > 4000), _between(next(die), 0.3, 0.9), _between(next(die), 0.92, 1.04)
        )
        corner = torch.where(telephone, _between(next(die), 3300, 3900), corner)
        return band * (self.hz < top) / (1 + (self.hz / corner).clamp_max(2) ** _between(next(die), 40, 80))

    def _combine(self, dice: Tensor, spectra: Tensor, rates: Tensor, clean_shares: Tensor) -> Tensor:
        """The spectra of the target and of the mixture."""
        channel = self._channel(dice[:8], rates)
        responses = channel * self._colouring(dice[8:12], 1), channel * self._colouring(dice[12:17], 2.5)
        target, heard, noise = (spectra[:, i] * responses[i // 2][..., None] for i in range(3))
        voice_scale, noise_scale = (
            LENGTH * torch.rsqrt(2 * x.square().sum((1, 2))[:, None] + 1e-2 * LENGTH) for x in (target, noise)
        )
        kind, first, second = dice[17:20]
        snr_db = torch.where(kind < clean_shares, _between(first, 24, 70), -7 + 22 * first + 12 * second)
        voice_scale = (voice_scale * (kind < 1 - SPEECHLESS_SHARE))[..., None]
        noise_scale = (noise_scale * 10 ** (-snr_db / 20))[..., None]
        return torch.stack([target * voice_scale, heard * voice_scale + noise * noise_scale], 1)

    def _record(self, dice: Tensor, pair: Tensor, dither: Tensor) -> Tensor:
        """What recorders do: they level the sound, start muted, and round it."""
        kind, strength, start, depth = dice
        envelope = functional.avg_pool1d(pair[:, 1:].unflatten(-1, (-1, 480)).square().mean(-1), 21, 1, 10)
        exponent = (kind < SQUEEZED_SHARE) * _between(strength, -0.35, -0.1)
        gain = (envelope / envelope.mean(-1, keepdim=True) + 0.03) ** exponent[..., None]
        time = torch.arange(LENGTH, device=dice.device)
        live = time >= (kind > 1 - MUTED_SHARE) * start * (0.6 * LENGTH)
        target, noisy = (pair * functional.interpolate(gain, LENGTH, mode="linear") * live[:, None]).unbind(1)
        return torch.stack([target, noisy + (dither - 0.5) * 10 ** _between(depth, -5, -2.3)], 1)

    def forward(self) -> tuple[Tensor, Tensor]:
        """[clips, 2, samples] of target and mixture, and each clip's rate."""
        picking, combining, recording = torch.rand(3, 20, self.clips, 1, device=self.hz.device)
        parts, rates, clean_shares = self._pick(picking)
        spectra = self._combine(combining, torch.view_as_real(torch.fft.rfft(parts)), rates, clean_shares)
        pair = torch.fft.irfft(torch.view_as_complex(spectra))
        return self._record(recording[:4], pair, torch.rand_like(pair[:, 0])), rates


def _between(die: Tensor, low: float, high: float) -> Tensor:
    return low + (high - low) * die


def _index(die: Tensor, count: int) -> Tensor:
    return (die * count).long().clamp_max(count - 1)
