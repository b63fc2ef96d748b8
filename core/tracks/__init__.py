"""What goes with a clip over time: 3D poses, speech and person boxes."""

from .boxes import BoxTrack
from .pose import PoseTrack
from .readers.by_ending import read_boxes, read_pose, read_speech, recordings_in
from .readers.hdf5_pose import write_pose

__all__ = ["BoxTrack", "PoseTrack", "read_boxes", "read_pose", "read_speech", "recordings_in", "write_pose"]
