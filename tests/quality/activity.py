"""Scores the speech probability beside Silero VAD, on folders that each hold clean/ and noisy/.

A frame of 10 ms is speech if the clean file is within 30 dB of its loud frames there, or in a gap of under 0.2 s.
Only sound above 80 Hz counts, since many clean files rumble in their pauses.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage, signal, stats

import measures
from library import speechenhance
from systems import Audio

Detector = Callable[[Audio, int], Audio]


def speech_frames(clean: Audio, rate: int) -> Audio:
    hop = rate // 100
    clean = signal.sosfiltfilt(signal.butter(4, 80, "highpass", fs=rate, output="sos"), clean)
    power = np.mean(clean[: len(clean) // hop * hop].reshape(-1, hop) ** 2, 1)
    active = (power > 1e-3 * np.percentile(power, 97)).astype(float)
    closed: Audio = ndimage.grey_closing(active, 19)
    return closed


def ours(model: str) -> Detector:
    def detect(noisy: Audio, rate: int) -> Audio:
        enhancer, hop = speechenhance.Enhancer(rate, model=model), rate // 100
        padded, values = np.pad(noisy, (0, 4 * hop)), []
        for start in range(0, len(padded) - hop, hop):
            enhancer.process(padded[start : start + hop])
            values.append(enhancer.speech_probability)
        return np.array(values[enhancer.latency // hop - 2 :])

    return detect


def silero(noisy: Audio, rate: int) -> Audio:
    """Each answer covers 32 ms, and is given to the frames inside them."""
    model = measures.onnx_model("silero-vad", "silero_vad/data/silero_vad.onnx")
    own_rate = min(rate, 16000)
    block, context = own_rate * 32 // 1000, own_rate * 4 // 1000
    audio = np.pad(signal.resample_poly(noisy, own_rate, rate), (context, block)).astype(np.float32)
    state, values = np.zeros((2, 1, 128), np.float32), []
    for start in range(0, len(audio) - block - context + 1, block):
        inputs = {
            "input": audio[None, start : start + context + block],
            "state": state,
            "sr": np.array(own_rate),
        }
        value, state = model.run(None, inputs)
        values.append(value[0, 0])
    return np.array(values, float)[((np.arange(len(noisy) * 100 // rate) + 0.5) / 3.2).astype(int)]


def scores(truth: Audio, probability: Audio) -> list[float]:
    speech, pauses = probability[truth == 1], probability[truth == 0]
    area = stats.mannwhitneyu(speech, pauses).statistic / len(speech) / len(pauses)
    gaps = np.bincount((probability * 9.999).astype(int), probability - truth)
    strict = np.mean(speech <= np.percentile(pauses, 95))
    return [np.mean(speech <= 0.5), np.mean(pauses > 0.5), strict, area, np.abs(gaps).sum() / len(truth)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    paths = [path for folder in parser.parse_args().sets for path in sorted((folder / "noisy").iterdir())]
    truths = [speech_frames(*soundfile.read(path.parents[1] / "clean" / path.name)) for path in paths]
    titles = (
        "Speech missed | False alarms | Missed at 5 % false alarms | Area under the ROC | Calibration error"
    )
    print(f"| % | {titles} |\n" + "|---" * 6 + "|")
    for name, detect in {"silero": silero, "small": ours("small"), "large": ours("large")}.items():
        found = [
            detect(*soundfile.read(path))[: len(truth)] for path, truth in zip(paths, truths, strict=True)
        ]
        cells = (f"{100 * value:.1f}" for value in scores(np.concatenate(truths), np.concatenate(found)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
