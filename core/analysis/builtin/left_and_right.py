"""Accuracy where the answer is the left hand, against where it is the right."""

import re
from dataclasses import replace

import numpy as np

from cuelens.core.analysis.data import AnalysisData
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


def left_and_right(sample: AnalysisData) -> list[ResultTable]:
    sides: dict[tuple[bool, bool], list[int]] = {}
    catalog = sample.catalog
    options, references = catalog.options, catalog.references
    named = [own.spread([bool(_ANY_SIDE.search(text)) for text in own.values]) for own in (options, references)]
    for place in sample.at[np.any(named, axis=0)[sample.at]].tolist():
        texts = dict(parse_options(options.at(place + 1)))
        right = [texts.get(key, key) for key in parse_references(references.at(place + 1))]
        if found := side_of(catalog.column("question").at(place + 1), right, list(texts.values())):
            sides.setdefault(found, []).append(place)
    tables = []
    for is_hand, name, title in (
        (True, "hands", "Left against right hand"),
        (False, "sides", "Other answers of left against right"),
    ):
        left, right_at = (np.array(sides.get((is_hand, is_left), ()), np.int64) for is_left in (True, False))
        table = _table(sample, ResultTable(name, title, "Run"), left, right_at)
        tables += [table] * (is_hand or bool(table.lines))
    return tables


def side_of(question: str, references: list[str], options: list[str]) -> tuple[bool, bool] | None:
    """Whether the answer is a hand and whether it is left, if the side is what is asked.

    It is when the answer is only a side, or when another option is the same with the side turned round.
    """
    named = {english or chinese for text in references for english, chinese in _SIDE.findall(fold_text(text))}
    if len(named) != 1:
        return None
    text = next(fold_text(text) for text in references if _SIDE.search(fold_text(text)))
    mirrored = _SIDE.sub(lambda side: _OTHER[side[0]], text) in map(fold_text, options)
    bare = bool(_ONLY_A_SIDE.fullmatch(text))
    is_hand = bool(_HAND.search(text) or (bare and _ASKS_FOR_A_HAND.search(question)))
    return (is_hand, named <= {"left", "左"}) if mirrored or (bare and is_hand) else None


def _table(sample: AnalysisData, table: ResultTable, left: QuestionIndices, right: QuestionIndices) -> ResultTable:
    table.headings = ["Answer is left", "Answer is right", "Left minus right", "p"]
    clips = sample.catalog.clips
    both = np.union1d(left, right)
    for who in sample.everyone:
        if not len(own := sample.shared([who], both)):
            continue
        cells, entry = [], JsonEntry(run=who.name, kind=who.kind, difference=None, p=None)
        for name, at in (("left", left), ("right", right)):
            cell, figures = sample.accuracy(who, at)
            words = f"{format_count(figures['correct'])} of {figures['total']:,}" if cell.value is not None else ""
            cells.append(replace(cell, detail=words))
            entry |= {f"{name}_{key}": figures.get(key) for key in ("correct", "total", "accuracy", "ci")}
        rest = [Cell(), Cell()]
        if cells[0].value is not None and cells[1].value is not None:
            gap = cells[0].value - cells[1].value
            shares = sample.shares(who)
            p = fisher_test(*(Proportion.of(shares.right[at], clips[at]) for at in map(shares.answered, (left, right))))
            misses = own[shares.right[own] < 1]
            rest = [
                Cell(format_points(gap), gap, own, misses, heat=-min(1, 2 * abs(gap))),
                p_cell(p, own),
            ]
            entry |= {"difference": gap, "p": p}
        table.lines.append(TableLine(who.name, cells + rest, who.runs, fixed=who.kind == "human"))
        table.entries.append(entry)
    if table.lines:
        table.chart = Chart("bars", [0, 1], "Accuracy", inks=("left", "right"))
        table.note = (
            "The difference is in points, and p is Fisher's test, clustered by clip. People and repeats are averaged."
        )
    else:
        table.note = 'This needs answers to questions whose reference is "left hand" or "right hand".'
    return table
