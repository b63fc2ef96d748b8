"""Lists what is measured of a face. docs/faces.md says how, and none of it is an emotion."""

from typing import NamedTuple


class FaceMeasure(NamedTuple):
    unit: str
    least_range: float  # that a plot shows, so that noise does not look like movement


# An eye span is the distance between the outer corners of the eyes. Angles are positive to the picture's right, and up.
FACE_MEASURES = {
    "smile": FaceMeasure("", 0.6),
    "mouth_open": FaceMeasure("eye spans", 0.1),
    "brow_raise": FaceMeasure("eye spans", 0.06),
    "eyes_open": FaceMeasure("eye widths", 0.2),
    "head_yaw": FaceMeasure("°", 20),
    "head_pitch": FaceMeasure("°", 20),
    "gaze_yaw": FaceMeasure("°", 40),
    "gaze_pitch": FaceMeasure("°", 40),
}
SMILING = 0.5  # the least `smile` that counts as one
FACING = 20  # degrees by which a head that faces the camera may be turned or tipped
# This signal is the face's share of the picture's height. Its extras are the face's box, from 0 to 1 and in pixels.
FACE_SIZE, BOX, BOX_IN_PIXELS = "face_size", "box", "box_in_pixels"
