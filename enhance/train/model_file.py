"""The model file of docs/formats.md, to and from a network's parameters."""

import struct
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from frontend import BANDS
from network import CONTEXT, Network, quantise

MAGIC = b"ENHMODEL"
VERSION = 1
HEADER = struct.Struct("<8sII")
CHECKSUM = struct.Struct("<I")

# Each layer's weight and bias, in the order of the file.
LAYERS = [
    (f"{layer}.weight{side}", f"{layer}.bias{side}")
    for layer in ("encode", "gather", "first", "second", "scatter", "decode", "refine")
    for side in (("_ih_l0", "_hh_l0") if layer in ("first", "second") else ("",))
]


def _row_order(name: str, rows: int) -> Tensor:
    order = torch.arange(rows)
    return order.view(BANDS, CONTEXT).T.flatten() if name == "scatter.weight" else order


def _row_type(weight: Tensor) -> np.dtype[np.void]:
    return np.dtype([("scale", "<f4"), ("bias", "<f4"), ("weights", "i1", (weight[0].numel(),))])


def _sealed(payload: bytes) -> bytes:
    body = HEADER.pack(MAGIC, VERSION, HEADER.size + len(payload) + CHECKSUM.size) + payload
    return body + CHECKSUM.pack(zlib.crc32(body))


def write(parameters: dict[str, Tensor], path: Path) -> None:
    payload = b""
    for name, bias in LAYERS:
        weight = parameters[name]
        integers, scale = quantise(weight)
        rows = np.zeros(len(weight), _row_type(weight))
        rows["scale"], rows["weights"] = scale[:, 0].numpy(), integers.numpy()
        if bias in parameters:
            rows["bias"] = parameters[bias].numpy()
        payload += rows[_row_order(name, len(rows)).numpy()].tobytes()
    path.write_bytes(_sealed(payload))


def read(path: Path) -> Network:
    data = path.read_bytes()
    if data != _sealed(data[HEADER.size : -CHECKSUM.size]):
        raise SystemExit(f"{path} is damaged, or is not a model file of version {VERSION}")
    network, position = Network(), HEADER.size
    parameters = network.state_dict()
    for name, bias in LAYERS:
        weight = parameters[name].movedim(1, -1)
        rows = np.frombuffer(data, _row_type(weight), len(weight), position)
        position += rows.nbytes
        order = _row_order(name, len(rows))
        weight[order] = torch.from_numpy(rows["scale"][:, None] * rows["weights"]).view(weight.shape)
        if bias in parameters:
            parameters[bias][order] = torch.from_numpy(rows["bias"].copy())
    return network
