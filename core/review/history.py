"""Who did what, and when."""

from itertools import groupby, islice
from typing import Any, NamedTuple

from cuelens.core.records import EditTarget
from cuelens.core.study import Study, edits, operations
from cuelens.core.study.edits import COLUMNS
from cuelens.core.study.operations import Operation

from .descriptions import EditDescriber


class HistoryEntry(NamedTuple):
    """One step."""

    author: str
    time: str
    words: str
    target: EditTarget  # its first
    run: str
    is_undone: bool
    operation: Operation | None = None  # set if the step is an import or a merge

    @property
    def entry(self) -> dict[str, Any]:
        where = {"dataset": self.target.dataset, "question": self.target.question, "run": self.run or None}
        return {"time": self.time, "author": self.author, "did": self.words, "undone": self.is_undone} | where


def history(study: Study, rows: list[int] | None = None, most: int | None = None) -> list[HistoryEntry]:
    """Newest first. With `rows`, what each step did to those questions."""
    with study.reading():
        describer = EditDescriber(study.db)
        undos = study.db.execute("SELECT DISTINCT author, time, undoes FROM edits WHERE undoes NOT NULL").fetchall()
        known = operations.load(study.db) if rows is None else []
        authors = {operation.time: operation.author for operation in known}
        inverts = {(author, time): (author, undoes) for author, time, undoes in undos}
        inverts |= {(o.author, o.time): (authors[o.undoes], o.undoes) for o in known if o.undoes}
        inverted = set(inverts.values())

        def prefix(step: tuple[str, str]) -> str:
            depth = 0
            while step in inverts and depth < len(inverts):
                step, depth = inverts[step], depth + 1
            return "" if not depth else "Undo. " if depth % 2 else "Redo. "

        # An edit that has followed its question to a new id is there twice.
        found = study.db.execute(
            f"""SELECT {COLUMNS} FROM edits WHERE {edits.about(rows)} AND NOT EXISTS (SELECT 1 FROM supersedes
                JOIN edits e ON e.uid = new WHERE old = edits.uid AND e.time = edits.time)
                ORDER BY time DESC, author, dataset, question, action DESC, name DESC"""
        )
        events = []
        for step, own in islice(groupby(map(edits.edit_of, found), key=lambda edit: (edit.author, edit.time)), most):
            made = list(own)
            run = describer.run_name(made[0].target.run) if len({edit.target.run for edit in made}) == 1 else ""
            events.append(
                HistoryEntry(*step, prefix(step) + describer.step(made), made[0].target, run, step in inverted)
            )
        for operation in known:
            step = (operation.author, operation.time)
            events.append(
                HistoryEntry(*step, prefix(step) + operation.words, EditTarget(), "", step in inverted, operation)
            )
        return sorted(events, key=lambda event: event.time, reverse=True)[:most]
