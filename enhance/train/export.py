"""Writes a checkpoint's small or large model as a model file."""

import argparse
from pathlib import Path

import torch

import model_file
from model import Model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--large", action="store_true", help="write the large model instead of the small one")
    arguments = parser.parse_args()
    checkpoint = torch.load(arguments.checkpoint, "cpu")
    model = Model(*checkpoint["shape"])
    model.load_state_dict(checkpoint["model"])
    model_file.write(model, arguments.model, arguments.large)


if __name__ == "__main__":
    main()
