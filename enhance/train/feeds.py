"""What a step learns from: whole clips on a GPU, and short pieces of many clips on a CPU."""

from collections.abc import Callable

import torch
from torch import Tensor

from batches import LEAD, Batch
from loss import PIECE_FRAMES
from model import Model

# State carried into a new clip teaches recovery from a change of scene, and keeps long runs stable.
CARRIED_STATE_SHARE = 0.3
PIECES_PER_STEP = 24
LANES = 4 * PIECES_PER_STEP


class WholeClips:
    """New mixtures in every step. Nothing here waits for the CPU, so a GPU can replay it."""

    def __init__(self, make_batch: Callable[[], Batch], model: Model, clips: int) -> None:
        self.make_batch, self.state = make_batch, model.initial_state(clips)

    def take(self) -> tuple[Batch, list[Tensor]]:
        carried = torch.rand_like(self.state[0][:, :1, :1]) < CARRIED_STATE_SHARE
        return self.make_batch(), [(part * carried).nan_to_num(0) for part in self.state]

    def keep(self, state: list[Tensor]) -> None:
        for kept, new in zip(self.state, state, strict=True):
            kept.copy_(new)


class Pieces:
    """A CPU affords few frames in a step, and they teach most if they come from many scenes.

    Each lane plays one clip through, a piece at a time, and holds the model's state in between.
    """

    def __init__(self, make_batch: Callable[[], Batch], model: Model) -> None:
        self.make_batch, self.state = make_batch, model.initial_state(LANES)
        self.waiting: list[tuple[Tensor, ...]] = []
        self.lanes: list[list[Batch]] = [[] for _ in range(LANES)]
        self.taken = torch.arange(0)

    def _next_clip(self) -> list[Batch]:
        """Its pieces."""
        self.waiting = self.waiting or list(zip(*self.make_batch(), strict=True))
        present, features, speaking, *led = self.waiting.pop()
        spans = ((start, start + PIECE_FRAMES) for start in range(0, len(features), PIECE_FRAMES))
        return [
            Batch(present, features[a:b], speaking[a:b], *(x[a : LEAD + b] for x in led)) for a, b in spans
        ]

    def take(self) -> tuple[Batch, list[Tensor]]:
        self.taken = torch.randperm(LANES)[:PIECES_PER_STEP]
        pieces = []
        for lane in self.taken.tolist():
            if not self.lanes[lane]:
                self.lanes[lane] = self._next_clip()
                if torch.rand(()) >= CARRIED_STATE_SHARE:
                    for part in self.state:
                        part[lane] = 0
            pieces.append(self.lanes[lane].pop(0))
        batch = Batch(*map(torch.stack, zip(*pieces, strict=True)))
        return batch, [part[self.taken].nan_to_num(0) for part in self.state]

    def keep(self, state: list[Tensor]) -> None:
        for kept, new in zip(self.state, state, strict=True):
            kept[self.taken] = new
