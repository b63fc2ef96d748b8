"""`Study`, which owns the connection to a study file, its transactions and its catalog.

Each change is one transaction, and so survives a kill at any moment.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from cuelens.core import renames
from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write, relative
from cuelens.core.query.catalog import Catalog
from cuelens.core.records import Change, EditAction
from cuelens.core.user import current_user

from . import added_tracks, changesets, edits, input_checks, outcomes, reports, runs, unread_runs, windows
from .catalog_loader import CatalogLoader
from .migrations import copy_database, migrate, upgraded_for_reading
from .reading_on import read_unread_runs
from .write_tracker import WriteTracker

ENDING = ".cuelens"
_WAIT_MS = 15_000  # how long to wait for another writer
_PAGES_HELD_AT_FIRST = 40_000  # about 160 MB
BUSY = "another program is writing to the study. Try again when it is done."
_CAUSES = {
    "SQLITE_NOTADB": "this is not a CueLens study.",
    "SQLITE_CORRUPT": "the study is damaged or cut off. Restore it from a copy.",
    "SQLITE_FULL": "the disk is full. Nothing was changed.",
    "SQLITE_READONLY": "the study is read-only. Nothing was changed. Work on a copy, as Save As makes.",
    "SQLITE_BUSY": BUSY,
    "SQLITE_CANTOPEN": "the file cannot be opened. Check its folder and permissions.",
    "SQLITE_IOERR": "the disk reported an error. Nothing was changed.",
}


class Study:
    """An open study file. Use one per thread; several may share a file.

    It holds the connection (`db`), which the repositories in this package take, and the `catalog` of the newest state
    that it has read. Every write goes through `transaction`, after which the catalog is made anew.
    """

    def __init__(
        self,
        path: Path | str,
        *,
        create: bool = False,
        read_only: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Opens a study, and upgrades it if its format is older. Raises FileError if that cannot be done.

        With `create`, a missing file becomes an empty study. With `read_only`, the file is not written even to upgrade
        it. `progress` is told when outcomes must be worked out again, which can take a while.
        """
        self._read_only = read_only
        self.path = Path(path).expanduser().resolve()
        if self.path.is_dir():
            raise FileError(path, f"this is a folder, not a study. Make one with: cuelens import NAME{ENDING} {path}")
        if not create and not self.path.exists():
            raise FileError(path, "there is no such study.")
        self._catalog: Catalog | None = None
        self._earlier_catalog: Catalog | None = None  # the next catalog takes over from this one
        self._step_time = ""  # when the current transaction began
        is_new = not self.path.exists() or not self.path.stat().st_size
        with self.explained():
            self.db = _connect(self.path)
            if is_new:  # it has no readers to lock out, so a large first import need not stay in memory
                self.db.execute("PRAGMA cache_spill = ON")
                self.db.execute(f"PRAGMA cache_spill = {_PAGES_HELD_AT_FIRST}")
            self._file_id = renames.file_id(self.path)
            self._old_connections: list[sqlite3.Connection] = []  # from before a rename
            try:
                if self.is_writable:
                    migrate(self.db, self.path, create)
                else:
                    self.db = upgraded_for_reading(self.db, self.path)
                self.uid: str = self.db.execute("SELECT value FROM meta WHERE key = 'uid'").fetchone()[0]
                self._version = self._data_version()
                self._write_tracker = WriteTracker(self.db)
                self._renew_outcomes(progress)
            except BaseException:
                self.db.close()
                raise

    def close(self) -> None:
        for db in (self.db, *self._old_connections):
            db.close()

    def follow_rename(self) -> None:
        """Goes on under the file's new path if it has been renamed. SQLite refuses to write under the old one."""
        if self.db.in_transaction or self._file_id is None or renames.file_id(self.path) == self._file_id:
            return
        if (path := renames.find_renamed(self._file_id, [self.path.parent])) is None:
            return
        self.path = path
        if not self.db.execute("PRAGMA query_only").fetchone()[0]:  # which marks an upgraded copy
            self._old_connections.append(self.db)
            self.db = _connect(path)
            self._version, self._write_tracker = self._data_version(), WriteTracker(self.db)
            self._catalog = self._earlier_catalog = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rows(self, where: str = "", verdicts: str = "final") -> list[dict[str, Any]]:
        """Returns one entry per answer, as `cuelens rows --json` prints them."""
        with self.reading():
            return list(reports.rows(self.db, self.real_path, self.catalog, where, verdicts))

    def score(self, where: str = "", by: str | None = None, verdicts: str = "final") -> list[dict[str, Any]]:
        """Returns one entry per run and dataset, as `cuelens score --json` prints them."""
        with self.reading():
            return reports.score(self.db, self.catalog, where, by, verdicts)

    def runs(self) -> list[dict[str, Any]]:
        """Returns one entry per run, as `cuelens runs --json` prints them."""
        with self.reading():
            return reports.run_entries(self.db)

    def save_as(self, path: Path | str) -> None:
        """Writes a copy whose paths lead to the same clips and tracks. It gets its own copies of the estimates."""
        target = absolute(path)
        if target.resolve() == self.path:
            return
        with self.explained(target), atomic_write(target) as partial:
            copy_database(self.db, partial)
            with closing(sqlite3.connect(partial)) as copy, copy:
                rebase_paths(copy, self.path.parent, target.parent)
                _copy_estimates(copy, target)

    @property
    def is_writable(self) -> bool:
        return not self._read_only and os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def check_writable(self) -> None:
        """Raises FileError if the study cannot be written. Call it before slow work whose result must be kept."""
        self.follow_rename()
        if not self.path.exists():
            raise FileError(self.path, "the study has been moved or deleted. Open it from its new place.")
        if not self.is_writable:
            raise FileError(self.path, _CAUSES["SQLITE_READONLY"])

    @property
    def catalog(self) -> Catalog:
        """The questions, runs and outcomes as arrays. Use it inside `reading` to be sure of the newest state."""
        if self._catalog is None:
            loader = CatalogLoader(self.db, self.path.parent)
            self._catalog = Catalog(loader, self._earlier_catalog, self._write_tracker.take())
            self._earlier_catalog = None
        return self._catalog

    def refresh(self, wait: bool = True) -> bool:
        """Returns whether another connection has written since the last call, and if so drops the catalog.

        Without `wait`, it returns False at once if the file is locked.
        """
        if not wait:
            self.db.execute("PRAGMA busy_timeout = 0")
        try:
            version = self._data_version()
        except sqlite3.OperationalError:
            if wait:
                raise
            return False
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
        changed = version != self._version
        self._version = version
        if changed:
            self._write_tracker.is_complete = False
            self._drop_catalog()
        return changed

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read in the block comes from one state of the file, the newest."""
        with self._in_transaction("BEGIN"):
            yield

    @contextmanager
    def transaction(self, wait: float = _WAIT_MS / 1000, *, keeps_questions: bool = False) -> Iterator[None]:
        """Stores everything that the block writes, or none of it. It waits `wait` seconds for another writer.

        With `keeps_questions`, the block promises to change no question or clip. Every connection then keeps what it
        has read of those. A transaction inside another is part of the outer one.
        """
        self.follow_rename()
        if not self.db.in_transaction:
            self._step_time = self.now()
            self.db.execute(f"PRAGMA busy_timeout = {round(1000 * wait)}")
        try:
            with self._in_transaction("BEGIN IMMEDIATE"):
                before = self.db.total_changes
                yield
                if not keeps_questions and self.db.total_changes > before:
                    self.db.execute("INSERT OR REPLACE INTO meta (key, value) VALUES ('questions', ?)", (uuid4().hex,))
                self.db.execute(f"PRAGMA busy_timeout = {round(1000 * wait)}")  # the commit waits for readers
        except BaseException:
            self._catalog = self._earlier_catalog = None  # they may have read what is rolled back
            raise
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
            self._drop_catalog()

    def note(self, change: Change, was: Any = None) -> None:
        """Logs as an edit a change that the caller makes to the tables itself. `was` is what an undo goes back to.

        The edits of one transaction are one step, and are undone together.
        """
        edits.append(self.db, current_user(), self._step_time, change, was=was)
        if change.action in (EditAction.VIEW, EditAction.TRACK):
            outcomes.update_for_offsets(self.db, [change.name])
            self.check_inputs(windows.questions_on(self.db, windows.clips_of(self.db, [change.name])))

    def check_inputs(self, rows: Sequence[int] | None = None) -> list[int]:
        """Makes answers stale, or current again, by what their clips' tracks would now give the model.

        It checks these questions or all, and returns those on which that changed an outcome. See `input_checks`.
        """
        with self.transaction(keeps_questions=True):
            if changed := input_checks.update(self.db, self.path.parent, self.real_path, rows):
                outcomes.update(self.db, runs.load(self.db, removed=None), changed)
        return changed

    @contextmanager
    def _in_transaction(self, begin: str) -> Iterator[None]:
        if self.db.in_transaction:
            yield
            return
        self.follow_rename()
        with self.explained(), self.db:
            self.db.execute(begin)
            self.refresh()
            if self._catalog:
                self._catalog.expire_measured()
            yield

    @contextmanager
    def explained(self, path: Path | None = None) -> Iterator[None]:
        """Turns faults of the disk or the file into a FileError that names the study, or else `path`."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            cause = next((cause for code, cause in _CAUSES.items() if name.startswith(code)), None)
            if cause is None:
                raise
            raise FileError(path or self.path, cause) from error

    def stored_path(self, path: Path) -> str:
        """Returns a path as the study stores it, which is relative to the study's folder."""
        return added_tracks.stored_path(path) or relative(absolute(path), self.path.parent)

    def real_path(self, stored: str) -> Path:
        """Returns the absolute path for one that the study stores."""
        if stored.startswith(added_tracks.PREFIX):
            return added_tracks.real_path(self.db, stored)
        return Path(os.path.normpath(self.path.parent / stored))

    def _drop_catalog(self) -> None:
        self._catalog, self._earlier_catalog = None, self._catalog or self._earlier_catalog

    def _renew_outcomes(self, progress: Callable[[str], None]) -> None:
        """Reads the replies that are unread, or were read by other rules. A read-only study does so at each opening."""
        with suppress(FileError):
            if outcomes.outdated(self.db, runs.load(self.db)):
                self.check_writable()
                with self.transaction():
                    outdated = outcomes.outdated(self.db, runs.load(self.db))
                    for run in outdated:
                        outcomes.read_later(self.db, run)
                    progress("Checking answers against their clips")
                    self.check_inputs()
                    if unread_runs.is_left_to_background:
                        outcomes.update(self.db, outdated)  # which reads as many as is quick
            reads_here = self.is_writable and not unread_runs.is_left_to_background
            if reads_here and outcomes.unread(self.db, runs.load(self.db)):
                read_unread_runs(self, progress)

    def _data_version(self) -> int:
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    @staticmethod
    def now() -> str:
        """Returns the present time as studies store it."""
        return datetime.now(UTC).isoformat(timespec="microseconds")


def _connect(path: Path) -> sqlite3.Connection:
    # This keeps SQLite's default rollback journal. WAL needs shared memory, which is unsafe on network folders.
    db = sqlite3.connect(path, timeout=_WAIT_MS / 1000, isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    # Otherwise a long import would lock readers out from the moment that it outgrows the cache.
    db.execute("PRAGMA cache_spill = OFF")
    return db


def is_study(path: Path) -> bool:
    """Returns whether a file is a study, by its name's ending or by being an SQLite file."""
    try:
        with path.open("rb") as file:
            return path.suffix.lower() == ENDING or file.read(15) == b"SQLite format 3"
    except OSError:
        return path.suffix.lower() == ENDING and not path.is_dir()


def estimates_folder(study: Path) -> Path:
    """Returns the folder beside a study that holds the tracks which were estimated for it."""
    return study.with_name(f"{study.stem}-estimates")


def _copy_estimates(db: sqlite3.Connection, study: Path) -> None:
    for (stored,) in db.execute("SELECT DISTINCT path FROM tracks WHERE estimator NOT NULL").fetchall():
        old, new = study.parent / stored, estimates_folder(study) / Path(stored).name
        if old.is_file():
            try:
                new.parent.mkdir(exist_ok=True)
                with atomic_write(new) as partial:
                    shutil.copyfile(old, partial)
            except OSError as error:
                raise FileError.from_os(new, error) from error
            db.execute("UPDATE tracks SET path = ? WHERE path = ?", (relative(new, study.parent), stored))


def rebase_paths(db: sqlite3.Connection, old: Path, new: Path) -> None:
    """Rewrites paths that are relative to the folder `old` so that they are relative to `new`."""

    def rebased(stored: str) -> str:
        return stored if stored.startswith(added_tracks.PREFIX) else relative(Path(os.path.normpath(old / stored)), new)

    db.create_function("rebased", 1, rebased)
    for table in ("sources", "views", "tracks"):
        # In two passes, because a new path may equal another row's old one.
        db.execute(f"UPDATE {table} SET path = '?' || rebased(path) WHERE path IS NOT NULL")
        db.execute(f"UPDATE {table} SET path = substr(path, 2)")
        slot = changesets.slot_of(db, table, "path")
        db.execute(f"UPDATE changed_rows SET {slot} = rebased({slot}) WHERE tbl = ? AND {slot} NOT NULL", (table,))
