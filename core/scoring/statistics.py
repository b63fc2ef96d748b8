"""The statistical tests and measures of agreement that the analyses use. All of them are clustered by clip.

`benchmarks/intervals.py` checks their coverage by simulation. scipy is imported inside the functions, as it would slow
every start.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .metrics import TAIL, Proportion

Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]


class IntervalEstimate(NamedTuple):
    """A figure with its 95% interval. Questions about a single clip give no interval."""

    value: float
    interval: tuple[float, float] | None


class Difference(NamedTuple):
    """A difference between two runs, with its 95% interval and its p value.

    The interval leaves out zero exactly when p is under 0.05. Questions about a single clip give neither.
    """

    value: float
    interval: tuple[float, float] | None
    p: float | None


def paired_difference(differences: Numbers, clips: Codes) -> Difference:
    """Returns the mean difference between two runs' scores, with a 95% interval and a two-sided test against zero.

    `differences` has a value from -1 to 1 for each question. The interval holds every mean that the test does not
    reject. With one question per clip, each right or wrong, the test is McNemar's exact test.
    """
    mean, sizes = float(differences.mean()), np.bincount(clips)
    sums, sizes = np.bincount(clips, differences).astype(np.float64)[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2:
        return Difference(mean, None, None)
    above, below = _OneSidedTest(sums, sizes), _OneSidedTest(-sums, sizes)
    p = min(1.0, 2 * above.p(0), 2 * below.p(0))
    return Difference(mean, (above.lower_bound(), -below.lower_bound()), p)


def mean_error(errors: Numbers, clips: Codes, possible: float) -> IntervalEstimate:
    """Returns the mean with a 95% interval, which leaves room for unseen errors as large as `possible`."""
    scale = max(possible, float(np.abs(errors).max()), 1.0)
    interval = paired_difference(errors / scale, clips).interval
    return IntervalEstimate(float(errors.mean()), interval and (interval[0] * scale, interval[1] * scale))


class _OneSidedTest:
    """Tests whether a mean of values from -1 to 1 lies above some level, from each clip's sum and size.

    It is a Bayesian bootstrap over clips, to which one clip is added that goes against the claim. That is how the
    exact binomial test relates to the beta distribution, and it keeps the test valid when few clips differ.
    """

    def __init__(self, sums: Numbers, sizes: Codes) -> None:
        self._sums, self._sizes = sums, sizes
        self._mean = float(sums.sum() / sizes.sum())
        self._clips = float(sizes.sum() ** 2 / (sizes @ sizes))  # Kish's effective count
        # The added clip loses as many questions as a typical clip wins or loses.
        self._added = max(1.0, float(sums @ sums / np.abs(sums).sum())) if sums.any() else 1.0

    def p(self, level: float) -> float:
        """Returns the p value of the claim that the mean is above `level`."""
        from scipy.special import betainc

        if level >= self._mean:
            return 1.0
        if level <= -1:
            return 0.0
        excess = np.append(self._sums - level * self._sizes, -self._added * (1 + level))
        # Each clip gets a random exponential weight. The gains and the losses then each sum to about a gamma variable.
        gains, losses = excess[excess > 0], -excess[excess < 0]
        if not len(gains):
            return 1.0
        gain_scale, loss_scale = gains @ gains / gains.sum(), losses @ losses / losses.sum()
        resampled = betainc(gains.sum() / gain_scale, losses.sum() / loss_scale, loss_scale / (gain_scale + loss_scale))
        # The chance of never drawing a kind of clip that is all lost, and common enough to pull the mean down so far.
        never_drawn = ((1 + level) / (1 + self._mean)) ** self._clips
        return max(float(resampled), never_drawn)

    def lower_bound(self) -> float:
        """Returns the lower end of the 95% interval: the lowest level that the test does not reject."""
        from scipy.optimize import brentq

        if self._mean <= -1:
            return -1.0
        # Searching on one side of zero makes the interval agree with the test there, whatever the rounding.
        bracket = (0.0, self._mean) if self.p(0) < TAIL else (-1.0, min(0.0, self._mean))
        return float(brentq(lambda level: self.p(level) - TAIL, *bracket, xtol=1e-9))


def mcnemar(only_one: int, only_other: int) -> float:
    """Returns the p value of McNemar's exact two-sided test, from the questions that only one run got right."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_one, only_other), only_one + only_other, 0.5)))


def fisher_test(one: Proportion, other: Proportion) -> float | None:
    """Returns the p value of Fisher's exact test on the effective sample sizes, or None if either has one clip."""
    from scipy.stats import fisher_exact

    if one.has_one_clip or other.has_one_clip:
        return None
    table = []
    for proportion in (one, other):
        size = round(proportion.effective_size)
        right = round(proportion.mean * size)
        table.append([right, size - right])
    return float(fisher_exact(table).pvalue)


def homogeneity_test(one: Codes, other: Codes, clips: Codes, weights: Numbers) -> float | None:
    """Tests whether two labellings of the same items use each label equally often. None for a single clip.

    The covariance is taken between clips. With one item per clip this is Stuart and Maxwell's test.
    """
    from scipy.special import chdtrc

    clips = np.unique(clips, return_inverse=True)[1]
    if not clips.any():
        return None
    by_clip = np.zeros((clips.max() + 1, max(one.max(), other.max()) + 1))
    np.add.at(by_clip, (clips, one), weights)
    np.subtract.at(by_clip, (clips, other), weights)
    by_clip = by_clip.round(9)  # fractional weights that cancel must leave exactly nothing
    gaps, covariance = by_clip.sum(axis=0), by_clip.T @ by_clip
    rank = int(np.linalg.matrix_rank(covariance, hermitian=True, rtol=1e-10))
    inverse = np.linalg.pinv(covariance, 1e-10, hermitian=True)
    return float(chdtrc(rank, max(0.0, gaps @ inverse @ gaps))) if rank else 1.0


def cohens_kappa(one: Codes, other: Codes, clips: Codes, counts: Codes | None = None) -> IntervalEstimate | None:
    """Returns Cohen's kappa with a 95% interval, or None if both sides give one and the same label throughout.

    With `counts`, each item stands for that many.
    """
    one, other = np.unique([one, other], return_inverse=True)[1].reshape(2, -1)
    size = int(max(one.max(), other.max())) + 1
    counts = np.ones(len(one), np.int64) if counts is None else counts
    rows, columns = (np.bincount(labels, counts, size) / counts.sum() for labels in (one, other))
    return _beyond_chance((one == other).astype(float), (columns[one] + rows[other]) / 2, clips, counts)


def krippendorffs_alpha(units: Codes, labels: Codes, clips: Codes) -> IntervalEstimate | None:
    """Returns nominal alpha from one entry per judgement, with a 95% interval.

    Units that were judged once do not count. None if no unit was judged twice, or all labels are one.
    """
    pairable = np.bincount(units)[units] > 1
    if not pairable.any():
        return None
    units, labels = units[pairable], np.unique(labels[pairable], return_inverse=True)[1]
    _, cells, alike = np.unique(units * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
    agreeing = (alike[cells] - 1) / (np.bincount(units)[units] - 1)  # per judgement, of the others on its unit
    by_chance = (np.bincount(labels)[labels] - 1) / (len(labels) - 1)
    return _beyond_chance(agreeing, by_chance, clips[pairable], np.ones(len(labels), np.int64))


def _beyond_chance(agreeing: Numbers, by_chance: Numbers, clips: Codes, counts: Codes) -> IntervalEstimate | None:
    """Rescales agreement and its interval so that chance is 0 and full agreement is 1. None if chance is full.

    Each item has its agreement, and that which its labels would reach by chance.
    """
    agreement, chance = Proportion.of_counted(agreeing, clips, counts), float(np.average(by_chance, weights=counts))
    if chance >= 1:
        return None

    def rescaled(share: float) -> float:
        return max(-1.0, (share - chance) / (1 - chance))

    # Chance is estimated too. The delta method allows for that, but fails on few disagreements, so it can only widen.
    value = rescaled(agreement.mean)
    linearised = Proportion.of(agreeing - 2 * (1 - value) * by_chance, clips, counts)
    interval = agreement._replace(variance=max(agreement.variance, linearised.variance)).interval
    return IntervalEstimate(value, interval and (rescaled(interval[0]), rescaled(interval[1])))
