"""Runs MediaPipe's three face networks: the detector, the face mesh and the iris network."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from cuelens.core.estimating.lite_network import LiteNetwork
from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .landmarks import INNER_EYES, MESH_NUMBERS, MIRRORED, OUTER_EYES, FaceLandmarks
from .model_files import DETECTOR, IRIS, MESH

_CELLS = 48  # the detector predicts a face for each cell of a grid, with this many across
_ANCHORS = ((np.indices((_CELLS, _CELLS))[::-1].reshape(2, -1).T + 0.5) / _CELLS).astype(np.float32)
_MESH_POINTS, _EYE_POINTS, _IRIS_POINTS = 468, 71, 5
_EYE_OUTLINE = [0, 8, 12, 4]  # the outer corner, the inner one, and the middles of the upper and the lower lid
FACE_CROP, _EYE_CROP = 1.5, 2.3  # a crop's side, over that of the face or the eye in it, as in training


class Pyramid:
    """A picture with its copies at a half, a quarter and so on, so that a large crop is shrunk without aliasing."""

    def __init__(self, picture: Picture) -> None:
        self.size = picture.shape[1], picture.shape[0]
        self.full, self._levels = picture, [picture]

    def cut(self, crop: Crop, pixels: int) -> Picture:
        """Returns a crop as a square picture of this side."""
        level = max(0, min(int(math.log2(max(crop.side / pixels, 1)) + 0.3), int(math.log2(min(self.size))) - 1))
        while len(self._levels) <= level:
            self._levels.append(cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        scale = 0.5**level
        # `Crop.cut` samples at the corners of pixels. Their centres give the same crop from a mirrored picture.
        x, y = (crop.to_picture(np.full(2, 0.5 + 0.5 / pixels)) * scale - 0.5).tolist()
        return Crop(x, y, crop.side * scale, crop.angle).cut(self._levels[level], pixels)


class FaceDetection(NamedTuple):
    """A face that the detector found."""

    score: float
    face: Crop  # the square from the brows to the chin, turned as the eyes are

    @property
    def mesh_crop(self) -> Crop:
        return self.face._replace(side=FACE_CROP * self.face.side)


class FaceNetworks:
    """Holds the three networks, which are loaded from `weights`: their files, by name. Use it from one thread."""

    title = "MediaPipe Face Mesh"  # as users are shown it

    def __init__(self, weights: Mapping[str, Path]) -> None:
        cells = len(_ANCHORS)
        self._detector = LiteNetwork(weights[DETECTOR.name], "MediaPipe's face detector", 192, (cells * 16, cells))
        self._mesh = LiteNetwork(weights[MESH.name], "MediaPipe's face landmark network", 192, (_MESH_POINTS * 3, 1))
        self._iris = LiteNetwork(
            weights[IRIS.name], "MediaPipe's iris network", 64, (_EYE_POINTS * 3, _IRIS_POINTS * 3)
        )

    def detect(self, picture: Pyramid, crop: Crop, min_score: float = 0.5) -> list[FaceDetection]:
        """Returns the faces in a crop, the likeliest first. It misses those under about a twentieth of the crop."""
        side = self._detector.side
        offsets, logits = self._detector(picture.cut(crop, side), black=-1)
        scores = expit(logits)
        likely = np.flatnonzero(scores >= min_score)
        # Each prediction is a face's centre and size, then its right eye and its left, and four more points.
        predictions = offsets.reshape(-1, 8, 2)[likely] / side
        points = crop.to_picture(predictions[:, [0, 2, 3]] + _ANCHORS[likely, None])
        sides, unused, faces = predictions[:, 1].max(axis=1) * crop.side, scores[likely], []
        while unused.any():  # the predictions of one face are averaged
            best = int(unused.argmax())
            weights = unused * (np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= abs(sides[best]) / 2)
            (x, y), right, left = np.average(points, axis=0, weights=weights)
            face = Crop(float(x), float(y), float(np.average(sides, weights=weights)), _angle(left - right))
            if face.side > 0:
                faces.append(FaceDetection(float(unused[best]), face))
            unused = np.where(weights > 0, 0, unused)
        return faces

    def landmarks(self, picture: Pyramid, crop: Crop) -> FaceLandmarks:
        """Returns the landmarks of the face in a crop.

        The network is not symmetrical, so it is given the crop and its mirror image. Their mean is the same for a
        mirrored video, and where they differ the network is guessing.
        """
        side = self._mesh.side
        square = picture.cut(crop, side)
        (direct, score), (mirrored, mirrored_score) = self._mesh(square), self._mesh(cv2.flip(square, 1))
        direct = direct.reshape(-1, 3)[MESH_NUMBERS] / np.float32(side)
        mirrored = mirrored.reshape(-1, 3)[MESH_NUMBERS][MIRRORED] / np.float32(side)
        mirrored[:, 0] = 1 - mirrored[:, 0]
        mean = (direct + mirrored) / 2
        points = np.column_stack([crop.to_picture(mean[:, :2]), mean[:, 2] * crop.side])
        doubt = np.linalg.norm((direct - mirrored)[:, :2], axis=1) * crop.side
        return FaceLandmarks(float(score[0] + mirrored_score[0]) / 2, points, doubt)

    def with_eyes(self, picture: Pyramid, face: FaceLandmarks) -> FaceLandmarks:
        """Adds the lids and the pupils, which the mesh alone does not follow."""
        side, eyes = self._iris.side, []
        for is_left, outer, inner in zip((False, True), face.points[OUTER_EYES], face.points[INNER_EYES], strict=True):
            across = outer - inner if is_left else inner - outer
            x, y, _ = ((outer + inner) / 2).tolist()
            crop = Crop(x, y, _EYE_CROP * float(np.linalg.norm(across)), _angle(across))
            square = picture.cut(crop, side)
            outline, iris = self._iris(cv2.flip(square, 1) if is_left else square)  # it knows only right eyes
            points = np.vstack([outline.reshape(-1, 3)[_EYE_OUTLINE], iris[:3]])[:, :2] / side
            if is_left:
                points[:, 0] = 1 - points[:, 0]
            eyes.append(crop.to_picture(points))
        return face._replace(eyes=np.stack(eyes))


def crop_for(face: FaceLandmarks) -> Crop:
    """Returns the crop in which the mesh is to look for a face that it has just found."""
    right, left = face.points[OUTER_EYES]
    turned = Crop(0, 0, 1, _angle(left - right))
    upright = face.points[:, :2] @ turned.axes.T
    low, high = upright.min(axis=0), upright.max(axis=0)
    x, y = ((low + high) / 2 @ turned.axes).tolist()
    return Crop(x, y, FACE_CROP * float((high - low).max()), turned.angle)


def _angle(direction: Points) -> float:
    return math.atan2(direction[1], direction[0])
