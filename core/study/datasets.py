"""The repository of datasets. A dataset is a named set of questions, within which each id is unique."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

from cuelens.core.stored_json import to_json


class StoredDataset(NamedTuple):
    """A dataset, without its questions."""

    row: int
    name: str
    source: int | None  # its question file; None while it is known only from result files
    info: dict[str, Any]


def load(db: sqlite3.Connection) -> list[StoredDataset]:
    rows = db.execute("SELECT id, name, source, info FROM datasets ORDER BY id")
    return [StoredDataset(row, name, source, json.loads(info)) for row, name, source, info in rows]


def add(db: sqlite3.Connection, name: str, source: int | None, info: Mapping[str, Any]) -> int:
    """Adds an empty dataset, and returns its row."""
    values = (name, source, to_json(info))
    row = db.execute("INSERT INTO datasets (name, source, info) VALUES (?, ?, ?)", values).lastrowid
    assert row is not None
    return row


def update(db: sqlite3.Connection, row: int, name: str, source: int | None, info: Mapping[str, Any]) -> None:
    """Changes a dataset. If its name changes, the caller moves the edits that name it."""
    db.execute("UPDATE datasets SET name = ?, source = ?, info = ? WHERE id = ?", (name, source, to_json(info), row))


def delete(db: sqlite3.Connection, row: int) -> None:
    """Deletes a dataset that has no questions left, with its links to runs."""
    db.execute("DELETE FROM run_sources WHERE dataset = ?", (row,))
    db.execute("DELETE FROM datasets WHERE id = ?", (row,))


def with_questions_from(db: sqlite3.Connection, source: int) -> set[int]:
    """Returns the datasets that have questions from this imported file."""
    return {row for (row,) in db.execute("SELECT DISTINCT dataset FROM questions WHERE source = ?", (source,))}


def has_answers(db: sqlite3.Connection, row: int) -> bool:
    query = "SELECT 1 FROM answers WHERE question IN (SELECT id FROM questions WHERE dataset = ?)"
    return db.execute(query, (row,)).fetchone() is not None
