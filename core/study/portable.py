"""A study's contents by their keys, free of its row ids, as they travel to another study."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.records import EditTarget

from . import Study, edits
from .sql import among
from .supersedes import Link

CHUNK_SIZE = 400  # questions that are held at once


class EditRecord(NamedTuple):
    """An edit as it is stored."""

    uid: str
    author: str
    time: str
    action: str
    dataset: str | None
    question: str | None
    run: str | None
    repeat: int | None
    name: str
    value: str
    prior: str | None
    undoes: str | None

    @property
    def target(self) -> EditTarget:
        return EditTarget(self.dataset, self.question, self.run, self.repeat)


class RevisionRecord(NamedTuple):
    content: Sequence[Any]  # text, kind, options, references, start, end, wording
    source: int | None
    edit: str | None


class AttemptRecord(NamedTuple):
    number: int
    parent: int | None
    revision: int
    source: int | None
    withdrawn: int
    content: Sequence[Any]  # response, prompt, frames, fields, shown
    verdicts: Sequence[Sequence[Any]]  # each with its revision first


@dataclass
class QuestionRecord:
    """One question, with all that belongs to it. Sources are known by their numbers in the head."""

    dataset: str
    id: str
    details: Sequence[Any]  # task, group, fields, quoted, position
    source: int | None
    clip: str | None
    imported: int
    revisions: list[RevisionRecord] = field(default_factory=list)
    answers: dict[tuple[str, int], list[AttemptRecord]] = field(
        default_factory=dict
    )  # by the run's uid, and the repeat
    edits: list[EditRecord] = field(default_factory=list)
    current: int = 0  # the revision in force, which a merge works out again from the edits
    is_undone: bool = False  # set in a merge, if this version comes from an import that was undone
    # In an export: the links that lead to the edits, by their run and repeat.
    links: dict[tuple[str | None, int | None], list[Link]] = field(default_factory=dict)


@dataclass
class StudyHeader:
    """What questions share. Paths are relative to `folder`."""

    folder: Path
    is_whole: bool  # else it may have only some of each source's rows
    sources: dict[int, Sequence[Any]] = field(default_factory=dict)  # path, name, digest, format, imported, info
    datasets: dict[str, Sequence[Any]] = field(default_factory=dict)  # source, info
    runs: dict[str, Sequence[Any]] = field(default_factory=dict)  # name, kind, settings, removed, files
    clips: dict[str, Sequence[Any]] = field(default_factory=dict)  # name, duration, fields, source, views, tracks
    edits: list[EditRecord] = field(default_factory=list)  # those that belong to no question
    rubrics: dict[str, str] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)  # all of a whole study's; in an export, those to `edits`


def read_header(study: Study, rows: Sequence[int] | None = None) -> StudyHeader:
    """With what these questions need."""
    db, chosen = study.db, f"FROM questions WHERE {among('id', rows)}"
    head = StudyHeader(study.path.parent, rows is None)
    found = db.execute(f"SELECT name, source, info FROM datasets WHERE id IN (SELECT dataset {chosen}) ORDER BY id")
    head.datasets = {name: own for name, *own in found}
    for row, uid, *own in db.execute("SELECT id, uid, name, kind, settings, removed FROM runs ORDER BY id").fetchall():
        answers = f"SELECT 1 FROM answers WHERE run = {row} AND {among('question', rows)}"
        if rows is None or db.execute(answers).fetchone():
            files = db.execute(
                "SELECT r.source, d.name, named FROM run_sources r JOIN datasets d ON d.id = dataset WHERE run = ?",
                (row,),
            )
            head.runs[uid] = [*own, [file for file in files if file[1] in head.datasets]]
    found = db.execute("SELECT id, path, name, digest, format, imported, info FROM sources")
    head.sources = {row: own for row, *own in found}
    wanted = "1" if rows is None else f"id IN (SELECT clip {chosen})"
    parts: dict[tuple[int, str], list[Any]] = defaultdict(list)
    for table, columns, order in (
        ("views", "name, named, path, offset, verified", "position"),
        ("tracks", "kind, path, offset, verified, estimator, settings", "path"),
    ):
        for clip, *own in db.execute(
            f"SELECT clip, {columns} FROM {table} WHERE clip IN (SELECT id FROM clips WHERE {wanted}) ORDER BY {order}"
        ):
            parts[clip, table].append(own)
    for row, key, *own in db.execute(f"SELECT id, key, name, duration, fields, source FROM clips WHERE {wanted}"):
        head.clips[key] = [*own, parts[row, "views"], parts[row, "tracks"]]
    of_question = "SELECT 1 FROM datasets d JOIN questions q ON q.dataset = d.id"
    loose = f"NOT EXISTS ({of_question} WHERE d.name = edits.dataset AND q.key = edits.question)"
    head.edits = _logged(study, loose if rows is None else "question IS NULL")
    head.rubrics = dict(db.execute("SELECT key, value FROM meta WHERE key LIKE 'rubric %'"))
    return head


def read_in_chunks(
    study: Study, rows: Sequence[int] | None, runs: Container[str] | None
) -> Iterator[list[QuestionRecord]]:
    rows = range(1, study.catalog.size + 1) if rows is None else rows
    for start in range(0, len(rows), CHUNK_SIZE):
        yield list(read_questions(study, rows[start : start + CHUNK_SIZE], runs).values())


def read_questions(study: Study, rows: Sequence[int], runs: Container[str] | None = None) -> dict[int, QuestionRecord]:
    """With the answers of the runs with these uids, or of all."""
    db, chosen = study.db, among("question", rows)
    found = {
        row: QuestionRecord(dataset, key, details, source, clip, imported, current=current)
        for row, dataset, key, source, clip, imported, current, *details in db.execute(
            f"""SELECT q.id, d.name, q.key, q.source, c.key, coalesce(imported, revision), revision, task, grp,
                q.fields, quoted, position FROM questions q JOIN datasets d ON d.id = dataset
                LEFT JOIN clips c ON c.id = clip WHERE {among("q.id", rows)} ORDER BY q.id"""
        )
    }
    for row, *content, source, edit in db.execute(
        f"""SELECT question, text, kind, options, refs, start, end, wording, source, edit FROM revisions
            WHERE {chosen} ORDER BY question, number"""
    ):
        found[row].revisions.append(RevisionRecord(tuple(content), source, edit))
    for run, uid in db.execute("SELECT id, uid FROM runs ORDER BY id").fetchall():
        if runs is not None and uid not in runs:
            continue
        verdicts = defaultdict(list)
        for own in db.execute(
            f"""SELECT question, repeat, attempt, revision, source, outcome, author, reading, reason, score, derived,
                fault FROM verdicts WHERE run = {run} AND {chosen} ORDER BY question, repeat, attempt, number"""
        ):
            verdicts[own[:3]].append(own[3:])
        for own in db.execute(
            f"""SELECT question, repeat, attempt, parent, revision, source, withdrawn, response, prompt, frames, fields,
                shown FROM answers WHERE run = {run} AND {chosen} ORDER BY question, repeat, attempt"""
        ):
            attempt = AttemptRecord._make((*own[2:7], own[7:], verdicts.get(own[:3], [])))
            found[own[0]].answers.setdefault((uid, own[1]), []).append(attempt)
    by_key = {(dossier.dataset, dossier.id): dossier for dossier in found.values()}
    for edit in _logged(study, edits.about(rows)):
        by_key[edit.target.key].edits.append(edit)
    return found


def pictures_in(chunk: Iterable[QuestionRecord]) -> set[str]:
    """The digests of the pictures that the tries were given."""
    tries = (own for dossier in chunk for each in dossier.answers.values() for own in each if own.parent is not None)
    return {digest for own in tries for digest in json.loads(own.content[3] or "{}").get("pictures", ())}


def edits_naming_run(study: Study, uid: str) -> list[EditRecord]:
    """Returns the standing edits that describe a run, or that show it with a star or in a reel."""
    about = "run = ?1 AND question IS NULL OR action IN ('star', 'reel') AND instr(value, ?1)"
    return _logged(study, f"({about}) AND name NOT IN ('joined', 'split') AND {edits.STANDING}", uid)


def _logged(study: Study, where: str, *values: object) -> list[EditRecord]:
    found = study.db.execute(
        f"SELECT {edits.COLUMNS}, prior, undoes FROM edits WHERE {where} ORDER BY time, uid", values
    )
    return list(map(EditRecord._make, found))
