"""Times that a spreadsheet may have turned from minutes and seconds into hours and minutes.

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
# A spreadsheet that had made hours of the minutes would have left neither of these.
_UNTOUCHED = re.compile(r"\d+:\d\d:(?!00)\d\d|\d+:\d\d|\d\d:\d\d:00[.,]\d+")


class DoubtfulRow(NamedTuple):
    videos: tuple[str, ...]
    as_hours: tuple[float | None, float | None]  # its start and end, in seconds
    as_minutes: tuple[float | None, float | None]


class TimesInDoubt(InDoubt):
    """The lengths of the rows' videos may settle it."""

    def __init__(self, table: Table, number: int, minutes: int, rows: Sequence[DoubtfulRow]) -> None:
        typed = _as_minutes(minutes)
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


def settle_times(table: Table, start: str, end: str, videos_of: Callable[[Row], tuple[str, ...]]) -> None:
    """Rewrites the doubtful cells of these two columns as they were meant, or raises `TimesInDoubt`."""
    columns = [name for name in (start, end) if name]
    cells = [(at, name, row.get(name)) for name in columns for at, (_, row) in enumerate(table.rows)]
    doubtful = {(at, name): minutes for at, name, cell in cells if (minutes := _whole_minutes(cell))}
    if doubtful and any(_is_untouched(cell) for _, _, cell in cells):
        # Excel saves 1:02 as it was typed, and still makes 25:30:00 of 25:30.
        doubtful = {
            (at, name): minutes
            for (at, name), minutes in doubtful.items()
            if minutes >= 24 * 60 or isinstance(table.rows[at][1][name], HoursMinutes)
        }
    if not doubtful:
        return

    def interval(at: int, scale: int) -> tuple[float | None, float | None]:
        first, last = (
            scale * doubtful[at, name] if (at, name) in doubtful else parse_time(cell_text(table.rows[at][1].get(name)))
            for name in (start, end)
        )
        return first, last

    places = sorted({at for at, _ in doubtful})
    rows = [DoubtfulRow(videos_of(table.rows[at][1]), interval(at, 60), interval(at, 1)) for at in places]
    in_order = {
        "h:m:s": all(_is_in_order(*row.as_hours) for row in rows),
        "m:s": all(_is_in_order(*row.as_minutes) for row in rows),
    }
    possible = [unit for unit, is_possible in in_order.items() if is_possible]
    unit = possible[0] if len(possible) == 1 else table.setting("times")
    at = places[0]
    minutes = doubtful.get((at, start)) or doubtful[at, end]
    if not unit:
        raise TimesInDoubt(table, table.rows[at][0], minutes, rows)
    table.settle("times", unit)
    if unit == "m:s":
        table.notes.append(f"times such as {_as_minutes(minutes)}:00 were read as minutes and seconds: {minutes:,} s.")
    table.rows = list(table.rows)  # the mapping dialog reads the same rows again under other mappings
    for (at, name), minutes in doubtful.items():
        number, row = table.rows[at]
        meant = _as_minutes(minutes) + (":00" if unit == "h:m:s" else "")
        table.rows[at] = number, row | {name: meant}
    if unit == "m:s":
        table.rewritten = table.rewritten | {table.rows[at][0] for at in places}


def _whole_minutes(cell: Any) -> int:
    """Returns the minutes in a time that has hours and no seconds, and 0 for any other cell."""
    if isinstance(cell, datetime.time | datetime.timedelta):
        minutes, seconds = divmod(seconds_in(cell), 60)
        return 0 if seconds else int(minutes)
    if not isinstance(cell, str) or ":" not in cell:
        return 0
    found = _WHOLE_MINUTES.fullmatch(f"{cell}:00" if isinstance(cell, HoursMinutes) else cell.strip())
    if found is None:
        return 0
    hours = int(found[1])
    if found[3]:
        hours = hours % 12 + (12 if found[3] in "Pp" else 0)
    return 60 * hours + int(found[2])


def _is_untouched(cell: Any) -> bool:
    if isinstance(cell, datetime.time | datetime.timedelta):
        return seconds_in(cell) % 60 != 0 and seconds_in(cell) % 1 == 0
    return type(cell) is str and _UNTOUCHED.fullmatch(cell.strip()) is not None


def _is_in_order(start: float | None, end: float | None) -> bool:
    return start is None or end is None or start <= end


def _as_minutes(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"
