"""Confusion matrices: what a run said against what was right, or the difference between two runs' matrices."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.chosen_options import ChosenOptions, letter
from cuelens.core.analysis.data import MODELS, AnalysisData, Respondent, runs_of
from cuelens.core.analysis.protocol import Analysis, Needs, RunChoice
from cuelens.core.analysis.table import (
    Cell,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    distinct,
    format_count,
)
from cuelens.core.records import Kind
from cuelens.core.text import parse_number

_MOST_LABELS = 100
_MOST_TEXTS = 24  # choice questions with more distinct options than this are counted by letter
_MOST_PAIRS = 15
_PLURALS = {Kind.LABEL: "labels", Kind.YES_NO: "yes and no", Kind.CHOICE: "choices"}
_NO_OPTION = "(no option)"


class _PairCount(NamedTuple):
    """How often one reference met one chosen option."""

    number: float  # with two runs, the first's less the second's
    questions: QuestionIndices  # with two runs, those where only one of them did
    by_run: tuple[float, ...]


_NEVER = _PairCount(0, np.zeros(0, np.int64), ())


def _tables(data: AnalysisData) -> list[ResultTable]:
    respondents = _respondents(data)
    shared, names = data.shared(respondents), data.catalog.choices.names
    for respondent in respondents:
        if len(shared) and not data.judged([respondent], shared):
            note = f"{respondent.name}: not judged, so there is nothing to count."
            return [ResultTable("matrix", "Confusion", note=note)]
    respondents = [_without_unjudged(data, respondent, shared) for respondent in respondents]
    matrices, by_kind = [], []
    for kind, most in ((Kind.LABEL, _MOST_LABELS), (Kind.YES_NO, _MOST_LABELS), (Kind.CHOICE, _MOST_TEXTS)):
        questions = shared[data.catalog.is_kind(kind)[shared]]
        by_position = [ChosenOptions.of(data, respondent, questions) for respondent in respondents]
        if not respondents or not all(len(answers.questions) for answers in by_position):
            continue
        by_text = [answers.as_texts(data) for answers in by_position]
        by_kind.append(by_text)
        codes = np.concatenate([codes for answers in by_text for codes in (answers.reference, answers.chosen)])
        texts = np.count_nonzero(np.bincount(codes[codes >= 0]))
        if texts <= most:
            matrices.append(_matrix(respondents, kind, by_text, names.__getitem__))
        else:
            matrices.append(_matrix(respondents, kind, by_position, letter))
            matrices[-1].note += f" There are {texts:,} texts, so they are counted by position. Filter for fewer."
    if not matrices:
        both = ", the same for both runs" if len(respondents) > 1 else ""
        note = f"This needs answers to choice, label or yes-or-no questions with references{both}."
        return [ResultTable("matrix", "Confusion", note=note)]
    of_all_kinds = [ChosenOptions.joined(parts) for parts in zip(*by_kind, strict=True)]
    return [*matrices, _most_confused(respondents, of_all_kinds, names)]


def _respondents(data: AnalysisData) -> list[Respondent]:
    """Returns the one or two that are named. The default is all models as one, or the people if there is no model."""
    if data.request.runs:
        return [data.find(name or MODELS) for name in data.request.runs]
    models = data.judged(data.models) or data.models
    return [Respondent.together(MODELS, models)] if len(models) > 1 else models or data.people


def _without_unjudged(data: AnalysisData, respondent: Respondent, questions: QuestionIndices) -> Respondent:
    """Leaves out of a group the runs that have nothing judged, which would all count as choosing no option."""
    judged = data.judged([Respondent.of(run) for run in respondent.runs], questions)
    return Respondent.together(respondent.name, judged) if judged else respondent


def _pair_counts(answers_by_run: list[ChosenOptions]) -> dict[tuple[int, int], _PairCount]:
    """Returns the count of each reference and chosen option that occur together."""
    counts = [
        {pair: _PairCount(number, questions, (number,)) for pair, number, questions in answers.pairs()}
        for answers in answers_by_run
    ]
    if len(counts) == 1:
        return counts[0]
    differences, never = {}, _NEVER._replace(number=0.0)
    for pair in sorted(counts[0] | counts[1]):
        one, other = counts[0].get(pair, never), counts[1].get(pair, never)
        questions = np.setxor1d(one.questions, other.questions, assume_unique=True)
        differences[pair] = _PairCount(one.number - other.number, questions, (one.number, other.number))
    return differences


def _matrix(
    respondents: list[Respondent], kind: Kind, answers_by_run: list[ChosenOptions], name_of: Callable[[int], str]
) -> ResultTable:
    counts, answers, is_difference = _pair_counts(answers_by_run), answers_by_run[0], len(respondents) > 1

    def order(code: int) -> tuple[float, int]:
        """Options that are numbers go by their value, after the others."""
        number = parse_number(name_of(code)) if code >= 0 else None
        return -math.inf if number is None else number, code

    references = sorted({reference for reference, _ in counts}, key=order)
    columns = sorted(
        {code for pair in counts for code in pair}, key=lambda code: (code < 0, code not in references, order(code))
    )
    headings = [_NO_OPTION if chosen < 0 else name_of(chosen) for chosen in columns]
    title = " minus ".join(respondent.name for respondent in respondents)
    table = ResultTable("matrix", f"Confusion of {_PLURALS[kind]}: {title}", "Reference", [*headings, "Total"])
    table.opens_as = "Reference {line}, said {column}"
    table.note, table.key = "Rows are references, and columns what was said.", "Colour is the share of the row."
    if is_difference:
        table.note += " Only shared questions count."
        table.key = "Green is where the first does better."
    totals = np.bincount(answers.reference, answers.weight, max(references) + 1)
    for reference in references:
        cells = []
        for chosen in columns:
            count = counts.get((reference, chosen), _NEVER)
            cells.append(_matrix_cell(count, totals[reference], is_right=chosen == reference))
            if count.by_run:
                entry = {"reference": name_of(reference), "said": None if chosen < 0 else name_of(chosen)}
                table.entries.append({"run": title, **entry, "count": count.number})
        questions = distinct(answers.questions[answers.reference == reference])
        cells.append(count_cell(questions, round(float(totals[reference]), 9)))
        table.lines.append(TableLine(name_of(reference), cells, runs_of(respondents)))
    return table


def _matrix_cell(count: _PairCount, total: float, is_right: bool) -> Cell:
    share = count.number / max(total, 1)
    heat = float(np.sign(share) * abs(share) ** 0.7)
    text = _format(count) if count.number or len(count.questions) else ""
    tip = f"{' against '.join(map(format_count, count.by_run))} of {format_count(total)}" if count.by_run else ""
    return Cell(text, count.number, count.questions, heat=heat if is_right else -heat, tip=tip)


def _format(count: _PairCount) -> str:
    is_gain = len(count.by_run) > 1 and count.number > 0
    return f"+{format_count(count.number)}" if is_gain else format_count(count.number)


def _most_confused(respondents: list[Respondent], answers_by_run: list[ChosenOptions], names: list[str]) -> ResultTable:
    counts, answers, is_difference = _pair_counts(answers_by_run), answers_by_run[0], len(respondents) > 1
    if is_difference:
        title, note = "Confusions that differ most", ""
        headings = ["Difference", *(respondent.name for respondent in respondents)]
    else:
        title, note = "Most confused pairs", "Share is of all answers to questions with that reference."
        headings = ["Answers", "Share", "The other way"]
    table = ResultTable("pairs", title, "Reference → said", headings, note=note, opens_as="{line}")
    totals = np.bincount(answers.reference, answers.weight, len(names))
    sizes = {
        (reference, chosen): abs(count.number)
        for (reference, chosen), count in counts.items()
        if chosen >= 0 and chosen != reference and count.number
    }
    for (reference, chosen), _ in Counter(sizes).most_common(_MOST_PAIRS):
        count, opposite = counts[reference, chosen], counts.get((chosen, reference), _NEVER)
        share, questions = count.number / max(totals[reference], 1), count.questions
        cells = [Cell(_format(count), count.number, questions)]
        if is_difference:
            cells += [count_cell(questions, number) for number in count.by_run]
        else:
            cells += [Cell(f"{share:.0%}", share, questions), count_cell(opposite.questions, opposite.number)]
        table.lines.append(TableLine(f"{names[reference]} → {names[chosen]}", cells, runs_of(respondents)))
        table.entries.append(
            {"reference": names[reference], "said": names[chosen], "count": count.number, "share": float(share)}
        )
    if not table.lines:
        table.note = "There are none."
    return table


ANALYSIS = Analysis(
    name="confusion",
    title="Confusion",
    section="Errors",
    summary="for one --run, or the difference of two",
    table_names=("matrix", "pairs"),
    tables=_tables,
    needs=Needs(runs=(RunChoice("Run", MODELS), RunChoice("minus", "No other run")), verdicts=True),
    pools_datasets=True,
)
