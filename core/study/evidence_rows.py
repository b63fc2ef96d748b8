"""Reads and writes the rows of evidence. `core.evidence.stored` says what is in them, and when one counts.

They name a question by its dataset and id, and no run. So undoing an import, or joining or removing runs, need not know
of them.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cuelens.core.records import Question
from cuelens.core.stored_json import to_json

from .study import Study


class EvidenceRow(NamedTuple):
    """The passes of one kind that were made on one basis."""

    kind: str
    basis: str
    record: Mapping[str, Any]


def store(study: Study, question: Question, row: EvidenceRow) -> None:
    """Stores a row in place of any with the same question, kind and basis."""
    with study.transaction(keeps_questions=True):
        study.db.execute(
            """INSERT OR REPLACE INTO evidence (id, dataset, question, kind, basis, record)
               VALUES ((SELECT max(coalesce(max(id), 0), 0) + 1 FROM evidence), ?, ?, ?, ?, ?)""",
            (question.dataset, question.id, row.kind, row.basis, to_json(row.record)),
        )


def adopt(db: sqlite3.Connection, dataset: str, question: str, row: EvidenceRow) -> bool:
    """Stores a row that was made elsewhere, unless the study's own is as far on. Returns whether it was stored.

    It counts as older than all that the study has, so that the user's own passes and timings come first.
    """
    where = "WHERE dataset = ? AND question = ? AND kind = ? AND basis = ?"
    ours = _load(db, where, dataset, question, row.kind, row.basis)
    if ours and _progress(ours[0]) >= _progress(row):
        return False
    db.execute(
        """INSERT OR REPLACE INTO evidence (id, dataset, question, kind, basis, record)
           VALUES ((SELECT min(coalesce(min(id), 0), 0) - 1 FROM evidence), ?, ?, ?, ?, ?)""",
        (dataset, question, row.kind, row.basis, to_json(row.record)),
    )
    return True


def every_row(db: sqlite3.Connection) -> Iterator[tuple[str, str, EvidenceRow]]:
    """Yields all rows, the newest first, each after its question's dataset and id."""
    rows = db.execute("SELECT dataset, question, kind, basis, record FROM evidence ORDER BY id DESC")
    for dataset, question, kind, basis, record in rows:
        yield dataset, question, EvidenceRow(kind, basis, json.loads(record))


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM evidence").fetchone()[0])


def of_question(db: sqlite3.Connection, question: Question) -> list[EvidenceRow]:
    """Returns a question's rows, the newest first, whether or not they still count."""
    return _load(db, "WHERE dataset = ? AND question = ? ORDER BY id DESC", question.dataset, question.id)


def measured_questions(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Returns the dataset and id of each question that has a row, whether or not that still counts."""
    return db.execute("SELECT DISTINCT dataset, question FROM evidence").fetchall()


def newest_records(db: sqlite3.Connection, count: int) -> list[str]:
    """Returns the JSON of the rows that this study wrote last, for any question. Those from elsewhere are left out."""
    return [
        text for (text,) in db.execute("SELECT record FROM evidence WHERE id > 0 ORDER BY id DESC LIMIT ?", (count,))
    ]


def _progress(row: EvidenceRow) -> tuple[bool, int]:
    """Returns a key by which complete evidence comes after unfinished, and more passes after fewer."""
    return (True, 0) if row.record["is_complete"] else (False, len(row.record["passes"]))


def _load(db: sqlite3.Connection, clause: str, *values: object) -> list[EvidenceRow]:
    rows = db.execute(f"SELECT kind, basis, record FROM evidence {clause}", values)
    return [EvidenceRow(kind, basis, json.loads(record)) for kind, basis, record in rows]
