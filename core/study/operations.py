"""The repository of operations: imports and merges as steps of a study's history, which can be undone.

Each operation has a changeset with the rows as they were before it. Undoing it puts those rows back and fits later
reviews to them. The undo is recorded as an operation too, and inverting that one is the redo.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cuelens.core.errors import CueLensError
from cuelens.core.records import EditTarget
from cuelens.core.stored_json import digest, to_json
from cuelens.core.user import current_user

from . import changesets, edits
from .study import Study

MOST_KEPT = 20  # changesets; older operations stay in the history, and cannot be undone
# Finding a moved file, or reading a file again to no effect, changes rows of these. That is no step.
_HOUSEKEEPING = {("sources", True), ("views", True), ("tracks", True)}
# Of the undo of an import, these outlast the rest of its changeset, so that no merge brings the import back.
_KEPT_OF_UNDOS = ("sources", "questions", "revisions", "clips", "views", "tracks", "runs", "verdicts")
_KEPT_OF_IMPORTS = ("tracks",)  # so that no merge brings back the tracks that a corrected table took off
_COLUMNS = "id, author, time, words, undoes, files, counts"

_QuestionKeys = dict[int, tuple[str, str]]  # by a question's row, its dataset and id


class Operation(NamedTuple):
    """An import or a merge, or the undoing or redoing of one."""

    row: int
    author: str
    time: str
    words: str  # such as "Imported val.csv"
    undoes: str | None  # the time of the operation that it inverts
    files: list[str]  # the digests of the tables that it imported, and the `loose_file_id` of its tracks and videos
    counts: dict[str, list[int]] | None  # see `_counts`; None once its changeset is forgotten


@dataclass
class OperationDescription:
    """What an operation will be called in the history. The work that is being recorded may still change it."""

    words: str
    files: list[str] = field(default_factory=list)
    undoes: str | None = None


@contextmanager
def undoable(study: Study, description: OperationDescription) -> Iterator[None]:
    """Runs the block in a transaction that becomes one step of the history, unless it changes nothing."""
    db = study.db
    with study.transaction():
        (row,) = db.execute("SELECT coalesce(max(id), 0) + 1 FROM operations").fetchone()
        with changesets.recording(db, row):
            yield
        study.check_inputs()
        changed = changesets.changed_tables(db, row)
        if not (description.undoes or changed - _HOUSEKEEPING or _has_shifted(db, row)):
            changesets.forget(db, row)
            return
        summary = (description.words, description.undoes, to_json(description.files), to_json(_counts(db, row)))
        values = (row, current_user(), study.now(), *summary)
        db.execute(f"INSERT INTO operations ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        for old in [operation for operation in load(db) if operation.counts is not None][:-MOST_KEPT]:
            is_undone_import = old.undoes and undone_files(db).intersection(old.files)
            forget(db, old, keep=_KEPT_OF_UNDOS if is_undone_import else _KEPT_OF_IMPORTS if old.files else ())


def load(db: sqlite3.Connection) -> list[Operation]:
    """Returns all operations, oldest first."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM operations ORDER BY id")
    return [
        Operation(row, author, time, words, undoes, json.loads(files), counts and json.loads(counts))
        for row, author, time, words, undoes, files, counts in rows
    ]


def forget(db: sqlite3.Connection, operation: Operation, keep: Sequence[str] = ()) -> None:
    """Drops an operation's changeset, but for the tables in `keep`. It stays in the history, and cannot be undone."""
    changesets.forget(db, operation.row, keep)
    db.execute("UPDATE operations SET counts = NULL WHERE id = ?", (operation.row,))


def stacks(db: sqlite3.Connection) -> tuple[list[Operation], list[Operation]]:
    """Returns the operations in force and the undos that can be redone. Only the last of each can be inverted."""
    done: list[Operation] = []
    undone: list[Operation] = []
    for operation in load(db):
        if done and operation.undoes == done[-1].time:
            done.pop()
            undone.append(operation)
        elif undone and operation.undoes == undone[-1].time:
            undone.pop()
            done.append(operation)
        else:
            done.append(operation)
            undone.clear()
    return done, undone


def undone_files(db: sqlite3.Connection) -> set[str]:
    """Returns the digests of the files whose import was undone, and which have not been imported since."""
    imported = {digest for operation in load(db) for digest in operation.files}
    return imported - {digest for operation in stacks(db)[0] for digest in operation.files}


def loose_file_id(path: Path) -> str:
    """Returns what stands for a track or a video among an operation's files. Its contents would take long to read."""
    return digest(path.parts[-2:])


def was_inverted_since(db: sqlite3.Connection, time: str) -> bool:
    """Returns whether an operation was undone or redone since then, after which a row may be another question's."""
    return db.execute("SELECT 1 FROM operations WHERE undoes NOT NULL AND time > ?", (time,)).fetchone() is not None


def take_back(db: sqlite3.Connection, operation: Operation, *, redo: bool) -> None:
    """Restores the rows that an operation changed, and fits later edits to them. The caller applies the edits.

    Raises CueLensError where work that was done since would be lost, or would end up on another question.
    """
    _check_untouched(db, operation, redo)
    keys, links = _question_keys(db), _links_across(db, operation)
    try:
        _keep_revisions_in_use(db, operation)
        changesets.restore(db, operation.row)
        _drop_leftovers(db)
        _check_whole(db, operation)
    except sqlite3.IntegrityError as error:
        raise _refusal(operation, "something that was added since has taken the place of what it replaced") from error
    edits.link_existing(db, links)
    _follow_questions(db, operation, keys, redo)
    _close_gaps(db)


def runs_rescored_by(db: sqlite3.Connection, operation: Operation) -> set[int] | None:
    """Returns the rows of the runs whose outcomes inverting an operation can change, or None if it may be any.

    Fields of questions, and signals and spans, bear on no outcome.
    """
    row, tables = operation.row, changesets.changed_tables(db, operation.row)
    if {name for name, _ in tables} - {"sources", "run_sources", "runs", "answers", "verdicts", "questions", "tracks"}:
        return None
    kept = "id, dataset, key, clip, revision, imported, status"
    former = set(changesets.former_rows(db, row, "questions", kept))
    if ("questions", False) in tables or (former and former - set(db.execute(f"SELECT {kept} FROM questions"))):
        return None
    kinds = (
        f"SELECT {changesets.slot_of(db, 'tracks', 'kind')} FROM changed_rows WHERE changeset = ? AND tbl = 'tracks'"
    )
    if set(db.execute(kinds, (row,))) - {("signals",), ("spans",)}:
        return None
    of_runs = "SELECT DISTINCT c0 FROM changed_rows WHERE changeset = ? AND tbl IN ('runs', 'answers', 'verdicts')"
    return {run for (run,) in db.execute(of_runs, (row,))}


def _has_shifted(db: sqlite3.Connection, changeset: int) -> bool:
    """Returns whether a view or a track has got another offset. Unlike finding its file, that is a step."""
    for table, key in (("views", "clip, position"), ("tracks", "clip, path")):
        query = f"SELECT 1 FROM {table} WHERE ({key}) = (?, ?) AND offset != ?"
        former = changesets.former_rows(db, changeset, table, f"{key}, offset")
        if any(db.execute(query, values).fetchone() for values in former):
            return True
    return False


def _counts(db: sqlite3.Connection, changeset: int) -> dict[str, list[int]]:
    """Counts what the study holds, and what the operation's new runs hold. Higher counts later mean further work."""
    of_new_runs = f"WHERE run IN ({changesets.added('runs', changeset)})"

    def count(*selections: str) -> list[int]:
        return [db.execute(f"SELECT count(*) FROM {selection}").fetchone()[0] for selection in selections]

    return {
        "all": count("questions", "runs", "answers", "verdicts"),
        "new": count(f"answers {of_new_runs} AND NOT withdrawn", f"verdicts {of_new_runs}"),
    }


def _check_untouched(db: sqlite3.Connection, operation: Operation, redo: bool) -> None:
    """Raises CueLensError if the study has changed in a way that the changeset does not fit."""
    if operation.counts is None:
        raise _refusal(operation, f"only the last {MOST_KEPT} imports and merges are kept for that")
    regrouped = "SELECT 1 FROM edits WHERE action = 'run' AND name IN ('joined', 'split') AND time > ?"
    if db.execute(regrouped, (operation.time,)).fetchone():
        raise _refusal(operation, "runs have been joined or split since")
    counts = _counts(db, operation.row)
    if redo and counts != operation.counts:
        raise CueLensError("The study has gained answers or questions since that was undone. Import or merge it again.")
    if counts["new"] != operation.counts["new"]:
        raise _refusal(operation, "its runs have been judged or asked again since. Remove them in Runs instead")


def _keep_revisions_in_use(db: sqlite3.Connection, operation: Operation) -> None:
    """A question that stays keeps a revision if it has a later one, or an answer or a verdict that was given since."""
    rows = f"changed_rows c WHERE changeset = {operation.row:d} AND NOT existed"
    old_runs = f"AND run NOT IN ({changesets.added('runs', operation.row)})"
    later = [
        f"""SELECT question, {number} FROM {table} t WHERE question IN (SELECT c0 FROM {rows} AND tbl = 'revisions')
            {runs} AND ({key}) NOT IN (SELECT {slots} FROM {rows} AND tbl = '{table}')"""
        for table, number, runs, key, slots in (
            ("revisions", "number", "", "question, number", "c0, c1"),
            ("answers", "revision", old_runs, "run, question, repeat, attempt", "c0, c1, c2, c3"),
            ("verdicts", "revision", old_runs, "run, question, repeat, attempt, number", "c0, c1, c2, c3, c4"),
        )
    ]
    in_use = db.execute(
        f"""SELECT question, max(number) FROM ({" UNION ALL ".join(later)})
            WHERE question NOT IN ({changesets.added("questions", operation.row)}) GROUP BY question"""
    ).fetchall()
    newest = dict(in_use)
    added = db.execute(f"SELECT rowid, c0, c1 FROM {rows} AND tbl = 'revisions'").fetchall() if newest else []
    still_needed = [(row,) for row, question, number in added if number <= newest.get(question, -1)]
    db.executemany("DELETE FROM changed_rows WHERE rowid = ?", still_needed)


def _drop_leftovers(db: sqlite3.Connection) -> None:
    """Deletes what was only worked out from rows that are gone."""
    orphaned = "question NOT IN (SELECT id FROM questions)"
    db.execute(f"DELETE FROM revisions WHERE {orphaned}")
    db.execute(f"DELETE FROM answers WHERE withdrawn AND {orphaned}")
    db.execute("UPDATE revisions SET edit = NULL WHERE edit NOT IN (SELECT uid FROM edits)")
    db.execute("UPDATE revisions SET source = NULL WHERE source NOT IN (SELECT id FROM sources)")
    db.execute("DELETE FROM outcomes WHERE run NOT IN (SELECT id FROM runs)")


def _check_whole(db: sqlite3.Connection, operation: Operation) -> None:
    """Raises CueLensError if restoring the rows has left later work without what it belongs to."""
    same_answer = "b.run = a.run AND b.question = a.question AND b.repeat = a.repeat"
    for query, cause in (
        ("answers WHERE question NOT IN (SELECT id FROM questions)", "its questions have been answered here since"),
        (
            f"answers a WHERE parent NOT NULL AND parent NOT IN (SELECT attempt FROM answers b WHERE {same_answer})",
            "its answers have been tried again since",
        ),
        (
            f"verdicts a WHERE NOT EXISTS (SELECT 1 FROM answers b WHERE {same_answer} AND b.attempt = a.attempt)",
            "its answers have been judged since",
        ),
        ("pragma_foreign_key_check", "its clips or datasets have gained questions or tracks since"),
    ):
        if db.execute(f"SELECT 1 FROM {query}").fetchone():
            raise _refusal(operation, f"{cause}, and that work would be lost")


def _question_keys(db: sqlite3.Connection) -> _QuestionKeys:
    """Returns the imported questions' keys. Those that reviewers wrote keep their ids, and may change their rows."""
    rows = db.execute("SELECT q.id, name, key FROM questions q JOIN datasets d ON d.id = dataset WHERE q.source")
    return {row: (dataset, key) for row, dataset, key in rows}


def _links_across(db: sqlite3.Connection, operation: Operation) -> list[tuple[str, str]]:
    """Returns links that bridge the operation's edits: what replaced one of them also replaces what that replaced."""
    going = changesets.added("edits", operation.row)
    return db.execute(
        f"""WITH RECURSIVE chain (old, new) AS (
                SELECT old, new FROM supersedes WHERE old IN ({going}) AND new NOT IN ({going})
                UNION SELECT s.old, chain.new FROM supersedes s JOIN chain ON s.new = chain.old
                WHERE chain.old IN ({going})
            ) SELECT old, new FROM chain"""
    ).fetchall()


def _follow_questions(db: sqlite3.Connection, operation: Operation, keys: _QuestionKeys, redo: bool) -> None:
    """Moves later edits with their questions, where those get other ids.

    The edits of a question that goes away are set aside under an id of their own, so that no later question with its
    id inherits them. A redo takes them back from there.
    """
    restored = _question_keys(db)
    moves = {key: restored[row] for row, key in keys.items() if restored.get(row, key) != key}
    if redo:
        aside = _aside(operation.undoes or "")
        moves |= {(name, key + aside): (name, key) for row, (name, key) in restored.items() if row not in keys}
    else:
        aside = _aside(operation.time)
        moves |= {(name, key): (name, key + aside) for row, (name, key) in keys.items() if row not in restored}

    def moved(target: EditTarget) -> EditTarget:
        dataset, question = moves.get(target.key, (target.dataset, target.question))
        return target._replace(dataset=dataset, question=question)

    if moves:
        edits.move(db, moved, since=operation.time)


def _aside(time: str) -> str:
    """Returns what is added to the id of a question that went away with the operation of this time."""
    return f"~undone-{digest(time)[:6]}"


def _close_gaps(db: sqlite3.Connection) -> None:
    """Moves down the questions that reviewers wrote since, because questions' rows must count up from 1."""
    rows = [row for (row,) in db.execute("SELECT id FROM questions ORDER BY id")]
    moves = [(place, row) for place, row in enumerate(rows, 1) if place != row]
    for table in ("questions", "revisions", "answers", "verdicts"):
        column = "id" if table == "questions" else "question"
        db.executemany(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", moves)


def _refusal(operation: Operation, cause: str) -> CueLensError:
    return CueLensError(f'"{operation.words}" cannot be undone: {cause}.')
