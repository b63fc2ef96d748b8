"""Made-up estimates of faces, and of bodies under them, for the tests that need no network."""

import numpy as np

from cuelens.core.records import TrackFile
from cuelens.core.tracks import PoseTrack, Signal, write_signals
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.face_measures import BOX, FACE_MEASURES, FACE_SIZE
from cuelens.core.tracks.pose import Sighting

TIMES = np.arange(40) / 10
_JOINTS = {"nose": (0, 0.3), "left_shoulder": (0.1, 0.5), "right_shoulder": (-0.1, 0.5)}


def face_at(across, start=0, end=4, **measures):
    """Returns the values and the boxes of a face that is a fifth of the picture high."""
    seen = np.where((start <= TIMES) & (end > TIMES), 1.0, np.nan)
    values = {name: seen * measures.get(name, 0.0) for name in FACE_MEASURES} | {FACE_SIZE: seen * 0.2}
    return values, seen[:, None] * (np.outer(across, (1, 0, 1, 0)) + np.array([-0.05, 0.2, 0.05, 0.4]))


def write_faces(path, *faces, done=1.0):
    signals = [
        Signal(name, TIMES, series, f"Person {number}", extras={BOX: boxes} if name == FACE_SIZE else {})
        for number, (values, boxes) in enumerate(faces, 1)
        for name, series in values.items()
    ]
    write_signals(path, signals, EstimateLabel("A mesh", done, "faces"))
    return TrackFile("faces", path)


def body_under(across, label, start=0, end=4):
    """Returns an estimated body whose nose is where `face_at` puts a face."""
    rows = (start <= TIMES) & (end > TIMES)
    points = np.tile(np.array(list(_JOINTS.values()), np.float32), (len(TIMES), 1, 1))
    points[..., 0] += np.reshape(across, (-1, 1))
    points = points[rows]
    boxes = np.concatenate([points.min(axis=1) - 0.1, points.max(axis=1) + 0.1], axis=1)
    sighting = Sighting(np.ones(points.shape[:2], np.float32), points, boxes, np.full(len(points), np.nan, np.float32))
    joints = np.concatenate([points, 1 - points[..., 1:]], axis=2)
    return PoseTrack(TIMES[rows], joints, list(_JOINTS), label, sighting=sighting)
