"""Writes a checkpoint as a model file, for the element's model-location property."""

import argparse
from pathlib import Path

import torch

import model_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    model_file.write(torch.load(arguments.checkpoint)["network"], arguments.model)


if __name__ == "__main__":
    main()
