"""Names a hand's 21 joints and its bones. The order is MediaPipe's, which OpenPose and COCO-WholeBody share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .pose import Points, PoseTrack

WEARER, STRANGER = "Wearer", "Someone"  # the labels of people of whom only the hands are seen
SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "pinky")
# The joints of each finger, from the hand outwards. A finger's first is its knuckle, and the thumb's is near the wrist.
FINGER_PARTS = {finger: tuple(f"{finger}_{joint}" for joint in ("1", "2", "3", "tip")) for finger in FINGERS}
HAND_PARTS = ("wrist", *(part for parts in FINGER_PARTS.values() for part in parts))
HAND_JOINTS = {side: tuple(f"{side}_{part}" for part in HAND_PARTS) for side in SIDES}
BOTH_HANDS = (*HAND_JOINTS["left"], *HAND_JOINTS["right"])
# These hold positions in `HAND_PARTS`.
FINGER_CHAINS = [[HAND_PARTS.index(part) for part in parts] for parts in FINGER_PARTS.values()]
PALM = [0, *(chain[0] for chain in FINGER_CHAINS[1:])]
HAND_BONES = [bone for chain in ([*PALM, 0], [0, 1], *FINGER_CHAINS) for bone in pairwise(chain)]
_MOSTLY_SEEN = 0.6
_ROUNDING = 1e-6
_LEAST_FINGER_JOINTS = 6  # many rigs have a stub or two in place of fingers


def hand_names(names: Sequence[str], side: str) -> list[str]:
    """Returns what a skeleton calls the 21 joints of one hand, whether it has them or not.

    A rig's knuckle of the middle finger has the common name "hand".
    """
    is_hand = f"{side}_middle_1" not in names and f"{side}_middle_2" in names
    return [f"{side}_hand" if is_hand and name.endswith("middle_1") else name for name in HAND_JOINTS[side]]


def has_fingers(names: Sequence[str], side: str) -> bool:
    return len(set(HAND_JOINTS[side][1:]).intersection(names)) >= _LEAST_FINGER_JOINTS


def has_only_hands(names: Sequence[str]) -> bool:
    return set(names) <= set(BOTH_HANDS) and any(has_fingers(names, side) for side in SIDES)


def by_side(values: Points) -> Points:
    """Returns a view of an array whose second axis is `BOTH_HANDS`, with that axis split into sides and parts."""
    return np.reshape(values, (len(values), len(SIDES), len(HAND_PARTS), *values.shape[2:]))


def is_placed(is_sure: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Returns which of a hand's joints have a known place, from which are seen. The last axis is `HAND_PARTS`.

    The palm is rigid, so it is known wherever most of the hand is seen, though the picture's edge may cut it.
    """
    is_of_palm = np.isin(np.arange(len(HAND_PARTS)), [*PALM, 1])
    return np.asarray(is_sure | (is_of_palm & (is_sure.mean(axis=-1, keepdims=True) >= _MOSTLY_SEEN)))


def hand_at(hands: PoseTrack, side: str, time: float) -> tuple[Points, Points] | None:
    """Returns an estimated hand's 21 places in the picture that is shown at a time, and their confidence, or None."""
    assert hands.sighting
    row = int(np.searchsorted(hands.times, time + _ROUNDING, "right")) - 1
    if row < 0:
        return None
    is_bridged = row + 1 < len(hands.times) and hands.times[row + 1] - hands.times[row] < 1.9 * hands.step
    points, confidence = (
        by_side(values)[row, SIDES.index(side)] for values in (hands.sighting.points, hands.sighting.confidence)
    )
    is_shown = is_bridged or time + _ROUNDING < hands.times[row] + hands.step
    return (points, confidence) if is_shown and np.isfinite(points).all() else None
