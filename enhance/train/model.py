"""Both models as one module: the large one is the small one and a refiner."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from network import WIDTH, Network
from refiner import Refiner


class Answers(NamedTuple):
    """Each is [clips, frames, ...]. The large model's are for the refiner's LOOKAHEAD frames earlier."""

    small_log_xi: Tensor
    log_odds: Tensor
    large_log_xi: Tensor
    taps: Tensor


class Model(nn.Module):
    def __init__(self, blocks: str, width: int) -> None:
        super().__init__()
        self.shape = blocks, width
        self.small = Network()
        self.refiner = Refiner(blocks, width, WIDTH)

    def initial_state(self, clips: int) -> list[Tensor]:
        """Each part has the clips on its first axis."""
        device = self.small.voice.weight.device
        return [
            part.to(device) for part in self.small.initial_state(clips) + self.refiner.initial_state(clips)
        ]

    def forward(self, features: Tensor, present: Tensor, state: list[Tensor]) -> tuple[Answers, list[Tensor]]:
        """features is [clips, frames, bands, features]. The refiner's loss does not reach the small model."""
        log_xi, log_odds, summary, small_state = self.small(features, present, state[:2])
        revised, taps, refiner_state = self.refiner(
            features, log_xi.detach(), summary.detach(), present, state[2:]
        )
        answers = Answers(_top_held(log_xi, present), log_odds, _top_held(revised, present), taps)
        return answers, [part.detach() for part in small_state + refiner_state]


def _top_held(log_xi: Tensor, present: Tensor) -> Tensor:
    """As in the library, a rate's top band answers for the few bins above it."""
    top = present - functional.pad(present[:, 1:], (0, 1))
    return log_xi * present[:, None] + (log_xi * top[:, None]).sum(-1, keepdim=True) * (1 - present[:, None])
