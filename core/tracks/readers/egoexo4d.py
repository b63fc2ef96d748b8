"""Reads Ego-Exo4D's pose annotations: the 3D joints of some of a take's frames, in metres with Z up."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.json_files import as_dict, as_list, read_json
from cuelens.core.text import parse_number, replace_surrogates
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import PoseTrack
from cuelens.core.tracks.skeleton import cleaned_joints

from .joint_orders import COCO
from .raw_pose import RawPose

_RATE, _DOUBLE_RATE = 30.0, 60.0  # the files state no rate, and automatic annotations are said to count the second
_MANUAL_STEP = 3  # people annotated every third frame
_NEAR_THE_END = (0.9, 1.02)  # shares of a video's length
_FINGERTIP = re.compile(r"(thumb|index|middle|ring|pinky)_4$")
_JointsByName = dict[str, list[float]]


def recognises(document: object) -> bool:
    """Returns whether a JSON document, or the start of one, has annotations under frame numbers."""
    return isinstance(document, dict) and any(
        key.isdecimal() and isinstance(entry, dict) and ("annotation3D" in entry or "annotation2D" in entry)
        for key, entries in document.items()
        for entry in as_list(entries)
    )


def read(path: Path) -> RawPose:
    limits.check_size(path, limits.POSE_TEXT_BYTES)
    document = read_json(path)
    if not recognises(document):
        raise FileError(path, 'this is not an Ego-Exo4D pose file: it has no frame with an "annotation3D".')
    poses: dict[int, _JointsByName] = {}
    for key, entries in document.items():
        if key.isdecimal() and len(key) < 10:
            # Further entries are other annotators' views of the same person.
            annotated = [_joints(path, key, entry) for entry in as_list(entries)]
            if joints := max(annotated, key=len, default=None):
                poses[int(key)] = joints
    if not poses:
        raise FileError(path, "no frame has 3D joints. Its 2D points cannot be shown.")
    all_names = {name for joints in poses.values() for name in joints}
    is_body = any(name in COCO and "wrist" not in name for name in all_names)  # a hand file has wrists and fingers
    names = [*COCO, *sorted(all_names - set(COCO))] if is_body else sorted(all_names)
    limits.check_positions(path, len(poses), len(names))
    frames = sorted(poses)
    points = np.array([[poses[frame].get(name, [np.nan] * 3) for name in names] for frame in frames])
    track = PoseTrack(np.array(frames) / _RATE, cleaned_joints(points), names, rate=_RATE, by_index=False)
    is_dense = len(frames) > 1 and bool(np.median(np.diff(frames)) < _MANUAL_STEP)
    may_be_automatic = path.parent.name == "automatic" or (is_dense and not any(map(_is_manual, document.values())))
    track = replace(track, rate_is_guessed=may_be_automatic, last_frame=frames[-1])
    return RawPose([track], units="m", ups=("z",))


def rate_beside(person: PoseTrack, video_seconds: float) -> tuple[float, bool]:
    """Returns the rate of a file's frame numbers as its video's length shows it, and whether that is a guess.

    It is known if the last frame then comes at the video's end. Otherwise the file may cover only a part of the video,
    or the video a part of the take, and only a file that people annotated is known to count 30 a second.
    """
    assert person.last_frame is not None
    least, most = _NEAR_THE_END
    share_at = {rate: person.last_frame / rate / video_seconds for rate in (_RATE, _DOUBLE_RATE)}
    if rate := next((rate for rate, share in share_at.items() if least <= share <= most), None):
        return rate, False
    if share_at[_DOUBLE_RATE] <= most < share_at[_RATE]:
        return _DOUBLE_RATE if person.rate_is_guessed else _RATE, True
    return _RATE, person.rate_is_guessed


def _is_manual(entries: object) -> bool:
    """Returns whether a frame has a 2D point that a person placed."""
    cameras = [camera for entry in as_list(entries) for camera in as_dict(as_dict(entry).get("annotation2D")).values()]
    return any(as_dict(point).get("placement") == "manual" for camera in cameras for point in as_dict(camera).values())


def _joints(path: Path, frame: str, entry: object) -> _JointsByName:
    """Returns the joints in one annotator's entry for a frame, by their common names."""
    annotated = entry.get("annotation3D") if isinstance(entry, dict) else None
    joints = {}
    for written, point in annotated.items() if isinstance(annotated, dict) else ():
        name = "_".join(replace_surrogates(written).lower().replace("-", " ").split())
        values = [point.get(axis, "") for axis in "xyz"] if isinstance(point, dict) else [point]
        if any(value is None or value != value for value in values) or point == {}:
            continue
        numbers = [parse_number(str(value)) if isinstance(value, str | int | float) else None for value in values]
        if len(numbers) != 3 or None in numbers:
            raise FileError(path, f"{name[:40]} does not have numbers for x, y and z.", f"frame {frame}")
        joints[_FINGERTIP.sub(r"\1_tip", name)] = [number or 0.0 for number in numbers]
    return joints
