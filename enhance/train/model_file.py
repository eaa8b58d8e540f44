"""The model file of docs/formats.md, to and from a model's parameters."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from frontend import BANDS, WIDE_BANDS
from model import Model
from network import CONTEXT
from quantisation import quantise
from refiner import LOOKAHEAD

MAGIC = b"ENHMODEL"
VERSION = 2
HEADER = struct.Struct("<8sII")
LAYER = struct.Struct("<8sII")
WORD = struct.Struct("<I")


class Layer(NamedTuple):
    name: str
    weight: Tensor  # [outputs, inputs...], a view of the parameter
    bias: Tensor | None


def _layers(part: nn.Module, keys: list[str]) -> Iterator[Layer]:
    parameters = part.state_dict()
    for key in keys:
        weight = parameters[key if key in parameters else f"{key}.weight"]
        yield Layer(key.rpartition(".")[2], weight, parameters.get(f"{key}.bias"))


def _small_layers(model: Model) -> Iterator[Layer]:
    core = [f"{layer}.{side}" for layer in ("first", "second") for side in ("input", "memory")]
    return _layers(model.small, ["encode", "gather", *core, "scatter", "decode", "refine", "voice", "narrow"])


def _refiner_layers(model: Model) -> Iterator[Layer]:
    blocks = [
        f"blocks.{index}.{name}"
        for index, letter in enumerate(model.shape[0])
        for name in (("gates", "mix", "out") if letter == "g" else ("squeeze", "gates", "out", "expand"))
    ]
    return _layers(model.refiner, ["fold", "summary", "place", *blocks, "unfold", "skip", "answer"])


def _row_order(name: str, rows: int) -> Tensor:
    order = torch.arange(rows)
    return order.view(-1, CONTEXT).T.flatten() if name == "scatter" else order


def _row_type(inputs: int) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("bias", "<f4"), ("weights", "i1", (inputs,))])


def _packed(layer: Layer) -> bytes:
    integers, scale = quantise(layer.weight)
    rows = np.zeros(len(integers), _row_type(integers.shape[1]))
    rows["scale"], rows["weights"] = scale[:, 0].numpy(), integers.numpy()
    if layer.bias is not None:
        rows["bias"] = layer.bias.numpy()
    ordered = rows[_row_order(layer.name, len(rows)).numpy()]
    return LAYER.pack(layer.name.encode(), *integers.shape) + ordered.tobytes()


def _sealed(payload: bytes, version: int = VERSION) -> bytes:
    body = HEADER.pack(MAGIC, version, HEADER.size + len(payload) + WORD.size) + payload
    return body + WORD.pack(zlib.crc32(body))


def write(model: Model, path: Path, large: bool) -> None:
    layers = map(_packed, [*_small_layers(model), *(_refiner_layers(model) if large else [])])
    path.write_bytes(_sealed(WORD.pack(LOOKAHEAD if large else 0) + b"".join(layers)))


def _stored_layers(
    payload: bytes, shapes: list[tuple[str, int, int]]
) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Version 1 does not state its layers' names and shapes, so they are given."""
    position = 0 if shapes else WORD.size
    while position < len(payload):
        if shapes:
            name, outputs, inputs = shapes.pop(0)
        else:
            padded, outputs, inputs = LAYER.unpack_from(payload, position)
            name, position = padded.rstrip(b"\0").decode(), position + LAYER.size
        rows = np.frombuffer(payload, _row_type(inputs), outputs, position)
        position += rows.nbytes
        rows = rows[_row_order(name, outputs).argsort().numpy()]
        yield (
            name,
            torch.from_numpy(rows["scale"][:, None] * rows["weights"]),
            torch.tensor(rows["bias"].tolist()),
        )


def _load(path: Path) -> list[tuple[str, Tensor, Tensor]]:
    data = path.read_bytes()
    payload = data[HEADER.size : -WORD.size]
    if data not in (_sealed(payload, 1), _sealed(payload)):
        raise SystemExit(f"{path} is damaged, or is not a model file of version 1 to {VERSION}")
    shapes = []
    if data == _sealed(payload, 1):
        for name, weight, _ in _small_layers(Model("g", 16)):
            sizes = (len(weight), weight[0].numel())
            outputs, inputs = (CONTEXT * WIDE_BANDS if n == CONTEXT * BANDS else n for n in sizes)
            shapes.append((name, outputs, inputs))
    return list(_stored_layers(payload, shapes))


def stored_parts(path: Path, model: Model) -> Iterator[Tensor]:
    """Views of those of a model's weights and biases that the file has too."""
    for layer, (_, weight, _) in zip(
        [*_small_layers(model), *_refiner_layers(model)], _load(path), strict=False
    ):
        yield layer.weight[: len(weight), : weight.shape[1]]
        if layer.bias is not None:
            yield layer.bias[: len(weight)]


def read(path: Path, blocks: str = "g", width: int = 16) -> Model:
    """What the file lacks starts from random weights. blocks and width serve if it has no refiner."""
    stored = _load(path)
    if letters := "".join({"mix": "g", "squeeze": "w"}.get(name, "") for name, _, _ in stored):
        blocks, width = letters, next(len(weight) for name, weight, _ in stored if name == "fold")
    model = Model(blocks, width)
    for layer, (_, weight, bias) in zip(
        [*_small_layers(model), *_refiner_layers(model)], stored, strict=False
    ):
        target = layer.weight.movedim(1, -1)
        # Bands that version 1 lacks start as copies of its top one, which the core does not hear yet.
        if missing := (len(target) - len(weight)) // CONTEXT:
            weight = torch.cat([weight, weight[-2 * CONTEXT : -CONTEXT].repeat(missing, 1)])
            bias = torch.cat([bias, bias[-2 * CONTEXT : -CONTEXT].repeat(missing)])
        target.copy_(
            torch.nn.functional.pad(weight, (0, target[0].numel() - weight.shape[1])).view(target.shape)
        )
        if layer.bias is not None:
            layer.bias.copy_(bias)
    return model
