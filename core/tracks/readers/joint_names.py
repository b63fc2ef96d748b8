"""Finds the common joint names, such as left_wrist, from whatever a rig or a marker set calls its joints."""

import re
from collections.abc import Sequence

from cuelens.core.tracks.hand_joints import SIDES

from .finger_names import find_fingers

_SIDE_MARKS = {"left": ("left", "lft", "lt", "l"), "right": ("right", "rgt", "rt", "r")}

# The words that rigs use for each common name. In each table the best word comes first.
_CENTRE = {
    "pelvis": "pelvis hips hip midhip chip hipcenter spinebase root",
    "spine": "spine abdomen spinemid spine1 spine01 lowerback",
    "chest": "chest thorax spinechest",
    "neck": "neck neck1 neck01 lowerneck necklower",
    "head": "head",
    "nose": "nose",
}
# Named after the joint, with the markers of OpenSim's, Helen Hayes's and Plug-in Gait's sets.
_JOINTS = {
    "shoulder": "shoulder shldr sjc sho acromium acromion",
    "elbow": "elbow ejc elb elbowlat lelbow",
    "wrist": "wrist wjc wra wristlat lwrist",
    "hip": "hip hjc asis asi",
    "knee": "knee kjc kne kneelat",
    "ankle": "ankle ajc ank anklelat",
    "heel": "heel hee calc",
    "toe": "toe toebase toes toe0 bigtoe toetip footindex ball",
    "small_toe": "smalltoe",
    "hand": "hand fin",
    "collar": "collar clavicle",
    "eye": "eye",
    "ear": "ear",
}
# Named after the bone that starts there. The order matters: "leg" is the shin unless another bone is.
_BONES = {
    "elbow": "forearm lowerarm lowarm loarm armlower forearmbend radius ulna",
    "knee": "shin calf lowerleg lowleg loleg leglower shank tibia leg",
    "shoulder": "upperarm uparm armupper humerus shldrbend arm",
    "hip": "thigh upleg upperleg legupper thighbend femur leg",
    "wrist": "hand",
    "ankle": "foot talus",
}
_LIMBS = (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
# What a name means once its first meaning has gone to another joint: a second "shoulder" is the collar bone.
_LEFT_OVER = {"collar": "shoulder", "toe": "foot footend ankleend", "hand": "handend wristend handmiddle1 middle1"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_FILLERS = frozenset({"joint", "jnt", "bone", "bn", "bind", "study"})
_HELPER = re.compile(r"twist|roll|dummy|helper|\.\d{3}$", re.IGNORECASE)
_WORDS = frozenset(" ".join([*_CENTRE.values(), *_JOINTS.values(), *_BONES.values(), *_LEFT_OVER.values()]).split())
# Words that make the rest of a name another part: an "upper chest" is not the chest with a prefix.
_QUALIFIERS = re.compile(r"up(per)?|low(er)?|fore|mid|top|front|back|small|big|med|lat|ik|pole|target|ctrl")

JointPositions = dict[str, int]  # by common name, which joint has it


def marked_side(name: str) -> str:
    """Returns the side that a rig's own name for a joint states, or ""."""
    return _parse(name)[0]


def common_names(names: Sequence[str]) -> list[str]:
    """Returns the common name of each joint that has one. Others keep their own."""
    return renamed(names, find_joints(names))


def renamed(names: Sequence[str], common: JointPositions) -> list[str]:
    """Returns the names with the common ones put in. A name that would then occur twice gets its position added."""
    by_position = {index: name for name, index in common.items()}
    taken = set(common)
    result = []
    for index, name in enumerate(names):
        while index not in by_position and name in taken:
            name = f"{name}_{index}"
        taken.add(name)
        result.append(by_position.get(index, name))
    return result


def find_joints(names: Sequence[str], parents: Sequence[int] | None = None) -> JointPositions:
    """Returns the position of each joint that has a common name. `parents` is the rig's tree, with -1 for a root."""
    parsed = [_parse(name) for name in names]
    plainest_first = sorted(range(len(names)), key=lambda index: len(names[index]))  # LeftHip before LHipJoint
    common: JointPositions = {}

    def take(side: str, part: str, words: str) -> None:
        """Gives a common name to the free joint that fits the earliest of the words, unless the name is taken."""
        name = f"{side}_{part}" if side else part
        if name in common:
            return
        candidates = (index for word in words.split() for index in plainest_first if parsed[index] == (side, word))
        free = next((index for index in candidates if index not in common.values()), None)
        if free is not None:
            common[name] = free

    for side in SIDES:
        for top, middle, end in _LIMBS:
            take(side, middle, _JOINTS[middle])
            # Where a knee is named, a "thigh" is a marker halfway up. Where it is not, a "shoulder" is the collar bone.
            by_bone = f"{side}_{middle}" not in common
            take(side, middle, _BONES[middle])
            if parents is not None and (index := common.get(f"{side}_{middle}")) is not None:
                above = _above(index, names, parents)
                if above >= 0 and parsed[above][0] == side and above not in common.values():
                    common[f"{side}_{top}"] = above
            take(side, top, f"{_BONES[top]} {_JOINTS[top]}" if by_bone else _JOINTS[top])
            take(side, end, f"{_JOINTS[end]} {_BONES[end]}" if f"{side}_{middle}" in common else _JOINTS[end])
        for part, words in (*_JOINTS.items(), *_LEFT_OVER.items()):
            take(side, part, words)
    for part, words in _CENTRE.items():
        take("", part, words)
    if not any(f"{side}_index_tip" in names for side in SIDES):  # or the fingers have their common names already
        common |= {name: index for name, index in find_fingers(parsed).items() if index not in common.values()}
    return common


def _above(index: int, names: Sequence[str], parents: Sequence[int]) -> int:
    """Returns a joint's parent, past those that only spread a twist along a limb."""
    index = parents[index]
    while index >= 0 and _HELPER.search(names[index]):
        index = parents[index]
    return index


def _parse(name: str) -> tuple[str, str]:
    """Returns the side and the part: ("left", "upperarm") for "Bip01 L UpperArm", "upper_arm.L" or "rig:lupperarm"."""
    tokens = [token.lower() for token in _TOKEN.findall(re.split(r"[:|]", name[-200:])[-1])]
    tokens = [token for token in tokens if token not in _FILLERS]
    for side, marks in _SIDE_MARKS.items():
        for index, token in enumerate(tokens):
            if token in marks:
                return side, _word(tokens[:index] + tokens[index + 1 :])
    for start in _starts(tokens):
        text = "".join(tokens[start:])
        if text in _WORDS and text not in ("lelbow", "lwrist"):  # alone, their l is for left and not for lateral
            return "", text
        for side, marks in _SIDE_MARKS.items():
            for word in (word for mark in marks for word in (text.removeprefix(mark), text.removesuffix(mark))):
                if word != text and word in _WORDS:
                    return side, word
    return "", "".join(tokens)


def _word(tokens: list[str]) -> str:
    """Returns the known word that is left once the rig's prefix is dropped, or else the whole name."""
    return next((text for start in _starts(tokens) if (text := "".join(tokens[start:])) in _WORDS), "".join(tokens))


def _starts(tokens: list[str]) -> range:
    """Returns the tokens at which the name proper may begin. A prefix names no part of the body."""
    body_words = (index for index, token in enumerate(tokens) if token in _WORDS or _QUALIFIERS.fullmatch(token))
    return range(min(next(body_words, len(tokens)) + 1, len(tokens)))
