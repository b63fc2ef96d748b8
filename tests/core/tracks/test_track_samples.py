"""The track files in ../shared/data, against the results that its README gives."""

import json
import re

import numpy as np
import pytest

from cuelens.core.errors import FileError
from cuelens.core.records import CameraView, Clip, TrackFile
from cuelens.core.tracks import read_boxes, read_pose, read_speech, recordings_in
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.discovery import track_kind_of
from tests.support.track_files import LIMB_JOINTS, npy_bytes

BVH = {
    "cmu_jumping_jacks": (125, 30, "y"),
    "fair_wave_hello": (839, 119.88, "z"),
    "cmu_01_01_forward_jumps": (2752, 120, "y"),
    "cmu_16_15_walk_daz": (472, 120, "y"),
}


def height(track, name):
    return track.joint(name)[:, 2]


@pytest.mark.parametrize("name", BVH)
def test_real_bvh_is_an_upright_adult_whose_toes_point_ahead(shared, name):
    (track,) = read_pose(shared / f"pose/{name}.bvh")
    frames, rate, up = BVH[name]
    assert (len(track.times), 1 / track.step, track.up) == (frames, pytest.approx(rate, abs=0.01), up)
    assert set(LIMB_JOINTS) <= set(track.names)
    assert 1.2 < np.median(height(track, "head") - height(track, "left_ankle")) < 1.7
    rightwards = track.joint("right_hip") - track.joint("left_hip")
    forwards = sum(track.joint(f"{side}_toe") - track.joint(f"{side}_ankle") for side in ("left", "right"))
    assert (np.cross(rightwards, forwards)[:, 2] > 0).mean() > 0.8


@pytest.mark.parametrize("name", BVH)
def test_real_bvh_has_the_same_limbs_with_its_names_taken_away(shared, write, name):
    path = shared / f"pose/{name}.bvh"
    (named,) = read_pose(path)
    (bare,) = read_pose(write("a.bvh", re.sub(r"(ROOT|JOINT) .*", lambda m: f"{m[1]} j{m.start()}", path.read_text())))
    for joint in LIMB_JOINTS:
        assert bare.joint(joint) == pytest.approx(named.joint(joint), abs=1e-4), joint


def test_the_jumping_jacks_lift_both_hands_and_the_jumps_begin_in_a_t_pose(shared):
    (jacks,) = read_pose(shared / "pose/cmu_jumping_jacks.bvh")
    assert all((height(jacks, f"{side}_wrist") > height(jacks, "head")).any() for side in ("left", "right"))
    (jumps,) = read_pose(shared / "pose/cmu_01_01_forward_jumps.bvh")
    assert height(jumps, "left_wrist")[0] == pytest.approx(height(jumps, "left_shoulder")[0], abs=0.1)
    assert np.linalg.norm(jumps.joint("left_wrist")[0] - jumps.joint("right_wrist")[0]) > 1.2


def test_real_smplx_parameters_are_refused_with_or_without_their_keys(shared, write):
    path = shared / "pose/smplx_hands_front.npz"
    with np.load(path) as arrays:
        angles = arrays["poses"].reshape(len(arrays["poses"]), -1, 3)
    for file in (path, write("a.npy", npy_bytes(angles)), write("b.npy", npy_bytes(angles[:, :24].reshape(-1, 72)))):
        with pytest.raises(FileError, match=r"rotations and no joint positions.*smplx package"):
            read_pose(file)


@pytest.mark.parametrize("name", ["squat", "deadlift"])
def test_the_real_arrays_are_human36m_with_y_down(shared, name):
    (track,) = read_pose(shared / f"first-study/clips/{name}.npy")
    assert (track.names[:2], track.up, track.timed) == (["pelvis", "right_hip"], "-y", False)


def test_nymeria_and_egoexo_agree_with_their_authors_loaders(shared):
    files = json.loads((shared / "invented/expected.json").read_text())["pose"]["files"]
    assert len(files) == 2
    for name, expected in files.items():
        (track,) = read_pose(shared / "invented" / name)
        assert (len(track.times), track.rate) == (expected["frame_count"], expected["fps"])
        assert track.times[0] == pytest.approx(expected.get("first_frame", 0) / 30)
        assert track.times[-1] - track.times[0] == pytest.approx(expected["span_s"], abs=1e-4)
        ankles = (height(track, "left_ankle")[-1] + height(track, "right_ankle")[-1]) / 2
        for side in ("left", "right"):
            above = height(track, f"{side}_wrist")[-1] - ankles
            assert above == pytest.approx(expected[f"{side}_wrist_above_ankles_m"], abs=1e-4)
        missing = [joint.replace("_", "-") for joint in track.names if np.isnan(height(track, joint)[-1])]
        assert missing == expected.get("missing_in_last_frame", [])


@pytest.mark.parametrize(
    ("name", "clip", "turns", "speakers"),
    [
        ("speech/ami_debug.development.rttm", "ami_dev00", 9, 2),
        ("speech/ami_debug.train.rttm", "ami_trn08", 16, 4),
        ("speech/ami_ES2004a.rttm", "meeting", 260, 4),
        ("speech/podcast_speakers.srt", "", 222, 3),
        ("speech/podcast_voices.vtt", "", 7, 2),
        ("speech/whisperx_aligned.json", "", 1, 1),
        ("speech/aesop_fables.eaf", "", 16, 1),
        ("first-study/clips/statement.vtt", "", 2, 1),
    ],
)
def test_real_speech_has_its_turns_and_speakers(shared, name, clip, turns, speakers):
    tracks = load_tracks(Clip(1, clip, (), (TrackFile("speech", shared / name),)), None)
    assert (len(tracks.turns), len(tracks.speakers)) == (turns, speakers)


@pytest.mark.parametrize(("name", "turns"), [("ami_dev00.wav", 9), ("ami_trn08.wav", 16), ("aesop_fables.ogg", 16)])
def test_a_real_recording_finds_its_turns_in_its_folder(shared, name, turns):
    assert len(load_tracks(Clip(1, name, (CameraView("", name, shared / "speech" / name),)), None).turns) == turns


def test_the_real_srts_names_carry_on_to_the_cues_after_them(shared):
    turns = read_speech(shared / "speech/podcast_speakers.srt")
    assert all(turn.speaker and not turn.text.startswith(turn.speaker + ":") for turn in turns)


def test_the_real_video_offers_both_of_its_subtitle_streams(shared):
    video = shared / "video/nasa_webb_cleanroom.mp4"
    assert [len(read_speech(video, stream)) for stream in recordings_in(video)] == [4, 4]


def test_real_person_tracks_have_a_face_and_a_body_in_every_frame(shared):
    tracks = [read_boxes(path) for path in sorted(shared.glob("benchmarks/datajuicer/dj_human_track/*.pkl"))]
    assert [len(track.frames) for track in tracks] == [223, 139, 132, 127, 65, 272, 272, 112]
    assert all((boxes[:, 2:] > boxes[:, :2]).all() for track in tracks for boxes in (track.faces, track.bodies))


def test_of_all_the_real_json_only_two_files_are_tracks(shared):
    kinds = {path.parent.name: kind for path in shared.rglob("*.json") if (kind := track_kind_of(path))}
    assert kinds == {"speech": "speech", "annotation": "pose"}
