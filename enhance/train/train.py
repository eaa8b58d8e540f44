"""Trains the small and the large model together. Run it again with the same --out to resume."""

import argparse
import json
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

import model_file
from batches import Batch
from corpus import Corpus
from loss import Loss
from mixtures import Mixer
from model import Model
from optimiser import follow_eigenvectors
from sources import Corpora, Sources
from step import Step

TERM_WEIGHTS = {
    "small": [1.2, 0.35, 4.2, 0.32, 0.025, 0.3, 0.3],
    "large": [2, 0.35, 3.8, 0.3, 0.1, 0.25, 0.35],
}
SOURCES_AT_ONCE = 4
SOURCES_AHEAD = 256
MOST_FETCHES_PER_STEP = 4
WARM_UP_STEPS = 200
DECAYING_SHARE = 0.7
QUANTISED_SHARE = 0.1
STEPS_PER_BASIS = 150
HELD_OUT_BATCHES = 4
REPORTS = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    folders = partial(parser.add_argument, type=Path, nargs="+")
    folders("--speech", required=True, help="folders of clean speech, a speaker per file")
    folders("--noise", required=True, help="folders of noise and music")
    folders("--voices", help="folders of shouts, cries, laughter and singing, which are kept like speech")
    folders("--rooms", help="folders of impulse responses")
    parser.add_argument("--out", type=Path, required=True, help="folder for the checkpoint and the scores")
    parser.add_argument("--cache", type=Path, help="folder for decoded audio; OUT/cache if not given")
    parser.add_argument("--start", type=Path, help="model file to adapt; random weights if not given")
    parser.add_argument(
        "--steps", type=int, default=60000, help="the learning rate falls to nothing over these"
    )
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="or over this time, if that ends sooner"
    )
    parser.add_argument(
        "--clips", type=int, help="mixed at once, and on a GPU a step's; 72 there and 4 on a CPU"
    )
    parser.add_argument("--rate", type=float, default=3e-3, help="the peak learning rate")
    parser.add_argument(
        "--fresh-rate", type=float, help="the rate for what --start lacks, if it is to differ"
    )
    parser.add_argument(
        "--blocks", default="gwggwg", help="the refiner's: g for a group block, w for a wide one"
    )
    parser.add_argument("--width", type=int, default=96, help="the refiner's channels, a multiple of 16")
    for size, weights in TERM_WEIGHTS.items():
        parser.add_argument(
            f"--{size}-terms",
            type=float,
            nargs=len(Loss.NAMES),
            default=weights,
            help=f"loss weights: {', '.join(Loss.NAMES)}",
        )
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def load_corpora(arguments: argparse.Namespace) -> tuple[Corpora, Corpora]:
    """For training, and held out."""
    cache = arguments.cache or arguments.out / "cache"
    voices, rooms = (
        folders and Corpus(folders, cache, None) for folders in (arguments.voices, arguments.rooms)
    )
    training, held_out = (
        Corpora(
            Corpus(arguments.speech, cache, held, is_speech=True),
            voices,
            Corpus(arguments.noise, cache, held),
            rooms,
        )
        for held in (False, True)
    )
    return training, held_out


@torch.no_grad()
def starting_model(arguments: argparse.Namespace) -> tuple[Model, Model]:
    """Also each weight's factor on the learning rate, in the same shape."""
    shape = arguments.blocks, arguments.width
    model = model_file.read(arguments.start, *shape) if arguments.start else Model(*shape)
    paces = Model(*model.shape).requires_grad_(False)
    for pace in paces.parameters():
        pace.fill_((arguments.fresh_rate or arguments.rate) / arguments.rate)
    for pace in model_file.stored_parts(arguments.start, paces) if arguments.start else []:
        pace.fill_(1)
    return model, paces


def made_by_workers(corpora: Corpora, seed: int, indices: range) -> Iterator[tuple[Tensor, ...]]:
    workers = max((os.cpu_count() or 1) - 2, 1)
    sources = Sources(corpora, seed, SOURCES_AT_ONCE)
    return iter(
        DataLoader(sources, None, sampler=indices, num_workers=workers, pin_memory=torch.cuda.is_available())
    )


class Supply:
    """Fetches sources ahead in a thread, so that a step never waits for them."""

    def __init__(self, items: Iterator[tuple[Tensor, ...]]) -> None:
        self.items, self.thread = items, ThreadPoolExecutor(1)
        self.coming = deque(self.thread.submit(next, items) for _ in range(SOURCES_AHEAD))

    def take(self) -> tuple[Tensor, ...]:
        self.coming.append(self.thread.submit(next, self.items))
        return self.coming.popleft().result()

    def ready(self, most: int) -> Iterator[tuple[Tensor, ...]]:
        return (self.take() for _ in range(most) if self.coming[0].done())


def held_out_batches(step: Step, corpora: Corpora) -> list[Batch]:
    """The same in every run, of speakers and noises that training never sees."""
    for sources in made_by_workers(corpora, 0, range(len(step.mixer.voices) // SOURCES_AT_ONCE)):
        step.mixer.add(sources)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return [step.new_batch() for _ in range(HELD_OUT_BATCHES)]


def report(step: Step, held_out: list[Batch], progress: dict[str, float], out: Path) -> None:
    """Saves everything, and prints the loss's terms."""
    checkpoint = {"shape": step.model.shape, "model": step.model.state_dict(), "progress": progress}
    torch.save(checkpoint | {"optimisers": step.optimisers.state_dict()}, out / "partial.pt")
    (out / "partial.pt").rename(out / "latest.pt")
    state = step.model.initial_state(step.mixer.clips)
    unseen = torch.stack([step.terms(batch, state)[0].detach() for batch in held_out]).mean(0)
    terms = {
        name: [round(x, 4) for x in row.tolist()]
        for name, row in (("training", step.mean_terms), ("held out", unseen))
    }
    line = json.dumps(
        {name: round(x) for name, x in progress.items()} | {"sources": step.mixer.added} | terms
    )
    print(line, flush=True)
    with (out / "scores.jsonl").open("a") as scores:
        print(line, file=scores)


def main() -> None:
    arguments = parse_arguments()
    torch.manual_seed(arguments.seed)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    arguments.out.mkdir(parents=True, exist_ok=True)
    training, unseen = load_corpora(arguments)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    clips = arguments.clips or (72 if device.type == "cuda" else 4)
    with device:
        mixer = Mixer(8 * SOURCES_AT_ONCE * clips, clips)
    model, paces = starting_model(arguments)
    step = Step(model, mixer, arguments.small_terms + arguments.large_terms, paces)
    progress = {"steps": 0.0, "seconds": 0.0}
    if (arguments.out / "latest.pt").exists():
        checkpoint = torch.load(arguments.out / "latest.pt", device)
        model.load_state_dict(checkpoint["model"])
        step.optimisers.load_state_dict(checkpoint["optimisers"])
        progress = checkpoint["progress"]

    held_out = held_out_batches(step, unseen)
    supply = Supply(made_by_workers(training, arguments.seed, range(int(progress["steps"]) << 8, 1 << 40)))
    for _ in range(len(mixer.voices) // SOURCES_AT_ONCE):
        mixer.add(supply.take())
    run, quantised, reports = step.prepared(False), False, 0
    started, first_step = time.monotonic() - progress["seconds"], progress["steps"]
    while (
        remaining := 1
        - max(progress["steps"] / arguments.steps, progress["seconds"] / 60 / arguments.minutes)
    ) > 0:
        if remaining < QUANTISED_SHARE and not quantised:
            run, quantised = step.prepared(True), True
        for sources in supply.ready(min(math.ceil(clips / SOURCES_AT_ONCE), MOST_FETCHES_PER_STEP)):
            mixer.add(sources)
        share = min((progress["steps"] - first_step) / WARM_UP_STEPS, 1, 0.005 + remaining / DECAYING_SHARE)
        step.rate.fill_(share * arguments.rate)
        run()
        progress = {"steps": progress["steps"] + 1, "seconds": time.monotonic() - started}
        if progress["steps"] % (10 if progress["steps"] < STEPS_PER_BASIS else STEPS_PER_BASIS) == 0:
            follow_eigenvectors(step.optimisers)
        if int((1 - remaining) * REPORTS) > reports:
            reports = int((1 - remaining) * REPORTS)
            report(step, held_out, progress, arguments.out)
    supply.thread.shutdown(cancel_futures=True)
    report(step, held_out, progress, arguments.out)


if __name__ == "__main__":
    main()
