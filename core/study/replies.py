"""Reads only the texts of answers: the replies that count, and the reasons that judges gave for their verdicts.

Thousands of texts come as one JSON text. Row by row is slower, and takes Python's lock from the window's thread for
each row.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cuelens.core.query.catalog import TextKind
from cuelens.core.records import Run

from .answers import COUNTS, AnswerReader
from .sql import among

_QUESTIONS_AT_ONCE = 4096
_MOST_WORDS_IN_PATTERN = 8
# By the kind of text: its column, and the rows to take it from. The reasons are those of each source's newest verdict.
_SOURCES = {
    "reply": ("a.response", f"answers a WHERE {{wanted}} AND {COUNTS}"),
    "reason": (
        "v.reason",
        f"""verdicts v CROSS JOIN answers a USING (run, question, repeat, attempt)
            WHERE {{wanted}} AND v.reason != '' AND {COUNTS} AND NOT EXISTS (SELECT 1 FROM verdicts w
            WHERE (w.run, w.question, w.repeat, w.attempt) = (v.run, v.question, v.repeat, v.attempt)
            AND w.source = v.source AND w.number > v.number)""",
    ),
}


class AnswerText(NamedTuple):
    """One reply, or one reason for a verdict on it."""

    question: int  # its row
    repeat: int
    text: str


class StoredTexts:
    """Reads the replies and reasons of one study."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def of_run(self, kind: TextKind, run: Run, rows: Sequence[int]) -> list[AnswerText]:
        """Returns a run's replies or reasons on the questions with these rows, in order of question and repeat."""
        column, source = _SOURCES[kind]
        texts: list[AnswerText] = []
        for start in range(0, len(rows), _QUESTIONS_AT_ONCE):
            wanted = f"run = ? AND {among('question', rows[start : start + _QUESTIONS_AT_ONCE])}"
            query = (
                f"SELECT json_group_array(json_array(question, repeat, {column})) FROM {source.format(wanted=wanted)}"
            )
            texts += map(AnswerText._make, json.loads(self._db.execute(query, (run.row,)).fetchone()[0]))
        return sorted(texts)

    def readings(self, run: Run, rows: Sequence[int], verdicts: str) -> list[str | None]:
        """Returns what a source of verdicts read from each of the run's answers to these questions, in their order.

        The packed outcomes hold that only where it is one option, so the replies are read again.
        """
        answers = AnswerReader(self._db, rows).answers(run) if rows else ()
        return [answer.assessment.said(verdicts) for answer in answers]

    def candidates(self, kind: TextKind, run: Run, phrase: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
        """Yields every text of the run that may hold the phrase, with the rows of the questions that have that text."""
        column, source = _SOURCES[kind]
        # LIKE knows the case of ASCII letters only, so a text with any other character is always a candidate.
        wanted = f"""run = ? AND question > ? AND question <= ?
            AND ({column} LIKE ? OR length({column}) != length(CAST({column} AS BLOB)))"""
        query = f"SELECT json_group_array(question), json_group_array({column}) FROM {source.format(wanted=wanted)}"
        pattern = "%".join(["", *(word[:100] for word in phrase[:_MOST_WORDS_IN_PATTERN]), ""])
        (last,) = self._db.execute(
            "SELECT coalesce(max(question), 0) FROM answers WHERE run = ?", (run.row,)
        ).fetchone()
        for start in range(0, last, _QUESTIONS_AT_ONCE):
            rows, texts = self._db.execute(query, (run.row, start, start + _QUESTIONS_AT_ONCE, pattern)).fetchone()
            by_text: dict[str, list[int]] = {}
            for row, text in zip(json.loads(rows), json.loads(texts), strict=True):
                by_text.setdefault(text, []).append(row)
            yield from by_text.items()
