"""Searches single conditions and pairs of them for slices that score unlike the rest, without inventing any.

Every slice that is searched has a weight, and the weights add up to 1. A slice's p value is divided by its weight,
which is Bonferroni's correction, so the chance of any false finding stays under ALPHA however the slices overlap.
Simple slices weigh more than pairs and words, as there are far fewer of them and they are likelier to matter.

One weakness makes hundreds of overlapping slices significant. So the strongest slice is taken, its effect is
subtracted, and the search is repeated on what is left, until nothing more holds up.

People often measure, or estimate tracks for, only the clips that a model failed on. Every value of such a measure would
then look hard. So a slice that rests on a measure must also hold up among the questions that have that measure.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.analysis.gap_test import ALPHA, GapTest, Numbers, log_tail

from .conditions import WORDS, Conditions

Mask = NDArray[np.bool_]

MOST_FINDINGS = 10
LEAST_CLIPS = 3  # in a slice, and outside it
# The weights of all single conditions that are not words, of all words, of pairs without a word, and of those with one.
_WEIGHTS = (0.55, 0.15, 0.23, 0.07)
_FULL_WEIGHT_VALUES = 20  # a field with more conditions than this shares the weight of this many among them
_MOST_PAIRED = {False: 400, True: 100}  # how many conditions are paired, by whether they are words
_LARGEST_PAIR = 0.9  # a pair with more of the questions of one of its conditions is just that condition
_MOST_TESTED = 1500  # in one round; a slice that is further down the list has no real chance of being the strongest
_QUESTIONS_AT_ONCE = 4096


class FoundSlice(NamedTuple):
    """A slice that holds up."""

    conditions: tuple[int, ...]  # one or two positions in `Conditions.listed`
    holds: Mask
    log_p: float  # the logarithm of its adjusted p value


class SliceSearch:
    """The slices that can be made from some conditions, with their weights. It can search several sets of scores."""

    def __init__(self, conditions: Conditions, clips: NDArray[np.int64]) -> None:
        self._holds, self._clips, self._least = conditions.holds, clips, conditions.least
        sizes = np.count_nonzero(self._holds, axis=1)
        is_word = np.array([condition.source == WORDS for condition in conditions.listed], bool)
        per_source = Counter(condition.source for condition in conditions.listed)
        weights = np.array([min(1.0, _FULL_WEIGHT_VALUES / per_source[item.source]) for item in conditions.listed])

        commonest = np.lexsort((-sizes, -weights))
        self._paired = np.sort(
            np.concatenate([commonest[is_word[commonest] == kind][:most] for kind, most in _MOST_PAIRED.items()])
        )
        pair_sizes, parent_sizes = self._pair_sums(np.arange(len(clips))), sizes[self._paired]
        is_new = pair_sizes <= _LARGEST_PAIR * np.minimum.outer(parent_sizes, parent_sizes)
        self._pairs = np.nonzero(np.triu(is_new & (pair_sizes >= 2 * conditions.least)))
        one, other = (self._paired[places] for places in self._pairs)

        self.single_count, self.pair_count = len(sizes), len(one)
        self._members = np.concatenate([np.tile(np.arange(len(sizes)), (2, 1)), [one, other]], axis=1).T
        self._sizes = np.concatenate([sizes, pair_sizes[self._pairs]]).astype(np.float64)
        tiers = np.concatenate([is_word, 2 + (is_word[one] | is_word[other])]).astype(np.int64)
        weights = np.concatenate([weights, weights[one] * weights[other]])
        weights *= 1 - self._sizes / len(clips) / 5  # of a slice and its complement, the smaller one should be found
        weights *= np.take(_WEIGHTS, tiers) / np.bincount(tiers, weights, len(_WEIGHTS))[tiers]
        self._log_weights = np.log(weights / weights.sum())
        # Each set of questions to which a measure is confined, and which slices rest on such a measure.
        self._partly_measured: list[tuple[Mask, Mask]] = [
            (measured, np.asarray(np.isin(self._members, numbers).any(axis=1)))
            for measured, numbers in conditions.partly_measured()
        ]

    @property
    def best_weight(self) -> float:
        """The weight of a plain condition on a field."""
        return float(np.exp(self._log_weights.max()))

    def find(
        self,
        values: Numbers,
        test_of: Callable[[Numbers], GapTest],
        test_among: Callable[[Mask], GapTest],
        *,
        weight: float = 1.0,
        both_ways: bool = False,
        most: int = MOST_FINDINGS,
        check_cancelled: Callable[[], None] = lambda: None,
    ) -> list[FoundSlice]:
        """Returns the slices whose values are lower than the rest's, or with `both_ways` also higher.

        `weight` is this search's share of ALPHA. Each slice is significant by itself, and after allowing for those
        before it. `test_among` makes the test of the values on only some of the questions.
        """
        if not len(self._sizes):
            return []
        log_weights = self._log_weights + math.log(weight / 2 if both_ways else weight)
        whole = test = test_of(values)
        totals = whole_totals = self._sums(np.arange(len(values)), whole.residuals)
        whole_z = whole.largest_z(self._sizes, whole_totals)
        signs = np.sign(whole_z) if both_ways else np.full(len(whole_z), -1.0)
        is_hopeful = log_tail(signs * whole_z) - log_weights <= math.log(ALPHA)
        among_measured: list[tuple[Mask, Mask, GapTest]] = []
        for measured, rests_on_it in self._partly_measured:
            is_hopeful &= ~rests_on_it | (self._sizes <= measured.sum() - self._least)
            if len(numbers := np.flatnonzero(is_hopeful & rests_on_it)):
                among_measured.append((measured, rests_on_it, its_test := test_among(measured)))
                sizes = self._sizes[numbers]
                z = its_test.largest_z(sizes, whole_totals[numbers] - sizes * whole.residuals[measured].mean())
                is_hopeful[numbers] = log_tail(signs[numbers] * z) - log_weights[numbers] <= math.log(ALPHA)
        hopeful = np.flatnonzero(is_hopeful)
        alone: dict[int, float] = {}  # each tested slice's `log_p` by itself
        found: list[FoundSlice] = []
        overlaps: list[Numbers] = []  # for each found slice, how many questions every slice shares with it

        def log_p_of(number: int, by: GapTest, among: Mask | slice = slice(None)) -> float:
            inside = np.flatnonzero(self._mask(number)[among])
            return float(log_tail(signs[number] * by.gap(inside).z) - log_weights[number])

        @cache
        def log_p_among_measured(number: int) -> float:
            log_ps = [
                log_p_of(number, its_test, measured) if self._has_enough_clips(number, measured) else 0.0
                for measured, rests_on_it, its_test in among_measured
                if rests_on_it[number]
            ]
            return max(log_ps, default=-math.inf)

        while len(found) < most:
            check_cancelled()
            # The quick test ignores clips, and so gives a bound. The slow one is made only while a slice could win.
            z = signs[hopeful] * test.largest_z(self._sizes[hopeful], totals[hopeful])
            bounds = log_tail(z) - log_weights[hopeful]
            best, best_log_p = None, math.log(ALPHA)
            for place in np.argsort(bounds, kind="stable")[:_MOST_TESTED].tolist():
                number = int(hopeful[place])
                if bounds[place] > best_log_p:
                    break
                if alone.get(number, -math.inf) > math.log(ALPHA):
                    continue
                if (log_p := max(log_p_of(number, test), log_p_among_measured(number))) < best_log_p:
                    by_itself = log_p_of(number, whole) if self._has_enough_clips(number) else 0.0
                    alone[number] = max(by_itself, log_p_among_measured(number))
                    if alone[number] <= math.log(ALPHA):
                        best, best_log_p = number, log_p
            if best is None:
                break
            holds = self._mask(best)
            found.append(FoundSlice(tuple(dict.fromkeys(self._members[best].tolist())), holds, alone[best]))
            overlaps.append(self._sums(np.flatnonzero(holds)))
            masks = np.array([item.holds for item in found], float)
            shares = masks.mean(axis=1)
            centred = masks - shares[:, None]
            effects = np.linalg.lstsq(centred @ centred.T, centred @ whole.residuals)[0]
            test = test_of(values - effects @ centred)
            totals = whole_totals - effects @ np.array(overlaps) + (effects @ shares) * self._sizes
        return found

    def _mask(self, number: int) -> Mask:
        one, other = self._members[number]
        return np.asarray(self._holds[one] & self._holds[other])

    def _has_enough_clips(self, number: int, among: Mask | slice = slice(None)) -> bool:
        holds, clips = self._mask(number)[among], self._clips[among]
        return all(np.count_nonzero(np.bincount(clips[side])) >= LEAST_CLIPS for side in (holds, ~holds))

    def _sums(self, questions: NDArray[np.int64], values: Numbers | None = None) -> Numbers:
        """Returns for every slice the sum of the values over these questions. Without values it counts them."""
        singles = np.zeros(len(self._holds))
        for part in _in_parts(questions):
            weights = np.ones(len(part), np.float32) if values is None else values[part].astype(np.float32)
            singles += self._holds.take(part, axis=1).astype(np.float32) @ weights
        return np.concatenate([singles, self._pair_sums(questions, values)[self._pairs]])

    def _pair_sums(self, questions: NDArray[np.int64], values: Numbers | None = None) -> Numbers:
        """Does the same for every two of the paired conditions, as a square."""
        sums = np.zeros((len(self._paired), len(self._paired)))
        for part in _in_parts(questions):
            holds = self._holds.take(part, axis=1)[self._paired].astype(np.float32)
            sums += (holds if values is None else holds * values[part].astype(np.float32)) @ holds.T
        return sums


def _in_parts(questions: NDArray[np.int64]) -> Sequence[NDArray[np.int64]]:
    """Small parts keep memory low, and single precision exact enough."""
    return [questions[start : start + _QUESTIONS_AT_ONCE] for start in range(0, len(questions), _QUESTIONS_AT_ONCE)]
