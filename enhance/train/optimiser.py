"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each matrix's gradient covariances."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
MEMORY = 0.99
LARGEST_GRADIENT = 2.0


class _Stack(nn.Module):
    """What is remembered of the parameters of one shape."""

    def __init__(self, count: int, rows: int, columns: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(count, rows, columns))
        self.variance = nn.Buffer(torch.zeros(count, rows, columns))
        # A bias has no second side to learn from, and gets plain Adam.
        self.is_matrix = min(rows, columns) > 1
        for axis, size in enumerate([rows, columns] if self.is_matrix else []):
            self.register_buffer(f"covariance{axis}", torch.zeros(count, size, size))
            self.register_buffer(f"basis{axis}", torch.eye(size).repeat(count, 1, 1))

    def sides(self) -> list[tuple[Tensor, Tensor]]:
        axes = range(2 * self.is_matrix)
        return [(self.get_buffer(f"covariance{axis}"), self.get_buffer(f"basis{axis}")) for axis in axes]

    def forward(self, gradient: Tensor) -> Tensor:
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        if not self.is_matrix:
            return self.mean / (self.variance.lerp_(gradient.square(), 1 - MEMORY).sqrt() + 1e-9)
        (rows, left), (columns, right) = self.sides()
        rows.baddbmm_(gradient, gradient.mT, beta=MEMORY, alpha=1 - MEMORY)
        columns.baddbmm_(gradient.mT, gradient, beta=MEMORY, alpha=1 - MEMORY)
        turned, mean = left.mT @ torch.stack([gradient, self.mean]) @ right
        self.variance.lerp_(turned.square(), 1 - MEMORY)
        return left @ (mean / (self.variance.sqrt() + 1e-9)) @ right.mT

    def follow_eigenvectors(self) -> None:
        """One power iteration, which keeps them matched to their variances."""
        for axis, (covariance, basis) in enumerate(self.sides()):
            image = covariance / (covariance.amax((1, 2), keepdim=True) + 1e-30) @ basis + 1e-7 * basis
            order = (basis * image).sum(1, keepdim=True).argsort(descending=True)
            self.variance.copy_(self.variance.take_along_dim(order if axis else order.mT, axis + 1))
            basis.copy_(torch.linalg.qr(image.take_along_dim(order, 2))[0])


class Soap(nn.Module):
    """A step works in place and never waits for the CPU, so a GPU can replay it."""

    def __init__(self, parameters: Iterable[Tensor], paces: Iterable[Tensor], weight_decay: float) -> None:
        """paces has a factor on the learning rate for each weight."""
        super().__init__()
        self.trained = list(parameters)
        self.paces, self.weight_decay = list(paces), weight_decay
        self.members: dict[tuple[int, int], list[int]] = defaultdict(list)
        for index, parameter in enumerate(self.trained):
            self.members[len(parameter), parameter[0].numel()].append(index)
        self.stacks = nn.ModuleList(_Stack(len(members), *shape) for shape, members in self.members.items())
        self.steps = nn.Buffer(torch.zeros(()))

    @torch.no_grad()
    def forward(self, gradients: Sequence[Tensor], rate: Tensor) -> None:
        stacked = [
            torch.stack([gradients[i].reshape(shape) for i in members])
            for shape, members in self.members.items()
        ]
        scale = (LARGEST_GRADIENT / nn.utils.get_total_norm(stacked)).clamp_max(1)
        self.steps += 1
        corrected = rate * (1 - MEMORY**self.steps).sqrt() / (1 - MOMENTUM**self.steps)
        torch._foreach_mul_([p for p in self.trained if p.dim() > 1], 1 - rate * self.weight_decay)
        for stack, members, gradient in zip(self.stacks, self.members.values(), stacked, strict=True):
            changes = corrected * stack((gradient * scale).nan_to_num(0))
            parameters = [self.trained[i] for i in members]
            shaped = [c.view_as(p) for c, p in zip(changes, parameters, strict=True)]
            torch._foreach_addcmul_(parameters, shaped, [self.paces[i] for i in members], -1)


def follow_eigenvectors(optimisers: nn.Module) -> None:
    """This is slow, and is needed only now and then."""
    for stack in optimisers.modules():
        if isinstance(stack, _Stack):
            stack.follow_eigenvectors()
