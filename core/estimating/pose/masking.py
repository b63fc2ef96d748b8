"""Hides a person's neighbours from the landmark network, which would drift to whoever is easiest to see."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .body import HIPS, SHOULDERS, BodyLandmarks, pair
from .geometry import Box, Crop

_GREY = 110
_LIMBS = [pair(*parts) for parts in (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))]


class MaskShape(NamedTuple):
    """A polygon, grown by a margin. Both are in pixels of the picture."""

    corners: Points
    margin: float = 0.0


def box_mask(box: Box) -> list[MaskShape]:
    return [MaskShape(box[[[0, 1], [2, 1], [2, 3], [0, 3]]])]


def body_mask(body: BodyLandmarks) -> list[MaskShape]:
    """Returns shapes that cover all that is seen of a person."""
    return [MaskShape(outline, 0.02 * body.pixels_per_metre) for outline in body.outlines]


def skeleton_mask(body: BodyLandmarks) -> list[MaskShape]:
    """Returns shapes around a person's head, trunk and clear limbs, which are theirs whatever a neighbour claims.

    Their silhouette would not do, since once it strayed onto the neighbour it would keep that part in view.
    """
    parts = [(np.stack([body.head_centre] * 2), 0.17), (body.points[SHOULDERS + HIPS[::-1]], 0.06)]
    parts += [(body.points[limb[side::2]], 0.1) for limb in _LIMBS for side in (0, 1) if body.is_clear[limb[2 + side]]]
    return [MaskShape(corners, margin * body.pixels_per_metre) for corners, margin in parts]


def paint_over(square: Picture, crop: Crop, hidden: Sequence[MaskShape], spared: Sequence[MaskShape]) -> None:
    """Paints the `hidden` shapes grey in a crop's picture, except where they overlap the `spared` ones."""
    mask = np.zeros(square.shape[:2], np.uint8)
    scale = len(square) / crop.side
    for shapes, value in ((hidden, 1), (spared, 0)):
        for corners, margin in shapes:
            outline = np.clip(crop.to_crop(corners) * len(square), -9999, 9999)
            cv2.fillPoly(mask, [outline.astype(np.int32)], value)
            cv2.polylines(mask, [outline.astype(np.int32)], True, value, int(np.clip(2 * margin * scale, 1, 255)))
    square[mask > 0] = _GREY
