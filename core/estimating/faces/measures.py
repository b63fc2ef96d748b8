"""Turns a face's landmarks into measures. Each is NaN in the frames where it cannot be trusted.

Lengths are taken in the head's own frame and divided by the distance between the outer corners of the eyes, so they
do not change as the head turns or comes nearer.
"""

from collections.abc import Sequence

import numpy as np

from cuelens.core.tracks.pose import Series

from . import landmarks as at
from .landmarks import FaceLandmarks

_MIN_EYE_SPAN = 16  # pixels; on a smaller face the lips part by less than the network's error
_MIN_SCORE = 6.0  # clear faces score about 20, and a doll's or a half-hidden one under 8
_MAX_TURN = 58  # degrees


def measure(faces: Sequence[FaceLandmarks]) -> dict[str, Series]:
    """Returns each measure's value in each of these frames."""
    points = np.array([face.points for face in faces], float)
    span = np.linalg.norm(np.diff(points[:, at.OUTER_EYES], axis=1)[:, 0], axis=1)
    across = _unit(np.diff(points[:, [at.OUTER_EYES, at.TEMPLES, at.EARS]], axis=2)[:, :, 0].sum(axis=1))
    down = points[:, at.NOSE_BASE] - points[:, at.FOREHEAD]
    down = _unit(down - across * (down * across).sum(axis=1, keepdims=True))
    gap = ((points[:, at.LOWER_LIP] - points[:, at.UPPER_LIP]).mean(axis=1) * down).sum(axis=1) / span
    is_clear = (np.array([face.score for face in faces]) >= _MIN_SCORE) & (span >= _MIN_EYE_SPAN)
    is_clear &= np.abs(across[:, 2]) <= np.sin(np.radians(_MAX_TURN))
    return {"mouth_open": np.where(is_clear, np.maximum(gap, 0), np.nan)}


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
