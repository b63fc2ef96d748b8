"""Figures over one run's answers."""

import math

import numpy as np
from numpy.typing import NDArray

Z = 1.959963984540054


def accuracy_interval(
    right: NDArray[np.number], clips: NDArray[np.int64], weights: NDArray[np.float64] | None = None
) -> tuple[float, float]:
    """A 95% interval for the mean of `right`, one value per question. `weights` add up to 1."""
    mean = float(np.average(right, weights=weights))
    residuals = np.bincount(clips, (right - mean) * (1 / len(right) if weights is None else weights))
    size = len(right) if weights is None else 1 / float(weights @ weights)
    return wilson_interval(mean, size, float(residuals @ residuals))


def wilson_interval(mean: float, size: float, clustered_variance: float) -> tuple[float, float]:
    """Questions about one clip tend to fail together, so the sample size is divided by the design effect.

    That is the mean's variance clustered by clip over the binomial variance, and never less than 1.
    """
    if 0 < mean < 1:
        size /= max(1.0, clustered_variance * size / (mean * (1 - mean)))
    shrink = 1 + Z**2 / size
    centre = (mean + Z**2 / (2 * size)) / shrink
    half = Z * math.sqrt(max(0.0, mean * (1 - mean)) / size + Z**2 / (4 * size**2)) / shrink
    return min(mean, max(0.0, centre - half)), max(mean, min(1.0, centre + half))


def label_metrics(truth: NDArray[np.int64], said: NDArray[np.int64]) -> dict[str, float]:
    """Macro and weighted figures over the labels that occur. Labels are numbers; -1 is a miss, and no class."""
    size = int(max(truth.max(), said.max())) + 1
    counts = [np.bincount(labels, minlength=size) for labels in (truth[truth == said], truth, said[said >= 0])]
    hit, support, claimed = (count[counts[1] + counts[2] > 0] for count in counts)
    precision = hit / np.maximum(claimed, 1)
    f1 = 2 * hit / (support + claimed)
    return {
        "f1": float(f1.mean()),
        "precision": float(precision.mean()),
        "recall": float((hit / np.maximum(support, 1)).mean()),
        "wf1": float(np.average(f1, weights=support)),
        "wp": float(np.average(precision, weights=support)),
    }
