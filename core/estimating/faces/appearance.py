"""Describes how a face looks in one video, to tell whether two tracklets are of one person. None of it is stored."""

from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.tracks.pose import Points

from .landmarks import OUTER_EYES, FaceLandmarks
from .networks import Pyramid, crop_for

_SIDE, _SCALE = 48, 2.0  # the pixels of the crop that is described, and its side over that of the mesh's crop
_FACE = np.s_[16:32, 18:30]
# The hair, the cheeks and nose, and the chest, as rows and columns of that crop.
_PARTS = (np.s_[12:16, 20:28], np.s_[23:27, 20:28], np.s_[38:48, 12:36])
_COLOUR_SCALE = 150  # of Lab's 255 steps: as unlike as two patterns that have nothing in common
_TURNED = 0.3  # the sine of the head's turn
_FEWEST_GLIMPSES = 3


class Glimpse(NamedTuple):
    """How a face looks in one frame."""

    pattern: Points  # a unit vector of the face's light and dark
    colours: Points  # (parts, 3): the mean Lab colour of each part, or NaN if it is outside the picture
    view: int  # 0, 1 or 2, as the head is turned to the picture's left, to the camera or to the right

    def change_from(self, other: "Glimpse") -> float:
        """Returns 0 for the same look, and from about 0.25 for another person's in the same view."""
        return 1 - float(self.pattern @ other.pattern) + _colour_distance(self.colours, other.colours)


def glimpse_of(picture: Pyramid, face: FaceLandmarks) -> Glimpse:
    crop = crop_for(face)
    square = picture.cut(crop._replace(side=_SCALE * crop.side), 2 * _SIDE)
    square = cv2.resize(square, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(square, cv2.COLOR_RGB2Lab).astype(np.float32)
    light = lab[..., 0]
    pattern = (light - cv2.blur(light, (7, 7)))[_FACE].ravel()
    colours = np.full((len(_PARTS), 3), np.nan, np.float32)
    for row, part in zip(colours, _PARTS, strict=True):
        if (is_inside := square[part].any(axis=2)).mean() > 0.25:
            row[:] = lab[part][is_inside].mean(axis=0)
    across = np.diff(face.points[OUTER_EYES], axis=0)[0]
    view = int(np.digitize(across[2] / np.linalg.norm(across), (-_TURNED, _TURNED)))
    return Glimpse(pattern / max(float(np.linalg.norm(pattern)), 1e-3), colours, view)


class FaceAppearance:
    """The mean of many glimpses of a face. Its pattern changes as the head turns, so there is one for each view."""

    def __init__(self) -> None:
        self._patterns = np.zeros((3, np.empty((_SIDE, _SIDE))[_FACE].size))
        self._view_counts, self._part_counts = np.zeros(3), np.zeros((len(_PARTS), 1))
        self._colour_sums = np.zeros((len(_PARTS), 3))

    def add(self, glimpse: Glimpse) -> None:
        self._patterns[glimpse.view] += glimpse.pattern
        self._view_counts[glimpse.view] += 1
        self._colour_sums += np.nan_to_num(glimpse.colours)
        self._part_counts += np.isfinite(glimpse.colours[:, :1])

    def __add__(self, other: "FaceAppearance") -> "FaceAppearance":
        both = FaceAppearance()
        vars(both).update({name: total + vars(other)[name] for name, total in vars(self).items()})
        return both

    def pattern_distance(self, other: "FaceAppearance") -> float | None:
        """Returns 1 less the correlation of the patterns in the best view that both have, or None if there is none."""
        shared = np.minimum(self._view_counts, other._view_counts) >= _FEWEST_GLIMPSES
        if not shared.any():
            return None
        mine, theirs = self._patterns[shared], other._patterns[shared]
        lengths = np.linalg.norm(mine, axis=1) * np.linalg.norm(theirs, axis=1)
        return 1 - float(((mine * theirs).sum(axis=1) / np.maximum(lengths, 1e-6)).max())

    def colour_distance(self, other: "FaceAppearance") -> float:
        with np.errstate(invalid="ignore"):
            return _colour_distance(self._colour_sums / self._part_counts, other._colour_sums / other._part_counts)


def _colour_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Returns the mean distance of the parts that both show, on the scale of a distance between patterns."""
    distances = np.linalg.norm(first - second, axis=1)
    seen = distances[np.isfinite(distances)]
    return float(seen.mean()) / _COLOUR_SCALE if len(seen) else 0.0
