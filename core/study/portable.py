"""Reads a study's contents as portable records, which name things by their keys and not by the study's row ids.

A merge, a part and a table of reviews all travel in this form: one `StudyHeader` with what questions share, and a
`QuestionRecord` for each question. `portable_writing` stores them in another study. Tables of reviews hold the records
as JSON lists, so the order of their fields is part of that format. Fields that the study stores as JSON stay text.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import edits
from .edits import EditRecord, Link
from .sql import among
from .study import Study

CHUNK_SIZE = 400  # how many questions are in memory at once

AnswerKey = tuple[str, int]  # within a question: the run's uid, and the repeat


class SourceRecord(NamedTuple):
    """An imported file."""

    path: str
    name: str
    digest: str
    format: str
    imported: str  # the time
    info: str


class DatasetRecord(NamedTuple):
    """A dataset, with the question file that named it."""

    source: int | None  # like every `source` here, a key of `StudyHeader.sources`
    info: str


class RunFileRecord(NamedTuple):
    """Says that a file gave a run its answers to one dataset."""

    source: int
    dataset: str
    named: str  # what the file or the user called the run


class RunRecord(NamedTuple):
    """A run without its answers, which travel with their questions."""

    name: str
    kind: str
    settings: str
    removed: int
    files: list[RunFileRecord]

    @property
    def sources(self) -> set[int]:
        return {file.source for file in self.files}


class ViewRecord(NamedTuple):
    """One camera's video of a clip."""

    name: str
    named: str  # the video's path as its table wrote it
    path: str | None
    offset: float
    verified: int


class TrackRecord(NamedTuple):
    """A file of poses, speech or boxes that goes with a clip."""

    kind: str
    path: str
    offset: float
    verified: int
    estimator: str | None
    settings: str


class ClipRecord(NamedTuple):
    """A clip, with its videos and tracks."""

    name: str
    duration: float | None
    fields: str
    source: int | None
    views: list[ViewRecord]
    tracks: list[TrackRecord]


class QuestionDetails(NamedTuple):
    """What an import says of a question that is no part of its revisions."""

    task: str
    group: str
    fields: str
    quoted: int  # 1 while it is known only from a result file
    position: int | None


class RevisionContent(NamedTuple):
    """What a question asks in one of its revisions."""

    text: str
    kind: str
    options: str
    references: str
    start: float | None
    end: float | None
    wording: str  # a digest; answers to another wording are stale


class RevisionRecord(NamedTuple):
    """One revision of a question, with where it came from."""

    content: RevisionContent
    source: int | None
    edit: str | None  # the uid of the edit, if a reviewer made it


class AnswerContent(NamedTuple):
    """A reply, with what the model or the person was given."""

    response: str
    prompt: str | None
    frames: str | None
    fields: str | None
    shown: str | None


class VerdictRecord(NamedTuple):
    """A recorded verdict, or a judge's."""

    revision: int
    source: str  # which of those two it is
    outcome: str
    author: str
    reading: str | None
    reason: str
    score: float | None
    derived: int
    fault: str
    # Older tables of reviews lack these two.
    unsure: int = 0
    top_mark: float | None = None


class AttemptRecord(NamedTuple):
    """One entry in an answer's history: its first reply, a rerun's reply, or a try."""

    number: int
    parent: int | None  # for a try, the number of the attempt that it varies
    revision: int
    source: int | None  # None if it was given in CueLens
    withdrawn: int
    content: AnswerContent
    verdicts: Sequence[VerdictRecord]


@dataclass
class QuestionRecord:
    """One question with all that belongs to it: its revisions, every run's answers, and reviewers' edits."""

    dataset: str
    id: str
    details: QuestionDetails
    source: int | None
    clip: str | None  # a key of `StudyHeader.clips`
    imported: int  # the number of the revision that was imported last
    revisions: list[RevisionRecord] = field(default_factory=list)
    answers: dict[AnswerKey, list[AttemptRecord]] = field(default_factory=dict)
    edits: list[EditRecord] = field(default_factory=list)
    current: int = 0  # the revision in force, which a merge works out again from the edits
    is_undone: bool = False  # set in a merge, if this version comes from an import that was undone
    # In an export: the links that lead to the edits, by their run and repeat.
    links: dict[tuple[str | None, int | None], list[Link]] = field(default_factory=dict)

    @property
    def imported_revision(self) -> RevisionRecord:
        return self.revisions[self.imported]


@dataclass
class StudyHeader:
    """What a study's questions share."""

    folder: Path  # to which its paths are relative
    is_whole: bool  # if not, it may have only some of each source's rows
    sources: dict[int, SourceRecord] = field(default_factory=dict)
    datasets: dict[str, DatasetRecord] = field(default_factory=dict)  # by name
    runs: dict[str, RunRecord] = field(default_factory=dict)  # by uid
    clips: dict[str, ClipRecord] = field(default_factory=dict)  # by key
    edits: list[EditRecord] = field(default_factory=list)  # those that belong to no question, such as sets
    rubrics: dict[str, str] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)  # all of a whole study's; in an export, those to `edits`


def read_header(study: Study, rows: Sequence[int] | None = None) -> StudyHeader:
    """Returns the header for some questions, or for the whole study. Its `links` are left to the caller."""
    db = study.db
    datasets = db.execute(
        f"""SELECT name, source, info FROM datasets
            WHERE id IN (SELECT dataset FROM questions WHERE {among("id", rows)}) ORDER BY id"""
    )
    header = StudyHeader(study.path.parent, is_whole=rows is None)
    header.datasets = {name: DatasetRecord(source, info) for name, source, info in datasets}
    header.runs = _read_runs(db, rows, header.datasets)
    header.sources = _read_sources(db)
    header.clips = _read_clips(db, rows)
    has_no_question = """NOT EXISTS (SELECT 1 FROM datasets d JOIN questions q ON q.dataset = d.id
                                     WHERE d.name = edits.dataset AND q.key = edits.question)"""
    header.edits = edits.records(db, has_no_question if rows is None else "question IS NULL")
    header.rubrics = dict(db.execute("SELECT key, value FROM meta WHERE key LIKE 'rubric %'"))
    return header


def _read_sources(db: sqlite3.Connection) -> dict[int, SourceRecord]:
    """Returns every imported file, by its row."""
    rows = db.execute("SELECT id, path, name, digest, format, imported, info FROM sources")
    return {row: SourceRecord(*columns) for row, *columns in rows}


def _read_runs(db: sqlite3.Connection, rows: Sequence[int] | None, datasets: Container[str]) -> dict[str, RunRecord]:
    runs = {}
    stored = db.execute("SELECT id, uid, name, kind, settings, removed FROM runs ORDER BY id").fetchall()
    for row, uid, name, kind, settings, removed in stored:
        answers = f"SELECT 1 FROM answers WHERE run = {row} AND {among('question', rows)}"
        if rows is None or db.execute(answers).fetchone():
            query = "SELECT r.source, d.name, named FROM run_sources r JOIN datasets d ON d.id = dataset WHERE run = ?"
            files = map(RunFileRecord._make, db.execute(query, (row,)))
            runs[uid] = RunRecord(name, kind, settings, removed, [file for file in files if file.dataset in datasets])
    return runs


def _read_clips(db: sqlite3.Connection, rows: Sequence[int] | None) -> dict[str, ClipRecord]:
    wanted = "1" if rows is None else f"id IN (SELECT clip FROM questions WHERE {among('id', rows)})"
    of_clips = f"clip IN (SELECT id FROM clips WHERE {wanted})"
    views, tracks = defaultdict(list), defaultdict(list)
    for clip, *columns in db.execute(
        f"SELECT clip, name, named, path, offset, verified FROM views WHERE {of_clips} ORDER BY position"
    ):
        views[clip].append(ViewRecord(*columns))
    for clip, *columns in db.execute(
        f"SELECT clip, kind, path, offset, verified, estimator, settings FROM tracks WHERE {of_clips} ORDER BY path"
    ):
        tracks[clip].append(TrackRecord(*columns))
    clips = db.execute(f"SELECT id, key, name, duration, fields, source FROM clips WHERE {wanted}")
    return {
        key: ClipRecord(name, duration, fields, source, views[row], tracks[row])
        for row, key, name, duration, fields, source in clips
    }


def read_in_chunks(
    study: Study, rows: Sequence[int] | None, runs: Container[str] | None
) -> Iterator[list[QuestionRecord]]:
    """Yields what `read_questions` gives, some hundreds of questions at a time. None stands for all rows."""
    rows = range(1, study.catalog.size + 1) if rows is None else rows
    for start in range(0, len(rows), CHUNK_SIZE):
        yield list(read_questions(study, rows[start : start + CHUNK_SIZE], runs).values())


def read_questions(study: Study, rows: Sequence[int], runs: Container[str] | None = None) -> dict[int, QuestionRecord]:
    """Returns some questions by row, with the answers of the runs that have these uids, or of all runs."""
    db, chosen = study.db, among("question", rows)
    questions = {
        row: QuestionRecord(dataset, key, QuestionDetails(*details), source, clip, imported, current=current)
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
        questions[row].revisions.append(RevisionRecord(RevisionContent(*content), source, edit))
    for run, uid in db.execute("SELECT id, uid FROM runs ORDER BY id").fetchall():
        if runs is None or uid in runs:
            _read_answers(db, f"run = {run} AND {chosen}", uid, questions)
    by_key = {(question.dataset, question.id): question for question in questions.values()}
    for edit in edits.records(db, edits.about(rows)):
        by_key[edit.target.key].edits.append(edit)
    return questions


def _read_answers(db: sqlite3.Connection, where: str, uid: str, questions: dict[int, QuestionRecord]) -> None:
    """Adds one run's answers to the questions. Both queries start with an attempt's key, of three columns."""
    verdicts = defaultdict(list)
    for row in db.execute(
        f"""SELECT question, repeat, attempt, revision, source, outcome, author, reading, reason, score, derived,
            fault, unsure, top_mark FROM verdicts WHERE {where} ORDER BY question, repeat, attempt, number"""
    ):
        verdicts[row[:3]].append(VerdictRecord._make(row[3:]))
    for row in db.execute(
        f"""SELECT question, repeat, attempt, parent, revision, source, withdrawn, response, prompt, frames, fields,
            shown FROM answers WHERE {where} ORDER BY question, repeat, attempt"""
    ):
        attempt = AttemptRecord._make((*row[2:7], AnswerContent._make(row[7:]), verdicts.get(row[:3], [])))
        questions[row[0]].answers.setdefault((uid, row[1]), []).append(attempt)


def pictures_in(questions: Iterable[QuestionRecord]) -> set[str]:
    """Returns the digests of the pictures that these questions' tries were given."""
    return {
        digest
        for question in questions
        for attempts in question.answers.values()
        for attempt in attempts
        if attempt.parent is not None
        for digest in json.loads(attempt.content.fields or "{}").get("pictures", ())
    }
