"""Trains the a priori SNR network. Run it again with the same --out to resume."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

import loss
import model_file
import validation
from batches import CLIPS, Batch, Batches, stream
from corpus import Corpus
from mixtures import Mixer
from network import Network, as_shipped
from optimiser import Soap

CHUNK_FRAMES = 100
CHUNKS_PER_CLIP = 4
CARRIED_STATE_SHARE = 0.3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--speech", type=Path, nargs="+", required=True, help="folders of clean speech, a speaker per file"
    )
    parser.add_argument("--noise", type=Path, nargs="+", required=True, help="folders of noise")
    parser.add_argument("--out", type=Path, required=True, help="folder for checkpoints and scores")
    parser.add_argument("--cache", type=Path, help="folder for decoded audio; OUT/cache if not given")
    parser.add_argument("--start", type=Path, help="model file to adapt; random weights if not given")
    parser.add_argument("--steps", type=int, default=140000, help="each takes 32 s of audio")
    parser.add_argument("--rate", type=float, default=3.5e-3, help="peak learning rate")
    parser.add_argument(
        "--terms",
        type=float,
        nargs=4,
        default=[1, 0.35, 3.2, 0.3],
        help="loss weights: spectral, waveform, envelope, disturbance",
    )
    parser.add_argument("--reuse", type=int, default=3, help="mean number of times each mixture is used")
    parser.add_argument("--every", type=int, default=10000, help="steps between scored checkpoints")
    parser.add_argument(
        "--bfloat16", action="store_true", help="faster only on a CPU with instructions for it"
    )
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


@contextmanager
def integer_weights(network: Network, enabled: bool) -> Iterator[None]:
    """Gradients taken inside see the weights as they will ship, and then move the exact ones."""
    exact = [(p, p.detach().clone()) for p in network.parameters() if enabled and p.dim() > 1]
    for parameter, value in exact:
        parameter.data.copy_(as_shipped(value))
    yield
    for parameter, value in exact:
        parameter.data.copy_(value)


def chunks(batches: Iterator[Batch]) -> Iterator[tuple[int, bool, Tensor, Tensor]]:
    """Takes turns between several batches, so that successive steps see different clips."""
    lanes = [next(batches) for _ in range(CHUNKS_PER_CLIP)]
    while True:
        for turn in range(CHUNKS_PER_CLIP):
            for lane in range(CHUNKS_PER_CLIP):
                start = (turn + lane) % CHUNKS_PER_CLIP * CHUNK_FRAMES
                if start == 0:
                    lanes[lane] = next(batches)
                features, target = lanes[lane]
                yield (
                    lane,
                    start == 0,
                    features[start : start + CHUNK_FRAMES],
                    target[:, start : start + CHUNK_FRAMES],
                )


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)
    arguments.out.mkdir(parents=True, exist_ok=True)
    cache = arguments.cache or arguments.out / "cache"
    training, held_out = (
        Mixer(Corpus(arguments.speech, cache, held), Corpus(arguments.noise, cache, held))
        for held in (False, True)
    )

    network = model_file.read(arguments.start) if arguments.start else Network()
    optimiser = Soap(network.parameters(), weight_decay=0.03)
    latest, done = arguments.out / "latest.pt", 0
    if latest.exists():
        saved = torch.load(latest)
        network.load_state_dict(saved["network"])
        optimiser.state, done = saved["optimiser"], saved["step"]

    terms_of = torch.compile(loss.terms, dynamic=False)
    states = [network.initial_state(CLIPS) for _ in range(CHUNKS_PER_CLIP)]
    source = chunks(stream(Batches(training, arguments.seed), done, arguments.reuse))
    average = torch.zeros(4)
    for step in tqdm(
        range(done + 1, arguments.steps + 1), initial=done, total=arguments.steps, mininterval=5
    ):
        lane, new_clip, features, target = next(source)
        if new_clip:
            # State carried into a new clip teaches recovery from a change of scene, and keeps long runs stable.
            states[lane] *= torch.rand(CLIPS, 1) < CARRIED_STATE_SHARE
        remaining = 1 - step / arguments.steps
        with integer_weights(network, remaining < 0.1):
            with torch.autocast("cpu", torch.bfloat16, enabled=arguments.bfloat16):
                log_xi, state = network(features, states[lane])
            terms = terms_of(log_xi, target.float())
            (terms @ torch.tensor(arguments.terms).float()).backward()
        states[lane] = state.detach()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step(arguments.rate * min(step / 200, 1, 0.005 + remaining / 0.8))
        average.lerp_(terms.detach(), max(0.002, 1 / (step - done)))

        if step % 1000 == 0 or step == arguments.steps:
            torch.save(
                {"network": network.state_dict(), "optimiser": optimiser.state, "step": step},
                latest.with_suffix(".partial"),
            )
            latest.with_suffix(".partial").rename(latest)
        if step % arguments.every == 0 or step == arguments.steps:
            torch.save({"network": network.state_dict()}, arguments.out / f"step-{step}.pt")
            line = json.dumps(
                {"step": step, "terms": [round(t, 4) for t in average.tolist()]}
                | validation.score(network, held_out, 120)
            )
            tqdm.write(line)
            with (arguments.out / "scores.jsonl").open("a") as scores:
                print(line, file=scores)


if __name__ == "__main__":
    main()
