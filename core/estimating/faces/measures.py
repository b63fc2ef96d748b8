"""Turns a face's landmarks into measures. Each is NaN in the frames where it cannot be trusted.

Lengths are taken in the head's own frame and divided by the eye span, which is the distance between the outer corners
of the eyes. So they do not change as the head turns or comes nearer.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, median_filter

from cuelens.core.tracks.pose import Series

from . import landmarks as at
from .landmarks import FaceLandmarks

# The least eye span, in pixels, for the head's angles and the lips' gap, for expressions, and for the eyes.
_SPAN_FOR_HEAD, _SPAN_FOR_EXPRESSION, _SPAN_FOR_EYES = 16, 24, 32
_MIN_SCORE = 6.0  # clear faces score about 20, and a doll's or a half-hidden one under 8
_OBSCURED = 0.7  # of the usual score. A clear face stays above this, and one behind a hand gives about half
_MOST_DOUBT = 0.06  # eye spans
# In degrees, as the mesh gives them. It makes large turns too small: a full profile reads as about 50.
_PROFILE, _THREE_QUARTERS, _STEEPEST, _FRONTAL = 46, 38, 32, 20
_LEVEL_PITCH = 5  # degrees: what the line from the forehead to the base of the nose gives for a level head
# The mouth's width, less how far its corners are below the nose, for a face at rest and for a broad smile.
_NO_SMILE, _FULL_SMILE = 0.30, 0.60
_SMILE_SECONDS = 0.5  # a smile lasts longer than this, and the lips' spread for a vowel does not
_EYE_WIDTH, _EYEBALL_RADIUS = 0.3, 0.135  # eye spans
_PUPIL_AT_REST = 0.015  # eye spans above the line between the eye's corners
_SHUT = 0.17  # the `eyes_open` under which the pupil is not seen
_BROW_PER_DEGREE = 0.0018  # eye spans by which the mesh lowers the brows as the head tips back
_COVER_SECONDS = 0.1


def measure(faces: Sequence[FaceLandmarks], step: float) -> dict[str, Series]:
    """Returns each measure in each of these frames, which follow one another `step` seconds apart.

    `brow_raise` is still the brows' height above the eyes, from which the person's usual height is to be taken.
    """
    points = np.array([face.points for face in faces], float)
    span = np.linalg.norm(np.diff(points[:, at.OUTER_EYES], axis=1)[:, 0], axis=1)
    axes = _head_axes(points)
    origin = points[:, at.OUTER_EYES + at.INNER_EYES].mean(axis=1, keepdims=True)
    across, down, _ = np.einsum("fak,fpk->afp", axes, points - origin) / span[:, None]
    away = axes[:, 2]
    yaw = np.degrees(np.arctan2(-away[:, 0], away[:, 2]))
    pitch = np.degrees(np.arcsin(away[:, 1])) - _LEVEL_PITCH

    doubt = np.array([face.doubt for face in faces]) / span[:, None]
    scores = np.array([face.score for face in faces])
    has_head = (scores >= _MIN_SCORE) & (span >= _SPAN_FOR_HEAD) & (np.abs(yaw) <= _PROFILE)
    # Fingers can pass for lips or lids, but they lower the score of a face that is otherwise in plain view.
    is_frontal = np.maximum(np.abs(yaw), np.abs(pitch)) <= _FRONTAL
    is_obscured = is_frontal & (scores < _OBSCURED * (np.median(scores[is_frontal]) if is_frontal.any() else 0))
    has_mouth = has_head & (doubt[:, at.MOUTH].mean(axis=1) <= _MOST_DOUBT)
    has_mouth &= ~_lasting(is_obscured | [face.is_mouth_covered for face in faces], step)
    is_facing = (
        has_head & (span >= _SPAN_FOR_EXPRESSION) & (np.abs(yaw) <= _THREE_QUARTERS) & (np.abs(pitch) <= _STEEPEST)
    )
    has_brows = is_facing & (doubt[:, at.OUTER_EYES + at.BROWS].mean(axis=1) <= _MOST_DOUBT)
    has_brows &= ~_lasting(is_obscured | [face.are_eyes_covered for face in faces], step)
    has_eyes = has_brows & (span >= _SPAN_FOR_EYES)

    width = np.diff(across[:, at.MOUTH_CORNERS])[:, 0]
    drop = down[:, at.MOUTH_CORNERS].mean(axis=1) - down[:, at.NOSE_BASE]
    smile = np.clip((width - drop - _NO_SMILE) / (_FULL_SMILE - _NO_SMILE), 0, 1)
    gap = np.maximum((down[:, at.LOWER_LIP] - down[:, at.UPPER_LIP]).mean(axis=1), 0)
    brows = _BROW_PER_DEGREE * pitch - down[:, at.BROWS + at.INNER_BROWS].mean(axis=1)
    eyes = np.array([face.eyes for face in faces], float) / span[:, None, None, None]
    opening = np.linalg.norm(eyes[:, :, at.UPPER_LID] - eyes[:, :, at.LOWER_LID], axis=2).mean(axis=1) / _EYE_WIDTH
    gaze_yaw, gaze_pitch = _gaze(eyes, axes)
    has_pupils = has_eyes & (opening >= _SHUT)
    return {
        "smile": _median(smile, has_mouth & is_facing, _SMILE_SECONDS / step),
        "mouth_open": np.where(has_mouth, gap, np.nan),
        "brow_raise": _median(brows, has_brows, 0.1 / step),
        "eyes_open": np.where(has_eyes, opening, np.nan),
        "head_yaw": _median(yaw, has_head, 0.1 / step),
        "head_pitch": _median(pitch, has_head, 0.1 / step),
        "gaze_yaw": _median(yaw + gaze_yaw, has_pupils, 0.2 / step),
        "gaze_pitch": _median(pitch + gaze_pitch, has_pupils, 0.2 / step),
    }


def _head_axes(points: np.ndarray) -> np.ndarray:
    """Returns the directions to the head's left, down it and to its back, from points that no expression moves."""
    across = _unit(np.diff(points[:, [at.OUTER_EYES, at.TEMPLES, at.EARS]], axis=2)[:, :, 0].sum(axis=1))
    down = points[:, at.NOSE_BASE] - points[:, at.FOREHEAD]
    down = _unit(down - across * (down * across).sum(axis=1, keepdims=True))
    return np.stack([across, down, np.cross(across, down)], axis=1)


def _gaze(eyes: np.ndarray, axes: np.ndarray) -> tuple[Series, Series]:
    """Returns the degrees by which the eyes are turned in the head, to the picture's right and up."""
    shift = (eyes[:, :, at.PUPIL] - eyes[:, :, [at.OUTER_CORNER, at.INNER_CORNER]].mean(axis=2)).mean(axis=1)
    shift += _PUPIL_AT_REST * axes[:, 1, :2]
    right, down = np.degrees(np.arcsin(np.clip(shift / _EYEBALL_RADIUS, -1, 1))).T
    return right, -down


def _lasting(flags: NDArray[np.bool_], step: float) -> NDArray[np.bool_]:
    """Returns where a flag is set for more than a flicker, with a margin for what moves in or out."""
    reach = round(_COVER_SECONDS / step)
    steady = median_filter(flags.astype(np.uint8), 2 * reach + 1, mode="nearest")
    return np.asarray(binary_dilation(steady, np.ones(2 * reach + 1, bool)))


def _median(values: np.ndarray, is_trusted: NDArray[np.bool_], samples: float) -> Series:
    """Returns the running median over this many samples, of each stretch of trusted values on its own."""
    smoothed = np.full(len(values), np.nan)
    for start, stop in np.flatnonzero(np.diff(is_trusted, prepend=False, append=False)).reshape(-1, 2):
        smoothed[start:stop] = median_filter(values[start:stop], 2 * int(samples / 2) + 1, mode="reflect")
    return smoothed


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
