"""Makes signals of the tables that OpenFace and py-feat write: a row for each face in each frame.

OpenFace counts frames from 1, and fills a frame in which it lost the face with zeros or stale values. py-feat counts
from 0, and its only time is rounded to whole seconds.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Signal

from .clock import RowTimes, TableOptions, read_times
from .roles import FRAMES, SECONDS, TimeColumn
from .signal_tables import in_order
from .table import Rows, TimedTable

OPENFACE, PY_FEAT = "OpenFace", "py-feat"

_BOX = ("FaceRectX", "FaceRectY", "FaceRectWidth", "FaceRectHeight")
_FRAME = TimeColumn("frame", FRAMES)
# Identity_1 and so on are a face's embedding, by which it could be recognised elsewhere.
_NO_SIGNAL = re.compile(
    r"|frame(\.1)?|face_id|timestamp|success|input|approx_time|Identity(_\d+)?|Frame(Height|Width)|Unnamed: \d+"
)
# The signals that are no details, in the order in which they are listed.
_MAIN = [
    re.compile(pattern)
    for pattern in (
        r"happiness|sadness|anger|fear|surprise|disgust|neutral",
        r"AU12(_r)?",
        r"AU\d\d(_r)?",
        r"pose_R[xyz]|Pitch|Roll|Yaw|gaze_angle(_[xy])?",
    )
]
_OPENFACE_UNITS = {r"pose_R.|gaze_angle_.": "rad", r"pose_T.|(eye_lmk_)?[XYZ]_\d+": "mm", r"(eye_lmk_)?[xy]_\d+": "px"}
_MOST_FILLED = 8  # faces that each get a sample in every frame
_SAME_LENGTH = 0.1  # the share by which the timestamps may differ from the video's frame times, if they are its frames


def program_of(names: Collection[str]) -> str:
    """Returns the program that wrote a table with these columns, or ""."""
    if all(name in names for name in ("frame", "timestamp", "confidence", "success")):
        return OPENFACE
    return PY_FEAT if all(name in names for name in ("frame", *_BOX)) else ""


def read(table: TimedTable, options: TableOptions) -> tuple[list[Signal], RowTimes]:
    """Returns each face's signals, with NaN in the frames in which it was not found."""
    if not len(table):
        raise FileError(table.path, "it has no rows.")
    is_openface = program_of(table.columns) == OPENFACE
    times = _openface_times(table, options) if is_openface else read_times(table, [_FRAME], _from_frame(0, options))
    seconds = times.seconds[0]
    is_found = _numbers(table, "success" if is_openface else "FaceRectWidth") > 0
    faces = _faces(table, seconds, is_found, "face_id" if is_openface else "Identity")
    names = sorted((name for name in table.columns if not _NO_SIGNAL.fullmatch(name)), key=_rank)
    columns = {name: values for name in names if (values := table.numbers(name)) is not None}
    every_frame, signals = np.unique(seconds), []
    for person, rows in faces.items():
        rows = in_order(table, seconds, rows, list(columns.values()))
        own_times = every_frame if len(faces) <= _MOST_FILLED else seconds[rows]
        places = np.searchsorted(own_times, seconds[rows])
        for name, values in columns.items():
            filled = np.full(len(own_times), np.nan)
            filled[places] = values[rows]
            unit, is_detail = _openface_unit(name) if is_openface else "", _rank(name) == len(_MAIN)
            signals.append(Signal(name, own_times, filled, person, unit, is_detail=is_detail, timed=times.timed))
    return signals, times


def _from_frame(first_frame: int, options: TableOptions) -> TableOptions:
    return options if options.first_frame is not None else replace(options, first_frame=first_frame)


def _openface_times(table: TimedTable, options: TableOptions) -> RowTimes:
    """Its timestamps assume an even rate, so the video's own frame times are better, if it was run on that video."""
    stamps = read_times(table, [TimeColumn("timestamp", SECONDS)], options)
    is_stamped = bool(stamps.seconds[0].any())  # for a folder of pictures, every timestamp is 0
    if is_stamped and options.frame_times is None and not options.rate:
        return stamps
    try:
        frames = read_times(table, [_FRAME], _from_frame(int(_numbers(table, "frame").min() >= 1), options))
    except FileError:
        if not is_stamped:
            raise
        return stamps
    last = stamps.seconds[0].max()
    is_other_video = is_stamped and not options.rate and abs(frames.seconds[0].max() - last) > _SAME_LENGTH * last
    return stamps if is_other_video else frames


def _faces(table: TimedTable, seconds: Series, is_found: np.ndarray, id_column: str) -> dict[str, Rows]:
    """Returns the rows in which each face was found. A lone face has no name."""
    groups = table.grouped(id_column if id_column in table.columns else "")
    faces = {person: rows[is_found[rows]] for (person,), rows in groups.items() if is_found[rows].any()}
    is_doubled = any(len(np.unique(seconds[rows])) < len(rows) for rows in faces.values())
    if is_doubled and _BOX[0] in table.columns:
        faces = _followed_by_box(table, seconds, np.flatnonzero(is_found))
    return faces if len(faces) > 1 else {"": np.flatnonzero(is_found)}


def _followed_by_box(table: TimedTable, seconds: Series, found: Rows) -> dict[str, Rows]:
    """py-feat lists a frame's faces in no fixed order. Each continues the face that was last seen nearest to it."""
    from scipy.optimize import linear_sum_assignment

    left, top, width, height = (np.nan_to_num(_numbers(table, name)) for name in _BOX)
    centres = np.column_stack([left + width / 2, top + height / 2])
    found = found[np.argsort(seconds[found], kind="stable")]
    faces: list[list[int]] = []
    for rows in np.split(found, np.flatnonzero(np.diff(seconds[found])) + 1):
        last = centres[[face[-1] for face in faces]]
        distances = np.linalg.norm(centres[rows, None] - last, axis=2) / width[rows, None]  # in widths of the face
        matches = dict(zip(*linear_sum_assignment(np.minimum(distances, 1)), strict=True))
        for position in np.argsort(left[rows]):
            if position in matches and distances[position, matches[position]] < 1:
                faces[matches[position]].append(rows[position])
            else:
                faces.append([rows[position]])
    return {str(number): np.array(rows) for number, rows in enumerate(faces)}


def _numbers(table: TimedTable, name: str) -> Series:
    values = table.numbers(name)
    if values is None:
        raise FileError(table.path, f"its column {name} holds no numbers.")
    return values


def _rank(name: str) -> int:
    return next((rank for rank, pattern in enumerate(_MAIN) if pattern.fullmatch(name)), len(_MAIN))


def _openface_unit(name: str) -> str:
    return next((unit for pattern, unit in _OPENFACE_UNITS.items() if re.fullmatch(pattern, name)), "")
