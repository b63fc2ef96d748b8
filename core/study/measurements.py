"""Reads and writes measurements: what `core.measuring` found out about a clip, or about a question's words.

They are kept apart from what was imported and reviewed. They name a clip by its key and a question by its wording, so
undoing an import or merging a copy need not know of them. A measurement counts only while its subject is unchanged.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelens.core.query.catalog import CLIP_PROBLEM
from cuelens.core.query.columns import Column
from cuelens.core.query.track_fields import at_interval, for_question, is_by_interval
from cuelens.core.stored_json import to_json

from .sql import among

if TYPE_CHECKING:
    from .fingerprints import ClipFingerprint, ClipInputs

Value = float | int | str
LENGTH = "clip_length"
INTERVAL_SHARE = "clip_interval_share"  # it is not stored, but follows from the length and the present interval

_FIELDS_KEY = "measured fields"
_ROWS_AT_ONCE = 8192
# With more clips than this, their files are looked at again only after so many times as long as that took.
_MANY_CLIPS, _LOOK_AGAIN_AFTER = 2000, 10


class Measurement(NamedTuple):
    """What one measure found out about one subject."""

    measure: str
    subject: str  # a clip's key, or a question's wording
    version: int  # of the measure
    fingerprint: str  # one of the clip's three, as it was measured. It is empty for a question
    values: Mapping[str, Value]  # by field, without the blank ones
    problem: str = ""  # why some are blank, if a file is to blame


def store(db: sqlite3.Connection, measurements: Iterable[Measurement], fields: Iterable[str]) -> None:
    """Stores measurements in place of earlier ones. The study has these `fields` from now on, even if all are blank."""
    db.executemany(
        """INSERT OR REPLACE INTO measurements (id, measure, subject, version, fingerprint, fields, problem)
           VALUES ((SELECT coalesce(max(id), 0) + 1 FROM measurements), ?, ?, ?, ?, ?, ?)""",
        [(*entry[:4], to_json(entry.values), entry.problem) for entry in measurements],
    )
    names = list(dict.fromkeys([*stored_fields(db), *fields]))
    db.execute("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)", (_FIELDS_KEY, to_json(names)))


def stored_fields(db: sqlite3.Connection) -> list[str]:
    """Returns the names of the fields that have been measured in this study."""
    names = db.execute("SELECT value FROM meta WHERE key = ?", (_FIELDS_KEY,)).fetchone()
    return json.loads(names[0]) if names else []


def of_subjects(db: sqlite3.Connection, subjects: Sequence[str]) -> list[Measurement]:
    """Returns the measurements of a few subjects, whether or not they still count."""
    return _load(db, f"subject IN ({', '.join('?' * len(subjects))})", subjects)


def _load(db: sqlite3.Connection, condition: str, values: Sequence[object]) -> list[Measurement]:
    # All rows come as one JSON text. Row by row takes Python's lock from the window's thread for each.
    (text,) = db.execute(
        f"""SELECT json_group_array(json_array(measure, subject, version, fingerprint, json(fields), problem))
            FROM measurements WHERE {condition}""",
        values,
    ).fetchone()
    return [
        Measurement(intern(measure), intern(subject), version, intern(fingerprint), fields, problem)
        for measure, subject, version, fingerprint, fields, problem in json.loads(text)
    ]


def subjects_of_questions(db: sqlite3.Connection, rows: Iterable[int] | None = None) -> list[Any]:
    """Returns the row of the clip, the wording, the start, the end and the id of these questions or of all."""
    (text,) = db.execute(
        f"""SELECT json_group_array(json_array(clip, wording, start, "end", key)) FROM (
                SELECT clip, wording, start, "end", key FROM questions q
                JOIN revisions r ON r.question = q.id AND r.number = q.revision
                WHERE {among("q.id", rows)} ORDER BY q.id)"""
    ).fetchone()
    subjects: list[Any] = json.loads(text)
    return subjects


def combined(measurements: Iterable[Measurement]) -> dict[str, Value]:
    """Returns the values of several measurements of one subject, with their problems as one more."""
    values: dict[str, Value] = {}
    problems = []
    for measurement in measurements:
        values |= measurement.values
        problems += measurement.problem.splitlines()
    return values | {CLIP_PROBLEM: " ".join(dict.fromkeys(problems))} if problems else values


def interval_share(start: float | None, end: float | None, length: Value | None) -> float | None:
    """Returns the share of a clip that a question's interval covers, or None if it has none or the length is blank."""
    if (start is None and end is None) or not length:
        return None
    length = float(length)
    covered = min(length if end is None else end, length) - max(start or 0.0, 0.0)
    return float(f"{max(covered, 0.0) / length:.3g}")


def as_text(value: Value | None) -> str:
    """Returns a value as a field holds it."""
    return "" if value is None else value if isinstance(value, str) else np.format_float_positional(value, trim="-")


class MeasuredValues:
    """The measurements of a study that still count, in memory.

    One connection's catalogs hand it on from one to the next, and it reads only what has changed. Files can change
    while the study does not, so it looks at them again in each transaction in which it is asked for values. It must
    therefore not be asked on the window's thread.
    """

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.db, self._folder = db, folder
        self._is_current = False
        self._by_subject: dict[str, dict[str, Measurement]] = {}  # and then by measure
        self._last_row = 0
        self._inputs_version: object = None
        self._inputs: dict[int, ClipInputs] = {}
        self._questions: list[Any] = []  # as `subjects_of_questions` returns them
        self._fingerprints: dict[str, ClipFingerprint] = {}  # by the clip's key
        self._next_look = 0.0  # at the files
        self._values: dict[str, dict[str, Value]] = {}  # those that count, by subject, as far as they were needed
        self._columns: dict[str, Column] = {}

    def expire(self) -> None:
        """Says that the study or the clips' files may have changed."""
        self._is_current = False

    def column(self, field: str) -> Column:
        """Returns one measured field of every question."""
        if not self._is_current:
            self.update(may_skip_files=True)
        if field not in self._columns:
            self._columns[field] = self._make_column(field)
        return self._columns[field]

    def update(self, *, may_skip_files: bool = False) -> None:
        """Catches up with the study and with the clips' files. `of_clip` and `of_wording` tell the state after this.

        With `may_skip_files`, the files of a very large study are not looked at if they were a moment ago.
        """
        from . import fingerprints  # it imports the readers of tracks, which most commands do not need

        changed = self._read_new()
        if (version := fingerprints.inputs_version(self.db)) != self._inputs_version:
            self._inputs_version, self._inputs = version, fingerprints.read_inputs(self.db)
            self._questions, self._columns, self._next_look = subjects_of_questions(self.db), {}, 0.0
        looks_at_all = not may_skip_files or len(self._inputs) <= _MANY_CLIPS or time.monotonic() >= self._next_look
        started, fingerprinter = time.monotonic(), fingerprints.Fingerprinter(self._folder)
        for inputs in self._inputs.values() if looks_at_all or changed else ():
            if inputs.key in changed or (looks_at_all and inputs.key in self._by_subject):
                fingerprint = fingerprinter.take(inputs)
                if fingerprint != self._fingerprints.get(inputs.key):
                    self._fingerprints[inputs.key] = fingerprint
                    changed.add(inputs.key)
        if looks_at_all:
            self._next_look = time.monotonic() + _LOOK_AGAIN_AFTER * (time.monotonic() - started)
        for subject in changed:
            self._values.pop(subject, None)
        if changed:
            self._columns = {}
        self._is_current = True

    @property
    def wordings(self) -> list[str]:
        """Each question's wording."""
        return [wording for _, wording, *_ in self._questions]

    def of_clip(self, row: int) -> list[Measurement]:
        """Returns the measurements of a clip that still count."""
        return self._counting(self._inputs[row].key) if row in self._inputs else []

    def may_have_signals(self, row: int) -> bool:
        """Returns False for a clip that is known to have no signals and no spans."""
        fingerprint = self._fingerprints.get(self._inputs[row].key) if row in self._inputs else None
        return fingerprint is None or bool(fingerprint.intervals)

    def of_wording(self, wording: str) -> list[Measurement]:
        """Returns the measurements of the questions with this wording."""
        return self._counting(wording)

    def _counting(self, subject: str) -> list[Measurement]:
        fingerprints = ("", *self._fingerprints.get(subject, ()))
        return [entry for entry in self._by_subject.get(subject, {}).values() if entry.fingerprint in fingerprints]

    def _read_new(self) -> set[str]:
        """Reads the measurements that have been stored since the last call, and returns their subjects."""
        (last_row,) = self.db.execute("SELECT coalesce(max(id), 0) FROM measurements").fetchone()
        subjects = set()
        for after in range(self._last_row, last_row, _ROWS_AT_ONCE):
            for measurement in _load(self.db, "id > ? AND id <= ?", [after, after + _ROWS_AT_ONCE]):
                self._by_subject.setdefault(measurement.subject, {})[measurement.measure] = measurement
                subjects.add(measurement.subject)
        self._last_row = last_row
        return subjects

    def _value(self, subject: str, field: str) -> Value | None:
        if subject not in self._values:
            self._values[subject] = combined(self._counting(subject))
        return self._values[subject].get(field)

    def _value_at(self, subject: str, key: str, question: str) -> Value | None:
        own = self._value(subject, for_question(key, question))
        return self._value(subject, key) if own is None else own

    def _make_column(self, field: str) -> Column:
        values: list[Value | None]
        if field.startswith("question_"):
            values = [self._value(wording, field) for wording in self.wordings]
        elif is_by_interval(field):
            keys = {row: inputs.key for row, inputs in self._inputs.items() if inputs.key in self._by_subject}
            values = [
                self._value_at(keys[clip], at_interval(field, start, end), question) if clip in keys else None
                for clip, _, start, end, question in self._questions
            ]
        else:
            stored = LENGTH if field == INTERVAL_SHARE else field
            by_clip = {row: self._value(inputs.key, stored) for row, inputs in self._inputs.items()}
            values = [by_clip.get(question[0]) for question in self._questions]
        if field == INTERVAL_SHARE:
            lengths = zip(self._questions, values, strict=True)
            values = [interval_share(start, end, length) for (_, _, start, end, _), length in lengths]
        texts = {value: as_text(value) for value in set(values)}
        return Column.of([texts[value] for value in values])
