"""Where people stand: their level, which changes when they take the stairs, and their place if they have none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuelens.core.tracks.pose import Points, PoseTrack, Series

_SECONDS = 2.0  # either side of a moment: longer than any jump
_LEVEL = 0.2  # metres from the track's floor that still count as on it
_SAMPLES = 60
_APART = 1.2  # metres


def spread_out(people: Sequence[PoseTrack]) -> list[PoseTrack]:
    """Bodies whose hips are pinned all stand at the origin, inside each other. This puts them in a row.

    Estimates have a room of their own, which is put beside those who were recorded.
    """
    placed = list(people)
    recorded = [at for at, person in enumerate(people) if not person.sighting]
    pinned = [at for at in recorded if people[at].was_pinned]
    for place, at in enumerate(pinned, start=len(pinned) < len(recorded)):
        if place:
            placed[at] = replace(people[at], joints=people[at].joints + np.array([place * _APART, 0, 0], np.float32))
    if 0 < len(recorded) < len(people):
        theirs, own = _places([placed[at] for at in recorded]), _places([one for one in people if one.sighting])
        by = [theirs[:, 0].max() + _APART - own[:, 0].min(), theirs[:, 1].mean() - own[:, 1].mean(), 0]
        shift = np.array(by, np.float32)
        placed = [replace(one, joints=one.joints + shift) if one.sighting else one for one in placed]
    return placed


def _places(people: Sequence[PoseTrack]) -> Points:
    """Where each of them usually is."""
    points = [person.joints[:: len(person.times) // _SAMPLES + 1].reshape(-1, 3) for person in people]
    known = [own[np.isfinite(own).all(axis=1)] for own in points]
    return np.array([np.median(own, axis=0) if len(own) else np.zeros(3) for own in known], np.float32)


def faces_the_camera(people: Sequence[PoseTrack]) -> bool:
    """Whether they are in the camera's frame, with Y away from it."""
    return people[0].was_pinned or people[0].sighting is not None


def seen_times(person: PoseTrack) -> Series:
    """The times of the samples that have any joint."""
    return person.times[np.isfinite(person.joints[..., 0]).any(axis=1)]


def ground_at(people: Sequence[PoseTrack], time: float) -> float:
    """The level of the feet at a time, or 0 where that is about the track's own floor.

    A jump has the ground both before and after it, and a climb on one side only, so the higher side counts.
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
    """The fifth percentile. NumPy's own takes ten times as long, and this runs for every frame."""
    known = heights[np.isfinite(heights)]
    if not len(known):
        return None
    known.sort()
    below, share = divmod(0.05 * (len(known) - 1), 1)
    low, high = known[int(below)], known[min(int(below) + 1, len(known) - 1)]
    return float(low + share * (high - low))


def top_height(person: PoseTrack) -> float:
    """How high above the ground a person gets, leaving out rare outliers."""
    samples = np.unique(np.linspace(0, len(person.times) - 1, _SAMPLES).astype(int))
    tops = np.fmax.reduce(person.joints[samples, :, 2], axis=1)
    tops -= [ground_at([person], time) for time in person.times[samples]]
    return max(1.0, float(np.nanpercentile(tops, 98)) + 0.15) if np.isfinite(tops).any() else 1.8
