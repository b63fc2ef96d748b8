"""Finds the option that each answer chose, beside the reference, for the analyses that count options."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.query.scores import option_positions
from cuelens.core.records import Outcome, Run

from .data import AnalysisData, Respondent
from .table import QuestionIndices

Codes = NDArray[np.int64]
# Parallel arrays: each answer's question, the option that was read, whether it is right, and its weight.
_Replies = tuple[QuestionIndices, Codes, NDArray[np.bool_], NDArray[np.float64]]


class ChosenOptions(NamedTuple):
    """Parallel arrays with an item for each answer to a question whose reference is an option.

    Stale answers are left out, since they chose among other options. Several runs' answers to one question are one item
    where they read and fare alike.
    """

    questions: QuestionIndices  # not unique, and not in order
    reference: Codes
    chosen: Codes  # -1 for no option
    weight: NDArray[np.float64]  # a question's repeats share 1

    @classmethod
    def of(cls, data: AnalysisData, respondent: Respondent, among: QuestionIndices, as_read: bool = False) -> Self:
        """Returns the respondent's answers to these questions, with options as their positions.

        An answer that is judged right counts as choosing the reference, unless `as_read` is set.
        """
        choices = data.catalog.choices
        wanted = data.mask(among) & (choices.reference >= 0)
        by_run = (_replies(data, run, wanted) for run in respondent.runs)
        shape = (data.catalog.size, int(choices.counts.max(initial=0)) + 1, 2)
        questions, read, right, weight = next(by_run) if len(respondent.runs) == 1 else _pooled(by_run, shape)
        reference, chosen = option_positions(choices, questions, read, right)
        return cls(questions, reference, read if as_read else chosen, weight)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def as_texts(self, data: AnalysisData) -> Self:
        """Returns the same answers with each option as the code of its text, an index into `catalog.choices.names`."""
        texts = data.catalog.choices.texts
        return self._replace(
            reference=texts[self.questions, self.reference].astype(np.int64),
            chosen=texts[self.questions, self.chosen].astype(np.int64),
        )

    def pairs(self) -> Iterator[tuple[tuple[int, int], float, QuestionIndices]]:
        """Yields each reference and chosen option that occur together, how often, and in which questions."""
        if not len(self.questions):
            return
        pair_codes = self.reference * (self.chosen.max() + 2) + self.chosen
        order = np.argsort(pair_codes * (self.questions.max() + 1) + self.questions)
        for answers in np.split(order, np.flatnonzero(np.diff(pair_codes[order])) + 1):
            questions = self.questions[answers]
            pair = int(self.reference[answers[0]]), int(self.chosen[answers[0]])
            yield pair, round(float(self.weight[answers].sum()), 9), questions[np.diff(questions, prepend=-1) > 0]


def _replies(data: AnalysisData, run: Run, wanted: NDArray[np.bool_]) -> _Replies:
    data.check_cancelled()
    outcomes, verdicts = data.catalog.outcomes_of(run), data.request.verdicts
    usable = wanted[outcomes.where] & (outcomes["rules"] != OUTCOME_CODES[Outcome.STALE])
    questions = outcomes.packed["question"][usable].astype(np.int64) - 1
    read = np.maximum(outcomes[f"{verdicts}_said"][usable], -1, dtype=np.int64)
    return (
        questions,
        read,
        outcomes[verdicts][usable] == OUTCOME_CODES[Outcome.RIGHT],
        1 / np.bincount(questions)[questions],
    )


def _pooled(by_run: Iterable[_Replies], shape: tuple[int, int, int]) -> _Replies:
    """Joins several runs' replies, adding up the weights of those that are alike."""
    weights = np.zeros(math.prod(shape))
    for questions, read, right, weight in by_run:
        np.add.at(weights, np.ravel_multi_index((questions, read + 1, right), shape), weight)
    given = np.flatnonzero(weights)
    questions, read, is_right = np.unravel_index(given, shape)
    return questions, read - 1, is_right > 0, weights[given]


def letter(position: int) -> str:
    """Returns the letter of the option at a position, or its number if it comes after Z."""
    return chr(ord("A") + position) if position < 26 else str(position + 1)
