"""Data-Juicer's person tracks: a pickle for each person, with a face box and a body box per frame."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.boxes import Box, BoxTrack
from cuelens.core.tracks.pose import DEFAULT_RATE

from . import safe_pickle

# A pickled dictionary, with one of the track's keys as a whole string.
_OPENING = re.compile(rb"\x80[\x02-\x05](\x95.{8})?\}", re.DOTALL)
_KEY = re.compile(rb"[\x07\x08\x0d](\0\0\0)?xy(s|_human)?_bbox")


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(64)
        return bool(_OPENING.match(head) and _KEY.search(head + file.read(limits.MEGABYTE)))


def read(path: Path) -> BoxTrack:
    """The file states no rate, so its times assume 30 frames a second."""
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


def _bodies(path: Path, sides: object, count: int) -> Box:
    bodies = np.full((count, 4), np.nan)
    if isinstance(sides, dict) and sides:
        for column, side in enumerate(("x1", "y1", "x2", "y2")):
            values = _numbers(path, f"xy_human_bbox.{side}", sides.get(side))
            if values.shape != (count,):
                raise FileError(path, f'"xy_human_bbox" has {values.size} values of {side} for {count} frames.')
            bodies[:, column] = values
    bodies[~np.isfinite(bodies).all(axis=1)] = np.nan
    return bodies


def _numbers(path: Path, key: str, value: Any) -> Box:
    def flat(items: object) -> bool:
        return isinstance(items, list | tuple) and all(x is None or isinstance(x, int | float) for x in items)

    def is_box(row: object) -> bool:
        if isinstance(row, np.ndarray):
            return bool(row.shape == (4,))
        return isinstance(row, list | tuple) and len(row) == 4 and flat(row)

    # Lists are looked at first, as a small pickle can hold a vast list made of one list many times over.
    value = list(map(safe_pickle.unwrap_array, value)) if isinstance(value, list) else safe_pickle.unwrap_array(value)
    boxes = isinstance(value, list) and all(map(is_box, value))
    try:
        if isinstance(value, np.ndarray) or boxes or flat(value):
            with np.errstate(invalid="ignore"):
                return np.array(value, np.float64)
    except OverflowError:
        pass
    raise FileError(path, f'"{key}" does not hold numbers.')
