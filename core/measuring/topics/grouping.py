"""Clusters embeddings. It uses no random numbers, so the same questions always give the same groups."""

import math

import numpy as np
from numpy.typing import NDArray

from cuelens.core.embedding.vectors import Vectors
from cuelens.core.measuring.protocol import Work

_MIN_GROUPS, _MAX_GROUPS = 6, 30
_MAX_SAMPLE = 3000  # Ward's method needs memory for each pair
_MAX_ROUNDS = 30
_SAME_DISTANCE = 0.3  # groups whose centres are nearer than this are one

Groups = NDArray[np.intp]  # the number of each vector's group


def group_count(question_count: int) -> int:
    """Returns how many groups to look for: 6 for 100 questions, 12 for 1,400, and 30 from about 8,000 on."""
    return min(max(round(math.sqrt(question_count) / 3), _MIN_GROUPS), _MAX_GROUPS)


def cluster(vectors: Vectors, counts: NDArray[np.intp]) -> Work[Groups]:
    """Returns each vector's group. `counts` says how many questions each stands for.

    Ward's method on an even sample gives the first centres, and k-means then moves them to fit all the vectors.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    rows = np.repeat(np.arange(len(vectors)), counts)
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MAX_SAMPLE)).astype(int)]
    tree = linkage(_distances(vectors[sample]), "ward")
    centres = _centres(vectors[sample], np.ones(len(sample)), fcluster(tree, group_count(len(rows)), "maxclust"))
    groups = np.full(len(vectors), -1)
    for done in range(_MAX_ROUNDS):
        yield done / _MAX_ROUNDS
        previous, groups = groups, np.argmin((centres**2).sum(axis=1) - 2 * vectors @ centres.T, axis=1)
        centres = _centres(vectors, counts, groups)
        if (groups == previous).all():
            break
    groups = np.unique(groups, return_inverse=True)[1]
    if len(centres) > 1:
        groups = fcluster(linkage(centres, "average"), _SAME_DISTANCE, "distance")[groups]
    return groups


def _distances(vectors: Vectors) -> NDArray[np.float64]:
    """Returns what scipy's `pdist` does, many times as fast."""
    from scipy.spatial.distance import squareform

    precise = vectors.astype(float)
    squares = precise @ precise.T
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, None]
    # Rounding makes the distance of equal vectors exactly 0, so that they are never parted.
    distances: NDArray[np.float64] = np.sqrt(np.abs(squareform(squares, checks=False).round(9)))
    return distances


def _centres(vectors: Vectors, weights: NDArray[np.number], groups: Groups) -> Vectors:
    membership = ((groups == np.unique(groups)[:, None]) * weights).astype(np.float32)
    centres: Vectors = membership @ vectors / membership.sum(axis=1, keepdims=True)
    return centres
