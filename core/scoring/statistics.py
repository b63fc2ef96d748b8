"""Differences, tests and agreement. scipy is imported on use, as it would slow every start."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .metrics import Z

Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]

_EXACT_UP_TO = 4000  # the sum of the clips' differences; beyond it the normal curve is as good
_RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None


def mean_of(values: Numbers, clips: Codes) -> Estimate:
    """With a 95% t interval, clustered by clip. One clip gives no interval."""
    from scipy.special import stdtrit

    mean, groups = float(values.mean()), len(np.unique(clips))
    if groups < 2:
        return Estimate(mean, None)
    half = float(stdtrit(groups - 1, 0.975)) * math.sqrt(_variance(values - mean, clips) * groups / (groups - 1))
    return Estimate(mean, (mean - half, mean + half))


def paired_difference(differences: Numbers, clips: Codes) -> Estimate:
    """The mean of one run's score less the other's, per question, with a 95% interval.

    This is Bonett and Price's interval, which adds a question won by each run so that it never has zero width.
    The variance is clustered by clip where that makes it larger.
    """
    padded = np.append(differences, [1.0, -1.0])
    centre = float(padded.mean())
    clustered = _variance(padded - centre, np.append(clips + 2, [0, 1]))
    half = Z * math.sqrt(max(clustered, float(padded.var()) / len(padded)))
    mean = float(differences.mean())
    return Estimate(mean, (min(mean, max(-1.0, centre - half)), max(mean, min(1.0, centre + half))))


def sign_flip_test(differences: Numbers, clips: Codes) -> float:
    """How often swapping the two runs on whole clips gives a difference at least this large.

    With one question per clip it is McNemar's exact test.
    """
    from scipy.special import ndtr

    sums = np.bincount(clips, differences)
    sums = sums[np.abs(sums) > 1e-9]
    if not len(sums):
        return 1.0
    if np.allclose(np.abs(sums), abs(sums[0])):
        return mcnemar(int((sums > 0).sum()), int((sums < 0).sum()))
    # Averaged repeats make fractions, which some small factor turns into whole numbers.
    whole = next((sums * k for k in range(1, 61) if np.allclose(sums * k, np.round(sums * k))), None)
    if whole is None or np.abs(whole).sum() > _EXACT_UP_TO:
        return float(2 * ndtr(-abs(sums.sum()) / math.sqrt(float(sums @ sums))))
    steps = np.round(np.abs(whole)).astype(int)
    chances = np.zeros(steps.sum() + 1)  # of each total of the clips that come out positive
    chances[0] = 1
    for step in steps:
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return min(1.0, float(chances[np.abs(2 * np.arange(len(chances)) - steps.sum()) >= abs(round(whole.sum()))].sum()))


def mcnemar(only_one: int, only_other: int) -> float:
    """The exact two-sided test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_one, only_other), only_one + only_other, 0.5)))


def fisher_test(right: int, total: int, other_right: int, other_total: int) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact([[right, total - right], [other_right, other_total - other_right]]).pvalue)


def homogeneity_test(table: Numbers) -> float:
    """Stuart and Maxwell's test that a square table's rows and columns have the same totals."""
    from scipy.special import chdtrc

    gaps = table.sum(axis=1) - table.sum(axis=0)
    covariance = np.diag(table.sum(axis=1) + table.sum(axis=0)) - table - table.T
    rank = int(np.linalg.matrix_rank(covariance, hermitian=True))
    inverse = np.linalg.pinv(covariance, 1e-10, hermitian=True)
    return float(chdtrc(rank, max(0.0, gaps @ inverse @ gaps))) if rank else 1.0


def cohens_kappa(one: Codes, other: Codes, clips: Codes, counts: Codes | None = None) -> Estimate | None:
    """With Fleiss, Cohen and Everitt's 95% interval, clustered by clip. None if both always say the same one thing.

    With `counts`, each item stands for that many.
    """
    one, other = np.unique([one, other], return_inverse=True)[1].reshape(2, -1)
    size = int(max(one.max(), other.max())) + 1
    if size == 1:
        return None
    counts = np.ones(len(one), np.int64) if counts is None else counts
    total, agreed = int(counts.sum()), one == other
    rows, columns = (np.bincount(said, counts, size) / total for said in (one, other))
    share, by_chance = int(counts[agreed].sum()) / total, float(rows @ columns)
    kappa = (share - by_chance) / (1 - by_chance)
    influence = (agreed - share - (1 - kappa) * (columns[one] + rows[other] - 2 * by_chance)) / (1 - by_chance)
    sums = np.bincount(clips, counts * influence)
    half = Z * math.sqrt(max(float(sums @ sums), float(counts @ influence**2))) / total
    # With no disagreement at all the formula gives zero width, which is no interval.
    return Estimate(kappa, (max(-1.0, kappa - half), min(1.0, kappa + half)) if half > 1e-9 else None)


def krippendorffs_alpha(units: Codes, labels: Codes, clips: Codes) -> Estimate | None:
    """Nominal alpha from one entry per judgement, with a 95% bootstrap interval over clips.

    Units that were judged once do not count. None if no unit was judged twice, or all labels are one.
    """
    from scipy.sparse import csr_array

    pairable = np.bincount(units)[units] > 1
    units, labels, clips = (np.unique(codes[pairable], return_inverse=True)[1] for codes in (units, labels, clips))
    if not len(units) or not labels.any():
        return None
    ones = np.ones(len(units))
    by_unit, by_clip = csr_array((ones, (units, labels))), csr_array((ones, (clips, labels)))
    judged, alike = np.bincount(units)[units], by_unit[units, labels]
    observed = np.bincount(clips, (judged - alike) / (judged - 1))

    def alpha(taken: Codes) -> float:
        totals = taken @ by_clip
        expected = (totals.sum() ** 2 - totals @ totals) / (totals.sum() - 1)
        return float(1 - taken @ observed / expected) if expected else math.nan

    count, chance = len(observed), np.random.default_rng(0)
    drawn = [alpha(np.bincount(chance.integers(count, size=count), minlength=count)) for _ in range(_RESAMPLES)]
    low, high = map(float, np.nanpercentile(drawn, [2.5, 97.5]))
    return Estimate(alpha(np.ones(count, np.int64)), (low, high) if high > low else None)


def _variance(residuals: Numbers, clips: Codes) -> float:
    """Of a mean, with each clip's residuals taken together."""
    sums = np.bincount(clips, residuals)
    return float(sums @ sums) / len(residuals) ** 2
