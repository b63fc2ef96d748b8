"""What a user can change about runs. No change deletes an answer, and each is noted among the edits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.errors import CueLensError
from cuelens.core.formats.sampling import parse_sampling_rule
from cuelens.core.records import Change, EditAction, EditTarget, Run
from cuelens.core.stored_json import to_json
from cuelens.core.text import count_of

from . import edits, outcomes, runs
from .study import Study

_OF_DATASET = "question IN (SELECT id FROM questions WHERE dataset = ?)"


def rename(study: Study, run: Run, name: str) -> None:
    name = " ".join(name.split())
    with study.transaction():
        if not name:
            raise CueLensError("A run needs a name.")
        for other in runs.load(study.db, removed=None):
            if other.row != run.row and other.name.casefold() == name.casefold():
                raise CueLensError(f'There is a run called "{other.name}" already. Choose another name, or join them.')
        _set(study, run, "name", name)


def describe(study: Study, run: Run, changes: Mapping[str, Any]) -> None:
    """Sets some of `runs.SETTINGS`. None makes one unknown. What the user sets is no longer a file name's claim."""
    if changes.get("sampling"):
        changes = {**changes, "sampling": parse_sampling_rule(changes["sampling"])}
    with study.transaction():
        (now,) = (other for other in runs.load(study.db, removed=None) if other.row == run.row)
        claimed = [name for name in now.settings.get("claimed", ()) if name not in changes]
        settings = {**now.settings, **changes, "claimed": claimed or None}
        _set(study, run, "settings", {name: value for name, value in settings.items() if value not in (None, "")})
        outcomes.update_for_settings(study.db, [new for new in runs.load(study.db, removed=None) if new.row == run.row])


def set_removed(study: Study, run: Run, removed: bool) -> None:
    with study.transaction():
        _set(study, run, "removed", removed)


def join(study: Study, kept: Run, others: Sequence[Run]) -> None:
    """Makes one model's files for different questions one run, with the name and settings of `kept`."""
    db, settings = study.db, dict(kept.settings)
    with study.transaction():
        for other in others:
            if other.row == kept.row or other.kind != kept.kind:
                raise CueLensError(f"{other.name} cannot join {kept.name}: join two models, or two people.")
            (shared,) = db.execute(
                """SELECT count(DISTINCT a.question) FROM answers a JOIN answers b USING (question, repeat)
                   WHERE a.run = ? AND b.run = ?""",
                (kept.row, other.row),
            ).fetchone()
            if shared:
                both = f"{kept.name} and {other.name} both answer {count_of(shared, 'question')}"
                raise CueLensError(f"{both}, so they cannot be one run.")
            hand_over(study, other, kept)
            study.note(Change(EditAction.RUN, EditTarget(run=other.uid), "joined", kept.uid))
            db.execute("DELETE FROM outcomes WHERE run = ?", (other.row,))
            db.execute("DELETE FROM runs WHERE id = ?", (other.row,))
            settings = {**other.settings, **settings}
        _set(study, kept, "settings", settings)
        outcomes.update(db, [replace(kept, settings=settings)])


def split(study: Study, run: Run) -> None:
    """Gives each of a run's datasets but the first a run of its own."""
    with study.transaction():
        datasets = study.db.execute(
            """SELECT id, name FROM datasets WHERE id IN
               (SELECT dataset FROM questions WHERE id IN (SELECT question FROM answers WHERE run = ?)) ORDER BY id""",
            (run.row,),
        ).fetchall()
        if len(datasets) < 2:
            raise CueLensError(f"{run.name} has answers in one dataset only.")
        parts = [
            runs.add(study.db, f"{run.name} ({name})", run.kind, run.uid, run.settings) for _, name in datasets[1:]
        ]
        for part, dataset in zip(parts, datasets[1:], strict=True):
            hand_over(study, run, part, dataset)
            study.note(Change(EditAction.RUN, EditTarget(run=part.uid), "split", [run.uid, dataset[1]]))
        outcomes.update(study.db, [run, *parts])


def hand_over(study: Study, old: Run, new: Run, dataset: tuple[int, str] | None = None) -> None:
    """Moves answers, with their verdicts, reviews and files: all of them, or one dataset's."""
    values = (new.row, old.row, *(dataset[:1] if dataset else ()))
    for table, only in (("answers", _OF_DATASET), ("verdicts", _OF_DATASET), ("run_sources", "dataset = ?")):
        study.db.execute(f"UPDATE OR REPLACE {table} SET run = ? WHERE run = ? AND {only if dataset else 1}", values)

    def moved(target: EditTarget) -> EditTarget:
        is_moved = target.run == old.uid and target.dataset and (not dataset or target.dataset == dataset[1])
        return target._replace(run=new.uid) if is_moved else target

    edits.move(study.db, moved)


def _set(study: Study, run: Run, column: str, value: Any) -> None:
    (kept,) = study.db.execute(f"SELECT {column} FROM runs WHERE id = ?", (run.row,)).fetchone()
    was = json.loads(kept) if column == "settings" else bool(kept) if column == "removed" else kept
    stored = to_json(value) if column == "settings" else value
    study.db.execute(f"UPDATE runs SET {column} = ? WHERE id = ?", (stored, run.row))
    study.note(Change(EditAction.RUN, EditTarget(run=run.uid), column, value), was)
