"""Tracks: what goes with a clip over time, such as 3D poses, speech and person boxes.

Start with `track.py`, which says what a kind of track must provide. `kinds/` has the built-in kinds, `readers/` their
file formats, and `clip_tracks.py` loads all the tracks of one clip.
"""

from .boxes import BoxTrack
from .kinds.boxes import PersonBoxes
from .kinds.pose import Poses
from .kinds.speech import Speech
from .pose import PoseTrack
from .readers.by_ending import read_boxes, read_pose, read_speech, recordings_in
from .readers.hdf5_pose import write_pose
from .track import TRACK_KINDS, Track

__all__ = [
    "TRACK_KINDS",
    "BoxTrack",
    "PoseTrack",
    "Track",
    "read_boxes",
    "read_pose",
    "read_speech",
    "recordings_in",
    "write_pose",
]

TRACK_KINDS.register(Poses.kind, Poses)
TRACK_KINDS.register(Speech.kind, Speech)
TRACK_KINDS.register(PersonBoxes.kind, PersonBoxes)
