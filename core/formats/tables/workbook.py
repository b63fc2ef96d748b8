"""Reads the cells of an xlsx workbook with openpyxl, for `loading.py`."""

import datetime
import zipfile
import zlib
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError, first_line
from cuelens.core.text_files import MAX_CELL_CHARACTERS, TOO_LONG

from .delimited import MAX_COLUMNS, CellRows
from .unpacking import REPEATED_TEXT, WORKBOOK, check_cells, check_unpacked

_MAX_ROWS = 1_048_576  # as in Excel


class HoursMinutes(str):
    """A time that the sheet shows without seconds, such as 1:02. Its author may have meant minutes and seconds."""

    __slots__ = ()


def read_sheets(path: Path) -> dict[str, CellRows]:
    """Returns each sheet's rows, by its title."""
    import openpyxl

    try:
        with path.open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                check_unpacked(path, sum(member.file_size for member in archive.infolist()), WORKBOOK)
            return _cells_of(path, openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    except (zipfile.BadZipFile, LookupError, ValueError, SyntaxError, EOFError, zlib.error, TypeError) as error:
        raise FileError(path, f"this is not a readable xlsx workbook ({first_line(error)}).") from error


def _cells_of(path: Path, worksheets: list[Any]) -> dict[str, CellRows]:
    """Reads the sheets, and stops at a limit. A small workbook can name far cells, or one long text many times."""
    sheets: dict[str, CellRows] = {}
    cell_count = characters = 0
    for sheet in worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
        rows = sheets[sheet.title] = []
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _MAX_ROWS:
                raise FileError(path, f"a sheet has more than {_MAX_ROWS:,} rows, which is the limit. Split it.")
            if not cells:
                continue
            if any(cell.value is not None for cell in reversed(cells[MAX_COLUMNS:])):
                raise FileError(
                    path, f"it has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}.", f"row {number}"
                )
            values = [_value(path, cell) for cell in cells[:MAX_COLUMNS]]
            rows.append((number, values))
            cell_count += len(cells)
            characters += sum([len(value) for value in values if isinstance(value, str)])
            check_cells(path, cell_count)
            check_unpacked(path, characters, REPEATED_TEXT)
    return sheets


def seconds_in(value: datetime.time | datetime.timedelta) -> float:
    """Returns the seconds in a cell that openpyxl gives as a time of day or as a duration."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6


def _value(path: Path, cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        if len(value) > MAX_CELL_CHARACTERS:
            raise FileError(path, TOO_LONG, f"row {cell.row}")
    elif isinstance(value, datetime.time | datetime.timedelta):
        shows_seconds = "s" in cell.number_format.lower().split("]")[-1]
        minutes, seconds = divmod(seconds_in(value), 60)
        if not (shows_seconds or seconds):
            return HoursMinutes(f"{minutes // 60:.0f}:{minutes % 60:02.0f}")
    return value
