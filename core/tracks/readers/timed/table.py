"""Holds a table of signals or spans by column, and reads its cells as numbers or as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import FileError
from cuelens.core.text import format_number, parse_number
from cuelens.core.tracks.pose import Series

from .roles import OWNERS, ColumnRoles

Rows = NDArray[np.intp]  # positions in a table

_MISSING = frozenset({"", "-", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "--undefined--"})
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.nan, "-inf": np.nan}


@dataclass(frozen=True, eq=False)
class TimedTable:
    """Columns of one length, each a pyarrow array. Tables are cached, so nothing may change their arrays."""

    path: Path
    columns: dict[str, Any]
    row_numbers: Rows  # as errors name them
    _groups: dict[tuple[str, ...], dict[tuple[str, ...], Rows]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def roles(self) -> ColumnRoles:
        """Which column holds what, by their names and their cells."""
        owners = filter(None, map(ColumnRoles(self.columns).column, OWNERS))
        numbers = {name: self.numbers(name) for name in owners if not self.is_text(name)}
        fractions = [name for name, values in numbers.items() if values is not None and (values % 1 > 0).any()]
        return ColumnRoles(self.columns, fractions)

    def error(self, cause: str, row: int) -> FileError:
        """Returns the error about the row at this position."""
        return FileError(self.path, cause, f"row {self.row_numbers[row]}")

    def take(self, rows: Rows) -> "TimedTable":
        """Returns a table of these rows only."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return TimedTable(self.path, columns, self.row_numbers[rows])

    def numbers(self, name: str) -> Series | None:
        """Returns a column with NaN where it is missing, or None if it is mostly text.

        Raises FileError at a word among numbers.
        """
        import pyarrow
        import pyarrow.compute

        column = self.columns[name]
        if pyarrow.types.is_temporal(column.type) or pyarrow.types.is_nested(column.type):
            return None
        try:
            if pyarrow.types.is_string(column.type):
                column = pyarrow.compute.utf8_trim_whitespace(column)
            values = column.cast(pyarrow.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pyarrow.ArrowException:
            return self._parsed(name)
        return np.where(np.isfinite(values), values, np.nan)

    def is_text(self, name: str) -> bool:
        """Returns whether any of a column's cells is a word."""
        try:
            return self.numbers(name) is None
        except FileError:
            return True

    def texts(self, name: str) -> list[str]:
        """Returns a column's cells as text, which is empty where they are missing."""
        codes, distinct = self.coded(name)
        return [distinct[code] for code in codes.tolist()]

    def coded(self, name: str) -> tuple[Rows, list[str]]:
        """Returns each cell's position in a list of the column's texts, and that list."""
        import pyarrow

        column = self.columns[name]
        if pyarrow.types.is_nested(column.type) or pyarrow.types.is_null(column.type):
            return np.arange(len(self)), list(map(_cell_text, column.to_pylist()))
        encoded = column.dictionary_encode(null_encoding="encode")
        codes = encoded.indices.to_numpy(zero_copy_only=False).astype(np.intp)
        return codes, list(map(_cell_text, encoded.dictionary.to_pylist()))

    def grouped(self, *names: str) -> dict[tuple[str, ...], Rows]:
        """Returns the rows by their texts in these columns, in order of first occurrence. The name "" is no column."""
        if names not in self._groups:
            columns = [self.coded(name) if name else (np.zeros(len(self), np.intp), [""]) for name in names]
            groups: dict[tuple[str, ...], Rows] = {}
            for rows in _equal_rows([codes for codes, _ in columns]):
                key = tuple(texts[codes[rows[0]]] for codes, texts in columns)
                groups[key] = np.union1d(groups[key], rows) if key in groups else rows
            self._groups[names] = groups
        return self._groups[names]

    def _parsed(self, name: str) -> Series | None:
        codes, texts = self.coded(name)
        parsed = [np.nan if is_missing(text) else _WORDS.get(text.lower(), parse_number(text)) for text in texts]
        values, is_word = np.array(parsed, np.float64)[codes], np.array([value is None for value in parsed])[codes]
        if not is_word.any():
            return values
        if is_word.sum() > np.isfinite(values).sum():
            return None
        row = int(is_word.argmax())
        raise self.error(f'{name} "{texts[codes[row]][:40]}" is not a number. Leave a missing value empty.', row)


def is_missing(text: str) -> bool:
    """Returns whether a cell among numbers says that there is none."""
    return text.lower() in _MISSING


def listed(names: Iterable[str]) -> str:
    """Returns the first few names, for an error."""
    names = list(names)
    return ", ".join(name[:40] for name in names[:8]) + (", …" if len(names) > 8 else "")


def _equal_rows(codes: Sequence[Rows]) -> list[Rows]:
    """Returns the sets of rows that agree in all of these columns, by their first row."""
    order = np.lexsort(codes)
    changes = np.any([np.diff(column[order]) != 0 for column in codes], axis=0)
    return sorted(np.split(order, np.flatnonzero(changes) + 1), key=lambda rows: rows[0]) if len(order) else []


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return format_number(cell) if np.isfinite(cell) else ""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if isinstance(cell, list):
        return ", ".join(map(_cell_text, cell))
    return "" if cell is None else str(cell).strip()
