"""Poses in motion capture files, and the common names of their joints."""

import re
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from cuelens.core.errors import FileError
from cuelens.core.tracks import read_pose
from cuelens.core.tracks.readers.joint_names import common_names
from tests.support.track_files import BODY, LIMB_JOINTS, assert_stands, body_bvh, bvh_text, seeded

MOVES = ["Xposition", "Yposition", "Zposition"]
# The collar, shoulder, elbow, wrist, hand, hip, knee, ankle and toe. {S} is Left, {s} left, {L} L and {l} l.
RIGS = {
    "mixamo": "mixamorig:{S}Shoulder mixamorig:{S}Arm mixamorig:{S}ForeArm mixamorig:{S}Hand mixamorig:{S}HandMiddle1 "
    "mixamorig:{S}UpLeg mixamorig:{S}Leg mixamorig:{S}Foot mixamorig:{S}ToeBase",
    "biovision": "{S}Collar {S}UpArm {S}LowArm {S}Hand {S}Fingers {S}UpLeg {S}LowLeg {S}Foot {S}Toe",
    "xsens": "{S}Collar {S}Shoulder {S}Elbow {S}Wrist {S}Hand {S}Hip {S}Knee {S}Ankle {S}Toe",
    "daz": "{l}Collar {l}Shldr {l}ForeArm {l}Hand {l}Mid1 {l}Thigh {l}Shin {l}Foot {l}Toe",
    "cmu": "{l}clavicle {l}humerus {l}radius {l}wrist {l}hand {l}femur {l}tibia {l}foot {l}toes",
    "biped": "Bip01~{L}~Clavicle Bip01~{L}~UpperArm Bip01~{L}~Forearm Bip01~{L}~Hand Bip01~{L}~Finger0 "
    "Bip01~{L}~Thigh Bip01~{L}~Calf Bip01~{L}~Foot Bip01~{L}~Toe0",
    "unreal": "clavicle_{l} upperarm_{l} lowerarm_{l} hand_{l} middle_01_{l} thigh_{l} calf_{l} foot_{l} ball_{l}",
    "rigify": "shoulder.{L} upper_arm.{L} forearm.{L} hand.{L} palm.{L} thigh.{L} shin.{L} foot.{L} toe.{L}",
    "mocopi": "{l}_shoulder {l}_up_arm {l}_low_arm {l}_hand {l}_tip {l}_up_leg {l}_low_leg {l}_foot {l}_toes",
    "smpl": "m_avg_{L}_Collar m_avg_{L}_Shoulder m_avg_{L}_Elbow m_avg_{L}_Wrist m_avg_{L}_Hand m_avg_{L}_Hip "
    "m_avg_{L}_Knee m_avg_{L}_Ankle m_avg_{L}_Foot",
    "leg is the thigh": "{S}Shoulder {S}Arm {S}ForeArm {S}Hand {S}Tip {S}Leg {S}Shin {S}Foot {S}ToeBase",
    "near ours": "{s}_shoulder {s}_arm {s}_forearm {s}_hand {s}_tip {s}_hip {s}_leg {s}_foot {s}_toe",
}


def renamer(rig):
    def rename(name):
        side, _, part = name.partition("_")
        if side not in ("left", "right"):
            return name.title()
        parts = ["collar", "shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle", "toe"]
        written = RIGS[rig].split()[parts.index(part)].replace("~", " ")
        return written.format(S=side.title(), s=side, L=side[0].upper(), l=side[0])

    return rename


@pytest.mark.parametrize("rig", RIGS)
def test_joints_get_the_common_names_whatever_the_rig_calls_them(write, rig):
    (track,) = read_pose(write("a.bvh", body_bvh(renamer(rig))))
    assert_stands(track)
    assert track.joint("left_toe")[0, 2] == pytest.approx(0.02)
    assert len(set(track.names)) == len(BODY)


@pytest.mark.parametrize("rig", RIGS)
def test_the_names_alone_are_enough_without_the_tree(rig):
    common = dict(zip(BODY, common_names(list(map(renamer(rig), BODY))), strict=True))
    assert [common[name] for name in LIMB_JOINTS] == LIMB_JOINTS


def test_markers_halfway_along_a_limb_are_not_its_joints():
    markers = ["R.Thigh", "R.ASIS", "R.Knee.Lat", "R.Shank", "R.Ankle.Lat", "RUPA", "RSHO", "ik_foot_l"]
    named = ["R.Thigh", "right_hip", "right_knee", "R.Shank", "right_ankle", "RUPA", "right_shoulder", "ik_foot_l"]
    assert common_names(markers) == named


@pytest.mark.parametrize("backwards", [False, True])
def test_a_rig_with_numbered_joints_is_named_by_its_shape(write, backwards):
    sign = -1 if backwards else 1
    # Seen in a mirror, the joints that were written as the left ones are the right ones.
    text = body_bvh(lambda name: f"bone{list(BODY).index(name)}", lambda x, y, z: (sign * x, z, -y))
    (track,) = read_pose(write("a.bvh", text))
    assert_stands(track)
    assert track.joint("left_wrist")[0] == pytest.approx(BODY["left_wrist"])


def test_sides_are_not_guessed_when_nothing_shows_which_way_the_body_faces(write):
    text = body_bvh(lambda name: f"bone{list(BODY).index(name)}", lambda x, y, z: (x, z, 0))
    assert not set(read_pose(write("a.bvh", text))[0].names) & set(LIMB_JOINTS)


@pytest.mark.parametrize(("scale", "units"), [(1, "m"), (100, "cm"), (1000, "mm"), (39.37, "in"), (17.7, "fitted")])
@pytest.mark.parametrize(("turn", "up"), [(lambda x, y, z: (x, z, -y), "y"), (lambda x, y, z: (-x, -y, z), "z")])
def test_units_and_up_axis_are_worked_out(write, scale, units, turn, up):
    (track,) = read_pose(write("a.bvh", body_bvh(turn=turn, scale=scale)))
    assert (track.units, track.up) == (units, up)
    assert_stands(track, 0.02)


def test_someone_who_lies_on_the_floor_is_not_stood_up(write):
    (track,) = read_pose(write("a.bvh", body_bvh(turn=lambda x, y, z: (-x, y + 5, z + 200))))
    assert track.up == "y"


@seeded
@given(st.data(), st.sampled_from(["replace", "add"]))
def test_any_tree_with_any_channels_matches_scipys_rotations(write, data, positions):
    random = np.random.default_rng(data.draw(st.integers(0, 1000)))
    joints, row, frames = [], [], []
    for at in range(data.draw(st.integers(1, 7))):
        parent = data.draw(st.integers(0, at - 1)) if at else -1
        order = data.draw(st.sampled_from(["".join(p) for n in (0, 1, 2, 3) for p in permutations("XYZ", n)]))
        moved = data.draw(st.permutations("XYZ")) if not at or data.draw(st.booleans()) else []
        offset = random.uniform(1, 2, 3) * random.choice([-1, 1], 3)
        shift = offset + random.uniform(-0.3, 0.3, 3) if moved else offset
        angles = random.uniform(-180, 180, len(order))
        written = shift if positions == "replace" else shift - offset
        moves = [(f"{axis}position", written["XYZ".index(axis)]) for axis in moved]
        turns = [(f"{axis}rotation", angle) for axis, angle in zip(order, angles, strict=True)]
        channels = moves + turns if data.draw(st.booleans()) else turns + moves
        joints.append((f"j{at}", parent, offset, [name for name, _ in channels]))
        row.append([value for _, value in channels])
        origin, axes = frames[parent] if at else (np.zeros(3), Rotation.identity())
        rotation = Rotation.from_euler(order, angles, degrees=True) if order else Rotation.identity()
        frames.append((origin + axes.apply(shift), axes * rotation))
    (track,) = read_pose(write("a.bvh", bvh_text(joints, [row])), units="m", up="z")
    for at, (place, _) in enumerate(frames):
        assert track.joint(f"j{at}")[0] == pytest.approx(place, abs=1e-4)


def test_an_end_site_is_the_toe_of_a_rig_that_ends_at_the_foot(write):
    text = re.sub(r"JOINT \w+_toe\s+\{(\s+OFFSET.*)\s+CHANNELS.*", r"End Site {\1", body_bvh())
    text = re.sub(r"( 0\.000000){6}\n(?=\d|-|$)", "\n", text)
    assert read_pose(write("a.bvh", text))[0].joint("right_toe")[0] == pytest.approx([0.12, 0.14, 0.02])


def test_each_root_is_a_person(write):
    joints = [("a", -1, (0, 0, 0), MOVES), ("b", -1, (0, 0, 0), MOVES)]
    people = read_pose(write("a.bvh", bvh_text(joints, [[(1, 2, 3), (4, 5, 6)]])), units="m", up="z")
    assert [(p.label, p.joints.ravel().tolist()) for p in people] == [("Person 1", [1, 2, 3]), ("Person 2", [4, 5, 6])]


@pytest.mark.parametrize(("written", "step"), [(".0333", 1 / 30), ("0.0334", 0.0334), ("0.008342", 0.008342)])
def test_a_rounded_frame_time_does_not_drift(write, written, step):
    (track,) = read_pose(write("a.bvh", body_bvh().replace("Time: 0.04", f"Time: {written}")))
    assert track.times[4] == pytest.approx(4 * step, rel=1e-9)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("Take 3, Zoë\n\n" + text).encode("cp1252"),
        lambda text: text.replace(".", ","),
        lambda text: text.lower().replace("\n", "\n\n"),
        lambda text: re.sub(r"\n\s*\{", " {", text),
        lambda text: text.replace("Frames: 5", "Frames:\t6").rstrip(),
        lambda text: text.replace("95.000000 ", "95.000000\n"),
    ],
    ids=["windows", "title", "decimal commas", "case and empty rows", "braces", "count one out", "wrapped frames"],
)
def test_bvh_is_read_however_it_was_saved(write, saved):
    (clean,), (track,) = read_pose(write("a.bvh", body_bvh())), read_pose(write("b.bvh", saved(body_bvh())))
    assert track.names == clean.names
    assert np.array_equal(track.joints, clean.joints)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "words", "not a BVH"),
        (lambda text: text[:700], "cut off"),
        (lambda text: text[: text.index("MOTION")], "no MOTION"),
        (lambda text: text[:-100], r"line \d+: the file is cut off, at frame 5 of 5"),
        (lambda text: text.replace("Frames: 5", "Frames: 900"), "cut off, at frame 5 of 900"),
        (lambda text: text.replace("Time: 0.04", "Time: 0"), "Frame Time: 0"),
        (lambda text: text.replace("CHANNELS 6", "CHANNELS 7"), "line 5: CHANNELS promises 7"),
        (lambda text: text.replace("OFFSET 0.000000", "OFFSET x", 1), "line 4: an OFFSET"),
        (lambda text: text.replace("}", "", 1), "never closed"),
        (lambda text: text.replace("95.000000", "high", 1), "'high' is not a number"),
        (lambda text: text.replace("95.000000", "95 1", 1), "76 values where .* need 75"),
        (lambda text: "ROOT a {" + "JOINT b {" * 5000, "nested more than 200"),
        (lambda text: "ROOT a {" + "JOINT b { }" * 5000, "limit is 2,000"),
    ],
)
def test_a_bad_bvh_is_named_with_the_cause(write, damage, cause):
    with pytest.raises(FileError, match=f"a.bvh.*{cause}"):
        read_pose(write("a.bvh", damage(body_bvh())))
