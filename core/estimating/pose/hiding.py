"""Hiding a person's neighbours from the landmark network, which would drift to whoever is easiest to see."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .body import HIPS, SHOULDERS, BodyLandmarks, pair
from .geometry import Box, Crop

_GREY = 110
_LIMBS = [pair(*parts) for parts in (("shoulder", "elbow"), ("elbow", "hand"), ("hip", "knee"), ("knee", "toe"))]


class Patch(NamedTuple):
    """A convex polygon, grown by a margin."""

    corners: Points
    margin: float = 0.0


def of_box(box: Box) -> list[Patch]:
    return [Patch(box[[[0, 1], [2, 1], [2, 3], [0, 3]]])]


def of_body(body: BodyLandmarks, grown: float = 0.0) -> list[Patch]:
    """`grown` is in metres."""
    parts = [(np.stack([body.head] * 2), 0.14), (body.points[SHOULDERS + HIPS[::-1]], 0.08)]
    parts += [(body.points[limb[side::2]], 0.06) for limb in _LIMBS for side in (0, 1) if body.sure[limb[side]]]
    return [Patch(corners, (margin + grown) * body.metre) for corners, margin in parts]


def hide(square: Picture, crop: Crop, others: Sequence[Patch], own: Sequence[Patch]) -> None:
    """Paints over the others in a crop's picture, except where they overlap the person."""
    mask = np.zeros(square.shape[:2], np.uint8)
    scale = len(square) / crop.side
    for patches, value in ((others, 1), (own, 0)):
        for corners, margin in patches:
            outline = np.clip((corners - (crop.x, crop.y)) @ crop.axes.T * scale + len(square) / 2, -9999, 9999)
            cv2.fillPoly(mask, [outline.astype(np.int32)], value)
            cv2.polylines(mask, [outline.astype(np.int32)], True, value, int(np.clip(2 * margin * scale, 1, 255)))
    square[mask > 0] = _GREY
