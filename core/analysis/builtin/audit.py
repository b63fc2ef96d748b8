"""The audit: lists the verdicts that may be wrong, and works out how far they could move each run's score.

The checks themselves are in `core/scoring/checks.py`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData, Respondent, runs_of
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.slices import split
from cuelens.core.analysis.table import (
    NO_ANSWERS,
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

_QUESTIONS_AT_ONCE = 200
_FIRST_HEADINGS = ("Accuracy", "Range", "Range with doubted references", "Suspect answers")


def _tables(data: AnalysisData) -> list[ResultTable]:
    requested = runs_of(data.requested)
    return [_ranges(data, requested or data.runs), _findings(data, requested)]


def _ranges(data: AnalysisData, runs: Sequence[Run]) -> ResultTable:
    """Returns a line for each run and dataset. Only the checks that some answer fails get a column."""
    table = ResultTable("runs", "How far each score could move", "Run", note=NO_ANSWERS)
    datasets = split(data.catalog, data.questions, "dataset")
    for dataset, questions in datasets:
        for run in runs:
            data.check_cancelled()
            if result := _range_of(data, run, questions):
                cells, entry = result
                name = f"{run.name} · {dataset}" if len(datasets) > 1 else run.name
                table.lines.append(TableLine(name, cells, (run,)))
                table.entries.append({"run": run.name, "dataset": dataset} | entry)
    failed = [check for check in Check if any(entry[check] for entry in table.entries)]
    for line in table.lines:
        by_check = dict(zip(Check, line.cells[len(_FIRST_HEADINGS) :], strict=True))
        line.cells[len(_FIRST_HEADINGS) :] = [by_check[check] for check in failed]
    table.headings = [*_FIRST_HEADINGS, *(TITLES[check] for check in failed)]
    if table.lines:
        table.note = (
            "The range runs from every suspect answer being wrong to every one being right. Those that a reviewer "
            "has judged stay as they are. Accuracy is over questions or pairs, whatever the benchmark's average."
        )
    return table


def _range_of(data: AnalysisData, run: Run, among: QuestionIndices) -> tuple[list[Cell], JsonEntry] | None:
    """Returns a run's cells under _FIRST_HEADINGS and for every check, or None if it answered none of the questions."""
    suspects, packed = data.catalog.suspects, data.catalog.outcomes[run.row]
    is_among = data.mask(among)[packed["question"] - 1]
    if not is_among.any():
        return None
    # The arrays below have an item for each answer.
    flags, packed = suspects.of_answers[run.row][is_among], packed.compress(is_among)
    questions = packed["question"].astype(np.int64) - 1
    answered = distinct(questions)
    weights, pairs = 1 / np.bincount(questions)[questions], data.catalog.pairs
    right = packed[FINAL] == OUTCOME_CODES[Outcome.RIGHT]
    is_reviewed = packed["reviewer"] <= OUTCOME_CODES[Outcome.WRONG]
    favourite, question_flags = suspects.favourite[questions], suspects.of_questions[questions]
    # If the option that nearly all chose became the reference, only those who chose it or the reference would move.
    would_change = (favourite >= 0) & (right | (packed[f"{FINAL}_said"] == favourite))
    has_doubted_reference = would_change | (question_flags & BIT[Check.BAD_REFERENCE] > 0)

    score = replace(data.accuracy(Respondent.of(run), answered)[0], detail="", interval=None)

    def accuracy_if(is_right: NDArray[np.bool_]) -> float:
        shares = np.bincount(questions, weights * is_right, data.catalog.size)
        return min(1.0, float(pairs.products(shares, answered)[pairs.leads(answered)].mean()))

    def range_cell(may_move: NDArray[np.bool_]) -> Cell:
        if score.value is None:
            return Cell()
        low, high = accuracy_if(right & ~may_move), accuracy_if(right | may_move)
        text = format_percent_range((low, high)) if may_move.any() else "no change"
        return Cell(text, high - low, distinct(questions[may_move]), interval=(low, high))

    def suspects_cell(fails: NDArray[np.bool_]) -> Cell:
        heat = -min(1.0, 3 * float(fails.mean()) ** 0.7)
        return count_cell(distinct(questions[fails]), int(fails.sum()), heat=heat)

    narrow = range_cell((flags > 0) & ~is_reviewed)
    wide = range_cell(((flags > 0) | has_doubted_reference) & ~is_reviewed)
    suspect = suspects_cell(flags > 0)
    by_check = {check: suspects_cell((flags | question_flags) & BIT[check] > 0) for check in Check}
    entry: JsonEntry = {"total": len(pairs.leads(answered)), "accuracy": score.value, "suspect": suspect.value}
    for name, cell in (("range", narrow), ("range_with_references", wide)):
        entry[name] = cell.interval and list(cell.interval)
    entry |= {check.value: cell.value for check, cell in by_check.items()}
    return [score, narrow, wide, suspect, *by_check.values()], entry


def _findings(data: AnalysisData, requested: tuple[Run, ...]) -> ResultTable:
    """Returns a line for each finding. Every line opens all the suspect questions, starting at its own."""
    table = ResultTable("findings", "Findings", "Question", ["Run", "Finding", "Reason"])
    table.opens_as, table.is_prose = "The audit's findings", True
    suspects, most = data.catalog.suspects, data.request.most_findings
    is_suspect = suspects.of_questions > 0
    for run in requested or data.runs:
        is_suspect[data.catalog.outcomes[run.row]["question"][suspects.of_answers[run.row] > 0] - 1] = True
    listed = suspect = data.questions[is_suspect[data.questions]]
    if most is not None:  # the doubts about verdicts come before the many about references
        has_suspect_answer = suspects.questions(set(Check) - set(QUESTION_CHECKS))
        listed = suspect[np.argsort(~has_suspect_answer[suspect], kind="stable")][:most]
    has_several_datasets = len(data.catalog.column("dataset").values) > 1
    for stored, finding in _explained(data, listed):
        question, answer = stored.question, finding.answer
        if requested and answer and answer.run.row not in {run.row for run in requested}:
            continue
        reason = f"{finding.reason} Reviewed." if finding.settled else finding.reason
        texts = [answer.run.name if answer else "", TITLES[finding.check], reason]
        cells = [Cell(text, None, suspect, first=finding.row - 1) for text in texts]
        table.lines.append(TableLine(question.key if has_several_datasets else question.id, cells, requested))
        table.entries.append(
            {"dataset": question.dataset, "question": question.id, "run": answer and answer.run.name}
            | {"repeat": answer and answer.repeat, "check": finding.check.value, "reason": finding.reason}
            | {"verdict": answer and answer.assessment.final.outcome.value, "reviewed": finding.settled}
        )
    if not table.lines:
        table.note = "The audit finds nothing."
    elif len(listed) < len(suspect):
        table.note = f"Those on the first {most:,} of {len(suspect):,} questions. The query is:suspect lists them all."
    return table


def _explained(data: AnalysisData, questions: QuestionIndices) -> Iterator[tuple[StoredQuestion, AuditFinding]]:
    """Yields each finding with its question. Reasons need the replies, which are read a batch at a time."""
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        data.check_cancelled()
        rows = (questions[start : start + _QUESTIONS_AT_ONCE] + 1).tolist()
        reader = AnswerReader(data.db, rows)
        answers = reader.by_question(data.runs)
        for row in rows:
            stored = reader.questions[row]
            for finding in findings_on(data.runs, row, stored.question, answers[row]):
                yield stored, finding


ANALYSIS = Analysis(
    name="audit",
    title="Audit",
    section="Verdicts",
    summary="verdicts that may be wrong",
    table_names=("runs", "findings"),
    tables=_tables,
    needs=Needs(runs=(RunChoice(),)),
)
