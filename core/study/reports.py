"""The tables behind `rows` and `score`."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.query.catalog import Catalog
from cuelens.core.query.scores import (
    Scorer,
    counted_questions,
    group_by_code,
    label_figures,
    score_fields,
    select_checked,
)
from cuelens.core.records import Kind, Run, VerdictSource
from cuelens.core.scoring.metrics import LABEL_METRICS

from .answers import AnswerReader
from .runs import source_names


def rows(db: sqlite3.Connection, catalog: Catalog, where: str, verdicts: str) -> Iterator[dict[str, Any]]:
    chosen = select_checked(catalog, where, verdicts)
    reader = AnswerReader(db, None if len(chosen) == catalog.size else chosen.tolist())
    return answer_rows(reader, catalog.runs, verdicts)


def answer_rows(reader: AnswerReader, runs: Iterable[Run], verdicts: str) -> Iterator[dict[str, Any]]:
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
                "frames": None if answer.frames is None else list(answer.frames),
                "prompt": answer.prompt,
                "probabilities": answer.probabilities,
                "tags": list(answer.tags),
                "note": answer.note,
                "status": reader.questions[answer.question].status.value,
            }


def score(db: sqlite3.Connection, catalog: Catalog, where: str, by: str | None, verdicts: str) -> list[dict[str, Any]]:
    chosen = select_checked(catalog, where, verdicts) - 1
    datasets = catalog.column("dataset")
    groups = catalog.column(by) if by else None
    cells = datasets.codes if groups is None else datasets.codes * len(groups.values) + groups.codes
    is_label = catalog.is_kind(Kind.LABEL)
    sources, counts = source_names(db), counted_questions(catalog, verdicts)
    own, official = (Scorer(catalog, catalog.runs, source) for source in (verdicts, VerdictSource.RECORDED))

    marks = {run.row: RecordedMarks(db, catalog, run) for run in catalog.runs if run.row in catalog.marked_runs}

    by_run: list[list[dict[str, Any]]] = [[] for _ in catalog.runs]
    for whole in group_by_code(chosen, cells):
        member, dataset = whole.compress(counts.take(whole)), datasets.at(whole[0] + 1)
        group = {} if groups is None else {"group": groups.at(whole[0] + 1)}
        has_labels = is_label.take(member).any()
        each = zip(catalog.runs, own.tallies(member), official.accuracies(whole), strict=True)
        for number, (run, tally, recorded) in enumerate(each):
            if tally is None:
                continue
            entry = {
                "run": run.name,
                "dataset": dataset,
                "kind": run.kind,
                **group,
                "sources": sources.get((run.row, dataset), []),
                **score_fields(tally, len(member)),
                "official": recorded,
            }
            if run.row in marks and (mean_mark := marks[run.row].mean(member)) is not None:
                entry["mean_mark"] = mean_mark
            if has_labels and is_label[answered := own.answered(number, member)].all():
                packed = catalog.outcomes[run.row]
                figures = label_figures(catalog, packed.compress(np.isin(packed["question"] - 1, answered)), verdicts)
                entry |= dict.fromkeys(LABEL_METRICS) if tally.accuracy is None else figures
            by_run[number].append(entry)
    return [entry for entries in by_run for entry in entries]


# JOINED: The mean of the marks that a result file records, such as a judge's 0 to 5 or a partial credit.


class RecordedMarks:
    """One run's marks, each averaged over its question's repeats."""

    def __init__(self, db: sqlite3.Connection, catalog: Catalog, run: Run) -> None:
        self._kinds = [catalog.is_kind(kind) for kind in Kind]
        self._judged, self._totals = np.zeros((2, catalog.size))
        for row, _, verdicts, stale, *_ in AnswerReader(db).evidence(run):
            newest = next((verdict for verdict in reversed(verdicts) if verdict.source is VerdictSource.RECORDED), None)
            if newest is None or stale or newest.retired or newest.fault:
                continue
            if newest.score is not None or newest.outcome.scored:
                self._judged[row - 1] += 1
                self._totals[row - 1] += math.nan if newest.score is None else newest.score

    def mean(self, at: NDArray[np.int64]) -> float | None:
        """Over the kinds of question in which every verdict has a mark. A mean of only some marks would mislead."""
        at = at[self._judged[at] > 0]
        marks = self._totals[at] / self._judged[at]
        complete = [marks[kind[at]] for kind in self._kinds if not np.isnan(marks[kind[at]]).any()]
        return float(np.concatenate(complete).mean()) if any(map(len, complete)) else None
