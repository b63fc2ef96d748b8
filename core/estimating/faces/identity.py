"""Decides which of a video's face tracklets are of one person. In doubt, they stay apart."""

import heapq
import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.tracks.pose import Series

from .appearance import FaceAppearance
from .tracking import FaceTracklet

_SAME_PERSON = 0.28  # the largest distance between two looks of one person
_UNKNOWN_PATTERN = 0.3  # stands for the distance between the patterns of faces that were never seen from one side
# Taken off where one tracklet begins about where another just ended: within a shot, and across a cut.
_SAME_SHOT_BONUS, _SAME_PLACE_BONUS = 0.6, 0.17
_LONGEST_PAUSE = 5.0  # seconds


class _Person(NamedTuple):
    tracklets: list[FaceTracklet]
    appearance: FaceAppearance


def group_by_person(tracklets: Sequence[FaceTracklet], times: Series) -> list[list[FaceTracklet]]:
    """Returns each person's tracklets. `times` are those of the video's frames.

    The two closest groups are merged until none are close. Faces that are in the picture together are never merged.
    """
    ends = {tracklet: (min(tracklet.samples), max(tracklet.samples)) for tracklet in tracklets}
    people = {number: _Person([tracklet], tracklet.appearance) for number, tracklet in enumerate(tracklets)}

    def distance(one: _Person, other: _Person) -> float:
        pairs = [sorted((a, b), key=ends.__getitem__) for a in one.tracklets for b in other.tracklets]
        if any(ends[earlier][1] >= ends[later][0] for earlier, later in pairs):
            return math.inf
        pattern, bonus = one.appearance.pattern_distance(other.appearance), 0.0
        for earlier, later in pairs:
            last, first = ends[earlier][1], ends[later][0]
            pause = float(times[first] - times[last])
            if pause < _LONGEST_PAUSE and _is_same_place(earlier, last, later, first, pause):
                if later.shot <= last:
                    bonus = max(bonus, 0.0 if earlier.was_replaced else _SAME_SHOT_BONUS * (1 - pause / _LONGEST_PAUSE))
                elif pattern is None:
                    bonus = max(bonus, _SAME_PLACE_BONUS)
        colours = one.appearance.colour_distance(other.appearance)
        return (_UNKNOWN_PATTERN if pattern is None else pattern) + colours - bonus

    queue = [(distance(people[a], people[b]), a, b) for a, b in combinations(people, 2)]
    heapq.heapify(queue)
    while queue and queue[0][0] < _SAME_PERSON:
        _, a, b = heapq.heappop(queue)
        if a in people and b in people:
            number, one, other = max(people) + 1, people.pop(a), people.pop(b)
            merged = _Person(one.tracklets + other.tracklets, one.appearance + other.appearance)
            for key, person in people.items():
                heapq.heappush(queue, (distance(person, merged), key, number))
            people[number] = merged
    return [person.tracklets for person in people.values()]


def _is_same_place(earlier: FaceTracklet, last: int, later: FaceTracklet, first: int, pause: float) -> bool:
    leaving, arriving = Crop.around(earlier.samples[last].box), Crop.around(later.samples[first].box)
    is_near = math.dist(leaving[:2], arriving[:2]) < (0.6 + min(pause, 1)) * leaving.side
    return is_near and 0.6 < arriving.side / leaving.side < 1 / 0.6
