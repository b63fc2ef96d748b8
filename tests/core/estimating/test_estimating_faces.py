"""The real face networks on real video."""

import cv2
import numpy as np
import pytest

from cuelens.core.estimating.faces.engine import find_faces
from cuelens.core.tracks.face_measures import FACE_MEASURES
from tests.support.faces import faces_in, networks, side_by_side, talker
from tests.support.people import pictures_of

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


def test_the_smile_rises_with_a_smile_and_mirroring_flips_only_yaw(shared, tmp_path):
    pictures = pictures_of(shared / "people" / "neutral_to_smile.mp4", range(0, 42, 3))
    (face,), (mirrored,) = (faces_in(tmp_path, [picture[:, ::way] for picture in pictures]) for way in (1, -1))
    assert face.measures["smile"][:3].max() < 0.2 < 0.7 < face.measures["smile"][-3:].min()
    for name, values in face.measures.items():
        expected = -values if name.endswith("_yaw") else values
        assert mirrored.measures[name] == pytest.approx(
            expected, abs=FACE_MEASURES[name].least_range / 10, nan_ok=True
        ), name


def test_talking_and_turning_are_no_smile_and_turns_are_positive_to_the_pictures_right(shared, tmp_path):
    left, right = faces_in(tmp_path, pictures_of(shared / "people" / "debate.avi", range(40, 70, 3)))
    assert np.median(left.measures["head_yaw"]) > 15 and np.median(right.measures["head_yaw"]) < -15
    assert np.nanmax([left.measures["smile"], right.measures["smile"]]) < 0.35
    assert np.ptp(left.mouth_open) > 0.05


def test_what_is_covered_or_tiny_is_not_measured(shared, tmp_path):
    pictures = talker(shared, "brbk7n")
    masked = [picture.copy() for picture in pictures]
    for picture in masked[5:]:
        picture[205:250, 135:210] = picture[185, 145]
    (face,) = faces_in(tmp_path, masked)
    assert np.isfinite(face.measures["smile"][:3]).all() and np.isfinite(face.measures["head_yaw"][-3:]).all()
    assert np.isnan([face.measures["smile"][5:], face.mouth_open[5:]]).all()
    (tiny,) = faces_in(tmp_path, [cv2.resize(picture, (90, 72), interpolation=cv2.INTER_AREA) for picture in pictures])
    assert tiny.is_seen.all() and np.isnan([tiny.measures["smile"], tiny.measures["gaze_yaw"]]).all()
