"""One step of training, from mixing a batch to moving the weights. A GPU records it once and replays it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from batches import LEAD, Batch, Batcher
from feeds import Pieces, WholeClips
from loss import Loss
from mixtures import Mixer
from model import Model
from optimiser import Soap
from quantisation import integer_weights
from refiner import LOOKAHEAD

VOICE_WEIGHT = 0.2
WEIGHT_DECAY = 0.02


class Step:
    """The caller sets rate and reads mean_terms; both stay where they are in memory."""

    def __init__(self, model: Model, mixer: Mixer, term_weights: list[float], paces: Model) -> None:
        self.device = mixer.hz.device
        self.on_gpu = self.device.type == "cuda"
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
        self.feed = (
            WholeClips(self.new_batch, model, mixer.clips) if self.on_gpu else Pieces(self.new_batch, model)
        )
        model.compile(dynamic=False)
        for part in (mixer, self.batcher, self.loss):
            part.compile_parts()

    def new_batch(self) -> Batch:
        batch: Batch = self.batcher(*self.mixer())
        return batch

    def terms(self, batch: Batch, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The small model's terms, the large model's, and that of the speech probability."""
        with torch.autocast(self.device.type, torch.bfloat16, self.on_gpu, cache_enabled=False):
            answers, state = self.model(batch.features, batch.present, state)
        now, delayed = slice(LEAD, None), slice(LEAD - LOOKAHEAD, -LOOKAHEAD)
        return torch.cat([
            self.loss(answers.small_log_xi, None, batch.noisy[:, now], batch.target[:, now], batch.top[:, now]),
            self.loss(answers.large_log_xi, answers.taps, batch.noisy, batch.target[:, delayed], batch.top[:, delayed]),
            functional.binary_cross_entropy_with_logits(answers.log_odds, batch.speaking)[None],
        ]), state  # fmt: skip

    def _run(self, quantised: bool) -> None:
        with integer_weights(self.model, quantised):
            terms, state = self.terms(*self.feed.take())
            gradients = iter(torch.autograd.grad(terms @ self.weights, list(self.model.parameters())))
        for optimiser, part in zip(self.optimisers, self.parts, strict=True):
            optimiser([next(gradients) for _ in part], self.rate)
        self.feed.keep(state)
        self.mean_terms.lerp_(terms.detach().nan_to_num(0), 0.01)

    def prepared(self, quantised: bool) -> Callable[[], None]:
        if not self.on_gpu:
            return lambda: self._run(quantised)
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(2):  # compiling and planning cannot be recorded
                self._run(quantised)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._run(quantised)
        return graph.replay
