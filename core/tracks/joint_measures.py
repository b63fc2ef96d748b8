"""Works out a joint's height, speed and angle over time, for the timeline's plot and for figures."""

import numpy as np
from numpy.typing import NDArray

from .pose import PoseTrack, Series
from .skeleton import side_of

UNITS = {"height": "m", "speed": "m/s", "angle": "°"}
# The least range that a plot shows, so that a joint at rest looks at rest and not like its noise.
LEAST_RANGES = {"height": 0.1, "speed": 0.3, "angle": 15.0}
# The joints on either side of one, between which its angle is measured.
_NEIGHBOURS = {
    "elbow": ("shoulder", "wrist"),
    "knee": ("hip", "ankle"),
    "hip": ("shoulder", "knee"),
    "shoulder": ("hip", "elbow"),
    "ankle": ("knee", "toe"),
    "wrist": ("elbow", "hand"),
}
_SPEED_WINDOW = 0.1  # seconds
_LIMB_ENDS = ("left_wrist", "right_wrist", "left_ankle", "right_ankle")


def measures_of(track: PoseTrack, joint: str) -> list[str]:
    """Returns the measures that a joint has. An angle needs the joints on both sides."""
    neighbours = _neighbours(joint)
    has_angle = bool(neighbours) and all(name in track.names for name in neighbours)
    return [name for name in UNITS if name != "angle" or has_angle]


def measure(track: PoseTrack, joint: str, name: str) -> Series:
    """Returns a measure's value for each sample, NaN where it is unknown. A straight limb's angle is 180."""
    points = track.joint(joint).astype(np.float64)
    if name == "height":
        return points[:, 2]
    if name == "speed":
        # Over a tenth of a second, since at 240 samples a second one step is mostly noise.
        reach = max(1, round(_SPEED_WINDOW / 2 / track.step))
        samples = np.arange(len(points))
        before, after = np.maximum(samples - reach, 0), np.minimum(samples + reach, len(points) - 1)
        span = track.times[after] - track.times[before]
        span[(span <= 0) | (span > (2 * reach - 1) * track.step + track.longest_step)] = np.nan
        speed: Series = np.linalg.norm(points[after] - points[before], axis=1) / span
        return np.where(np.isnan(points[:, 0]), np.nan, speed)
    upper, lower = (track.joint(neighbour) - points for neighbour in _neighbours(joint))
    angle: Series = np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=1), (upper * lower).sum(axis=1)))
    return angle


def is_unsure(track: PoseTrack, joint: str, name: str) -> NDArray[np.bool_]:
    """Returns, for each sample, whether a measure rests on a joint that a model has guessed."""
    joints = [joint, *(_neighbours(joint) if name == "angle" else ())]
    return np.asarray(np.logical_or.reduce([track.unsure(needed) for needed in joints]))


def most_moving_joint(track: PoseTrack) -> str:
    """Returns the joint that rises and falls most, to plot until the user picks one. The pelvis wins a near tie."""
    centre = "left_hip" if track.sighting and "pelvis" not in track.names else "pelvis"

    def travel(name: str) -> float:
        is_sure = ~track.unsure(name)
        heights = track.joint(name)[is_sure, 2]
        if not np.isfinite(heights).any():
            return -1
        return float(np.nanstd(heights) * is_sure.mean()) * (1.5 if name == centre else 1)

    return max([name for name in (centre, *_LIMB_ENDS) if name in track.names] or track.names, key=travel)


def _neighbours(joint: str) -> list[str]:
    side = side_of(joint)
    return [f"{side}_{part}" for part in _NEIGHBOURS.get(joint.partition("_")[2], ())] if side else []
