"""Everything that runs frame by frame. Run this file to check the GPU's kernels against the definitions."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

HEAD_CHANNELS = 16  # that share a mixing matrix

if torch.cuda.is_available():
    import recurrences_gpu


def references(log_power: Tensor, frame_levels: Tensor) -> Tensor:
    """For each band: the stream's level, the band's floor, its last value and its recent one.

    log_power is [clips, frames, bands], and the result has a last axis of four.
    """
    if log_power.is_cuda:
        return recurrences_gpu.references(log_power, frame_levels)
    return _references(log_power, frame_levels)


@torch.compiler.disable
def _references(log_power: Tensor, frame_levels: Tensor) -> Tensor:
    level = torch.zeros_like(log_power[:, 0, :1])
    recent = floor = last = log_power[:, 0]
    rows = []
    for frame, now in enumerate(log_power.unbind(1), start=1):
        settling = min(1.0, 3 / frame) ** 2
        level = torch.lerp(level, frame_levels[:, frame - 1, None], max(0.01, 2 / (frame + 1)))
        before, recent = recent, torch.lerp(recent, now, max(0.2, settling))
        share = torch.where(recent < floor, max(0.1, settling), max(0.006, settling))
        floor = torch.lerp(floor, recent, share)
        rows.append(torch.stack([level.expand_as(now), floor, last, before], -1))
        last = now
    return torch.stack(rows, 1)


def lstm(values: Tensor, state: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor]:
    """state holds hidden and cell. The parameters are the weights of input and memory, and then their biases."""
    if values.is_cuda:
        weight, memory, bias, memory_bias = parameters
        inputs = functional.linear(values, weight, bias).float() + memory_bias
        states, _ = recurrences_gpu.lstm(inputs, memory, state)
        return states[:, 1:, 0], states[:, -1].detach()
    return _lstm(values, state, parameters)


@torch.compiler.disable
def _lstm(values: Tensor, state: Tensor, parameters: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
    start = state.transpose(0, 1).contiguous().chunk(2)
    outputs, hidden, cell = torch.lstm(values, start, parameters, True, 1, 0.0, True, False, True)
    return outputs, torch.stack([hidden[0], cell[0]], 1).detach()


@torch.library.custom_op("enhance::scan", mutates_args=())
def scan(keep: Tensor, added: Tensor, state: Tensor, backwards: bool) -> Tensor:
    """state = keep * state + added, along the second axis."""
    states = added.new_empty(added.shape)
    steps = list(zip(keep.unbind(1), added.unbind(1), states.unbind(1), strict=True))
    for kept, new, out in reversed(steps) if backwards else steps:
        state = torch.addcmul(new, kept, state, out=out)
    return states


def _scan_gradients(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, None, None]:
    keep, start, states = context.saved_tensors
    total = scan(keep.roll(-1, 1), slopes, torch.zeros_like(start), True)
    return total * torch.cat([start[:, None], states[:, :-1]], 1), total, None, None


scan.register_fake(lambda keep, added, state, backwards: added.new_empty(added.shape))
scan.register_autograd(
    _scan_gradients,
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(inputs[0], inputs[2], output),
)


def gated_mean(gates: Tensor, state: Tensor, matrices: Tensor) -> tuple[Tensor, Tensor]:
    """A gated running mean in each group, mixed across the groups and gated again. Also gives the last means.

    gates is [clips, frames, groups, 3 * channels], and matrices [heads, groups, groups].
    """
    if gates.is_cuda:
        output, means = recurrences_gpu.gated_mean(gates, matrices, state)
        return output, means[:, -1].detach().float()
    shares, candidates, opening = gates.chunk(3, -1)
    means = scan(torch.sigmoid(-shares), shares.sigmoid() * candidates, state, False)
    mixed = torch.einsum("hij,btjhc->btihc", matrices, means.unflatten(-1, (-1, HEAD_CHANNELS))).flatten(3)
    return mixed * functional.silu(opening), means[:, -1].detach()


def _results(device: str, frames: int = 12) -> list[Tensor]:
    torch.manual_seed(1)
    results = [references(torch.randn(2, frames, 96).to(device), torch.randn(2, frames).to(device))]
    for function, shapes in (
        (lstm, [(2, frames, 64), (2, 2, 64), (256, 64), (256, 64), (256,), (256,)]),
        (gated_mean, [(2, frames, 24, 96), (2, 24, 32), (2, 24, 24)]),
        (gated_mean, [(2, frames, 1, 96), (2, 1, 32), (2, 1, 1)]),
    ):
        values, state, *parameters = (0.3 * torch.randn(shape).to(device) for shape in shapes)
        leaves = [x.requires_grad_() for x in (values, *parameters)]
        output, last = function(values, state, *parameters)
        results += [output.detach(), last, *torch.autograd.grad(output.square().sum(), leaves)]
    return [result.cpu() for result in results]


if __name__ == "__main__":
    errors = [(a - b).norm() / a.norm() for a, b in zip(_results("cpu"), _results("cuda"), strict=True)]
    print("relative errors:", *(f"{error:.4f}" for error in errors))
    raise SystemExit(not all(error < 0.01 for error in errors))
