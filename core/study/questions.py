"""Reading and writing questions and their revisions."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cuelens.core.records import Kind, Question, Status
from cuelens.core.stored_json import digest, parse_options, parse_references, to_json
from cuelens.core.text import fold_text

from . import sql
from .intervals import Interval, interval_of
from .sql import among

_KINDS = {kind.value: kind for kind in Kind}
_STATUSES = {status.value: status for status in Status}


class StoredQuestion(NamedTuple):
    """A question at its current revision."""

    row: int
    question: Question
    clip: int | None
    revision: int
    wording: str
    source: int | None
    quoted: bool  # known only from a result file
    status: Status = Status.OPEN


class EarlierRevision(NamedTuple):
    """What tells whether an answer to a revision that is not current, or a verdict on it, still holds."""

    wording: str
    references: tuple[str, ...]
    interval: Interval | None  # None where an export left it out


def wording_of(question: Question) -> str:
    return digest([fold_text(question.text), [(key, fold_text(text)) for key, text in question.options]])


def reworded(wording: str, question: Question) -> str:
    """Returns the wording of this question, on the same video as `wording` is."""
    return "/".join([wording_of(question), *wording.split("/")[1:]])


def has_changed_video(wording: str) -> bool:
    return "/" in wording


def on_video(wording: str, before: str, after: str) -> str:
    """Returns another wording for the same words on another video, which makes the answers so far stale.

    It has the form WORDS/FIRST VIDEO/VIDEO, and is plain WORDS again once the question is back on its first video.
    """
    words, first, *_ = (*wording.split("/"), digest(before))
    return words if first == digest(after) else f"{words}/{first}/{digest(after)}"


def load(
    db: sqlite3.Connection, rows: Iterable[int] | None = None, *, imported: bool = False
) -> dict[int, StoredQuestion]:
    """With `imported`, as they were before reviewers changed them."""
    number = "coalesce(q.imported, q.revision)" if imported else "q.revision"
    found = db.execute(
        f"""SELECT q.id, q.key, r.text, r.kind, r.options, r.refs, r.start, r.end, q.task, q.grp, q.fields,
                   d.name, q.position, q.clip, r.number, r.wording, q.source, q.quoted, q.status
            FROM questions q JOIN revisions r ON r.question = q.id AND r.number = {number}
            JOIN datasets d ON d.id = q.dataset WHERE {among("q.id", rows)} ORDER BY q.id"""
    )
    stored = {}
    for row, key, text, kind, options, refs, start, end, task, group, fields, dataset, position, *rest in found:
        question = Question(
            key, text, _KINDS[kind], parse_options(options), parse_references(refs), start, end, task, group,
            {} if fields == "{}" else json.loads(fields), (), dataset, position,
        )  # fmt: skip
        rest[-1] = _STATUSES[rest[-1]]
        stored[row] = StoredQuestion(row, question, *rest)
    return stored


def of_clip(db: sqlite3.Connection, clip: int) -> list[StoredQuestion]:
    rows = [row for (row,) in db.execute("SELECT id FROM questions WHERE clip = ?", (clip,))]
    return [stored for stored in load(db, rows).values() if stored.status is not Status.WITHDRAWN]


def add(
    db: sqlite3.Connection, dataset: int, question: Question, clip: int | None, source: int | None, quoted: bool
) -> StoredQuestion:
    stored = StoredQuestion(next_row(db), question, clip, 0, wording_of(question), source, quoted)
    add_all(db, dataset, [stored])
    return stored


def next_row(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM questions").fetchone()[0])


def add_all(db: sqlite3.Connection, dataset: int, new: Sequence[StoredQuestion]) -> None:
    """Their rows count on from `next_row`."""
    sql.insert_rows(
        db,
        "questions",
        "id dataset key clip revision task grp fields source quoted position",
        [
            (row, dataset, question.id, clip, 0, *_details(question), source, int(quoted), question.position)
            for row, question, clip, _, _, source, quoted, _ in new
        ],
    )
    sql.insert_rows(
        db,
        "revisions",
        "question number text kind options refs start end wording source",
        [(stored.row, 0, *_content(stored.question), stored.wording, stored.source) for stored in new],
    )


def update(
    db: sqlite3.Connection,
    old: StoredQuestion,
    question: Question,
    clip: int | None,
    source: int,
    wording: str,
    quoted: bool,
) -> StoredQuestion:
    """Makes `question` the imported and current revision. The earlier ones stay; the caller applies the edits."""
    number = revision_for(db, old.row, question, wording, source)
    db.execute(
        """UPDATE questions SET revision = ?, clip = ?, task = ?, grp = ?, fields = ?, source = ?, quoted = ?,
           position = ?, imported = NULL WHERE id = ?""",
        (number, clip, *_details(question), source, quoted, question.position, old.row),
    )
    return StoredQuestion(old.row, question, clip, number, wording, source, quoted)


def revision_for(
    db: sqlite3.Connection, row: int, question: Question, wording: str, source: int | None, edit: str | None = None
) -> int:
    """The number of the revision with this content, which is added if it is new."""
    content = (*_content(question), wording)
    known = db.execute(
        "SELECT text, kind, options, refs, start, end, wording FROM revisions WHERE question = ? ORDER BY number",
        (row,),
    ).fetchall()
    if content in known:
        return known.index(content)
    db.execute(
        "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (row, len(known), *content, source, edit),
    )
    return len(known)


def earlier_revisions(db: sqlite3.Connection, rows: Sequence[int] | None) -> dict[tuple[int, int], EarlierRevision]:
    """Returns each revision that is not current, by question and number."""
    found = db.execute(
        f"""SELECT r.question, r.number, r.wording, r.refs, r.start, r.end, r.start IS NULL AND r.text GLOB 'withheld:*'
            FROM revisions r JOIN questions q ON q.id = r.question
            WHERE r.number != q.revision AND {among("r.question", rows)}"""
    )
    return {
        (row, number): EarlierRevision(wording, parse_references(refs), None if is_unknown else interval_of(start, end))
        for row, number, wording, refs, start, end, is_unknown in found
    }


def with_several_intervals(db: sqlite3.Connection) -> list[int]:
    """Returns the rows of the questions that have had more than one interval."""
    found = db.execute(
        """SELECT DISTINCT r.question FROM revisions r JOIN revisions first ON first.question = r.question
           WHERE r.number > 0 AND first.number = 0 AND (r.start IS NOT first.start OR r.end IS NOT first.end)"""
    )
    return [row for (row,) in found]


def intervals_had(db: sqlite3.Connection, rows: Sequence[int]) -> dict[int, list[Interval]]:
    """Returns the interval of each revision of these questions, newest first."""
    intervals: dict[int, list[Interval]] = {row: [] for row in rows}
    for row, start, end in db.execute(
        f"SELECT question, start, end FROM revisions WHERE {among('question', rows)} ORDER BY question, number DESC"
    ):
        intervals[row].append(interval_of(start, end))
    return intervals


def revision_on_interval(db: sqlite3.Connection, row: int, number: int, interval: Interval, source: int) -> int:
    """Returns the number of the revision that differs from this one only in its interval. It is added if it is new."""
    text, kind, options, refs, wording = db.execute(
        "SELECT text, kind, options, refs, wording FROM revisions WHERE question = ? AND number = ?", (row, number)
    ).fetchone()
    question = Question("", text, _KINDS[kind], parse_options(options), parse_references(refs), *interval)
    return revision_for(db, row, question, wording, source)


def revision_asked(db: sqlite3.Connection, stored: StoredQuestion, wording: str, interval: Interval | None) -> int:
    """Returns the revision that a person answered. The question may have changed before their answer was stored."""
    found = db.execute(
        """SELECT number, start, end FROM revisions WHERE question = ? AND wording = ?
           ORDER BY number = ? DESC, number DESC""",
        (stored.row, wording, stored.revision),
    ).fetchall()
    on_interval = [revision for revision in found if interval_of(*revision[1:]) == interval]
    return next((int(number) for number, _, _ in on_interval or found), stored.revision)


def move_imported_answers(db: sqlite3.Connection, row: int, old_revision: int, new_revision: int) -> None:
    """Ties a question's imported answers to the revision that mends a misreading of its file."""
    db.execute(
        """UPDATE answers SET revision = ? WHERE run IN (SELECT id FROM runs) AND question = ? AND revision = ?
           AND source NOT NULL""",
        (new_revision, row, old_revision),
    )


def _details(question: Question) -> tuple[str, str, str]:
    return question.task, question.group, to_json(question.fields) if question.fields else "{}"


def _content(question: Question) -> tuple[object, ...]:
    options, references = to_json(question.options), to_json(question.references)
    return question.text, question.kind.value, options, references, question.start, question.end
