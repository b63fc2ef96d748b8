"""Tests whether a slice of the questions scores differently from the rest, accurately enough to search many slices.

A search multiplies each p value by thousands, so the test must hold far out in its tails, where a t test does not. It
is a likelihood-ratio test of two proportions, at the number of independent questions that the clips are worth.
`benchmarks/findings.py` checks it by simulation. scipy is imported inside the functions, as it would slow every start.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.query.catalog import Catalog
from cuelens.core.query.columns import Column
from cuelens.core.scoring.metrics import TAIL

Numbers = NDArray[np.float64]

ALPHA = 0.05  # the chance of any false finding in one search
_MOST_GROUPINGS = 3


class Gap(NamedTuple):
    """How far a slice's mean lies above that of the rest."""

    value: float
    z: float  # it has the sign of the value, or is 0
    interval: tuple[float, float]  # 95%, for this slice alone


class Grouping(NamedTuple):
    """A way of dividing each clip's questions into groups, such as by their task."""

    groups: NDArray[np.int64]  # each question's group; no two clips share one
    sizes: Numbers  # of each group


def groupings(clips: NDArray[np.int64], fields: Iterable[NDArray[np.int64]]) -> list[Grouping]:
    """Returns the ways in which these fields divide clips. Each field has a code for each question.

    Two questions of one kind about one clip are often nearly the same question, and so are worth less than two of
    different kinds. Fields that never divide a clip, or never leave two questions together, are left out.
    """
    clip_count, found = len(np.unique(clips)), []
    for codes in fields if clip_count < len(clips) else ():
        _, groups, sizes = np.unique(clips * (codes.max() + 1) + codes, return_inverse=True, return_counts=True)
        if clip_count < len(sizes) < len(clips):
            found.append(Grouping(groups, sizes.astype(float)))
    return found


def groupings_of(catalog: Catalog, questions: NDArray[np.int64]) -> list[Grouping]:
    """Returns the groupings of some questions, which may be alike by a field, their reference or how they begin."""
    fields = [catalog.column(name).codes for name in catalog.field_names if name not in catalog.measured_fields]
    references = catalog.choices.texts[np.arange(catalog.size), catalog.choices.reference].astype(np.int64) + 1
    texts = catalog.column("question")
    openings = Column.of([" ".join(text.casefold().split(maxsplit=2)[:2]) for text in texts.values])
    codes = (*fields, references, openings.codes[texts.codes])
    return groupings(catalog.clips[questions], (field[questions] for field in codes))


class GapTest:
    """Holds one value for each question, and how much the values of one clip go together."""

    def __init__(
        self,
        values: NDArray[np.number],
        clips: NDArray[np.int64],
        lowest: float = 0.0,
        within_clips: Sequence[Grouping] = (),
    ) -> None:
        """`values` lie from `lowest` to 1: they are shares of right answers, or differences of two such shares."""
        self._span = 1 - lowest
        self._values = (np.asarray(values, float) - lowest) / self._span
        self.clips = np.unique(clips, return_inverse=True)[1]
        self.size, self._mean = len(values), float(self._values.mean())
        self.residuals: Numbers = (self._values - self._mean) * self._span
        self._clip_sizes = np.bincount(self.clips).astype(float)
        self._clip_sums = np.bincount(self.clips, self.residuals)
        self._variance = float(self.residuals @ self.residuals) / max(self.size - 1, 1)
        # The covariance of two questions about one clip. The mean was taken from the same clips, which shrinks it.
        squared_sizes = float(self._clip_sizes @ self._clip_sizes)
        pairs, largest_share = squared_sizes - self.size, squared_sizes / self.size**2
        products = float(self._clip_sums @ self._clip_sums) / max(1 - largest_share, 1e-9) - self._variance * self.size
        self._covariance = min(max(products / pairs, 0.0), self._variance) if pairs else 0.0
        # The groupings in which questions go together most beyond that: each with the excess, and its share of pairs.
        closer = []
        for grouping in within_clips:
            sums, its_pairs = np.bincount(grouping.groups, self.residuals), grouping.sizes @ grouping.sizes - self.size
            covariance = min((sums @ sums - self.residuals @ self.residuals) / its_pairs, self._variance)
            if covariance > self._covariance:
                closer.append((grouping, float(covariance - self._covariance), float(its_pairs / pairs)))
        self._closer = sorted(closer, key=lambda item: -item[1] * item[2] ** 0.5)[:_MOST_GROUPINGS]

    def gap(self, inside: NDArray[np.int64]) -> Gap:
        """Tests the questions at these positions against the others. Both must have at least one."""
        from scipy.special import stdtrit

        count, share = len(inside), len(inside) / self.size
        clips, residuals = self.clips[inside], self.residuals[inside]
        counts = np.bincount(clips, minlength=len(self._clip_sizes))
        total, contrasts = float(residuals.sum()), counts - share * self._clip_sizes
        value = total / (count * (1 - share))
        # The variance of the total, once as if the slice were like any other, and once from its own clips. The first is
        # steadier, and the second allows for questions that are more alike than most. The larger counts.
        by_clips = float(contrasts @ contrasts)
        assumed = self._assumed_variance(count, by_clips) + self._variance_from_groups(inside, by_clips)
        by_clip = np.bincount(clips, residuals, len(counts)) - share * self._clip_sums
        by_clip -= value * ((1 - share) ** 2 * counts + share**2 * (self._clip_sizes - counts))
        squares = contrasts**2
        effective_clips = max(float(squares.sum() ** 2 / (squares @ squares)), 2.0) if squares.any() else self.size
        variance = max(assumed, float(by_clip @ by_clip) * effective_clips / (effective_clips - 1))
        margin = float(stdtrit(effective_clips - 1, 1 - TAIL)) * variance**0.5 / (count * (1 - share))
        interval = (max(value - margin, -self._span), min(value + margin, self._span))
        return Gap(value, float(self._z(np.array(count), np.array(total), np.array(variance))), interval)

    def largest_z(self, counts: NDArray[np.number], totals: NDArray[np.number]) -> Numbers:
        """Returns the z of many slices as if no two questions shared a clip. `gap` never gives one further from 0.

        `counts` are the slices' sizes, and `totals` the sums of their `residuals`.
        """
        sizes = np.asarray(counts, float)
        return self._z(sizes, np.asarray(totals, float), self._variance * sizes * (1 - sizes / self.size))

    def detectable_drop(self, count: int, z: float) -> float | None:
        """Returns the smallest gap below the rest that reaches `z` four times in five, or None if no gap would.

        The slice has `count` questions and is made of whole clips, which is the hardest case.
        """
        share = count / self.size
        variance = self._assumed_variance(count, share * (1 - share) * float(self._clip_sizes @ self._clip_sizes))
        drops = np.arange(1, 1001) / 1000 * self._span
        drops = drops[drops * (1 - share) <= self._mean * self._span]
        reached = -self._z(np.array(count), -drops * count * (1 - share), np.array(variance)) >= z + 0.84
        return float(drops[reached][0]) if reached.any() else None

    def _assumed_variance(self, count: int, squared_contrasts: float) -> float:
        independent = count * (1 - count / self.size)
        return self._variance * independent + self._covariance * max(squared_contrasts - independent, 0.0)

    def _variance_from_groups(self, inside: NDArray[np.int64], by_clips: float) -> float:
        """Returns what is added to the variance because the slice keeps closely related questions together."""
        share, most = len(inside) / self.size, 0.0
        for (groups, sizes), excess, pair_share in self._closer:
            contrasts = np.bincount(groups[inside], minlength=len(sizes)) - share * sizes
            by_groups = float(contrasts @ contrasts)
            within, across = by_groups - len(inside) * (1 - share), by_clips - by_groups
            most = max(most, excess * (within - across * pair_share / (1 - pair_share)))
        return most

    def _z(self, counts: NDArray[np.number], totals: Numbers, variances: Numbers) -> Numbers:
        """Returns the signed root of the likelihood ratio, with a correction for continuity."""
        from scipy.special import rel_entr

        mean, others = self._mean, self.size - counts
        if not self._variance > 1e-12:
            return np.zeros(np.broadcast(counts, totals).shape)
        # How many of these questions are worth one independent question that is right or wrong.
        worth = variances / self._span**2 / (mean * (1 - mean) * counts * others / self.size)
        excess = np.sign(totals) * np.maximum(np.abs(totals) / self._span - worth / 2, 0)
        ratio = 0.0
        for size, shift in ((counts, excess), (others, -excess)):
            observed = np.clip(mean + shift / size, 0, 1)
            ratio = ratio + size * (rel_entr(observed, mean) + rel_entr(1 - observed, 1 - mean))
        return np.asarray(np.sign(totals) * np.sqrt(2 * np.maximum(ratio, 0) / worth))


def log_tail(z: Numbers | float) -> Numbers:
    """Returns the logarithm of the one-sided p value of a z above zero. It keeps very small p values apart."""
    from scipy.special import log_ndtr

    return np.asarray(log_ndtr(-np.asarray(z)))
