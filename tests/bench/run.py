#!/usr/bin/python3
"""CPU time through gst-launch and the command, beside webrtcdsp and speexdsp. Prints Markdown tables."""

import argparse
import functools
import os
import resource
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("SPEECHENHANCE_BUILD", Path(__file__).resolve().parents[2] / "build"))
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0890.wav")
WEBRTCDSP = "webrtcdsp echo-cancel=false gain-control=false high-pass-filter=false"
STATISTICAL = "snr-estimator=decision-directed max-attenuation=15"
ESTIMATORS = (
    "wbeta-sa wiener mmse-stsa lsa beta-sa we cosh wcosh gwsa robust-mmse spectral-subtraction multidim"
)
ADDED_TIME = "µs per 10 ms; times faster than webrtcdsp"
SAMPLE_BYTES = {"s16le": 2, "s24le": 3, "f32le": 4}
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
    """The least of a few runs."""
    environment = os.environ | {"GST_PLUGIN_PATH": str(BUILD / "gst"), "SPEECHENHANCE_ISA": isa}
    times = []
    for _ in range(REPEATS):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


class Bench:
    def __init__(self, audio: Path, folder: Path) -> None:
        self.audio = audio.resolve()
        self.folder = folder
        self.launch = functools.cache(self._launch)

    def file(
        self, seconds: float, rate: int, channels: int = 1, sample_format: str = "s16le", kind: str = "wav"
    ) -> str:
        """The audio, looped, with pink noise added."""
        name = f"{seconds}-{rate}-{channels}-{sample_format}.{kind}"
        if not (self.folder / name).exists():
            mix = f"anoisesrc=c=pink:a=0.05:seed=1:r={rate}[n];[0]aresample={rate}[s];[s][n]amix=normalize=0,pan={channels}c|"
            mix += "|".join(f"c{c}={1 - c / 10}*c0" for c in range(channels))
            output = (
                f"-t {seconds} -c:a pcm_{sample_format} -f {'wav' if kind == 'wav' else sample_format} {name}"
            )
            command = [
                "ffmpeg",
                "-v",
                "error",
                "-stream_loop",
                "-1",
                "-i",
                str(self.audio),
                "-filter_complex",
                mix,
            ]
            subprocess.run([*command, *output.split()], cwd=self.folder, check=True)
        return name

    def _launch(self, source: str, element: str, isa: str = "") -> float:
        return cpu_seconds(f"gst-launch-1.0 -q {source} ! {element} ! fakesink".split(), self.folder, isa)

    def headline(self) -> None:
        print_header("600 s, whole gst-launch", "webrtcdsp", "Statistical", *HELD, "Default", *HELD)
        for rate in (16000, 48000):
            source = f"filesrc location={self.file(600, rate)} ! wavparse"
            peer = self.launch(source, WEBRTCDSP)
            ours = [self.launch(source, f"speechenhance {p}", isa) for p in (STATISTICAL, "") for isa in ISAS]
            print_row(f"{rate // 1000} kHz", f"{peer:.3f} s", *(f"{t:.3f} s, {peer / t:.1f}x" for t in ours))

    def added(
        self,
        element: str,
        rate: int,
        channels: int = 1,
        sample_format: str = "s16le",
        buffer_ms: float = 100,
        isa: str = "",
    ) -> float:
        """Microseconds for 10 ms of audio, over the same pipeline with identity."""
        seconds = max(60, int(600 * min(16000 / rate / channels, buffer_ms / 10)))
        block = int(rate * buffer_ms / 1000) * channels * SAMPLE_BYTES[sample_format]
        source = (
            f"filesrc blocksize={block} location={self.file(seconds, rate, channels, sample_format, 'raw')}"
            f" ! rawaudioparse pcm-format={sample_format} sample-rate={rate} num-channels={channels}"
        )
        return (self.launch(source, element, isa) - self.launch(source, "identity")) / seconds * 1e4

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
            f"@preset={name}" for name in ("voip", "low-latency", "broadcast", "music", "speech-recognition")
        ]
        print_header(ADDED_TIME, "16 kHz", "48 kHz")
        for setting in settings:
            times = [
                (self.added(f"speechenhance {setting}", r), self.added(WEBRTCDSP, r)) for r in (16000, 48000)
            ]
            name = setting.replace(STATISTICAL, "statistical,") or "default"
            print_row(name, *(f"{ours:.2f}; {peer / ours:.1f}x" for ours, peer in times))

    def formats(self) -> None:
        cases: list[tuple[int, int, str, float]] = [
            (rate, 1, "s16le", 100) for rate in (8000, 16000, 44100, 48000, 96000)
        ]
        cases += [(48000, 1, sample_format, 100) for sample_format in ("s24le", "f32le")]
        cases += [(rate, channels, "s16le", 100) for rate in (16000, 48000) for channels in (2, 8)]
        cases += [
            (rate, 1, "s16le", buffer_ms) for rate in (8000, 16000, 48000) for buffer_ms in (2.5, 10, 1000)
        ]
        print_header(ADDED_TIME, "webrtcdsp", "Statistical", "Default", *HELD)
        for case in cases:
            rate, channels, sample_format, buffer_ms = case
            peer = (
                self.added(WEBRTCDSP, *case)
                if rate in (8000, 16000, 48000) and sample_format == "s16le"
                else None
            )
            ours = [
                self.added(f"speechenhance {p}", *case, isa)
                for p, isa in ((STATISTICAL, ""), *(("", isa) for isa in ISAS))
            ]
            cells = [f"{peer:.1f}" if peer else ""] + [
                f"{t:.2f}; {peer / t:.1f}x" if peer else f"{t:.2f}" for t in ours
            ]
            print_row(
                f"{rate / 1000:g} kHz, {channels} ch, {sample_format[:3].upper()}, {buffer_ms:g} ms", *cells
            )

    def lengths(self) -> None:
        print_header(
            "CPU seconds, 48 kHz S16 WAV",
            "Element, over identity",
            "Command, whole",
            "Command, over identity",
        )
        for seconds in (1, 3600):
            name = self.file(seconds, 48000)
            source = f"filesrc location={name} ! wavparse"
            element = self.launch(source, "speechenhance") - self.launch(source, "identity")
            command = cpu_seconds(
                [str(BUILD / "gst/tools/speech-enhance"), "-f", name, "out.wav"], self.folder
            )
            copy = cpu_seconds(
                f"gst-launch-1.0 -q {source} ! identity ! wavenc ! filesink location=out.wav".split(),
                self.folder,
            )
            print_row(f"{seconds} s", f"{element:.3f}", f"{command:.3f}", f"{command - copy:.3f}")
        source = f"filesrc location={self.file(600, 48000, kind='raw')} blocksize={600 * 48000 * 2}"
        source += " ! audio/x-raw,format=S16LE,layout=interleaved,rate=48000,channels=1"
        element = self.launch(source, "speechenhance") - self.launch(source, "identity")
        print_row("600 s in one buffer", f"{element:.3f}", "", "")

    def library(self) -> None:
        subprocess.run([BUILD / "tests/bench-library"], check=True)

    def live(self) -> None:
        subprocess.run([BUILD / "tests/bench-live"], check=True)


def main() -> None:
    tables = ["headline", "methods", "formats", "lengths", "library", "live"]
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
