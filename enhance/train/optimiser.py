"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each matrix's gradient covariances."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
MEMORY = 0.99
STEPS_PER_BASIS = 40


class Soap:
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        self.parameters = list(parameters)
        self.weight_decay = weight_decay
        self.state: list[dict[str, Any]] = [{} for _ in self.parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for parameter, state in zip(self.parameters, self.state, strict=True):
            assert parameter.grad is not None
            if parameter.dim() > 1:
                parameter.mul_(1 - rate * self.weight_decay)
            parameter.sub_(
                _direction(parameter.grad.reshape(len(parameter), -1), state).view_as(parameter), alpha=rate
            )
            parameter.grad = None


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    # A bias has no second side to learn from, and gets plain Adam.
    sides = [gradient, gradient.T] if gradient.shape[1] > 1 else []
    if not state:
        state.update(steps=0, mean=torch.zeros_like(gradient), variance=torch.zeros_like(gradient))
        state["covariances"] = [side @ side.T for side in sides]
        state["bases"] = [
            torch.linalg.eigh(c.double() + 1e-20 * torch.eye(len(c)))[1].flip(1).float()
            for c in state["covariances"]
        ]
        return torch.zeros_like(gradient)
    state["steps"] += 1
    steps, bases = state["steps"], state["bases"]

    def rotate(matrix: Tensor) -> Tensor:
        rotated: Tensor = bases[0].T @ matrix @ bases[1] if bases else matrix
        return rotated

    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].lerp_(rotate(gradient).square(), 1 - MEMORY)
    update: Tensor = (
        rotate(state["mean"])
        / (state["variance"].sqrt() + 1e-9)
        * ((1 - MEMORY**steps) ** 0.5 / (1 - MOMENTUM**steps))
    )
    if bases:
        update = bases[0] @ update @ bases[1].T
    for axis, (side, covariance) in enumerate(zip(sides, state["covariances"], strict=True)):
        if steps % 2 == 0:
            covariance.addmm_(side, side.T, beta=MEMORY**2, alpha=1 - MEMORY**2)
        if steps % STEPS_PER_BASIS == 0 or steps < STEPS_PER_BASIS:
            # One power iteration follows the eigenvectors, and keeps them matched to their variances.
            image = covariance @ bases[axis]
            order = (bases[axis] * image).sum(0).argsort(descending=True)
            state["variance"] = state["variance"].index_select(axis, order)
            bases[axis] = torch.linalg.qr(image[:, order])[0]
    return update
