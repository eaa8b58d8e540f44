"""The network: a convolution shared by all bands on each side of a recurrent core that sees them all."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from frontend import BANDS, FEATURE_STEPS, FEATURES

CHANNELS = 16
CONTEXT = 4
WIDTH = 64
# The C kernels hold activations in seven bits; rectified ones in steps of 1/32.
RECTIFIED_LIMIT = 127 / 32
WEIGHT_LIMIT = 127
# They add up products in 16 bits: over a run of inputs, the even pairs apart from the odd ones.
RUN = 64
SUM_LIMIT = 32767 // 127


def _heaviest_sum(rows: Tensor) -> Tensor:
    """For each row, the most that weights of one sign put into one of those sums."""
    pairs = functional.pad(rows, (0, -rows.shape[1] % RUN)).view(len(rows), -1, RUN // 4, 2, 2)
    return torch.stack([pairs, -pairs]).relu().sum((3, 5)).amax((0, 2, 3))[:, None]


def quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Integer weights as [output, input], and the scale of each output. Taps go before channels."""
    rows = weight.movedim(1, -1).flatten(1)
    scale = torch.maximum(rows.abs().amax(1, keepdim=True) / WEIGHT_LIMIT, _heaviest_sum(rows) / SUM_LIMIT)
    scale = scale.clamp_min(1e-8)
    while (too_heavy := _heaviest_sum((rows / scale).round()) > SUM_LIMIT).any():
        scale = torch.where(too_heavy, 1.015 * scale, scale)
    return (rows / scale).round(), scale


def as_shipped(weight: Tensor) -> Tensor:
    return torch.mul(*quantise(weight)).view(weight.movedim(1, -1).shape).movedim(-1, 1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Conv2d(FEATURES, CHANNELS, (1, 3), padding=(0, 1))
        self.gather = nn.Linear(BANDS * CONTEXT, WIDTH)
        self.first = nn.LSTM(WIDTH, WIDTH)
        self.second = nn.LSTM(WIDTH, WIDTH)
        self.scatter = nn.Linear(WIDTH, BANDS * CONTEXT)
        self.decode = nn.Conv2d(CHANNELS, CHANNELS, (1, 3), padding=(0, 1))
        self.refine = nn.Linear(CHANNELS, 1, bias=False)
        with torch.no_grad():
            # The core starts out seeing the two main features unrectified.
            for feature in range(2):
                self.encode.weight[feature] *= 0.1
                self.encode.weight[feature, feature, 0, 1] = 0.6
                self.get_parameter("encode.bias")[feature] = 1.5
            for layer in ("first", "second"):
                self.get_parameter(f"{layer}.bias_ih_l0")[WIDTH : 2 * WIDTH] += 1

    def initial_state(self, clips: int) -> Tensor:
        """[layer, hidden or cell, clips, width]"""
        return torch.zeros(2, 2, clips, WIDTH)

    def forward(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """[frames, clips, bands, features] to ln xi per band."""
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        local = _rectify(
            _across_bands(features.to(dtype), self.encode.weight / FEATURE_STEPS, self.encode.bias)
        )
        local, overview = _exchange(local, torch.zeros_like(local[..., :CONTEXT]))
        mixed = torch.tanh(self.gather(overview.flatten(2) - 1))
        state = state.to(dtype)
        first, first_state = self.first(mixed, (state[0, :1], state[0, 1:]))
        second, second_state = self.second(first, (state[1, :1], state[1, 1:]))
        context = self.scatter(first + second).unflatten(2, (BANDS, CONTEXT))
        joined, _ = _exchange(local, _rectify(context + 2))
        decoded = _across_bands(joined, self.decode.weight, self.decode.bias).relu()
        # Sixteen bands at a time make a product that is wide enough to be fast.
        detail = decoded.reshape(-1, 16 * CHANNELS) @ torch.kron(torch.eye(16), self.refine.weight).T
        log_xi = 3 * (context[..., 0].float() + detail.view(context.shape[:3]).float())
        return log_xi, torch.stack([torch.cat(first_state), torch.cat(second_state)]).float()


def _across_bands(values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return functional.conv2d(values.permute(0, 3, 1, 2), weight, bias, padding=(0, 1)).permute(0, 2, 3, 1)


def _rectify(values: Tensor) -> Tensor:
    """The gradient ignores the upper limit, which is seldom met: hardtanh's is several times slower."""
    rectified = values.relu()
    rectified.data.clamp_max_(RECTIFIED_LIMIT)
    return rectified


class _Exchange(torch.autograd.Function):
    """Swaps the first CONTEXT channels for others. Slicing and joining would double the cost of a step."""

    @staticmethod
    def forward(_: object, wide: Tensor, narrow: Tensor) -> tuple[Tensor, Tensor]:
        block = torch.int64 if wide.element_size() == 2 else torch.complex128
        result = wide.clone(memory_format=torch.contiguous_format)
        taken = result.view(block)[..., :1].clone(memory_format=torch.contiguous_format)
        result.view(block)[..., :1] = narrow.contiguous().view(block)
        return result, taken.view(wide.dtype)

    @staticmethod
    def backward(context: object, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return _Exchange.forward(context, *gradients)


_exchange: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] = _Exchange.apply
