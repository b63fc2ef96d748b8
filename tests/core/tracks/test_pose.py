"""Pose tracks: their formats, their alignment with a video, and the measures of their joints."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from cuelens.core.errors import FileError
from cuelens.core.tracks import read_pose, write_pose
from cuelens.core.tracks.joint_measures import measure
from cuelens.core.tracks.pose import on_the_floor
from tests.support.studies import NAMES, squatting

TIMES = np.arange(120) / 30
SQUAT = squatting(TIMES)
HUMAN36M = [
    "pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle", "spine", "neck", "nose",
    "head", "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist",
]  # fmt: skip
PARTS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO = ["nose", *(f"{side}_{part}" for part in PARTS for side in ("left", "right"))]
# Turns of a Z-up body into other conventions. None mirrors it.
CONVENTIONS = {
    "z up": lambda x, y, z: (x, y, z),
    "y up": lambda x, y, z: (x, z, -y),
    "y down": lambda x, y, z: (x, -z, y),
    "x up": lambda x, y, z: (z, x, y),
}


def laid_out(names, convention="z up"):
    return np.stack(CONVENTIONS[convention](*SQUAT.joints[:, [NAMES.index(n) for n in names]].T)).T


def assert_is_the_squat(track):
    assert track.joint("left_shoulder")[:, 2] == pytest.approx(SQUAT.joint("left_shoulder")[:, 2], abs=1e-3)
    rightwards = track.joint("right_hip")[0] - track.joint("left_hip")[0]
    forwards = track.joint("nose")[0] - (track.joint("left_hip")[0] + track.joint("right_hip")[0]) / 2
    assert np.cross(rightwards, forwards)[2] > 0, "left and right were mirrored"


@pytest.mark.parametrize("names", [HUMAN36M, COCO], ids=["human36m", "coco"])
@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("unit", [1, 100, 1000])
def test_npy_layout_units_and_up_axis_are_worked_out(tmp_path, names, convention, unit):
    np.save(tmp_path / "a.npy", laid_out(names, convention) * unit)
    (track,) = read_pose(tmp_path / "a.npy")
    assert track.names == names
    assert_is_the_squat(track)


@pytest.mark.parametrize("axis", [0, 1])
def test_npy_with_several_people_gives_a_track_each(tmp_path, axis):
    squat = laid_out(HUMAN36M)
    other = squat + np.float32([2, 0, 0])
    other[:10] = 0
    np.save(tmp_path / "a.npy", np.stack([squat, other], axis))
    first, second = read_pose(tmp_path / "a.npy")
    assert_is_the_squat(first)
    assert second.at(0.1) is None
    assert second.at(1)[0, 0] == pytest.approx(2)


def trc_text(convention="y up", unit="mm", gap=()):
    markers = [name.replace("left_", "L").replace("right_", "R_").title() for name in COCO]
    rows = (laid_out(COCO, convention) * {"mm": 1000, "m": 1}[unit]).astype(float).round(4).tolist()
    for number in gap:
        rows[number][COCO.index("left_wrist")] = ["", "", ""]
    lines = [
        "PathFileType\t4\t(X/Y/Z)\ta.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"30\t30\t120\t17\t{unit}",
        "Frame#\tTime\t" + "\t\t\t".join(markers),
        "\t\t" + "\t".join(f"{axis}{n}" for n in range(1, 18) for axis in "XYZ"),
        "",
        *(
            "\t".join(map(str, [n + 1, round(n / 30, 5), *(v for joint in row for v in joint)]))
            for n, row in enumerate(rows)
        ),
    ]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "saved",
    [
        trc_text(),
        trc_text("z up", "m"),
        trc_text().replace("\n", "\r\n").encode("utf-16"),
        trc_text().replace(".", ","),
        trc_text().replace("\t", "  "),
    ],
    ids=["plain", "z up in metres", "windows", "decimal commas", "spaces"],
)
def test_trc_is_read_however_it_was_saved(write, saved):
    (track,) = read_pose(write("a.trc", saved))
    assert track.names == COCO
    assert track.times == pytest.approx(TIMES, abs=1e-4)
    assert_is_the_squat(track)


def test_a_blank_marker_is_missing_and_its_neighbours_keep_their_place(write):
    (track,) = read_pose(write("a.trc", trc_text(gap=range(30, 60))))
    assert np.flatnonzero(np.isnan(track.joints).any(axis=(0, 2))).tolist() == [COCO.index("left_wrist")]
    assert np.flatnonzero(np.isnan(measure(track, "left_wrist", "speed"))).tolist() == list(range(28, 62))
    assert_is_the_squat(track)


def test_hdf5_keeps_people_gaps_and_names_and_reads_a_window(tmp_path):
    joints = SQUAT.joints.copy()
    joints[5, 3] = np.nan
    write_pose(tmp_path / "a.h5", [replace(SQUAT, joints=joints, label="左"), squatting(TIMES[60:])])
    first, second = read_pose(tmp_path / "a.h5")
    assert (first.label, first.names, len(second.times)) == ("左", NAMES, 60)
    assert np.array_equal(first.joints, joints, equal_nan=True)
    window = read_pose(tmp_path / "a.h5", (1.0, 2.0))[0]
    assert np.array_equal(window.joints, SQUAT.joints[29:61])


def test_a_failed_write_leaves_the_old_track(tmp_path):
    write_pose(tmp_path / "a.h5", [SQUAT])
    with pytest.raises(FileError, match="do not fit"):
        write_pose(tmp_path / "a.h5", [replace(SQUAT, names=["one"])])
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]
    assert_is_the_squat(read_pose(tmp_path / "a.h5")[0])


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.npy", lambda path: None, "no such file"),
        ("a.npy", lambda path: path.write_bytes(b""), "empty"),
        ("a.npy", lambda path: path.write_bytes(b"words"), "not a NumPy"),
        ("a.npy", lambda path: (np.save(path, SQUAT.joints), cut_in_half(path)), "cut off"),
        ("a.npy", lambda path: np.save(path, SQUAT.joints[..., :2]), "2D points"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "Python objects"),
        ("a.npy", lambda path: np.save(path, SQUAT.joints * np.nan), "every joint is missing"),
        ("a.trc", lambda path: (path.write_text(trc_text()), cut_in_half(path)), "cut off"),
        (
            "a.trc",
            lambda path: path.write_text(trc_text().replace("\n3\t0.06667", "\n3\tsoon")),
            "line 9: 'soon'",
        ),
        ("a.trc", lambda path: path.write_text("hello\n"), "not a TRC"),
        ("a.h5", lambda path: (write_pose(path, [SQUAT]), cut_in_half(path)), "cut off"),
        ("a.h5", lambda path: h5py.File(path, "w").close(), "not a CueLens pose"),
        ("a.fbx", lambda path: path.write_text("x"), "not a pose file"),
    ],
)
def test_a_bad_pose_file_is_named_with_the_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(FileError, match=f"{name}.*{cause}"):
        read_pose(tmp_path / name)


def test_a_gap_is_not_bridged_but_a_step_is():
    track = squatting(np.delete(TIMES, range(40, 70)))
    assert [track.at(time) is None for time in (-0.5, 1.0, 1.8, 2.5, 4.5)] == [True, False, True, False, True]
    assert track.at(20.5 / 30) == pytest.approx((SQUAT.joints[20] + SQUAT.joints[21]) / 2, abs=1e-5)


def test_a_track_takes_its_videos_clock_when_it_has_none_or_a_sample_per_frame():
    uneven = np.cumsum(np.where(np.arange(120) % 2, 0.02, 0.045))
    assert SQUAT.shifted(1 / 30).aligned(uneven).times is uneven
    assert replace(SQUAT, timed=False).aligned(np.arange(200) / 50).times[50] == pytest.approx(1)
    assert SQUAT.aligned(np.arange(200) / 50) is SQUAT
    assert SQUAT.aligned(np.arange(120) / 10) is SQUAT, "equal counts by chance"


def test_a_body_pinned_at_the_hips_squats_instead_of_lifting_its_feet():
    (stood,) = on_the_floor([replace(SQUAT, joints=SQUAT.joints - SQUAT.joints[:, :1])])
    assert stood.joints[..., 2] == pytest.approx(SQUAT.joints[..., 2], abs=1e-4)


def test_angle_and_speed_have_their_units():
    joints = SQUAT.joints[:1].repeat(120, axis=0)
    joints[:, NAMES.index("left_ankle")] = joints[:, NAMES.index("left_knee")] + [0, -0.4, 0]
    joints[..., 0] += 1.5 * TIMES[:, None]
    track = replace(SQUAT, joints=joints)
    assert measure(track, "left_knee", "angle") == pytest.approx(90, abs=0.1)
    assert measure(track, "right_knee", "angle") == pytest.approx(180, abs=0.1)
    assert measure(track, "head", "speed") == pytest.approx(1.5, abs=1e-3)


def test_the_real_squat_is_lowest_when_the_footage_is(shared):
    (track,) = on_the_floor(read_pose(shared / "first-study/clips/squat.npy"))
    height = measure(track, "pelvis", "height")
    assert track.times[height[:105].argmin()] == pytest.approx(2.3, abs=0.15)
    assert track.times[105 + height[105:].argmin()] == pytest.approx(5.3, abs=0.15)


def test_the_real_balance_lifts_the_right_leg(shared):
    (track,) = read_pose(shared / "first-study/clips/balance.trc")
    assert track.times[0] == pytest.approx(1 / 60)
    assert track.joint("right_ankle")[:, 2].max() > track.joint("left_ankle")[:, 2].max() + 0.2
