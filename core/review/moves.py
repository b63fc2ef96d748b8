"""Runs that one copy of a study has joined or split, and that the other must follow."""

import json
from collections.abc import Container, Iterable

from ..study import Study, edits, runs
from ..study.edits import Act, Target
from ..study.run_changes import hand_over
from .bundles import Logged


def retire_outdated(study: Study) -> None:
    """An edit that one copy has moved to another run is superseded by whatever replaced it in another copy."""
    study.db.execute(
        """INSERT OR IGNORE INTO supersedes SELECT moved.uid, later.uid FROM supersedes one
           JOIN supersedes other ON other.old = one.old JOIN edits first ON first.uid = one.old
           JOIN edits moved ON moved.uid = one.new JOIN edits later ON later.uid = other.new
           WHERE moved.run != first.run AND moved.time = first.time AND later.time != first.time"""
    )


class Moves:
    def __init__(self, log: Iterable[Logged]) -> None:
        self._moves: list[tuple[str, str | None, str]] = []  # from a run, one dataset's answers or all, to a run
        for edit in sorted(log, key=lambda edit: (edit.time, edit.uid)):
            if edit.action == Act.RUN and edit.run and (value := json.loads(edit.value)):
                if edit.name == "joined":
                    self._moves.append((edit.run, None, value))
                elif edit.name == "split":
                    self._moves.append((value[0], value[1], edit.run))

    def __bool__(self) -> bool:
        return bool(self._moves)

    def home(self, run: str, dataset: str | None) -> str:
        for old, only, new in self._moves:
            if run == old and only in (None, dataset):
                run = new
        return run

    def move_edits(self, study: Study) -> None:
        """Those whose answers have moved."""

        def moved(target: Target) -> Target:
            if not (target.run and target.dataset) or (home := self.home(target.run, target.dataset)) == target.run:
                return target
            stays = study.db.execute(
                """SELECT 1 FROM runs r, datasets d JOIN questions q ON q.dataset = d.id JOIN answers a
                   ON a.run = r.id AND a.question = q.id WHERE d.name = ? AND q.key = ? AND r.uid = ?""",
                target[:3],
            )
            return target if stays.fetchone() else target._replace(run=home)

        edits.move(study.db, moved)

    def make(self, study: Study, still_used: Container[str]) -> list[str]:
        """Returns the uids of the runs that changed. One stays where it has since answered what its new run has."""
        db, changed = study.db, []
        everyone = {run.uid: run for run in runs.load(db, removed=None)}
        for run in everyone.values() if self else ():
            for dataset in db.execute("SELECT id, name FROM datasets").fetchall():
                new = everyone.get(self.home(run.uid, dataset[1]), run)
                shared = """SELECT 1 FROM answers a JOIN answers b USING (question, repeat) JOIN questions q
                            ON q.id = question WHERE a.run = ? AND b.run = ? AND q.dataset = ?"""
                if new != run and not db.execute(shared, (run.row, new.row, dataset[0])).fetchone():
                    hand_over(study, run, new, dataset)
                    changed += [run.uid, new.uid]
            is_empty = not db.execute("SELECT 1 FROM answers WHERE run = ?", (run.row,)).fetchone()
            if is_empty and run.uid not in still_used and self.home(run.uid, None) != run.uid:
                for table, column in (("outcomes", "run"), ("run_sources", "run"), ("runs", "id")):
                    db.execute(f"DELETE FROM {table} WHERE {column} = ?", (run.row,))
        return changed
