"""Storing a reviewer's changes as one step, and undoing steps."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cuelens.core.errors import CueLensError
from cuelens.core.records import PERSONAL_ACTIONS, Change, Edit, EditAction
from cuelens.core.study import Study, edits, operations, outcomes, runs
from cuelens.core.study.edits import COLUMNS
from cuelens.core.study.operations import Operation, OperationDescription
from cuelens.core.text import count_of
from cuelens.core.user import current_user

from .applying import apply_edits, revise_questions, revise_runs

_NEW_STEP = "SELECT 1 FROM edits WHERE author = ? AND time > ? AND undoes IS NULL"


class Step(NamedTuple):
    """Changes that are stored together and undone together."""

    author: str
    time: str
    changes: Sequence[Change]
    undoes: str | None = None  # the time of the author's step that it inverts
    skipped: int = 0  # later steps that could not be inverted

    @property
    def caveat(self) -> str:
        """For when it is not the author's last step that is undone."""
        return f"Passed over {count_of(self.skipped, 'later step')} that cannot be undone. " * bool(self.skipped)


def step_of(changes: Sequence[Change], author: str | None = None) -> Step:
    return Step(author or current_user(), Study.now(), changes)


def commit(study: Study, step: Step) -> int:
    """Returns how many of its changes changed anything. Storing a step again does nothing."""
    revises = any(
        own.action in (EditAction.QUESTION, EditAction.SETTLE) and own.name != "status" for own in step.changes
    )
    with study.transaction(keeps_questions=not revises):
        db = study.db
        if edits_of(db, step.author, step.time):
            return 0
        count = sum(edits.append(db, step.author, step.time, own, undoes=step.undoes) for own in step.changes)
        apply_edits(db, edits_of(db, step.author, step.time))
        return count


def edits_of(db: sqlite3.Connection, author: str, time: str) -> list[Edit]:
    return list(
        map(edits.edit_of, db.execute(f"SELECT {COLUMNS} FROM edits WHERE author = ? AND time = ?", (author, time)))
    )


def inverse(db: sqlite3.Connection, author: str, time: str) -> Step:
    """The step that undoes one of the author's. What has been changed again since is left as it is."""
    found = db.execute(
        f"""SELECT {COLUMNS}, prior FROM edits WHERE author = ?1 AND time = ?2 AND NOT EXISTS (SELECT 1 FROM supersedes
            JOIN edits later ON later.uid = new WHERE old = edits.uid AND later.author = ?1 AND later.time = ?2)""",
        (author, time),
    ).fetchall()
    made = [(edits.edit_of(row[:-1]), row[-1]) for row in found]
    if any(edit.action == EditAction.RUN and edit.name in ("joined", "split") for edit, _ in made):
        raise CueLensError("Joining and splitting runs undo each other, in the runs table.")
    changes = [change for edit, prior in made if prior is not None and (change := _undoing(db, edit, prior))]
    if not changes:
        raise CueLensError("That has been changed again since, so there is nothing of it to undo.")
    return Step(author, Study.now(), changes, time)


def next_inverse(db: sqlite3.Connection, author: str, *, redo: bool = False) -> Step:
    """What Undo or Redo stores. Both go by the log, so they outlast the window."""
    for skipped, time in enumerate(reversed(_stack(db, author, redo))):
        try:
            return inverse(db, author, time)._replace(skipped=skipped)
        except CueLensError:
            continue
    raise CueLensError(f"There is nothing to {'redo' if redo else 'undo'}.")


def next_operation(db: sqlite3.Connection, author: str, *, redo: bool = False) -> Operation | None:
    """Returns the import or merge that Undo or Redo reaches, or None if a step of edits comes before it."""
    stack = operations.stacks(db)[redo]
    if not stack or stack[-1].author != author:
        return None
    if redo and db.execute(_NEW_STEP, (author, stack[-1].time)).fetchone():
        return None
    for time in reversed(_stack(db, author, redo)):
        if time > stack[-1].time:
            with suppress(CueLensError):
                inverse(db, author, time)
                return None
    return stack[-1]


def last_operation(db: sqlite3.Connection) -> Operation:
    """Returns the newest import or merge that is in force, whoever made it."""
    done, _ = operations.stacks(db)
    if not done:
        raise CueLensError("There is no import or merge to undo. To undo the one that made a study, delete the study.")
    return done[-1]


def invert_operation(study: Study, operation: Operation) -> None:
    """Undoes the newest import or merge, or redoes the one that was undone last. Edits made since then stay."""
    db = study.db
    with operations.undoable(study, OperationDescription(operation.words, operation.files, operation.time)):
        done, undone = operations.stacks(db)
        if operation not in (*done[-1:], *undone[-1:]):
            raise CueLensError("Imports and merges are undone from the newest back. Undo the later ones first.")
        operations.take_back(db, operation, redo=operation in undone)
        operations.forget(db, operation)
        revise_runs(db)
        revise_questions(db)
        outcomes.update(db, runs.load(db, removed=None))


def _stack(db: sqlite3.Connection, author: str, redo: bool) -> list[str]:
    """The times of the author's steps that can be undone, or of the undos that can be redone, oldest first."""
    done: list[str] = []
    undone: list[str] = []
    for time, undoes in db.execute(
        "SELECT time, max(undoes) FROM edits WHERE author = ? GROUP BY time ORDER BY time", (author,)
    ):
        if undoes in undone:
            undone.remove(undoes)
            done.append(time)
        elif undoes is not None and undoes in done:
            done.remove(undoes)
            undone.append(time)
        else:
            done.append(time)
            undone.clear()
    return undone if redo else done


def _undoing(db: sqlite3.Connection, edit: Edit, prior: str) -> Change | None:
    """None if it no longer holds. Beside an edit that another copy made at the same time, that one is what is left."""
    standing = [
        other
        for other in edits.at(db, edit.target)
        if (other.action, other.name) == (edit.action, edit.name)
        and (other.author == edit.author or edit.action not in PERSONAL_ACTIONS)
    ]
    if not (own := [other for other in standing if other.value == edit.value]):
        return None
    left = [other.value for other in standing if other != (edit if edit in own else own[-1])]
    return Change(edit.action, edit.target, edit.name, left[-1] if left else json.loads(prior))
