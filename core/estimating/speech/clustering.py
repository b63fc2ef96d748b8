"""Which pieces of speech have the same voice."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from .sound import Floats
from .voices import unit


def speakers_of(vectors: Floats, seconds: Floats, alike: float, count: int | None) -> Floats:
    """Each speaker's embedding."""
    if len(vectors) < 2:
        return vectors
    tree = linkage(vectors, "average", "cosine")
    labels: NDArray[np.intp] = fcluster(tree, count, "maxclust") if count else fcluster(tree, 1.1 - alike, "distance")
    return unit(np.stack([seconds[labels == label] @ vectors[labels == label] for label in np.unique(labels)]))
