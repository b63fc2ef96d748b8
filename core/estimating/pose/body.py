"""One person in one frame, as BlazePose's landmark network sees them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuelens.core.tracks.pose import UNSURE, Points
from cuelens.core.tracks.readers.joint_orders import names_for

from .geometry import Box, Crop, area

NAMES = names_for(np.zeros((1, 33, 3), np.float32))


def pair(*parts: str) -> list[int]:
    """The numbers of each part's left and right joints."""
    return [NAMES.index(f"{side}_{part}") for part in parts for side in ("left", "right")]


NOSE = NAMES.index("nose")
EYES, EARS, LIPS, SHOULDERS, HIPS = (pair(part) for part in ("eye", "ear", "mouth", "shoulder", "hip"))
ELBOWS, KNEES, ANKLES = pair("elbow"), pair("knee"), pair("ankle")
FEET = pair("ankle", "heel", "toe")
LEGS = KNEES + FEET
HEAD = list(range(SHOULDERS[0]))
_CORE = [NOSE, *EARS, *SHOULDERS, *HIPS]
_SAME_BODY, _SAME_HEAD = 0.15, 0.08  # metres


@dataclass(frozen=True, eq=False)
class BodyLandmarks:
    score: float  # that there is a person in the crop
    points: Points  # (33, 2), in pixels
    joints: Points  # (33, 3): metres from the hips; right, down and away, as seen along the line of sight
    confidence: Points  # (33,)
    crop: Crop  # where to look for them next
    size: tuple[int, int]  # the picture's width and height

    @property
    def sure(self) -> np.ndarray:
        return self.confidence >= UNSURE

    @property
    def head(self) -> Points:
        middle: Points = self.points[[NOSE, *EARS]].mean(axis=0)
        return middle

    @property
    def head_size(self) -> float:
        """About the head's width in pixels, whichever way it is turned."""
        left, right = self.points[EARS]
        return max(math.hypot(math.dist(left, right), 1.25 * math.dist((left + right) / 2, self.points[NOSE])), 1.0)

    @cached_property
    def metre(self) -> float:
        """In pixels, at the person's distance."""
        weights = self.confidence[:, None] + 1e-3
        flat, solid = (
            part - (part * weights).sum(axis=0) / weights.sum() for part in (self.points, self.joints[:, :2])
        )
        return max(float(np.sqrt((weights * flat**2).sum() / max((weights * solid**2).sum(), 1e-9))), 1e-3)

    @cached_property
    def box(self) -> Box:
        """Around what is in the picture, with room for the flesh and the hair."""
        metre = self.metre
        room = np.full((len(NAMES), 1), 0.06 * metre)
        room[EYES + EARS] = 0.12 * metre
        # Where a body is cut off by the picture's edge, its box reaches that edge.
        outside = np.asarray(((self.points < 0) | (self.points > self.size)).any(axis=1))
        counted = self.sure.copy()
        counted[_CORE] = True
        counted[KNEES + ANKLES] |= outside[KNEES + ANKLES] & self.sure[HIPS + KNEES]
        corners = [(self.points - room)[counted].min(axis=0), (self.points + room)[counted].max(axis=0)]
        return np.array(np.clip(corners, 0, self.size).ravel(), np.float32)

    @property
    def share(self) -> float:
        """Of the picture."""
        return area(self.box) / (self.size[0] * self.size[1])

    def apart(self, other: "BodyLandmarks") -> float:
        """How far two bodies' heads and trunks are from each other in the picture, in metres."""
        weights = np.minimum(self.confidence, other.confidence)[_CORE] + 1e-3
        distances = np.linalg.norm(self.points[_CORE] - other.points[_CORE], axis=1)
        return float(distances @ weights / weights.sum()) / min(self.metre, other.metre)

    def coincides(self, other: "BodyLandmarks") -> bool:
        """Whether the two are one body, found twice."""
        metre = min(self.metre, other.metre)
        return self.apart(other) < _SAME_BODY or float(np.linalg.norm(self.head - other.head)) < _SAME_HEAD * metre
