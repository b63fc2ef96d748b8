"""From joints about the hips, as the camera sees them, to a person who stands on a floor."""

import math

import numpy as np
from scipy.ndimage import find_objects, grey_opening, label
from scipy.spatial.transform import Rotation

from cuelens.core.tracks.pose import UNSURE, Points

from .body import ANKLES, FEET, HIPS, KNEES, LEGS, NAMES, SHOULDERS, pair
from .smoothing import level, smoothed

_FIELD_OF_VIEW = math.radians(60)  # along the picture's longer side; videos do not say
_MOST_TILT = math.radians(45)  # a body that leans more than this is lying, whatever the camera does
_UP = np.array([0, 0, 1], np.float32)
# How far each joint is from the floor when it is what the person rests on.
_FLESH = np.array([{"heel": 0.04, "toe": 0.03}.get(name.partition("_")[2], 0.08) for name in NAMES], np.float32)
# A standing leg's knee, ankle, heel and toe: ahead of its hip, and above it.
_STANDING = np.repeat(np.array([[0.02, -0.40], [0, -0.79], [-0.04, -0.83], [0.13, -0.84]], np.float32), 2, axis=0)
_ARMS = pair("elbow", "wrist", "pinky", "hand", "thumb")
_HANGING = np.array([[0, -0.26], [0.05, -0.49], [0.05, -0.56], [0.08, -0.57], [0.08, -0.52]], np.float32)  # likewise
_TRUNK = 0.49
_LEAST_JUMP, _LONGEST_JUMP = 0.12, 1.1  # metres, and seconds
_GRAVITY = 9.8


def placed(
    joints: Points,
    points: Points,
    confidence: Points,
    metres: Points,
    size: tuple[int, int],
    steady: np.ndarray,
    step: float,
) -> Points:
    """`points` are in pixels, and `metres` is a metre in pixels. Samples are `step` seconds apart."""
    joints = joints[..., [0, 2, 1]] * np.array([1, 1, -1], np.float32)
    metres = np.exp(level(np.log(metres), step, 0.4))
    weights = level(confidence, step, 0.2)[..., None] ** 2 + 1e-4
    weights /= weights.sum(axis=1, keepdims=True)
    # The middle of what is seen is the anchor, as the hips may be a guess.
    across = smoothed((points[..., :1] * weights).sum(axis=(1, 2)) - size[0] / 2, step, 0.06) / metres
    away = max(size) / 2 / math.tan(_FIELD_OF_VIEW / 2) / metres
    has_legs = _seen(confidence[:, KNEES], step)
    joints = _with_guesses_at_rest(_upright(joints, confidence, has_legs), confidence, has_legs, step)
    joints[..., :2] -= (joints[..., :2] * weights).sum(axis=1, keepdims=True)
    # The network sees someone at the picture's side as if the camera were turned to them.
    turn = np.arctan2(across, away)[:, None]
    x, y, z = np.moveaxis(joints, 2, 0)
    floor = smoothed((z - _FLESH).min(axis=1), step, 0.03) - _jumps(points, confidence, metres, steady, step)
    return np.stack(
        [
            x * np.cos(turn) + y * np.sin(turn) + across[:, None],
            y * np.cos(turn) - x * np.sin(turn) + away[:, None],
            z - floor[:, None],
        ],
        axis=2,
    ).astype(np.float32)


def _seen(confidence: Points, step: float) -> Points:
    """From 0 to 1, by degrees."""
    share: Points = np.clip((level(confidence.max(axis=1), step, 0.25) - UNSURE) / 0.3 + 0.5, 0, 1)
    return share


def _upright(joints: Points, confidence: Points, has_legs: Points) -> Points:
    """Someone who stands has their weight over their feet, which tells which way is up. Else their trunk does."""
    hips, shoulders, ankles = joints[:, HIPS], joints[:, SHOULDERS].mean(axis=1), joints[:, ANKLES]
    weight = 0.65 * hips.mean(axis=1) + 0.35 * shoulders
    bearing = np.exp((ankles[..., 2:].min(axis=1, keepdims=True) - ankles[..., 2:]) / 0.12)
    feet = (ankles * bearing).sum(axis=1) / bearing.sum(axis=1)
    legs = sum(np.linalg.norm(joints[:, KNEES] - ends, axis=2) for ends in (hips, ankles))
    is_straight = (np.linalg.norm(hips - ankles, axis=2) > 0.93 * legs) & (confidence[:, KNEES] >= UNSURE)
    for ups in ((weight - feet)[is_straight.any(axis=1)], (shoulders - hips.mean(axis=1))[has_legs < 0.5]):
        ups = _unit(ups)
        ups = ups[ups[:, 2] > math.cos(_MOST_TILT)]
        if len(ups) > 0.1 * len(joints):
            turn, _ = Rotation.align_vectors([_UP], [np.median(ups, axis=0)])
            return np.array(joints @ turn.as_matrix().T, np.float32)
    return joints


def _with_guesses_at_rest(joints: Points, confidence: Points, has_legs: Points, step: float) -> Points:
    """Hips and legs that are not seen stand straight, so that they cannot make the rest bob or lean.

    In a close-up, arms that are not seen hang down, so that they cannot be taken for a gesture.
    """
    has_hips = np.maximum(_seen(confidence[:, HIPS], step), has_legs)
    joints = joints.copy()
    shoulders = joints[:, SHOULDERS]
    left = _unit(level(shoulders[:, 0] - shoulders[:, 1], step, 0.3) * (1, 1, 0))
    lean = _unit(level(shoulders.mean(axis=1) - joints[:, HIPS].mean(axis=1), step, 0.25))
    trunk = _TRUNK * _unit(_UP + has_hips[:, None] * (lean - _UP))
    hips = (shoulders.mean(axis=1) - trunk)[:, None] + 0.11 * np.stack([left, -left], axis=1)
    joints[:, HIPS] += (1 - has_legs)[:, None, None] * (hips - joints[:, HIPS])
    ahead = np.cross(left, _UP)[:, None]
    legs = joints[:, HIPS * 4] + _STANDING[:, :1] * ahead + _STANDING[:, 1:] * _UP
    joints[:, LEGS] += (1 - has_legs)[:, None, None] * (legs - joints[:, LEGS])
    for side, outwards in enumerate((left, -left)):
        arm = _ARMS[side::2]
        hanging = (shoulders[:, side] + 0.04 * outwards)[:, None] + _HANGING[:, :1] * ahead + _HANGING[:, 1:] * _UP
        has_arm = np.maximum(_seen(confidence[:, arm], step), has_hips)
        joints[:, arm] += (1 - has_arm)[:, None, None] * (hanging - joints[:, arm])
    return joints


def _jumps(points: Points, confidence: Points, metres: Points, steady: np.ndarray, step: float) -> Points:
    """How far off the floor: where the hips and the lowest joint both rise and soon fall before a camera at rest."""
    window = max(3, round(_LONGEST_JUMP / step))
    heights = (-points[:, HIPS, 1].mean(axis=1), -points[..., 1].max(axis=1))
    hips, lowest = ((height - grey_opening(height, window, mode="nearest")) / metres for height in heights)
    rise, lift = np.minimum(hips, lowest), np.zeros(len(points), np.float32)
    for (flight,) in find_objects(label(rise > 0.03)[0]):
        is_seen = (confidence[flight][:, FEET].max(axis=1) >= UNSURE).mean() > 0.7
        # What rises far less than a flight of that length would is a step away from the camera and back.
        least = max(_LEAST_JUMP, 0.3 * _GRAVITY * ((flight.stop - flight.start) * step) ** 2 / 8)
        if rise[flight].max() >= least and is_seen and steady[flight].mean() > 0.8:
            lift[flight] = rise[flight]
    return lift


def _unit(vectors: np.ndarray) -> np.ndarray:
    result: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
    return result
