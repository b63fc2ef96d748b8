"""Turns a table's times or frame numbers into seconds. A unit that is in doubt is an error, and never a guess."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.text import format_number, parse_time
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import DEFAULT_RATE, Series

from .roles import FRAMES, MILLISECONDS, SECONDS, UNITS, TimeColumn
from .table import TimedTable, is_missing

TIME_UNITS = (*UNITS, FRAMES)

_LOST_FRAMES = 3  # decoders disagree by this many about the length of one video
_DATES = (9e8, 4e9)  # seconds since 1970 that are a date, from 1998 to 2096
_LONGEST = 1e7  # seconds
_FAR_LONGER = 3.0  # times the video's length
_FRAME_MILLISECONDS = (1000 / 60, 1000 / 30, 1000 / 25, 1000 / 24)


@dataclass(frozen=True)
class TableOptions:
    """What is known about a table of signals or spans beyond what it says itself."""

    frame_times: Series | None = None  # of its video
    rate: float | None = None  # frames or rows a second, in place of the video's
    time_unit: str | None = None  # one of TIME_UNITS, for a column whose name states none
    first_frame: int | None = None  # the number of the video's first frame
    recording: str | None = None  # the clip to read from a table of several
    name: str = ""  # for a signal or a tier that has only a name such as "value" or "label"

    @property
    def video_length(self) -> float | None:
        return None if self.frame_times is None else float(_frame_edges(self.frame_times)[-1])


class UnitInDoubt(FileError):
    """A table's times do not look like seconds, and the name of their column does not say what they are."""

    def __init__(self, path: Path, column: str, reason: str) -> None:
        self.question = f'The column "{column}" {reason}. What does it count?'
        super().__init__(
            path,
            f'the column "{column}" {reason}, so it may not count seconds. '
            f"Call it {column}_s, {column}_ms or {column}_frame, or choose the track's time unit.",
        )


class RowTimes(NamedTuple):
    """When a table's rows are."""

    seconds: list[Series]  # for each column that was asked for
    is_by_frame: bool = False
    is_dated: bool = False  # they were dates, and now count from the earliest
    timed: bool = True  # false if they assume 30 frames a second


def read_times(table: TimedTable, columns: Sequence[TimeColumn], options: TableOptions) -> RowTimes:
    """Returns columns that are on one clock, such as a start and an end, in seconds."""
    read = [_cells(table, column.name) for column in columns]
    stated = next((column.unit for column in columns if column.unit), options.time_unit)
    is_plain = all(is_number for _, is_number in read)
    if not stated and is_plain:
        stated = _unstated_unit(table, columns[0].name, np.concatenate([values for values, _ in read]), options)
    if stated == FRAMES and is_plain:
        return _of_frames(table, columns[0].name, [values for values, _ in read], options)
    seconds = [
        values * UNITS.get(column.unit or stated or SECONDS, 1.0) if is_number else values
        for column, (values, is_number) in zip(columns, read, strict=True)
    ]
    earliest = min((float(values.min()) for values in seconds if len(values)), default=0.0)
    is_dated = _DATES[0] < earliest < _DATES[1]
    seconds = [np.round(values - earliest, 6) if is_dated else np.round(values, 9) for values in seconds]
    for column, values in zip(columns, seconds, strict=True):
        if (is_far := np.abs(values) > _LONGEST).any():
            raise table.error(f"{column.name} is no time in a recording. Check its unit.", int(is_far.argmax()))
    return RowTimes(seconds, is_dated=is_dated)


def is_dated(table: TimedTable) -> bool:
    """Returns whether a table's times are dates, which do not say when its video starts."""
    roles = table.roles
    column = roles.limits[0] if roles.limits else roles.clock
    return column is not None and read_times(table, [column], TableOptions()).is_dated


def row_for_each_frame(table: TimedTable, options: TableOptions) -> RowTimes:
    """Returns the times of a table that states none. It must have as many rows as its video has frames, or a rate."""
    frame_count = None if options.frame_times is None or options.rate else len(options.frame_times)
    if frame_count is not None and abs(len(table) - frame_count) > min(_LOST_FRAMES, frame_count // 10):
        cause = f"it has {len(table):,} rows and no times, and the video has {frame_count:,} frames."
        raise FileError(table.path, f"{cause} Add a column called time or frame, or give the track's rate.")
    return _of_frames(table, FRAMES, [np.arange(len(table), dtype=np.float64)], options, first_frame=0)


def _cells(table: TimedTable, name: str) -> tuple[Series, bool]:
    """Returns a column's plain numbers and True, or its seconds and False if it has clock times or dates."""
    import pyarrow

    column = table.columns[name]
    if pyarrow.types.is_duration(column.type) or pyarrow.types.is_timestamp(column.type):
        ticks = column.cast(pyarrow.int64()).to_numpy(zero_copy_only=False)
        values, is_number = ticks / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit], False
    elif not table.is_text(name):
        values, is_number = table.numbers(name), True
    else:
        codes, texts = table.coded(name)
        values, is_number = np.array(list(map(_seconds_in, texts)), np.float64)[codes], False
    assert values is not None
    if (is_bad := np.isnan(values)).any():
        row = int(is_bad.argmax())
        cell = table.texts(name)[row]
        cause = f"it has no {name}." if is_missing(cell) else f'{name} "{cell[:40]}" is not a time.'
        raise table.error(f"{cause} Use seconds (62.5) or mm:ss (01:02.5).", row)
    return values, is_number


def _seconds_in(text: str) -> float | None:
    """Reads mm:ss, a date, or a length of time as pandas writes it."""
    seconds = parse_time(text.removeprefix("0 days "))
    if seconds is not None or ":" not in text:
        return seconds
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _unstated_unit(table: TimedTable, name: str, values: Series, options: TableOptions) -> str:
    """Returns seconds, or the unit in which the numbers are dates. Raises UnitInDoubt if they look like neither."""
    distinct, length = np.unique(values), options.video_length
    if not len(distinct):
        return SECONDS
    for unit in (SECONDS, MILLISECONDS, "microseconds", "nanoseconds"):
        if _DATES[0] < distinct[0] * UNITS[unit] < _DATES[1]:
            return unit
    last = format_number(round(distinct[-1], 3))
    step = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 0.0
    is_coarse = step >= 4 or bool((distinct % 1 == 0).all())
    if length is not None and is_coarse and distinct[-1] > _FAR_LONGER * length + 2:
        raise UnitInDoubt(table.path, name, f"runs to {last}, and the video lasts {length:.1f} s")
    is_regular = len(distinct) > 3 and np.ptp(np.diff(distinct)) <= 2
    if length is None and is_regular and any(abs(step - usual) < 0.7 for usual in _FRAME_MILLISECONDS):
        raise UnitInDoubt(table.path, name, f"rises by {step:.4g}, as a video's frames do in milliseconds")
    if distinct[-1] > _LONGEST:
        raise UnitInDoubt(table.path, name, f"runs to {last}")
    return SECONDS


def _of_frames(
    table: TimedTable, name: str, columns: list[Series], options: TableOptions, first_frame: int | None = None
) -> RowTimes:
    """Frames count from 0, unless the options say otherwise or they run from 1 to the video's number of frames."""
    if options.rate and not limits.RATES[0] <= options.rate <= limits.RATES[1]:
        raise FileError(table.path, f'its rate cannot be "{options.rate}". Give the frames a second.')
    for frames in columns:
        if (is_bad := (frames % 1 != 0) | (frames < 0) | (frames > limits.SECONDS)).any():
            row = int(is_bad.argmax())
            raise table.error(f"{format_number(frames[row])} is not the number of a frame.", row)
    video = None if options.rate else options.frame_times
    first_frame = options.first_frame if first_frame is None else first_frame
    if first_frame is None:
        lowest, highest = columns[0].min(initial=np.inf), columns[0].max(initial=0)
        first_frame = int(video is not None and lowest >= 1 and highest == len(video))
    columns = [frames - first_frame for frames in columns]
    if video is None:
        rate = options.rate or DEFAULT_RATE
        return RowTimes([frames / rate for frames in columns], is_by_frame=True, timed=bool(options.rate))
    if (last := max(frames.max(initial=0) for frames in columns)) > len(video) + _LOST_FRAMES:
        cause = f"its {name} runs to {last + first_frame:,.0f}, and the video has {len(video):,} frames."
        raise FileError(table.path, f"{cause} If they are another video's, give the track's rate.")
    edges = _frame_edges(video)
    beyond = [(frames - np.clip(frames, 0, len(video))) * (edges[-1] - edges[-2]) for frames in columns]
    inside = [edges[np.clip(frames, 0, len(video)).astype(np.intp)] for frames in columns]
    return RowTimes([times + more for times, more in zip(inside, beyond, strict=True)], is_by_frame=True)


def _frame_edges(frame_times: Series) -> Series:
    """Returns the frames' times, and then the time at which the last one ends."""
    step = frame_times[-1] - frame_times[-2] if len(frame_times) > 1 else 1 / DEFAULT_RATE
    return np.append(frame_times, frame_times[-1] + step)
