"""Lets a reviewer go on working, in a copy in memory, while an import or another program holds the study's lock."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cuelens.core.errors import Cancelled, FileError, never_cancelled

from .study import BUSY, Study
from .write_tracker import WriteTracker

_PAGES_AT_ONCE = 2000  # the other writer can commit between two stretches of copying


class _SelfClosingConnection(sqlite3.Connection):
    """It closes once nothing refers to it. A dialog may go on reading from it after the preview has ended."""

    def __del__(self) -> None:
        self.close()


class StudyPreview(Study):
    """A private, temporary copy of a study, in which edits that wait for the lock can be shown.

    It stands in for the study and has its path. Nothing in it is ever saved, so it refuses ordinary transactions.
    """

    def __init__(self, study: Study, copy: sqlite3.Connection) -> None:
        vars(self).update(vars(study))
        self.db, self._old_connections = copy, []
        self._write_tracker = WriteTracker(copy)
        self._write_tracker.is_complete = False
        self._version = self._data_version()
        self._is_open_to_edits = False
        self._drop_catalog()

    def follow_rename(self) -> None:
        """Does nothing, since the copy has no file to follow."""

    def check_writable(self) -> None:
        if not self._is_open_to_edits:
            raise FileError(self.path, BUSY)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Allows transactions in the block. The caller must also store the same edits in the study."""
        self._is_open_to_edits = True
        try:
            yield
        finally:
            self._is_open_to_edits = False

    @contextmanager
    def transaction(self, wait: float = 0.0, *, keeps_questions: bool = False) -> Iterator[None]:
        self.check_writable()
        with super().transaction(wait, keeps_questions=keeps_questions):
            yield


def copy_into_memory(
    path: Path, wait: float, cancelled: Callable[[], bool] = never_cancelled
) -> sqlite3.Connection | None:
    """Copies the study's last committed state into memory, for a `MappingPreview` on any one thread.

    Returns None if it cannot be read within `wait` seconds, as while the other writer commits.
    """

    def stop_if_needed(status: int, *_: int) -> None:
        if cancelled() or status == sqlite3.SQLITE_BUSY:
            raise Cancelled

    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False, factory=_SelfClosingConnection)
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=wait)) as source:
            source.backup(copy, pages=_PAGES_AT_ONCE, progress=stop_if_needed)
    except (sqlite3.Error, Cancelled, MemoryError):
        copy.close()
        return None
    return copy


def is_locked(study: Study, wait: float) -> bool:
    """Returns whether another connection is writing to the study, and does not finish within `wait` seconds."""
    study.follow_rename()
    (usual_timeout,) = study.db.execute("PRAGMA busy_timeout").fetchone()
    study.db.execute(f"PRAGMA busy_timeout = {round(1000 * wait)}")
    try:
        study.db.execute("BEGIN IMMEDIATE")
        study.db.execute("ROLLBACK")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    finally:
        study.db.execute(f"PRAGMA busy_timeout = {usual_timeout}")
    return False


def has_journal(study: Study) -> bool:
    """Returns whether a write seems to be under way. Unlike `is_locked`, this gets in no writer's way."""
    return study.path.with_name(f"{study.path.name}-journal").exists()
