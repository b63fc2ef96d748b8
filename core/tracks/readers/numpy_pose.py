"""Reads poses from NumPy arrays of joint positions, and works out what they do not state: axes, names and rate."""

import re
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import DEFAULT_RATE, Points, PoseTrack, Series, TimeWindow
from cuelens.core.tracks.skeleton import cleaned_joints

from . import nymeria
from .joint_names import common_names
from .joint_orders import BODY_COUNTS, are_rotations, names_for
from .numpy_arrays import UnreadArray, open_arrays
from .raw_pose import RawPose

# These match keys in lower case, without underscores.
_POSITIONS = re.compile(
    r"(pred|world|smpl[hx]?|body|global)?(joints?|keypoints?|kpts?|kps?|j|jtr|landmarks|positions?|points|xyz)"
    r"(pos(itions?)?|world|xyz)?(3d)?|(pred)?poses?3d|reconstruction"
)
_PARAMETERS = re.compile(
    r"(smpl[hx]?|pred)?(betas?|thetas?|bodypose|posebody|globalorient|rootorient|rotmats?|transl?)"
)
_NOT_POSITIONS = re.compile(r"2d|vert|vel|acc|rot|quat|orient|conf|score|box|cam")
_NAMES = re.compile(r"(joint|keypoint|kp|marker)?(names|labels)")
_RATE = re.compile(r"(mocap|video)?(fps|framerate|rate|hz)")
_TIMES = re.compile(r"t|times?|timestamps?|seconds")
_ROTATIONS = (
    "it holds SMPL or SMPL-X rotations and no joint positions. Those need the body model, which has its own licence: "
    'run it with the smplx package, and save its joints with numpy.savez("clip.npz", joints=output.joints, fps=30).'
)
_PARAMETER_WIDTHS = (63, 66, 69, 72, 75, 85, 156, 165)


def read(path: Path, window: TimeWindow | None = None) -> RawPose:
    with open_arrays(path) as arrays:
        if nymeria.POSITIONS in arrays:
            return nymeria.read(path, arrays, window)
        names = _stated_names(arrays)
        people = _people(path, _positions(path, arrays), len(names))
        times = _stated_times(path, arrays, people.shape[1])
    all_frames = people.reshape(-1, *people.shape[2:])
    if not np.isfinite(all_frames).any():
        raise FileError(path, "every joint is missing.")
    if len(names) != people.shape[2] and are_rotations(all_frames):
        raise FileError(path, _ROTATIONS)
    if _are_2d_points(all_frames):
        raise FileError(path, "it holds 2D points with a confidence each. 3D joints need x, y and z.")
    names = common_names(names) if len(names) == people.shape[2] else names_for(all_frames)
    clock = np.arange(people.shape[1]) / DEFAULT_RATE if times is None else times
    seen = [joints for joints in people if np.isfinite(joints).any()]
    return RawPose(
        [
            PoseTrack(clock, joints, names, f"Person {number}" if len(seen) > 1 else "", timed=times is not None)
            for number, joints in enumerate(seen, 1)
        ]
    )


def _plain_key(key: str) -> str:
    """Returns an array's name in lower case and without punctuation, as the patterns expect it."""
    return re.sub(r"[\W_]", "", key.lower())


def _matching(arrays: dict[str, UnreadArray], pattern: re.Pattern[str]) -> list[UnreadArray]:
    return [array for key, array in arrays.items() if pattern.fullmatch(_plain_key(key))]


def _positions(path: Path, arrays: dict[str, UnreadArray]) -> UnreadArray:
    """Returns the array that holds the joints. Raises FileError if none does, or if several could."""
    if len(arrays) == 1 and not _matching(arrays, _PARAMETERS):
        return next(iter(arrays.values()))
    shaped = {key: array for key, array in arrays.items() if array.is_numbers and _as_joints(array.shape, 0)}
    candidates = [key for key in shaped if _POSITIONS.fullmatch(_plain_key(key))]
    if not candidates and _matching(arrays, _PARAMETERS):
        raise FileError(path, _ROTATIONS)
    candidates = candidates or [key for key in shaped if not _NOT_POSITIONS.search(key.lower())]
    for hint in ("^joints$", "3d", "world"):
        candidates = [key for key in candidates if re.search(hint, key.lower())] or candidates
    if len(candidates) == 1:
        return arrays[candidates[0]]
    if candidates:
        raise FileError(path, f'any of {", ".join(candidates[:6])} could be the joints. Name the right array "joints".')
    if named := _matching(arrays, _POSITIONS):
        return named[0]  # reading it says what is wrong with it
    contents = ", ".join(f"{key} {array.shape}" for key, array in list(arrays.items())[:6]) or "no arrays"
    raise FileError(path, f"it has no array of 3D joints, (frames, joints, 3). It holds {contents}.")


def _as_joints(shape: tuple[int, ...], named: int) -> tuple[int, ...] | None:
    """Returns the shape with axes for frames, joints and coordinates, or None if it cannot be that of joints.

    `named` is how many joint names the file states.
    """
    if 0 in shape:
        return None
    if len(shape) == 2 and shape[1] % 3 == 0 and shape[1] // 3 in (*BODY_COUNTS, named):
        return (shape[0], shape[1] // 3, 3)
    if len(shape) == 2 and shape[1] == 3 and shape[0] in BODY_COUNTS:
        return (1, *shape)
    return shape if len(shape) in (3, 4) and (shape[-1] in (3, 4, 5) or _joints_axis(shape)) else None


def _joints_axis(shape: tuple[int, ...]) -> int:
    """Returns the joints' axis in (frames, 3, joints) or (joints, 3, frames), and 0 for any other shape."""
    if shape[-2] != 3 or shape[-1] <= 5:
        return 0
    return -1 if shape[-1] in BODY_COUNTS else -3 if shape[-3] in BODY_COUNTS else 0


def _people(path: Path, unread: UnreadArray, named: int) -> Points:
    """Reads the array as (people, frames, joints, 3), in whatever order the file has those axes."""
    if not unread.is_numbers:
        raise FileError(path, f"it holds {unread.read().dtype} values, not numbers.")
    shape = _as_joints(unread.shape, named)
    if len(unread.shape) > 3 and unread.shape[-2:] == (3, 3) and unread.shape[-3] in (21, 22, 23, 24, 55):
        raise FileError(path, _ROTATIONS)
    if shape is None:
        if len(unread.shape) == 2 and unread.shape[1] in _PARAMETER_WIDTHS:
            raise FileError(path, _ROTATIONS)
        hint = " These look like 2D points." if unread.shape[-1:] == (2,) else ""
        raise FileError(path, f"its shape is {unread.shape}; 3D joints need (frames, joints, 3).{hint}")
    shape = (1, *shape)[-4:]
    order = {0: [0, 1, 2, 3], -1: [0, 1, 3, 2], -3: [0, 3, 1, 2]}[_joints_axis(shape)]
    if shape[order[1]] < shape[order[0]]:  # there are more frames than people
        order[:2] = order[1::-1]
    people, frames, count, values = (shape[axis] for axis in order)
    limits.check_positions(path, people * frames, count, people)
    array = unread.read().reshape(shape).transpose(order)
    joints = cleaned_joints(array[..., :3])
    joints[(joints == 0).all(axis=(2, 3))] = np.nan  # detectors write zeros where they found nobody
    if values > 3:  # a confidence
        joints[array[..., 3] <= 0] = np.nan
    return joints


def _are_2d_points(joints: Points) -> bool:
    """Returns whether these are pixels with a third value from 0 to 1, as 2D detectors write."""
    low, high = np.nanmin(joints, axis=(0, 1)), np.nanmax(joints, axis=(0, 1))
    return bool(low[2] >= 0 and 0 < high[2] < 1.5 and (high - low)[:2].min() > 20)


def _stated_names(arrays: dict[str, UnreadArray]) -> list[str]:
    for unread in _matching(arrays, _NAMES):
        if unread.dtype.kind in "US" and unread.size <= limits.JOINTS and 0 < unread.dtype.itemsize < 1000:
            encoding = (
                "utf-8" if unread.dtype.kind == "S" else "utf-32-be" if unread.dtype.str[0] == ">" else "utf-32-le"
            )
            names = unread.read().ravel()
            return [
                names[number : number + 1].tobytes().decode(encoding, "replace").rstrip("\0")
                for number in range(len(names))
            ]
    return []


def _stated_times(path: Path, arrays: dict[str, UnreadArray], frames: int) -> Series | None:
    """Returns the samples' times, from an array of times or from a rate, or None if the file has neither.

    Times outrank a rate, unless the two disagree: then the times are not in seconds.
    """
    rates = [float(array.read().item()) for array in _matching(arrays, _RATE) if array.is_numbers and array.size == 1]
    if rates and not limits.RATES[0] <= rates[0] <= limits.RATES[1]:
        raise FileError(path, f"its rate of {rates[0]:g} is not a number of frames a second.")
    for unread in _matching(arrays, _TIMES):
        if unread.dtype.kind == "f" and unread.shape == (frames,) and frames > 1:
            times = unread.read().astype(np.float64)
            if (np.abs(times) < limits.PAUSE_SECONDS).all() and (np.diff(times) > 0).all():
                step = np.median(np.diff(times))
                if (0.5 < step * rates[0] < 2) if rates else step < 1:
                    return times
    return np.arange(frames) / rates[0] if rates else None
