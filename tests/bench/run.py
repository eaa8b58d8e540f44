#!/usr/bin/env python3
"""CPU time through gst-launch, beside the peers. Prints Markdown tables."""

import argparse
import functools
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from importlib import import_module
from pathlib import Path

BUILD = Path(os.environ.get("SPEECHENHANCE_BUILD", Path(__file__).resolve().parents[2] / "build"))
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0890.wav")
WEBRTCDSP = "webrtcdsp echo-cancel=false gain-control=false high-pass-filter=false"
STATISTICAL = "snr-estimator=decision-directed max-attenuation=15"
ESTIMATORS = (
    "wbeta-sa wiener mmse-stsa lsa beta-sa we cosh wcosh gwsa robust-mmse spectral-subtraction multidim"
)
ADDED_TIME = "µs per 10 ms; times faster than webrtcdsp"
PATHS = {"Statistical": STATISTICAL, "Small": "model=small", "Large": "model=large"}
REPEATS = 5
# Columns for the CPU's best kernels and, where those are wider, for what most users have.
ISAS = ("", "avx2") if "avx512_vnni" in Path("/proc/cpuinfo").read_text() else ("",)
HELD = ["held to AVX2"] * (len(ISAS) - 1)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def cpu_seconds(command: list[str], folder: Path, isa: str = "") -> float:
    environment = os.environ | {"GST_PLUGIN_PATH": str(BUILD / "gst"), "SPEECHENHANCE_ISA": isa}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


class Bench:
    def __init__(self, audio: Path, folder: Path) -> None:
        self.audio = audio.resolve()
        self.folder = folder

    def file(self, seconds: float, rate: int, kind: str = "wav") -> str:
        """The audio, looped, with pink noise added, as 16-bit mono."""
        name = f"{seconds}-{rate}.{kind}"
        if not (self.folder / name).exists():
            mix = f"anoisesrc=c=pink:a=0.05:seed=1:r={rate}[n];[0]aresample={rate}[s];[s][n]amix=normalize=0"
            output = (
                f"-filter_complex {mix} -ac 1 -t {seconds} -f {'wav' if kind == 'wav' else 's16le'} {name}"
            )
            source = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", str(self.audio)]
            subprocess.run([*source, *output.split()], cwd=self.folder, check=True)
        return name

    def in_turns(self, source: str, elements: list[tuple[str, str]]) -> list[float]:
        """The least CPU time of each element and instruction set. Turns keep a slow spell from hitting just one."""
        commands = [
            (f"gst-launch-1.0 -q {source} ! {element} ! fakesink".split(), isa) for element, isa in elements
        ]
        rounds = [
            [cpu_seconds(command, self.folder, isa) for command, isa in commands] for _ in range(REPEATS)
        ]
        return [min(times) for times in zip(*rounds, strict=True)]

    def headline(self) -> None:
        print_header(
            "600 s, whole gst-launch", "webrtcdsp", *(title for name in PATHS for title in (name, *HELD))
        )
        for rate in (8000, 16000, 48000):
            source = f"filesrc location={self.file(600, rate)} ! wavparse"
            paths = [(f"speechenhance {p}", isa) for p in PATHS.values() for isa in ISAS]
            peer, *ours = self.in_turns(source, [(WEBRTCDSP, ""), *paths])
            print_row(f"{rate // 1000} kHz", f"{peer:.3f} s", *(f"{t:.3f} s, {peer / t:.2f}x" for t in ours))

    def messages(self) -> None:
        print_header("600 s, whole gst-launch", "Small", "With post-messages=true")
        for rate in (16000, 48000):
            source = f"filesrc location={self.file(600, rate)} ! wavparse"
            plain, posting = self.in_turns(
                source, [(f"speechenhance post-messages={posts}", "") for posts in ("false", "true")]
            )
            print_row(f"{rate // 1000} kHz", f"{plain:.3f} s", f"{posting:.3f} s, {posting / plain - 1:+.0%}")

    def added(self, elements: list[str], rate: int, isa: str = "") -> list[float]:
        """Microseconds for 10 ms of audio in buffers of 100 ms, over the same pipeline with identity."""
        source = (
            f"filesrc blocksize={rate // 5} location={self.file(200, rate, 'raw')}"
            f" ! rawaudioparse pcm-format=s16le sample-rate={rate} num-channels=1"
        )
        base, *times = self.in_turns(source, [(element, isa) for element in ("identity", *elements)])
        return [(seconds - base) / 200 * 1e4 for seconds in times]

    def methods(self) -> None:
        settings = [f"{STATISTICAL} estimator={name}" for name in ESTIMATORS.split()]
        settings += [
            "",
            f"{STATISTICAL} beta-mode=adaptive",
            "snr-estimator=two-step",
            "zero-padding=true",
            "post-messages=true",
        ]
        settings += [f"noise-estimator={name}" for name in ("vad", "initial", "profile learn-noise=true")]
        settings += [
            f"@preset={name}"
            for name in ("voip", "low-latency", "broadcast", "studio", "music", "speech-recognition")
        ]
        print_header(ADDED_TIME, "16 kHz", "48 kHz")
        elements = [WEBRTCDSP, *(f"speechenhance {setting}" for setting in settings)]
        peers, *rows = zip(*(self.added(elements, rate) for rate in (16000, 48000)), strict=True)
        for setting, row in zip(settings, rows, strict=True):
            name = setting.replace(STATISTICAL, "statistical,") or "default"
            print_row(
                name, *(f"{ours:.2f}; {peer / ours:.1f}x" for ours, peer in zip(row, peers, strict=True))
            )

    def peers(self) -> None:
        """RNNoise and DeepFilterNet3 run in this process, which needs the packages of the evaluation."""
        sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "quality"))
        systems, numpy = import_module("systems"), import_module("numpy")
        elements = [WEBRTCDSP, *(f"speechenhance {p}" for p in PATHS.values())]
        times = dict(zip(["webrtcdsp", *PATHS], self.added(elements, 48000, ISAS[-1]), strict=True))
        audio = numpy.fromfile(self.folder / self.file(30, 48000, "raw"), "<i2").astype("f") / 32768
        for peer in (systems.rnnoise, systems.deepfilternet3):
            rounds = timeit.repeat(
                functools.partial(peer, audio), timer=time.process_time, repeat=REPEATS, number=1
            )
            times[peer.__name__] = min(rounds) / 30 * 1e4
        print_header("48 kHz, AVX2", ADDED_TIME)
        for name, microseconds in times.items():
            print_row(name, f"{microseconds:.1f}; {times['webrtcdsp'] / microseconds:.2f}x")


def main() -> None:
    tables = ["headline", "messages", "peers", "methods"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=tables, help="may be repeated; all by default")
    parser.add_argument("--audio", type=Path, default=SPEECH, help="speech to loop")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.audio, Path(folder))
        for table in arguments.table or tables:
            getattr(bench, table)()
            print(flush=True)


if __name__ == "__main__":
    main()
