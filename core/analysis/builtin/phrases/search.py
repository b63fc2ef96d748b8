"""Picks the phrases worth showing: the strongest, each standing for all the others that are in the same replies."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from cuelens.core.analysis.gap_test import ALPHA
from cuelens.core.query.catalog import Mask
from cuelens.core.query.words import EMPTY_WORDS, Phrase

from .contrast import Contrast
from .corpus import LONGEST, stem, telling_words

_SAME = 0.85  # phrases are in the same replies if they share this much of the replies that have either
_NESTED = 0.7  # one with a word in common need only have this much of its replies among the other's
_CORRELATED = 0.7  # and any phrase is merged if it is this strongly correlated with the other, within its side
_MOST_TRIED = 3000  # of one side's phrases, the strongest first
_ARTICLES = ("the", "a", "an")


@dataclass
class Habit:
    """A phrase that is commoner on one side, with the weaker phrases that were merged into it."""

    phrase: int
    sign: int
    log_p: float
    holds: Mask
    merged: list[int] = field(default_factory=list)


@dataclass
class FoundHabits:
    """The phrases of one side of a contrast, strongest first, and those that something plainer accounts for."""

    habits: list[Habit] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)  # by the cause
    has_more: bool = False


def find_habits(
    contrast: Contrast, sign: int, most: int, check_cancelled: Callable[[], None], ratio: float = 1.0
) -> FoundHabits:
    """Returns up to `most` phrases that are commoner on this side, and at least `ratio` times as common."""
    corpus, result, limit = contrast.corpus, FoundHabits(), math.log(ALPHA)
    shares = {side: contrast.counts[side] / contrast.totals[side] for side in (1, -1)}
    mine = np.flatnonzero((sign * contrast.largest_z > 0) & (shares[sign] >= ratio * shares[-sign]))
    mine = mine[contrast.log_p(mine, contrast.largest_z[mine]) < limit]
    best_ranks = contrast.rank(mine, contrast.largest_z[mine])
    order = np.argsort(best_ranks, kind="stable")[:_MOST_TRIED]
    candidates, evidence = mine[order], cache(contrast.evidence)

    def log_p(phrase: int) -> float:
        return float(contrast.log_p(phrase, evidence(phrase).z))

    def is_usable(phrase: int) -> bool:
        return log_p(phrase) < limit and not corpus.spans_sentences(phrase)

    holders, weights = corpus.holders[candidates], contrast.weights[sign]
    stems = [set(map(stem, telling_words(corpus.phrases[phrase]))) for phrase in candidates]
    is_merged, explained = np.zeros(len(candidates), bool), []
    # The full test is slow and can only weaken a phrase. So a phrase gets it on reaching the top, and queues again.
    queue = [(value, place, False) for place, value in enumerate(best_ranks[order].tolist())]
    while queue:
        check_cancelled()
        _, place, is_tested = heapq.heappop(queue)
        phrase = int(candidates[place])
        if is_merged[place]:
            continue
        if not is_tested:
            if log_p(phrase) < limit:
                heapq.heappush(queue, (float(contrast.rank(phrase, evidence(phrase).z)), place, True))
            elif evidence(phrase).cause:
                explained.append(place)
            continue
        if corpus.spans_sentences(phrase):
            continue
        if len(result.habits) == most:
            result.has_more = True
            break
        holds, sizes, total = corpus.holding(phrase), contrast.counts[sign][candidates], contrast.totals[sign]
        size, shared = sizes[place], holders @ (weights * holds)
        everywhere = holders @ holds.astype(np.float32)
        is_same = everywhere >= _SAME * (np.diff(holders.indptr) + holds.sum() - everywhere)
        is_akin = np.array([not stems[place].isdisjoint(other) for other in stems])
        spread = np.sqrt(np.maximum(size * (total - size) * sizes * (total - sizes), 1e-9))
        is_correlated = (total * shared - size * sizes) / spread >= _CORRELATED
        joins = ~is_merged & (is_same | is_correlated | (is_akin & (shared >= _NESTED * np.minimum(size, sizes))))
        if len(telling_words(corpus.phrases[phrase])) > 1 and 2 * size < total:  # the rest of a stock sentence
            joins |= ~is_merged & (shared >= _SAME * sizes)
        is_merged |= joins
        # A phrase can stand for this one if this side has it in the same replies, and the other has it no more often.
        is_sharper = (shared >= _SAME * (sizes + size - shared)) & (shares[-sign][candidates] <= shares[-sign][phrase])
        is_wording = (is_same & (is_akin | is_correlated | (sizes == size))) | (is_akin & is_sharper)
        wordings = candidates[joins & is_wording].tolist()
        goes_on = {corpus.phrases[other][-3:-1] for other in wordings}
        wordings.sort(key=lambda other: _awkwardness(corpus.phrases[other], goes_on))
        usable = (other for other in wordings if is_usable(other))
        shown = next((other for other in usable if "," not in corpus.as_written(other)), phrase)
        merged = [other for other in candidates[joins & (is_same | is_correlated)].tolist() if other != shown]
        result.habits.append(Habit(shown, sign, log_p(shown), corpus.holding(shown), merged))
    for phrase in (int(candidates[place]) for place in explained if not is_merged[place]):
        result.left_out.setdefault(evidence(phrase).cause, []).append(phrase)
    result.habits.sort(key=lambda habit: habit.log_p)
    return result


def _awkwardness(phrase: Phrase, goes_on: set[Phrase]) -> tuple[int, ...]:
    """Sorts first the wording that reads best, such as "still image" before "still", "a still image" or "image is".

    `goes_on` has the pairs of words after which another of the wordings continues.
    """
    telling = len(telling_words(phrase))
    if telling == 1:  # "the image" and "we need to" say more than "image" and "need"
        return 1, not (len(phrase) == 2 and phrase[0] in _ARTICLES), abs(len(phrase) - 3)
    is_cut_off = phrase[-1] in EMPTY_WORDS or (len(phrase) == LONGEST and phrase[-2:] in goes_on)
    return 2 * is_cut_off, -telling, phrase[0] in EMPTY_WORDS, len(phrase)
