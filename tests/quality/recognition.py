"""Word error rate of a small Whisper model on noisy and on enhanced speech.

The set has no transcripts, so the reference is the same model's transcript of the clean file.
"""

import argparse
from pathlib import Path

import jiwer
import soundfile
import torch
from scipy import signal
from tqdm import tqdm
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

import systems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with clean/ and noisy/")
    parser.add_argument("--system", action="append", help="as for evaluate.py")
    parser.add_argument(
        "--model", default="openai/whisper-tiny", help="a name on huggingface.co, or a folder"
    )
    arguments = parser.parse_args()
    logging.set_verbosity_error()
    processor = WhisperProcessor.from_pretrained(arguments.model)
    model = WhisperForConditionalGeneration.from_pretrained(arguments.model)
    normalise = jiwer.Compose(
        [jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.RemoveMultipleSpaces(), jiwer.Strip()]
    )

    def transcripts(folder: str, system: str) -> list[str]:
        texts = []
        for path in tqdm(sorted((arguments.set / folder).iterdir()), system, leave=False, disable=None):
            audio, rate = soundfile.read(path)
            speech = signal.resample_poly(systems.named(system)(audio, rate), 16000, rate)
            features = processor(speech, sampling_rate=16000, return_tensors="pt").input_features
            # The cap keeps one transcript that repeats itself from outweighing the set.
            with torch.inference_mode():
                tokens = model.generate(features, language="en", max_new_tokens=8 + 5 * len(audio) // rate)
            texts.append(normalise(processor.batch_decode(tokens, skip_special_tokens=True)[0]))
        return texts

    reference = transcripts("clean", "noisy")
    print(f"| {sum(len(text.split()) for text in reference)} words | Word error rate |\n|---|---|")
    for system in arguments.system or ["noisy", "default", "model=large", "@preset=speech-recognition"]:
        print(f"| {system} | {100 * jiwer.wer(reference, transcripts('noisy', system)):.1f} % |", flush=True)


if __name__ == "__main__":
    main()
