"""Who did what, and when."""

from itertools import groupby, islice
from typing import Any, NamedTuple

from ..study import Study, edits
from ..study.edits import COLUMNS, Target
from .describing import Describer


class Event(NamedTuple):
    """One step."""

    author: str
    time: str
    words: str
    target: Target  # its first
    run: str
    is_undone: bool

    @property
    def entry(self) -> dict[str, Any]:
        where = {"dataset": self.target.dataset, "question": self.target.question, "run": self.run or None}
        return {"time": self.time, "author": self.author, "did": self.words, "undone": self.is_undone} | where


def history(study: Study, rows: list[int] | None = None, most: int | None = None) -> list[Event]:
    """Newest first. With `rows`, what each step did to those questions."""
    with study.reading():
        describer = Describer(study.db)
        undos = study.db.execute("SELECT DISTINCT author, time, undoes FROM edits WHERE undoes NOT NULL").fetchall()
        inverts = {(author, time): (author, undoes) for author, time, undoes in undos}
        inverted = set(inverts.values())
        # An edit that has followed its question to a new id is there twice.
        found = study.db.execute(
            f"""SELECT {COLUMNS} FROM edits WHERE {edits.about(rows)} AND NOT EXISTS (SELECT 1 FROM supersedes
                JOIN edits e ON e.uid = new WHERE old = edits.uid AND e.time = edits.time)
                ORDER BY time DESC, author, dataset, question, action DESC, name DESC"""
        )
        events = []
        for step, own in islice(groupby(map(edits.edit_of, found), key=lambda edit: (edit.author, edit.time)), most):
            made, depth, earlier = list(own), 0, step
            while earlier in inverts and depth < len(inverts):
                earlier, depth = inverts[earlier], depth + 1
            prefix = "" if not depth else "Undo. " if depth % 2 else "Redo. "
            run = describer.run_name(made[0].target.run) if len({edit.target.run for edit in made}) == 1 else ""
            events.append(Event(*step, prefix + describer.step(made), made[0].target, run, step in inverted))
        return events
