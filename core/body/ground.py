"""Works out where people stand: the level of the floor under them, and a place for those whose track gives none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuelens.core.tracks.pose import UNSURE, Points, PoseTrack, Series

_SECONDS = 2.0  # either side of a moment: longer than any jump
_LEVEL = 0.2  # metres from the track's floor that still count as on it
_SAMPLES = 60
_APART = 1.2  # metres
_BELOW_LOWEST = 0.25  # metres that a body reaches below its lowest seen joint, as the chest does below the shoulders


def spread_out(people: Sequence[PoseTrack]) -> list[PoseTrack]:
    """Returns the people, moved so that none is drawn inside another.

    Bodies whose hips never move all stand at the origin, so they are put in a row. Estimated people have coordinates of
    their own, so they are put beside the recorded ones.
    """
    placed = list(people)
    recorded = [number for number, person in enumerate(people) if not person.sighting]
    pinned = [number for number in recorded if people[number].was_pinned]
    origin_is_taken = len(pinned) < len(recorded)
    for place, number in enumerate(pinned, start=1 if origin_is_taken else 0):
        if place:
            placed[number] = replace(
                people[number], joints=people[number].joints + np.array([place * _APART, 0, 0], np.float32)
            )
    if 0 < len(recorded) < len(people):
        fixed = _places([placed[number] for number in recorded])
        estimated = _places([person for person in people if person.sighting])
        sideways = fixed[:, 0].max() + _APART - estimated[:, 0].min()
        shift = np.array([sideways, fixed[:, 1].mean() - estimated[:, 1].mean(), 0], np.float32)
        placed = [replace(person, joints=person.joints + shift) if person.sighting else person for person in placed]
    return placed


def _places(people: Sequence[PoseTrack]) -> Points:
    """Returns each person's median position."""
    points = [person.joints[:: len(person.times) // _SAMPLES + 1].reshape(-1, 3) for person in people]
    known = [cloud[np.isfinite(cloud).all(axis=1)] for cloud in points]
    return np.array([np.median(cloud, axis=0) if len(cloud) else np.zeros(3) for cloud in known], np.float32)


def is_in_camera_coordinates(people: Sequence[PoseTrack]) -> bool:
    """Returns whether the poses are in the video camera's coordinates, with Y pointing away from it."""
    return people[0].was_pinned or people[0].sighting is not None


def seen_times(person: PoseTrack) -> Series:
    """Returns the times at which at least one of the person's joints is known."""
    return person.times[np.isfinite(person.joints[..., 0]).any(axis=1)]


def ground_at(people: Sequence[PoseTrack], time: float) -> float:
    """Returns the height of the floor at a time: that of the feet, or 0 where they are near the track's own floor.

    The floor should follow someone up stairs, but not into a jump. The feet are low both before and after a jump, but
    only on one side of a climb, so the higher of the two sides counts.
    """
    sides: tuple[list[Series], list[Series]] = [], []
    for person in people:
        before, now, after = person.times.searchsorted((time - _SECONDS, time, time + _SECONDS)).tolist()
        sides[0].append(person.floor[before:now])
        sides[1].append(person.floor[now:after])
    lowest = max((low for side in sides if (low := _low(np.concatenate(side))) is not None), default=0.0)
    # From 0 to the feet's own level by degrees, so that the floor never jumps.
    return lowest * min(max(abs(lowest) / _LEVEL - 1, 0.0), 1.0)


def _low(heights: Series) -> float | None:
    """Returns the fifth percentile. NumPy's own function takes ten times as long, and this runs for every frame."""
    known = heights[np.isfinite(heights)]
    if not len(known):
        return None
    known.sort()
    below, share = divmod(0.05 * (len(known) - 1), 1)
    low, high = known[int(below)], known[min(int(below) + 1, len(known) - 1)]
    return float(low + share * (high - low))


def top_height(person: PoseTrack) -> float:
    """Returns the height that a picture needs for a person: their highest joint, less outliers, plus the head."""
    samples = np.unique(np.linspace(0, len(person.times) - 1, _SAMPLES).astype(int))
    tops = np.fmax.reduce(person.joints[samples, :, 2], axis=1)
    tops -= [ground_at([person], time) for time in person.times[samples]]
    return max(1.0, float(np.nanpercentile(tops, 98)) + 0.15) if np.isfinite(tops).any() else 1.8


def bottom_height(person: PoseTrack) -> float:
    """Returns the height from which a picture must show a person. It is 0 unless an estimate never sees their legs."""
    if not person.sighting or not all(person.unsure(f"{side}_knee").mean() > 0.98 for side in ("left", "right")):
        return 0.0
    heights = person.joints[..., 2][person.sighting.confidence >= UNSURE]
    return max(float(np.nanpercentile(heights, 0.5)) - _BELOW_LOWEST, 0.0) if np.isfinite(heights).any() else 0.0
