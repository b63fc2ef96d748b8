"""Diarization error on two AMI excerpts, and word error on a reading of Aesop's fables."""

import argparse
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from cuelens.core.estimating.speech import model_files
from cuelens.core.estimating.speech.estimator import SpeechEstimator
from cuelens.core.records import Turn
from cuelens.core.tracks.readers.by_ending import read_speech

EXCERPTS = {"dev00": "ami_debug.development.rttm", "trn08": "ami_debug.train.rttm"}


def diarization_error(truth: Sequence[Turn], found: Sequence[Turn]) -> float:
    """No collar, overlap scored, with the best pairing of speakers."""
    edges = np.unique([time for turn in (*truth, *found) for time in (turn.start, turn.end)])
    seconds, middles = np.diff(edges), (edges[:-1] + edges[1:]) / 2

    def speaking(turns: Sequence[Turn]) -> NDArray[np.bool_]:
        names = sorted({turn.speaker for turn in turns})
        table = np.zeros((len(names), len(middles)), bool)
        for turn in turns:
            table[names.index(turn.speaker)] |= (turn.start < middles) & (middles < turn.end)
        return table

    true, said = speaking(truth), speaking(found)
    shared = (true * seconds) @ said.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return float((np.maximum(true.sum(axis=0), said.sum(axis=0)) @ seconds - right) / (true.sum(axis=0) @ seconds))


def word_error(truth: str, found: str) -> float:
    """Without regard to case or punctuation. Each Chinese character counts as a word."""
    true, said = (re.findall(r"[\u3400-\u9fff]|[a-z0-9']+", text.lower().replace("’", "'")) for text in (truth, found))
    costs = list(range(len(said) + 1))
    for number, word in enumerate(true, 1):
        before, costs = costs, [number]
        for place, other in enumerate(said):
            costs.append(min(before[place] + (word != other), before[place + 1] + 1, costs[-1] + 1))
    return costs[-1] / len(true)


def listen(listener: SpeechEstimator, path: Path, speakers: int | None = None) -> tuple[list[Turn], str]:
    started = time.perf_counter()
    work = listener.listen(path, speakers=speakers)
    for _ in work.steps():
        pass
    found = work.found()
    return found, f"{len({turn.speaker for turn in found})} speaking, in {time.perf_counter() - started:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="with ami_dev00.wav, ami_trn08.wav, aesop_fables.ogg and their labels"
    )
    parser.add_argument("--whisper", default="", help="a hub id or folder, if not the device's default")
    parser.add_argument("--device", default="cpu", choices=list(model_files.WHISPERS))
    parser.add_argument("--weights", type=Path, help="a folder of weights")
    arguments = parser.parse_args()
    folder, weights = arguments.folder, model_files.fetch(arguments.weights, lambda *_: None)
    listener = SpeechEstimator(weights, None, arguments.device)
    print(f"Diarization error of {listener.estimator}, no collar, overlap scored")
    for name, labels in EXCERPTS.items():
        truth = read_speech(folder / labels, name)
        for how, count in (("given", len({turn.speaker for turn in truth})), ("found", None)):
            found, remark = listen(listener, folder / f"ami_{name}.wav", count)
            print(f"  {name}, count {how}: {diarization_error(truth, found):.1%} ({remark})")
        as_one = [replace(turn, speaker="") for turn in found]
        print(f"  {name}, all its speech as one speaker: {diarization_error(truth, as_one):.1%}")
    listener = SpeechEstimator(weights, arguments.whisper or model_files.WHISPERS[arguments.device], arguments.device)
    found, remark = listen(listener, folder / "aesop_fables.ogg")
    story = read_speech(folder / "aesop_fables.eaf")
    error = word_error(*(" ".join(turn.text for turn in turns) for turns in (story, found)))
    print(f"Word error of {listener.estimator} on the fables: {error:.1%} ({remark}, loading included)")


if __name__ == "__main__":
    main()
