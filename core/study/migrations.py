"""The file format's versions, and the steps between them."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from cuelens.core.errors import FileError
from cuelens.core.folders import atomic_write

APPLICATION_ID = int.from_bytes(b"CueL", "big")

Step = Callable[[sqlite3.Connection], None]


def _create(db: sqlite3.Connection) -> None:
    # Not executescript(), which would commit the transaction that this runs in.
    statement = ""
    for line in Path(__file__).with_name("schema.sql").read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("INSERT INTO meta VALUES ('uid', ?)", (str(uuid4()),))


def _keep_tries(db: sqlite3.Connection) -> None:
    # JSON: the options' order, and whether the clip was mirrored or reversed. NULL when nothing was changed.
    db.execute("ALTER TABLE answers ADD COLUMN shown TEXT")
    # Compressed copies of the pictures that tries were given, for when the video no longer gives them.
    db.execute("CREATE TABLE pictures (digest TEXT PRIMARY KEY, data BLOB NOT NULL)")


def _keep_reviews(db: sqlite3.Connection) -> None:
    # JSON: the value that an undo goes back to. NULL where that is not known.
    db.execute("ALTER TABLE edits ADD COLUMN prior TEXT")
    # Set in an undo: the time of its author's step that it inverts.
    db.execute("ALTER TABLE edits ADD COLUMN undoes TEXT")
    db.execute("CREATE INDEX edits_by_step ON edits (author, time)")
    db.execute("CREATE INDEX supersedes_by_new ON supersedes (new)")
    (guard,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'edits_keep'").fetchone()
    db.execute("DROP TRIGGER edits_keep")
    db.execute(
        """UPDATE edits SET prior = coalesce((SELECT e.value FROM supersedes JOIN edits e ON e.uid = old
           WHERE new = edits.uid ORDER BY e.time DESC), 'null') WHERE action != 'run'"""
    )
    db.execute(guard)
    # The next three are worked out from the edits. The imported revision, while a reviewer's stands in its place:
    db.execute("ALTER TABLE questions ADD COLUMN imported INTEGER")
    db.execute("ALTER TABLE questions ADD COLUMN status TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE answers ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0")


def _keep_operations(db: sqlite3.Connection) -> None:
    # Imports and merges, as in operations.py. The last two columns are JSON.
    db.execute(
        """CREATE TABLE operations (id INTEGER PRIMARY KEY, author TEXT NOT NULL, time TEXT NOT NULL,
           words TEXT NOT NULL, undoes TEXT, files TEXT NOT NULL, counts TEXT)"""
    )
    # The rows that each changed, as in changesets.py. c0 and so on hold a row of the table `tbl`, with its key first.
    slots = ", ".join(f"c{at}" for at in range(20))
    db.execute(
        f"""CREATE TABLE changed_rows (changeset INTEGER NOT NULL, tbl TEXT NOT NULL, existed INTEGER NOT NULL,
            remains INTEGER NOT NULL DEFAULT 1, {slots})"""
    )
    db.execute("CREATE INDEX changed_rows_by_table ON changed_rows (changeset, tbl)")
    # Without foreign keys, so that an exported part can say that an edit was replaced, and not hold that edit.
    db.execute("CREATE TABLE links (old TEXT NOT NULL, new TEXT NOT NULL, PRIMARY KEY (old, new)) WITHOUT ROWID")
    db.execute("INSERT INTO links SELECT old, new FROM supersedes")
    db.execute("DROP TABLE supersedes")
    db.execute("ALTER TABLE links RENAME TO supersedes")
    db.execute("CREATE INDEX supersedes_by_new ON supersedes (new)")


# STEPS[n] takes a file from version n to n + 1. New files go through all of them too.
STEPS: tuple[Step, ...] = (_create, _keep_tries, _keep_reviews, _keep_operations)


def copy_database(db: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as copy:
        db.backup(copy)


def readable(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """For a file that cannot be written: the connection itself, or an upgraded copy in its place."""
    version = _version(db, path, False, len(STEPS))
    if version == len(STEPS):
        return db
    with closing(db):
        copy = sqlite3.connect("", isolation_level=None)  # a temporary file, deleted when it is closed
        db.backup(copy)
    for step in STEPS[version:]:
        step(copy)
    copy.execute(f"PRAGMA user_version = {len(STEPS)}")
    copy.execute("PRAGMA query_only = ON")
    return copy


def migrate(db: sqlite3.Connection, path: Path, create: bool, steps: Sequence[Step] = STEPS) -> None:
    """Brings a file to the current version, all or nothing, and keeps a copy of the old one beside it."""
    version = _version(db, path, create, len(steps))
    if version == len(steps):
        return
    if version:
        with atomic_write(path.with_name(f"{path.name}.v{version}.bak")) as backup:
            copy_database(db, backup)
    with db:
        db.execute("BEGIN IMMEDIATE")
        for step in steps[_version(db, path, create, len(steps)) :]:  # another process may have been first
            step(db)
        db.execute(f"PRAGMA user_version = {len(steps)}")


def _version(db: sqlite3.Connection, path: Path, create: bool, newest: int) -> int:
    if create and db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
        return 0
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise FileError(path, "this is not a CueLens study.")
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise FileError(
            path,
            f"a newer CueLens wrote this study (format {version}; this one reads up to {newest}). Update CueLens.",
        )
    return version
