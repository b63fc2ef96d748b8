"""Tests two respondents against each other on the questions that they share."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.data import AnalysisData, Respondent
from cuelens.core.analysis.table import (
    ONE_CLIP,
    Cell,
    JsonEntry,
    QuestionIndices,
    count_cell,
    format_points,
    format_points_range,
    p_cell,
)
from cuelens.core.query.scores import sum_shares
from cuelens.core.scoring.statistics import mcnemar, paired_difference

METHOD = (
    "The difference is in points, with its 95% interval. The interval and the test are paired and clustered by clip."
)


class PairedCells(NamedTuple):
    """The cells that compare two respondents on the same questions."""

    first: Cell  # its accuracy
    second: Cell
    difference: Cell
    p: Cell
    only_first: Cell  # the questions that only it got right
    only_second: Cell
    shared: Cell


def compare_paired(
    data: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices
) -> tuple[PairedCells, JsonEntry]:
    """Compares two respondents on questions that both answered. The difference is `one` minus `other`."""
    (first, first_figures), (second, second_figures) = data.accuracy(one, shared), data.accuracy(other, shared)
    first_right, second_right, leads = _right_by_pair(data, one, other, shared)
    shared_count = count_cell(shared, len(leads))
    (both, only_one), (only_other, neither) = agreement_counts(data, one, other, shared)
    entry: JsonEntry = {"shared": len(leads), "accuracy": first.value, "other_accuracy": second.value}
    entry |= {"unscored": first_figures["unscored"], "other_unscored": second_figures["unscored"]}
    counts = {"both_right": both, "only_run": only_one, "only_other": only_other, "both_wrong": neither}
    if first.value is None or second.value is None:  # answers that nobody has scored are no evidence
        blank = dict.fromkeys([*counts, "difference", "ci", "p", "mcnemar_p"])
        return PairedCells(first, second, Cell(), Cell(), Cell(), Cell(), shared_count), entry | blank
    differences = np.subtract(first_right[leads], second_right[leads], dtype=float)
    clips, differing = data.catalog.clips[leads], shared[first_right[shared] != second_right[shared]]
    mean, interval, p = paired_difference(differences, clips)
    difference = Cell(
        format_points(mean),
        mean,
        differing,
        detail=format_points_range(interval),
        interval=interval,
        heat=float(np.clip(4 * mean, -1, 1)) if p is not None and p < 0.05 else 0.0,
        tip="" if interval else ONE_CLIP,
    )
    entry |= {name: cell.value for name, cell in counts.items()}
    entry |= {"difference": mean, "ci": interval and list(interval), "p": p, "mcnemar_p": None}
    # McNemar's test takes questions to be independent, and each to be right or wrong.
    if p is not None and np.bincount(clips).max() == 1 and are_whole(data, counts.values()):
        entry["mcnemar_p"] = mcnemar(int((differences > 0).sum()), int((differences < 0).sum()))
    return PairedCells(first, second, difference, p_cell(p, differing), only_one, only_other, shared_count), entry


def agreement_counts(
    data: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices
) -> list[list[Cell]]:
    """Returns the two-by-two counts of questions by whether each respondent got them right, right first.

    A question on which repeats or people differ is shared out between the cells.
    """

    first, second, leads = _right_by_pair(data, one, other, shared)

    def cell(weights: NDArray[np.number]) -> Cell:
        return count_cell(shared[weights[shared] > 0], sum_shares(weights[leads]))

    return [[cell(weights * second), cell(weights * (1 - second))] for weights in (first, 1 - first)]


def are_whole(data: AnalysisData, counts: Iterable[Cell]) -> bool:
    """Returns whether no question is shared out between these cells."""
    pairs = data.catalog.pairs
    return all(cell.questions is not None and cell.value == len(pairs.leads(cell.questions)) for cell in counts)


def _right_by_pair(
    data: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices
) -> tuple[NDArray[np.number], NDArray[np.number], QuestionIndices]:
    """Returns each one's share right on every question, by its pair if it has one, and a question for each pair."""
    (first, leads), (second, _) = (data.shares(each).by_pair(data.catalog.pairs, shared) for each in (one, other))
    return first.right, second.right, leads
