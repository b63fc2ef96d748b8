"""Reads TRC marker files, as OpenSim, Pose2Sim and motion capture systems write them."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.text import parse_number
from cuelens.core.text_files import read_text
from cuelens.core.tracks import limits
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.skeleton import cleaned_joints

from .markers import LENGTH_UNITS, people_of
from .raw_pose import RawPose, numbers_of

_HEADING = re.compile(r'[ "]*frame ?#?[ "]*([\t;, ])[ "]*time', re.IGNORECASE)


def read(path: Path) -> RawPose:
    limits.check_size(path, limits.POSE_TEXT_BYTES)
    text = read_text(path)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t;,"')]
    heading, separator = _heading_row(path, lines)
    cells = _splitter(separator)
    # The two rows above the heading have the names and the values of the rate, the units and so on.
    stated = (
        dict(zip(*(cells(line.lower()) for _, line in lines[heading - 2 : heading]), strict=False))
        if heading > 1
        else {}
    )
    markers = [name for name in cells(lines[heading][1])[2:] if name]
    body = lines[heading + 1 :]
    if body and parse_number(cells(body[0][1])[0]) is None:
        del body[0]  # X1 Y1 Z1 ...
    if not markers or not body:
        raise FileError(path, "it holds no markers or no frames. It may be cut off.")
    limits.check_positions(path, len(body), len(markers))
    width = 2 + 3 * len(markers)
    promised = parse_number(stated.get("numframes", "")) or 0
    # Some writers are one out in their count, and some drop the tabs of missing markers at the end of a row.
    if promised > len(body) + 1 or (len(cells(body[-1][1])) < width and not text.endswith("\n")):
        raise FileError(path, f"the file is cut off, at frame {len(body)} of {promised:g}.", f"line {body[-1][0]}")
    unit = stated.get("units", "")
    if unit in ("px", "pixels"):
        raise FileError(path, "its units are pixels, so it holds 2D points. Export it in metres.")

    table = np.full((len(body), width), np.nan)
    for values, (number, line) in zip(table, body, strict=True):
        row = cells(line)
        if any(row[width:]) or (not separator and len(row) < width):
            raise FileError(path, f"it has {len(row)} values where the markers need {width}.", f"line {number}")
        values[: len(row)] = numbers_of(path, row[:width], number)
    times = _times(path, table, parse_number(stated.get("datarate", "")))
    people = people_of(times, cleaned_joints(table[:, 2:].reshape(len(table), -1, 3)), markers)
    if not people:
        raise FileError(path, "every marker is missing.")
    # Y is up by convention and Z in many labs. A body along any other axis is lying down.
    return RawPose(people, LENGTH_UNITS.get(unit, ""), ("y", "z", "-y"), has_floor=True)


def _heading_row(path: Path, lines: list[tuple[int, str]]) -> tuple[int, str]:
    """Returns the position of the row that names the markers, and the separator in it, which is "" for spaces."""
    for position, (_, line) in enumerate(lines[:30]):
        if match := _HEADING.match(line):
            return position, match[1].strip(" ")
    raise FileError(path, 'this is not a TRC file, or it is cut off: it has no "Frame#" row.')


def _splitter(separator: str) -> Callable[[str], list[str]]:
    """Returns a function that splits a row. Tabs are the rule, but spreadsheets and editors save other separators."""
    return lambda line: [cell.strip(' "') for cell in line.split(separator or None)]


def _times(path: Path, table: np.ndarray, rate: float | None) -> Series:
    """Returns the file's times, or if those do not rise, times from its frame numbers and rate."""
    frames, times = table[:, 0], table[:, 1]

    def rise(values: np.ndarray) -> bool:
        return bool((np.abs(values) < limits.SECONDS).all() and (np.diff(values) > 0).all())

    if rise(times):
        return times.copy()
    # Times rounded to fewer digits than the rate needs.
    if rate and limits.RATES[0] <= rate <= limits.RATES[1] and rise(frames):
        return np.asarray((frames - frames[0]) / rate + (times[0] if abs(times[0]) < limits.SECONDS else 0))
    raise FileError(path, "neither its times nor its frame numbers rise from row to row.")
