"""The landmarks of one person in one frame, as BlazePose gives them, and the numbers of its 33 joints."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuelens.core.tracks.pose import UNSURE, Points
from cuelens.core.tracks.readers.joint_orders import names_for

from .geometry import Box, Crop, area

NAMES = names_for(np.zeros((1, 33, 3), np.float32))


def pair(*parts: str) -> list[int]:
    """Returns the numbers of each part's left and right joints."""
    return [NAMES.index(f"{side}_{part}") for part in parts for side in ("left", "right")]


NOSE = NAMES.index("nose")
EYES, EARS, LIPS, SHOULDERS, HIPS = (pair(part) for part in ("eye", "ear", "mouth", "shoulder", "hip"))
ELBOWS, KNEES, ANKLES = pair("elbow"), pair("knee"), pair("ankle")
FEET = pair("ankle", "heel", "toe")
LEGS = KNEES + FEET
HEAD = list(range(SHOULDERS[0]))
_HEAD_AND_TRUNK = [NOSE, *EARS, *SHOULDERS, *HIPS]
_SAME_BODY, _SAME_HEAD = 0.15, 0.08  # metres within which two sets of landmarks are of one person


@dataclass(frozen=True, eq=False)
class BodyLandmarks:
    """What the landmark network found in one crop of one frame."""

    score: float  # the probability that there is a person in the crop
    points: Points  # (33, 2), in pixels
    joints: Points  # (33, 3): metres from the hips; right, down and away, as seen along the line of sight
    confidence: Points  # (33,)
    next_crop: Crop  # where to look for the person in the next frame
    picture_size: tuple[int, int]  # width and height

    @property
    def is_visible(self) -> np.ndarray:
        """For each joint, whether the network is confident that it sees it."""
        return self.confidence >= UNSURE

    @property
    def head_centre(self) -> Points:
        centre: Points = self.points[[NOSE, *EARS]].mean(axis=0)
        return centre

    @property
    def head_size(self) -> float:
        """About the head's width in pixels, whichever way it is turned."""
        left, right = self.points[EARS]
        return max(math.hypot(math.dist(left, right), 1.25 * math.dist((left + right) / 2, self.points[NOSE])), 1.0)

    @cached_property
    def pixels_per_metre(self) -> float:
        """The picture's scale at the person's distance, from the spread of the joints in pixels and in metres."""
        weights = self.confidence[:, None] + 1e-3
        pixels, metres = (
            part - (part * weights).sum(axis=0) / weights.sum() for part in (self.points, self.joints[:, :2])
        )
        return max(float(np.sqrt((weights * pixels**2).sum() / max((weights * metres**2).sum(), 1e-9))), 1e-3)

    @cached_property
    def box(self) -> Box:
        """The box around as much of the person as is in the picture, with a margin for the flesh and the hair."""
        scale = self.pixels_per_metre
        margin = np.full((len(NAMES), 1), 0.06 * scale)
        margin[EYES + EARS] = 0.12 * scale
        # Where a body is cut off by the picture's edge, its box reaches that edge.
        outside = np.asarray(((self.points < 0) | (self.points > self.picture_size)).any(axis=1))
        counted = self.is_visible.copy()
        counted[_HEAD_AND_TRUNK] = True
        counted[KNEES + ANKLES] |= outside[KNEES + ANKLES] & self.is_visible[HIPS + KNEES]
        corners = [(self.points - margin)[counted].min(axis=0), (self.points + margin)[counted].max(axis=0)]
        return np.array(np.clip(corners, 0, self.picture_size).ravel(), np.float32)

    @property
    def picture_share(self) -> float:
        """The share of the picture that the person's box covers."""
        return area(self.box) / (self.picture_size[0] * self.picture_size[1])

    def distance_to(self, other: "BodyLandmarks") -> float:
        """Returns how far two bodies' heads and trunks are from each other in the picture, in metres."""
        weights = np.minimum(self.confidence, other.confidence)[_HEAD_AND_TRUNK] + 1e-3
        distances = np.linalg.norm(self.points[_HEAD_AND_TRUNK] - other.points[_HEAD_AND_TRUNK], axis=1)
        return float(distances @ weights / weights.sum()) / min(self.pixels_per_metre, other.pixels_per_metre)

    def coincides(self, other: "BodyLandmarks") -> bool:
        """Returns whether the two are one body that was found twice."""
        if self.distance_to(other) < _SAME_BODY:
            return True
        scale = min(self.pixels_per_metre, other.pixels_per_metre)
        return float(np.linalg.norm(self.head_centre - other.head_centre)) < _SAME_HEAD * scale
