"""Reads what the undoing of imports took out of a study, so that a merge can tell it when it comes back.

An undo is itself recorded as an operation, and its changeset holds the rows as the import had left them.
"""

import sqlite3
from collections.abc import Container, Iterator
from typing import NamedTuple

from . import changesets, operations
from .operations import Operation
from .portable import RevisionContent, VerdictRecord, ViewRecord

_REVISION_COLUMNS = "text, kind, options, refs, start, end, wording"
_VIEW_COLUMNS = "name, named, path, offset, verified"
_VERDICT_COLUMNS = "revision, source, outcome, author, reading, reason, score, derived, fault, unsure, top_mark"


class UndoneVersion(NamedTuple):
    """A question that the study still has, as an undone import had left it."""

    row: int
    content: RevisionContent
    task: str
    group: str
    fields: str
    clip: str | None  # its key


def undos_of(db: sqlite3.Connection, digests: set[str]) -> list[Operation]:
    """Returns the operations that undid the import of any of these files."""
    return [operation for operation in operations.load(db) if operation.undoes and digests & set(operation.files)]


def files(db: sqlite3.Connection, undo: Operation) -> list[tuple[str, str]]:
    """Returns the name of each file that the undone import had read, with the time at which it did."""
    rows = changesets.former_rows(db, undo.row, "sources", "name, digest, imported")
    return [(name, imported) for name, digest, imported in rows if digest in undo.files]


def question_versions(db: sqlite3.Connection, undo: Operation) -> Iterator[UndoneVersion]:
    """Yields the versions of questions that the undo replaced with earlier ones."""
    revisions = changesets.former_rows(db, undo.row, "revisions", f"question, number, {_REVISION_COLUMNS}")
    deleted = {(question, number): content for question, number, *content in revisions}
    keys = _keys_by_row(db, undo)
    for row, revision, imported, task, group, fields, clip in changesets.former_rows(
        db, undo.row, "questions", "id, revision, imported, task, grp, fields, clip", "remains"
    ):
        key = (row, revision if imported is None else imported)
        query = f"SELECT {_REVISION_COLUMNS} FROM revisions WHERE question = ? AND number = ?"
        if content := deleted.get(key) or db.execute(query, key).fetchone():
            yield UndoneVersion(row, RevisionContent(*content), task, group, fields, keys.get(clip))


def clip_fields(db: sqlite3.Connection, undo: Operation) -> list[tuple[str, str]]:
    """Returns the key of each clip that the undo changed, with the fields that it had until then."""
    return changesets.former_rows(db, undo.row, "clips", "key, fields", "remains")


def clip_keys(db: sqlite3.Connection, undo: Operation) -> list[str]:
    """Returns the keys of the clips that the undo deleted."""
    return [key for (key,) in changesets.former_rows(db, undo.row, "clips", "key", "NOT remains")]


def views(db: sqlite3.Connection, undo: Operation) -> list[tuple[str, ViewRecord]]:
    """Returns the views that the undo changed or deleted, each with its clip's key."""
    keys, rows = _keys_by_row(db, undo), changesets.former_rows(db, undo.row, "views", f"clip, {_VIEW_COLUMNS}")
    return [(keys[clip], ViewRecord(*view)) for clip, *view in rows if clip in keys]


def tracks(db: sqlite3.Connection, operation: Operation) -> list[tuple[str, str, str]]:
    """Returns the clip's key, the kind and the path of each track that an undo, or an import, took off a clip."""
    rows = changesets.former_rows(db, operation.row, "tracks", "clip, kind, path", "NOT remains")
    keys = _keys_by_row(db, operation) if rows else {}
    return [(keys[clip], kind, path) for clip, kind, path in rows if clip in keys]


def run_settings(db: sqlite3.Connection, undo: Operation) -> list[tuple[str, str]]:
    """Returns the uid of each run that the undo changed, with the settings that it had until then."""
    return changesets.former_rows(db, undo.row, "runs", "uid, settings", "remains")


def _keys_by_row(db: sqlite3.Connection, operation: Operation) -> dict[int, str]:
    """Returns the key of each clip, by the row that it had before the operation."""
    keys = dict(db.execute("SELECT id, key FROM clips"))
    return keys | dict(changesets.former_rows(db, operation.row, "clips", "id, key"))


def verdicts(
    db: sqlite3.Connection, undo: Operation, runs: Container[int]
) -> Iterator[tuple[int, int, int, VerdictRecord]]:
    """Yields the verdicts that the undo took from those of these runs that it left, by run, question and repeat."""
    in_remaining_run = f"c0 NOT IN ({changesets.deleted('runs', undo.row)})"
    for run, question, repeat, *verdict in changesets.former_rows(
        db, undo.row, "verdicts", f"run, question, repeat, {_VERDICT_COLUMNS}", in_remaining_run
    ):
        if run in runs:
            yield run, question, repeat, VerdictRecord(*verdict)
