"""The colours of each part of a person, by which they are known again. No face is recognised."""

from collections.abc import Iterator

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .body import ANKLES, EARS, ELBOWS, HIPS, KNEES, NOSE, SHOULDERS, BodyLandmarks

# (parts, colours): how much of each colour was seen on each part. Looks add up, and a part never seen has zeros.
Look = Points

# Hair, face, back of the head, chest, upper back, waist, sleeves, thighs and shins.
_WEIGHTS = np.array([0.6, 1.0, 1.0, 1.0, 1.0, 1.5, 0.75, 1.0, 0.5], np.float32)
# Lightness and the two hues of Lab, on OpenCV's scale. Dull colours are the commonest, so steps are finer there.
_LEVELS = ([0, 35, 80, 135, 195, 255], [88, 116, 128, 140, 168], [88, 114, 128, 142, 172])
_SHARES = [
    np.stack([np.interp(np.arange(256), levels, row) for row in np.eye(len(levels))], axis=1).astype(np.float32)
    for levels in _LEVELS
]
_ACROSS, _DOWN = (np.indices((8, 8), np.float32).reshape(2, -1, 1) + 0.5) / 8


def no_look() -> Look:
    return np.zeros((len(_WEIGHTS), np.prod([len(levels) for levels in _LEVELS])), np.float32)


def appearance_of(picture: Picture, body: BodyLandmarks) -> Look:
    points, shown = map(np.array, zip(*_parts(body), strict=True))
    seen = ((points >= 0) & (points < body.size)).all(axis=2) & shown[:, None]
    seen[seen.mean(axis=1) < 0.3] = False
    x, y = np.moveaxis(np.clip(points, 0, np.subtract(body.size, 1)).astype(int), 2, 0)
    lab = cv2.cvtColor(picture[y, x], cv2.COLOR_RGB2Lab)
    light, red, yellow = (shares[lab[..., at]] for at, shares in enumerate(_SHARES))
    hues = (red[..., None] * yellow[:, :, None]).reshape(*seen.shape, -1)
    counts = (light * seen[..., None]).transpose(0, 2, 1) @ hues
    look: Look = (counts.reshape(len(points), -1) / seen.shape[1]).astype(np.float32)
    return look


def profiles(looks: Points) -> Points:
    """Looks made ready to compare. For each part: the root of each colour's share, then of the part's weight.

    A part that was seldom seen has zeros.
    """
    totals = looks.sum(axis=2, keepdims=True)
    weights = (totals > 0.2 * totals.max(axis=1, keepdims=True)) * _WEIGHTS[:, None]
    roots: Points = np.sqrt(np.concatenate([looks / np.maximum(totals, 1e-6) * weights, weights], axis=2))
    return roots


def differences(some: Points, others: Points) -> Points:
    """Between each of some profiles and each of others: 0 for the same colours, up to 1 for none in common.

    It is the root mean square of the Hellinger distances of the parts that both show, so one unlike part tells.
    """
    shared = some[..., -1] @ others[..., -1].T
    alike = some.reshape(len(some), -1) @ others.reshape(len(others), -1).T - shared
    mean: Points = np.sqrt(np.clip(1 - alike / np.maximum(shared, 1e-6), 0, 1))
    return mean


def difference(one: Look, other: Look) -> float:
    return float(differences(profiles(one[None]), profiles(other[None]))[0, 0])


def _parts(body: BodyLandmarks) -> Iterator[tuple[Points, bool]]:
    """Where in the picture to take each part's colours from, and whether that part is in view."""
    shoulders, elbows, hips, knees, ankles, ears = (
        body.points[part] for part in (SHOULDERS, ELBOWS, HIPS, KNEES, ANKLES, EARS)
    )
    # All down to the chest is measured from the head, since in a close-up the shoulders are placed badly.
    skull = ears.mean(axis=0)
    up = skull - shoulders.mean(axis=0)
    up = up / max(np.linalg.norm(up), 1e-6) * body.head_size
    side = np.array([[-up[1], up[0]], [up[1], -up[0]]])
    face = (skull + body.points[NOSE]) / 2
    yield _grid(skull + 0.78 * up + 0.18 * side, skull + 0.5 * up + 0.42 * side), True
    for pair, grid in (
        (ears, _grid(face + 0.15 * up + 0.25 * side, face - 0.35 * up + 0.25 * side)),
        (shoulders, _grid(skull - 1.05 * up + 0.7 * side, skull - 1.6 * up + 0.8 * side)),
    ):
        from_behind = bool((pair[1] - pair[0]) @ side[0] > 0.3 * body.head_size**2)
        yield from ((grid, not from_behind), (grid, from_behind))
    has_hips = bool(body.sure[HIPS].any())
    yield _grid(0.65 * shoulders + 0.35 * hips, 0.2 * shoulders + 0.8 * hips), has_hips
    for upper, lower, ends in (
        ((shoulders + 2 * elbows) / 3, elbows, ELBOWS),
        (0.9 * hips + 0.1 * knees, 0.2 * hips + 0.8 * knees, KNEES),
        (0.9 * knees + 0.1 * ankles, 0.2 * knees + 0.8 * ankles, ANKLES),
    ):
        # A line down each limb that is seen, as between the two is the background.
        sure = body.sure[ends]
        yield (
            _grid(upper, lower, np.clip(_ACROSS.round(), 1 - int(sure[0]), int(sure[1]))),
            has_hips and bool(sure.any()),
        )


def _grid(upper: Points, lower: Points, across: Points = _ACROSS) -> Points:
    """Between two pairs of corners."""
    top, bottom = (left + across * (right - left) for left, right in (upper, lower))
    points: Points = top + _DOWN * (bottom - top)
    return points
