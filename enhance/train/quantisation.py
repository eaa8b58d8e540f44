"""Weights as the C kernels hold them: in eight bits, with a scale for each output."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

WEIGHT_LIMIT = 127
# The kernels add up products in 16 bits: over a run of inputs, the even pairs apart from the odd ones.
RUN = 64
SUM_LIMIT = 32767 // 127


def _heaviest_sum(rows: Tensor) -> Tensor:
    """For each row, the most that weights of one sign put into one of those sums."""
    pairs = functional.pad(rows, (0, -rows.shape[1] % RUN)).view(len(rows), -1, RUN // 4, 2, 2)
    return torch.stack([pairs, -pairs]).relu().sum((3, 5)).amax((0, 2, 3))[:, None]


def quantise(weight: Tensor, rounds: int = 30) -> tuple[Tensor, Tensor]:
    """Integer weights as [output, input], and the scale of each output. Taps go before channels."""
    rows = weight.movedim(1, -1).flatten(1)
    scale = torch.maximum(rows.abs().amax(1, keepdim=True) / WEIGHT_LIMIT, _heaviest_sum(rows) / SUM_LIMIT)
    scale = scale.clamp_min(1e-8)
    for _ in range(rounds):  # rounding can tip a sum over its limit
        scale = torch.where(_heaviest_sum((rows / scale).round()) > SUM_LIMIT, 1.015 * scale, scale)
    return (rows / scale).round(), scale


def as_shipped(weight: Tensor) -> Tensor:
    """Two rounds settle nearly every row."""
    return torch.mul(*quantise(weight, 2)).view(weight.movedim(1, -1).shape).movedim(-1, 1)


@contextmanager
def integer_weights(network: nn.Module, enabled: bool) -> Iterator[None]:
    """Gradients taken inside see the weights as they will ship, and then move the exact ones."""
    exact = [(p, p.detach().clone()) for p in network.parameters() if enabled and p.dim() > 1]
    for parameter, value in exact:
        parameter.data.copy_(as_shipped(value))
    yield
    for parameter, value in exact:
        parameter.data.copy_(value)
