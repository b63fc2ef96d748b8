"""Creates study files from schema.sql, and upgrades those of older formats.

A file's format is its `user_version`. A step that has been released never changes: add another to `STEPS`, and make
the same change in schema.sql.
"""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from cuelens.core.errors import FileError
from cuelens.core.folders import atomic_write

from .kind_upgrade import upgrade_kinds

APPLICATION_ID = int.from_bytes(b"CueL", "big")

Migration = Callable[[sqlite3.Connection], None]


def _create(db: sqlite3.Connection) -> None:
    # This does not use executescript(), which would commit the transaction that it runs in.
    statement = ""
    for line in Path(__file__).with_name("schema.sql").read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("INSERT INTO meta (key, value) VALUES ('uid', ?)", (str(uuid4()),))


def _add_tries(db: sqlite3.Connection) -> None:
    """Format 2 keeps how each try was shown, and its pictures."""
    db.execute("ALTER TABLE answers ADD COLUMN shown TEXT")
    db.execute("CREATE TABLE pictures (digest TEXT PRIMARY KEY, data BLOB NOT NULL)")


def _add_undo(db: sqlite3.Connection) -> None:
    """Format 3 keeps what undoing an edit needs, and the columns that follow reviewers' edits."""
    db.execute("ALTER TABLE edits ADD COLUMN prior TEXT")
    db.execute("ALTER TABLE edits ADD COLUMN undoes TEXT")
    db.execute("CREATE INDEX edits_by_step ON edits (author, time)")
    db.execute("CREATE INDEX supersedes_by_new ON supersedes (new)")
    (append_only_trigger,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'edits_keep'").fetchone()
    db.execute("DROP TRIGGER edits_keep")
    db.execute(
        """UPDATE edits SET prior = coalesce((SELECT e.value FROM supersedes JOIN edits e ON e.uid = old
           WHERE new = edits.uid ORDER BY e.time DESC), 'null') WHERE action != 'run'"""
    )
    db.execute(append_only_trigger)
    db.execute("ALTER TABLE questions ADD COLUMN imported INTEGER")
    db.execute("ALTER TABLE questions ADD COLUMN status TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE answers ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0")


def _add_operations(db: sqlite3.Connection) -> None:
    """Format 4 keeps measurements, evidence and what undoes imports, and takes the foreign keys off `supersedes`.

    It also has more kinds of answer.
    """
    db.execute("ALTER TABLE verdicts ADD COLUMN unsure INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE verdicts ADD COLUMN top_mark REAL")
    db.execute(
        """CREATE TABLE operations (id INTEGER PRIMARY KEY, author TEXT NOT NULL, time TEXT NOT NULL,
           words TEXT NOT NULL, undoes TEXT, files TEXT NOT NULL, counts TEXT)"""
    )
    value_columns = ", ".join(f"c{number}" for number in range(20))
    db.execute(
        f"""CREATE TABLE changed_rows (changeset INTEGER NOT NULL, tbl TEXT NOT NULL, existed INTEGER NOT NULL,
            remains INTEGER NOT NULL DEFAULT 1, {value_columns})"""
    )
    db.execute("CREATE INDEX changed_rows_by_table ON changed_rows (changeset, tbl)")
    db.execute("CREATE TABLE links (old TEXT NOT NULL, new TEXT NOT NULL, PRIMARY KEY (old, new)) WITHOUT ROWID")
    db.execute("INSERT INTO links (old, new) SELECT old, new FROM supersedes")
    db.execute("DROP TABLE supersedes")
    db.execute("ALTER TABLE links RENAME TO supersedes")
    db.execute("CREATE INDEX supersedes_by_new ON supersedes (new)")
    db.execute(
        """CREATE TABLE input_checks (question INTEGER NOT NULL, asked TEXT NOT NULL, fingerprint TEXT NOT NULL,
           has_changed INTEGER NOT NULL, PRIMARY KEY (question, asked)) WITHOUT ROWID"""
    )
    db.execute("CREATE INDEX answers_given_here ON answers (question) WHERE source IS NULL")
    db.execute(
        """CREATE TABLE measurements (id INTEGER PRIMARY KEY, subject TEXT NOT NULL, measure TEXT NOT NULL,
           version INTEGER NOT NULL, fingerprint TEXT NOT NULL, fields TEXT NOT NULL, problem TEXT NOT NULL,
           UNIQUE (subject, measure))"""
    )
    db.execute(
        """CREATE TABLE evidence (id INTEGER PRIMARY KEY, dataset TEXT NOT NULL, question TEXT NOT NULL,
           kind TEXT NOT NULL, basis TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (dataset, question, kind, basis))"""
    )
    db.execute(
        """CREATE TABLE follow_ups (id INTEGER PRIMARY KEY, dataset TEXT NOT NULL, question TEXT NOT NULL,
           run TEXT NOT NULL, reply TEXT NOT NULL, record TEXT NOT NULL)"""
    )
    db.execute("CREATE INDEX follow_ups_by_question ON follow_ups (dataset, question)")
    db.execute("DROP INDEX edits_by_target")
    db.execute("CREATE INDEX edits_by_target ON edits (dataset, question, action, name)")
    db.execute("CREATE TABLE added_files (path TEXT PRIMARY KEY, data BLOB NOT NULL)")
    upgrade_kinds(db)


# STEPS[n] takes a file from format n to n + 1, so the current format is len(STEPS). The first step is the exception:
# it takes an empty file straight to the current format.
STEPS: tuple[Migration, ...] = (_create, _add_tries, _add_undo, _add_operations)


def copy_database(db: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as copy:
        db.backup(copy)


def upgraded_for_reading(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """Returns a connection in the current format to a file that cannot be written.

    For an older file, `db` is closed, and the result is a read-only, temporary copy that has been upgraded.
    """
    version = _format_of(db, path, False, len(STEPS))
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


def migrate(db: sqlite3.Connection, path: Path, create: bool, steps: Sequence[Migration] = STEPS) -> None:
    """Brings a file to the current format, all or nothing, and keeps a copy of the old one beside it.

    With `create`, an empty file becomes a new study. Raises FileError if the file is no study, or has a newer format.
    """
    version = _format_of(db, path, create, len(steps))
    if version == len(steps):
        return
    if version:
        with atomic_write(path.with_name(f"{path.name}.v{version}.bak")) as backup:
            copy_database(db, backup)
    with db:
        db.execute("BEGIN IMMEDIATE")
        version = _format_of(db, path, create, len(steps))  # another process may have been first
        for step in steps[version:] if version else steps[:1]:
            step(db)
        db.execute(f"PRAGMA user_version = {len(steps)}")


def _format_of(db: sqlite3.Connection, path: Path, create: bool, newest: int) -> int:
    """Returns 0 for an empty file that is to become a study."""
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
