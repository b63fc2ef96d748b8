"""Finds the limbs of a rig whose names say nothing, from its tree and its proportions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cuelens.core.tracks.hand_joints import SIDES
from cuelens.core.tracks.pose import Points

from .joint_names import JointPositions, marked_side

_Limb = tuple[int, int, int]  # such as hip, knee and ankle
_MOST_CANDIDATES = 16  # how many pairs of bones are tried as limbs


def find_limbs(names: Sequence[str], parents: Sequence[int], joints: Points) -> JointPositions:
    """Returns the twelve limb joints and the pelvis, or nothing if this is no body or its sides cannot be told."""
    points = joints[:: len(joints) // 200 + 1].astype(np.float64)
    points = points[np.isfinite(points).all(axis=(1, 2))]
    pairs = _mirrored_limbs(parents, points) if len(points) else []
    if len(pairs) < 2:
        return {}
    # Both legs hang from a joint nearer to the root than both arms do.
    (leg_fork, legs), (arm_fork, arms) = sorted(
        ((_shared_ancestors(parents, first[0], second[0]), (first, second)) for first, second in pairs[:2]),
        key=lambda pair: len(pair[0]),
    )
    if not leg_fork or len(leg_fork) == len(arm_fork):
        return {}
    leftwards = _leftwards(parents, points, legs, arms)
    common = {"pelvis": leg_fork[-1]}
    for parts, (first, second) in ((("hip", "knee", "ankle"), legs), (("shoulder", "elbow", "wrist"), arms)):
        marks = [next(filter(None, (marked_side(names[joint]) for joint in limb)), "") for limb in (first, second)]
        if set(marks) == set(SIDES):
            first_is_left = marks[0] == "left"
        elif leftwards is not None:
            first_is_left = ((points[:, first[0]] - points[:, second[0]]) * leftwards).sum() > 0
        else:
            return {}
        for side, limb in zip(SIDES, (first, second) if first_is_left else (second, first), strict=True):
            common |= {f"{side}_{part}": joint for part, joint in zip(parts, limb, strict=True)}
    return common


def _mirrored_limbs(parents: Sequence[int], points: np.ndarray) -> list[tuple[_Limb, _Limb]]:
    """Returns pairs of limbs with the same two bone lengths, the longest first."""
    lengths = np.median(np.linalg.norm(points - points[:, list(parents)], axis=-1), axis=0)
    # A limb's first bone is about as long as its second, or longer. A collar bone is shorter than the arm after it.
    limbs = [
        (parents[middle], middle, end)
        for end, middle in enumerate(parents)
        if middle >= 0 and parents[middle] >= 0 and 0.8 * lengths[end] < lengths[middle] < 1.7 * lengths[end]
    ]
    limbs.sort(key=lambda limb: -lengths[list(limb[1:])].sum())
    pairs: list[tuple[_Limb, _Limb]] = []
    used: set[int] = set()
    for first, second in combinations(limbs[:_MOST_CANDIDATES], 2):
        apart = not {first[0], second[0]} & set(_shared_ancestors(parents, first[0], second[0]))
        alike = np.allclose(lengths[list(first[1:])], lengths[list(second[1:])], rtol=0.15, atol=0)
        if apart and alike and not used & {*first, *second}:
            pairs.append((first, second))
            used |= {*first, *second}
    return pairs


def _shared_ancestors(parents: Sequence[int], first: int, second: int) -> list[int]:
    """Returns the ancestors that two joints share, from the root down."""

    def ancestors(joint: int) -> set[int]:
        above = set()
        while joint >= 0:
            above.add(joint)
            joint = parents[joint]
        return above

    return sorted(ancestors(first) & ancestors(second))  # a parent is listed before its children


def _leftwards(
    parents: Sequence[int], points: np.ndarray, legs: tuple[_Limb, _Limb], arms: tuple[_Limb, _Limb]
) -> np.ndarray | None:
    """Returns the direction to the person's left in each frame, or None if it is unclear.

    It follows from the way forwards, in which toes and bent knees point.
    """
    up = points[:, [arm[0] for arm in arms]].mean(axis=1) - points[:, [leg[0] for leg in legs]].mean(axis=1)
    ahead = np.zeros_like(up)
    for hip, knee, ankle in legs:
        ahead += points[:, knee] - (points[:, hip] + points[:, ankle]) / 2
        if ankle in parents:
            ahead += points[:, parents.index(ankle)] - points[:, ankle]
    leftwards: np.ndarray = np.cross(up, ahead)
    return leftwards if np.linalg.norm(leftwards, axis=1).mean() > 0.1 * (up**2).sum(axis=1).mean() else None
