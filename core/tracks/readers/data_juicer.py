"""Reads and writes Data-Juicer's person tracks: a pickle for each person, with a face box and a body box per frame."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.boxes import Box, BoxTrack
from cuelens.core.tracks.pose import DEFAULT_RATE

from . import safe_pickle

# A pickled dictionary, with one of the track's keys as a whole string.
_OPENING = re.compile(rb"\x80[\x02-\x05](\x95.{8})?\}", re.DOTALL)
_KEY = re.compile(rb"[\x07\x08\x0d](\0\0\0)?xy(s|_human)?_bbox")
_SIDES = ("x1", "y1", "x2", "y2")


def recognises(path: Path) -> bool:
    """Returns whether a pickle starts as a person track does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(64)
        return bool(_OPENING.match(head) and _KEY.search(head + file.read(limits.MEGABYTE)))


def read(path: Path) -> BoxTrack:
    """Returns the person's boxes. The file states no rate, so their times assume 30 frames a second."""
    limits.check_size(path, limits.PICKLE_BYTES)
    track = safe_pickle.read_dict(path)
    if "frame" not in track or "xy_bbox" not in track:
        raise FileError(path, 'this is not a Data-Juicer person track: it has no "frame" and "xy_bbox".')
    frames = _numbers(path, "frame", track["frame"])
    if frames.ndim != 1 or not len(frames) or not ((frames >= 0) & (frames < 2**31) & (frames == frames.round())).all():
        raise FileError(path, '"frame" is not a list of frame numbers.')
    faces = _numbers(path, "xy_bbox", track["xy_bbox"])
    if faces.shape != (len(frames), 4):
        raise FileError(path, f'"xy_bbox" has the shape {faces.shape}, and {len(frames)} frames need a box each.')
    bodies = _bodies(path, track.get("xy_human_bbox"), len(frames))
    numbers, rows = np.unique(frames.astype(np.int64), return_index=True)  # joined tracks can overlap
    seen = np.isfinite(faces[rows]).all(axis=1)
    if not seen.any():
        raise FileError(path, "every box is missing.")
    return BoxTrack(numbers[seen] / DEFAULT_RATE, numbers[seen], faces[rows[seen]], bodies[rows[seen]])


def write(path: Path, frames: NDArray[np.int64], faces: Box, bodies: Box) -> None:
    sides = dict(zip(_SIDES, bodies.T.tolist(), strict=True))
    track = {"frame": frames.tolist(), "xy_bbox": faces.tolist(), "xy_human_bbox": sides}
    path.write_bytes(pickle.dumps(track, protocol=4))


def _bodies(path: Path, sides: object, count: int) -> Box:
    """Returns the body boxes, which the file keeps as a list for each side. They are NaN where it has none."""
    bodies = np.full((count, 4), np.nan)
    if isinstance(sides, dict) and sides:
        for column, side in enumerate(_SIDES):
            values = _numbers(path, f"xy_human_bbox.{side}", sides.get(side))
            if values.shape != (count,):
                raise FileError(path, f'"xy_human_bbox" has {values.size} values of {side} for {count} frames.')
            bodies[:, column] = values
    bodies[~np.isfinite(bodies).all(axis=1)] = np.nan
    return bodies


def _numbers(path: Path, key: str, value: Any) -> Box:
    """Returns a value of the pickle as an array. Raises FileError if it holds anything but numbers."""

    def is_flat(items: object) -> bool:
        return isinstance(items, list | tuple) and all(isinstance(cell, int | float | None) for cell in items)

    def is_box(row: object) -> bool:
        if isinstance(row, np.ndarray):
            return bool(row.shape == (4,))
        return isinstance(row, list | tuple) and len(row) == 4 and is_flat(row)

    # Lists are looked at first, as a small pickle can hold a vast list made of one list many times over.
    value = list(map(safe_pickle.unwrap_array, value)) if isinstance(value, list) else safe_pickle.unwrap_array(value)
    are_boxes = isinstance(value, list) and all(map(is_box, value))
    try:
        if isinstance(value, np.ndarray) or are_boxes or is_flat(value):
            with np.errstate(invalid="ignore"):
                return np.array(value, np.float64)
    except OverflowError:
        pass
    raise FileError(path, f'"{key}" does not hold numbers.')
