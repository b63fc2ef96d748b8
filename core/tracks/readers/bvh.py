"""Reads BVH motion capture files: a tree of bones, and for each frame the values of every joint's channels.

Rotations may come in any order, and any joint may have position channels. Scale channels are ignored. Each ROOT is a
person. A rig whose names say nothing gets its limbs from its proportions (see `rig_limbs.py`).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.text import parse_number
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import Points, PoseTrack
from cuelens.core.tracks.skeleton import cleaned_joints

from .joint_names import find_joints, renamed
from .raw_pose import RawPose, numbers_of
from .rig_limbs import find_limbs

_ROOT = re.compile(r"^[ \t]*(?:HIERARCHY\s+)?ROOT\b", re.IGNORECASE | re.MULTILINE)
_MOTION = re.compile(r"\bMOTION\s+Frames[ \t]*:?[ \t]*(\S+)\s+Frame[ \t]*Time[ \t]*:?[ \t]*(\S+)", re.IGNORECASE)
# A name runs to the end of its line, since it can hold spaces.
_STATEMENT = re.compile(
    r"(?P<word>ROOT|JOINT|End[ \t]+Site)\b(?P<name>[^\n{]*)|OFFSET(?P<offset>(?:\s+[^\s{}]+){3})"
    r"|CHANNELS\s+(?P<count>\d{1,3})(?P<channels>(?:\s+[XYZ](?:position|rotation|scale)\b)*)|[{}]|\S+",
    re.IGNORECASE,
)
_USUAL_RATES = (24, 30, 48, 60, 90, 120, 240)


@dataclass
class _BvhJoint:
    name: str
    parent: int  # -1 for a root
    is_tip: bool  # an End Site
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[tuple[str, int, int]] = field(default_factory=list)  # what it does, its axis and its column


def read(path: Path) -> RawPose:
    limits.check_size(path, limits.POSE_TEXT_BYTES)
    text = read_text(path)
    root = _ROOT.search(text, 0, limits.MEGABYTE)
    if not root:
        raise FileError(path, "this is not a BVH file: it has no ROOT joint.")
    motion = _MOTION.search(text)
    rigs = _rigs(path, text, root.end() - len("ROOT"), motion.start() if motion else len(text))
    if not motion:
        raise FileError(path, 'it has no MOTION part with "Frames:" and "Frame Time:". It may be cut off.')
    step = _frame_time(path, motion[2])
    table = _motion_table(path, text, motion, [joint for rig in rigs for joint in rig])
    times = np.arange(len(table), dtype=np.float64) * step
    labels = [f"Person {number}" for number in range(1, len(rigs) + 1)] if len(rigs) > 1 else [""]
    people = [_person(rig, times, _positions(rig, table), label) for rig, label in zip(rigs, labels, strict=True)]
    if not any(np.isfinite(person.joints).any() for person in people):
        raise FileError(path, "every joint is missing.")
    people.sort(key=lambda person: "left_knee" not in person.names)  # a prop must not decide the units
    return RawPose(people, ups=("y", "z", "-y", "-z"), has_floor=True)


def _rigs(path: Path, text: str, start: int, end: int) -> list[list[_BvhJoint]]:
    """Parses the hierarchy, and returns a list of joints for each ROOT. A parent comes before its children."""
    rigs: list[list[_BvhJoint]] = []
    inside: list[int] = []  # the joints whose braces are open
    unopened = False  # whether a joint has been named, and its opening brace is still to come
    columns = count = 0
    for statement in _STATEMENT.finditer(text, start, end):
        word = (statement["word"] or "").upper()
        problem = ""
        if word and not unopened and (word == "ROOT") != bool(inside):
            if word == "ROOT":
                rigs.append([])
            is_tip = word.startswith("END")
            name = f"{rigs[-1][inside[-1]].name}_end" if is_tip else statement["name"].strip().strip('"')
            rigs[-1].append(_BvhJoint(name or f"joint_{len(rigs[-1])}", inside[-1] if inside else -1, is_tip))
            unopened = True
            limits.check_positions(path, 1, count := count + 1, len(rigs))
        elif statement[0] == "{" and unopened:
            inside.append(len(rigs[-1]) - 1)
            unopened = False
            limits.check_nesting(path, len(inside))
        elif statement[0] == "}" and inside and not unopened:
            inside.pop()
        elif statement["offset"] and inside:
            offset = [number for cell in statement["offset"].split() if (number := parse_number(cell)) is not None]
            rigs[-1][inside[-1]].offset = offset
            problem = "" if len(offset) == 3 else "an OFFSET needs three numbers."
        elif statement["count"] and inside:
            names = statement["channels"].lower().split()
            rigs[-1][inside[-1]].channels = [
                (n[1:], "xyz".index(n[0]), index) for index, n in enumerate(names, columns)
            ]
            columns += len(names)
            if len(names) != int(statement["count"]):
                problem = f"CHANNELS promises {statement['count']} names such as Xrotation, and has {len(names)}."
        elif statement[0].upper() == "MOTION" and not inside:
            break
        elif word or statement[0].upper() != "HIERARCHY":
            problem = f"{statement[0][:40]!r} does not belong here. A brace may be missing."
        if problem:
            cut = "}" not in text[statement.end() :] and end == len(text)
            raise FileError(
                path, "the file is cut off." if cut else problem, f"line {_line_number(text, statement.start())}"
            )
    if inside or unopened or not rigs:
        raise FileError(path, "the file is cut off." if end == len(text) else "a joint's braces are never closed.")
    return rigs


def _line_number(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _frame_time(path: Path, written: str) -> float:
    """Returns the seconds from one frame to the next, given the text after "Frame Time:"."""
    step = parse_number(written)
    if step is None or not 1 / limits.RATES[1] <= step <= 1 / limits.RATES[0]:
        raise FileError(path, f'"Frame Time: {written[:40]}" is not the seconds from one frame to the next.')
    # .0333 stands for a thirtieth, and would be 3.6 seconds out after an hour.
    decimals = len(re.split("[.,]", written)[-1])
    return next((1 / rate for rate in _USUAL_RATES if decimals > 3 and round(1 / rate, decimals) == step), step)


def _motion_table(path: Path, text: str, motion: re.Match[str], joints: list[_BvhJoint]) -> np.ndarray:
    """Returns the MOTION part as an array of (frames, channels)."""
    width = max((column + 1 for joint in joints for _, _, column in joint.channels), default=0)
    promised = parse_number(motion[1])
    if promised is None:
        raise FileError(path, f'"Frames: {motion[1][:40]}" is not a number of frames.')
    lines = enumerate(text[motion.end() :].split("\n"), _line_number(text, motion.end()))
    rows = [(number, line) for number, line in lines if line.strip()]
    if not rows or not width:
        raise FileError(path, "it holds no frames. It may be cut off.")
    limits.check_positions(path, len(rows), len(joints))
    values = [numbers_of(path, line.split(), number) for number, line in rows]
    uneven = next((index for index, row in enumerate(values) if len(row) != width), None)
    cut = f"the file is cut off, at frame {len(rows)} of {promised:g}."
    if uneven is not None and sum(map(len, values)) != promised * width:  # else its frames are wrapped over lines
        length = len(values[uneven])
        is_cut = uneven == len(rows) - 1 and length < width
        cause = cut if is_cut else f"it has {length} values where the joints' channels need {width}."
        raise FileError(path, cause, f"line {rows[uneven][0]}")
    if uneven is None and promised > len(rows) + 1:  # some writers are one out in their count
        raise FileError(path, cut, f"line {rows[-1][0]}")
    return np.concatenate(values).reshape(-1, width)


def _positions(rig: list[_BvhJoint], table: np.ndarray) -> Points:
    """Returns each joint's position in each frame, by forward kinematics.

    A joint's rotations apply in the order in which it lists them, each about its own axes.
    """
    points = np.empty((len(table), len(rig), 3), np.float32)
    ancestors = [(-1, np.zeros(3), np.eye(3)[None])]  # the place and the axes of each joint above this one
    with np.errstate(invalid="ignore", over="ignore"):
        for index, (joint, shift) in enumerate(zip(rig, _shifts(rig, table), strict=True)):
            while ancestors[-1][0] != joint.parent:
                ancestors.pop()
            _, origin, axes = ancestors[-1]
            points[:, index] = place = origin + (axes @ shift[..., None])[..., 0]
            for kind, axis, column in joint.channels:
                if kind == "rotation":
                    axes = axes @ _rotations(axis, np.radians(table[:, column]))
            ancestors.append((index, place, axes))
    return cleaned_joints(points)


def _shifts(rig: list[_BvhJoint], table: np.ndarray) -> Iterator[np.ndarray]:
    """Yields each joint's place in its parent's axes, per frame.

    Position channels take the place of the OFFSET for Blender, and are added to it for three.js. Files of both kinds
    exist, and are told apart by whether the channels start nearer to the OFFSET or to zero.
    """

    def moves(joint: _BvhJoint) -> list[tuple[int, int]]:
        return [(axis, column) for kind, axis, column in joint.channels if kind == "position"]

    def replace_offsets(joints: list[_BvhJoint]) -> bool:
        starts = np.array([(table[0, column], joint.offset[axis]) for joint in joints for axis, column in moves(joint)])
        start, offset = starts.reshape(-1, 2).T
        return bool(np.nansum((start - offset) ** 2) <= np.nansum(start**2))

    for_root, for_others = replace_offsets(rig[:1]), replace_offsets(rig[1:])
    for joint in rig:
        shift = np.tile(joint.offset, (len(table), 1))
        columns = [column for _, column in moves(joint)]
        replaces = (for_root if joint.parent < 0 else for_others) and table[:, columns].any()
        for axis, column in moves(joint):
            shift[:, axis] = table[:, column] + (0 if replaces else joint.offset[axis])
        yield shift


def _rotations(axis: int, angles: np.ndarray) -> np.ndarray:
    """Returns the matrix of a rotation about an axis for each angle."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    turns = np.zeros((len(angles), 3, 3))
    turns[:, axis, axis] = 1
    turns[:, first, first] = turns[:, second, second] = np.cos(angles)
    turns[:, second, first] = np.sin(angles)
    turns[:, first, second] = -turns[:, second, first]
    return turns


def _person(rig: list[_BvhJoint], times: np.ndarray, points: Points, label: str) -> PoseTrack:
    """Gives a rig's joints their common names."""
    rig_names, parents = [joint.name for joint in rig], [joint.parent for joint in rig]
    common = find_joints(rig_names, parents)
    if not {"left_knee", "right_knee"} <= common.keys() and not {"left_elbow", "right_elbow"} <= common.keys():
        by_shape = find_limbs(rig_names, parents, points)
        common = {name: index for name, index in common.items() if index not in by_shape.values()} | by_shape
    names = renamed(rig_names, common)
    # A body's End Sites only crowd the list of joints, unless one is its toe or its hand.
    shown = [
        index
        for index, joint in enumerate(rig)
        if not joint.is_tip or index in common.values() or "left_knee" not in common
    ]
    return PoseTrack(times, points[:, shown], [names[index] for index in shown], label)
