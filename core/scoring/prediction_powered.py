"""Corrects an accuracy that a judge gave, from a random sample that a person judged too (prediction-powered inference).

The corrected accuracy is the judge's accuracy on all answers, plus the mean of the person's verdict less the judge's in
the sample. It differs from the truth for two reasons, which are uncorrelated. The questions are only a sample of their
kind, clustered by clip, and the person judged only a sample of the answers. Each has an interval that holds for small
samples, and their lengths on either side are added in quadrature. `benchmarks/corrected_accuracy.py` checks the result.
"""

from bisect import bisect_left
from math import hypot, sqrt

import numpy as np

from .metrics import Proportion
from .statistics import Codes, Numbers, mean_error


class CorrectedAccuracy:
    """One run's corrected accuracy, as `value`, with its 95% `interval`. Answers about a single clip give none."""

    def __init__(self, by_judge: Numbers, weights: Numbers, clips: Codes, sample: Codes, by_person: Numbers) -> None:
        """The first three have an item for each of the run's answers. A verdict is 1 for right and 0 for wrong.

        `sample` has the positions of answers that were drawn with equal chances, and `by_person` the person's verdicts
        on those. NaN is one that they skipped, of which there may be some but not only.
        """
        self._size, weights = len(by_judge), weights / weights.mean()
        self._largest_weight = float(weights.max())
        is_judged = ~np.isnan(by_person)
        # A person may skip the very answers that the judge gets wrong, so each end takes the worst for those.
        self._lowest, self._highest = (
            np.sort((np.where(is_judged, by_person, verdict) - by_judge[sample]) * weights[sample])
            for verdict in (0, 1)
        )
        judged = sample[is_judged]
        errors = (by_person[is_judged] - by_judge[judged]) * weights[judged]
        self.uncorrected = float(np.average(by_judge, weights=weights))
        self._correction = float(errors.mean())
        self.value = min(1.0, max(0.0, self.uncorrected + self._correction))

        # The variance that would remain if the person judged every answer: the whole less that of the draw.
        residuals = (by_judge - self.uncorrected) * weights / self._size
        of_errors = (errors - self._correction) / len(judged)
        residuals[judged] += of_errors
        by_clip = np.bincount(clips, residuals)
        variance = float(by_clip @ by_clip - of_errors @ of_errors * (1 - len(judged) / self._size))
        by_judge_alone = Proportion.of(by_judge, clips, weights)
        self._if_all_judged = by_judge_alone._replace(mean=self.value, variance=variance).interval
        self.interval = self._if_all_judged and self._interval_with(len(sample))

    def more_to_halve(self) -> int | None:
        """Returns about how many more verdicts would halve the interval, if the judge errs as often as it has so far.

        It is None if judging every answer would not do it, since the questions themselves are too few.
        """
        if self.interval is None:
            return None
        wanted, drawn = (self.interval[1] - self.interval[0]) / 2, len(self._lowest)

        def is_enough(size: int) -> bool:
            low, high = self._interval_with(size)
            return high - low <= wanted

        most = drawn
        while not is_enough(most):
            if most == self._size:
                return None
            most = min(2 * most, self._size)
        return bisect_left(range(drawn, most), True, key=is_enough)

    def _interval_with(self, size: int) -> tuple[float, float]:
        """Returns the interval for a sample of this size, whose errors are spread as those of the real one are."""
        assert self._if_all_judged is not None
        alike = ((np.arange(size) + 0.5) * len(self._lowest) / size).astype(np.int64)
        ends = []
        for side, errors in enumerate((self._lowest[alike], self._highest[alike])):
            mean, interval = mean_error(errors, np.arange(size), self._largest_weight)
            # It shrinks to nothing as the sample grows to be all the answers.
            of_draw = (interval[side] - mean) * sqrt(1 - size / self._size) if interval else 1.0
            length = hypot(self._if_all_judged[side] - self.value, of_draw)
            centre = min(1.0, max(0.0, self.uncorrected + mean))
            ends.append(centre + length if side else centre - length)
        return max(0.0, min(ends[0], self.value)), min(1.0, max(ends[1], self.value))
