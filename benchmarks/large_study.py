"""Filters, scores, reviews and merges a made-up study of 61,016 questions and 37 runs, beside pandas.

A first time is that of a new connection, which reads what it needs from the file. pandas has all its rows in memory.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from large_copy import reviewed_copy
from made_up import write_files
from measuring import faster, note, seconds_for
from pandas_baseline import Baseline

from cuelens.core.analysis.data import AnalysisRequest
from cuelens.core.analysis.registry import ANALYSES, run_analysis
from cuelens.core.export.table import write_table
from cuelens.core.importing import import_files
from cuelens.core.merge.merging import merge
from cuelens.core.query.language import select
from cuelens.core.records import Outcome
from cuelens.core.review.marking import mark
from cuelens.core.study import Study
from cuelens.core.study.answers import AnswerReader

Scores = Callable[[Study], Sequence[dict[str, Any]]]

TARGET, ROUNDS = 3, 7
BY_RUN, BY_TASK = ("run",), ("run", "task")


def race(step: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """Times both in turns and takes the best of each, so that a busy machine favours neither."""
    best, baseline = np.min([(seconds_for(ours), seconds_for(theirs)) for _ in range(ROUNDS)], axis=0)
    faster(step, best, baseline, TARGET)


def first_time(path: Path, work: Callable[[Study], object]) -> float:
    """Times the work on a new connection. No other may be open, or this one would share its outcomes."""
    with Study(path) as study:
        return seconds_for(partial(work, study))


def filtered(query: str, study: Study) -> Any:
    with study.reading():
        vars(study.catalog).pop("suspects", None)  # as after any edit; else the audit would be done only once
        return select(study.catalog, query)


def race_filter(path: Path, query: str, theirs: Callable[[], Any]) -> None:
    first = first_time(path, partial(filtered, query))
    with Study(path) as study:
        assert filtered(query, study).tolist() == sorted(theirs()), query
        race(f"Filter: {query}", partial(filtered, query, study), theirs)
    note("  the first time", first)


def check_scores(entries: Sequence[dict[str, Any]], baseline: Baseline, by: Sequence[str]) -> None:
    expected = baseline.score(by)
    assert len(entries) == len(expected) and np.allclose(expected.accuracy, baseline.accuracy(by), rtol=1e-12)
    for entry in entries:
        expected_figures = expected.loc[(entry["run"], entry["group"]) if "task" in by else entry["run"]]
        figures = entry | dict(zip(("low", "high"), entry["ci"], strict=True))
        assert all(abs(figures[name] - value) < 1e-9 for name, value in expected_figures.items() if name in figures), (
            entry
        )


def scoreboard(study: Study) -> Sequence[dict[str, Any]]:
    return [
        entry for entry in run_analysis(study, "scoreboard", AnalysisRequest())[0].entries if entry["kind"] == "model"
    ]


def race_score(path: Path, baseline: Baseline, step: str, ours: Scores, *groupings: Sequence[str]) -> None:
    first = first_time(path, ours)
    with Study(path) as study:
        for by in groupings:
            check_scores([entry for entry in ours(study) if bool(entry.get("group")) == ("task" in by)], baseline, by)
        race(step, partial(ours, study), lambda: list(map(baseline.score, groupings)))
        race("  against the accuracy alone", partial(ours, study), lambda: list(map(baseline.accuracy, groupings)))
    note("  the first time", first)


def analyses(study: Study) -> None:
    for analysis in ANALYSES:
        note(
            f"Compare: {analysis.title}",
            seconds_for(partial(run_analysis, study, analysis.name, AnalysisRequest(most_findings=500))),
        )


def reviews(study: Study, folder: Path) -> None:
    runs, some = study.catalog.runs, range(1, min(study.catalog.size, 1000) + 1)
    reader = AnswerReader(study.db, [study.catalog.size // 2])
    note("Every run's answer to one question", seconds_for(lambda: reader.by_question(runs)))
    note("A verdict, committed", seconds_for(lambda: mark(study, [1], runs[0], verdict=Outcome.RIGHT, author="me")))
    study.save_as(copy := folder / "copy.cuelens")
    with Study(copy) as other:
        note("1,000 verdicts as one step", seconds_for(lambda: mark(other, some, runs[1], verdict=Outcome.WRONG)))
    note("Merging the copy that has them", seconds_for(lambda: merge(study, [copy])))
    note("Exporting their questions' answers as CSV", seconds_for(lambda: write_table(study, some, folder / "out.csv")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=61_016)
    parser.add_argument("--runs", type=int, default=37)
    parser.add_argument("--keep", type=Path, help="where to leave the study")
    parser.add_argument("--study", type=Path, help="one that was kept, to use a copy of")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = arguments.study or arguments.keep or folder / "large.cuelens"
        if not arguments.study:
            write_files(folder, arguments.questions, arguments.runs)
            import_files(source, sorted(folder.iterdir()))
        path = reviewed_copy(source, folder)
        baseline = Baseline(path)
        for query, theirs in baseline.filters().items():
            race_filter(path, query, theirs)
        race_score(path, baseline, "Score", Study.score, BY_RUN)
        race_score(path, baseline, "Score by task", partial(Study.score, by="task"), BY_TASK)
        race_score(path, baseline, "Compare's scoreboard", scoreboard, BY_RUN, BY_TASK)
        with Study(path) as study:
            analyses(study)
            reviews(study, folder)


if __name__ == "__main__":
    main()
