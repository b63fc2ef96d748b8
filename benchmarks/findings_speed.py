"""Times findings on one run of 1,371 answers, and beside sliceline on 61,016 questions with 37 runs and 20 fields.

CueLens starts from the study file, in a process of its own, so its time includes reading the study. sliceline is given
the same fields as a table of codes in memory, with each question's error, and searches single conditions and pairs.
"""

import argparse
import csv
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from measuring import faster, seconds_for, verdict
from numpy.typing import NDArray

from cuelens.core.analysis import analyse
from cuelens.core.importing import import_files
from cuelens.core.study import Study

VALUES = (2, 2, 3, 3, 4, 5, 5, 6, 8, 8, 10, 12, 12, 15, 16, 20, 20, 24, 30, 40)  # how many each field has
_WORDS = 400


def write_study(folder: Path, questions: int, runs: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Imports a made-up study with three weak slices. Returns its fields' codes, and each question's mean error."""
    random = np.random.default_rng(0)
    codes = np.column_stack([random.integers(count, size=questions) for count in VALUES])
    drops = 0.25 * (codes[:, 10] == 0) + 0.1 * (codes[:, 4] == 1) + 0.2 * ((codes[:, 2] == 0) & (codes[:, 8] == 3))
    chances = 0.65 - drops + random.normal(0, 0.1, questions)[np.arange(questions) // 2]
    is_right, references = random.random((runs, questions)) < chances, random.integers(4, size=questions)
    chosen = (references + np.where(is_right, 0, random.integers(1, 4, is_right.shape))) % 4
    words = np.minimum(random.zipf(1.3, (questions, 8)), _WORDS)
    folder.mkdir()
    with (folder / "questions.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "video", "question", "answer", *"ABCD", *(f"field_{n}" for n in range(len(VALUES)))])
        for number in range(questions):
            text = f"What does {' '.join(f'word{word}' for word in words[number])} do?"
            options = (f"action {(number + place) % 500}" for place in range(4))
            fields = (f"value {code}" for code in codes[number])
            writer.writerow([f"q{number}", f"v{number // 2}.mp4", text, "ABCD"[references[number]], *options, *fields])
    for run, options_chosen in enumerate(chosen.tolist()):
        lines = (f"q{number},{'ABCD'[option]}\n" for number, option in enumerate(options_chosen))
        (folder / f"run-{run:02}.csv").write_text("id,response\n" + "".join(lines))
    import_files(folder.with_suffix(".cuelens"), [folder])
    return codes, 1 - is_right.mean(axis=0)


def find(path: Path) -> tuple[float, float, list[str]]:
    """Returns the seconds that findings take, this process's peak memory in MB, and the findings' queries."""
    queries: list[str] = []
    with Study(path) as study:
        seconds = seconds_for(lambda: queries.extend(item["query"] for item in analyse(study, "findings")["findings"]))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, queries


def main() -> None:
    from sliceline.slicefinder import Slicefinder

    argparse.ArgumentParser(description=__doc__).parse_args()
    # A new process inherits its parent's peak memory, so these are started while this one is small.
    small_process, large_process = (ProcessPoolExecutor(1, get_context("spawn")) for _ in range(2))
    with tempfile.TemporaryDirectory() as folder, small_process, large_process:
        small_process.submit(int).result(), large_process.submit(int).result()
        write_study(Path(folder, "small"), 1371, 1)
        seconds, _, _ = small_process.submit(find, Path(folder, "small.cuelens")).result()
        verdict("One run of 1,371 answers", f"{seconds:.2f} s, target 1 s", seconds < 1)
        codes, errors = write_study(Path(folder, "large"), 61016, 37)
        seconds, peak, queries = large_process.submit(find, Path(folder, "large.cuelens")).result()
    finder = Slicefinder(alpha=0.95, k=10, max_l=2, min_sup=30, verbose=False)
    faster("61,016 x 37 with 20 fields, against sliceline", seconds, seconds_for(lambda: finder.fit(codes, errors)), 1)
    verdict("Its peak memory", f"{peak:.0f} MB, target 1,000 MB", peak < 1000)
    print("Found:", "; ".join(queries))


if __name__ == "__main__":
    main()
