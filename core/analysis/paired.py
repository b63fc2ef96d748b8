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
    (both, only_one), (only_other, neither) = agreement_counts(data, one, other, shared)
    entry: JsonEntry = {"shared": len(shared), "accuracy": first.value, "other_accuracy": second.value}
    entry |= {"unscored": first_figures["unscored"], "other_unscored": second_figures["unscored"]}
    counts = {"both_right": both, "only_run": only_one, "only_other": only_other, "both_wrong": neither}
    if first.value is None or second.value is None:  # answers that nobody has scored are no evidence
        blank = dict.fromkeys([*counts, "difference", "ci", "p", "mcnemar_p"])
        return PairedCells(first, second, Cell(), Cell(), Cell(), Cell(), count_cell(shared)), entry | blank
    differences = np.subtract(data.shares(one).right[shared], data.shares(other).right[shared], dtype=float)
    clips, differing = data.catalog.clips[shared], shared[differences != 0]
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
    if p is not None and np.bincount(clips).max() == 1 and are_whole(counts.values()):
        entry["mcnemar_p"] = mcnemar(int((differences > 0).sum()), int((differences < 0).sum()))
    return PairedCells(first, second, difference, p_cell(p, differing), only_one, only_other, count_cell(shared)), entry


def agreement_counts(
    data: AnalysisData, one: Respondent, other: Respondent, shared: QuestionIndices
) -> list[list[Cell]]:
    """Returns the two-by-two counts of questions by whether each respondent got them right, right first.

    A question on which repeats or people differ is shared out between the cells.
    """

    def cell(weights: NDArray[np.number]) -> Cell:
        return count_cell(shared[weights > 0], sum_shares(weights))

    first, second = data.shares(one).right[shared], data.shares(other).right[shared]
    return [[cell(weights * second), cell(weights * (1 - second))] for weights in (first, 1 - first)]


def are_whole(counts: Iterable[Cell]) -> bool:
    """Returns whether no question is shared out between these cells."""
    return all(cell.questions is not None and cell.value == len(cell.questions) for cell in counts)
