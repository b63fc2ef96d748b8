"""Telling which study a file is without opening it as one, and following the files that it names when they move."""

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cuelens.core.records import EditTarget

from .edits import rows_of
from .study import Study

_TABLES = ("sources", "views", "tracks")


class StoredPaths(NamedTuple):
    digests: dict[Path, str]  # the SHA-256 of each imported table
    media: list[Path]
    tracks: list[Path]
    first_use: float | None  # when the first import or edit was made, in seconds since the epoch


def read_paths(study: Path) -> StoredPaths | None:
    """Reads a study of any format without upgrading it. Returns None if it cannot be read."""

    def real(stored: str) -> Path:
        return Path(os.path.normpath(study.parent / stored))

    try:
        with _read_only(study) as db:
            digests = {real(path): digest for path, digest in db.execute("SELECT path, digest FROM sources")}
            media = [real(path) for (path,) in db.execute("SELECT DISTINCT path FROM views WHERE path NOT NULL")]
            tracks = [real(path) for (path,) in db.execute("SELECT DISTINCT path FROM tracks WHERE estimator IS NULL")]
            (first,) = db.execute(
                "SELECT min(time) FROM (SELECT time FROM edits UNION ALL SELECT imported FROM sources)"
            ).fetchone()
    except sqlite3.Error:
        return None
    return StoredPaths(digests, media, tracks, datetime.fromisoformat(first).timestamp() if first else None)


def has_targets(study: Path, targets: Collection[EditTarget]) -> bool:
    """Whether a study of any format has all of these questions and runs."""
    questions = {target.key for target in targets if target.question}
    try:
        with _read_only(study) as db:
            runs = {uid for (uid,) in db.execute("SELECT uid FROM runs")}
            return questions <= rows_of(db, targets).keys() and all(
                target.run in runs for target in targets if target.run
            )
    except sqlite3.Error:
        return False


def rewrite(study: Study, moved: Callable[[Path], Path]) -> None:
    """Replaces the path of every table, video and track by the one that `moved` gives for it."""
    with study.transaction():
        for table in _TABLES:
            stored = [path for (path,) in study.db.execute(f"SELECT DISTINCT path FROM {table} WHERE path NOT NULL")]
            new = {path: study.stored_path(moved(study.real_path(path))) for path in stored}
            study.db.create_function("moved", 1, new.__getitem__)
            # In two passes, because a new path may equal another row's old one.
            study.db.execute(f"UPDATE OR IGNORE {table} SET path = '?' || moved(path) WHERE path NOT NULL")
            study.db.execute(f"UPDATE OR IGNORE {table} SET path = substr(path, 2) WHERE path LIKE '?%'")


def _read_only(study: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{study.absolute().as_uri()}?mode=ro", uri=True))
