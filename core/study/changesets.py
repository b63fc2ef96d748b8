"""Records the rows that a block of work changes, as they were before it, so that they can be put back.

`operations` keeps one such changeset for each import and merge. Temporary triggers copy the rows into the table
`changed_rows` while the work goes on. Its columns c0, c1 and so on, the "slots", hold a row of any table, key first.
`existed` says whether the row was there before the work, and `remains` whether it is there afterwards.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

# Outcomes are worked out again. Pictures, added files, rubrics, measurements and evidence say what they are of, so a
# spare row does no harm.
_UNWATCHED = (
    "meta",
    "outcomes",
    "input_checks",
    "pictures",
    "added_files",
    "measurements",
    "evidence",
    "operations",
    "changed_rows",
)
# An import adds millions of these to its new runs. They go with their run, so they need no rows of their own.
_OF_RUNS = ("answers", "verdicts")


class _WatchedTable(NamedTuple):
    """A table whose changes are recorded. Its methods return pieces of SQL."""

    name: str
    columns: list[str]  # those of its primary key first
    key_size: int

    def names(self, prefix: str = "", *, key: bool = False) -> str:
        """Returns its columns, or only those of its key."""
        return ", ".join(f'{prefix}"{name}"' for name in self.columns[: self.key_size if key else None])

    def slots(self, prefix: str = "", *, key: bool = False) -> str:
        """Returns the slots that hold its columns, or only its key."""
        return ", ".join(f"{prefix}c{at}" for at in range(self.key_size if key else len(self.columns)))

    def changed_in(self, changeset: int) -> str:
        """Returns what follows FROM in a query for its rows in a changeset."""
        return f"changed_rows WHERE changeset = {changeset:d} AND tbl = '{self.name}'"

    def has_row(self, *, key: bool) -> str:
        """Returns a condition on a row of `changed_rows`: the table has a row with its key, or an equal row."""
        same = f"({self.names('t.', key=key)}) IS ({self.slots(key=key)})"
        return f"EXISTS (SELECT 1 FROM main.{self.name} t WHERE {same})"


@contextmanager
def recording(db: sqlite3.Connection, changeset: int) -> Iterator[None]:
    """Records what the block changes as the changeset with this number. Use it inside a transaction."""
    tables = _tables(db)
    (last_run,) = db.execute("SELECT coalesce(max(id), 0) FROM runs").fetchone()
    triggers = {
        f"record_{table.name}_{event}": body
        for table in tables
        for event, body in _triggers(table, changeset, last_run).items()
    }
    db.execute("PRAGMA recursive_triggers = ON")  # else the rows that a REPLACE deletes would be missed
    try:
        for name, body in triggers.items():
            db.execute(f"CREATE TEMP TRIGGER {name} {body}")
        yield
    finally:
        for name in triggers:
            db.execute(f"DROP TRIGGER IF EXISTS temp.{name}")
        db.execute("PRAGMA recursive_triggers = OFF")
    for table in tables:
        _keep_net_change(db, table, changeset)


def changed_tables(db: sqlite3.Connection, changeset: int) -> set[tuple[str, bool]]:
    """Returns each table's name, with true if rows that it had were changed and with false if it gained rows."""
    rows = db.execute("SELECT DISTINCT tbl, existed FROM changed_rows WHERE changeset = ?", (changeset,))
    return {(name, bool(existed)) for name, existed in rows}


def added(table: str, changeset: int) -> str:
    """Returns an SQL query for the keys of the rows that were added to a table with a key of one column."""
    return f"SELECT c0 FROM changed_rows WHERE changeset = {changeset:d} AND tbl = '{table}' AND NOT existed"


def deleted(table: str, changeset: int) -> str:
    """Returns an SQL query for the keys of the rows that were deleted from a table with a key of one column."""
    return f"SELECT c0 FROM changed_rows WHERE changeset = {changeset:d} AND tbl = '{table}' AND NOT remains"


def former_rows(db: sqlite3.Connection, changeset: int, table: str, columns: str, where: str = "1") -> list[Any]:
    """Returns some columns of the rows that were changed or deleted, as they were before."""
    (watched,) = (watched for watched in _tables(db) if watched.name == table)
    slots = ", ".join(f"c{watched.columns.index(column)}" for column in columns.split(", "))
    return db.execute(f"SELECT {slots} FROM {watched.changed_in(changeset)} AND existed AND {where}").fetchall()


def slot_of(db: sqlite3.Connection, table: str, column: str) -> str:
    """Returns the column of `changed_rows` that holds this column of a table."""
    return next(f"c{known.columns.index(column)}" for known in _tables(db) if known.name == table)


def restore(db: sqlite3.Connection, changeset: int) -> None:
    """Puts the rows back as they were. Raises IntegrityError if a later row has taken the place of one."""
    db.execute("PRAGMA defer_foreign_keys = ON")
    for name in _OF_RUNS:
        db.execute(f"DELETE FROM {name} WHERE run IN ({added('runs', changeset)})")
    (guard,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'edits_stay'").fetchone()
    db.execute("DROP TRIGGER edits_stay")
    for table in _tables(db):
        rows = table.changed_in(changeset)
        keys = f"SELECT {table.slots(key=True)} FROM {rows} AND remains"
        db.execute(f"DELETE FROM {table.name} WHERE ({table.names(key=True)}) IN ({keys})")
        db.execute(f"INSERT INTO {table.name} ({table.names()}) SELECT {table.slots()} FROM {rows} AND existed")
    db.execute(guard)


def forget(db: sqlite3.Connection, changeset: int, keep: Sequence[str] = ()) -> None:
    """Deletes a changeset, except for the former rows of the tables in `keep`. It cannot be restored afterwards."""
    of_deleted_run = f"tbl IN ('answers', 'verdicts') AND c0 IN ({deleted('runs', changeset)})"
    is_kept = f"existed AND tbl IN ({', '.join('?' * len(keep))}) AND NOT ({of_deleted_run})" if keep else "0"
    db.execute(f"DELETE FROM changed_rows WHERE changeset = ? AND NOT ({is_kept})", (changeset, *keep))


def _tables(db: sqlite3.Connection) -> list[_WatchedTable]:
    tables = []
    for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        if name not in _UNWATCHED and name.isidentifier() and not name.startswith("sqlite_"):
            columns = db.execute("SELECT name, pk FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid", (name,))
            names, places = zip(*columns, strict=True)
            tables.append(_WatchedTable(name, list(names), max(places)))
    return [table for table in tables if table.key_size]


def _triggers(table: _WatchedTable, changeset: int, last_run: int) -> dict[str, str]:
    """Returns, by event, the triggers that copy a table's rows. Of an added row they copy only the key."""

    def copy(row: str, existed: bool) -> str:
        slots, values = table.slots(key=not existed), table.names(f"{row}.", key=not existed)
        return f"""INSERT INTO changed_rows (changeset, tbl, existed, {slots})
                   VALUES ({changeset:d}, '{table.name}', {existed:d}, {values});"""

    of_old_run = f"WHEN new.run <= {last_run:d}" if table.name in _OF_RUNS else ""
    differs = f"({table.names('old.')}) IS NOT ({table.names('new.')})"
    return {
        "insert": f"AFTER INSERT ON main.{table.name} {of_old_run} BEGIN {copy('new', False)} END",
        "update": f"AFTER UPDATE ON main.{table.name} WHEN {differs} BEGIN {copy('old', True)}{copy('new', False)} END",
        "delete": f"AFTER DELETE ON main.{table.name} BEGIN {copy('old', True)} END",
    }


def _keep_net_change(db: sqlite3.Connection, table: _WatchedTable, changeset: int) -> None:
    """Keeps the first state of each row, and only if the row ended up otherwise."""
    rows = table.changed_in(changeset)
    if table.name in _OF_RUNS:
        db.execute(f"DELETE FROM {rows} AND c0 IN ({added('runs', changeset)})")
    db.execute(f"DELETE FROM {rows} AND rowid NOT IN (SELECT min(rowid) FROM {rows} GROUP BY {table.slots(key=True)})")
    db.execute(f"DELETE FROM {rows} AND iif(existed, {table.has_row(key=False)}, NOT {table.has_row(key=True)})")
    gone = f"SELECT rowid FROM {rows} AND existed AND NOT {table.has_row(key=True)}"
    db.execute(f"UPDATE changed_rows SET remains = 0 WHERE rowid IN ({gone})")
