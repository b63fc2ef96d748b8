"""Gives each of a person's bones one length for the whole clip. The network's lengths vary from frame to frame."""

import numpy as np

from cuelens.core.body.mesh import unit
from cuelens.core.tracks.pose import UNSURE, Points

from .body import ANKLES, ELBOWS, FEET, HANDS, HIPS, KNEES, LEGS, SHOULDERS, WRISTS

# The top and the bottom joints of each pair of limb bones, and all the joints that hang from the bottom ones.
_LIMBS = (
    (SHOULDERS, ELBOWS, ELBOWS + HANDS),
    (ELBOWS, WRISTS, HANDS),
    (HIPS, KNEES, LEGS),
    (KNEES, ANKLES, FEET),
)
_PERCENTILE = 70  # of a bone's lengths. The network shortens one that points at the camera


def with_constant_bones(joints: Points, confidence: Points, on_feet: Points) -> Points:
    """Returns the joints with each bone at one length, taken from when it is seen, and pointing as it did.

    The trunk's bones are the spine and the lines across the shoulders and the hips, so it can still bend and twist.
    The head stays where it is, except that the lowest foot keeps its height as far as the person is `on_feet`, which
    is from 0 to 1 for each sample.
    """
    is_seen = confidence >= UNSURE

    def middle(pair: list[int]) -> Points:
        centre: Points = joints[:, pair].mean(axis=1, keepdims=True)
        return centre

    fixed = joints.copy()
    spine = _at_one_length(middle(HIPS) - middle(SHOULDERS), np.asarray(is_seen[:, HIPS].any(axis=1, keepdims=True)))
    for pair, centre in ((SHOULDERS, middle(SHOULDERS)), (HIPS, middle(SHOULDERS) + spine)):
        fixed[:, pair] = centre + _at_one_length(joints[:, pair] - middle(pair), is_seen[:, pair])
    for tops, bottoms, hanging in _LIMBS:
        bones = _at_one_length(joints[:, bottoms] - joints[:, tops], is_seen[:, tops] & is_seen[:, bottoms])
        fixed[:, hanging] += np.tile(fixed[:, tops] + bones - fixed[:, bottoms], (1, len(hanging) // 2, 1))
    fixed[..., 2] += (on_feet * (joints[:, FEET, 2].min(axis=1) - fixed[:, FEET, 2].min(axis=1)))[:, None]
    return fixed


def _at_one_length(bones: Points, is_seen: np.ndarray) -> Points:
    lengths = np.linalg.norm(bones, axis=2)
    return unit(bones) * np.float32(np.percentile(lengths[is_seen] if is_seen.any() else lengths, _PERCENTILE))
