"""A table in memory, as every reader of tables is given it, and the means to look up its columns and cells."""

import datetime
import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from cuelens.core.errors import FileError
from cuelens.core.json_files import Documents, as_dict
from cuelens.core.text import normalise_name, replace_surrogates

from .delimited import Dialect
from .json_lists import RowLists
from .settings import setting_in

_to_json = json.JSONEncoder(ensure_ascii=False).encode

T = TypeVar("T")
Row = dict[str, Any]  # cells by the name of their column
CellCache = dict[Hashable, dict[Hashable, Any]]  # what cells were parsed into, by the purpose and then by the cells
IsHeader = Callable[[list[str]], bool]  # says whether a row of names is a table's header


class NotATable(FileError):
    """The file is sound, but holds something other than questions or answers."""


class BadCell(Exception):
    """A cell cannot be used. `Table.map_rows` turns this into a FileError that names the file and the row."""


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

    def setting(self, name: str) -> str:
        """Returns the value of one of the settings in `settings.py`, or an empty string if it has none."""
        return setting_in(self.used_settings, name) or setting_in(self.mapping, name)

    def use_setting(self, name: str, value: str) -> None:
        """Records how a doubt was decided, so that the study reads the file in the same way next time."""
        self.used_settings = {**self.used_settings, name: f"={value}"}

    def error(self, number: int, cause: str) -> FileError:
        """Returns the error to raise about the row of this number."""
        return FileError(self.path, cause, f"{self.unit} {number}")

    def map_rows(self, read: Callable[[int, Row], T]) -> list[T]:
        """Returns what `read` makes of each row and its number. A BadCell from it is raised as a FileError."""
        results = []
        for number, row in self.rows:
            try:
                results.append(read(number, row))
            except BadCell as error:
                raise self.error(number, str(error)) from None
        return results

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
