"""Makes signals of a table with a row for each moment. It has a column for each signal, or one that names them."""

import re
from dataclasses import replace

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.text import format_number
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Signal

from .clock import RowTimes, TableOptions, read_times, row_for_each_frame
from .roles import ColumnRoles, name_and_unit, plain_name
from .table import Rows, TimedTable, listed

_MOST_MAIN = 64  # names in one table. Further ones are details
_MOST_SIGNALS = 50_000
_NUMBERED = re.compile(r"\d+$")
_UNNAMED = re.compile(r"(?:values?|arr_0|0)(_\d+)?")


def read(table: TimedTable, options: TableOptions) -> tuple[list[Signal], RowTimes]:
    """Returns the signals. A table without times is taken to have a row for each frame."""
    roles = table.roles
    if roles.limits and not (roles.clock and roles.clock not in roles.limits):
        raise FileError(table.path, "it has starts and ends, so it holds spans and no signals.")
    if not len(table):
        raise FileError(table.path, "it has no rows.")
    name_column = long_name_column(table, roles)
    columns = number_columns(table, roles)
    if not columns:
        raise FileError(table.path, f"it has no column of numbers beside its times, only {listed(table.columns)}.")
    times = _times(table, roles, options)
    groups = table.grouped(roles.column("person"), roles.column("run"), name_column)
    if len(groups) * len(columns) > _MOST_SIGNALS:
        raise FileError(table.path, f"it would make over {_MOST_SIGNALS:,} signals, which is the limit. Split it.")
    units = table.texts(roles.column("unit")) if roles.column("unit") and (name_column or len(columns) == 1) else None
    signals = []
    for (person, run, long_name), rows in groups.items():
        rows = in_order(table, times.seconds[0], rows, list(columns.values()))
        seconds = times.seconds[0][rows]
        for column, values in columns.items():
            name, unit = name_and_unit(column)
            if long_name:
                name = long_name if len(columns) == 1 else f"{long_name} {name}"
            elif options.name and (match := _UNNAMED.fullmatch(name)):
                name = options.name + (match[1] or "")
            unit = units[rows[0]] if units else unit
            signals.append(Signal(name, seconds, values[rows], person, unit, run, timed=times.timed))
    return _with_details_marked(signals), times


def long_name_column(table: TimedTable, roles: ColumnRoles) -> str:
    """Returns the column that says which signal a row is of, or "" if the table has a column for each."""
    column = roles.column("signal")
    has_value = any(plain_name(name) == "value" for name in roles.names)
    return column if column and (has_value or table.is_text(column)) else ""


def number_columns(table: TimedTable, roles: ColumnRoles) -> dict[str, Series]:
    """Returns the columns that hold signals. Those that are empty or hold words are left out."""
    names = roles.others("unit", *(["signal"] if long_name_column(table, roles) else []))
    columns = {name: table.numbers(name) for name in names}
    return {name: values for name, values in columns.items() if values is not None and not np.isnan(values).all()}


def in_order(table: TimedTable, seconds: Series, rows: Rows, columns: list[Series]) -> Rows:
    """Returns one signal's rows by time, without exact repeats. Raises FileError if two at one time differ."""
    rows = rows[np.argsort(seconds[rows], kind="stable")]
    repeats = np.flatnonzero(np.diff(seconds[rows]) == 0)
    for values in columns if len(repeats) else ():
        earlier, later = values[rows[repeats]], values[rows[repeats + 1]]
        if (differs := (earlier != later) & ~(np.isnan(earlier) & np.isnan(later))).any():
            first, second = rows[repeats[differs.argmax()] :][:2]
            cause = f"its time, {format_number(round(seconds[first], 3))} s, is that of row {table.row_numbers[first]}."
            raise table.error(f"{cause} Tell them apart by a column called person, run, clip or signal.", second)
    return np.delete(rows, repeats + 1)


def _times(table: TimedTable, roles: ColumnRoles, options: TableOptions) -> RowTimes:
    """Of a time and a frame, the time counts, unless it is rounded so that several frames share one."""
    if roles.clock is None:
        return row_for_each_frame(table, options)
    frame = roles.time_column("time", frames=True)
    is_coarse = frame and len(table.columns[roles.clock.name].unique()) < len(table.columns[frame.name].unique())
    return read_times(table, [frame if frame and is_coarse else roles.clock], options)


def _with_details_marked(signals: list[Signal]) -> list[Signal]:
    """In a table of very many names, those that end in a number are details, and so are all but the first others."""
    names = list(dict.fromkeys(signal.name for signal in signals))
    if len(names) <= _MOST_MAIN:
        return signals
    main = set([name for name in names if not _NUMBERED.search(name)][:_MOST_MAIN])
    return [replace(signal, is_detail=signal.name not in main) for signal in signals]
