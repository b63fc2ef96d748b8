"""Made-up hands, for the tests that need no network."""

import numpy as np

from cuelens.core.records import TrackFile
from cuelens.core.tracks import PoseTrack, write_pose
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.hand_joints import BOTH_HANDS, SIDES, by_side
from cuelens.core.tracks.hand_links import hands_sighting

TIMES = np.arange(120) / 30


def hand_shape(bend=0.0):
    """Returns a hand in metres from its wrist, with its fingers up. Each finger's joints bend by so many degrees."""
    joints = [np.zeros(3)]
    for across, up in ((-0.035, 0.02), (-0.03, 0.09), (-0.01, 0.09), (0.01, 0.09), (0.03, 0.08)):
        joints.append(np.array([across, 0, up]))
        for angle in np.radians(bend) * np.arange(1, 4):
            joints.append(joints[-1] + 0.028 * np.array([0, -np.sin(angle), np.cos(angle)]))
    return np.array(joints, np.float32)


def hands_at(label, left=None, right=None, start=0, end=4, bend=0.0):
    """Returns hands whose wrists are at these places in a picture that is 3 m wide and 2 m high."""
    times = TIMES[(start <= TIMES) & (end > TIMES)]
    joints, points = (np.full((len(times), len(BOTH_HANDS), axes), np.nan, np.float32) for axes in (3, 2))
    for side, place in zip(range(len(SIDES)), (left, right), strict=True):
        if place is not None:
            by_side(points)[:, side] = place + hand_shape(bend)[:, ::2] / (3, -2)
            by_side(joints)[:, side] = hand_shape(bend) + np.array([3 * place[0], 2, 2 - 2 * place[1]])
    confidence = np.isfinite(points[..., 0]).astype(np.float32)
    return PoseTrack(times, joints, list(BOTH_HANDS), label, sighting=hands_sighting(confidence, points))


def wrist_of(body, side):
    return body.sighting.points[0, body.names.index(f"{side}_wrist")]


def write_hands(path, *people, done=1.0):
    write_pose(path, people, EstimateLabel("A hand net", done, "hands"))
    return TrackFile("hands", path)
