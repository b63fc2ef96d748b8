"""Stores and reads tries, with their pictures. A try varies how another answer was asked, and counts in no score."""

from collections.abc import Mapping

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Question

from . import answer_writing
from .answer_writing import NewAnswer
from .answers import AnswerReader
from .study import Study


def add_try(study: Study, original: Answer, answer: NewAnswer, pictures: Mapping[str, bytes]) -> int:
    """Stores a try of `original` and returns its attempt number. `pictures` are compressed, by their digests."""
    with study.transaction():
        if not answer_writing.stored_key(study.db, original):
            raise CueLensError(f"{original.run.name} has been joined or split meanwhile. Ask again.")
        study.db.executemany("INSERT OR IGNORE INTO pictures (digest, data) VALUES (?, ?)", pictures.items())
        answer.reply.repeat = original.repeat
        attempt = answer_writing.append_answer(study.db, original.run, answer, original.attempt)
        study.check_inputs([answer.question])
        return attempt


def tries_of(study: Study, original: Answer) -> list[Answer]:
    """Returns an answer's tries, oldest first, with those of the answers that it has replaced."""
    with study.reading():
        tries = AnswerReader(study.db, [original.question]).tries(original.run)
        return [attempt for attempt in tries if attempt.repeat == original.repeat]


def count_asked(study: Study, row: int, question: Question) -> tuple[int, int]:
    """Returns how many answers, tries included, were given to a question in CueLens, and how many follow-ups."""
    answers, follow_ups = study.db.execute(
        """SELECT (SELECT count(*) FROM answers WHERE question = ? AND source IS NULL),
                  (SELECT count(*) FROM follow_ups
                   WHERE dataset = ? AND question = ? AND json_extract(record, '$.deleted') IS NULL)""",
        (row, question.dataset, question.id),
    ).fetchone()
    return answers, follow_ups


def load_picture(study: Study, digest: str) -> bytes | None:
    """Returns the compressed copy of a picture that a try was given, or None if the study has none."""
    row = study.db.execute("SELECT data FROM pictures WHERE digest = ?", (digest,)).fetchone()
    return bytes(row[0]) if row else None
