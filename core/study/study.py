"""The connection to a study file, and its transactions."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from cuelens.core import renames
from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write, relative
from cuelens.core.query.catalog import Catalog
from cuelens.core.records import Change, Run
from cuelens.core.user import current_user

from . import changesets, edits, outcomes, reports, runs
from .migrations import copy_database, migrate, readable
from .write_tracker import WriteTracker

ENDING = ".cuelens"
_WAIT_MS = 15_000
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
    """An open study file. Use one per thread; several may share a file."""

    def __init__(
        self,
        path: Path | str,
        *,
        create: bool = False,
        read_only: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """With `read_only`, not even an older format is upgraded in the file."""
        self._read_only = read_only
        self.path = Path(path).expanduser().resolve()
        if self.path.is_dir():
            raise FileError(path, f"this is a folder, not a study. Make one with: cuelens import NAME{ENDING} {path}")
        if not create and not self.path.exists():
            raise FileError(path, "there is no such study.")
        self._catalog: Catalog | None = None
        self._earlier: Catalog | None = None
        self._began = ""
        with self.explained():
            self.db = _connect(self.path)
            self._file = renames.file_id(self.path)
            self._former: list[sqlite3.Connection] = []  # from before a rename; a reader may still hold one
            try:
                if self.is_writable:
                    migrate(self.db, self.path, create)
                else:
                    self.db = readable(self.db, self.path)
                self.uid: str = self.db.execute("SELECT value FROM meta WHERE key = 'uid'").fetchone()[0]
                self._version = self._data_version()
                self._writes = WriteTracker(self.db)
                self._renew_outcomes(progress)
            except BaseException:
                self.db.close()
                raise

    def close(self) -> None:
        for db in (self.db, *self._former):
            db.close()

    def follow_rename(self) -> None:
        """Goes on under the file's new path if it has been renamed. SQLite refuses to write under the old one."""
        if self.db.in_transaction or self._file is None or renames.file_id(self.path) == self._file:
            return
        if (path := renames.find_renamed(self._file, [self.path.parent])) is None:
            return
        self.path = path
        if not self.db.execute("PRAGMA query_only").fetchone()[0]:  # which marks an upgraded copy
            self._former.append(self.db)
            self.db = _connect(path)
            self._version, self._writes = self._data_version(), WriteTracker(self.db)
            self._catalog = self._earlier = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rows(self, where: str = "", verdicts: str = "final") -> list[dict[str, Any]]:
        """One entry per answer, as `cuelens rows --json` prints them."""
        with self.reading():
            return list(reports.rows(self.db, self.catalog, where, verdicts))

    def score(self, where: str = "", by: str | None = None, verdicts: str = "final") -> list[dict[str, Any]]:
        """One entry per run and dataset, as `cuelens score --json` prints them."""
        with self.reading():
            return reports.score(self.db, self.catalog, where, by, verdicts)

    def runs(self) -> list[dict[str, Any]]:
        """One entry per run, as `cuelens runs --json` prints them."""
        with self.reading():
            return runs.table(self.db)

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
        """Fails now, and not after slow work whose result could not be kept."""
        self.follow_rename()
        if not self.path.exists():
            raise FileError(self.path, "the study has been moved or deleted. Open it from its new place.")
        if not self.is_writable:
            raise FileError(self.path, _CAUSES["SQLITE_READONLY"])

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            self._catalog, self._earlier = Catalog(self.db, self._earlier, self._writes.take()), None
        return self._catalog

    def refresh(self, wait: bool = True) -> bool:
        """Forgets what was cached if another connection has written since, and says whether one has."""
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
        changed, self._version = version != self._version, version
        if changed:
            self._writes.are_all = False
            self._forget()
        return changed

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read in the block comes from one state of the file, the newest."""
        with self._within("BEGIN"):
            yield

    @contextmanager
    def transaction(self, wait: float = _WAIT_MS / 1000, *, keeps_questions: bool = False) -> Iterator[None]:
        """Everything written in the block is stored, or none of it. `wait` is how long another writer may take.

        A block that changes no question or clip says so, and every connection then keeps what it has read of them.
        """
        self.follow_rename()
        if not self.db.in_transaction:
            self._began = self.now()
            self.db.execute(f"PRAGMA busy_timeout = {round(1000 * wait)}")
        try:
            with self._within("BEGIN IMMEDIATE"):
                before = self.db.total_changes
                yield
                if not keeps_questions and self.db.total_changes > before:
                    self.db.execute("INSERT OR REPLACE INTO meta VALUES ('questions', ?)", (uuid4().hex,))
                self.db.execute(f"PRAGMA busy_timeout = {round(1000 * wait)}")  # the commit waits for readers
        except BaseException:
            self._catalog = self._earlier = None  # they may have read what is rolled back
            raise
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {_WAIT_MS}")
            self._forget()

    def note(self, change: Change, was: Any = None) -> None:
        """Logs a change that the caller makes itself. Those of one transaction are one step, and are undone as one."""
        edits.append(self.db, current_user(), self._began, change, was=was)

    @contextmanager
    def _within(self, begin: str) -> Iterator[None]:
        if self.db.in_transaction:
            yield
            return
        self.follow_rename()
        with self.explained(), self.db:
            self.db.execute(begin)
            self.refresh()
            yield

    @contextmanager
    def explained(self, path: Path | None = None) -> Iterator[None]:
        """Turns faults of the disk or the file into errors that name the study."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            cause = next((cause for code, cause in _CAUSES.items() if name.startswith(code)), None)
            if cause is None:
                raise
            raise FileError(path or self.path, cause) from error

    def stored_path(self, path: Path) -> str:
        return relative(absolute(path), self.path.parent)

    def real_path(self, stored: str) -> Path:
        return Path(os.path.normpath(self.path.parent / stored))

    def _forget(self) -> None:
        self._catalog, self._earlier = None, self._catalog or self._earlier

    def _renew_outcomes(self, progress: Callable[[str], None]) -> None:
        """Once after the rules have changed. A study that cannot be written is worked out each time instead."""

        def announced() -> Iterator[Run]:
            for run in outcomes.outdated(self.db, runs.load(self.db)):
                progress(f"Reading the replies of {run.name} with the newest rules")
                yield run

        if outcomes.outdated(self.db, runs.load(self.db)):
            with suppress(FileError):
                self.check_writable()
                with self.transaction():
                    outcomes.update(self.db, announced())

    def _data_version(self) -> int:
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    @staticmethod
    def now() -> str:
        return datetime.now(UTC).isoformat(timespec="microseconds")


def _connect(path: Path) -> sqlite3.Connection:
    # The default rollback journal stays: WAL is unsafe on network home folders.
    db = sqlite3.connect(path, timeout=_WAIT_MS / 1000, isolation_level=None)
    db.execute("PRAGMA foreign_keys = ON")
    # Else a long import would lock readers out from the moment that it outgrows the cache.
    db.execute("PRAGMA cache_spill = OFF")
    return db


def is_study(path: Path) -> bool:
    """By its ending or, under any other name, by being an SQLite file."""
    try:
        with path.open("rb") as file:
            return path.suffix.lower() == ENDING or file.read(15) == b"SQLite format 3"
    except OSError:
        return path.suffix.lower() == ENDING and not path.is_dir()


def estimates_folder(study: Path) -> Path:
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
    db.create_function("rebased", 1, lambda stored: relative(Path(os.path.normpath(old / stored)), new))
    for table in ("sources", "views", "tracks"):
        # In two passes, because a new path may equal another row's old one.
        db.execute(f"UPDATE {table} SET path = '?' || rebased(path) WHERE path IS NOT NULL")
        db.execute(f"UPDATE {table} SET path = substr(path, 2)")
        slot = changesets.slot_of(db, table, "path")
        db.execute(f"UPDATE changed_rows SET {slot} = rebased({slot}) WHERE tbl = ? AND {slot} NOT NULL", (table,))
