"""Makes a study's tables follow its edits. What they hold depends on the edits alone, and not on their order."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.records import Change, Edit, EditAction, EditTarget, Kind, Option, Question, Reply, Run, Status
from cuelens.core.stored_json import to_json
from cuelens.core.study import answer_writing, edit_conflicts, edits, outcomes, questions, runs
from cuelens.core.study.answer_writing import NewAnswer
from cuelens.core.study.edits import rows_of
from cuelens.core.study.intervals import interval_of
from cuelens.core.study.questions import wording_of
from cuelens.core.study.sql import among

_PARTS = ("wording", "references", "interval")


def apply_edits(db: sqlite3.Connection, new: Sequence[Edit]) -> None:
    """Call it after adding these edits."""
    for edit in new:
        if (edit.action, edit.name) == (EditAction.QUESTION, "added") and edit.value:
            _add_question(db, edit)
    rows = rows_of(db, (edit.target for edit in new))
    new = [edit for edit in new if edit.target.question is None or edit.target.key in rows]
    touched: dict[str | None, set[int]] = defaultdict(set)  # by run
    for edit in new:
        if (
            edit.action in (EditAction.VERDICT, EditAction.QUESTION, EditAction.SETTLE)
            and edit.target.question is not None
        ):
            touched[edit.target.run].add(rows[edit.target.key])
    revised = revise_questions(db, sorted(touched[None]))
    for edit in new:
        if edit.action == EditAction.ANSWER and (run := _keep_answer(db, rows[edit.target.key], edit)):
            touched[run.uid].add(rows[edit.target.key])
    if any(edit.target.run and edit.target.question is None for edit in new):
        revise_runs(db)
    everyone = runs.load(db, removed=None)
    if described := {edit.target.run for edit in new if (edit.action, edit.name) == (EditAction.RUN, "settings")}:
        outcomes.update_for_settings(db, [run for run in everyone if run.uid in described])
    if revised:
        outcomes.update(db, everyone, revised)
    for run in everyone:
        if own := touched[run.uid]:
            outcomes.update(db, [run], sorted(own))


def revise_questions(db: sqlite3.Connection, rows: Sequence[int] | None = None) -> list[int]:
    """Lays reviewers' changes over the imported questions. Returns those whose answers must be assessed again."""
    standing = edit_conflicts.by_target(edits.standing(db, rows, (EditAction.QUESTION, EditAction.SETTLE)))
    by_row = {row: standing.get(EditTarget(*key), []) for key, row in rows_of(db, standing).items()}
    imported, current = (questions.load(db, by_row, imported=own) for own in (True, False))
    changed = []
    for row, own in by_row.items():
        base, now = imported[row], current[row]
        force = {edit.name: edit for edit in edit_conflicts.in_force(own) if edit.action == EditAction.QUESTION}
        question = _with_parts(base.question, {name: edit.value for name, edit in force.items()})
        is_same = wording_of(question) == wording_of(base.question)
        wording = base.wording if is_same else questions.reworded(base.wording, question)
        made_by = next((force[name].uid for name in _PARTS if name in force), None)
        number = questions.revision_for(db, row, question, wording, None, made_by) if made_by else base.revision
        status = force["status"].value if "status" in force else Status.OPEN
        if "added" not in force and any((edit.action, edit.name) == (EditAction.QUESTION, "added") for edit in own):
            status = Status.WITHDRAWN
        db.execute(
            "UPDATE questions SET revision = ?1, imported = nullif(?2, ?1), status = ?3 WHERE id = ?4",
            (number, base.revision, status, row),
        )
        changed += [row] * (_scored_by(question) != _scored_by(now.question))
    return changed


def revise_runs(db: sqlite3.Connection, wanted: Mapping[str, str] = {}) -> None:
    """Gives runs their edited names and settings. `wanted` has, by uid, names that a run was not free to take."""
    everyone = sorted(runs.load(db, removed=None), key=lambda run: run.uid)
    names = {}
    for run in everyone:
        own = {edit.name: edit.value for edit in edit_conflicts.in_force(edits.at(db, EditTarget(run=run.uid)))}
        names[run.uid] = own.get("name") or plain_name(wanted.get(run.uid, run.name), run.uid)
        db.execute(
            "UPDATE runs SET name = ?, settings = ?, removed = coalesce(?, removed) WHERE id = ?",
            (run.uid, to_json(own.get("settings", run.settings)), own.get("removed"), run.row),
        )
    taken = set()
    for run in everyone:
        name = names[run.uid] + (_suffix(run.uid) if names[run.uid].casefold() in taken else "")
        taken.add(name.casefold())
        db.execute("UPDATE runs SET name = ? WHERE id = ?", (name, run.row))


def person_of(known: Iterable[Run], name: str) -> Run | None:
    people = [run for run in known if run.is_human]
    by_user = (run for run in people if run.settings.get("user") == name)
    return next(by_user, None) or next((run for run in people if run.name == name), None)


def plain_name(name: str, uid: str) -> str:
    """Returns a run's name without the suffix that tells it from a namesake."""
    return name.removesuffix(_suffix(uid))


def _suffix(uid: str) -> str:
    return f" ({uid[:6]})"


def _scored_by(question: Question) -> object:
    return question.text, question.kind, question.options, question.references, question.start, question.end


def _with_parts(question: Question, parts: Mapping[str, Any]) -> Question:
    if wording := parts.get("wording"):
        options = tuple(Option(*pair) for pair in wording["options"])
        question = replace(question, text=wording["text"], kind=Kind(wording["kind"]), options=options)
    start, end = parts.get("interval", (question.start, question.end))
    return replace(question, references=tuple(parts.get("references", question.references)), start=start, end=end)


def _add_question(db: sqlite3.Connection, edit: Edit) -> None:
    if rows_of(db, [edit.target]):
        return
    name, key = edit.target.key
    db.execute("INSERT OR IGNORE INTO datasets (name) VALUES (?)", (name,))
    (dataset,) = db.execute("SELECT id FROM datasets WHERE name = ?", (name,)).fetchone()
    clip = db.execute("SELECT id FROM clips WHERE key = ?", (edit.value["clip"],)).fetchone()
    question = _with_parts(Question(key, "", task=edit.value["task"], group=edit.value["group"]), edit.value)
    questions.add(db, dataset, question, clip and clip[0], None, False)


def _keep_answer(db: sqlite3.Connection, row: int, edit: Edit) -> Run | None:
    """Stores a person's answer in their run, or takes it back. Returns the run."""
    everyone = runs.load(db, removed=None)
    people = among("run", (run.row for run in everyone if run.is_human))
    value = next((own.value for own in reversed(edits.at(db, edit.target)) if own.name == edit.name), None)
    found = db.execute(
        f"""UPDATE answers SET withdrawn = ? WHERE {people} AND question = ? AND source IS NULL
            AND json_extract(fields, '$.edit') = ? RETURNING run""",
        (value is None, row, edit.name),
    ).fetchall()
    if found or value is None:
        return next((run for run in everyone if (run.row,) in found), None)
    run = person_of(everyone, edit.author) or runs.add(db, edit.author, "human", "window", {"user": edit.author})
    if db.execute("UPDATE runs SET removed = 0 WHERE id = ? AND removed", (run.row,)).rowcount:
        edits.append(
            db, edit.author, edit.time, Change(EditAction.RUN, EditTarget(run=run.uid), "removed", False), was=True
        )
    fields = {"time": edit.time, "edit": edit.name, "blind": value["blind"], "seconds": value["seconds"]}
    interval = interval_of(*value["interval"]) if "interval" in value else None
    revision = questions.revision_asked(db, questions.load(db, [row])[row], value["wording"], interval)
    answer_writing.append_answer(db, run, NewAnswer(row, revision, Reply(value["response"], fields=fields)))
    return run
