"""Reads and writes the rows of evidence. `core.evidence.stored` says what is in them, and when one counts.

They name a question by its dataset and id, and no run. So undoing an import, or joining or removing runs, need not know
of them. No merge or export reads them.
"""

import json
import sqlite3
from collections.abc import Mapping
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
               VALUES ((SELECT coalesce(max(id), 0) + 1 FROM evidence), ?, ?, ?, ?, ?)""",
            (question.dataset, question.id, row.kind, row.basis, to_json(row.record)),
        )


def of_question(db: sqlite3.Connection, question: Question) -> list[EvidenceRow]:
    """Returns a question's rows, the newest first, whether or not they still count."""
    return _load(db, "WHERE dataset = ? AND question = ? ORDER BY id DESC", question.dataset, question.id)


def newest(db: sqlite3.Connection, count: int) -> list[EvidenceRow]:
    """Returns the rows that were written last, for any question."""
    return _load(db, "ORDER BY id DESC LIMIT ?", count)


def _load(db: sqlite3.Connection, clause: str, *values: object) -> list[EvidenceRow]:
    rows = db.execute(f"SELECT kind, basis, record FROM evidence {clause}", values)
    return [EvidenceRow(kind, basis, json.loads(record)) for kind, basis, record in rows]
