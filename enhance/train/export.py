"""Writes a checkpoint as a model file, for the element's model-location property."""

import argparse
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from frontend import BANDS
from network import CONTEXT, quantise

MAGIC = b"ENHMODEL"
VERSION = 1


def _layers(saved: dict[str, Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    """Weights and biases, in the order of the file."""
    yield saved["encode.weight"], saved["encode.bias"]
    yield saved["gather.weight"], saved["gather.bias"]
    for layer in ("first", "second"):
        for side in ("ih", "hh"):
            yield saved[f"{layer}.weight_{side}_l0"], saved[f"{layer}.bias_{side}_l0"]
    by_channel = torch.arange(BANDS * CONTEXT).view(BANDS, CONTEXT).T.flatten()
    yield saved["scatter.weight"][by_channel], saved["scatter.bias"][by_channel]
    yield saved["decode.weight"], saved["decode.bias"]
    yield saved["refine.weight"], torch.zeros(1)


def model_file(saved: dict[str, Tensor]) -> bytes:
    payload = bytearray()
    for weight, bias in _layers(saved):
        for row, scale, offset in zip(*quantise(weight), bias, strict=True):
            payload += struct.pack("<ff", scale.item(), offset.item()) + row.to(torch.int8).numpy().tobytes()
    body = MAGIC + struct.pack("<II", VERSION, len(payload) + 20) + payload
    return body + struct.pack("<I", zlib.crc32(body))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    arguments.model.write_bytes(model_file(torch.load(arguments.checkpoint)["network"]))


if __name__ == "__main__":
    main()
