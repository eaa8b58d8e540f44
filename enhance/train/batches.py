"""Turns mixtures into training batches, and uses each a few times from a bounded pool."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

import frontend
import loss
from mixtures import Mixer

CLIPS = 32
POOL = 96

Batch = tuple[Tensor, Tensor]  # features [frames, clips, ...] and targets [kind, frames, clips, bands]


class Batches(Dataset[Batch]):
    """Batch n depends only on the seed and n."""

    def __init__(self, mixer: Mixer, seed: int) -> None:
        self.mixer = mixer
        self.seed = seed

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self.seed, index])
        noisy_spectra, targets = [], []
        for _ in range(CLIPS):
            speech, noisy = frontend.spectra(
                torch.from_numpy(np.stack(self.mixer.mix(rng), dtype=np.float32))
            )[:, None]
            power = frontend.power_of(noisy).sum((0, 1))
            if power[132:].sum() < 1e-3 * power.sum() and rng.random() < 0.6:
                # Audio sampled at 8 kHz has nothing at all above 4 kHz.
                speech[..., 129:] = noisy[..., 129:] = 0
            noisy_spectra.append(noisy)
            targets.append(loss.targets(speech, noisy)[:, 0].half().clamp(-6e4, 6e4))
        return frontend.features(torch.cat(noisy_spectra)).transpose(0, 1).contiguous(), torch.stack(
            targets, 2
        )


def stream(batches: Batches, first: int, reuse: int) -> Iterator[Batch]:
    """Yields each new batch, then reuse - 1 recent ones: making a batch costs as much as learning from it."""
    rng = np.random.default_rng([batches.seed, first, 1])
    pool: deque[Batch] = deque(maxlen=POOL)
    for features, target in DataLoader(
        batches, None, sampler=range(first, 1 << 30), num_workers=1, prefetch_factor=4
    ):
        pool.append((features.clone(), target.clone()))
        yield pool[-1]
        for _ in range(reuse - 1):
            yield pool[rng.integers(len(pool))]
