"""Stores steps that had to wait because the study was locked, read-only or gone.

Storing one late never overwrites what was written meanwhile. The window keeps them in a file of `unsaved` until then.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cuelens.core.records import Change, Edit, EditAction, EditTarget
from cuelens.core.study import Study, edits

from . import steps
from .steps import Step


class PendingStep(NamedTuple):
    """A step that is not in the study yet."""

    step: Step
    seen_notes: Sequence[str] | None = None  # if the step writes a note, the texts that it is meant to replace


def commit(study: Study, pending: PendingStep, wait: float | None = None) -> None:
    """Stores a step, unless it is stored already. `wait` is how many seconds other connections may hold the study."""
    study.check_writable()
    timeout = {} if wait is None else {"wait": wait}
    with study.transaction(**timeout, keeps_questions=True):  # or else the step says so itself
        steps.commit(study, pending.step._replace(changes=_reconciled(study, pending)))


def to_json(waiting: Sequence[PendingStep]) -> dict[str, Any]:
    """Returns steps as they are reconciled in a file, which `from_json` reads."""
    return {"steps": [pending.step for pending in waiting], "seen_notes": [pending.seen_notes for pending in waiting]}


def from_json(saved: dict[str, Any]) -> list[PendingStep]:
    saved_steps = [
        Step(author, time, [Change(action, EditTarget(*target), *rest) for action, target, *rest in changes], *more)
        for author, time, changes, *more in saved.get("steps", ())
    ]
    return list(map(PendingStep, saved_steps, saved.get("seen_notes") or [None] * len(saved_steps)))


def _reconciled(study: Study, pending: PendingStep) -> list[Change]:
    """Returns a step's changes as they fit the study now.

    A note is joined to those that its author had not seen. Any other change is dropped if they have made a later one.
    """
    step, seen = pending
    is_late = edits.has_later(study.db, step.author, step.time)
    if seen is None and not is_late:
        return list(step.changes)
    reconciled = []
    for change in step.changes:
        standing = [
            edit
            for edit in edits.at(study.db, change.target)
            if (edit.action, edit.name, edit.author) == (change.action, change.name, step.author)
        ]
        later = [edit for edit in standing if edit.time > step.time]
        if change.action == EditAction.NOTE:
            reconciled.append(_with_notes(change, later if seen is None else standing, seen or ()))
        elif not later:
            reconciled.append(change)
    return reconciled


def _with_notes(change: Change, standing: Sequence[Edit], seen: Sequence[str]) -> Change:
    """Returns the change of a note with the unseen texts of the same note before it, a line each."""
    unseen = [edit.value for edit in standing if edit.value and edit.value["text"] not in seen]
    if not unseen:
        return change
    texts = [value["text"] for value in unseen]
    if change.value and not any(f"\n{change.value['text']}\n" in f"\n{text}\n" for text in texts):
        texts.append(change.value["text"])
    return change._replace(value=unseen[0] | {"text": "\n".join(dict.fromkeys(texts))})
