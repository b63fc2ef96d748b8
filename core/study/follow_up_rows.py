"""Reads and writes the rows of follow-up questions. `core.inference.follow_ups` says what is in them.

They are kept apart from the answers, so no score, judge or export reads them. A deleted one leaves only its digest, so
that merging an older copy does not bring it back.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import EditTarget, Question
from cuelens.core.stored_json import digest, to_json

from .answer_writing import stored_key
from .study import Study

_OF_REPLY = "WHERE dataset = ? AND question = ? AND run = ? AND reply = ?"
_INSERT = "INSERT INTO follow_ups (dataset, question, run, reply, record) VALUES (?, ?, ?, ?, ?)"


def add(study: Study, question: Question, answer: Answer, record: Mapping[str, Any]) -> None:
    with study.transaction(keeps_questions=True):
        if not stored_key(study.db, answer):
            raise CueLensError(f"{answer.run.name} has been joined or split meanwhile. Ask again.")
        study.db.execute(_INSERT, (*_key(question, answer), to_json(record)))


def of_answer(db: sqlite3.Connection, question: Question, answer: Answer) -> list[dict[str, Any]]:
    """Returns the records of an answer's or a try's follow-ups, oldest first."""
    return [record for _, record in _rows(db, _key(question, answer)) if "deleted" not in record]


def delete(study: Study, question: Question, answer: Answer, positions: Collection[int]) -> None:
    """Deletes the follow-ups that have these positions in `of_answer`."""
    with study.transaction(keeps_questions=True):
        kept = [(row, record) for row, record in _rows(study.db, _key(question, answer)) if "deleted" not in record]
        study.db.executemany(
            "UPDATE follow_ups SET record = ? WHERE id = ?",
            [(to_json({"deleted": digest(record)}), row) for row, record in map(kept.__getitem__, positions)],
        )


def every_row(db: sqlite3.Connection) -> Iterator[tuple[EditTarget, str, dict[str, Any]]]:
    """Yields all records, oldest first, each after its question and run, and its reply's digest."""
    rows = db.execute("SELECT dataset, question, run, reply, record FROM follow_ups ORDER BY id")
    for dataset, question, run, reply, text in rows:
        if "deleted" not in (record := json.loads(text)):
            yield EditTarget(dataset, question, run), reply, record


def adopt(db: sqlite3.Connection, target: EditTarget, reply: str, record: Mapping[str, Any]) -> bool:
    """Stores a record from another copy, unless the study has it or has deleted it. Returns whether it was stored."""
    key = (*target.key, target.run, reply)
    if any(ours in (record, {"deleted": digest(record)}) for _, ours in _rows(db, key)):
        return False
    db.execute(_INSERT, (*key, to_json(record)))
    return True


def _rows(db: sqlite3.Connection, key: tuple[str | None, ...]) -> list[tuple[int, dict[str, Any]]]:
    rows = db.execute(f"SELECT id, record FROM follow_ups {_OF_REPLY} ORDER BY id", key)
    return [(row, json.loads(record)) for row, record in rows]


def _key(question: Question, answer: Answer) -> tuple[str, str, str, str]:
    """A merge may give an attempt another number, so a reply is known by its words and by when it was asked."""
    asked = [answer.fields.get(name) for name in ("time", "setup", "why")] if answer.source is None else None
    reply = digest([answer.repeat, answer.parent is not None, answer.response, asked])
    return question.dataset, question.id, answer.run.uid, reply
