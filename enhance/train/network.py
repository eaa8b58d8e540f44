"""The small model: a convolution shared by all bands on each side of a recurrent core that sees them all."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from frontend import BANDS, FEATURE_STEPS, FEATURES, NARROW_BANDS
from recurrences import lstm

CHANNELS = 16
CONTEXT = 4
WIDTH = 64
# The C kernels hold activations in seven bits, with this many steps to 1.
RECTIFIED_STEPS = 32
HIDDEN_STEPS = 63
SUMMARY_STEPS = 31


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(WIDTH, 4 * WIDTH)
        self.memory = nn.Linear(WIDTH, 4 * WIDTH)
        with torch.no_grad():
            self.input.bias[WIDTH : 2 * WIDTH] += 1  # it starts out slow to forget

    def forward(self, values: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        parameters = self.input.weight, self.memory.weight, self.input.bias, self.memory.bias
        return lstm(_rounded(values, HIDDEN_STEPS), state, *parameters)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Conv2d(FEATURES, CHANNELS, (1, 3), padding=(0, 1))
        self.gather = nn.Linear(BANDS * CONTEXT, WIDTH)
        self.narrow = nn.Linear(1, WIDTH, bias=False)  # stands in for the bands that 8 kHz audio lacks
        self.first = Lstm()
        self.second = Lstm()
        self.scatter = nn.Linear(WIDTH, BANDS * CONTEXT)
        self.decode = nn.Conv2d(CHANNELS, CHANNELS, (1, 3), padding=(0, 1))
        self.refine = nn.Linear(CHANNELS, 1, bias=False)
        self.voice = nn.Linear(WIDTH, 1)
        with torch.no_grad():
            # The core starts out seeing the two main features unrectified.
            for feature in range(2):
                self.encode.weight[feature] *= 0.1
                self.encode.weight[feature, feature, 0, 1] = 0.6
                self.get_parameter("encode.bias")[feature] = 1.5

    def initial_state(self, clips: int) -> list[Tensor]:
        """Hidden and cell, for each layer."""
        return [torch.zeros(clips, 2, WIDTH) for _ in range(2)]

    def forward(
        self, features: Tensor, present: Tensor, state: list[Tensor]
    ) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
        """From [clips, frames, bands, features]: ln xi per band, the log odds of speech, and a summary."""
        mask = present[:, None, :, None]
        local = _rectify(_across_bands(features / FEATURE_STEPS, self.encode) * mask)
        gathered = self.gather((local[..., :CONTEXT] - mask).flatten(2))
        mixed = torch.tanh(gathered + (1 - mask[:, :, NARROW_BANDS]) * self.narrow.weight.T)
        first, first_state = self.first(mixed, state[0])
        second, second_state = self.second(first, state[1])
        summary = first + second
        context = self.scatter(_rounded(summary, SUMMARY_STEPS)).unflatten(2, (BANDS, CONTEXT))
        joined = torch.cat([_rectify((context + 2) * mask), local[..., CONTEXT:]], -1)
        detail = (_across_bands(joined, self.decode).relu() * self.refine.weight[0]).sum(-1)
        log_odds = 3 * self.voice(summary)[..., 0].float()
        return 3 * (context[..., 0] + detail), log_odds, summary, [first_state, second_state]


def _across_bands(values: Tensor, layer: nn.Conv2d) -> Tensor:
    padded = functional.pad(values, (0, 0, 1, 1))
    taps = torch.cat([padded[:, :, tap : tap + BANDS] for tap in range(3)], -1)
    return functional.linear(taps, layer.weight.movedim(1, -1).flatten(1), layer.bias)


def _rounded(values: Tensor, steps: int) -> Tensor:
    """The gradient passes as if nothing were rounded."""
    return values + ((values * steps).round() / steps - values).detach()


def _rectify(values: Tensor) -> Tensor:
    return _rounded(values.clamp(0, 127 / RECTIFIED_STEPS), RECTIFIED_STEPS)
