import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from cuelens.core.importing import import_files
from cuelens.core.records import Turn, TurnNotes
from cuelens.core.tracks import write_pose
from tests.support.estimates import posed, seen, spoken
from tests.support.footage import measured, shot, write_frames
from tests.support.studies import CAPTIONS, squatting
from tests.support.track_files import person_pickle

TIMES = np.arange(120) / 30


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("video") / "clip.mp4", shot(1, 4))


@pytest.fixture
def measure(tmp_path, path, video):
    """Measures a clip of four seconds, with the tracks that have been written beside it."""
    import_files(path, [shutil.copy(video, tmp_path)])
    return lambda *names: [measured(path)["clip"][f"clip_{name}"] for name in names]


def test_without_tracks_their_fields_are_blank(measure):
    assert measure("people", "person_size", "speed", "repetitions", "speakers", "speech", "problem") == [None] * 7


@pytest.mark.parametrize(("lowest", "count"), [((), 0), ((2.0,), 0), ((1.0, 3.0), 2), ((0.7, 1.8, 3.3), 3)])
def test_a_movement_counts_once_it_is_repeated(tmp_path, measure, lowest, count):
    write_pose(tmp_path / "clip.h5", [squatting(TIMES, lowest or (99.0,))])
    assert measure("people", "repetitions") == [1, count]


def test_aimless_movement_and_jitter_are_no_repetitions(tmp_path, measure):
    standing, noise = squatting(TIMES, (99.0,)), np.random.default_rng(0).normal(size=(2, 120, 21, 3))
    drift = gaussian_filter1d(noise[0], 8, axis=0)
    people = [replace(standing, joints=standing.joints + moves) for moves in (drift / 2, noise[1] / 100)]
    write_pose(tmp_path / "clip.h5", people)
    assert measure("people", "repetitions") == [2, 0]


@pytest.mark.parametrize("rate", [10, 30, 240])
def test_speed_is_in_metres_a_second_at_any_rate(tmp_path, measure, rate):
    body = squatting(np.arange(4 * rate) / rate, (99.0,))
    joints = body.joints + body.times[:, None, None] * [1.5, 0, 0]
    joints[2 * rate :] += 5  # as when a tracker jumps at a cut
    write_pose(tmp_path / "clip.h5", [replace(body, joints=joints)])
    assert measure("speed") == [1.5]


def test_an_estimate_gives_the_people_and_their_size_once_it_is_finished(tmp_path, measure):
    people = [seen(1), seen(2, 1.0, 2.0, across=0.7), seen(3, 6.0, 7.0)]  # the third comes after the clip's end
    posed(tmp_path / "clip.h5", people, done=0.5)
    assert measure("people", "person_size") == [None, None]
    posed(tmp_path / "clip.h5", people)
    assert measure("people", "person_size", "repetitions") == [2, pytest.approx(0.84, abs=0.03), 2]
    posed(tmp_path / "clip.h5", [])
    assert measure("people", "person_size") == [0, None]


def test_boxes_and_a_pose_of_the_same_person_count_once(tmp_path, measure):
    body = {key: [value] * 60 for key, value in {"x1": 10.0, "y1": 18.0, "x2": 40.0, "y2": 54.0}.items()}
    (tmp_path / "clip_0.pkl").write_bytes(person_pickle(range(60), xy_human_bbox=body))
    assert measure("people", "person_size", "speed") == [1, 0.5, None]
    write_pose(tmp_path / "clip.h5", [squatting(TIMES)])
    assert measure("people", "repetitions") == [1, 2]


def test_speech_that_overlaps_or_runs_past_the_clip_counts_once_and_within_it(tmp_path, measure):
    spoken(tmp_path / "clip.vtt", [Turn(0, 1, "A"), Turn(0.5, 2, "B"), Turn(3, 9, "A"), Turn(5, 6, "C")])
    assert measure("speakers", "speech", "overlap", "speaking") == [2, 0.75, 0.125, None]
    spoken(tmp_path / "clip.vtt", [])
    assert measure("speakers", "speech") == [0, 0]


def test_only_a_speaker_whose_face_was_seen_is_seen_speaking_and_a_count_in_doubt_is_blank(tmp_path, measure):
    in_view = TurnNotes(True, (0.1, 0.1, 0.3, 0.3), picture_size=(96, 72))
    spoken(
        tmp_path / "clip.vtt", [Turn(0, 1, "A", notes=in_view), Turn(2, 4, "B", notes=TurnNotes(True, alternative="A"))]
    )
    assert measure("speakers", "speech", "speaking") == [None, 0.75, 0.25]
    spoken(tmp_path / "clip.vtt", [Turn(0, 1, "A", notes=TurnNotes(True, face_in_doubt=True))])
    assert measure("speakers", "speaking") == [1, None]


def test_captions_without_names_do_not_tell_how_many_speak(tmp_path, measure):
    (tmp_path / "clip.vtt").write_text(CAPTIONS.replace("<v One>", "").replace("<v Two>", ""))
    assert measure("speakers", "speech") == [None, 0.675]


def test_an_unreadable_track_blanks_only_its_own_fields(tmp_path, measure):
    (tmp_path / "clip.vtt").write_text(CAPTIONS)
    (tmp_path / "clip.h5").write_text("no pose")
    length, speakers, people, problem = measure("length", "speakers", "people", "problem")
    assert (length, speakers, people) == (4, 2, None)
    assert problem.startswith("clip.h5")


def test_repetitions_in_real_poses(shared, path):
    counts = {
        "first-study/clips/squat.npy": 2,
        "first-study/clips/balance.trc": 0,
        "pose/cmu_jumping_jacks.bvh": 3,
        "pose/cmu_01_01_forward_jumps.bvh": 10,
    }
    for name in counts:
        import_files(path, [shared / name])
    assert [entry["clip_repetitions"] for entry in measured(path).values()] == list(counts.values())
