"""Lists a study's history for the History dialog and `cuelens history`: who did what, and when."""

from itertools import groupby, islice
from typing import Any, NamedTuple

from cuelens.core.records import EditTarget
from cuelens.core.study import Study, edits, operations
from cuelens.core.study.operations import Operation

from .descriptions import EditDescriber

_StepKey = tuple[str, str]  # author and time


class HistoryEntry(NamedTuple):
    """One step of edits, or one import or merge."""

    author: str
    time: str
    words: str
    target: EditTarget  # of its first edit
    run: str  # the name of the run, if all its edits are about one
    is_undone: bool
    operation: Operation | None = None  # set if the step is an import or a merge

    @property
    def entry(self) -> dict[str, Any]:
        """As `cuelens history --json` prints it."""
        where = {"dataset": self.target.dataset, "question": self.target.question, "run": self.run or None}
        return {"time": self.time, "author": self.author, "did": self.words, "undone": self.is_undone} | where


def history(study: Study, rows: list[int] | None = None, most: int | None = None) -> list[HistoryEntry]:
    """Returns the steps, newest first. With `rows`, it returns what each step did to those questions."""
    with study.reading():
        describer = EditDescriber(study.db)
        imports = operations.load(study.db) if rows is None else []
        inverts = _inversions(edits.undoing_steps(study.db), imports)
        inverted = set(inverts.values())
        entries = []
        by_step = groupby(edits.newest_first(study.db, rows), key=lambda edit: (edit.author, edit.time))
        for step, group in islice(by_step, most):
            step_edits = list(group)
            first = step_edits[0].target
            run = describer.run_name(first.run) if all(edit.target.run == first.run for edit in step_edits) else ""
            words = _prefix(step, inverts) + describer.step(step_edits)
            entries.append(HistoryEntry(*step, words, first, run, step in inverted))
        for operation in imports:
            step = (operation.author, operation.time)
            words = _prefix(step, inverts) + operation.words
            entries.append(HistoryEntry(*step, words, EditTarget(), "", step in inverted, operation))
        return sorted(entries, key=lambda entry: entry.time, reverse=True)[:most]


def _inversions(undos: list[tuple[str, str, str]], imports: list[Operation]) -> dict[_StepKey, _StepKey]:
    """Returns, for each undo and redo, the step that it inverts. Anyone can undo an import."""
    authors = {operation.time: operation.author for operation in imports}
    inverts = {(author, time): (author, undoes) for author, time, undoes in undos}
    for operation in imports:
        if operation.undoes:
            inverts[operation.author, operation.time] = (authors[operation.undoes], operation.undoes)
    return inverts


def _prefix(step: _StepKey, inverts: dict[_StepKey, _StepKey]) -> str:
    """Says whether a step is an undo or a redo. A redo is stored as the undoing of an undo."""
    depth = 0
    while step in inverts and depth < len(inverts):
        step, depth = inverts[step], depth + 1
    if not depth:
        return ""
    return "Undo. " if depth % 2 else "Redo. "
