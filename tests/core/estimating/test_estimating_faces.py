"""The real face networks on real video."""

import cv2
import numpy as np
import pytest

from cuelens.core.estimating.faces.engine import find_faces
from tests.support.faces import faces_in, networks, side_by_side, talker

pytestmark = pytest.mark.xdist_group("faces")


def seen(face):
    return np.flatnonzero(face.is_seen).tolist()


def test_small_faces_in_a_wide_picture_are_found_and_ordered_from_the_left(shared, tmp_path):
    pictures = np.full((4, 720, 1280, 3), 90, np.uint8)
    for name, x, y in (("lbax4n", 1100, 40), ("brbk7n", 60, 560), ("bbaf2n", 600, 300)):
        pictures[:, y : y + 72, x : x + 90] = [
            cv2.resize(picture, (90, 72), interpolation=cv2.INTER_AREA) for picture in talker(shared, name, range(4))
        ]
    faces = faces_in(tmp_path, list(pictures))
    assert [seen(face) for face in faces] == [[0, 1, 2, 3]] * 3
    assert [face.boxes[0, ::2].mean() * 1280 for face in faces] == pytest.approx([103, 638, 1147], abs=6)


def test_people_who_take_each_others_place_are_told_apart_and_known_when_they_return(shared, tmp_path):
    first, second, bystander = (talker(shared, name, range(0, 75, 5)) for name in ("lbbc2a", "lrwp9a", "bbaf2n"))
    faces = faces_in(tmp_path, side_by_side([*first[:5], *second[5:10], *first[10:]], bystander))
    assert [seen(face) for face in faces] == [[*range(5), *range(10, 15)], [*range(15)], [*range(5, 10)]]


def test_only_the_talkers_mouth_opens_and_closes(shared):
    listener, talking = find_faces(networks(), shared / "first-study" / "clips" / "statement.mp4", (0, 4))
    assert talking.times[-1] < 4
    assert talking.mouth_open.std() > 3 * listener.mouth_open.std()


def test_no_face_is_found_in_a_kitchen(shared):
    assert find_faces(networks(), shared / "people" / "first_person_pan.mp4") == []
