"""The strip of face crops, and the corrections to faces that have no body."""

import numpy as np

from cuelens.core.tracks.kinds.faces import Faces
from tests.support.driving import choose, lane_point, press
from tests.support.face_tracks import TIMES, face_at, write_faces
from tests.support.people import film
from tests.support.scenes import add_clip, view


def test_each_face_is_cropped_from_the_video_and_faces_are_merged_and_removed_by_key(
    open_window, path, tmp_path, qtbot
):
    picture = np.zeros((90, 160, 3), np.uint8)
    picture[10:44, 10:54], picture[10:44, 106:150] = (255, 0, 0), (0, 0, 255)
    video = view(film(tmp_path / "talk.mp4", [picture] * len(TIMES)))
    faces = write_faces(tmp_path / "f.h5", face_at(0.2, end=2), face_at(0.8, start=2))
    window = open_window(add_clip(path, [video], [faces]))
    timeline = window.stage.timeline
    assert {"Faces, estimated", "smile", "mouth_open"} <= {lane.title for lane in timeline.lanes}

    def shows(seconds, colour):
        image, point = timeline.grab().toImage(), lane_point(window, "Faces, estimated", seconds)
        row = [image.pixelColor(point.x() + step, point.y()).getRgb()[:3] for step in range(-20, 20)]
        return np.abs(np.subtract(row, colour)).max(axis=1).min() < 12

    qtbot.waitUntil(lambda: bool(shows(1, (255, 0, 0)) and shows(3, (0, 0, 255))), timeout=30_000)

    def labels():
        return [face.label for track in window.scene.tracks.of_kind(Faces) for face in track.people]

    press(window, "Ctrl+Shift+W")
    choose(window, "Person 2", "Merge into Person 1")
    assert labels() == ["Person 1"] and window.scene.tracks.boxes[0].spans[-1][1] > 3.9
    press(window, "Ctrl+Shift+W")
    choose(window, "Person 1", "Remove")
    assert labels() == []
    press(window, "Ctrl+Shift+W")
    choose(window, "Drop all")
    assert labels() == ["Person 1", "Person 2"]
