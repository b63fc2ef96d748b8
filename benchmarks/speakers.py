"""Measures the diarization error on two AMI excerpts, and the word error on a reading of Aesop's fables."""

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
from cuelens.core.estimating.speech.engine import SpeechEngine
from cuelens.core.estimating.weights import fetch
from cuelens.core.records import Turn
from cuelens.core.tracks.readers.by_ending import read_speech

EXCERPTS = {"dev00": "ami_debug.development.rttm", "trn08": "ami_debug.train.rttm"}


def diarization_error(truth: Sequence[Turn], estimate: Sequence[Turn]) -> float:
    """Returns the diarization error rate, with no collar, overlap scored, and the best pairing of speakers."""
    edges = np.unique([time for turn in (*truth, *estimate) for time in (turn.start, turn.end)])
    seconds, middles = np.diff(edges), (edges[:-1] + edges[1:]) / 2

    def speaking(turns: Sequence[Turn]) -> NDArray[np.bool_]:
        names = sorted({turn.speaker for turn in turns})
        table = np.zeros((len(names), len(middles)), bool)
        for turn in turns:
            table[names.index(turn.speaker)] |= (turn.start < middles) & (middles < turn.end)
        return table

    true, estimated = speaking(truth), speaking(estimate)
    shared = (true * seconds) @ estimated.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return float((np.maximum(true.sum(axis=0), estimated.sum(axis=0)) @ seconds - right) / (true.sum(axis=0) @ seconds))


def word_error(truth: str, estimate: str) -> float:
    """Returns the word error rate, without regard to case or punctuation. Each Chinese character counts as a word."""
    true, estimated = (
        re.findall(r"[\u3400-\u9fff]|[a-z0-9']+", text.lower().replace("’", "'")) for text in (truth, estimate)
    )
    costs = list(range(len(estimated) + 1))
    for number, word in enumerate(true, 1):
        before, costs = costs, [number]
        for place, other in enumerate(estimated):
            costs.append(min(before[place] + (word != other), before[place + 1] + 1, costs[-1] + 1))
    return costs[-1] / len(true)


def listen(estimator: SpeechEngine, path: Path, speakers: int | None = None) -> tuple[list[Turn], str]:
    started = time.perf_counter()
    work = estimator.listen(path, speakers=speakers)
    for _ in work.steps():
        pass
    estimate = work.found()
    return estimate, f"{len({turn.speaker for turn in estimate})} speaking, in {time.perf_counter() - started:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="with ami_dev00.wav, ami_trn08.wav, aesop_fables.ogg and their labels"
    )
    parser.add_argument("--whisper", default="", help="a hub id or folder, if not the device's default")
    parser.add_argument("--device", default="cpu", choices=list(model_files.WHISPERS))
    parser.add_argument("--weights", type=Path, help="a folder of weights")
    arguments = parser.parse_args()
    folder, weights = arguments.folder, fetch(model_files.WEIGHTS, arguments.weights)
    estimator = SpeechEngine(weights, None, arguments.device)
    print(f"Diarization error of {' + '.join(estimator.models)}, no collar, overlap scored")
    for name, labels in EXCERPTS.items():
        truth = read_speech(folder / labels, name)
        for how, count in (("given", len({turn.speaker for turn in truth})), ("found", None)):
            estimate, remark = listen(estimator, folder / f"ami_{name}.wav", count)
            print(f"  {name}, count {how}: {diarization_error(truth, estimate):.1%} ({remark})")
        as_one = [replace(turn, speaker="") for turn in estimate]
        print(f"  {name}, all its speech as one speaker: {diarization_error(truth, as_one):.1%}")
    estimator = SpeechEngine(weights, arguments.whisper or model_files.WHISPERS[arguments.device], arguments.device)
    estimate, remark = listen(estimator, folder / "aesop_fables.ogg")
    story = read_speech(folder / "aesop_fables.eaf")
    error = word_error(*(" ".join(turn.text for turn in turns) for turns in (story, estimate)))
    print(f"Word error of {estimator.models[0]} on the fables: {error:.1%} ({remark}, loading included)")


if __name__ == "__main__":
    main()
