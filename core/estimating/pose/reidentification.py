"""Re-identification: decides which of a video's tracklets are of one person, by appearance and by continuity."""

import math
from collections.abc import Sequence

import numpy as np

from .appearance import descriptors, distances, silhouette_distance
from .geometry import iou, touches_edge
from .tracklets import Tracklet, VideoObservations

# Appearances at less than this distance are one person's, seen from another side or in another light.
_SAME_PERSON = 0.37
# Added to the distance where the view and the light are the same, and across a cut between two like shots.
_PENALTY = 0.09
# Taken off where one tracklet begins near where another just ended: more if neither can have left the picture.
_CONTINUITY_BONUS, _NEVER_LEFT_BONUS = 0.2, 0.42
# Taken off where the film comes back to a view of several people, and two tracklets have the same place in it.
_SEAT_BONUS = 0.18
_SEAT_REACH = 1.5  # widths of a head
# A deep bend puts the parts' colours in the wrong places. So this is taken off across a cut if either tracklet is bent
# for some share of its frames, and their whole silhouettes are within some distance.
_BEND_BONUS, _BENT_SHARE, _SAME_SILHOUETTE = 0.35, 0.2, 0.3
_LONGEST_PAUSE = 3.0  # seconds
_HANDOVER = 0.5  # seconds for which two tracklets may follow one body, however badly
_SAME_SCENE = 0.75


def group_by_person(tracklets: Sequence[Tracklet], observations: VideoObservations) -> list[list[Tracklet]]:
    """Returns each person's tracklets, in order of time.

    This is agglomerative clustering: the two closest groups are merged until none are close. Two people who are in the
    picture together are never merged.
    """
    if not tracklets:
        return []
    appearances = np.stack([tracklet.appearance for tracklet in tracklets])
    cannot_link, penalty, bonus = _constraints(tracklets, observations)
    features = descriptors(appearances)
    costs = np.where(cannot_link, np.inf, distances(features, features) + penalty - bonus)
    people = [[tracklet] for tracklet in tracklets]
    while costs.min() < _SAME_PERSON:
        target, merged = divmod(int(costs.argmin()), len(tracklets))
        people[target], people[merged] = people[target] + people[merged], []
        appearances[target] += appearances[merged]
        features[target] = descriptors(appearances[[target]])[0]
        for matrix in (cannot_link, penalty, bonus):
            matrix[target] = matrix[:, target] = np.maximum(matrix[target], matrix[merged])
        cannot_link[merged] = cannot_link[:, merged] = True
        costs[merged] = costs[:, merged] = np.inf
        new_costs = distances(features[[target]], features)[0] + penalty[target] - bonus[target]
        costs[target] = costs[:, target] = np.where(cannot_link[target], np.inf, new_costs)
    return [sorted(person, key=lambda tracklet: tracklet.first) for person in people if person]


def _constraints(
    tracklets: Sequence[Tracklet], observations: VideoObservations
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns three matrices over pairs of tracklets: whether they must be two people, a penalty and a bonus."""
    firsts = np.array([tracklet.first for tracklet in tracklets])
    lasts = np.array([tracklet.last for tracklet in tracklets])
    cannot_link = (firsts <= lasts[:, None]) & (firsts[:, None] <= lasts)
    for i, j in np.argwhere(np.triu(cannot_link, 1)):
        cannot_link[i, j] = cannot_link[j, i] = not _follow_one_body(tracklets[i], tracklets[j], observations)
    scenes = observations.scene_vectors
    middle_scenes = scenes[(firsts + lasts) // 2]
    is_same_scene = middle_scenes @ middle_scenes.T > _SAME_SCENE
    penalty = np.where(is_same_scene, _PENALTY, 0.0)
    bonus = np.zeros(cannot_link.shape)
    shots = np.searchsorted(np.array(sorted(observations.cuts)), firsts, "right")
    pauses = observations.times[firsts] - observations.times[lasts, None]
    follows = (firsts > firsts[:, None]) & (lasts > lasts[:, None]) & (pauses > -_HANDOVER) & (pauses < _LONGEST_PAUSE)
    for i, j in np.argwhere(follows):
        before, after, pause = tracklets[i], tracklets[j], max(float(pauses[i, j]), 0)
        leaving, arriving = before.body_near(after.first) or before.bodies[before.last], after.bodies[after.first]
        both_ways = ([i, j], [j, i])
        if shots[i] != shots[j]:
            # An editor cuts to the same person nearer or further, and to the one who answers at the same size.
            if pause < _HANDOVER and 0.6 < leaving.head_size / arriving.head_size < 1 / 0.6:
                penalty[both_ways] = _PENALTY
            if pause < _HANDOVER and _are_alike_but_for_a_bend(before, after):
                bonus[both_ways] = _BEND_BONUS
        elif leaving.distance_to(arriving) < 0.6 + 3 * min(pause, 1):
            is_same_view = scenes[before.last] @ scenes[after.first] > _SAME_SCENE
            is_at_edge = any(touches_edge(body.box, body.picture_size) for body in (leaving, arriving))
            never_left = is_same_view and (pause < 0.2 or not is_at_edge)
            fading = min(1, (_LONGEST_PAUSE - pause) / 2)
            bonus[both_ways] = (_NEVER_LEFT_BONUS if never_left else _CONTINUITY_BONUS) * fading
    is_in_seat = _in_same_seats(tracklets, cannot_link) & is_same_scene & (shots != shots[:, None])
    is_in_seat &= np.maximum(pauses, pauses.T) > _HANDOVER
    return cannot_link, penalty, np.where(is_in_seat, _SEAT_BONUS, bonus)


def _are_alike_but_for_a_bend(tracklet: Tracklet, other: Tracklet) -> bool:
    if silhouette_distance(tracklet.appearance, other.appearance) >= _SAME_SILHOUETTE:
        return False
    samples = (list(each.bodies.values())[:: len(each.bodies) // 20 + 1] for each in (tracklet, other))
    return any(np.mean([body.is_bent for body in bodies]) >= _BENT_SHARE for bodies in samples)


def _in_same_seats(tracklets: Sequence[Tracklet], are_together: np.ndarray) -> np.ndarray:
    """Returns, for each pair of tracklets, whether both are in company and have the same place in the picture."""
    heads, sizes = np.zeros((len(tracklets), 2)), np.zeros(len(tracklets))
    for index, tracklet in enumerate(tracklets):
        bodies = list(tracklet.bodies.values())[:: len(tracklet.bodies) // 9 + 1]
        heads[index] = np.median([body.head_centre for body in bodies], axis=0)
        sizes[index] = np.median([body.head_size for body in bodies])
    has_company = are_together.sum(axis=1) > 1  # each is together with itself
    is_near = np.linalg.norm(heads - heads[:, None], axis=2) < _SEAT_REACH * np.minimum(sizes, sizes[:, None])
    return np.asarray(is_near & has_company & has_company[:, None])


def _follow_one_body(tracklet: Tracklet, other: Tracklet, observations: VideoObservations) -> bool:
    """Returns whether two tracklets are in one place for all the time that they share, judged at five moments."""
    first, last = max(tracklet.first, other.first), min(tracklet.last, other.last)
    is_brief = observations.times[last] - observations.times[first] < _HANDOVER
    was_compared = False
    for quarter in range(5):
        number = first + (last - first) * quarter // 4
        body, other_body = tracklet.body_near(number), other.body_near(number)
        if body and other_body:
            was_compared = True
            has_same_head = math.dist(body.head_centre, other_body.head_centre) < body.head_size
            if iou(body.box, other_body.box) < 0.4 or not (is_brief or has_same_head):
                return False
    return was_compared
