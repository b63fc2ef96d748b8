"""The append-only log of what reviewers change."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from uuid import NAMESPACE_OID, uuid4, uuid5

from cuelens.core.records import PERSONAL_ACTIONS, Change, Edit, EditAction, EditTarget
from cuelens.core.stored_json import to_json

from .sql import among

COLUMNS = "uid, author, time, action, dataset, question, run, repeat, name, value"
STANDING = "NOT EXISTS (SELECT 1 FROM supersedes WHERE old = uid)"
ADD = "INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
LINK = "INSERT OR IGNORE INTO supersedes SELECT uid, ?2 FROM edits WHERE uid = ?1"
_AT_TARGET = "dataset IS ? AND question IS ? AND run IS ? AND repeat IS ?"


def append(
    db: sqlite3.Connection, author: str, time: str, change: Change, *, was: Any = None, undoes: str | None = None
) -> bool:
    """Adds an edit that supersedes the earlier ones of the same thing, unless it would change nothing.

    `was` is what an undo goes back to where no edit came before, and `undoes` the time of the step that it inverts.
    """
    action, target, name, value = change
    earlier = db.execute(
        f"""SELECT uid, author, time, value, prior FROM edits WHERE {_AT_TARGET} AND action = ? AND name = ?
            AND (author = ? OR NOT ?) AND {STANDING} ORDER BY time, uid""",
        (*target, action, name, author, action in PERSONAL_ACTIONS),
    ).fetchall()
    text, prior = to_json(value), to_json(was)
    if earlier and was is None:
        prior = earlier[-1][3]
    if text == prior and all(own[3] == text for own in earlier):
        return False
    if earlier and earlier[-1][1:3] == (author, time):
        prior = earlier[-1][4]
    uid = str(uuid4())
    db.execute(ADD, (uid, author, time, action, *target, name, text, prior, undoes))
    db.executemany(LINK, [(own[0], uid) for own in earlier])
    return True


def move(db: sqlite3.Connection, moved: Callable[[EditTarget], EditTarget], since: str = "") -> None:
    """Makes the edits in force follow what they are about, when it gets another key. Author and time stay.

    With `since`, only the edits that were made after that time move.
    """
    found = db.execute(f"SELECT {COLUMNS}, prior, undoes FROM edits WHERE {STANDING} AND time > ?", (since,))
    for *own, prior, undoes in found.fetchall():
        edit = edit_of(own)
        target, value = moved(edit.target), edit.value
        if edit.action in (EditAction.SET, EditAction.REEL) and value:
            value = value | {"members": [list(moved(EditTarget(*member))) for member in value["members"]]}
        if (target, value) != (edit.target, edit.value):
            uid = str(uuid5(NAMESPACE_OID, to_json([edit.uid, *target])))  # the same in every copy of the study
            db.execute(ADD, (uid, *edit[1:4], *target, edit.name, to_json(value), prior, undoes))
            db.execute(LINK, (edit.uid, uid))


def standing(db: sqlite3.Connection, rows: Sequence[int] | None = None, actions: Iterable[str] = ()) -> list[Edit]:
    """The edits that nothing supersedes, oldest first, withdrawals among them. `rows` keeps to some questions."""
    wanted = list(actions)
    of_action = f"action IN ({','.join('?' * len(wanted))})" if wanted else "1"
    found = db.execute(
        f"SELECT {COLUMNS} FROM edits WHERE {about(rows)} AND {of_action} AND {STANDING} ORDER BY time, uid", wanted
    )
    return list(map(edit_of, found))


def at(db: sqlite3.Connection, target: EditTarget) -> list[Edit]:
    """As `standing`, for one target."""
    found = db.execute(f"SELECT {COLUMNS} FROM edits WHERE {_AT_TARGET} AND {STANDING} ORDER BY time, uid", target)
    return list(map(edit_of, found))


def newest_uid(db: sqlite3.Connection, author: str) -> str | None:
    found = db.execute("SELECT uid FROM edits WHERE author = ? ORDER BY time DESC", (author,)).fetchone()
    return found[0] if found else None


def exists(db: sqlite3.Connection, uid: str) -> bool:
    return db.execute("SELECT 1 FROM edits WHERE uid = ?", (uid,)).fetchone() is not None


def has_later(db: sqlite3.Connection, author: str, time: str) -> bool:
    return db.execute("SELECT 1 FROM edits WHERE author = ? AND time > ?", (author, time)).fetchone() is not None


def rows_of(db: sqlite3.Connection, targets: Iterable[EditTarget]) -> dict[tuple[str, str], int]:
    """By dataset and id, for those that the study has."""
    find = "SELECT q.id FROM datasets d JOIN questions q ON q.dataset = d.id WHERE d.name = ? AND q.key = ?"
    return {key: row for key in {target.key for target in targets} for (row,) in db.execute(find, key)}


def about(rows: Iterable[int] | None) -> str:
    """An SQL condition for the edits of some questions and of their answers."""
    keys = f"SELECT d.name, q.key FROM questions q JOIN datasets d ON d.id = q.dataset WHERE {among('q.id', rows)}"
    return "1" if rows is None else f"(dataset, question) IN ({keys})"


def edit_of(row: Sequence[Any]) -> Edit:
    uid, author, time, action, *target, name, value = row
    return Edit(uid, author, time, action, EditTarget(*target), name, json.loads(value))
