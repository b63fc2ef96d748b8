"""Which stints are of one person."""

from collections.abc import Sequence

import numpy as np

from .appearance import differences
from .crop import overlap, touches_edge
from .stint import Findings, Stint

# Looks that differ by less than this are one person's, seen from another side or in another light.
_SAME_LOOK = 0.37
# Added to the difference where the view and the light are the same, and across a cut between two like shots.
_DOUBT = 0.09
# Taken off where one stint begins near where another just ended: more if neither can have left the picture.
_CARRIED_ON, _NEVER_LEFT = 0.2, 0.42
_LONGEST_PAUSE = 3.0  # seconds
_HANDOVER = 0.5  # seconds for which two stints may follow one body
_SAME_SCENE = 0.75


def people_among(stints: Sequence[Stint], findings: Findings) -> list[list[Stint]]:
    """The likest are joined first. Two who are in the picture together never are."""
    if not stints:
        return []
    looks = np.stack([stint.look for stint in stints])
    apart, doubt, bonus = _relations(stints, findings)
    costs = np.where(apart, np.inf, differences(looks, looks) + doubt - bonus)
    people, left = [[stint] for stint in stints], np.ones(len(stints), bool)
    while costs.min() < _SAME_LOOK:
        kept, gone = divmod(int(costs.argmin()), len(stints))
        people[kept], left[gone] = people[kept] + people[gone], False
        looks[kept] += looks[gone]
        for table in (apart, doubt, bonus):
            table[kept] = table[:, kept] = np.maximum(table[kept], table[gone])
        rest = np.flatnonzero(left & ~apart[kept])
        costs[[kept, gone]] = costs[:, [kept, gone]] = np.inf
        unlike = differences(looks[[kept]], looks[rest])[0]
        costs[kept, rest] = costs[rest, kept] = unlike + doubt[kept, rest] - bonus[kept, rest]
    return [sorted(people[at], key=lambda stint: stint.first) for at in np.flatnonzero(left)]


def _relations(stints: Sequence[Stint], findings: Findings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each two stints: whether they must be two people, and what speaks against and for their being one."""
    firsts, lasts = np.array([stint.first for stint in stints]), np.array([stint.last for stint in stints])
    apart = (firsts <= lasts[:, None]) & (firsts[:, None] <= lasts)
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
        apart[both] &= overlap(went.box, came.box) < 0.4
        if went.apart(came) < 0.6 + 3 * min(pause, 1):
            same_view = findings.scenes[before.last] @ findings.scenes[after.first] > _SAME_SCENE
            stayed = same_view and (pause < 0.2 or not any(touches_edge(body.box, body.size) for body in (went, came)))
            bonus[both] = (_NEVER_LEFT if stayed else _CARRIED_ON) * (1 - pause / _LONGEST_PAUSE)
    return apart, doubt, bonus
