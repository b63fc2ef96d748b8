"""Imports, opens, filters and scores a made-up study of 61,016 questions and 37 runs."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from made_up import write_files

from cuelens.core.analysis.sample import Choice
from cuelens.core.analysis.views import VIEWS, tables
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.review.merging import merge
from cuelens.core.study import Study
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.query import select


def timed(label: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    work()
    print(f"{label:52}{time.perf_counter() - started:8.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=61_016)
    parser.add_argument("--runs", type=int, default=37)
    parser.add_argument("--keep", type=Path, help="where to leave the study")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, arguments.questions, arguments.runs)
        files = sorted(folder.iterdir())
        path = arguments.keep or folder / "large.cuelens"
        timed(
            "json.loads of every line",
            lambda: [len([json.loads(x) for x in f.read_text().splitlines()]) for f in files],
        )
        timed("import", lambda: import_files(path, files))
        print(f"{'file size':52}{path.stat().st_size / 1e6:8.0f} MB")
        timed("open and load every run's outcomes", lambda: Study(path).catalog.outcomes)
        with Study(path) as study:
            query = 'task:"task 3" wrong:run-01 right:any'
            timed("first filter", lambda: select(study.catalog, query))
            timed("the same filter again", lambda: select(study.catalog, query))
            timed("first score by task", lambda: study.score(by="task"))
            timed("the same score again", lambda: study.score(by="task"))
            timed("first is:suspect", lambda: select(study.catalog, "is:suspect"))
            for view in VIEWS:
                timed(f"Compare: {VIEWS[view].title}", partial(tables, study, view, Choice(most_findings=500)))
            reader, runs = AnswerReader(study.db, [study.catalog.size // 2]), study.catalog.runs
            timed("every run's answer to one question", lambda: [list(reader.answers(run)) for run in runs])
            timed(
                "one reviewer's verdict, committed",
                lambda: mark(study, [1], runs[0], verdict=Outcome.RIGHT),
            )
            study.save_as(copy := folder / "copy.cuelens")
            some = list(range(1, min(study.catalog.size, 1000) + 1))
            with Study(copy) as other:
                timed("1,000 verdicts as one step", lambda: mark(other, some, runs[1], verdict=Outcome.WRONG))
            timed("merging the copy that has them", lambda: merge(study, [copy]))
            timed("exporting those questions' answers as CSV", lambda: write_table(study, some, folder / "out.csv"))


if __name__ == "__main__":
    main()
