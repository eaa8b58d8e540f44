"""What the large model adds to the small one: it hears 20 ms further, and revises the small one's answer.

Bands are folded into groups of four. Blocks of two kinds add to each group's vector: one runs the same
recurrence in every group and then mixes the groups, and the other runs one recurrence over them all.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from frontend import BANDS, FEATURE_STEPS, FEATURES, LINEAR_BANDS
from recurrences import HEAD_CHANNELS, gated_mean

LOOKAHEAD = 2
TAPS = 2 * LOOKAHEAD + 1
TAP_SCALE = 0.25
FOLD = 4
GROUPS = BANDS // FOLD
BAND_INPUTS = 32  # the features of three frames, the small model's two answers for each, and zeros
SQUEEZED = 8
DETAIL = 16


def _gates(inputs: int, width: int) -> nn.Linear:
    layer = nn.Linear(inputs, 3 * width)
    with torch.no_grad():
        layer.bias[:width] = torch.linspace(-3, 3, HEAD_CHANNELS).repeat(width // HEAD_CHANNELS)
    return layer


def _normalised(values: Tensor) -> Tensor:
    return values * torch.rsqrt(values.float().square().mean(-1, keepdim=True) + 1e-4)


class GroupBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.state_shape = GROUPS, width
        self.gates = _gates(width, width)
        # Each starts as the group itself, plus a neighbour or a mean.
        distance = torch.arange(GROUPS)[:, None] - torch.arange(GROUPS)
        others = [
            0.7 * (distance == 1),
            0.7 * (distance == -1),
            0.25 * (distance.abs() <= 3),
            0.08 + 0 * distance,
        ]
        self.mix = nn.Parameter(
            torch.cat([others[head % 4] + 0.7 * (distance == 0) for head in range(width // HEAD_CHANNELS)])
        )
        self.out = nn.Linear(width, width)

    def forward(self, values: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        mixed, last = gated_mean(self.gates(_normalised(values)), state, self.mix.view(-1, GROUPS, GROUPS))
        return values + self.out(mixed), last


class WideBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        wide = GROUPS * SQUEEZED
        self.state_shape = 1, wide
        self.squeeze = nn.Linear(width, SQUEEZED)
        self.gates = _gates(wide, wide)
        self.out = nn.Linear(wide, wide)
        self.expand = nn.Linear(SQUEEZED, width)

    def forward(self, values: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        joined = self.squeeze(_normalised(values)).flatten(2)
        unmixed = state.new_ones(state.shape[-1] // HEAD_CHANNELS, 1, 1)
        gated, last = gated_mean(self.gates(joined)[:, :, None], state, unmixed)
        return values + self.expand(self.out(gated).view(*values.shape[:3], SQUEEZED)), last


BLOCKS: dict[str, type[GroupBlock | WideBlock]] = {"g": GroupBlock, "w": WideBlock}


class Refiner(nn.Module):
    def __init__(self, blocks: str, width: int, summary_width: int) -> None:
        """blocks has a letter of BLOCKS for each."""
        super().__init__()
        self.fold = nn.Linear(FOLD * BAND_INPUTS, width)
        self.summary = nn.Linear(summary_width, width)
        self.place = nn.Parameter(0.2 * torch.randn(GROUPS, width))
        self.blocks = nn.ModuleList(BLOCKS[letter](width) for letter in blocks)
        self.unfold = nn.Linear(width, FOLD * 2 * DETAIL)
        self.skip = nn.Linear(BAND_INPUTS, 2 * DETAIL)
        self.answer = nn.Linear(DETAIL, 1 + 2 * TAPS)
        with torch.no_grad():
            self.answer.weight *= 0.1
            self.answer.bias *= 0

    def initial_state(self, clips: int) -> list[Tensor]:
        shapes = [block.state_shape for block in self.blocks if isinstance(block, GroupBlock | WideBlock)]
        earlier = [(LOOKAHEAD, BANDS * FEATURES), (LOOKAHEAD, BANDS * 2)]
        return [torch.zeros(clips, *shape) for shape in earlier + shapes]

    def forward(
        self, features: Tensor, log_xi: Tensor, summary: Tensor, present: Tensor, state: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Inputs are [clips, frames, ...]. Gives ln xi and the filter's taps, for LOOKAHEAD frames earlier."""
        clips, frames = log_xi.shape[:2]
        features = features / FEATURE_STEPS
        cleaned = features[..., 0] + functional.logsigmoid(log_xi) / 3
        answers = (
            torch.stack([log_xi / 3, cleaned], -1).clamp(-4, 63 / FEATURE_STEPS) * present[:, None, :, None]
        )
        known = [
            torch.cat([earlier.unflatten(2, (BANDS, -1)), now], 1)
            for earlier, now in zip(state[:2], (features, answers), strict=True)
        ]
        steps = [part[:, step : step + frames] for part in known for step in range(LOOKAHEAD + 1)]
        inputs = torch.cat([*steps, torch.zeros_like(steps[-1])], -1)

        values = self.fold(inputs.view(clips, frames, GROUPS, -1))
        values = values + (self.summary(summary)[:, :, None] + self.place.to(values.dtype))
        states = [part[:, -LOOKAHEAD:].flatten(2) for part in known]
        for block, block_state in zip(self.blocks, state[2:], strict=True):
            values, last = block(values, block_state)
            states.append(last)

        detail = self.unfold(_normalised(values)).view(clips, frames, BANDS, -1) + self.skip(inputs)
        value, opening = detail.chunk(2, -1)
        # Products are fast only for a multiple of eight outputs.
        weight = functional.pad(self.answer.weight, (0, 0, 0, DETAIL - self.answer.out_features))
        outputs = functional.linear(value * functional.silu(opening), weight)
        revised = 3 * (known[1][:, :frames, :, 0] + outputs[..., 0] + self.answer.bias[0])
        taps = outputs[:, :, :LINEAR_BANDS, 1 : 1 + 2 * TAPS] + self.answer.bias[1:]
        return revised, TAP_SCALE * taps.transpose(2, 3), states
