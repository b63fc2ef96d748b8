"""Describes a person by a colour histogram of each body part, for tracking and re-identification.

No face is recognised.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from cuelens.core.media.orientation import Picture
from cuelens.core.tracks.pose import Points

from .body import ANKLES, EARS, ELBOWS, HIPS, KNEES, NOSE, SHOULDERS, BodyLandmarks

# (parts, colours): how much of each colour was seen on each part. They add up over frames. An unseen part has zeros.
Appearance = Points

# Hair, face, back of the head, chest, upper back, tops of the shoulders, waist, sleeves, thighs and shins.
# The last part is the whole silhouette, which only `silhouette_distance` compares.
_PART_WEIGHTS = np.array([0.6, 1.0, 1.0, 1.0, 1.0, 1.5, 1.5, 0.75, 1.0, 0.5, 0.0], np.float32)
# The share of each part's points that must lie on the person. Those for the shoulders reach well beyond them.
_MIN_SHARES = np.array([0.3] * 5 + [0.08] + [0.3] * 4)
# Lightness and the two hues of Lab, on OpenCV's scale. Dull colours are the commonest, so the bins are finer there.
_BIN_CENTRES = ([0, 35, 80, 135, 195, 255], [88, 116, 128, 140, 168], [88, 114, 128, 142, 172])
# For each channel and each of its 256 values, the share that goes to each bin.
_BIN_SHARES = [
    np.stack([np.interp(np.arange(256), centres, row) for row in np.eye(len(centres))], axis=1).astype(np.float32)
    for centres in _BIN_CENTRES
]
_ACROSS, _DOWN = (np.indices((8, 8), np.float32).reshape(2, -1, 1) + 0.5) / 8  # the points sampled on each part
_IN_BOX = (np.indices((24, 24), np.float32).reshape(2, 1, -1).transpose(1, 2, 0) + 0.5) / 24  # and for the silhouette


def empty_appearance() -> Appearance:
    return np.zeros((len(_PART_WEIGHTS), np.prod([len(centres) for centres in _BIN_CENTRES])), np.float32)


def appearance_of(picture: Picture, body: BodyLandmarks) -> Appearance:
    """Returns the colour histograms of a person in one picture."""
    points, in_view = map(np.array, zip(*_sample_points(body), strict=True))
    usable = body.covers(points) & in_view[:, None]
    usable[usable.mean(axis=1) < _MIN_SHARES] = False
    in_box = body.box[:2] + _IN_BOX * (body.box[2:] - body.box[:2])
    return np.concatenate([_histograms(picture, points, usable), _histograms(picture, in_box, body.covers(in_box))])


def descriptors(appearances: Points) -> Points:
    """Returns appearances in the form that `distances` compares.

    Each part has the square root of each colour's share, and then of the part's weight. A seldom seen part has zeros.
    """
    totals = appearances.sum(axis=2, keepdims=True)
    weights = np.where(totals > 0.2 * totals[:, :-1].max(axis=1, keepdims=True), _PART_WEIGHTS[:, None], 0)
    roots: Points = np.sqrt(np.concatenate([appearances / np.maximum(totals, 1e-6) * weights, weights], axis=2))
    return roots


def distances(some: Points, others: Points) -> Points:
    """Returns the matrix of distances between two sets of descriptors: 0 for the same colours, 1 for none in common.

    It is the root mean square of the Hellinger distances of the parts that both show, so one unlike part is enough.
    """
    shared_weight = some[..., -1] @ others[..., -1].T
    similarity = some.reshape(len(some), -1) @ others.reshape(len(others), -1).T - shared_weight
    matrix: Points = np.sqrt(np.clip(1 - similarity / np.maximum(shared_weight, 1e-6), 0, 1))
    return matrix


def appearance_distance(first: Appearance, second: Appearance) -> float:
    return float(distances(descriptors(first[None]), descriptors(second[None]))[0, 0])


def silhouette_distance(first: Appearance, second: Appearance) -> float:
    """Returns the Hellinger distance between the colours of two whole silhouettes, wherever on them each colour is."""
    overlap = np.sqrt(first[-1] * second[-1] / max(first[-1].sum() * second[-1].sum(), 1e-6)).sum()
    return float(np.sqrt(max(1 - overlap, 0)))


def _histograms(picture: Picture, points: Points, usable: np.ndarray) -> Points:
    """Returns, for each row of points in a picture, each colour's share of those that are usable."""
    x, y = np.moveaxis(np.clip(points, 0, np.subtract(picture.shape[1::-1], 1)).astype(int), 2, 0)
    lab = cv2.cvtColor(picture[y, x], cv2.COLOR_RGB2Lab)
    light, red, yellow = (bins[lab[..., channel]] for channel, bins in enumerate(_BIN_SHARES))
    hues = (red[..., None] * yellow[:, :, None]).reshape(*usable.shape, -1)
    counts = np.where(usable[..., None], light, 0).transpose(0, 2, 1) @ hues
    shares: Points = (counts.reshape(len(points), -1) / np.maximum(usable.sum(axis=1, keepdims=True), 1)).astype(
        np.float32
    )
    return shares


def _sample_points(body: BodyLandmarks) -> Iterator[tuple[Points, bool]]:
    """Yields, for each part, where in the picture to take its colours from, and whether that part is in view."""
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
        yield grid, not from_behind
        yield grid, from_behind
    # In a close-up these are all that is seen of the clothes. The neck between them is left out.
    is_close_up = not body.is_visible[SHOULDERS].any()
    beside_neck = np.where(_ACROSS < 0.5, 0.55 * _ACROSS, 1 - 0.55 * (1 - _ACROSS))
    yield _grid(skull - 0.8 * up + 1.1 * side, skull - 1.25 * up + 1.1 * side, beside_neck), is_close_up
    has_hips = bool(body.is_clear[HIPS].any())
    yield _grid(0.65 * shoulders + 0.35 * hips, 0.2 * shoulders + 0.8 * hips), has_hips
    for upper, lower, ends in (
        ((shoulders + 2 * elbows) / 3, elbows, ELBOWS),
        (0.9 * hips + 0.1 * knees, 0.2 * hips + 0.8 * knees, KNEES),
        (0.9 * knees + 0.1 * ankles, 0.2 * knees + 0.8 * ankles, ANKLES),
    ):
        # The points lie on a line down each limb that is seen, as between the two is the background.
        has_left, has_right = body.is_clear[ends]
        across = np.clip(_ACROSS.round(), 0 if has_left else 1, 1 if has_right else 0)
        yield _grid(upper, lower, across), has_hips and bool(has_left or has_right)


def _grid(upper: Points, lower: Points, across: Points = _ACROSS) -> Points:
    """Returns a grid of points between two upper corners and two lower ones."""
    top, bottom = (left + across * (right - left) for left, right in (upper, lower))
    points: Points = top + _DOWN * (bottom - top)
    return points
