"""Follows the joins and splits of runs that only one of two copies has made, so that both end with the same runs."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from cuelens.core.records import EditAction, EditTarget
from cuelens.core.study import Study, datasets, portable_writing, runs
from cuelens.core.study.edits import EditRecord
from cuelens.core.study.run_changes import hand_over

MERGE_AUTHOR = "CueLens"  # the author of the joins that a merge itself makes, between duplicate runs


class _RunMove(NamedTuple):
    """Answers went from one run to another, each named by its uid."""

    old: str
    dataset: str | None  # a split moves one dataset's answers, and a join all
    new: str


class RunMoves:
    """The joins and splits since two copies parted, in order. It is false if there are none."""

    def __init__(self, our_edits: Iterable[EditRecord], their_edits: Iterable[EditRecord]) -> None:
        """Where both copies joined a run, all the runs that it was joined with become one."""
        ours, theirs = {edit.uid: edit for edit in our_edits}, {edit.uid: edit for edit in their_edits}
        self._moves: list[_RunMove] = []
        self.duplicates: list[str] = []  # the runs that a merge has joined to an equal one
        first_unshared = None
        for edit in sorted((ours | theirs).values(), key=lambda edit: (edit.time, edit.uid)):
            if edit.action == EditAction.RUN and edit.name in ("joined", "split") and edit.run:
                if first_unshared is None and not (edit.uid in ours and edit.uid in theirs):
                    first_unshared = len(self._moves)
                self._add(edit, edit.run)
        self._moves = [] if first_unshared is None else self._moves[first_unshared:]

    def _add(self, edit: EditRecord, run: str) -> None:
        if edit.name == "split":
            whole, dataset = json.loads(edit.value)
            self._moves.append(_RunMove(self.destination(whole, None), dataset, run))
            return
        old, new = self.destination(run, None), self.destination(json.loads(edit.value), None)
        if edit.author == MERGE_AUTHOR:
            new, old = sorted([old, new])
            self.duplicates.append(old)
        self._moves.append(_RunMove(old, None, new))

    def __bool__(self) -> bool:
        return bool(self._moves)

    def destination(self, run: str, dataset: str | None) -> str:
        """Returns the uid of the run in which a run's answers to a dataset end up. With None, only joins count."""
        for move in self._moves:
            if run == move.old and move.dataset in (None, dataset):
                run = move.new
        return run

    def moved_target(self, db: sqlite3.Connection, target: EditTarget) -> EditTarget:
        """Returns where an edit belongs, once `move_answers` has run."""
        if not (target.run and target.dataset):
            return target
        destination = self.destination(target.run, target.dataset)
        if destination == target.run or portable_writing.run_has_answered(db, target.run, *target.key):
            return target
        return target._replace(run=destination)

    def move_answers(self, study: Study) -> set[str]:
        """Makes the moves in our study, and returns the uids of the runs that changed.

        A run's answers stay where they are if their destination has since answered one of the same questions.
        """
        if not self:
            return set()
        db, changed = study.db, set()
        by_uid = {run.uid: run for run in runs.load(db, removed=None)}
        for run in by_uid.values():
            for dataset in datasets.load(db):
                new = by_uid.get(self.destination(run.uid, dataset.name), run)
                if new != run and not portable_writing.runs_overlap(db, run.row, new.row, dataset.row):
                    hand_over(study, run, new, (dataset.row, dataset.name))
                    changed |= {run.uid, new.uid}
            if self.destination(run.uid, None) in by_uid.keys() - {run.uid}:
                portable_writing.delete_run_if_empty(db, run.row)
        return changed
