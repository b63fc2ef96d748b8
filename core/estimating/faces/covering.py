"""Tells whether a face's mouth and eyes can really be seen. The mesh puts lips on a hand or a mask just as readily."""

import cv2
import numpy as np

from cuelens.core.tracks.pose import Points

from . import landmarks as at
from .landmarks import FaceLandmarks
from .networks import Pyramid, crop_for

_SIDE = 96
_DARK = 10  # is added to a brightness before dividing by it, so that noise in the dark is no contrast
_LEAST_LIP_LINE = 0.05  # by how much the line between the lips is darker than the skin above and below it
_LEAST_EYE_CONTRAST = 0.045
_LEAST_UNDER_EYE = 0.45  # the brightness just under the eyes over that of the nose. Sunglasses make it less


def with_what_is_covered(picture: Pyramid, face: FaceLandmarks) -> FaceLandmarks:
    """Returns the face with `is_mouth_covered` and `are_eyes_covered`. So is what lies outside the picture."""
    crop = crop_for(face)
    grey = cv2.cvtColor(picture.cut(crop, _SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    points = ((face.points[:, :2] - (crop.x, crop.y)) @ crop.axes.T / crop.side + 0.5) * _SIDE - 0.5
    span = float(np.linalg.norm(np.subtract(*face.points[at.OUTER_EYES]))) / crop.side * _SIDE

    def columns(tops: np.ndarray, start: float, end: float, rows: int = 8) -> Points:
        """Returns the brightness down the face from some points, between two distances in eye spans."""
        x, y = np.broadcast_arrays(tops[:, :1], tops[:, 1:] + span * np.linspace(start, end, rows))
        sampled: Points = cv2.remap(grey, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
        return sampled

    corners, lip, nostrils = points[at.MOUTH_CORNERS], points[at.UPPER_LIP], points[at.NOSTRILS]
    mouth = columns(np.vstack([lip, (corners + lip[1:]) / 2, 0.85 * corners + 0.15 * lip[1:]]), -0.16, 0.16, 17)
    depths = np.minimum(mouth[:, :5].max(axis=1), mouth[:, -7:].max(axis=1)) - mouth[:, 4:13].min(axis=1)
    lip_line = np.median(depths / (mouth.max(axis=1) + _DARK))
    lids = np.linspace(points[at.OUTER_EYES], points[at.INNER_EYES], 12, axis=1).reshape(-1, 2)
    eyes = columns(lids, -0.06, 0.06).reshape(2, -1)
    nose = np.median(columns(np.linspace(nostrils[0], nostrils[1], 12), -0.3, -0.1)) + _DARK
    are_flat = (eyes.std(axis=1) / (eyes.mean(axis=1) + _DARK)).mean() < _LEAST_EYE_CONTRAST
    are_shaded = np.median(columns(lids, 0.09, 0.15)) + _DARK / 2 < _LEAST_UNDER_EYE * nose
    return face._replace(
        is_mouth_covered=bool(lip_line < _LEAST_LIP_LINE), are_eyes_covered=bool(are_flat or are_shaded)
    )
