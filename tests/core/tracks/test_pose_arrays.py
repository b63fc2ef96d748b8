"""Poses in NumPy arrays and JSON, in the many shapes in which they are saved."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.core.errors import FileError
from cuelens.core.records import CameraView, Clip, TrackFile
from cuelens.core.tracks import read_pose
from cuelens.core.tracks.clip_tracks import load_tracks
from cuelens.core.tracks.skeleton import UNITS, UP_AXES
from tests.support.track_files import BODY, assert_stands, egoexo_text, npy_bytes, npz_bytes, seeded, standing, trc_text

pytestmark = pytest.mark.slow


def order(size, **places):
    """Each part's left and right place, as the format's authors list them."""
    names = ["other"] * size
    for part, (left, right) in places.items():
        names[left], names[right] = f"left_{part}", f"right_{part}"
    return names


SMPL = order(24, hip=(1, 2), knee=(4, 5), ankle=(7, 8), shoulder=(16, 17), elbow=(18, 19), wrist=(20, 21))
XSENS = order(23, hip=(19, 15), knee=(20, 16), ankle=(21, 17), shoulder=(12, 8), elbow=(13, 9), wrist=(14, 10))
COCO = order(17, hip=(11, 12), knee=(13, 14), ankle=(15, 16), shoulder=(5, 6), elbow=(7, 8), wrist=(9, 10))
LAYOUTS = {
    "smpl-22": SMPL[:22],
    "smpl-24": SMPL,
    "smpl-x": SMPL + ["other"] * 103,
    "xsens": XSENS,
    "wholebody": COCO + ["other"] * 116,
    "blazepose": order(
        33, hip=(23, 24), knee=(25, 26), ankle=(27, 28), shoulder=(11, 12), elbow=(13, 14), wrist=(15, 16)
    ),
    "human36m-32": order(32, hip=(6, 1), knee=(7, 2), ankle=(8, 3), shoulder=(17, 25), elbow=(18, 26), wrist=(19, 27)),
}
JOINTS = standing(SMPL, 40)
ANGLES = np.random.default_rng(0).normal(0, 0.3, (1, 24, 3)) + np.random.default_rng(1).normal(0, 0.2, (40, 24, 3))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_known_by_its_count_and_its_limbs(write, layout):
    x, y, z = standing(LAYOUTS[layout]).T * 1000
    assert_stands(read_pose(write("a.npy", npy_bytes(np.array([x, -z, y]).T)))[0])


def test_points_in_another_order_are_not_given_smpls_names(write):
    (track,) = read_pose(write("a.npy", npy_bytes(standing(list(BODY)))))
    assert track.names == [f"joint_{n}" for n in range(24)]


@pytest.mark.parametrize(
    "array",
    [
        JOINTS.reshape(40, 72),
        JOINTS.transpose(0, 2, 1),
        JOINTS.transpose(1, 2, 0)[None],
        np.asfortranarray(JOINTS).astype(">f4"),
        np.concatenate([JOINTS, np.ones((40, 24, 2))], axis=2),
        np.stack([JOINTS, JOINTS * 0], axis=1),
    ],
    ids=["flat", "joints last", "frames last", "by column", "with visibility", "an empty second person"],
)
def test_the_axes_may_be_in_any_usual_order(write, array):
    (track,) = read_pose(write("a.npy", npy_bytes(array)))
    assert track.joints == pytest.approx(JOINTS, abs=1e-6)


@pytest.mark.parametrize(
    "arrays",
    [
        {"arr_0": JOINTS},
        {"reconstruction": JOINTS[None]},
        {"poses": ANGLES.reshape(40, 72), "betas": np.zeros(10), "joints": JOINTS},
        {"keypoints": JOINTS[..., [0, 2, 2]], "keypoints_3d": JOINTS},
        {"mine": JOINTS, "velocity": JOINTS * 0, "about": np.array({"unread": 1})},
    ],
)
def test_the_joints_are_picked_from_an_npz(write, arrays):
    (track,) = read_pose(write("a.npz", npz_bytes(**arrays)))
    assert track.joints == pytest.approx(JOINTS, abs=1e-6)
    assert not track.timed


@pytest.mark.parametrize(
    "clock",
    [{"fps": 50}, {"mocap_frame_rate": [50.0]}, {"times": np.arange(40) / 50}, {"fps": 50, "t": np.arange(40) * 20.0}],
)
def test_an_npz_may_state_its_names_and_its_clock(write, clock):
    names = np.array([name.replace("left_", "L").replace("right_", "R") for name in BODY])
    (track,) = read_pose(write("a.npz", npz_bytes(joints=standing(BODY, 40), joint_names=names, **clock)))
    assert_stands(track)
    assert (track.timed, track.times[10]) == (True, pytest.approx(0.2))


def promising(shape):
    np.lib.format.write_array_header_1_0(
        saved := io.BytesIO(), {"shape": shape, "descr": "<f8", "fortran_order": False}
    )
    return saved.getvalue()


def zipped(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(f"{name}.npy", data)
    return saved.getvalue()


BAD = {
    "amass": (npz_bytes(poses=np.zeros((9, 156)), trans=np.zeros((9, 3))), "rotations and no joint positions.*smplx"),
    "shaped like joints": (npz_bytes(poses=ANGLES, betas=np.zeros(10)), "rotations and no joint positions"),
    "bare angles": (npy_bytes(ANGLES.reshape(40, 72)), "rotations"),
    "smpl-x angles": (npy_bytes(np.zeros((9, 165))), "rotations"),
    "matrices": (npy_bytes(np.tile(np.eye(3), (9, 24, 1, 1))), "rotations"),
    "pixels": (npy_bytes(np.dstack([JOINTS[..., ::2] * 500, np.full((40, 24), 0.9)])), "2D points"),
    "two candidates": (npz_bytes(one=JOINTS, two=JOINTS), "any of one, two"),
    "features": (npz_bytes(a=np.zeros((9, 512)), b=np.zeros(9)), r"no array of 3D joints.*a \(9, 512\)"),
    "objects": (npz_bytes(positions_3d=np.array({"S1": 1})), "Python objects"),
    "cut": (npz_bytes(joints=JOINTS)[:-40], "cut off"),
    "rate": (npz_bytes(joints=JOINTS, fps=0), "rate of 0"),
    "vast": (zipped(joints=promising((10**9, 17, 3))), "past the limit"),
    "a mesh": (promising((10, 6890, 3)), "6,890 points"),
    "a crowd": (promising((100, 100, 17, 3)), "100 people"),
    "nymeria's width": (npz_bytes(segment_tXYZ=np.zeros((9, 68))), r"\(9, 68\)"),
    "nymeria's stamps": (npz_bytes(segment_tXYZ=np.ones((9, 69)), timestamps_us=np.arange(8)), "8 timestamps for 9"),
}


@pytest.mark.parametrize("case", BAD)
def test_what_is_not_joints_is_refused_with_the_cause(write, case):
    with pytest.raises(FileError, match=f"a.npz.*{BAD[case][1]}"):
        read_pose(write("a.npz", BAD[case][0]))


def nymeria(stamps):
    positions = standing(XSENS, len(stamps)).reshape(-1, 69)
    return npz_bytes(segment_tXYZ=positions, timestamps_us=np.array(stamps) + 7 * 10**9, frameRate=[240])


STAMPS = np.round(np.arange(480) * 1e6 / 240).astype(np.int64)


@seeded
@given(st.dictionaries(st.integers(0, 479), st.sampled_from([-4167, -9000, 3000, 10**6, -(7 * 10**9)]), max_size=1))
def test_a_glitch_in_nymerias_timestamps_moves_no_sample(write, glitches):
    stamps = STAMPS.copy()
    stamps[list(glitches)] += np.array(list(glitches.values()), np.int64)
    (track,) = read_pose(write("xdata.npz", nymeria(stamps)))
    assert track.times == pytest.approx(np.arange(480) / 240, abs=1e-5)
    assert_stands(track)


def test_nymeria_keeps_a_real_pause_and_reads_a_window_alone(write):
    path = write("xdata.npz", nymeria(STAMPS + np.where(np.arange(480) >= 240, 3_000_000, 0)))
    (whole,), (part,) = read_pose(path), read_pose(path, (4.501, 4.749))
    assert whole.at(2.5) is None
    assert np.array_equal(part.joints, whole.joints[360:421])
    assert np.array_equal(part.times, whole.times[360:421])


def test_nymerias_pose_goes_with_its_preview_video_unverified(write):
    write("take/body/xdata.npz", nymeria(STAMPS))
    video = write("take/take_preview_rgb.mp4", b"")
    tracks = load_tracks(Clip(1, "take", (CameraView("head", video.name, video),)), None)
    assert [(file.path.name, file.verified) for file in tracks.people_from] == [("xdata.npz", False)]


@seeded
@given(st.dictionaries(st.integers(0, 10**5), st.sets(st.sampled_from(COCO[5:]), min_size=3), min_size=1, max_size=6))
def test_egoexo_frames_may_be_sparse_unordered_and_incomplete(write, frames):
    written = {number: {name: BODY[name] + number for name in names} for number, names in frames.items()}
    (track,) = read_pose(write("a.json", egoexo_text({10**6: {}} | written)))
    assert track.times * 30 == pytest.approx(sorted(frames))
    for at, number in enumerate(sorted(frames)):
        for name in COCO[5:]:
            expected = written[number].get(name, [np.nan] * 3)
            assert track.joint(name)[at] == pytest.approx(expected, rel=1e-6, abs=1e-6, nan_ok=True)


def test_egoexo_takes_another_rate_and_names_a_bad_joint(write):
    text = egoexo_text({60: BODY, 63: BODY})
    assert read_pose(write("a.json", text), rate=60)[0].times == pytest.approx([1, 1.05])
    with pytest.raises(FileError, match="frame 60: pelvis does not have numbers"):
        read_pose(write("a.json", text.replace("0.95", '"high"')))
    with pytest.raises(FileError, match="2D points"):
        read_pose(write("a.json", json.dumps({"1": [{"annotation2D": {}}]})))


@seeded
@given(st.sets(st.tuples(st.integers(1, 9), st.integers(0, 23))), st.sampled_from("\t;,"))
def test_trc_keeps_every_marker_in_its_place_whatever_is_missing(write, missing, separator):
    points = standing(BODY)
    for frame, marker in missing:
        points[frame, marker] = np.nan
    (track,) = read_pose(write("a.trc", trc_text(BODY, points, separator)))
    assert track.joints == pytest.approx(points, abs=1e-6, nan_ok=True)


def test_a_trc_of_two_subjects_gives_two_people_and_zeros_are_missing(write):
    points = np.concatenate([standing(BODY), standing(BODY) + np.array([2, 0, 0])], axis=1)
    points[:, list(BODY).index("head")] = 0
    ana, ben = read_pose(write("a.trc", trc_text([f"{who}:{name}" for who in ("Ana", "Ben") for name in BODY], points)))
    assert (ana.label, ben.label, ben.joint("pelvis")[0, 0]) == ("Ana", "Ben", 2)
    assert np.isnan(ana.joint("head")).all()
    assert_stands(ben)


@pytest.mark.parametrize("up", UP_AXES)
@pytest.mark.parametrize("units", UNITS)
def test_no_correction_mirrors_the_body(write, up, units):
    (track,) = read_pose(write("a.npy", npy_bytes(JOINTS)), units=units, up=up)
    edges = track.joints[0, [2, 4, 20]].astype(float) - track.joints[0, 1]
    written = JOINTS[0, [2, 4, 20]] - JOINTS[0, 1]
    scale = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "fitted": 1}[units]
    assert np.linalg.det(edges / scale) == pytest.approx(np.linalg.det(written), rel=0.02)
    height = JOINTS[..., "xyz".index(up[-1])] * (-scale if "-" in up else scale)
    assert track.joints[..., 2] == pytest.approx(height, rel=0.01)


def test_a_tracks_settings_reach_its_reader_and_a_bad_one_costs_only_that_track(write):
    path = write("a.npy", npy_bytes(JOINTS))

    def loaded(**settings):
        return load_tracks(Clip(1, "a", (), (TrackFile("pose", path, 2.0, settings=settings),)), np.arange(40) / 25)

    (person,) = loaded(units="cm", up="-y", rate=10).people
    assert (person.units, person.up, person.times[10]) == ("cm", "-y", pytest.approx(3))
    assert 'a.npy: its units cannot be "ft"' in loaded(units="ft").problems["pose"]
