"""Names the points of MediaPipe's face mesh that are kept, and holds them for one face in one frame.

Each name is a list of positions in `FaceLandmarks.points`. A pair is the person's right and then their left.
"""

from typing import NamedTuple

import numpy as np

from cuelens.core.tracks.pose import Points

MESH_NUMBERS: list[int] = []  # of the kept points, among the mesh's 468
MIRRORED: list[int] = []  # for each kept point, the position of the one that takes its place in a mirror


def _middle(number: int) -> int:
    MIRRORED.append(len(MESH_NUMBERS))
    MESH_NUMBERS.append(number)
    return MIRRORED[-1]


def _pair(right: int, left: int) -> list[int]:
    position = len(MESH_NUMBERS)
    MESH_NUMBERS.extend((right, left))
    MIRRORED.extend((position + 1, position))
    return [position, position + 1]


# The chin, the jaw and the tip of the nose only bound the box.
FOREHEAD, NOSE_TIP, NOSE_BASE, CHIN = map(_middle, (10, 1, 2, 152))
OUTER_EYES, INNER_EYES, BROWS, INNER_BROWS = _pair(33, 263), _pair(133, 362), _pair(105, 334), _pair(107, 336)
TEMPLES, EARS, JAW = _pair(54, 284), _pair(234, 454), _pair(172, 397)
MOUTH_CORNERS, NOSTRILS = _pair(61, 291), _pair(129, 358)
UPPER_LIP, LOWER_LIP = [_middle(13), *_pair(82, 312)], [_middle(14), *_pair(87, 317)]  # their inner edges
MOUTH = [*MOUTH_CORNERS, *UPPER_LIP, *LOWER_LIP]

# The points of an eye, in `FaceLandmarks.eyes`.
OUTER_CORNER, INNER_CORNER, UPPER_LID, LOWER_LID, PUPIL = range(5)


class FaceLandmarks(NamedTuple):
    """One face in one frame. Points are in pixels of the picture, and their third number is depth, away from it."""

    score: float  # the network's logit: about 20 for a clear face, and under 0 for none
    points: Points  # (kept points, 3): the mean of what the network finds in the crop and in its mirror image
    doubt: Points  # for each point, how many pixels apart those two are
    eyes: Points | None = None  # (2, 5, 2), from the iris network
    is_mouth_covered: bool = False
    are_eyes_covered: bool = False

    @property
    def box(self) -> Points:
        """The left, top, right and bottom of the face, from the forehead to the chin."""
        return np.concatenate([self.points[:, :2].min(axis=0), self.points[:, :2].max(axis=0)])
