"""Stores portable records in a study, and looks up what the study has under their keys.

`core.merge` decides what to store; this is its SQL. Every `source`, `dataset`, `clip`, `run` and `question` number
here is a row of the study that is written.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from .portable import (
    AttemptRecord,
    ClipRecord,
    QuestionDetails,
    RevisionContent,
    RevisionRecord,
    RunRecord,
    SourceRecord,
    TrackRecord,
    ViewRecord,
)
from .study import Study

_ADD_ANSWER = """INSERT INTO answers (run, question, repeat, attempt, revision, source, parent, withdrawn,
    response, prompt, frames, fields, shown) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_ADD_VERDICT = """INSERT INTO verdicts (run, question, repeat, attempt, number, revision, source, outcome, author,
    reading, reason, score, derived, fault, unsure, top_mark) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


def _insert(db: sqlite3.Connection, query: str, values: Sequence[object]) -> int:
    """Runs an INSERT, and returns the new row."""
    row = db.execute(query, values).lastrowid
    assert row is not None
    return row


# Sources


def add_source(db: sqlite3.Connection, source: SourceRecord) -> int:
    query = "INSERT INTO sources (path, name, digest, format, imported, info) VALUES (?, ?, ?, ?, ?, ?)"
    return _insert(db, query, source)


def advance_import_time(db: sqlite3.Connection, source: int | None, time: str) -> None:
    """Sets the time at which a file was imported, unless the stored time is later."""
    db.execute("UPDATE sources SET imported = max(imported, ?) WHERE id = ?", (time, source))


# Runs


def add_run(db: sqlite3.Connection, uid: str, run: RunRecord) -> None:
    """Adds a run with its uid for a name, since its own may be taken. The caller names it afterwards."""
    query = "INSERT INTO runs (uid, name, kind, settings, removed) VALUES (?1, ?1, ?2, ?3, ?4)"
    db.execute(query, (uid, run.kind, run.settings, run.removed))


def add_run_file(db: sqlite3.Connection, uid: str, source: int | None, dataset: int, named: str) -> None:
    """Notes that a file gave a run answers. An export may have taken out `named`, and then adds no second row."""
    db.execute(
        """INSERT OR IGNORE INTO run_sources (run, source, dataset, named) SELECT id, ?1, ?2, ?3 FROM runs
           WHERE uid = ?4 AND (?3 != '' OR NOT EXISTS
               (SELECT 1 FROM run_sources WHERE run = runs.id AND source = ?1 AND dataset = ?2))""",
        (source, dataset, named, uid),
    )


def runs_overlap(db: sqlite3.Connection, run: int, other: int, dataset: int) -> bool:
    """Returns whether two runs both answer a question of this dataset."""
    query = """SELECT 1 FROM answers a JOIN answers b USING (question, repeat) JOIN questions q ON q.id = question
               WHERE a.run = ? AND b.run = ? AND q.dataset = ?"""
    return db.execute(query, (run, other, dataset)).fetchone() is not None


def delete_run_if_empty(db: sqlite3.Connection, run: int) -> None:
    if not db.execute("SELECT 1 FROM answers WHERE run = ?", (run,)).fetchone():
        db.execute("DELETE FROM outcomes WHERE run = ?", (run,))
        db.execute("DELETE FROM run_sources WHERE run = ?", (run,))
        db.execute("DELETE FROM runs WHERE id = ?", (run,))


# Clips


def clip_names(db: sqlite3.Connection) -> dict[str, str]:
    """Returns each clip's name, by its key."""
    return dict(db.execute("SELECT key, name FROM clips"))


def find_clip(db: sqlite3.Connection, key: str) -> tuple[int, str] | None:
    """Returns the row and the fields of the clip with this key."""
    clip: tuple[int, str] | None = db.execute("SELECT id, fields FROM clips WHERE key = ?", (key,)).fetchone()
    return clip


def add_clip(db: sqlite3.Connection, key: str, clip: ClipRecord, source: int | None) -> int:
    """Adds a clip without its views and tracks, and returns its row."""
    query = "INSERT INTO clips (key, name, duration, fields, source) VALUES (?, ?, ?, ?, ?)"
    return _insert(db, query, (key, clip.name, clip.duration, clip.fields, source))


def set_clip_fields(db: sqlite3.Connection, clip: int, fields: str) -> None:
    db.execute("UPDATE clips SET fields = ? WHERE id = ?", (fields, clip))


def view_paths(db: sqlite3.Connection, clip: int) -> dict[int, str | None]:
    """Returns the stored path of each of a clip's views, by position. It is None for a video that was not found."""
    return dict(db.execute("SELECT position, path FROM views WHERE clip = ?", (clip,)))


def set_view(db: sqlite3.Connection, clip: int, position: int, view: ViewRecord) -> None:
    db.execute(
        """INSERT OR REPLACE INTO views (clip, position, name, named, path, offset, verified)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (clip, position, *view),
    )


def track_paths(db: sqlite3.Connection, clip: int) -> list[tuple[str, str]]:
    """Returns the kind and the stored path of each of a clip's tracks."""
    return db.execute("SELECT kind, path FROM tracks WHERE clip = ?", (clip,)).fetchall()


def add_track(db: sqlite3.Connection, clip: int, track: TrackRecord) -> None:
    db.execute(
        """INSERT OR IGNORE INTO tracks (clip, kind, path, offset, verified, estimator, settings)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (clip, *track),
    )


# Questions


def has_questions(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM questions").fetchone() is not None


def imported_wordings(db: sqlite3.Connection) -> list[tuple[str, str, str, str | None]]:
    """Returns each question's dataset, id, imported wording and clip's name."""
    return db.execute(
        """SELECT d.name, q.key, r.wording, c.name FROM questions q JOIN datasets d ON d.id = q.dataset
           JOIN revisions r ON r.question = q.id AND r.number = coalesce(q.imported, q.revision)
           LEFT JOIN clips c ON c.id = q.clip"""
    ).fetchall()


def add_question(
    db: sqlite3.Connection,
    dataset: int,
    key: str,
    clip: int | None,
    revision: int,
    source: int | None,
    details: QuestionDetails,
) -> int:
    """Adds a question without its revisions, and returns its row."""
    query = """INSERT INTO questions (dataset, key, clip, revision, source, task, grp, fields, quoted, position)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
    return _insert(db, query, (dataset, key, clip, revision, source, *details))


def set_question_clip(db: sqlite3.Connection, question: int, clip: int | None) -> None:
    db.execute("UPDATE questions SET clip = ? WHERE id = ?", (clip, question))


def set_imported_version(
    db: sqlite3.Connection, question: int, revision: int, source: int | None, details: QuestionDetails
) -> None:
    """Makes a revision the imported and current one. The caller lays reviewers' edits over it again."""
    db.execute(
        """UPDATE questions SET revision = ?, imported = NULL, source = ?, task = ?, grp = ?, fields = ?, quoted = ?,
           position = ? WHERE id = ?""",
        (revision, source, *details, question),
    )


def add_revision(db: sqlite3.Connection, question: int, number: int, revision: RevisionRecord) -> None:
    """Adds a revision. It names the edit that made it only if the study has that edit."""
    db.execute(
        """INSERT INTO revisions (question, number, text, kind, options, refs, start, end, wording, source, edit)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT uid FROM edits WHERE uid = ?))""",
        (question, number, *revision.content, revision.source, revision.edit),
    )


def fill_revision(
    db: sqlite3.Connection, question: int, number: int, content: RevisionContent, source: int | None
) -> None:
    """Puts the content into a revision that an export had withheld."""
    db.execute(
        """UPDATE revisions SET text = ?, kind = ?, options = ?, refs = ?, start = ?, end = ?, wording = ?, source = ?
           WHERE question = ? AND number = ?""",
        (*content, source, question, number),
    )


# Answers


def has_answers(db: sqlite3.Connection, question: int) -> bool:
    """Returns whether any run has answered a question."""
    query = "SELECT 1 FROM runs r JOIN answers ON run = r.id AND question = ?"
    return db.execute(query, (question,)).fetchone() is not None


def run_has_answered(db: sqlite3.Connection, uid: str, dataset: str, key: str) -> bool:
    query = """SELECT 1 FROM runs r, datasets d JOIN questions q ON q.dataset = d.id JOIN answers a
               ON a.run = r.id AND a.question = q.id WHERE d.name = ? AND q.key = ? AND r.uid = ?"""
    return db.execute(query, (dataset, key, uid)).fetchone() is not None


def answers_from_reruns(db: sqlite3.Connection, uid: str) -> list[tuple[str, str, str, int]]:
    """Returns a run's answers from the files that replaced any of its replies.

    Each is given by its file's digest, its dataset, its question's id and its repeat.
    """
    return db.execute(
        """WITH given AS (SELECT question, repeat, attempt, source FROM answers
                          WHERE run = (SELECT id FROM runs WHERE uid = ?) AND parent IS NULL)
           SELECT s.digest, d.name, q.key, a.repeat FROM given a JOIN sources s ON s.id = a.source
           JOIN questions q ON q.id = a.question JOIN datasets d ON d.id = q.dataset
           WHERE a.source IN (SELECT source FROM given WHERE attempt > 0)""",
        (uid,),
    ).fetchall()


def delete_attempts(db: sqlite3.Connection, run: int, question: int, repeat: int) -> None:
    """Deletes one answer's whole history, so that a merged one can take its place."""
    db.execute("DELETE FROM answers WHERE run = ? AND question = ? AND repeat = ?", (run, question, repeat))
    db.execute("DELETE FROM verdicts WHERE run = ? AND question = ? AND repeat = ?", (run, question, repeat))


def add_attempts(
    db: sqlite3.Connection, run: int, question: int, repeat: int, attempts: Iterable[AttemptRecord]
) -> None:
    """Adds one answer's history, with its verdicts. The caller updates the run's outcomes."""
    for number, parent, revision, source, withdrawn, content, verdicts in attempts:
        key = (run, question, repeat, number)
        db.execute(_ADD_ANSWER, (*key, revision, source, parent, withdrawn, *content))
        db.executemany(_ADD_VERDICT, [(*key, place, *verdict) for place, verdict in enumerate(verdicts)])


def add_rubrics(db: sqlite3.Connection, rubrics: Mapping[str, str]) -> None:
    db.executemany("INSERT OR IGNORE INTO meta (key, value) VALUES (?, ?)", rubrics.items())


def copy_pictures(study: Study, other: Study, digests: Iterable[str]) -> None:
    """Copies the pictures of tries from `other` into `study`."""
    for digest in digests:
        pictures = other.db.execute("SELECT digest, data FROM pictures WHERE digest = ?", (digest,)).fetchall()
        with study.explained():
            study.db.executemany("INSERT OR IGNORE INTO pictures (digest, data) VALUES (?, ?)", pictures)
