"""Which stints are of one person."""

import math
from collections.abc import Sequence

import numpy as np

from .appearance import differences, profiles
from .geometry import overlap, touches_edge
from .tracklets import Tracklet, VideoObservations

# Looks that differ by less than this are one person's, seen from another side or in another light.
_SAME_LOOK = 0.37
# Added to the difference where the view and the light are the same, and across a cut between two like shots.
_DOUBT = 0.09
# Taken off where one stint begins near where another just ended: more if neither can have left the picture.
_CARRIED_ON, _NEVER_LEFT = 0.2, 0.42
_LONGEST_PAUSE = 3.0  # seconds
_HANDOVER = 0.5  # seconds for which two stints may follow one body, however badly
_SAME_SCENE = 0.75


def people_among(stints: Sequence[Tracklet], findings: VideoObservations) -> list[list[Tracklet]]:
    """The likest are joined first. Two who are in the picture together never are."""
    if not stints:
        return []
    looks = np.stack([stint.look for stint in stints])
    apart, doubt, bonus = _relations(stints, findings)
    shown = profiles(looks)
    costs = np.where(apart, np.inf, differences(shown, shown) + doubt - bonus)
    people = [[stint] for stint in stints]
    while costs.min() < _SAME_LOOK:
        kept, gone = divmod(int(costs.argmin()), len(stints))
        people[kept], people[gone] = people[kept] + people[gone], []
        looks[kept] += looks[gone]
        shown[kept] = profiles(looks[[kept]])[0]
        for table in (apart, doubt, bonus):
            table[kept] = table[:, kept] = np.maximum(table[kept], table[gone])
        apart[gone] = apart[:, gone] = True
        costs[gone] = costs[:, gone] = np.inf
        unlike = differences(shown[[kept]], shown)[0] + doubt[kept] - bonus[kept]
        costs[kept] = costs[:, kept] = np.where(apart[kept], np.inf, unlike)
    return [sorted(person, key=lambda stint: stint.first) for person in people if person]


def _relations(stints: Sequence[Tracklet], findings: VideoObservations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each two stints: whether they must be two people, and what speaks against and for their being one."""
    firsts, lasts = np.array([stint.first for stint in stints]), np.array([stint.last for stint in stints])
    apart = (firsts <= lasts[:, None]) & (firsts[:, None] <= lasts)
    for one, other in np.argwhere(np.triu(apart, 1)):
        apart[one, other] = apart[other, one] = not _are_one_body(stints[one], stints[other], findings)
    scenes = findings.scenes[(firsts + lasts) // 2]
    doubt, bonus = _DOUBT * (scenes @ scenes.T > _SAME_SCENE), np.zeros(apart.shape)
    shots = np.searchsorted(np.array(sorted(findings.cuts)), firsts, "right")
    pauses = findings.times[firsts] - findings.times[lasts, None]
    follows = (firsts > firsts[:, None]) & (lasts > lasts[:, None]) & (pauses > -_HANDOVER) & (pauses < _LONGEST_PAUSE)
    for one, other in np.argwhere(follows):
        before, after, pause = stints[one], stints[other], max(float(pauses[one, other]), 0)
        went, came = before.near(after.first) or before.bodies[before.last], after.bodies[after.first]
        both = ([one, other], [other, one])
        if shots[one] != shots[other]:
            # An editor cuts to the same person nearer or further, and to the one who answers at the same size.
            if pause < _HANDOVER and 0.6 < went.head_size / came.head_size < 1 / 0.6:
                doubt[both] = _DOUBT
            continue
        if went.apart(came) < 0.6 + 3 * min(pause, 1):
            same_view = findings.scenes[before.last] @ findings.scenes[after.first] > _SAME_SCENE
            stayed = same_view and (pause < 0.2 or not any(touches_edge(body.box, body.size) for body in (went, came)))
            bonus[both] = (_NEVER_LEFT if stayed else _CARRIED_ON) * min(1, (_LONGEST_PAUSE - pause) / 2)
    return apart, doubt, bonus


def _are_one_body(one: Tracklet, other: Tracklet, findings: VideoObservations) -> bool:
    """Whether two stints are in one place for all the time that they share."""
    first, last = max(one.first, other.first), min(one.last, other.last)
    is_brief = findings.times[last] - findings.times[first] < _HANDOVER
    pairs = ((one.near(at), other.near(at)) for at in (first + (last - first) * part // 4 for part in range(5)))
    seen = False
    for a, b in pairs:
        if a and b:
            seen = True
            if overlap(a.box, b.box) < 0.4 or not (is_brief or math.dist(a.head, b.head) < a.head_size):
                return False
    return seen
