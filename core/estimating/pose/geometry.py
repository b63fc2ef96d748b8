"""Squares cut from a picture for a network, and boxes. All are in pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

Box = Points  # left, top, right and bottom
_EDGE = 0.05  # of the picture


class Detection(NamedTuple):
    score: float
    box: Box


class Crop(NamedTuple):
    x: float  # of its middle
    y: float
    side: float
    turn: float = 0.0  # clockwise, in radians

    @classmethod
    def of_body(cls, hips: Points, above: Points) -> "Crop":
        """As BlazePose was trained: about the hips, head up. `above` is on the circle that holds the whole body."""
        across, down = (above - hips).tolist()
        return cls(float(hips[0]), float(hips[1]), 2.5 * math.hypot(across, down), math.atan2(across, -down))

    @classmethod
    def around(cls, box: Box, scale: float = 1.0) -> "Crop":
        left, top, right, bottom = box.tolist()
        return cls((left + right) / 2, (top + bottom) / 2, scale * max(right - left, bottom - top))

    @classmethod
    def whole(cls, size: tuple[int, int]) -> "Crop":
        return cls(size[0] / 2, size[1] / 2, max(size))

    @property
    def box(self) -> Box:
        """As if it were not turned."""
        return np.array([self.x, self.y] * 2, np.float32) + np.array([-0.5, -0.5, 0.5, 0.5], np.float32) * self.side

    @property
    def axes(self) -> Points:
        """The ways across and down the crop, as rows."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        return np.array([[cos, sin], [-sin, cos]], np.float32)

    def placed(self, points: np.ndarray) -> Points:
        """From places in the crop, 0 to 1 each way, to the picture."""
        return np.array((points - 0.5) * self.side @ self.axes + (self.x, self.y), np.float32)

    def cut(self, picture: Picture, pixels: int) -> Picture:
        """What lies outside the picture is black."""
        matrix = np.column_stack([self.axes.T * self.side / pixels, self.placed(np.zeros(2, np.float32))])
        square: Picture = cv2.warpAffine(
            picture, matrix, (pixels, pixels), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        return square


def area(box: Box) -> float:
    return max(float(box[2] - box[0]), 0) * max(float(box[3] - box[1]), 0)


def common(a: Box, b: Box) -> float:
    return area(np.concatenate([np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:])]))


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    both = common(a, b)
    return both / max(area(a) + area(b) - both, 1e-6)


def holds(box: Box, point: Points, margin: float = 0.0) -> bool:
    return bool((point >= box[:2] - margin).all() and (point <= box[2:] + margin).all())


def touches_edge(box: Box, size: tuple[int, int]) -> bool:
    """Whether it reaches the picture's bottom or a side, over which people, and a wearer's own limbs, come in."""
    left, _, right, bottom = box / (size * 2)
    return bool(left < _EDGE or max(right, bottom) > 1 - _EDGE)
