"""Sets each run's accuracy where the answer is the left hand against its accuracy where the answer is the right.

Other answers that are a side, such as "turns left", get a second table.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.protocol import Analysis, Needs
from cuelens.core.analysis.table import (
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    format_count,
    format_points,
    p_cell,
)
from cuelens.core.scoring.metrics import Proportion
from cuelens.core.scoring.statistics import fisher_test
from cuelens.core.stored_json import parse_options, parse_references
from cuelens.core.text import fold_text

_ANY_SIDE = re.compile("left|right|[左右]", re.I)
_SIDE = re.compile(r"\b(left|right)\b|([左右])")
_HAND = re.compile(r"\b(?:left|right)[ -]hand(?:ed)?\b(?![ -](?:side|corner|lane|turn))|[左右]手(?!边)")
_ONLY_A_SIDE = re.compile(
    r"(?:(?:with|using|in|only|just|the|their|his|her|my|your|its|person's)\s+)*(?:left|right)(?:[ -](?:hand|one))?"
    r"(?:\s+(?:only|alone))?|用?[左右][手边]?"
)
_ASKS_FOR_A_HAND = re.compile(r"\b(?:which|what)\b(?:\s+\S+){0,3}?\s+hands?\b|哪.?手", re.I)
_OTHER = {"left": "right", "right": "left", "左": "右", "右": "左"}


class Side(NamedTuple):
    """The side that a question's reference names."""

    is_hand: bool
    is_left: bool


def _tables(data: AnalysisData) -> list[ResultTable]:
    catalog = data.catalog
    options, references = catalog.options, catalog.references
    may_have_side = np.zeros(catalog.size, bool)
    for column in (options, references):
        may_have_side |= column.spread([bool(_ANY_SIDE.search(text)) for text in column.values])
    by_side: dict[Side, list[int]] = {}
    for index in data.questions[may_have_side[data.questions]].tolist():
        texts = dict(parse_options(options.at(index + 1)))
        right_texts = [texts.get(key, key) for key in parse_references(references.at(index + 1))]
        if side := side_of(catalog.column("question").at(index + 1), right_texts, list(texts.values())):
            by_side.setdefault(side, []).append(index)

    def questions(is_hand: bool, is_left: bool) -> QuestionIndices:
        return np.array(by_side.get(Side(is_hand, is_left), ()), np.int64)

    hands = _table(data, "hands", "Left against right hand", questions(True, True), questions(True, False))
    sides = _table(
        data, "sides", "Other answers of left against right", questions(False, True), questions(False, False)
    )
    return [hands, sides] if sides.lines else [hands]


def side_of(question: str, references: list[str], options: list[str]) -> Side | None:
    """Returns the side that the reference names, or None if the side is not what the question asks.

    It is what is asked if the answer is only a hand, or if another option is the same but for the side.
    """
    sides = {english or chinese for text in references for english, chinese in _SIDE.findall(fold_text(text))}
    if len(sides) != 1:
        return None
    text = next(fold_text(text) for text in references if _SIDE.search(fold_text(text)))
    has_mirrored_option = _SIDE.sub(lambda side: _OTHER[side[0]], text) in map(fold_text, options)
    is_bare = bool(_ONLY_A_SIDE.fullmatch(text))
    is_hand = bool(_HAND.search(text) or (is_bare and _ASKS_FOR_A_HAND.search(question)))
    return Side(is_hand, sides <= {"left", "左"}) if has_mirrored_option or (is_bare and is_hand) else None


def _table(data: AnalysisData, name: str, title: str, left: QuestionIndices, right: QuestionIndices) -> ResultTable:
    table = ResultTable(name, title, "Run", ["Answer is left", "Answer is right", "Left minus right", "p"])
    either = np.union1d(left, right)
    for respondent in data.everyone:
        answered = data.answered(respondent, either)
        if not len(answered):
            continue
        cells, entry = [], JsonEntry(run=respondent.name, kind=respondent.kind, difference=None, p=None)
        for side, questions in (("left", left), ("right", right)):
            cell, figures = data.accuracy(respondent, questions)
            counts = f"{format_count(figures['correct'])} of {figures['total']:,}" if cell.value is not None else ""
            cells.append(replace(cell, detail=counts))
            entry |= {f"{side}_{key}": figures.get(key) for key in ("correct", "total", "accuracy", "ci")}
        if cells[0].value is None or cells[1].value is None:
            cells += [Cell(), Cell()]
        else:
            difference, shares = cells[0].value - cells[1].value, data.shares(respondent)
            on_left, on_right = (
                Proportion.of(shares.right[questions], data.catalog.clips[questions])
                for questions in (shares.answered(left), shares.answered(right))
            )
            p, misses = fisher_test(on_left, on_right), answered[shares.right[answered] < 1]
            heat = -min(1, 2 * abs(difference))
            cells += [Cell(format_points(difference), difference, answered, misses, heat=heat), p_cell(p, answered)]
            entry |= {"difference": difference, "p": p}
        table.lines.append(TableLine(respondent.name, cells, respondent.runs, fixed=respondent.kind == "human"))
        table.entries.append(entry)
    if table.lines:
        table.chart = Chart("bars", [0, 1], "Accuracy", colours=("left", "right"))
        table.note = (
            "The difference is in points, and p is Fisher's test, clustered by clip. People and repeats are averaged."
        )
    else:
        table.note = 'This needs answers to questions whose reference is "left hand" or "right hand".'
    return table


ANALYSIS = Analysis(
    name="hands",
    title="Left and right",
    section="Errors",
    summary="left against right hand",
    table_names=("hands", "sides"),
    tables=_tables,
    needs=Needs(verdicts=True),
)
