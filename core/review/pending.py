"""Steps that wait until the study can take them. Storing one never overwrites what was written meanwhile."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cuelens.core.records import Change, Edit, EditAction, EditTarget
from cuelens.core.study import Study, edits

from . import steps
from .steps import Step


class PendingStep(NamedTuple):
    step: Step
    seen_notes: Sequence[str] | None = None  # if the step writes a note, the texts that it is meant to replace


def commit(study: Study, pending: PendingStep, wait: float | None = None) -> None:
    """`wait` is how many seconds other connections may hold the study. Storing a step again does nothing."""
    study.check_writable()
    timeout = {} if wait is None else {"wait": wait}
    with study.transaction(**timeout, keeps_questions=True):  # or else the step says so itself
        steps.commit(study, pending.step._replace(changes=_reconciled(study, pending)))


def to_json(waiting: Sequence[PendingStep]) -> dict[str, Any]:
    return {"steps": [pending.step for pending in waiting], "seen_notes": [pending.seen_notes for pending in waiting]}


def from_json(saved: dict[str, Any]) -> list[PendingStep]:
    found = [
        Step(author, time, [Change(action, EditTarget(*target), *rest) for action, target, *rest in changes], *more)
        for author, time, changes, *more in saved.get("steps", ())
    ]
    return list(map(PendingStep, found, saved.get("seen_notes") or [None] * len(found)))


def _reconciled(study: Study, pending: PendingStep) -> list[Change]:
    """A note joins those that its author had not seen. Any other change gives way to the author's later one."""
    step, seen = pending
    is_late = edits.has_later(study.db, step.author, step.time)
    if seen is None and not is_late:
        return list(step.changes)
    kept = []
    for change in step.changes:
        standing = [
            edit
            for edit in edits.at(study.db, change.target)
            if (edit.action, edit.name, edit.author) == (change.action, change.name, step.author)
        ]
        later = [edit for edit in standing if edit.time > step.time]
        if change.action == EditAction.NOTE:
            kept.append(_with_notes(change, later if seen is None else standing, seen or ()))
        elif not later:
            kept.append(change)
    return kept


def _with_notes(change: Change, standing: Sequence[Edit], seen: Sequence[str]) -> Change:
    unseen = [edit.value for edit in standing if edit.value and edit.value["text"] not in seen]
    if not unseen:
        return change
    texts = [value["text"] for value in unseen]
    if change.value and not any(f"\n{change.value['text']}\n" in f"\n{text}\n" for text in texts):
        texts.append(change.value["text"])
    return change._replace(value=unseen[0] | {"text": "\n".join(dict.fromkeys(texts))})
