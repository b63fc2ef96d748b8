"""Takes a table that a script holds in memory, such as a DataFrame, as if it had been saved and loaded again.

Its cells become the plain values that JSON has, and whatever stands for a missing value becomes None. pandas is never
imported here: a script that has a DataFrame has imported it already.
"""

import dataclasses
import datetime
import decimal
import enum
import math
import os
import sys
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.text import normalise_name, replace_surrogates

from .delimited import MAX_COLUMNS
from .loading import restore_whole_ids
from .table import Row, Table
from .totals import ID_COLUMN

_FORMS = "Give a DataFrame, a list of dicts, or a dict of columns."
_DEEPEST = 32  # lists and dicts within a cell


def columns_of(source: object) -> dict[str, list[Any]]:
    """Returns the cells of a DataFrame, a list of dicts or a dict of columns, by column. See `table_of`."""
    table = table_of(source, Path())
    return {name: [row.get(name) for _, row in table.rows] for name in table.columns}


def table_of(source: object, path: Path) -> Table:
    """Returns a copy of a table, which messages will call by `path`. Raises CueLensError if it is no sound table.

    It takes the tables of pandas, polars and pyarrow, a dict of columns, and any sequence of dicts, named tuples or
    dataclasses. The named levels of a DataFrame's index are columns too.
    """
    if (columns := _given_columns(source)) is None:
        table = Table(path, "item", rows=list(enumerate(_given_rows(source), 1)))
        table.columns = list(dict.fromkeys(name for _, row in table.rows for name in row))
    else:
        table = Table(path, columns=_checked_names(name for name, _ in columns))
        cells = [_plain_column(name, values) for name, (_, values) in zip(table.columns, columns, strict=True)]
        if len(lengths := dict(zip(map(len, cells), table.columns, strict=True))) > 1:
            sizes = " and ".join(f'"{name}" has {length:,}' for length, name in list(lengths.items())[:2])
            raise CueLensError(f"The table's columns differ in length: {sizes}.")
        rows = (dict(zip(table.columns, row, strict=True)) for row in zip(*cells, strict=True))
        table.rows = list(enumerate(rows, 1))
    table.documents = [(1, [row for _, row in table.rows])]  # so that questions are looked for inside its cells too
    if len(table.columns) > MAX_COLUMNS:
        raise CueLensError(f"The table has {len(table.columns):,} columns, and the limit is {MAX_COLUMNS:,}.")
    restore_whole_ids(table)
    return table


def _given_columns(source: Any) -> list[tuple[Any, Any]] | None:
    """Returns the name and the values of each column, or None if the table is not given by its columns."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame | pandas.Series):
        return _frame_columns(source if source.ndim == 2 else source.to_frame())
    if isinstance(source, np.ndarray) and source.dtype.names:
        return [(name, source[name]) for name in source.dtype.names]
    if hasattr(source, "to_pydict"):  # pyarrow
        return list(zip(source.column_names, (column.to_pylist() for column in source.columns), strict=True))
    if hasattr(source, "get_columns"):  # polars
        return [(column.name, column.to_list()) for column in source.get_columns()]
    if not isinstance(source, Mapping):
        return None
    for name, values in source.items():
        if isinstance(values, str | bytes | Mapping) or not (
            isinstance(values, Sized) and getattr(values, "ndim", 1) > 0
        ):
            raise CueLensError(f'"{name}" is no column of values. {_FORMS} One row goes in a list: [row].')
    return list(source.items())


def _frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    columns = list(frame.items())
    levels = [(name, frame.index.get_level_values(place)) for place, name in enumerate(frame.index.names)]

    def is_also_a_column(name: Any, level: Any) -> bool:
        return any(name == other and level.equals(type(level)(values)) for other, values in columns)

    return [(name, level) for name, level in levels if name is not None and not is_also_a_column(name, level)] + columns


def _given_rows(source: Any) -> Iterable[Row]:
    if isinstance(source, str | bytes | os.PathLike):
        raise CueLensError(f"This is a text or a file's name, and not a table. {_FORMS} import_files takes files.")
    if not isinstance(source, Iterable):
        raise CueLensError(f"{type(source).__name__} is not a table. {_FORMS}")
    names_for: dict[tuple[Any, ...], list[str]] = {}
    for number, given in enumerate(source, 1):
        row = given._asdict() if hasattr(given, "_asdict") else given
        if dataclasses.is_dataclass(row) and not isinstance(row, type):
            row = {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
        if not (hasattr(row, "keys") and hasattr(row, "items")):
            raise CueLensError(f"Item {number} of the table is of the type {type(row).__name__}, not a dict. {_FORMS}")
        if (keys := tuple(row.keys())) not in names_for:
            names_for[keys] = _checked_names(keys)
        cells = zip(names_for[keys], row.items(), strict=True)
        yield {name: _plain_cell(value, name, number) for name, (_, value) in cells}


def _checked_names(given: Iterable[Any]) -> list[str]:
    """Returns the columns' names as text. The parts of a name of several levels are joined by underscores."""
    parts = (name if isinstance(name, tuple) else (name,) for name in given)
    names = [replace_surrogates("_".join(filter(None, map(str, levels))).strip()) for levels in parts]
    for name, count in Counter(names).items():
        if count > 1:
            raise CueLensError(f'Two columns of the table are called "{name}". Rename one.')
    return names


def _plain_column(name: str, values: Any) -> list[Any]:
    dtype = getattr(values, "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)
    if getattr(dtype, "kind", "") == "f" and getattr(values, "ndim", 1) == 1:
        is_array = isinstance(values, np.ndarray)
        return _plain_floats(name, values if is_array else values.to_numpy(dtype, na_value=np.nan))
    cells = values.tolist() if hasattr(values, "to_numpy") and hasattr(values, "tolist") else values
    return [cell if type(cell) is str else _plain_cell(cell, name, number) for number, cell in enumerate(cells, 1)]


def _plain_floats(name: str, values: Any) -> list[Any]:
    """pandas makes floats of whole numbers once one is missing, so a column of only whole ones gets them back."""
    present = values[~np.isnan(values)]
    is_whole = np.isfinite(present).all() and not (present % 1).any()
    if is_whole and (np.abs(present) < 2.0 ** (np.finfo(values.dtype).nmant + 1)).all():
        return [None if math.isnan(value) else int(value) for value in values.tolist()]
    if is_whole and ID_COLUMN.fullmatch(normalise_name(name)):
        raise CueLensError(
            f'The ids in "{name}" have become floats, which cannot hold all their digits. Keep them as text, as '
            f'read_csv(..., dtype={{"{name}": str}}) does.'
        )
    return [None if math.isnan(value) else value for value in _as_doubles(values).tolist()]


def _as_doubles(values: Any) -> Any:
    """A 32-bit 0.9 becomes 0.9, as it is printed, and not 0.8999999762."""
    return values if values.dtype == np.float64 else values.astype(str).astype(np.float64)


def _plain_cell(value: Any, column: str, number: int) -> Any:
    try:
        return _plain(value, _DEEPEST)
    except TypeError as error:
        raise CueLensError(
            f'Row {number} of the table has {error} under "{column}". A cell holds text, a number, a truth value, a '
            "time, or a list or dict of those. Convert the column, or leave it out."
        ) from None


def _plain(value: Any, depth: int) -> Any:
    """Raises TypeError, with the words for it, at a value that no file could hold."""
    if value is None or type(value) in (str, int, bool):
        return value
    if not depth:
        raise TypeError("too many levels of lists")
    if isinstance(value, np.generic | np.ndarray):
        return _plain(_from_numpy(value), depth - 1)
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, enum.Enum):
        return _plain(value.value, depth - 1)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, depth - 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((_plain(item, depth - 1) for item in value), key=str)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return None if value.is_nan() else str(value)
    is_of_pandas = pandas and isinstance(value, pandas.Interval | pandas.Period)
    if is_of_pandas or isinstance(value, str | os.PathLike | uuid.UUID):
        return str(value)
    if hasattr(value, "tolist"):  # a tensor, or a Series
        is_single = str(getattr(value, "dtype", "")) == "torch.float32"
        return _plain(np.array(value.tolist(), np.float32) if is_single else value.tolist(), depth - 1)
    raise TypeError(f"a value of the type {type(value).__name__}")


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind == "f":
        return _as_doubles(value).tolist()
    if value.dtype.kind in "mM":  # in nanoseconds, these would become bare numbers
        return value.astype(f"{value.dtype.kind}8[us]").tolist()
    return value.tolist()
