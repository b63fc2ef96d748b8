"""Which option each answer counts as, against the reference."""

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
_Replies = tuple[
    QuestionIndices, Codes, NDArray[np.bool_], NDArray[np.float64]
]  # question, reading, whether right, weight


class ChosenOptions(NamedTuple):
    """The answers to questions whose reference is an option, but for stale ones, which chose among other options.

    Several runs' answers to one question are one item where they read and fare alike.
    """

    at: QuestionIndices  # not unique, and not in order
    truth: Codes
    said: Codes  # -1 for no option
    weight: NDArray[np.float64]  # a question's repeats share 1

    @classmethod
    def of(cls, sample: AnalysisData, who: Respondent, at: QuestionIndices, as_read: bool = False) -> Self:
        """`truth` and `said` are positions. Unless `as_read`, an answer that is judged right said the reference."""
        choices = sample.catalog.choices
        each = (_replies(sample, run, sample.mask(at) & (choices.reference >= 0)) for run in who.runs)
        shape = (sample.catalog.size, int(choices.counts.max(initial=0)) + 1, 2)
        places, read, right, weight = next(each) if len(who.runs) == 1 else _pooled(each, shape)
        truth, said = option_positions(choices, places, read, right)
        return cls(places, truth, read if as_read else said, weight)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def as_texts(self, sample: AnalysisData) -> Self:
        """With the numbers of the options' texts in place of their positions."""
        texts = sample.catalog.choices.texts
        truth, said = (texts[self.at, own].astype(np.int64) for own in (self.truth, self.said))
        return self._replace(truth=truth, said=said)

    def pairs(self) -> Iterator[tuple[tuple[int, int], float, QuestionIndices]]:
        """Each reference and reply that occur together, how often, and in which questions."""
        order = np.argsort(
            (self.truth * (self.said.max(initial=0) + 2) + self.said) * (self.at.max(initial=0) + 1) + self.at
        )
        starts = np.flatnonzero(np.diff(self.truth[order]) | np.diff(self.said[order])) + 1
        for own in np.split(order, starts) if len(order) else ():
            at = self.at[own]
            pair = int(self.truth[own[0]]), int(self.said[own[0]])
            yield pair, round(float(self.weight[own].sum()), 9), at[np.diff(at, prepend=-1) > 0]


def _replies(sample: AnalysisData, run: Run, wanted: NDArray[np.bool_]) -> _Replies:
    sample.check()
    own, verdicts = sample.catalog.outcomes_of(run), sample.choice.verdicts
    usable = wanted[own.where] & (own["rules"] != OUTCOME_CODES[Outcome.STALE])
    places = own.packed["question"][usable].astype(np.int64) - 1
    read = np.maximum(own[f"{verdicts}_said"][usable], -1, dtype=np.int64)
    return places, read, own[verdicts][usable] == OUTCOME_CODES[Outcome.RIGHT], 1 / np.bincount(places)[places]


def _pooled(each: Iterable[_Replies], shape: tuple[int, int, int]) -> _Replies:
    weights = np.zeros(math.prod(shape))
    for places, read, right, weight in each:
        np.add.at(weights, np.ravel_multi_index((places, read + 1, right), shape), weight)
    given = np.flatnonzero(weights)
    places, read, is_right = np.unravel_index(given, shape)
    return places, read - 1, is_right > 0, weights[given]


def letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)
