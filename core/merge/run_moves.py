"""Runs that one copy of a study has joined or split, and that the other must follow."""

import json
from collections.abc import Iterable

from cuelens.core.records import EditAction, EditTarget
from cuelens.core.study import Study, runs
from cuelens.core.study.portable import EditRecord
from cuelens.core.study.run_changes import hand_over

MERGE_AUTHOR = "CueLens"  # of the joins that a merge makes, between runs that say the same


def retire_outdated(study: Study) -> None:
    """An edit that one copy has moved to another run or id is superseded by whatever replaced it in another copy."""
    study.db.execute(
        """INSERT OR IGNORE INTO supersedes SELECT moved.uid, later.uid FROM supersedes one
           JOIN supersedes other ON other.old = one.old JOIN edits first ON first.uid = one.old
           JOIN edits moved ON moved.uid = one.new JOIN edits later ON later.uid = other.new
           WHERE (moved.run, moved.question) IS NOT (first.run, first.question)
           AND moved.time = first.time AND later.time != first.time"""
    )


class RunMoves:
    def __init__(self, own: Iterable[EditRecord], theirs: Iterable[EditRecord]) -> None:
        """Those since the two copies parted. Where both joined a run, all that it was joined with become one."""
        mine, others = ({edit.uid: edit for edit in log} for log in (own, theirs))
        self._moves: list[tuple[str, str | None, str]] = []  # from a run, one dataset's answers or all, to a run
        self.twins: list[str] = []  # the runs that such a join has done away with
        parted = None
        for edit in sorted((mine | others).values(), key=lambda edit: (edit.time, edit.uid)):
            if edit.action == EditAction.RUN and edit.name in ("joined", "split") and edit.run:
                if parted is None and not (edit.uid in mine and edit.uid in others):
                    parted = len(self._moves)
                value = json.loads(edit.value)
                old, only, new = (edit.run, None, value) if edit.name == "joined" else (*value, edit.run)
                old, new = self.home(old, None), new if only else self.home(new, None)
                if edit.author == MERGE_AUTHOR:
                    new, old = sorted([old, new])
                    self.twins.append(old)
                self._moves.append((old, only, new))
        self._moves = [] if parted is None else self._moves[parted:]

    def __bool__(self) -> bool:
        return bool(self._moves)

    def home(self, run: str, dataset: str | None) -> str:
        for old, only, new in self._moves:
            if run == old and only in (None, dataset):
                run = new
        return run

    def moved(self, study: Study, target: EditTarget) -> EditTarget:
        """Where an edit belongs, once the answers have moved."""
        if not (target.run and target.dataset) or (home := self.home(target.run, target.dataset)) == target.run:
            return target
        stays = study.db.execute(
            """SELECT 1 FROM runs r, datasets d JOIN questions q ON q.dataset = d.id JOIN answers a
               ON a.run = r.id AND a.question = q.id WHERE d.name = ? AND q.key = ? AND r.uid = ?""",
            target[:3],
        )
        return target if stays.fetchone() else target._replace(run=home)

    def make(self, study: Study) -> list[str]:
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
            if is_empty and self.home(run.uid, None) in everyone.keys() - {run.uid}:
                for table, column in (("outcomes", "run"), ("run_sources", "run"), ("runs", "id")):
                    db.execute(f"DELETE FROM {table} WHERE {column} = ?", (run.row,))
        return changed
