"""The colours of a person's hair, face, top and legwear, by which they are known again."""

import cv2
import numpy as np

from ...media.orientation import Picture
from ...tracks.pose import Points
from .body import EARS, HIPS, KNEES, NOSE, SHOULDERS, Body

# (parts, colours): how much of each colour was seen on each part. Looks add up, and a part never seen has zeros.
Look = Points

_WEIGHTS = np.array([1.0, 0.5, 2.0, 1.0])  # hair, face, top, legwear
# Lightness and the two hues of Lab, on OpenCV's scale. Dull colours are the commonest, so steps are finer there.
_LEVELS = ([0, 35, 80, 135, 195, 255], [88, 116, 128, 140, 168], [88, 114, 128, 142, 172])
_SHARES = [
    np.stack([np.interp(np.arange(256), levels, row) for row in np.eye(len(levels))], axis=1).astype(np.float32)
    for levels in _LEVELS
]
_ACROSS, _DOWN = (np.indices((12, 12), np.float32).reshape(2, -1, 1) + 0.5) / 12


def no_look() -> Look:
    return np.zeros((len(_WEIGHTS), np.prod([len(levels) for levels in _LEVELS])), np.float32)


def look_of(picture: Picture, body: Body) -> Look:
    points = _places(body)
    seen = ((points >= 0) & (points < body.size)).all(axis=2)
    seen[3] &= body.sure[KNEES].any()
    x, y = np.moveaxis(np.clip(points, 0, np.subtract(body.size, 1)).astype(int), 2, 0)
    lab = cv2.cvtColor(picture[y, x], cv2.COLOR_RGB2Lab)
    light, red, yellow = (shares[lab[..., at]] for at, shares in enumerate(_SHARES))
    hues = (red[..., None] * yellow[:, :, None]).reshape(*seen.shape, -1)
    counts = (light * seen[..., None]).transpose(0, 2, 1) @ hues
    look: Look = (counts.reshape(len(points), -1) / seen.shape[1]).astype(np.float32)
    return look


def differences(some: Points, others: Points) -> Points:
    """Between each of some looks and each of others: 0 for the same colours, up to 1 for none in common."""
    roots, known = [], []
    for looks in (some, others):
        totals = looks.sum(axis=2, keepdims=True)
        roots.append(np.sqrt(looks / np.maximum(totals, 1e-6)).transpose(1, 0, 2))
        known.append((totals > 0.1 * totals.max(axis=1, keepdims=True)).transpose(1, 0, 2))
    apart = np.sqrt(np.clip(1 - roots[0] @ roots[1].transpose(0, 2, 1), 0, 1))
    weights = _WEIGHTS[:, None, None] * (known[0] & known[1].transpose(0, 2, 1))
    mean: Points = (((apart * weights).sum(axis=0) + 1e-6) / (weights.sum(axis=0) + 1e-6)).astype(np.float32)
    return mean


def difference(one: Look, other: Look) -> float:
    return float(differences(one[None], other[None])[0, 0])


def _places(body: Body) -> Points:
    """Where in the picture to take each part's colours from."""
    points, metre = body.points, body.metre
    shoulders, hips, knees, skull = points[SHOULDERS], points[HIPS], points[KNEES], points[EARS].mean(axis=0)
    up = skull - shoulders.mean(axis=0)
    up = up / max(np.linalg.norm(up), 1e-6) * metre
    side = np.array([[-up[1], up[0]], [up[1], -up[0]]])
    face = (skull + points[NOSE]) / 2
    return np.stack(
        [
            _spread(skull + 0.11 * up + 0.035 * side, skull + 0.06 * up + 0.05 * side),
            _spread(face + 0.02 * up + 0.035 * side, face - 0.05 * up + 0.035 * side),
            _spread(0.92 * shoulders + 0.08 * hips, 0.3 * shoulders + 0.7 * hips),
            # Along each thigh, as between them is the background.
            _spread(0.8 * hips + 0.2 * knees, 0.1 * hips + 0.9 * knees, _ACROSS.round() * 0.8 + _ACROSS * 0.2),
        ]
    )


def _spread(upper: Points, lower: Points, across: Points = _ACROSS) -> Points:
    """A grid between two pairs of corners."""
    top, bottom = (left + across * (right - left) for left, right in (upper, lower))
    points: Points = top + _DOWN * (bottom - top)
    return points
