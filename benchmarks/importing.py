"""Times imports of made-up files, against `json.loads` of their rows, and against an import of a tenth of them.

Times are the processor's. Each import runs in a new process, so that the peak of memory is that import's alone.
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
    """One kind of import to measure: the shape of its files, and what the study holds beforehand."""

    shape: Shape = Shape()
    imported_first: Callable[[list[Path]], list[Path]] = lambda files: []  # of all the files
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
    "added": Variant(imported_first=lambda files: files[: len(files) // 2]),
    "again": Variant(imported_first=list, again=True),
    "changed": Variant(imported_first=list, again=True, grown=True),
}


class Measured(NamedTuple):
    seconds: float
    baseline: float
    megabytes: float


def measure(variant: Variant, questions: int, runs: int) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "made-up.cuelens")
        files = _write(Path(scratch, "files"), questions, runs, variant.shape)
        lines = files
        if variant.shape.ending != "jsonl":
            lines = _write(Path(scratch, "lines"), questions, runs, variant.shape._replace(ending="jsonl"))
        if earlier := variant.imported_first(files):
            _import_in_new_process(study, earlier)
        for path in earlier if variant.grown else ():
            path.write_bytes(b" " + path.read_bytes())
        skipped = 0 if variant.again else len(earlier)
        first = _time_json_loads(lines[skipped:])
        seconds, megabytes = _import_in_new_process(study, files[skipped:])
        return Measured(seconds, (first + _time_json_loads(lines[skipped:])) / 2, megabytes)


def _write(folder: Path, questions: int, runs: int, shape: Shape) -> list[Path]:
    folder.mkdir()
    write_files(folder, questions, runs, shape)
    return sorted(folder.iterdir())


def _time_json_loads(files: list[Path]) -> float:
    started = time.process_time()
    for path in files:
        with path.open() as file:
            for line in file:
                json.loads(line)
    return time.process_time() - started


def _import_in_new_process(study: Path, files: list[Path]) -> tuple[float, float]:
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
