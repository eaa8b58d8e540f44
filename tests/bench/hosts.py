"""Each model and the statistical path, through each host. Prints Markdown tables.

A cell is microseconds of CPU for 10 ms of audio, with the stream's start counted. The first stream
in a process also builds tables, and that time is printed apart. The command runs as a whole process
on a 16-bit WAV file, and has no buffer size.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

BUILD = Path(os.environ.get("SPEECHENHANCE_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path.insert(0, str(BUILD / "enhance/hosts/python"))
import speechenhance  # noqa: E402

SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0920.wav")
PATHS = {"small": "model=small", "large": "model=large", "statistical": "snr-estimator=decision-directed"}
C_HOSTS = ("Library", "Element", "Plugin")
HOSTS = (*C_HOSTS, "Python", "Command")
ROUNDS = 5


@dataclass(frozen=True)
class Case:
    rate: int = 48000
    channels: int = 1
    buffer_ms: float = 100
    seconds: float = 20

    @property
    def block(self) -> int:
        return round(self.rate * self.buffer_ms / 1000)


CASES = {
    "rates": [Case(rate) for rate in (8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000, 192000)],
    "channels": [Case(channels=channels, seconds=10) for channels in (2, 3, 6, 8)],
    "buffers": [Case(buffer_ms=ms) for ms in (0.5, 2.5, 10, 20000)],
    "lengths": [Case(seconds=seconds) for seconds in (0.1, 1, 300)],
}


def recording(speech: Path, case: Case) -> NDArray[np.float32]:
    """One voice in every channel, and in each a noise of its own."""
    source = ["-stream_loop", "-1", "-i", str(speech), "-t", str(case.seconds), "-ar", str(case.rate)]
    raw = subprocess.check_output(["ffmpeg", "-v", "error", *source, "-ac", "1", "-f", "f32le", "-"])
    voice = np.frombuffer(raw, "<f4")
    noise = np.random.default_rng(0).normal(0, 0.01, (len(voice), case.channels))
    return (np.outer(voice, np.linspace(1, 0.5, case.channels)) + noise).astype(np.float32)


def in_python(audio: NDArray[np.float32], case: Case, setting: str) -> float:
    name, value = setting.replace("-", "_", 1).split("=")
    blocks = np.split(audio, range(case.block, len(audio), case.block))
    start = time.thread_time()
    if len(blocks) == 1:
        speechenhance.enhance(audio, case.rate, **{name: value})
    else:
        enhancer = speechenhance.Enhancer(case.rate, case.channels, **{name: value})
        for block in blocks:
            enhancer.process(block)
    return time.thread_time() - start


def in_c(host: str, case: Case, setting: str, folder: Path) -> tuple[float, float]:
    """The time of the process's first start, and that of the stream."""
    job = [host.lower(), "in.raw", str(case.rate), str(case.channels), str(case.block), setting]
    first, stream = subprocess.check_output([BUILD / "tests/bench/bench-host", *job], cwd=folder).split()
    return float(first), float(stream)


def print_first_starts(setting: str, folder: Path) -> None:
    np.zeros(1, np.float32).tofile(folder / "in.raw")
    print()
    for host in C_HOSTS:
        seconds = min(in_c(host, Case(), setting, folder)[0] for _ in range(ROUNDS))
        print(f"{host}: {seconds * 1000:.1f} ms for the first start in a process, at 48 kHz")


def in_command(setting: str, folder: Path) -> float:
    arguments = ["-qf", "--everywhere", "-s", "model=small", "-s", setting, "in.wav", "out.wav"]
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([BUILD / "enhance/hosts/command/speech-enhance", *arguments], cwd=folder, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def in_each_host(audio: NDArray[np.float32], case: Case, setting: str, folder: Path) -> list[float]:
    """The hosts take turns, so that a busy spell does not fall on one alone."""
    audio.tofile(folder / "in.raw")
    soundfile.write(folder / "in.wav", audio, case.rate, "PCM_16")
    rounds = [
        [
            *(in_c(host, case, setting, folder)[1] for host in C_HOSTS),
            in_python(audio, case, setting),
            in_command(setting, folder),
        ]
        for _ in range(ROUNDS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--path", action="append", choices=PATHS, help="may be repeated; all by default")
    parser.add_argument("--cases", action="append", choices=CASES, help="may be repeated; all by default")
    parser.add_argument("--audio", type=Path, default=SPEECH, help="speech to loop")
    arguments = parser.parse_args()
    cases = [case for name in arguments.cases or CASES for case in CASES[name]]
    titles = ["Rate, Hz", "Channels", "Buffer, ms", "Length, s", *(f"{host}, µs" for host in HOSTS)]
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.path or PATHS:
            print(f"\n{path}\n\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
            for case in cases:
                times = in_each_host(recording(arguments.audio, case), case, PATHS[path], Path(folder))
                cells = [f"{value:g}" for value in (case.rate, case.channels, case.buffer_ms, case.seconds)]
                cells += [f"{seconds / case.seconds * 1e4:.2f}" for seconds in times]
                print(f"| {' | '.join(cells)} |", flush=True)
            print_first_starts(PATHS[path], Path(folder))


if __name__ == "__main__":
    main()
