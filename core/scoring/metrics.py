"""Figures over one run's answers: a proportion with its 95% interval, and the F1 family for labels.

scipy is imported inside the functions, as it would slow every start.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025  # what a 95% interval leaves out on each side
LABEL_METRICS = ("f1", "precision", "recall", "wf1", "wp")

_NORMAL_QUANTILE = 1.959963984540054


class Proportion(NamedTuple):
    """A mean of values from 0 to 1, with what is needed to say how far it can be trusted.

    Both counts are Kish's effective counts: they are lower than the plain ones where the weights are unequal.
    """

    mean: float
    questions: float
    clips: float
    variance: float  # of the mean, with the residuals of each clip summed first

    @classmethod
    def of(
        cls, values: NDArray[np.number], clips: NDArray[np.int64], weights: NDArray[np.number] | None = None
    ) -> Self:
        """Returns the weighted mean of `values`. `values`, `clips` and `weights` have one entry for each question."""
        mean = float(np.average(values, weights=weights))
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        clip_shares, residuals = np.bincount(clips, shares), np.bincount(clips, (values - mean) * shares)
        return cls(mean, 1 / float(shares @ shares), 1 / float(clip_shares @ clip_shares), float(residuals @ residuals))

    @classmethod
    def of_counted(cls, values: NDArray[np.number], clips: NDArray[np.int64], counts: NDArray[np.int64]) -> Self:
        """Does what `of` does, where each entry stands for as many questions as `counts` says."""
        return cls.of(values, clips, counts)._replace(questions=int(counts.sum()))

    @property
    def has_one_clip(self) -> bool:
        return self.clips < 1 + 1e-9

    @property
    def effective_size(self) -> float:
        """How many independent questions would tell as much as these, which may succeed or fail by the clip.

        This is Korn and Graubard's sample size, which allows for the variance being estimated from few clips.
        """
        from scipy.special import stdtrit

        spread = self.mean * (1 - self.mean)
        if self.clips < 2 or spread <= 0:
            return self.clips
        if self.variance > spread / self.clips:  # a large clip is at odds with the rest
            return spread / self.variance
        variance = max(self.variance * self.clips / (self.clips - 1), spread / self.questions)
        penalty = (float(stdtrit(self.clips - 1, 1 - TAIL)) / _NORMAL_QUANTILE) ** 2
        return max(self.clips, spread / variance / penalty)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Clopper and Pearson's 95% interval at the effective size. One clip says nothing of others, and gives none."""
        from scipy.special import betaincinv

        if self.has_one_clip:
            return None
        size = self.effective_size
        # A few clips can look alike by luck, so leave room for a kind of clip that was never drawn.
        share_seen = TAIL ** (1 / self.clips)

        def lower_end(mean: float) -> float:
            if mean <= 0:
                return 0.0
            return min(float(betaincinv(mean * size, (1 - mean) * size + 1, TAIL)), mean * share_seen)

        return lower_end(self.mean), 1 - lower_end(1 - self.mean)


def label_metrics(truth: NDArray[np.int64], predicted: NDArray[np.int64]) -> dict[str, float]:
    """Returns macro and weighted figures over the labels that occur. Labels are numbers, and -1 is no label."""
    size = int(max(truth.max(), predicted.max())) + 1
    counts = [
        np.bincount(labels, minlength=size) for labels in (truth[truth == predicted], truth, predicted[predicted >= 0])
    ]
    hits, support, predictions = (count[counts[1] + counts[2] > 0] for count in counts)
    precision = hits / np.maximum(predictions, 1)
    f1 = 2 * hits / (support + predictions)
    return {
        "f1": float(f1.mean()),
        "precision": float(precision.mean()),
        "recall": float((hits / np.maximum(support, 1)).mean()),
        "wf1": float(np.average(f1, weights=support)),
        "wp": float(np.average(precision, weights=support)),
    }
