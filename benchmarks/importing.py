"""Imports made-up files, against `json.loads` of their rows, and against an import of a tenth of them.

Times are the processor's. Each import has a process of its own, so that the peak of its memory is its own too.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from typing import NamedTuple

from made_up import Shape, write_files
from measuring import within

from cuelens.core.importing import import_files

AGAINST_JSON, AGAINST_A_TENTH = 6, 12


class Variant(NamedTuple):
    shape: Shape = Shape()
    before: Callable[[list[Path]], list[Path]] = lambda files: []  # the files that the study has already
    again: bool = False  # whether those are imported once more
    grown: bool = False  # and whether each has changed since, if only by a space


VARIANTS = {
    "usual": Variant(),
    "letters": Variant(Shape(replies="letter", columns=())),
    "phrased": Variant(Shape(replies="phrased")),
    "options": Variant(Shape(replies="option")),
    "sentences": Variant(Shape(replies="sentence")),
    "prose": Variant(Shape(replies="prose")),
    "columns": Variant(Shape(columns=("model", "correct", "explanation", "frames"))),
    "fields": Variant(Shape(columns=("correct", "latency"))),
    "quoting": Variant(Shape(columns=("question", "correct"))),
    "shuffled": Variant(Shape(shuffled=True)),
    "one-file": Variant(Shape(columns=("model", "correct"), one_file=True)),
    "json": Variant(Shape("json")),
    "csv": Variant(Shape("csv")),
    "lmms-eval": Variant(Shape(harness="lmms-eval")),
    "vlmevalkit": Variant(Shape("csv", harness="vlmevalkit")),
    "added": Variant(before=lambda files: files[: len(files) // 2]),
    "again": Variant(before=list, again=True),
    "changed": Variant(before=list, again=True, grown=True),
}


class Measured(NamedTuple):
    seconds: float
    baseline: float
    megabytes: float


def measure(variant: Variant, questions: int, runs: int) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "made-up.cuelens")
        files = _written(Path(scratch, "files"), questions, runs, variant.shape)
        lines = files
        if variant.shape.ending != "jsonl":
            lines = _written(Path(scratch, "lines"), questions, runs, variant.shape._replace(ending="jsonl"))
        if earlier := variant.before(files):
            _apart(study, earlier)
        for path in earlier if variant.grown else ():
            path.write_bytes(b" " + path.read_bytes())
        skipped = 0 if variant.again else len(earlier)
        first = _loads(lines[skipped:])
        seconds, megabytes = _apart(study, files[skipped:])
        return Measured(seconds, (first + _loads(lines[skipped:])) / 2, megabytes)


def _written(folder: Path, questions: int, runs: int, shape: Shape) -> list[Path]:
    folder.mkdir()
    write_files(folder, questions, runs, shape)
    return sorted(folder.iterdir())


def _loads(files: list[Path]) -> float:
    started = time.process_time()
    for path in files:
        with path.open() as file:
            for line in file:
                json.loads(line)
    return time.process_time() - started


def _apart(study: Path, files: list[Path]) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_import, study, files).result()


def _import(study: Path, files: list[Path]) -> tuple[float, float]:
    started = time.process_time()
    import_files(study, files)
    return time.process_time() - started, getrusage(RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=61_016)
    parser.add_argument("--runs", type=int, default=37)
    parser.add_argument("--variant", nargs="+", choices=[*VARIANTS, "all"], default=["usual"])
    arguments = parser.parse_args()
    for name in VARIANTS if "all" in arguments.variant else arguments.variant:
        tenth, whole = (measure(VARIANTS[name], arguments.questions // part, arguments.runs) for part in (10, 1))
        step = f"import, {name} ({whole.megabytes:,.0f} MB)"
        within(f"{step}, against json.loads", whole.seconds, whole.baseline, AGAINST_JSON)
        within(f"{step}, against a tenth", whole.seconds, tenth.seconds, AGAINST_A_TENTH)


if __name__ == "__main__":
    main()
