"""Builds the entries that `cuelens rows`, `score` and `runs` print, and that `Study` returns under the same names."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from cuelens.core.query.catalog import Catalog
from cuelens.core.query.run_setups import twins
from cuelens.core.query.scores import RecordedMarks, score_table, select_checked
from cuelens.core.records import Run, VerdictSource
from cuelens.core.text import parse_number

from . import runs as stored_runs
from .answers import AnswerReader


def rows(db: sqlite3.Connection, catalog: Catalog, where: str, verdicts: str) -> Iterator[dict[str, Any]]:
    """Yields an entry for each answer to the questions that the query `where` selects."""
    chosen = select_checked(catalog, where, verdicts)
    reader = AnswerReader(db, None if len(chosen) == catalog.size else chosen.tolist())
    return answer_rows(reader, catalog.runs, verdicts)


def answer_rows(reader: AnswerReader, runs: Iterable[Run], verdicts: str) -> Iterator[dict[str, Any]]:
    """Yields an entry for each answer of these runs to the reader's questions."""
    for run in runs:
        for answer in reader.answers(run):
            question = reader.questions[answer.question].question
            yield {
                "dataset": question.dataset,
                "question": question.id,
                "task": question.task,
                "run": run.name,
                "kind": run.kind,
                "source": answer.source,
                "repeat": answer.repeat,
                "response": answer.response,
                "extracted": answer.assessment.said(verdicts),
                "verdict": answer.assessment.outcome(verdicts).value,
                "finish": answer.finish and answer.finish.value,
                "old_interval": answer.old_interval is not None,
                "frames": None if answer.frames is None else list(answer.frames),
                "prompt": answer.prompt,
                "probabilities": answer.probabilities,
                "tags": list(answer.tags),
                "note": answer.note,
                "status": reader.questions[answer.question].status.value,
            }


def score(db: sqlite3.Connection, catalog: Catalog, where: str, by: str | None, verdicts: str) -> list[dict[str, Any]]:
    """Returns an entry for each run and dataset, and with `by` for each value of that field."""
    marked_runs = [run for run in catalog.runs if run.row in catalog.marked_runs]
    marks = {run.row: RecordedMarks(catalog, _recorded_marks(db, run)) for run in marked_runs}
    return score_table(catalog, where, by, verdicts, stored_runs.source_names(db), marks)


def _recorded_marks(db: sqlite3.Connection, run: Run) -> Iterator[tuple[int, float]]:
    """Yields the question's row and the mark of each answer whose recorded verdict counts. It is NaN without a mark."""
    for row, _, verdicts, stale, *_ in AnswerReader(db).evidence(run):
        newest = next((verdict for verdict in reversed(verdicts) if verdict.source is VerdictSource.RECORDED), None)
        if newest is None or stale or newest.retired or newest.fault:
            continue
        if newest.score is not None:
            yield row, newest.score
        elif newest.outcome.scored:
            yield row, math.nan


def run_entries(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Returns an entry for each run, removed ones too."""
    all_runs, in_use = stored_runs.load(db, removed=None), stored_runs.load(db)
    file_names = stored_runs.source_names(db)
    answered = {run.row: stored_runs.count_answered(db, run) for run in all_runs}
    entries = []
    for run in all_runs:
        counts = answered[run.row]
        comparable = [other for other in in_use if counts.keys() & answered[other.row].keys()]
        sources = [name for dataset in counts for name in file_names.get((run.row, dataset), ())]
        entries.append(
            {
                "run": run.name,
                "kind": run.kind,
                **{name: run.settings.get(name) for name in stored_runs.SETTINGS},
                "fps": parse_number(str(run.settings.get("fps", ""))),  # with it, `frames` is only the most
                "claimed": list(run.settings.get("claimed", ())),
                "datasets": list(counts),
                "questions": sum(counts.values()),
                "sources": list(dict.fromkeys(sources)),
                "twins": [{"run": other.name, "differs": name} for other, name in twins(run, comparable)],
                "removed": run not in in_use,
            }
        )
    return entries
