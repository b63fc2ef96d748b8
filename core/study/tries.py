"""Keeping tries: answers that vary another, and count in no score."""

from collections.abc import Mapping

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError

from . import answer_writing
from .answer_writing import NewAnswer
from .answers import AnswerReader
from .study import Study


def add_try(study: Study, original: Answer, item: NewAnswer, copies: Mapping[str, bytes]) -> int:
    """Returns its attempt. `copies` has its pictures, compressed, by their digests."""
    with study.transaction():
        if not answer_writing.stored_key(study.db, original):
            raise CueLensError(f"{original.run.name} has been joined or split meanwhile. Ask again.")
        study.db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", copies.items())
        item.reply.repeat = original.repeat
        return answer_writing.append_answer(study.db, original.run, item, original.attempt)


def tries_of(study: Study, original: Answer) -> list[Answer]:
    """Oldest first, with those of the answers that it has replaced."""
    with study.reading():
        found = AnswerReader(study.db, [original.question]).tries(original.run)
        return [attempt for attempt in found if attempt.repeat == original.repeat]


def load_picture(study: Study, digest: str) -> bytes | None:
    found = study.db.execute("SELECT data FROM pictures WHERE digest = ?", (digest,)).fetchone()
    return bytes(found[0]) if found else None
