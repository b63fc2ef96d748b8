"""Lists and rewrites the paths of the tables, videos and tracks that a study names.

`read_paths` and `has_targets` look into a file without opening it as a `Study`, which would upgrade it. They serve to
tell which of several studies belongs to a folder, or to some unsaved edits.
"""

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cuelens.core.records import EditTarget

from .added_tracks import IS_ADDED
from .edits import rows_of
from .study import Study

_TABLES_WITH_PATHS = ("sources", "views", "tracks")


class StoredPaths(NamedTuple):
    """The files that a study names, as absolute paths."""

    digests: dict[Path, str]  # the SHA-256 of each imported table
    media: list[Path]
    tracks: list[Path]
    first_use: float | None  # when the first import or edit was made, in seconds since the epoch


def read_paths(study: Path) -> StoredPaths | None:
    """Returns the files that a study of any format names, or None if it cannot be read."""

    def real_path(stored: str) -> Path:
        return Path(os.path.normpath(study.parent / stored))

    recorded = f"SELECT DISTINCT path FROM tracks WHERE estimator IS NULL AND NOT {IS_ADDED}"
    try:
        with _read_only(study) as db:
            digests = {real_path(path): digest for path, digest in db.execute("SELECT path, digest FROM sources")}
            media = [real_path(path) for (path,) in db.execute("SELECT DISTINCT path FROM views WHERE path NOT NULL")]
            tracks = [real_path(path) for (path,) in db.execute(recorded)]
            (first_time,) = db.execute(
                "SELECT min(time) FROM (SELECT time FROM edits UNION ALL SELECT imported FROM sources)"
            ).fetchone()
    except sqlite3.Error:
        return None
    return StoredPaths(digests, media, tracks, datetime.fromisoformat(first_time).timestamp() if first_time else None)


def has_targets(study: Path, targets: Collection[EditTarget]) -> bool:
    """Returns whether a study of any format has all of these questions and runs."""
    questions = {target.key for target in targets if target.question}
    try:
        with _read_only(study) as db:
            runs = {uid for (uid,) in db.execute("SELECT uid FROM runs")}
            return questions <= rows_of(db, targets).keys() and all(
                target.run in runs for target in targets if target.run
            )
    except sqlite3.Error:
        return False


def protected_files(study: Study) -> list[Path]:
    """Returns the files that the study is made from, which no export may overwrite.

    A table of reviews that was imported is not among them, since it is an export itself.
    """
    rows = study.db.execute(
        """SELECT path FROM sources WHERE format != 'CueLens reviews'
           UNION SELECT path FROM views WHERE path NOT NULL UNION SELECT path FROM tracks"""
    )
    return [study.real_path(path) for (path,) in rows]


def rewrite(study: Study, moved: Callable[[Path], Path]) -> None:
    """Replaces the path of every table, video and track by the one that `moved` gives for it."""
    with study.transaction():
        for table in _TABLES_WITH_PATHS:
            stored = [path for (path,) in study.db.execute(f"SELECT DISTINCT path FROM {table} WHERE path NOT NULL")]
            new = {path: study.stored_path(moved(study.real_path(path))) for path in stored}
            study.db.create_function("moved", 1, new.__getitem__)
            # In two passes, because a new path may equal another row's old one.
            study.db.execute(f"UPDATE OR IGNORE {table} SET path = '?' || moved(path) WHERE path NOT NULL")
            study.db.execute(f"UPDATE OR IGNORE {table} SET path = substr(path, 2) WHERE path LIKE '?%'")


def _read_only(study: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{study.absolute().as_uri()}?mode=ro", uri=True))
