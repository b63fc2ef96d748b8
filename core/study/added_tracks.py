"""Keeps inside the study the files of tracks that were added from memory, since they may exist nowhere else.

Such a track's stored path starts with `PREFIX`, and is the same in every copy of the study. Readers need real files,
so `real_path` unpacks each into the cache folder when it is first needed.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

from cuelens.core.disk_cache import cache_subfolder
from cuelens.core.folders import atomic_write

from . import changesets

PREFIX = "cuelens:added/"
IS_ADDED = f"path GLOB '{PREFIX}*'"  # a condition on a row of the table of tracks
_FOLDER = "cuelens-added-tracks"


def unpacked_path(name: str) -> Path:
    """Returns where the file of this name lies once it is unpacked."""
    return cache_subfolder(_FOLDER) / name


def stored_path(path: Path) -> str | None:
    """Returns the stored path for one that `real_path` gave, and None for any other."""
    return PREFIX + path.name if path.parent.name == _FOLDER else None


def real_path(db: sqlite3.Connection, stored: str) -> Path:
    """Returns the unpacked file. If that cannot be written, reading the track says that it is missing."""
    path = unpacked_path(Path(stored).name)
    with suppress(OSError):
        if not path.exists() and (
            row := db.execute("SELECT data FROM added_files WHERE path = ?", (stored,)).fetchone()
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as partial:
                partial.write_bytes(row[0])
    return path


def store(db: sqlite3.Connection, name: str, data: bytes) -> None:
    """Keeps a file's contents. A track that is attached at `unpacked_path(name)` then has them."""
    db.execute("INSERT OR IGNORE INTO added_files (path, data) VALUES (?, ?)", (PREFIX + name, data))


def remove(db: sqlite3.Connection, clip: int, path: Path) -> None:
    """Takes an added track off its clip. Its contents stay for as long as that can be undone."""
    db.execute("DELETE FROM tracks WHERE clip = ? AND path = ?", (clip, stored_path(path)))


def copy_missing(db: sqlite3.Connection, other: sqlite3.Connection) -> None:
    """Copies from another study the contents of the added tracks that were merged from it."""
    lacking = f"SELECT DISTINCT path FROM tracks WHERE {IS_ADDED} AND path NOT IN (SELECT path FROM added_files)"
    for (stored,) in db.execute(lacking).fetchall():
        found = other.execute("SELECT path, data FROM added_files WHERE path = ?", (stored,))
        db.executemany("INSERT INTO added_files (path, data) VALUES (?, ?)", found)


def drop_unused(db: sqlite3.Connection) -> None:
    """Deletes the contents that no track has, and that no undo or redo can bring back."""
    unused = db.execute(
        f"""DELETE FROM added_files WHERE path NOT IN (SELECT path FROM tracks) AND path NOT IN (
                SELECT {changesets.slot_of(db, "tracks", "path")} FROM changed_rows
                WHERE changeset IN (SELECT id FROM operations WHERE counts NOT NULL) AND tbl = 'tracks'
            ) RETURNING path"""
    ).fetchall()
    for (stored,) in unused:
        with suppress(OSError):
            unpacked_path(Path(stored).name).unlink()
