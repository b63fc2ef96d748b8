"""Settles times that may be minutes or hours by the lengths of their videos."""

from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.spreadsheet_times import TimesInDoubt

from .file_search import FileFinder

_MOST_VIDEOS = 20
_SLACK = 1.5  # people round an end up, well past the end of a short clip


def read_with_clips(
    read: Callable[[Mapping[str, str]], list[Contents]], mapping: Mapping[str, str], finder: FileFinder
) -> list[Contents]:
    """Reads a table. Doubtful times are minutes and seconds if only then they lie within their videos."""
    try:
        return read(mapping)
    except TimesInDoubt as doubt:
        if not _are_minutes(doubt, finder):
            raise
    return read({**mapping, "times": "=m:s"})


def _are_minutes(doubt: TimesInDoubt, finder: FileFinder) -> bool:
    finder.expect((named, "", str(doubt.path)) for row in doubt.rows for named in row.videos)
    latest = sorted((row for row in doubt.rows if row.videos), key=lambda row: -max(t or 0 for t in row.as_hours))
    found = ((row, path) for row in latest if (path := finder.find(row.videos[0], doubt.path.parent)))
    is_shown = False
    for row, path in islice(found, _MOST_VIDEOS):
        if length := _length(path):
            if not _fits(*row.as_minutes, length):
                return False
            is_shown = is_shown or not _fits(*row.as_hours, length)
    return is_shown


def _fits(start: float | None, end: float | None, length: float) -> bool:
    return (start or 0) < length and (end or 0) <= _SLACK * length + 1


def _length(path: Path) -> float | None:
    """Takes the container's word for it where it can, since indexing a long video takes seconds."""
    from cuelens.core.media.container import open_container  # PyAV is slow to load
    from cuelens.core.media.recording import RecordingCache

    try:
        with open_container(path) as container:
            stated = container.duration
        return stated / 1e6 if stated else RecordingCache().open(path).duration
    except FileError:
        return None
