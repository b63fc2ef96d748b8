"""Names the joints of arrays that do not, by the orders of well-known skeletons such as COCO and SMPL."""

import numpy as np

from cuelens.core.tracks.hand_joints import BOTH_HANDS, FINGERS, SIDES
from cuelens.core.tracks.pose import Points


def _names(text: str) -> list[str]:
    """Expands a list of names. `*knee` stands for left_knee and right_knee, and `-` for a joint with no common name."""
    words: list[str] = []
    for word in text.split():
        words += [f"{side}_{word[1:]}" for side in SIDES] if word[0] == "*" else [word]
    return [f"joint_{index}" if word == "-" else word for index, word in enumerate(words)]


COCO = _names("nose *eye *ear *shoulder *elbow *wrist *hip *knee *ankle")
XSENS = _names(
    "pelvis L5 spine T12 chest neck head "
    "right_collar right_shoulder right_elbow right_wrist left_collar left_shoulder left_elbow left_wrist "
    "right_hip right_knee right_ankle right_toe left_hip left_knee left_ankle left_toe"
)
_HUMAN36M = _names(
    "pelvis right_hip right_knee right_ankle left_hip left_knee left_ankle spine neck nose head "
    "left_shoulder left_elbow left_wrist right_shoulder right_elbow right_wrist"
)
_HUMAN36M_RAW = _names(
    "pelvis right_hip right_knee right_ankle right_toe - left_hip left_knee left_ankle left_toe - - spine neck nose "
    "head - left_shoulder left_elbow left_wrist - - - - - right_shoulder right_elbow right_wrist"
)
_SMPL = _names("pelvis *hip lower_spine *knee spine *ankle chest *toe neck *collar head *shoulder *elbow *wrist *hand")
_BLAZEPOSE = _names(
    "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer *ear *mouth "
    "*shoulder *elbow *wrist *pinky *hand *thumb *hip *knee *ankle *heel *toe"
)
# Halpe and COCO-WholeBody add points after COCO's. SMPL-H, SMPL-X and the smplx package add them after SMPL's.
_BY_COUNT = {22: _SMPL[:22], 23: XSENS, 24: _SMPL, 26: COCO, 32: _HUMAN36M_RAW, 33: _BLAZEPOSE, 45: _SMPL, 133: COCO}
_BY_COUNT |= dict.fromkeys((52, 55, 73, 127, 144), _SMPL[:22])
# The fingers of those that have them, by the position of the first. SMPL's tips are points of its mesh, and come last.
_SMPL_FINGERS = [
    f"{side}_{finger}_{joint}"
    for side in SIDES
    for finger in ("index", "middle", "pinky", "ring", "thumb")
    for joint in (1, 2, 3)
]
_SMPL_TIPS = [f"{side}_{finger}_tip" for side in SIDES for finger in FINGERS]
_FINGERS_BY_COUNT = {
    52: {22: _SMPL_FINGERS},
    55: {25: _SMPL_FINGERS},
    73: {22: _SMPL_FINGERS, 63: _SMPL_TIPS},
    **{count: {25: _SMPL_FINGERS, 66: _SMPL_TIPS} for count in (127, 144)},
    133: {92: list(BOTH_HANDS[1:21]), 113: list(BOTH_HANDS[22:])},
}
BODY_COUNTS = (17, 22, 23, 24, 32, 33)
_LIMB_BONES = (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))


def names_for(joints: Points) -> list[str]:
    """Returns names for the joints of an array of (frames, joints, 3), by their number and their geometry."""
    count = joints.shape[1]
    known = _BY_COUNT.get(count, [])
    if count == 17:
        # COCO begins with five points on the face; in Human3.6M those are a leg, as long as the limbs at the end.
        face, limbs = (
            np.fmax.reduce([_bone(joints, index, index + 1)[0] for index in firsts])
            for firsts in (range(4), range(11, 16))
        )
        known = _HUMAN36M if face >= 0.5 * limbs else COCO
    elif count != 33 and known and not _has_limbs(joints, known):  # marker sets have such counts too
        known = []
    names = [*known, *(f"joint_{number}" for number in range(len(known), count))]
    for first, fingers in _FINGERS_BY_COUNT.get(count, {}).items() if known else ():
        names[first : first + len(fingers)] = fingers
    return names


def are_rotations(joints: Points) -> bool:
    """Returns whether these are SMPL's axis-angle parameters, which have the shape of its joints but make no body."""
    count = joints.shape[1]
    if count not in (22, 23, 24, 52, 55) or not np.isfinite(joints).all(axis=(1, 2)).any():
        return False
    if np.nanmax(np.abs(joints)) > 2 * np.pi or _has_limbs(joints, _BY_COUNT[count]):
        return False
    # In whatever order a body's joints are listed, each keeps its distance from some other.
    sample = joints[np.isfinite(joints).all(axis=(1, 2))][:, :22]
    sample = sample[:: len(sample) // 100 + 1]
    apart = np.linalg.norm(sample[:, :, None] - sample[:, None], axis=-1)
    loose = ((apart.std(axis=0) < 0.1 * apart.mean(axis=0)).sum(axis=1) == 0).mean() > 0.25
    # Most joints turn little, so many points crowd at zero, where a body has its pelvis at most.
    sizes = np.median(np.linalg.norm(sample, axis=-1), axis=0)
    return bool(loose or (sizes < 0.1 * sizes.max()).sum() > 5)


def _bone(joints: Points, first: int, second: int) -> tuple[float, float]:
    """Returns the usual distance between two joints, and how far it usually strays from that."""
    lengths = np.linalg.norm(joints[:, first].astype(np.float64) - joints[:, second], axis=-1)
    lengths = lengths[np.isfinite(lengths)]
    if not len(lengths):
        return np.nan, np.nan
    usual = float(np.median(lengths))
    return usual, float(np.median(np.abs(lengths - usual)))


def _has_limbs(joints: Points, names: list[str]) -> bool:
    """Returns whether these names give four limbs of human proportions. A bone that is never seen tells nothing."""
    bones = [
        [_bone(joints, *(names.index(f"{side}_{part}") for part in bone)) for side in SIDES] for bone in _LIMB_BONES
    ]
    lengths, strays = np.moveaxis(np.array(bones), -1, 0)
    thigh, shin, upper_arm, forearm = lengths
    pairs = (  # two lengths, and the most that either may be of the other
        (lengths[:, 0], lengths[:, 1], 1.35),
        (thigh, shin, 1.6),
        (upper_arm, forearm, 1.6),
        (thigh, upper_arm, 2.3),
    )
    unequal = any(((a > most * b) | (b > most * a)).any() for a, b, most in pairs)
    return not (unequal or (strays >= 0.35 * lengths).any() or (upper_arm > 1.25 * thigh).any())
