"""MediaPipe's networks: a body's landmarks, the heads in a picture, and a face's lips."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .body import EARS, EYES, LIPS, NAMES, NOSE, BodyLandmarks
from .geometry import Crop
from .hiding import Patch, hide
from .model_files import BODY, FACE, HEADS
from .network import Network

_LANDMARKS = 39  # the joints, then two points that give the next crop, then four that are not used
# The head detector answers for each cell of three grids: cells across, and answers to a cell.
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, each, axis=0)
        for cells, each in ((28, 2), (14, 2), (7, 6))
    ]
).astype(np.float32)
_FACE_POINTS = 468
_EYE_CORNERS, _INNER_LIPS = ([33, 133], [362, 263]), ([82, 13, 312], [87, 14, 317])
_LEAST_EYE_DISTANCE = 12  # pixels; on a smaller face the lips part by less than the network's error
_LEAST_FACING = 0.55  # the cosine of the head's turn
_LEAST_FACE = 6.0  # a logit: clear faces score about 20, and a doll's or a half-hidden one under 8


class HeadDetection(NamedTuple):
    score: float
    middle: Points
    side: float
    crop: Crop  # for the body under it


class Blaze:
    def __init__(self, weights: Mapping[str, Path]) -> None:
        self._body = Network(
            weights[BODY.name], "BlazePose's landmark network", 256, (_LANDMARKS * 5, 1, _LANDMARKS * 3)
        )
        self._heads = Network(weights[HEADS.name], "BlazePose's detector", 224, (len(_ANCHORS) * 12, len(_ANCHORS)))
        self._face = Network(weights[FACE.name], "MediaPipe's face landmark network", 192, (_FACE_POINTS * 3, 1))

    def body(
        self, picture: Picture, crop: Crop, others: Sequence[Patch] = (), own: Sequence[Patch] = ()
    ) -> BodyLandmarks:
        square = crop.cut(picture, self._body.side)
        if others:
            hide(square, crop, others, own)
        marks, score, solid = self._body(square)
        marks, count = marks.reshape(_LANDMARKS, 5), len(NAMES)
        points = crop.placed(marks[:, :2] / self._body.side)
        joints = solid.reshape(_LANDMARKS, 3)[:count]
        joints[:, :2] = joints[:, :2] @ crop.axes
        size = picture.shape[1], picture.shape[0]
        # The network can be sure of a joint that lies beyond the picture's edge, as the crop goes on there.
        inside = ((points >= 0) & (points <= size)).all(axis=1)
        confidence = np.minimum(expit(marks[:, 3:].min(axis=1)), np.where(inside, 1, 0.2))[:count].astype(np.float32)
        return BodyLandmarks(
            float(score[0]), points[:count], joints, confidence, Crop.of_body(*points[count : count + 2]), size
        )

    def heads(self, picture: Picture, crop: Crop, least: float = 0.5) -> list[HeadDetection]:
        """The likeliest first. It misses heads that are under about a twentieth of the crop."""
        places, logits = self._heads(crop.cut(picture, self._heads.side), black=-1)
        scores = expit(logits)
        likely = np.flatnonzero(scores >= least)
        likely = likely[np.argsort(-scores[likely])]
        # Each answer is a face's middle and size, then the hips and the point above, then two more points.
        answers = places.reshape(-1, 6, 2)[likely] / self._heads.side
        sides, points = answers[:, 1, 0] * crop.side, crop.placed(answers[:, [0, 2, 3]] + _ANCHORS[likely, None])
        heads, left = [], np.ones(len(likely), bool)
        while left.any():
            best = int(left.argmax())
            same = left & (np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= abs(sides[best]) / 2)
            middle, hips, above = np.average(points[same], axis=0, weights=scores[likely[same]])
            heads.append(
                HeadDetection(float(scores[likely[best]]), middle, float(sides[best]), Crop.of_body(hips, above))
            )
            left &= ~same
        return heads

    def mouth(self, picture: Picture, body: BodyLandmarks) -> float:
        """The gap between the lips over the distance between the eyes. NaN unless there is clearly a face."""
        (left, right), lips = body.points[EYES], body.points[LIPS].mean(axis=0)
        eyes = (left + right) / 2
        side = max(5.0 * math.dist(eyes, lips), 2.0 * math.dist(*body.points[EARS]))
        if left[0] <= right[0] or side < 3.5 * _LEAST_EYE_DISTANCE or not body.sure[NOSE]:
            return math.nan
        x, y = ((eyes + lips) / 2).tolist()
        crop = Crop(x, y, side, math.atan2(*(left - right)[::-1]))
        # The body's few face points give a rough crop, and the face's own points a better one.
        for _ in range(2):
            marks, logit = self._face(crop.cut(picture, self._face.side))
            solid = marks.reshape(_FACE_POINTS, 3) / self._face.side
            points, scale = crop.placed(solid[:, :2]), crop.side
            right, left = (points[corners].mean(axis=0) for corners in _EYE_CORNERS)
            crop = Crop.around(np.concatenate([points.min(axis=0), points.max(axis=0)]), 1.5)
            crop = crop._replace(turn=math.atan2(*(left - right)[::-1]))
        across = solid[_EYE_CORNERS[1]].mean(axis=0) - solid[_EYE_CORNERS[0]].mean(axis=0)
        distance = float(np.linalg.norm(across))
        if logit[0] < _LEAST_FACE or distance * scale < _LEAST_EYE_DISTANCE or across[0] < _LEAST_FACING * distance:
            return math.nan
        upper, lower = (solid[lip, :2].mean(axis=0) for lip in _INNER_LIPS)
        return max(float(lower[1] - upper[1]), 0) / distance
