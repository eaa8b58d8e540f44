"""The recurrences as Triton kernels. Each program takes one clip through all its frames.

A loop asks for the next frame's inputs before it works on this one's, which hides the memory's delay.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

PADDED_GROUPS = tl.constexpr(32)
HEAD = tl.constexpr(16)


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit
def _references(
    out: tl.tensor, power: tl.tensor, levels: tl.tensor, frames: tl.constexpr, bands: tl.constexpr
) -> None:
    band = tl.program_id(1) * 32 + tl.arange(0, 32)
    first = tl.program_id(0) * frames
    now = tl.load(power + first * bands + band)
    frame_level = tl.load(levels + first)
    recent, floor, last, level = now, now, now, now
    for frame in range(frames):
        ahead = first + tl.minimum(frame + 1, frames - 1)
        coming, coming_level = tl.load(power + ahead * bands + band), tl.load(levels + ahead)
        early = tl.minimum(3.0 / (frame + 1.0), 1.0)
        settling = early * early
        at = out + ((first + frame) * bands + band) * 4
        tl.store(at + 2, last)
        tl.store(at + 3, recent)
        level += (frame_level - level) * tl.maximum(2.0 / (frame + 2.0), 0.01)
        recent += (now - recent) * tl.maximum(settling, 0.2)
        floor += (recent - floor) * tl.maximum(tl.where(recent < floor, 0.1, 0.006), settling)
        tl.store(at, level)
        tl.store(at + 1, floor)
        last = now
        now, frame_level = coming, coming_level


@torch.library.custom_op("enhance::references", mutates_args=())
def references(log_power: Tensor, frame_levels: Tensor) -> Tensor:
    clips, frames, bands = log_power.shape
    out = log_power.new_empty(clips, frames, bands, 4)
    _references[clips, bands // 32](
        out, log_power.contiguous(), frame_levels.contiguous(), frames, bands, num_warps=1
    )
    return out


references.register_fake(lambda log_power, _: log_power.new_empty(*log_power.shape, 4))


@triton.jit
def _four(first: tl.tensor, stride: tl.constexpr) -> tuple[tl.tensor, ...]:
    return tl.load(first), tl.load(first + stride), tl.load(first + 2 * stride), tl.load(first + 3 * stride)


@triton.jit
def _store_four(
    first: tl.tensor, stride: tl.constexpr, a: tl.tensor, b: tl.tensor, c: tl.tensor, d: tl.tensor
) -> None:
    tl.store(first, a)
    tl.store(first + stride, b)
    tl.store(first + 2 * stride, c)
    tl.store(first + 3 * stride, d)


@triton.jit
def _lstm(
    states: tl.tensor,
    gates: tl.tensor,
    inputs: tl.tensor,
    weight: tl.tensor,
    frames: tl.constexpr,
    width: tl.constexpr,
) -> None:
    clip, unit = tl.program_id(0), tl.arange(0, width)
    w0, w1, w2, w3 = _four(weight + unit[:, None] * width + unit[None, :], width * width)
    state, at = states + clip * (frames + 1) * 2 * width + unit, clip * frames * 4 * width + unit
    hidden, cell = tl.load(state), tl.load(state + width)
    x0, x1, x2, x3 = _four(inputs + at, width)
    for frame in range(frames):
        y0, y1, y2, y3 = _four(inputs + at + tl.minimum(frame + 1, frames - 1) * 4 * width, width)
        row = hidden[None, :]
        taken, kept = tl.sigmoid(x0 + tl.sum(w0 * row, 1)), tl.sigmoid(x1 + tl.sum(w1 * row, 1))
        candidate, shown = _tanh(x2 + tl.sum(w2 * row, 1)), tl.sigmoid(x3 + tl.sum(w3 * row, 1))
        cell = kept * cell + taken * candidate
        hidden = shown * _tanh(cell)
        _store_four(gates + at + frame * 4 * width, width, taken, kept, candidate, shown)
        tl.store(state + (frame + 1) * 2 * width, hidden)
        tl.store(state + (frame + 1) * 2 * width + width, cell)
        x0, x1, x2, x3 = y0, y1, y2, y3


@triton.jit
def _lstm_back(
    out: tl.tensor,
    slopes: tl.tensor,
    states: tl.tensor,
    gates: tl.tensor,
    turned: tl.tensor,
    frames: tl.constexpr,
    width: tl.constexpr,
) -> None:
    clip, unit = tl.program_id(0), tl.arange(0, width)
    w0, w1, w2, w3 = _four(turned + unit[:, None] * 4 * width + unit[None, :], width)
    state, at = clip * (frames + 1) * 2 * width + unit, clip * frames * 4 * width + unit
    to_hidden, to_cell = tl.zeros([width], tl.float32), tl.zeros([width], tl.float32)
    taken, kept, candidate, shown = _four(gates + at + (frames - 1) * 4 * width, width)
    earlier = tl.load(states + state + (2 * frames - 1) * width)
    cell = tl.load(states + state + (2 * frames + 1) * width)
    slope = tl.load(slopes + state + 2 * frames * width)
    for step in range(frames):
        frame = frames - 1 - step
        before = tl.maximum(frame - 1, 0)
        y0, y1, y2, y3 = _four(gates + at + before * 4 * width, width)
        earliest = tl.load(states + state + (2 * before + 1) * width)
        next_slope = tl.load(slopes + state + 2 * frame * width)
        squashed = _tanh(cell)
        to_hidden += slope
        to_cell += to_hidden * shown * (1 - squashed * squashed)
        d0, d1 = to_cell * candidate * taken * (1 - taken), to_cell * earlier * kept * (1 - kept)
        d2, d3 = to_cell * taken * (1 - candidate * candidate), to_hidden * squashed * shown * (1 - shown)
        _store_four(out + at + frame * 4 * width, width, d0, d1, d2, d3)
        to_hidden = tl.sum(w0 * d0[None, :] + w1 * d1[None, :] + w2 * d2[None, :] + w3 * d3[None, :], 1)
        to_cell *= kept
        taken, kept, candidate, shown, slope = y0, y1, y2, y3, next_slope
        cell = earlier
        earlier = earliest


def _lstm_results(inputs: Tensor, weight: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    return state.new_empty(len(state), inputs.shape[1] + 1, *state.shape[1:]), state.new_empty(inputs.shape)


@torch.library.custom_op("enhance::lstm", mutates_args=())
def lstm(inputs: Tensor, weight: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """Every state from the given one on, and every gate."""
    states, gates = _lstm_results(inputs, weight, state)
    states[:, 0] = state
    _lstm[(len(state),)](
        states, gates, inputs.contiguous(), weight.contiguous(), inputs.shape[1], weight.shape[1], num_warps=8
    )
    return states, gates


@torch.library.custom_op("enhance::lstm_back", mutates_args=())
def lstm_back(slopes: Tensor, states: Tensor, gates: Tensor, weight: Tensor) -> Tensor:
    out = torch.empty_like(gates)
    _lstm_back[(len(out),)](
        out,
        slopes.contiguous(),
        states,
        gates,
        weight.T.contiguous(),
        out.shape[1],
        weight.shape[1],
        num_warps=8,
    )
    return out


def _lstm_gradients(context: Any, slopes: Tensor, _: Tensor) -> tuple[Tensor, Tensor, None]:
    states, gates, weight = context.saved_tensors
    to_gates = lstm_back(slopes, states, gates, weight)
    return to_gates, to_gates.flatten(0, 1).T @ states[:, :-1, 0].flatten(0, 1), None


lstm.register_fake(_lstm_results)
lstm_back.register_fake(lambda slopes, states, gates, weight: torch.empty_like(gates))
lstm.register_autograd(
    _lstm_gradients, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*output, inputs[1])
)


@triton.jit
def _tile(frames: tl.constexpr, groups: tl.constexpr, stride: tl.constexpr) -> tl.tensor:
    """Where this program's head lies in its clip's first frame."""
    group = tl.program_id(1) * frames * groups + tl.arange(0, PADDED_GROUPS)
    return group[:, None] * stride + tl.program_id(0) * HEAD + tl.arange(0, HEAD)[None, :]


@triton.jit
def _three(first: tl.tensor, stride: tl.constexpr, real: tl.tensor) -> tuple[tl.tensor, ...]:
    return (
        tl.load(first, real, 0.0),
        tl.load(first + stride, real, 0.0),
        tl.load(first + 2 * stride, real, 0.0),
    )


@triton.jit
def _mean(
    out: tl.tensor,
    means: tl.tensor,
    gates: tl.tensor,
    matrices: tl.tensor,
    frames: tl.constexpr,
    groups: tl.constexpr,
    width: tl.constexpr,
) -> None:
    group = tl.arange(0, PADDED_GROUPS)
    real, size = group[:, None] < groups, groups * width
    entries = (tl.program_id(0) * groups + group[:, None]) * groups + group[None, :]
    matrix = tl.load(matrices + entries, real & (group[None, :] < groups), 0.0).to(out.dtype.element_ty)
    gate_at, mean_at = gates + _tile(frames, groups, 3 * width), means + _tile(frames + 1, groups, width)
    out_at = out + _tile(frames, groups, width)
    mean = tl.load(mean_at, real, 0.0).to(tl.float32)
    share, candidate, opening = _three(gate_at, width, real)
    for frame in range(frames):
        y0, y1, y2 = _three(gate_at + tl.minimum(frame + 1, frames - 1) * 3 * size, width, real)
        mean += tl.sigmoid(share.to(tl.float32)) * (candidate.to(tl.float32) - mean)
        tl.store(mean_at + (frame + 1) * size, mean, real)
        wide = opening.to(tl.float32)
        tl.store(out_at + frame * size, tl.dot(matrix, mean.to(matrix.dtype)) * wide * tl.sigmoid(wide), real)
        share, candidate, opening = y0, y1, y2


@triton.jit
def _mean_back(
    to_gates: tl.tensor,
    to_matrices: tl.tensor,
    slopes: tl.tensor,
    means: tl.tensor,
    gates: tl.tensor,
    matrices: tl.tensor,
    frames: tl.constexpr,
    groups: tl.constexpr,
    width: tl.constexpr,
) -> None:
    group = tl.arange(0, PADDED_GROUPS)
    real, size = group[:, None] < groups, groups * width
    entries = (tl.program_id(0) * groups + group[:, None]) * groups + group[None, :]
    inside = real & (group[None, :] < groups)
    matrix = tl.load(matrices + entries, inside, 0.0).to(means.dtype.element_ty)
    turned = tl.trans(matrix)
    gate_at, mean_at = _tile(frames, groups, 3 * width), means + _tile(frames + 1, groups, width)
    slope_at = slopes + _tile(frames, groups, width)
    to_mean, to_matrix = (
        tl.zeros([PADDED_GROUPS, HEAD], tl.float32),
        tl.zeros([PADDED_GROUPS, PADDED_GROUPS], tl.float32),
    )
    share, candidate, opening = _three(gates + gate_at + (frames - 1) * 3 * size, width, real)
    mean, earlier = (
        tl.load(mean_at + frames * size, real, 0.0),
        tl.load(mean_at + (frames - 1) * size, real, 0.0),
    )
    slope = tl.load(slope_at + (frames - 1) * size, real, 0.0)
    for step in range(frames):
        frame = frames - 1 - step
        before = tl.maximum(frame - 1, 0)
        y0, y1, y2 = _three(gates + gate_at + before * 3 * size, width, real)
        earliest, next_slope = (
            tl.load(mean_at + before * size, real, 0.0),
            tl.load(slope_at + before * size, real, 0.0),
        )
        wide, taken = opening.to(tl.float32), tl.sigmoid(share.to(tl.float32))
        opened = tl.sigmoid(wide)
        to_mixed = (slope * wide * opened).to(matrix.dtype)
        to_mean += tl.dot(turned, to_mixed)
        to_matrix += tl.dot(to_mixed, tl.trans(mean))
        at = to_gates + gate_at + frame * 3 * size
        tl.store(at, to_mean * taken * (1 - taken) * (candidate.to(tl.float32) - earlier), real)
        tl.store(at + width, to_mean * taken, real)
        tl.store(at + 2 * width, slope * tl.dot(matrix, mean) * opened * (1 + wide * (1 - opened)), real)
        to_mean *= 1 - taken
        share, candidate, opening, slope = y0, y1, y2, next_slope
        mean = earlier
        earlier = earliest
    tl.store(to_matrices + tl.program_id(1) * (width // HEAD) * groups * groups + entries, to_matrix, inside)


def _mean_results(gates: Tensor, matrices: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    clips, frames = gates.shape[:2]
    return gates.new_empty(clips, frames, *state.shape[1:]), gates.new_empty(
        clips, frames + 1, *state.shape[1:]
    )


def _mean_back_results(
    slopes: Tensor, means: Tensor, gates: Tensor, matrices: Tensor
) -> tuple[Tensor, Tensor]:
    return gates.new_empty(gates.shape), matrices.new_empty(len(gates), *matrices.shape)


@torch.library.custom_op("enhance::gated_mean", mutates_args=())
def gated_mean(gates: Tensor, matrices: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """The output, and every mean from the given one on."""
    out, means = _mean_results(gates, matrices, state)
    means[:, 0] = state
    _mean[len(matrices), len(out)](
        out, means, gates.contiguous(), matrices.contiguous(), *out.shape[1:], num_warps=4, num_stages=1
    )
    return out, means


@torch.library.custom_op("enhance::gated_mean_back", mutates_args=())
def gated_mean_back(slopes: Tensor, means: Tensor, gates: Tensor, matrices: Tensor) -> tuple[Tensor, Tensor]:
    results = _mean_back_results(slopes, means, gates, matrices)
    inputs = (x.contiguous() for x in (slopes, means, gates, matrices))
    _mean_back[len(matrices), len(gates)](*results, *inputs, *slopes.shape[1:], num_warps=4, num_stages=1)
    return results


def _mean_gradients(context: Any, slopes: Tensor, _: Tensor) -> tuple[Tensor, Tensor, None]:
    to_gates, to_matrices = gated_mean_back(slopes, *context.saved_tensors)
    return to_gates, to_matrices.sum(0), None


gated_mean.register_fake(_mean_results)
gated_mean_back.register_fake(_mean_back_results)
gated_mean.register_autograd(
    _mean_gradients, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(output[1], *inputs[:2])
)
