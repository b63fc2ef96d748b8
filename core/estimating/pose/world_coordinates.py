"""Converts joints that are relative to the hips and the camera into those of a person who stands on a level floor."""

import math

import numpy as np
from scipy.ndimage import find_objects, grey_opening, label
from scipy.spatial.transform import Rotation

from cuelens.core.tracks.pose import UNSURE, Points

from .body import ANKLES, ELBOWS, FEET, HANDS, HEAD, HIPS, KNEES, LEGS, NAMES, SHOULDERS
from .smoothing import gaussian_smoothed, smooth_motion

_FIELD_OF_VIEW = math.radians(60)  # along the picture's longer side; videos do not say
_MAX_TILT = math.radians(45)  # a body that leans more than this is lying, whatever the camera does
_UP = np.array([0, 0, 1], np.float32)
# How far each joint is from the floor when it is what the person rests on.
_CLEARANCE = np.array([{"heel": 0.04, "toe": 0.03}.get(name.partition("_")[2], 0.08) for name in NAMES], np.float32)
# A standing leg's knee, ankle, heel and toe: ahead of its hip, and above it.
_STANDING_LEG = np.repeat(np.array([[0.02, -0.40], [0, -0.79], [-0.04, -0.83], [0.13, -0.84]], np.float32), 2, axis=0)
_ARMS = ELBOWS + HANDS
# A hanging arm's joints: ahead of its shoulder, and above it.
_HANGING_ARM = np.array([[0, -0.26], [0.05, -0.49], [0.05, -0.56], [0.08, -0.57], [0.08, -0.52]], np.float32)
_TRUNK_LENGTH = 0.49
_MIN_JUMP, _LONGEST_JUMP = 0.12, 1.1  # metres, and seconds
_GRAVITY = 9.8


def to_world(
    joints: Points,
    points: Points,
    confidence: Points,
    pixels_per_metre: Points,
    size: tuple[int, int],
    is_camera_still: np.ndarray,
    step: float,
) -> Points:
    """Returns the joints in metres with Z up, the floor at 0, and the camera above the origin.

    `points` are the same joints in pixels, in a picture of this `size`. Samples are `step` seconds apart.
    """
    joints = joints[..., [0, 2, 1]] * np.array([1, 1, -1], np.float32)
    leg_visibility = leg_visibility_of(confidence, step)
    # The less of a body is seen, the worse its size is measured, and the less likely it is to be walking.
    quick, slow = (gaussian_smoothed(np.log(pixels_per_metre), step, seconds) for seconds in (0.4, 1.5))
    pixels_per_metre = np.exp(slow + leg_visibility * (quick - slow))
    # The anchor is the middle of the head and the shoulders, and of the rest as far as the legs are seen. Arms do not
    # count, since a gesture would move the body.
    weights = gaussian_smoothed(confidence, step, 0.2)[..., None] ** 2 + 1e-4
    weights[:, _ARMS] = 0
    weights[:, HIPS + LEGS] *= leg_visibility[:, None, None]
    weights /= weights.sum(axis=1, keepdims=True)
    across = smooth_motion((points[..., :1] * weights).sum(axis=(1, 2)) - size[0] / 2, step, 0.06) / pixels_per_metre
    away = max(size) / 2 / math.tan(_FIELD_OF_VIEW / 2) / pixels_per_metre
    joints = _with_unseen_limbs_at_rest(_upright(joints, confidence, leg_visibility), confidence, leg_visibility, step)
    joints[..., :2] -= (joints[..., :2] * weights).sum(axis=1, keepdims=True)
    # The network sees someone at the picture's side as if the camera were turned to them.
    turn = np.arctan2(across, away)[:, None]
    x, y, z = np.moveaxis(joints, 2, 0)
    floor = smooth_motion((z - _CLEARANCE).min(axis=1), step, 0.03) - _jump_heights(
        points, confidence, pixels_per_metre, is_camera_still, step
    )
    if is_camera_still.mean() > 0.8:
        rise = smooth_motion(size[1] / 2 - points[:, HEAD, 1].mean(axis=1), step, 0.06) / pixels_per_metre
        floor -= _lift_without_legs(z[:, HEAD].mean(axis=1) - floor, rise, leg_visibility)
    return np.stack(
        [
            x * np.cos(turn) + y * np.sin(turn) + across[:, None],
            y * np.cos(turn) - x * np.sin(turn) + away[:, None],
            z - floor[:, None],
        ],
        axis=2,
    ).astype(np.float32)


def leg_visibility_of(confidence: Points, step: float) -> Points:
    """Returns how well a person's legs are seen at each sample, as a weight that moves smoothly from 0 to 1."""
    return _visibility(confidence[:, KNEES], step)


def _lift_without_legs(head_heights: Points, rise: Points, leg_visibility: Points) -> Points:
    """Returns how far to lift a body whose legs are guessed, so that its head follows its `rise` in the picture.

    It joins on to the moments in which the legs are seen. If there are none, the person stands when they are highest.
    """
    camera_heights = head_heights - rise
    if len(seen := np.flatnonzero(leg_visibility == 1)):
        camera_height = np.interp(np.arange(len(rise)), seen, camera_heights[seen])
    else:
        camera_height = np.full(len(rise), np.median(head_heights) - np.percentile(rise, 95))
    return np.asarray((1 - leg_visibility) * (camera_height - camera_heights), np.float32)


def _visibility(confidence: Points, step: float) -> Points:
    """Returns how well the best of some joints is seen at each sample, as a weight that moves smoothly from 0 to 1."""
    share: Points = np.clip((gaussian_smoothed(confidence.max(axis=1), step, 0.25) - UNSURE) / 0.3 + 0.5, 0, 1)
    return share


def _upright(joints: Points, confidence: Points, leg_visibility: Points) -> Points:
    """Returns the joints with the camera's tilt taken out.

    Someone who stands has their weight over their feet, which tells which way is up. Failing that, their trunk does.
    """
    hips, shoulders, ankles = joints[:, HIPS], joints[:, SHOULDERS].mean(axis=1), joints[:, ANKLES]
    weight = 0.65 * hips.mean(axis=1) + 0.35 * shoulders
    bearing = np.exp((ankles[..., 2:].min(axis=1, keepdims=True) - ankles[..., 2:]) / 0.12)
    feet = (ankles * bearing).sum(axis=1) / bearing.sum(axis=1)
    legs = sum(np.linalg.norm(joints[:, KNEES] - ends, axis=2) for ends in (hips, ankles))
    is_straight = (np.linalg.norm(hips - ankles, axis=2) > 0.93 * legs) & (confidence[:, KNEES] >= UNSURE)
    for ups in ((weight - feet)[is_straight.any(axis=1)], (shoulders - hips.mean(axis=1))[leg_visibility < 0.5]):
        ups = _unit(ups)
        ups = ups[ups[:, 2] > math.cos(_MAX_TILT)]
        if len(ups) > 0.1 * len(joints):
            turn, _ = Rotation.align_vectors([_UP], [np.median(ups, axis=0)])
            return np.array(joints @ turn.as_matrix().T, np.float32)
    return joints


def _with_unseen_limbs_at_rest(joints: Points, confidence: Points, leg_visibility: Points, step: float) -> Points:
    """Returns the joints with a resting pose in place of the network's guesses at what it cannot see.

    Hips and legs that are not seen stand straight, so that they cannot make the rest bob or lean.
    In a close-up, arms that are not seen hang down, so that they cannot be taken for a gesture.
    """
    hip_visibility = np.maximum(_visibility(confidence[:, HIPS], step), leg_visibility)
    joints = joints.copy()
    shoulders = joints[:, SHOULDERS]
    left = _unit(gaussian_smoothed(shoulders[:, 0] - shoulders[:, 1], step, 0.3) * (1, 1, 0))
    lean = _unit(gaussian_smoothed(shoulders.mean(axis=1) - joints[:, HIPS].mean(axis=1), step, 0.25))
    trunk = _TRUNK_LENGTH * _unit(_UP + hip_visibility[:, None] * (lean - _UP))
    hips = (shoulders.mean(axis=1) - trunk)[:, None] + 0.11 * np.stack([left, -left], axis=1)
    joints[:, HIPS] += (1 - leg_visibility)[:, None, None] * (hips - joints[:, HIPS])
    ahead = np.cross(left, _UP)[:, None]
    legs = joints[:, HIPS * 4] + _STANDING_LEG[:, :1] * ahead + _STANDING_LEG[:, 1:] * _UP
    joints[:, LEGS] += (1 - leg_visibility)[:, None, None] * (legs - joints[:, LEGS])
    for side, outwards in enumerate((left, -left)):
        arm = _ARMS[side::2]
        hanging = (
            (shoulders[:, side] + 0.04 * outwards)[:, None] + _HANGING_ARM[:, :1] * ahead + _HANGING_ARM[:, 1:] * _UP
        )
        arm_visibility = np.maximum(_visibility(confidence[:, arm], step), hip_visibility)
        joints[:, arm] += (1 - arm_visibility)[:, None, None] * (hanging - joints[:, arm])
    return joints


def _jump_heights(
    points: Points, confidence: Points, pixels_per_metre: Points, is_camera_still: np.ndarray, step: float
) -> Points:
    """Returns how far the person is off the floor at each sample.

    A jump is where the hips and the lowest joint both rise and soon fall, before a camera at rest.
    """
    window = max(3, round(_LONGEST_JUMP / step))
    heights = (-points[:, HIPS, 1].mean(axis=1), -points[..., 1].max(axis=1))
    hips, lowest = ((height - grey_opening(height, window, mode="nearest")) / pixels_per_metre for height in heights)
    rise, lift = np.minimum(hips, lowest), np.zeros(len(points), np.float32)
    for (flight,) in find_objects(label(rise > 0.03)[0]):
        is_seen = (confidence[flight][:, FEET].max(axis=1) >= UNSURE).mean() > 0.7
        # What rises far less than a flight of that length would is a step away from the camera and back.
        min_height = max(_MIN_JUMP, 0.3 * _GRAVITY * ((flight.stop - flight.start) * step) ** 2 / 8)
        if rise[flight].max() >= min_height and is_seen and is_camera_still[flight].mean() > 0.8:
            lift[flight] = rise[flight]
    return lift


def _unit(vectors: np.ndarray) -> np.ndarray:
    units: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
    return units
