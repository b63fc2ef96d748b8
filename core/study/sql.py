"""Helpers with which the repositories build their SQL."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

_ROWS_PER_STATEMENT = 200


def among(column: str, rows: Iterable[int] | None) -> str:
    """Returns an SQL condition that the column holds one of these row ids. With None it is always true."""
    return "1" if rows is None else f"{column} IN ({','.join(str(int(row)) for row in rows)})"


def insert(db: sqlite3.Connection, table: str, columns: Mapping[str, Sequence[object]], **constants: object) -> None:
    """Inserts many rows at once. Each of `columns` has a value for every row, and each of `constants` one for all.

    Python takes longer to hand SQLite a value than SQLite takes to store it. So a column that turns out not to vary is
    handed over only once for each statement, as the constants are.
    """
    if not any(columns.values()):
        return
    varying = [name for name, values in columns.items() if _varies(values)] or list(columns)[:1]
    constants |= {name: values[0] for name, values in columns.items() if name not in varying}
    cells = list(chain.from_iterable(zip(*(columns[name] for name in varying), strict=True)))
    # SQLite calls the columns of VALUES column1, column2 and so on.
    selected = ["?" for _ in constants] + [f"column{number}" for number in range(1, len(varying) + 1)]
    # With OR FAIL, SQLite need not be ready to undo one statement. A failure undoes the caller's whole transaction.
    head = f"INSERT OR FAIL INTO {table} ({', '.join([*constants, *varying])}) SELECT {', '.join(selected)}"
    row_placeholders, step = f"({', '.join('?' * len(varying))})", _ROWS_PER_STATEMENT * len(varying)
    for start in range(0, len(cells), step):
        batch = cells[start : start + step]
        placeholders = ", ".join([row_placeholders] * (len(batch) // len(varying)))
        db.execute(f"{head} FROM (VALUES {placeholders})", [*constants.values(), *batch])


def insert_rows(db: sqlite3.Connection, table: str, names: str, rows: Sequence[Sequence[object]]) -> None:
    """Inserts many rows at once. `names` has the columns' names, with spaces between them."""
    insert(db, table, {name: [row[position] for row in rows] for position, name in enumerate(names.split())})


def _varies(values: Sequence[object]) -> bool:
    return values[0] != values[-1] or values.count(values[0]) < len(values)
