"""Inserts many rows at once. Python takes longer over handing SQLite a value than SQLite does over storing it."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain


def among(column: str, rows: Iterable[int] | None) -> str:
    """An SQL condition for some row ids, or for all."""
    return "1" if rows is None else f"{column} IN ({','.join(str(int(row)) for row in rows)})"


_ROWS = 200  # in one statement


def insert(db: sqlite3.Connection, table: str, columns: Mapping[str, Sequence[object]], **same: object) -> None:
    """The columns have a value for each row, and `same` one for all. A column that does not vary is treated so too."""
    if not any(columns.values()):
        return
    varying = [name for name, values in columns.items() if _varies(values)] or list(columns)[:1]
    same |= {name: values[0] for name, values in columns.items() if name not in varying}
    cells = list(chain.from_iterable(zip(*(columns[name] for name in varying), strict=True)))
    one_row, step = f"({', '.join('?' * len(varying))})", _ROWS * len(varying)
    # A failure undoes the caller's whole transaction, so SQLite need not be ready to undo a statement.
    start = f"INSERT OR FAIL INTO {table} ({', '.join([*same, *varying])}) SELECT {'?, ' * len(same)}* FROM"
    for at in range(0, len(cells), step):
        part = cells[at : at + step]
        db.execute(f"{start} (VALUES {', '.join([one_row] * (len(part) // len(varying)))})", [*same.values(), *part])


def insert_rows(db: sqlite3.Connection, table: str, names: str, rows: Sequence[Sequence[object]]) -> None:
    insert(db, table, {name: [row[at] for row in rows] for at, name in enumerate(names.split())})


def _varies(values: Sequence[object]) -> bool:
    return values[0] != values[-1] or values.count(values[0]) < len(values)
