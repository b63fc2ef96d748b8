"""Inserts many rows at once. Python takes longer over handing SQLite a value than SQLite does over storing it."""

import sqlite3
from collections.abc import Mapping, Sequence
from itertools import chain

_ROWS = 200  # in one statement


def insert(db: sqlite3.Connection, table: str, columns: Mapping[str, Sequence[object]]) -> None:
    """The columns have a value for each row. One that is the same all the way down is handed over once."""
    count = len(next(iter(columns.values())))
    if not count:
        return
    same = {name: values[0] for name, values in columns.items() if values.count(values[0]) == count > 1}
    varying = [name for name in columns if name not in same] or [same.popitem()[0]]
    cells = list(chain.from_iterable(zip(*(columns[name] for name in varying), strict=True)))
    one_row, step = f"({', '.join('?' * len(varying))})", _ROWS * len(varying)
    start = f"INSERT INTO {table} ({', '.join([*same, *varying])}) SELECT {'?, ' * len(same)}* FROM"
    for at in range(0, len(cells), step):
        part = cells[at : at + step]
        db.execute(f"{start} (VALUES {', '.join([one_row] * (len(part) // len(varying)))})", [*same.values(), *part])


def insert_rows(db: sqlite3.Connection, table: str, names: str, rows: Sequence[Sequence[object]]) -> None:
    insert(db, table, {name: [row[at] for row in rows] for at, name in enumerate(names.split())})
