"""Two runs on the questions that they share."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.slices import Slice, split, usual_field
from cuelens.core.analysis.table import (
    ONE_CLIP,
    Cell,
    Chart,
    JsonEntry,
    QuestionIndices,
    ResultTable,
    TableLine,
    count_cell,
    format_points,
    format_points_range,
    p_cell,
)
from cuelens.core.errors import CueLensError
from cuelens.core.query.scores import sum_shares
from cuelens.core.scoring.statistics import mcnemar, paired_difference
from cuelens.core.text import count_of

PAIRED_HEADINGS = ["Difference", "p", "Only the first", "Only the second", "Shared"]
METHOD = (
    "The difference is in points, with its 95% interval. The interval and the test are paired and clustered by clip."
)


def two_runs(sample: AnalysisData) -> list[ResultTable]:
    pair = _chosen_pair(sample)
    if pair is None:
        return [ResultTable("pair", "Two runs", note="This needs two runs with judged answers to the same questions.")]
    one, other = pair
    shared = sample.shared(pair)
    if not len(shared):
        return [ResultTable("pair", "Two runs", note=f"{one.name} and {other.name} share none of these questions.")]
    if unscored := next((who for who in pair if not sample.shares(who).judged(shared)), None):
        return [
            ResultTable("pair", "Two runs", note=f"{unscored.name} is not judged on the questions that they share.")
        ]
    by = usual_field(sample, shared)
    parts = split(sample.catalog, shared, by)
    headings = [one.name, other.name, *PAIRED_HEADINGS]
    detail = ResultTable("groups", f"{one.name} against {other.name}, by {by}", by.capitalize(), headings, note=METHOD)
    detail.chart = Chart("bars", [2], f"{one.name} minus {other.name}, in points", "points")
    for at, part in enumerate([Slice("All", shared), *parts * (len(parts) > 1)]):
        cells, entry = paired(sample, one, other, part.at)
        detail.lines.append(TableLine(part.name, cells, one.runs + other.runs, fixed=not at))
        detail.entries.append({"run": one.name, "other": other.name, "group": part.name if at else None} | entry)
    return [_two_by_two(sample, one, other, shared, detail), detail]


def paired(
    sample: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices
) -> tuple[list[Cell], JsonEntry]:
    """Each one's accuracy, then a cell for each of PAIRED_HEADINGS."""
    (first, first_figures), (second, second_figures) = (sample.accuracy(who, shared) for who in (one, other))
    (both, only_one), (only_other, neither) = _quarters(sample, one, other, shared)
    entry: JsonEntry = {"shared": len(shared), "accuracy": first.value, "other_accuracy": second.value}
    entry |= {"unscored": first_figures["unscored"], "other_unscored": second_figures["unscored"]}
    counts = {"both_right": both, "only_run": only_one, "only_other": only_other, "both_wrong": neither}
    if first.value is None or second.value is None:  # answers that nobody has scored are no evidence
        blank = dict.fromkeys([*counts, "difference", "ci", "p", "mcnemar_p"])
        return [first, second, *[Cell()] * 4, count_cell(shared)], entry | blank
    differences = np.subtract(*(sample.shares(who).right[shared] for who in (one, other)), dtype=float)
    clips, differing = sample.catalog.clips[shared], shared[differences != 0]
    mean, interval, p = paired_difference(differences, clips)
    heat = float(np.clip(4 * mean, -1, 1)) if p is not None and p < 0.05 else 0.0
    tip = "" if interval else ONE_CLIP
    difference = Cell(format_points(mean), mean, differing, None, format_points_range(interval), interval, heat, tip)
    figures: JsonEntry = {"difference": mean, "ci": interval and list(interval), "p": p, "mcnemar_p": None}
    # McNemar's test takes questions to be independent, and each to be right or wrong.
    if p is not None and np.bincount(clips).max() == 1 and _is_whole(counts.values()):
        figures["mcnemar_p"] = mcnemar(int((differences > 0).sum()), int((differences < 0).sum()))
    cells = [first, second, difference, p_cell(p, differing), only_one, only_other, count_cell(shared)]
    return cells, entry | {name: cell.value for name, cell in counts.items()} | figures


def _chosen_pair(sample: AnalysisData) -> tuple[Respondent, Respondent] | None:
    """The runs that were named, in that order. A place with no name gets the best judged run that fits."""
    if len(sample.choice.runs) > 2:
        raise CueLensError("Name two runs to compare, not more.")
    first, second = (sample.find(name) if name else None for name in (*sample.choice.runs, "", "")[:2])
    if first and second:
        if first == second:
            raise CueLensError(f"Both are {first.name}. Choose two different runs.")
        return first, second
    ranked = sample.judged([*sample.ranking(sample.models)[0], *sample.people, *sample.persons])
    pairs = list(product([first] if first else ranked, [second] if second else ranked))
    apart = [pair for pair in pairs if not {run.row for run in pair[0].runs} & {run.row for run in pair[1].runs}]
    if second and len(second.runs) > 1:  # the best run may be set against the mean that it is part of
        apart = [pair for pair in pairs if pair[0] != second]
    return next((pair for pair in apart if len(sample.shared(pair))), None)


def _quarters(sample: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices) -> list[list[Cell]]:
    """The questions by whether each got them right. One whose repeats or people differ is shared out."""
    first, second = (sample.shares(who).right[shared] for who in (one, other))
    parts = [[own * others for others in (second, 1 - second)] for own in (first, 1 - first)]
    return [[count_cell(shared[part > 0], sum_shares(part)) for part in line] for line in parts]


def _is_whole(quarters: Iterable[Cell]) -> bool:
    return all(cell.at is not None and cell.value == len(cell.at) for cell in quarters)


def _two_by_two(
    sample: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices, detail: ResultTable
) -> ResultTable:
    overall, cells = detail.entries[0], detail.lines[0].cells
    left_out = sum(len(sample.shared([who])) - len(shared) for who in (one, other))
    unscored = overall["unscored"] + overall["other_unscored"]
    p = cells[3].text if cells[3].text.startswith("<") else f"= {cells[3].text}"
    doubt = f" (95% interval {cells[2].detail}; p {p})." if overall["ci"] else f". {ONE_CLIP}"
    note = (
        f"On the {count_of(len(shared), 'question')} that both answered, {one.name} scores {cells[0].text} and "
        f"{other.name} {cells[1].text}: {cells[2].text} points{doubt}"
        + f" Left out: {left_out:,} that only one answered." * bool(left_out)
        + f" Unscored answers ({unscored:g}) count as not right." * bool(unscored)
    )
    headings = [f"{other.name}\nright", f"{other.name}\nnot right"]
    table = ResultTable("pair", f"{one.name} against {other.name}", "", headings, note=note, entries=[overall])
    words = (("both right", "only the first"), ("only the second", "both wrong"))
    quarters = _quarters(sample, one, other, shared)
    if not _is_whole(cell for line in quarters for cell in line):
        table.note += " A question on which repeats or people differ is shared out between the cells."
    for outcome, own, names, heats in zip(("right", "not right"), quarters, words, ((1, 0), (0, -1)), strict=True):
        line = [
            replace(cell, detail=name, heat=heat * (cell.value or 0) / len(shared))
            for cell, name, heat in zip(own, names, heats, strict=True)
        ]
        table.lines.append(TableLine(f"{one.name} {outcome}", line, one.runs + other.runs, fixed=True))
    return table
