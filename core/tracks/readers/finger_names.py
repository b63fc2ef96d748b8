"""Finds the common names of a rig's finger joints, such as left_index_1, from whatever the rig calls them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from cuelens.core.tracks.hand_joints import FINGER_PARTS, FINGERS, SIDES, has_fingers

_OTHER_WORDS = {"mid": "middle", "little": "pinky", "pinkie": "pinky", **dict(zip("01234", FINGERS, strict=True))}
# 3ds Max numbers the fingers: Finger0 is the thumb, and Finger12 the index finger's third joint.
_NAMED = re.compile(
    r"(thumb|index|middle|mid|ring|pinky|pinkie|little)(?:finger)?(?=\d|prox|inter|dist|meta|tip|end|$)"
)
_NUMBERED = re.compile(r"finger([0-4])\d?(?:nub)?(?:end)?$")
_NOT_A_FINGER = re.compile(r"toe|foot|ear|string|brow|lip|eye|twist|roll|helper|inhand|palm")
_IN_THE_PALM = re.compile(r"meta|carpal|(?<!\d)0+$")


def find_fingers(parsed: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Returns the position of each finger joint by its common name, for those hands that have fingers.

    `parsed` has each joint's side and the rest of its name. A finger's joints must be listed from the hand outwards.
    """
    chains: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, (side, word) in enumerate(parsed):
        named = _NAMED.search(word)
        if side and (match := named or _NUMBERED.search(word)) and not _NOT_A_FINGER.search(word):
            finger = _OTHER_WORDS.get(match[1], match[1])
            if finger == "thumb" or not (named and _IN_THE_PALM.search(word)):
                chains[side, finger].append(index)
    common: dict[str, int] = {}
    for (side, finger), joints in chains.items():
        parts = list(FINGER_PARTS[finger][: len(joints)])
        if parsed[joints[len(parts) - 1]][1].endswith(("end", "tip")):  # a finger may have only two bones
            parts[-1] = FINGER_PARTS[finger][-1]
        common |= {f"{side}_{part}": index for part, index in zip(parts, joints, strict=False)}
    sides = tuple(side for side in SIDES if has_fingers(list(common), side))
    return {name: index for name, index in common.items() if name.startswith(sides)}
