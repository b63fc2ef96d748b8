"""What earlier imports have left in a study, as far as a later import must know it."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

from cuelens.core.stored_json import to_json

_RUNS_OF_SOURCE = "SELECT run FROM run_sources WHERE source = ?1"


class StoredReply(NamedTuple):
    question: int
    dataset: int
    id: str
    response: str


def replies_from(db: sqlite3.Connection, source: int) -> list[StoredReply]:
    found = db.execute(
        f"""SELECT q.id, q.dataset, q.key, a.response FROM answers a JOIN questions q ON q.id = a.question
            WHERE a.run IN ({_RUNS_OF_SOURCE}) AND a.source = ?1""",
        (source,),
    )
    return list(map(StoredReply._make, found))


def has_work_on_answers(db: sqlite3.Connection, source: int) -> bool:
    """Whether the runs of a file have been reviewed, judged or tried again."""
    found = db.execute(
        f"""SELECT 1 FROM edits WHERE question NOT NULL
            AND run IN (SELECT uid FROM runs WHERE id IN ({_RUNS_OF_SOURCE}))
            UNION ALL SELECT 1 FROM verdicts WHERE run IN ({_RUNS_OF_SOURCE}) AND source = 'judge'
            UNION ALL SELECT 1 FROM answers WHERE run IN ({_RUNS_OF_SOURCE}) AND source IS NULL""",
        (source,),
    )
    return found.fetchone() is not None


def has_answers(db: sqlite3.Connection, dataset: int) -> bool:
    query = "SELECT 1 FROM answers WHERE question IN (SELECT id FROM questions WHERE dataset = ?)"
    return db.execute(query, (dataset,)).fetchone() is not None


def wordings_of(db: sqlite3.Connection, question: int) -> set[str]:
    return {wording for (wording,) in db.execute("SELECT wording FROM revisions WHERE question = ?", (question,))}


def is_only_source(db: sqlite3.Connection, source: int, run: int, dataset: int) -> bool:
    others = "SELECT 1 FROM run_sources WHERE run = ? AND dataset = ? AND source != ?"
    return db.execute(others, (run, dataset, source)).fetchone() is None


def renew_settings(db: sqlite3.Connection, run: int, settings: Mapping[str, Any]) -> None:
    """Gives a run the settings that its file claims, unless the user has set any."""
    edited = "SELECT run FROM edits WHERE action = 'run' AND name = 'settings'"
    db.execute(f"UPDATE runs SET settings = ? WHERE id = ? AND uid NOT IN ({edited})", (to_json(settings), run))


def written_paths(db: sqlite3.Connection) -> dict[int, str]:
    """Returns, by clip, the path of its first view as its table wrote it."""
    return dict(db.execute("SELECT clip, named FROM views WHERE position = 0"))


def source_paths(db: sqlite3.Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, path FROM sources"))


def copies_of(db: sqlite3.Connection, source: int) -> set[int]:
    """Returns the sources that have the same contents."""
    query = "SELECT id FROM sources WHERE digest = (SELECT digest FROM sources WHERE id = ?)"
    return {row for (row,) in db.execute(query, (source,))}


def source_notes(db: sqlite3.Connection, name: str) -> dict[int, Any]:
    """Returns one entry of the sources' `info`, by source, for those that have it."""
    query = "SELECT id, json_quote(json_extract(info, ?1)) FROM sources WHERE json_extract(info, ?1) NOT NULL"
    return {source: json.loads(value) for source, value in db.execute(query, (f"$.{name}",))}


def note_source(db: sqlite3.Connection, source: int, name: str, value: Any) -> None:
    values = (f"$.{name}", to_json(value), source)
    db.execute("UPDATE sources SET info = json_set(info, ?, json(?)) WHERE id = ?", values)


def describe_dataset(db: sqlite3.Connection, dataset: int, info: Mapping[str, Any]) -> None:
    db.execute("UPDATE datasets SET info = ? WHERE id = ?", (to_json(info), dataset))
