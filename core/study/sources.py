"""The repository of sources, which are the files that have been imported, and of the runs that each gave answers to.

Paths here are as the study stores them. `Study.real_path` and `Study.stored_path` convert them.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cuelens.core.stored_json import to_json

_RUNS_OF_SOURCE = "SELECT run FROM run_sources WHERE source = ?1"


class StoredSource(NamedTuple):
    """An imported file."""

    row: int
    path: str
    digest: str  # the SHA-256 of the file as it was last imported
    format: str


class RunLink(NamedTuple):
    """Says that a source gave a run answers to a dataset."""

    run: int
    source: int
    dataset: int
    named: str  # what the file or the user called the run


class StoredReply(NamedTuple):
    """A reply that a source gave, with the rows of its question and dataset, and its question's id."""

    question: int
    dataset: int
    id: str
    response: str


def load(db: sqlite3.Connection) -> list[StoredSource]:
    return _select(db, "1")


def names(db: sqlite3.Connection) -> dict[int, str]:
    """Returns each source's file name, by its row."""
    return dict(db.execute("SELECT id, name FROM sources"))


def move(db: sqlite3.Connection, row: int, path: str) -> None:
    db.execute("UPDATE sources SET path = ? WHERE id = ?", (path, row))


def with_row(db: sqlite3.Connection, row: int) -> StoredSource:
    return _select(db, "id = ?", row)[0]


def with_path(db: sqlite3.Connection, path: str) -> StoredSource | None:
    return next(iter(_select(db, "path = ?", path)), None)


def with_name(db: sqlite3.Connection, name: str) -> list[StoredSource]:
    """Returns the sources that have this file name, in any folder."""
    return _select(db, "name = ?", name)


def _select(db: sqlite3.Connection, condition: str, *values: object) -> list[StoredSource]:
    rows = db.execute(f"SELECT id, path, digest, format FROM sources WHERE {condition} ORDER BY id", values)
    return list(map(StoredSource._make, rows))


def save(
    db: sqlite3.Connection,
    row: int | None,
    *,
    path: str,
    name: str,
    digest: str,
    file_format: str,
    time: str,
    info: Mapping[str, Any],
) -> int:
    """Adds a source, or with a `row` replaces that one and clears its waiting answers. Returns its row."""
    rows = db.execute(
        """INSERT INTO sources (id, path, name, digest, format, imported, info) VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET path = excluded.path, digest = excluded.digest, format = excluded.format,
           imported = excluded.imported, waiting = NULL, info = excluded.info RETURNING id""",
        (row, path, name, digest, file_format, time, to_json(info)),
    )
    return int(rows.fetchall()[0][0])


def info_at(db: sqlite3.Connection, path: str) -> dict[str, Any]:
    """Returns what importers have noted about the file at this path, which is empty if it was never imported."""
    row = db.execute("SELECT info FROM sources WHERE path = ?", (path,)).fetchone()
    return dict(json.loads(row[0])) if row else {}


def set_info(db: sqlite3.Connection, source: int, info: Mapping[str, Any]) -> None:
    db.execute("UPDATE sources SET info = ? WHERE id = ?", (to_json(info), source))


def info_entries(db: sqlite3.Connection, name: str) -> dict[int, Any]:
    """Returns one entry of the sources' `info`, by source, for those that have it."""
    query = "SELECT id, json_quote(json_extract(info, ?1)) FROM sources WHERE json_extract(info, ?1) NOT NULL"
    return {source: json.loads(value) for source, value in db.execute(query, (f"$.{name}",))}


def set_info_entry(db: sqlite3.Connection, source: int, name: str, value: Any) -> None:
    values = (f"$.{name}", to_json(value), source)
    db.execute("UPDATE sources SET info = json_set(info, ?, json(?)) WHERE id = ?", values)


def waiting(db: sqlite3.Connection) -> list[tuple[int, str, str]]:
    """Returns the row, path and JSON of each source that has answers whose questions have not been imported."""
    return db.execute("SELECT id, path, waiting FROM sources WHERE waiting NOT NULL").fetchall()


def set_waiting(db: sqlite3.Connection, source: int, parts: list[dict[str, Any]]) -> None:
    db.execute("UPDATE sources SET waiting = ? WHERE id = ?", (to_json(parts) if parts else None, source))


def run_links(db: sqlite3.Connection, source: int) -> list[RunLink]:
    rows = db.execute("SELECT run, source, dataset, named FROM run_sources WHERE source = ? ORDER BY run", (source,))
    return list(map(RunLink._make, rows))


def with_runs(db: sqlite3.Connection) -> set[int]:
    """Returns the sources that have given answers to any run."""
    return {source for (source,) in db.execute("SELECT DISTINCT source FROM run_sources")}


def link_run(db: sqlite3.Connection, link: RunLink) -> None:
    db.execute("INSERT OR IGNORE INTO run_sources (run, source, dataset, named) VALUES (?, ?, ?, ?)", link)


def unlink_datasets(db: sqlite3.Connection, source: int, datasets: Iterable[int]) -> None:
    """Forgets that a source gave answers to these datasets."""
    db.executemany("DELETE FROM run_sources WHERE source = ? AND dataset = ?", [(source, row) for row in datasets])


def copy_run_links(db: sqlite3.Connection, old_dataset: int, new_dataset: int) -> None:
    """Links every run and source of one dataset to another too, for when questions move there."""
    db.execute(
        """INSERT OR IGNORE INTO run_sources (run, source, dataset, named)
           SELECT run, source, ?, named FROM run_sources WHERE dataset = ?""",
        (new_dataset, old_dataset),
    )


def runs_called(db: sqlite3.Connection, named: str) -> list[int]:
    """Returns the runs that any source has linked under this name."""
    return [run for (run,) in db.execute("SELECT DISTINCT run FROM run_sources WHERE named = ? ORDER BY run", (named,))]


def files_of_removed_runs(db: sqlite3.Connection) -> list[tuple[int, str]]:
    """Returns each removed run's row with the path of each of its sources."""
    return db.execute(
        """SELECT DISTINCT r.id, s.path FROM runs r JOIN run_sources ON run = r.id
           JOIN sources s ON s.id = source WHERE removed"""
    ).fetchall()


def is_only_source(db: sqlite3.Connection, source: int, run: int, dataset: int) -> bool:
    """Returns whether no other file has given this run answers to this dataset."""
    others = "SELECT 1 FROM run_sources WHERE run = ? AND dataset = ? AND source != ?"
    return db.execute(others, (run, dataset, source)).fetchone() is None


def replies_from(db: sqlite3.Connection, source: int) -> list[StoredReply]:
    rows = db.execute(
        f"""SELECT q.id, q.dataset, q.key, a.response FROM answers a JOIN questions q ON q.id = a.question
            WHERE a.run IN ({_RUNS_OF_SOURCE}) AND a.source = ?1""",
        (source,),
    )
    return list(map(StoredReply._make, rows))


def questions_answered(db: sqlite3.Connection, source: int, run: int) -> set[int]:
    """Returns the questions to which a source gave this run's answers."""
    return {row for (row,) in db.execute("SELECT question FROM answers WHERE run = ? AND source = ?", (run, source))}


def has_work_on_answers(db: sqlite3.Connection, source: int) -> bool:
    """Returns whether the runs of a source have been reviewed, judged or tried again."""
    rows = db.execute(
        f"""SELECT 1 FROM edits WHERE question NOT NULL
            AND run IN (SELECT uid FROM runs WHERE id IN ({_RUNS_OF_SOURCE}))
            UNION ALL SELECT 1 FROM verdicts WHERE run IN ({_RUNS_OF_SOURCE}) AND source = 'judge'
            UNION ALL SELECT 1 FROM answers WHERE run IN ({_RUNS_OF_SOURCE}) AND source IS NULL""",
        (source,),
    )
    return rows.fetchone() is not None
