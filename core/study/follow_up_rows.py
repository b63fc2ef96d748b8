"""Reads and writes the rows of follow-up questions. `core.inference.follow_ups` says what is in them.

They are kept apart from the answers, so no score, judge, merge or export reads them.
"""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Question
from cuelens.core.stored_json import digest, to_json

from .answer_writing import stored_key
from .study import Study


def add(study: Study, question: Question, answer: Answer, record: Mapping[str, Any]) -> None:
    with study.transaction(keeps_questions=True):
        if not stored_key(study.db, answer):
            raise CueLensError(f"{answer.run.name} has been joined or split meanwhile. Ask again.")
        study.db.execute(
            "INSERT INTO follow_ups (dataset, question, run, reply, record) VALUES (?, ?, ?, ?, ?)",
            (*_key(question, answer), to_json(record)),
        )


def of_answer(db: sqlite3.Connection, question: Question, answer: Answer) -> list[dict[str, Any]]:
    """Returns the records of an answer's or a try's follow-ups, oldest first."""
    rows = db.execute(
        "SELECT record FROM follow_ups WHERE dataset = ? AND question = ? AND run = ? AND reply = ? ORDER BY id",
        _key(question, answer),
    )
    return [json.loads(record) for (record,) in rows]


def _key(question: Question, answer: Answer) -> tuple[str, str, str, str]:
    """A merge may give an attempt another number, so a reply is known by its words and by when it was asked."""
    asked = [answer.fields.get(name) for name in ("time", "setup", "why")] if answer.source is None else None
    reply = digest([answer.repeat, answer.parent is not None, answer.response, asked])
    return question.dataset, question.id, answer.run.uid, reply
