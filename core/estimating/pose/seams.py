"""Finds the seams of a split screen, so that each person is looked for only in their own panel.

A seam is a straight edge that runs between two people for all of their height or width. A door frame can pass for one,
but only while nobody reaches across it, since each seam is checked again in every picture.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .geometry import Box, Detection

_MIN_SCORE = 0.7  # of the person detector
_SLACK = 0.12  # the share of its size by which a person's box may reach over the seam
_BANNER = 0.2  # the share of the people's height, at the bottom, that a caption across both panels may cover
_MIN_STEP = 5  # of 255, in any channel, between the two sides of an edge
_MIN_SHARE = 0.93  # of a seam's length that is an edge
_LONGEST_BREAK = 0.025  # of a seam's length. An arm that crosses it breaks more
_REACH = 2  # pixels either side of a seam that are compared, since scaling blurs it


class Seam(NamedTuple):
    """A line between two panels, in pixels."""

    axis: int  # 0 if it parts left from right, and 1 if it parts top from bottom
    position: int
    start: int  # of the stretch along it that is checked
    end: int

    def is_in(self, picture: Picture) -> bool:
        """Returns whether a picture shows this line unbroken."""
        return _best_line(picture, self, self.position + 1) is not None


def find_seams(picture: Picture, detections: Sequence[Detection]) -> list[Seam]:
    """Returns the seams between the people whom the detector found in a picture."""
    boxes, seams = [box for score, box in detections if score >= _MIN_SCORE], set()
    for first, second in permutations(boxes[:8], 2):
        for axis, along in ((0, 1), (1, 0)):
            start, end = max(first[along], second[along]), min(first[along + 2], second[along + 2])
            if end - start < 0.5 * max(box[along + 2] - box[along] for box in (first, second)):
                continue  # they are not side by side, nor one above the other
            end -= _BANNER * (end - start) if axis == 0 else 0
            low = first[axis + 2] - _SLACK * (first[axis + 2] - first[axis])
            high = second[axis] + _SLACK * (second[axis + 2] - second[axis])
            if seam := _best_line(picture, Seam(axis, int(low), int(start), int(end)), int(high)):
                seams.add(seam)
    return sorted(seams)


def panel_around(point: Points, seams: Sequence[Seam], picture: Picture) -> Box:
    """Returns the panel that holds a point, going by those of the seams that the picture still shows."""
    panel = np.array([0, 0, picture.shape[1], picture.shape[0]], np.float32)
    for seam in seams:
        if seam.start <= point[1 - seam.axis] <= seam.end and seam.is_in(picture):
            side, nearest = (seam.axis, max) if seam.position < point[seam.axis] else (seam.axis + 2, min)
            panel[side] = nearest(panel[side], seam.position)
    return panel


def _best_line(picture: Picture, first: Seam, stop: int) -> Seam | None:
    """Returns the sharpest unbroken line among `first` and those parallel to it before position `stop`, if any."""
    upright = picture.swapaxes(0, 1) if first.axis else picture
    low, high = max(first.position, _REACH), min(stop, upright.shape[1] - _REACH)
    strip = upright[first.start : first.end, low - _REACH : high + _REACH].astype(np.float32)
    if high <= low or len(strip) < 32:
        return None
    # Blurring along the line takes out noise and texture. A thin border differs from both of its sides.
    strip = cv2.blur(strip, (1, 5))
    middle = strip[:, _REACH:-_REACH]
    steps = np.maximum(abs(middle - strip[:, : -2 * _REACH]), abs(middle - strip[:, 2 * _REACH :])).max(axis=2)
    is_edge = steps >= _MIN_STEP
    run = np.ones((max(2, round(_LONGEST_BREAK * len(strip))), 1), np.uint8)
    is_broken = cv2.erode((~is_edge).astype(np.uint8), run, borderValue=0).any(axis=0)
    sharpness = np.where((is_edge.mean(axis=0) >= _MIN_SHARE) & ~is_broken, np.median(steps, axis=0), 0)
    return first._replace(position=low + int(sharpness.argmax())) if sharpness.any() else None
