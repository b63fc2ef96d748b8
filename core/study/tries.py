"""Keeping tries: answers that vary another, and count in no score."""

from collections.abc import Mapping

from ..errors import CueLensError
from . import writing
from .answers import Answer, AnswerReader
from .study import Study
from .writing import Incoming


def add_try(study: Study, original: Answer, item: Incoming, copies: Mapping[str, bytes]) -> int:
    """Returns its attempt. `copies` has its pictures, compressed, by their digests."""
    with study.transaction():
        if not writing.stored_key(study.db, original):
            raise CueLensError(f"{original.run.name} has been joined or split meanwhile. Ask again.")
        study.db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?)", copies.items())
        item.reply.repeat = original.repeat
        return writing.append_answer(study.db, original.run, item, original.attempt)


def tries_of(study: Study, original: Answer) -> list[Answer]:
    """Oldest first, with those of the answers that it has replaced."""
    with study.reading():
        found = AnswerReader(study.db, [original.question]).tries(original.run)
        return [attempt for attempt in found if attempt.repeat == original.repeat]


def copy_of(study: Study, digest: str) -> bytes | None:
    found = study.db.execute("SELECT data FROM pictures WHERE digest = ?", (digest,)).fetchone()
    return bytes(found[0]) if found else None
