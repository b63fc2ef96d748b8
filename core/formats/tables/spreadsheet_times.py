"""Mends times that a spreadsheet may have turned from minutes and seconds into hours and minutes.

Whoever types 1:02 for 62 s gets a cell that holds one hour and two minutes, which is saved in CSV as 1:02:00.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.text import parse_time

from .settings import map_choice
from .table import Row, Table, cell_text
from .workbook import HoursMinutes, seconds_in

_WHOLE_MINUTES = re.compile(r"(\d{1,3}):([0-5]\d):00(?: ?([AP])M)?", re.IGNORECASE)
# A spreadsheet that had made hours of the minutes would have left none of these forms.
_UNTOUCHED = re.compile(r"\d+:\d\d:(?!00)\d\d|\d+:\d\d|\d\d:\d\d:00[.,]\d+")


class DoubtfulRow(NamedTuple):
    """A row's videos, and its start and end in seconds under each of the two readings."""

    videos: tuple[str, ...]
    as_hours: tuple[float | None, float | None]
    as_minutes: tuple[float | None, float | None]


class TimesInDoubt(InDoubt):
    """The table does not show how its times are meant. The importer may still tell from the videos of `rows`."""

    def __init__(self, table: Table, number: int, minutes: int, rows: Sequence[DoubtfulRow]) -> None:
        typed = _as_typed(minutes)
        question = (
            f"The time {typed}:00 in {table.unit} {number} may have been typed as {typed}, "
            "which a spreadsheet takes for hours and minutes."
        )
        choices = [
            map_choice("times", "=m:s", f"It is {minutes:,} s, and the others likewise.", "Minutes and seconds"),
            map_choice("times", "=h:m:s", f"It is {60 * minutes:,} s, and the others likewise.", "Hours and minutes"),
        ]
        super().__init__(table.path, question, choices)
        self.rows = rows


def mend_times(table: Table, start: str, end: str, videos_of: Callable[[Row], tuple[str, ...]]) -> None:
    """Rewrites the doubtful cells of the columns `start` and `end` as they were meant, or raises `TimesInDoubt`."""
    doubtful = _doubtful_cells(table, [name for name in (start, end) if name])
    if not doubtful:
        return

    def seconds(index: int, column: str, seconds_per_unit: int) -> float | None:
        if (index, column) in doubtful:
            return seconds_per_unit * doubtful[index, column]
        return parse_time(cell_text(table.rows[index][1].get(column)))

    indexes = sorted({index for index, _ in doubtful})
    rows = [
        DoubtfulRow(
            videos_of(table.rows[index][1]),
            as_hours=(seconds(index, start, 60), seconds(index, end, 60)),
            as_minutes=(seconds(index, start, 1), seconds(index, end, 1)),
        )
        for index in indexes
    ]
    unit = _only_possible_unit(rows) or table.setting("times")
    example = doubtful.get((indexes[0], start)) or doubtful[indexes[0], end]
    if not unit:
        raise TimesInDoubt(table, table.rows[indexes[0]][0], example, rows)
    table.use_setting("times", unit)
    table.rows = list(table.rows)  # the mapping dialog reads the same rows again under other mappings
    for (index, column), minutes in doubtful.items():
        number, row = table.rows[index]
        meant = _as_typed(minutes) if unit == "m:s" else f"{_as_typed(minutes)}:00"
        table.rows[index] = number, row | {column: meant}
    if unit == "m:s":
        table.notes.append(f"times such as {_as_typed(example)}:00 were read as minutes and seconds: {example:,} s.")
        table.reinterpreted_rows |= {table.rows[index][0] for index in indexes}


def _doubtful_cells(table: Table, columns: list[str]) -> dict[tuple[int, str], int]:
    """Returns the minutes in each cell that a spreadsheet may have changed, by its row's index and its column."""
    cells = [(index, name, row.get(name)) for name in columns for index, (_, row) in enumerate(table.rows)]
    doubtful = {(index, name): minutes for index, name, cell in cells if (minutes := _whole_minutes(cell))}
    if doubtful and any(_is_untouched(cell) for _, _, cell in cells):
        # Excel saves 1:02 as it was typed, and still makes 25:30:00 of 25:30.
        return {
            (index, name): minutes
            for (index, name), minutes in doubtful.items()
            if minutes >= 24 * 60 or isinstance(table.rows[index][1][name], HoursMinutes)
        }
    return doubtful


def _only_possible_unit(rows: Sequence[DoubtfulRow]) -> str:
    """Returns the reading under which no interval ends before it starts, if that holds for only one of the two."""
    hours_fit = all(_is_in_order(*row.as_hours) for row in rows)
    minutes_fit = all(_is_in_order(*row.as_minutes) for row in rows)
    if hours_fit == minutes_fit:
        return ""
    return "h:m:s" if hours_fit else "m:s"


def _whole_minutes(cell: Any) -> int:
    """Returns the minutes in a time that has hours and no seconds, and 0 for any other cell."""
    if isinstance(cell, datetime.time | datetime.timedelta):
        minutes, seconds = divmod(seconds_in(cell), 60)
        return 0 if seconds else int(minutes)
    if not isinstance(cell, str) or ":" not in cell:
        return 0
    match = _WHOLE_MINUTES.fullmatch(f"{cell}:00" if isinstance(cell, HoursMinutes) else cell.strip())
    if match is None:
        return 0
    hours = int(match[1])
    if match[3]:
        hours = hours % 12 + (12 if match[3] in "Pp" else 0)
    return 60 * hours + int(match[2])


def _is_untouched(cell: Any) -> bool:
    if isinstance(cell, datetime.time | datetime.timedelta):
        return seconds_in(cell) % 60 != 0 and seconds_in(cell) % 1 == 0
    return type(cell) is str and _UNTOUCHED.fullmatch(cell.strip()) is not None


def _is_in_order(start: float | None, end: float | None) -> bool:
    return start is None or end is None or start <= end


def _as_typed(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"
