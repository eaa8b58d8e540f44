"""One step of training, from mixing a batch to moving the weights. A GPU records it once and replays it."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from batches import LEAD, Batch, Batcher
from loss import Loss
from mixtures import Mixer
from model import Model
from optimiser import Soap
from quantisation import integer_weights
from refiner import LOOKAHEAD

CARRIED_STATE_SHARE = 0.3
RECENT_BATCHES = 60
FRESH_SHARE = 0.35
VOICE_WEIGHT = 0.1
WEIGHT_DECAY = 0.02


class Step:
    """The caller sets rate and reads mean_terms; both stay where they are in memory."""

    def __init__(self, model: Model, mixer: Mixer, term_weights: list[float], paces: Model) -> None:
        self.device = mixer.hz.device
        self.model, self.mixer = model.to(self.device), mixer
        self.batcher, self.loss = Batcher().to(self.device), Loss().to(self.device)
        self.parts = [list(part.parameters()) for part in (model.small, model.refiner)]
        own_paces = (part.to(self.device).parameters() for part in (paces.small, paces.refiner))
        self.optimisers = nn.ModuleList(
            Soap(*pair, WEIGHT_DECAY) for pair in zip(self.parts, own_paces, strict=True)
        ).to(self.device)
        self.weights = torch.tensor([*term_weights, VOICE_WEIGHT], device=self.device)
        self.mean_terms = torch.zeros_like(self.weights)
        self.rate = torch.zeros((), device=self.device)
        self.state = model.initial_state(mixer.clips)
        self.recent: deque[Batch] = deque(maxlen=RECENT_BATCHES)
        model.compile(dynamic=False)
        for part in (mixer, self.batcher, self.loss):
            part.compile_parts()

    def _next_batch(self) -> Batch:
        """On a CPU, making a batch costs about as much as learning from it, so most are made of recent clips."""
        if self.device.type == "cuda":
            return self.batcher(*self.mixer())
        if len(self.recent) < RECENT_BATCHES or torch.rand(()) < FRESH_SHARE:
            self.recent.append(self.batcher(*self.mixer()))
            return self.recent[-1]
        picked = enumerate(torch.randint(RECENT_BATCHES, [self.mixer.clips]).tolist())
        clips = [[part[clip] for part in self.recent[batch]] for clip, batch in picked]
        return Batch(*map(torch.stack, zip(*clips, strict=True)))

    def terms(self, batch: Batch, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The small model's terms, the large model's, and that of the speech probability."""
        with torch.autocast(
            self.device.type, torch.bfloat16, self.device.type == "cuda", cache_enabled=False
        ):
            answers, state = self.model(batch.features, batch.present, state)
        now, delayed = slice(LEAD, None), slice(LEAD - LOOKAHEAD, -LOOKAHEAD)
        return torch.cat([
            self.loss(answers.small_log_xi, None, batch.noisy[:, now], batch.target[:, now], batch.top[:, now]),
            self.loss(answers.large_log_xi, answers.taps, batch.noisy, batch.target[:, delayed], batch.top[:, delayed]),
            functional.binary_cross_entropy_with_logits(answers.log_odds, batch.speaking)[None],
        ]), state  # fmt: skip

    def _run(self, quantised: bool) -> None:
        # State carried into a new clip teaches recovery from a change of scene, and keeps long runs stable.
        carried = torch.rand(self.mixer.clips, 1, 1, device=self.device) < CARRIED_STATE_SHARE
        with integer_weights(self.model, quantised):
            terms, state = self.terms(self._next_batch(), [(x * carried).nan_to_num(0) for x in self.state])
            gradients = iter(torch.autograd.grad(terms @ self.weights, list(self.model.parameters())))
        for optimiser, part in zip(self.optimisers, self.parts, strict=True):
            optimiser([next(gradients) for _ in part], self.rate)
        for kept, new in zip(self.state, state, strict=True):
            kept.copy_(new)
        self.mean_terms.lerp_(terms.detach().nan_to_num(0), 0.01)

    def prepared(self, quantised: bool) -> Callable[[], None]:
        if self.device.type != "cuda":
            return lambda: self._run(quantised)
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(2):  # compiling and planning cannot be recorded
                self._run(quantised)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._run(quantised)
        return graph.replay
