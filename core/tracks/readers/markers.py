"""What the readers of motion capture markers share: their units, and the sorting of markers into people."""

import numpy as np

from cuelens.core.tracks.pose import Points, PoseTrack, Series

from .joint_names import common_names

LENGTH_UNITS = {"m": "m", "cm": "cm", "mm": "mm", "in": "in", "inches": "in"} | {
    f"{prefix}{word}": f"{prefix[:1]}m" for prefix in ("", "centi", "milli") for word in ("meters", "metres")
}


def people_of(times: Series, joints: Points, markers: list[str]) -> list[PoseTrack]:
    """Returns a track for each subject. Vicon and Motive write "Ana:LKNE", with every subject in one file."""
    subjects: dict[str, list[int]] = {}
    for column, marker in enumerate(markers):
        subjects.setdefault(marker.rpartition(":")[0], []).append(column)
    people = []
    for subject, columns in subjects.items():
        points, names = joints[:, columns], common_names([markers[column] for column in columns])
        # Zeros stand for a marker that was not seen, but for the root of a body that is pinned there.
        zero = (points == 0).all(axis=-1)
        pinned = zero.all(axis=0) & (np.array(names) == "pelvis")
        points[zero & ~pinned] = np.nan
        if np.isfinite(points).any():
            people.append(PoseTrack(times, points, names, subject if len(subjects) > 1 else ""))
    return sorted(people, key=lambda person: "left_knee" not in person.names)  # a prop must not decide the up axis
