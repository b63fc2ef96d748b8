"""A pose's rate and up axis are worked out where the file and its video show them, and are guesses elsewhere."""

import json

import numpy as np
import pytest

from cuelens.app.cli import main
from cuelens.core.importing import import_files
from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks import read_pose
from cuelens.core.tracks.estimates import estimate_notice
from cuelens.core.tracks.kinds.pose import Poses
from tests.core.tracks.test_pose import COCO, laid_out
from tests.support.cues import QUESTIONS, write_cue

STANDING = np.repeat(laid_out(COCO)[:1], 20, axis=0)  # on the floor, with Z up
FACING = np.cross(STANDING[0, COCO.index("left_hip")] - STANDING[0, COCO.index("right_hip")], [0, 0, 1])
FACING /= np.linalg.norm(FACING)
# On their back, with Z up and the head towards Y.
LYING = np.stack([STANDING @ np.cross([0, 0, 1], FACING), STANDING[..., 2] - 0.9, STANDING @ FACING], axis=-1)
LYING -= [0, 0, LYING[0, COCO.index("left_hip"), 2] - 0.1]


@pytest.mark.parametrize(
    ("frames", "placement", "rate", "is_guessed"),
    [
        (range(300), "auto", 30, False),
        (range(40, 590), "auto", 60, False),
        (range(450), "auto", 60, True),
        (range(200), "auto", 30, True),
        (range(200), "manual", 30, False),
        (range(30, 200, 3), "", 30, False),
        (range(30, 450, 3), "manual", 30, True),
    ],
)
def test_an_ego_exo_pose_takes_the_rate_that_its_videos_length_shows(write, frames, placement, rate, is_guessed):
    entry = {
        "annotation3D": {"nose": {"x": 0, "y": 0, "z": 1}},
        "annotation2D": {"cam01": {"nose": {"placement": placement}}},
    }
    file = TrackFile("pose", write("take.json", json.dumps({frame: [entry] for frame in frames})))
    (person,) = Poses.load(file, Clip(1, "ten seconds", ()), np.arange(300) / 30).people
    assert (person.times[-1], person.rate_is_guessed) == (pytest.approx(frames[-1] / rate), is_guessed)
    assert ("rate is a guess" in estimate_notice([person])) == is_guessed


@pytest.mark.parametrize(
    ("joints", "up", "is_guessed"),
    [
        (STANDING, "z", False),
        (laid_out(COCO) + np.float32([0, 0, 3]), "z", False),  # it squats
        (LYING, "z", True),
        (LYING[..., [0, 2, 1]] * [1, 1, -1], "y", True),
        (LYING[..., [1, 0, 2]] * [1, -1, 1] + [0, 0, 0.6], "z", True),  # along X, on a bed
        (LYING + np.float32([0, 0, 0.6]), "y", True),  # which looks just like standing still
    ],
)
def test_someone_who_lies_throughout_is_not_stood_up_as_if_that_were_known(tmp_path, joints, up, is_guessed):
    np.savez(tmp_path / "a.npz", joints=joints, joint_names=COCO)
    (person,) = read_pose(tmp_path / "a.npz")
    assert (person.up, person.up_is_guessed) == (up, is_guessed)
    assert ("up is a guess" in estimate_notice([person])) == is_guessed
    assert not read_pose(tmp_path / "a.npz", up="z")[0].up_is_guessed


def test_a_page_says_what_is_a_guess_beside_the_body_and_the_plot(path, write):
    write_cue(path.with_name("clip.mp4"))
    np.savez(path.with_name("clip.npz"), joints=LYING, joint_names=COCO)
    import_files(path, [write("questions.csv", QUESTIONS)])
    page = path.with_name("page.html")
    assert main(["export", str(path), "--question", "q", "--plot", "--out", str(page)]) == 0
    text = page.read_text(encoding="utf-8")
    assert "Which way is up is a guess. The rate is a guess." in text and "rate guessed, up axis guessed" in text
