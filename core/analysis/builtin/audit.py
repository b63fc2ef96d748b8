"""Verdicts that may be wrong, and how far they could move each run's score."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import (
    Cell,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    distinct,
    format_percent_range,
)
from cuelens.core.query.audit_findings import AuditFinding, findings_on
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import Outcome, Run
from cuelens.core.scoring.checks import BIT, QUESTION_CHECKS, TITLES, Check
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.questions import StoredQuestion

from .scoreboard import NO_ANSWERS

_AT_ONCE = 200


def audit(sample: AnalysisData) -> list[ResultTable]:
    named = [run for name in sample.choice.runs for run in sample.find(name).runs]
    summary = _summary(sample, named or sample.runs)
    return [summary, _findings(sample, named)]


def _summary(sample: AnalysisData, runs: list[Run]) -> ResultTable:
    table = ResultTable("runs", "How far each score could move", "Run", note=NO_ANSWERS)
    datasets = split(sample.catalog, sample.at, "dataset")
    for dataset, at in datasets:
        for run in runs:
            sample.check()
            if result := _movement(sample, run, at):
                table.lines.append(TableLine(run.name + f" · {dataset}" * (len(datasets) > 1), result[0], (run,)))
                table.entries.append({"run": run.name, "dataset": dataset} | result[1])
    found = [check for check in Check if any(entry[check] for entry in table.entries)]
    for line in table.lines:
        line.cells[4:] = [cell for check, cell in zip(Check, line.cells[4:], strict=True) if check in found]
    table.headings = [
        "Accuracy",
        "Range",
        "Range with doubted references",
        "Suspect answers",
        *map(TITLES.__getitem__, found),
    ]
    if table.lines:
        table.note = (
            "The range runs from every suspect answer being wrong to every one being right. Those that a reviewer "
            "has judged stay as they are. Accuracy is over questions, whatever the benchmark's own average."
        )
    return table


def _movement(sample: AnalysisData, run: Run, at: QuestionIndices) -> tuple[list[Cell], JsonEntry] | None:
    suspects, packed = sample.catalog.suspects, sample.catalog.outcomes[run.row]
    inside = sample.mask(at)[packed["question"] - 1]
    if not inside.any():
        return None
    flags, packed = suspects.of_answers[run.row][inside], packed.compress(inside)
    places = packed["question"].astype(np.int64) - 1
    total = len(distinct(places))
    weights, right = 1 / (np.bincount(places)[places] * total), packed[FINAL] == OUTCOME_CODES[Outcome.RIGHT]
    accuracy = float(weights[right].sum())
    settled = packed["reviewer"] <= OUTCOME_CODES[Outcome.WRONG]
    favourite, doubts = suspects.favourite[places], suspects.of_questions[places]
    # A reference that gives way to the favourite moves only those who chose one of the two.
    doubted = ((favourite >= 0) & (right | (packed[f"{FINAL}_said"] == favourite))) | (
        doubts & BIT[Check.BAD_REFERENCE] > 0
    )

    score = replace(sample.accuracy(Respondent(run.name, (run,)), distinct(places))[0], detail="", interval=None)

    def reach(moving: NDArray[np.bool_]) -> Cell:
        if score.value is None:
            return Cell()
        low = max(0.0, accuracy - float(weights[moving & right].sum()))
        high = min(1.0, accuracy + float(weights[moving & ~right].sum()))
        text = format_percent_range((low, high)) if moving.any() else "no change"
        return Cell(text, high - low, distinct(places[moving]), interval=(low, high))

    failing = {check: (flags | doubts) & BIT[check] > 0 for check in Check}
    near, far = reach((flags > 0) & ~settled), reach(((flags > 0) | doubted) & ~settled)
    numbers = [
        count_cell(distinct(places[own]), int(own.sum()), heat=-min(1.0, 3 * float(own.mean()) ** 0.7))
        for own in (flags > 0, *failing.values())
    ]
    entry: JsonEntry = {"total": total, "accuracy": score.value, "suspect": numbers[0].value}
    for name, cell in (("range", near), ("range_with_references", far)):
        entry[name] = cell.interval and list(cell.interval)
    return [score, near, far, *numbers], entry | {check.value: int(own.sum()) for check, own in failing.items()}


def _findings(sample: AnalysisData, named: list[Run]) -> ResultTable:
    table = ResultTable(
        "findings", "Findings", "Question", ["Run", "Finding", "Reason"], opens_as="The audit's findings", is_prose=True
    )
    suspects, most = sample.catalog.suspects, sample.choice.most_findings
    flagged = suspects.of_questions > 0
    for run in named or sample.runs:
        flagged[sample.catalog.outcomes[run.row]["question"][suspects.of_answers[run.row] > 0] - 1] = True
    at = in_order = sample.at[flagged[sample.at]]
    if most is not None:  # the doubts about verdicts come before the many about references
        at = at[np.argsort(~suspects.questions(set(Check) - set(QUESTION_CHECKS))[at], kind="stable")]
    several = len(sample.catalog.column("dataset").values) > 1
    for stored, finding in _explained(sample, at[:most]):
        question, answer = stored.question, finding.answer
        if named and answer and answer.run.row not in {run.row for run in named}:
            continue
        words = [
            answer.run.name if answer else "",
            TITLES[finding.check],
            finding.reason + " Reviewed." * finding.settled,
        ]
        cells = [Cell(text, None, in_order, first=finding.row - 1) for text in words]
        table.lines.append(TableLine(question.key if several else question.id, cells, tuple(named)))
        table.entries.append(
            {"dataset": question.dataset, "question": question.id, "run": answer and answer.run.name}
            | {"repeat": answer and answer.repeat, "check": finding.check.value, "reason": finding.reason}
            | {"verdict": answer and answer.assessment.final.outcome.value, "reviewed": finding.settled}
        )
    if not table.lines:
        table.note = "The audit finds nothing."
    elif most is not None and len(at) > most:
        table.note = f"Those on the first {most:,} of {len(at):,} questions. The query is:suspect lists them all."
    return table


def _explained(sample: AnalysisData, at: QuestionIndices) -> Iterator[tuple[StoredQuestion, AuditFinding]]:
    for start in range(0, len(at), _AT_ONCE):
        sample.check()
        rows = (at[start : start + _AT_ONCE] + 1).tolist()
        reader = AnswerReader(sample.db, rows)
        answers = reader.by_question(sample.runs)
        for row in rows:
            stored = reader.questions[row]
            for finding in findings_on(sample.runs, row, stored.question, answers[row]):
                yield stored, finding
