"""Which stints are of one person."""

from collections.abc import Sequence

import numpy as np

from .appearance import differences
from .crop import overlap
from .stint import Findings, Stint

_SAME_LOOK = 0.3
_CARRIED_ON = 0.25  # taken off the difference in looks where one stint begins just where another ends
_LONGEST_PAUSE = 2.0  # seconds
_HANDOVER = 0.5  # seconds for which two stints may follow one body


def people_among(stints: Sequence[Stint], findings: Findings) -> list[list[Stint]]:
    """The likest are joined first. Two who are in the picture together never are."""
    if not stints:
        return []
    looks = np.stack([stint.look for stint in stints])
    apart, bonus = _relations(stints, findings)
    costs = np.where(apart, np.inf, differences(looks, looks) - bonus)
    people = [[stint] for stint in stints]
    while costs.min() < _SAME_LOOK:
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        people[kept], people[gone] = people[kept] + people[gone], []
        looks[kept] += looks[gone]
        apart[kept] = apart[:, kept] = apart[kept] | apart[gone]
        apart[gone] = apart[:, gone] = True
        bonus[kept] = bonus[:, kept] = np.maximum(bonus[kept], bonus[gone])
        costs[gone] = costs[:, gone] = np.inf
        unlike = differences(looks[kept][None], looks)[0]
        costs[kept] = costs[:, kept] = np.where(apart[kept], np.inf, unlike - bonus[kept])
    return [sorted(person, key=lambda stint: stint.first) for person in people if person]


def _relations(stints: Sequence[Stint], findings: Findings) -> tuple[np.ndarray, np.ndarray]:
    """For each two stints: whether they must be two people, and how much their places say that they are one."""
    firsts, lasts = np.array([(stint.first, stint.last) for stint in stints]).T
    shots = np.searchsorted(sorted(findings.cuts), firsts, "right")
    apart = (firsts <= lasts[:, None]) & (firsts[:, None] <= lasts)
    bonus = np.zeros(apart.shape)
    pauses = findings.times[firsts] - findings.times[lasts, None]
    follows = (firsts > firsts[:, None]) & (lasts > lasts[:, None]) & (shots == shots[:, None])
    for one, other in np.argwhere(follows & (pauses > -_HANDOVER) & (pauses < _LONGEST_PAUSE)):
        before, after, pause = stints[one], stints[other], max(float(pauses[one, other]), 0)
        left, came = before.near(after.first) or before.bodies[before.last], after.bodies[after.first]
        if apart[one, other] and overlap(left.box, came.box) > 0.4:
            apart[one, other] = apart[other, one] = False
        if left.apart(came) < 0.5 + 1.5 * pause:
            bonus[one, other] = bonus[other, one] = _CARRIED_ON * (1 - pause / _LONGEST_PAUSE)
    return apart, bonus
