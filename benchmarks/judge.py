"""Measures how often the default judge agrees with the verdicts in a table of question, references and response."""

import argparse
import csv
import hashlib
import random
import re
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.scoring.default_judge import DEFAULT_MODEL
from cuelens.core.scoring.default_judge.grades import Grade
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.workers.errors import QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

_FIRST_HELD_OUT = 140  # of the 256 values of a hash's first byte


def is_held_out(question: str) -> bool:
    """Returns whether a question is among the 45% from which the answers that are kept aside are drawn."""
    return hashlib.sha256(re.sub(r"\W", "", question.lower()).encode()).digest()[0] >= _FIRST_HELD_OUT


def half_wrong(labels: list[bool], size: int, skipped: int) -> list[int]:
    """Returns the positions of a seeded sample with as many wrong answers as right ones, after those skipped."""
    chance, chosen = random.Random(1), []
    for wanted in (True, False):
        positions = [position for position, label in enumerate(labels) if label == wanted]
        chance.shuffle(positions)
        chosen += positions[skipped // 2 :][: size // 2]
    return chosen


def share(holds: NDArray[np.bool_], questions: NDArray[np.int64]) -> str:
    """Returns a share with its 95% interval, clustered by question."""
    if not len(holds):
        return "none"
    interval = " to ".join(f"{end:.1%}" for end in Proportion.of(holds.astype(float), questions).interval or ())
    return f"{holds.mean():.1%} of {len(holds):,} ({interval})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--people", default="people", help="the column of verdicts: right or yes, and wrong or no")
    parser.add_argument("--references", default="references", help="the column of references")
    parser.add_argument("--separator", default="|", help="what stands between references")
    parser.add_argument("--held-out", action="store_true", help="only the 45%% of questions that are for testing")
    parser.add_argument("--half-wrong", type=int, metavar="N", help="draw N answers, of which half are wrong")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="leave out what --half-wrong N would draw")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="another entailment model")
    arguments = parser.parse_args()
    with arguments.table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not arguments.held_out or is_held_out(row["question"])]
    labels = [row[arguments.people].casefold() in ("right", "yes") for row in rows]
    chosen = (
        half_wrong(labels, arguments.half_wrong, arguments.skip) if arguments.half_wrong else list(range(len(rows)))
    )
    model, reporter = Model(arguments.model), ProgressReporter()
    grades, matches, seconds = [], [], []
    with ModelRunner() as runner:
        backend = runner.backend(model)
        backend.abilities(model, reporter)  # loads the model, which is not timed
        for row in (rows[position] for position in chosen):
            references = [
                text for part in row[arguments.references].split(arguments.separator) if (text := part.strip())
            ]
            started = time.perf_counter()
            try:
                grades.append(backend.grade(model, row["question"], references, row["response"], reporter))
            except QuestionRejected as error:
                grades.append(Grade(False, 0.0, str(error)))  # as in a score
            seconds.append(time.perf_counter() - started)
            matches.append(any(reference.casefold() in row["response"].casefold() for reference in references))
    truth = np.array(labels)[chosen]
    questions = np.unique([rows[position]["question"] for position in chosen], return_inverse=True)[1]
    agrees, unsure = np.array([grade.right for grade in grades]) == truth, np.array([grade.unsure for grade in grades])
    parts = {"All": truth | ~truth, "Right": truth, "Wrong": ~truth, "Sure": ~unsure, "Unsure": unsure}
    for name, part in parts.items():
        print(f"{name}: the judge agrees on {share(agrees[part], questions[part])}")
    print(f"Looking for the reference in the reply agrees on {share(np.array(matches) == truth, questions)}")
    print(f"An answer takes {np.mean(seconds):.2f} s on average, and {max(seconds):.2f} s at most")


if __name__ == "__main__":
    main()
