"""A table in memory, as every reader of tables is given it, and the means to look up its columns and cells."""

import datetime
import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from cuelens.core.errors import FileError
from cuelens.core.json_files import Documents, as_dict
from cuelens.core.text import count_of, normalise_name, replace_surrogates

from .delimited import Dialect
from .json_lists import RowLists
from .settings import setting_in

_to_json = json.JSONEncoder(ensure_ascii=False).encode
_FEWEST_SOUND_ROWS = 4  # with fewer, nothing shows that a bad row is the exception
_ODD_SHARE = 0.02  # more bad cells than this show that a column is misread
_MAX_NAMED_ROWS = 5
_SEARCHED_ROWS = 1000

T = TypeVar("T")
Row = dict[str, Any]  # cells by the name of their column
CellCache = dict[Hashable, dict[Hashable, Any]]  # what cells were parsed into, by the purpose and then by the cells
IsHeader = Callable[[list[str]], bool]  # says whether a row of names is a table's header


class NotATable(FileError):
    """The file is sound, but holds something other than questions or answers."""


class BadCell(Exception):
    """A cell cannot be used. `Table.map_rows` turns this into BadRows, which names the file and the row."""


class OtherKindOfRow(BadCell):
    """A row of a JSON file lacks the keys that the others are read by."""


class BadRows(FileError):
    """Some rows cannot be read. The message is about the first. If they are few, the file is read without them."""

    def __init__(self, table: "Table", errors: Mapping[int, BadCell]) -> None:
        first = min(errors)
        super().__init__(table.path, str(errors[first]), f"{table.unit} {first}")
        self.table, self.errors = table, errors


@dataclass
class Table:
    """The rows of one file. No cell is converted: "007" and "None" stay text, and JSON's values keep their types.

    `loading.py` fills it in. Readers add to `notes`, and record the settings that they use.
    """

    path: Path
    unit: str = "row"  # what the rows' numbers count, such as "line" or "item"
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[int, Row]] = field(default_factory=list)  # each after the number that the user would look for
    notes: list[str] = field(default_factory=list)  # for the import's report
    documents: Documents = field(default_factory=list)  # of a JSON file, even one that holds no rows
    cache: CellCache = field(default_factory=dict)  # the tables of one import share it
    dialect: Dialect | None = None  # of a CSV or TSV file
    lists: RowLists | None = None  # of a JSON object that holds its rows in lists
    mapping: Mapping[str, str] = field(default_factory=dict)  # the user's, which may hold settings
    used_settings: Mapping[str, str] = field(default_factory=dict)  # those that it was read with, as a mapping
    reinterpreted_rows: frozenset[int] = frozenset()  # a cleaned file must write these anew, and not copy their text
    left_out: dict[int, BadCell] = field(default_factory=dict)  # the odd rows, by their numbers
    # For `plain.flattening`: the table that it made of this one, and what it knows of a table that it made.
    flat: "Table | None" = field(default=None, init=False, repr=False, compare=False)
    is_flat: bool = field(default=False, init=False, repr=False, compare=False)  # it needs no other
    is_reshaped: bool = False  # its rows are not those of the file
    has_bare_values: bool = False  # the file is an object such as {id: answer}, which names no columns
    outline: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the way to each column of a nested file
    origins: Mapping[int, Row] = field(default_factory=dict)  # by a row's number, the file's object for it, if known

    def setting(self, name: str) -> str:
        """Returns the value of one of the settings in `settings.py`, or an empty string if it has none."""
        return setting_in(self.used_settings, name) or setting_in(self.mapping, name)

    def use_setting(self, name: str, value: str) -> None:
        """Records how a doubt was decided, so that the study reads the file in the same way next time."""
        self.used_settings = {**self.used_settings, name: f"={value}"}

    def with_rows(self, rows: list[Row], outline: Mapping[str, tuple[str, ...]] | None = None) -> "Table":
        """Returns a reshaped table. The rows keep their numbers if there is one for each of this table's."""
        is_row_for_row = len(rows) == len(self.rows)
        numbers = [number for number, _ in self.rows] if is_row_for_row else range(1, len(rows) + 1)
        columns: Row = {}
        for row in rows:
            columns |= row
        return replace(
            self,
            unit=self.unit if is_row_for_row else "item",
            columns=list(columns),
            rows=list(zip(numbers, rows, strict=True)),
            outline={**self.outline, **(outline or {})},
            origins=(self.origins if self.is_reshaped else dict(self.rows)) if is_row_for_row else {},
            is_reshaped=True,
        )

    def sample(self, column: str) -> list[Any]:
        """Returns a few of the first filled cells of a column, and of its last."""
        ends = islice(self.rows, _SEARCHED_ROWS), islice(reversed(self.rows), _SEARCHED_ROWS)
        return [cell for rows in ends for cell in islice(filter(None, (row.get(column) for _, row in rows)), 20)]

    def error(self, number: int, cause: str) -> FileError:
        """Returns the error to raise about the row of this number."""
        return FileError(self.path, cause, f"{self.unit} {number}")

    def map_rows(self, read: Callable[[int, Row], T]) -> list[T]:
        """Returns what `read` makes of each row and its number. Any BadCell from it is raised as BadRows."""
        results, errors = [], {}
        for number, row in self.rows:
            try:
                results.append(read(number, row))
            except BadCell as error:
                errors[number] = error
        if errors:
            raise BadRows(self, errors)
        return results

    def leave_out(self, errors: Mapping[int, BadCell]) -> bool:
        """Takes odd rows out of the table, and returns True. Where there are too many to be slips, it returns False."""
        odd, rows = {**self.left_out, **errors}, [row for row in self.rows if row[0] not in errors]
        slips = sum(not isinstance(error, OtherKindOfRow) for error in odd.values())
        if len(rows) < max(_FEWEST_SOUND_ROWS, len(odd)) or slips > max(1, _ODD_SHARE * len(rows)):
            return False
        is_new, self.rows, self.left_out = len(odd) > len(self.left_out), rows, odd
        return is_new

    def left_out_notes(self) -> list[str]:
        """Returns the report's sentences on the odd rows."""
        numbers = sorted(self.left_out)
        notes = [f"{self.unit} {number} was left out: {self.left_out[number]}" for number in numbers[:_MAX_NAMED_ROWS]]
        if rest := numbers[_MAX_NAMED_ROWS:]:
            notes.append(f"{count_of(len(rest), f'more {self.unit}')} left out, from {self.unit} {rest[0]} on.")
        return notes

    @property
    def top_object(self) -> dict[str, Any]:
        """The object that makes up the whole of a JSON file. It is empty for any other file."""
        return as_dict(self.documents[0][1]) if len(self.documents) == 1 else {}


class Header:
    """Looks up a table's columns by names in snake case, however the file spells them."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = {normalise_name(name): name for name in reversed(list(columns))}

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def has(self, *names: str) -> bool:
        """Returns whether the table has all of these columns."""
        return all(name in self._columns for name in names)

    def columns(self, *names: str) -> list[str]:
        """Returns those of these columns that the table has, as it spells them."""
        return [self._columns[name] for name in names if name in self._columns]

    def column(self, *names: str) -> str:
        """Returns the first of these columns that the table has, as it spells it, or an empty string."""
        return next(iter(self.columns(*names)), "")

    def others(self, *used: str) -> list[str]:
        """Returns all columns but these, as the table spells them."""
        return [column for name, column in reversed(self._columns.items()) if name not in used]

    def value(self, row: Row, *names: str) -> Any:
        """Returns the cell of the first of these columns that the row fills, or None."""
        for name in names:
            if name in self._columns and (value := row.get(self._columns[name])) not in (None, ""):
                return value
        return None

    def text(self, row: Row, *names: str) -> str:
        """Returns `value` as trimmed text."""
        return cell_text(self.value(row, *names)).strip()

    def required_text(self, row: Row, *names: str) -> str:
        """Returns `text`, and raises BadCell if that is empty."""
        if text := self.text(row, *names):
            return text
        raise BadCell(f"its {names[0].replace('_', ' ')} is empty. Fill it in, or remove the row.")


def cell_text(value: Any) -> str:
    """Returns a cell of any type as its author would have typed it."""
    if isinstance(value, str):
        return replace_surrogates(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, list | dict):
        return replace_surrogates(_to_json(value))
    return str(value)


def fields_of(row: Row, columns: Iterable[str]) -> dict[str, str]:
    """Returns a row's filled cells in these columns, as the fields of a question or an answer."""
    return {replace_surrogates(name): text for name in columns if (text := cell_text(row.get(name)).strip())}
