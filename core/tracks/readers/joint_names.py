"""The common joint names, such as left_wrist, from whatever a rig or a marker set calls them."""

import re
from collections.abc import Sequence

from cuelens.core.patterns import regex

SIDES = ("left", "right")
_SIDE_MARKS = {"left": ("left", "lft", "lt", "l"), "right": ("right", "rgt", "rt", "r")}

# In each table the best word comes first.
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
_LEFT_OVER = {"collar": "shoulder", "toe": "foot footend ankleend", "hand": "handend wristend handmiddle1 middle1"}
_TOKEN = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_FILLERS = frozenset({"joint", "jnt", "bone", "bn", "bind", "study"})
_HELPER = regex(r"twist|roll|dummy|helper|\.\d{3}$", re.IGNORECASE)
_WORDS = frozenset(" ".join([*_CENTRE.values(), *_JOINTS.values(), *_BONES.values(), *_LEFT_OVER.values()]).split())
# Words that make the rest of a name another part: an "upper chest" is not the chest with a prefix.
_QUALIFIERS = regex(r"up(per)?|low(er)?|fore|mid|top|front|back|small|big|med|lat|ik|pole|target|ctrl")

JointPositions = dict[str, int]  # by common name, which joint has it


def marked_side(name: str) -> str:
    """The side that a rig's own name states, or ""."""
    return _parse(name)[0]


def common_names(names: Sequence[str]) -> list[str]:
    """The common name of each joint that has one. Others keep their own."""
    return renamed(names, find_joints(names))


def renamed(names: Sequence[str], found: JointPositions) -> list[str]:
    """No two of the result are the same."""
    common = {at: name for name, at in found.items()}
    taken = set(found)
    result = []
    for at, name in enumerate(names):
        while at not in common and name in taken:
            name = f"{name}_{at}"
        taken.add(name)
        result.append(common.get(at, name))
    return result


def find_joints(names: Sequence[str], parents: Sequence[int] | None = None) -> JointPositions:
    """`parents` is the rig's tree, with -1 for a root."""
    parsed = [_parse(name) for name in names]
    plainest_first = sorted(range(len(names)), key=lambda at: len(names[at]))  # LeftHip before LHipJoint
    found: JointPositions = {}

    def take(side: str, part: str, words: str) -> None:
        name = f"{side}_{part}" if side else part
        fitting = (at for word in words.split() for at in plainest_first if parsed[at] == (side, word))
        if name not in found and (at := next((at for at in fitting if at not in found.values()), None)) is not None:
            found[name] = at

    for side in SIDES:
        for top, middle, end in _LIMBS:
            take(side, middle, _JOINTS[middle])
            # Where a knee is named, a "thigh" is a marker halfway up. Where it is not, a "shoulder" is the collar bone.
            by_bone = f"{side}_{middle}" not in found
            take(side, middle, _BONES[middle])
            if parents is not None and (at := found.get(f"{side}_{middle}")) is not None:
                above = _above(at, names, parents)
                if above >= 0 and parsed[above][0] == side and above not in found.values():
                    found[f"{side}_{top}"] = above
            take(side, top, f"{_BONES[top]} {_JOINTS[top]}" if by_bone else _JOINTS[top])
            take(side, end, _JOINTS[end] + f" {_BONES[end]}" * (f"{side}_{middle}" in found))
        for part, words in (*_JOINTS.items(), *_LEFT_OVER.items()):
            take(side, part, words)
    for part, words in _CENTRE.items():
        take("", part, words)
    return found


def _above(at: int, names: Sequence[str], parents: Sequence[int]) -> int:
    """The joint's parent, past those that only spread a twist along a limb."""
    at = parents[at]
    while at >= 0 and _HELPER.search(names[at]):
        at = parents[at]
    return at


def _parse(name: str) -> tuple[str, str]:
    """The side and the part: ("left", "upperarm") for "Bip01 L UpperArm", "upper_arm.L" or "rig:lupperarm"."""
    tokens = [token.lower() for token in _TOKEN.findall(re.split(r"[:|]", name[-200:])[-1])]
    tokens = [token for token in tokens if token not in _FILLERS]
    for side, marks in _SIDE_MARKS.items():
        for at, token in enumerate(tokens):
            if token in marks:
                return side, _word(tokens[:at] + tokens[at + 1 :])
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
    """The known word that is left once the rig's prefix is dropped."""
    return next((text for start in _starts(tokens) if (text := "".join(tokens[start:])) in _WORDS), "".join(tokens))


def _starts(tokens: list[str]) -> range:
    """Where the name proper may begin. A prefix names no part of the body."""
    telling = (at for at, token in enumerate(tokens) if token in _WORDS or _QUALIFIERS.fullmatch(token))
    return range(min(next(telling, len(tokens)) + 1, len(tokens)))
