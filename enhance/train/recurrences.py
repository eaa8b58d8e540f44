"""Everything that runs frame by frame. Run this file to check the GPU's kernels against the definitions."""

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


def lstm(inputs: Tensor, weight: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """inputs is the gates' share from outside, [clips, frames, 4 * width]. state holds hidden and cell."""
    if inputs.is_cuda:
        states, _ = recurrences_gpu.lstm(inputs, weight, state)
        return states[:, 1:, 0], states[:, -1].detach()
    hidden, cell = state.unbind(1)
    outputs = []
    for frame in inputs.unbind(1):
        taken, kept, candidate, shown = (frame + hidden @ weight.T).chunk(4, -1)
        cell = kept.sigmoid() * cell + taken.sigmoid() * candidate.tanh()
        hidden = shown.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs, 1), torch.stack([hidden, cell], 1).detach()


def gated_mean(gates: Tensor, matrices: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """A gated running mean in each group, mixed across the groups and gated again. Also gives the last means.

    gates is [clips, frames, groups, 3 * channels], and matrices [heads, groups, groups].
    """
    if gates.is_cuda:
        output, means = recurrences_gpu.gated_mean(gates, matrices, state)
        return output, means[:, -1].detach().float()
    shares, candidates, opening = gates.chunk(3, -1)
    rows = []
    for share, candidate in zip(shares.sigmoid().unbind(1), candidates.unbind(1), strict=True):
        state = torch.lerp(state, candidate, share)
        rows.append(state)
    heads = torch.stack(rows, 1).unflatten(-1, (-1, HEAD_CHANNELS))
    mixed = torch.einsum("hij,btjhc->btihc", matrices, heads).flatten(3)
    return mixed * functional.silu(opening), state.detach()


def _results(device: str, frames: int = 12) -> list[Tensor]:
    torch.manual_seed(1)
    results = [references(torch.randn(2, frames, 96).to(device), torch.randn(2, frames).to(device))]
    for function, shapes in (
        (lstm, [(2, frames, 256), (256, 64), (2, 2, 64)]),
        (gated_mean, [(2, frames, 24, 96), (2, 24, 24), (2, 24, 32)]),
        (gated_mean, [(2, frames, 1, 96), (2, 1, 1), (2, 1, 32)]),
    ):
        gates, weight, state = (0.5 * torch.randn(shape).to(device) for shape in shapes)
        output, last = function(gates.requires_grad_(), weight.requires_grad_(), state)
        results += [output.detach(), last, *torch.autograd.grad(output.square().sum(), [gates, weight])]
    return [result.cpu() for result in results]


if __name__ == "__main__":
    errors = [(a - b).norm() / a.norm() for a, b in zip(_results("cpu"), _results("cuda"), strict=True)]
    print("relative errors:", *(f"{error:.4f}" for error in errors))
    raise SystemExit(not all(error < 0.01 for error in errors))
