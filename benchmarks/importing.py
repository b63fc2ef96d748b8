"""Times imports of made-up files, against `json.loads` of their rows, and against an import of a tenth of them.

With --replies it times the two imports in which reading the replies takes longest: distinct prose, and 20,000 replies
of 50 KB. With --against COMMIT..., it sets smaller ones against the same imports by each commit's code.

Those two options give the time that passes, since such replies are read on several cores, and beside it the processor's
time. All other times are the processor's. Each import runs in a new process, so that the peak of memory is that
import's alone. Its workers count in the processor's time, but not in the memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from made_up import Shape, write_files
from measuring import faster, note, within

AGAINST_JSON, AGAINST_A_TENTH = 6, 12
PROSE_AGAINST_JSON, AGAINST_A_COMMIT = 45, 3
_IMPORT = """
import os, resource, sys, time
from cuelens.core.importing import import_files
used, started = sum(os.times()[:4]), time.perf_counter()
import_files(sys.argv[1], sys.argv[2:])
used, elapsed = sum(os.times()[:4]) - used, time.perf_counter() - started
print(used, elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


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
LONG_REPLIES = Variant(Shape(replies="long", columns=("question", "correct")))


class Measured(NamedTuple):
    seconds: float  # of the processor
    elapsed: float
    megabytes: float
    baseline: float

    @property
    def cost(self) -> str:
        return f"{self.seconds:.1f} s of processor, {self.megabytes:,.0f} MB"


def measure(variant: Variant, questions: int, runs: int, code: Path | None = None) -> Measured:
    """`code` is a folder that holds another version of the package."""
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
        figures = _import_in_new_process(study, files[skipped:], code)
        return Measured(*figures, (first + _time_json_loads(lines[skipped:])) / 2)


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


def _import_in_new_process(study: Path, files: list[Path], code: Path | None = None) -> tuple[float, float, float]:
    """Returns the processor's seconds, the elapsed seconds and the megabytes that an import takes."""
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    command: list[str | Path] = [sys.executable, "-P", "-c", _IMPORT, study, *files]
    seconds, elapsed, megabytes = map(float, subprocess.check_output(command, env=environment).split())
    return seconds, elapsed, megabytes


def _time_replies() -> None:
    prose = measure(VARIANTS["prose"], 2_500, 30)
    within(f"75,000 in prose, against json.loads ({prose.cost})", prose.elapsed, prose.baseline, PROSE_AGAINST_JSON)
    long = measure(LONG_REPLIES, 2_000, 10)
    note(f"20,000 replies of 50 KB ({long.cost})", long.elapsed)


def _compare_replies(commits: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        codes = {commit: _check_out(commit, Path(scratch, str(number))) for number, commit in enumerate(commits)}
        for name, variant, questions, runs in (
            ("50,000 in prose", VARIANTS["prose"], 2_500, 20),
            ("600 of 50 KB", LONG_REPLIES, 300, 2),
        ):
            now = measure(variant, questions, runs)
            for commit, code in codes.items():
                then = measure(variant, questions, runs, code)
                step = f"{name}, against {commit} ({now.cost}; then {then.cost})"
                faster(step, now.elapsed, then.elapsed, AGAINST_A_COMMIT)


def _check_out(commit: str, folder: Path) -> Path:
    """Puts a commit's package into a new folder, and returns that."""
    package = folder / "cuelens"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    archive = subprocess.check_output(["git", "archive", commit, "core", "resources"], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "x"], input=archive, cwd=package, check=True)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=61_016)
    parser.add_argument("--runs", type=int, default=37)
    parser.add_argument("--variant", nargs="+", choices=[*VARIANTS, "all"], default=["usual"])
    parser.add_argument("--replies", action="store_true")
    parser.add_argument("--against", nargs="+", metavar="COMMIT")
    arguments = parser.parse_args()
    if arguments.against:
        _compare_replies(arguments.against)
        return
    if arguments.replies:
        _time_replies()
        return
    for name in VARIANTS if "all" in arguments.variant else arguments.variant:
        tenth, whole = (measure(VARIANTS[name], arguments.questions // part, arguments.runs) for part in (10, 1))
        step = f"import, {name} ({whole.megabytes:,.0f} MB)"
        within(f"{step}, against json.loads", whole.seconds, whole.baseline, AGAINST_JSON)
        within(f"{step}, against a tenth", whole.seconds, tenth.seconds, AGAINST_A_TENTH)


if __name__ == "__main__":
    main()
