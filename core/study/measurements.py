"""Reads and writes measurements: what `core.measuring` found out about a clip, or about a question's words.

They are kept apart from what was imported and reviewed. They name a clip by its key and a question by its wording, so
undoing an import or merging a copy need not know of them. A measurement counts only while its subject is unchanged.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelens.core.query.catalog import CLIP_PROBLEM
from cuelens.core.query.columns import Column
from cuelens.core.stored_json import to_json

from .sql import among

if TYPE_CHECKING:
    from .fingerprints import ClipFingerprint, ClipInputs

Value = float | int | str
LENGTH = "clip_length"
INTERVAL_SHARE = "clip_interval_share"  # it is not stored, but follows from the length and the present interval

_FIELDS_KEY = "measured fields"
# The files are looked at again once this many times as long has passed as it took. In a small study that is at once.
_RECHECK_AFTER = 10
_QUICK_CHECK = 0.01  # seconds. A check that is quicker than this is simply made each time


class Measurement(NamedTuple):
    """What one measure found out about one subject."""

    measure: str
    subject: str  # a clip's key, or a question's wording
    version: int  # of the measure
    fingerprint: str  # one of the clip's two, as it was measured. It is empty for a question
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
    return [entry for _, entry in _load(db, f"subject IN ({', '.join('?' * len(subjects))})", subjects)]


def _load(db: sqlite3.Connection, condition: str, values: Sequence[object]) -> list[tuple[int, Measurement]]:
    # All rows come as one JSON text. Row by row takes Python's lock from the window's thread for each.
    (text,) = db.execute(
        f"""SELECT json_group_array(json_array(id, measure, subject, version, fingerprint, json(fields), problem))
            FROM measurements WHERE {condition}""",
        values,
    ).fetchone()
    return [(row, Measurement(*entry)) for row, *entry in json.loads(text)]


def subjects_of_questions(db: sqlite3.Connection, rows: Iterable[int] | None = None) -> list[Any]:
    """Returns the row of the clip, the wording, the start and the end of these questions or of all, in order."""
    (text,) = db.execute(
        f"""SELECT json_group_array(json_array(clip, wording, start, "end")) FROM (
                SELECT clip, wording, start, "end" FROM questions q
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
    while the study does not, so it looks at them whenever it is asked, as far as that is quick. It must therefore not
    be asked for values on the window's thread.
    """

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.db, self._folder = db, folder
        self._by_subject: dict[str, dict[str, Measurement]] = {}  # and then by measure
        self._last_row = 0
        self._inputs_version: object = None
        self._inputs: dict[int, ClipInputs] = {}
        self._questions: list[Any] = []  # as `subjects_of_questions` returns them
        self._fingerprints: dict[int, ClipFingerprint] = {}
        self._seen: set[str] = set()  # the digests in those
        self._next_check = 0.0
        self._by_clip: dict[int | None, dict[str, Value]] | None = None
        self._columns: dict[str, Column] = {}

    def column(self, field: str) -> Column:
        """Returns one measured field of every question."""
        self.update()
        if field not in self._columns:
            self._columns[field] = self._make_column(field)
        return self._columns[field]

    def update(self) -> None:
        """Catches up with the study and with the clips' files. `of_clip` and `of_wording` tell the state after this."""
        from . import fingerprints  # it imports the readers of tracks, which most commands do not need

        if new := _load(self.db, "id > ?", [self._last_row]):
            self._last_row = max(row for row, _ in new)
            for _, measurement in new:
                self._by_subject.setdefault(measurement.subject, {})[measurement.measure] = measurement
        version = fingerprints.inputs_version(self.db)
        has_changed = version != self._inputs_version
        if has_changed:
            self._inputs_version, self._inputs = version, fingerprints.read_inputs(self.db)
            self._questions = subjects_of_questions(self.db)
        if has_changed or time.monotonic() >= self._next_check or any(map(self._is_of_unseen_files, new)):
            started, fingerprinter = time.monotonic(), fingerprints.Fingerprinter(self._folder)
            taken = {row: fingerprinter.take(inputs) for row, inputs in self._inputs.items()}
            has_changed, self._fingerprints = has_changed or taken != self._fingerprints, taken
            self._seen = {digest for fingerprint in taken.values() for digest in fingerprint}
            seconds = time.monotonic() - started
            self._next_check = 0.0 if seconds < _QUICK_CHECK else time.monotonic() + _RECHECK_AFTER * seconds
        if new or has_changed:
            self._by_clip, self._columns = None, {}

    @property
    def clips(self) -> list[int | None]:
        """The row of each question's clip."""
        return [clip for clip, *_ in self._questions]

    @property
    def wordings(self) -> list[str]:
        """Each question's wording."""
        return [wording for _, wording, *_ in self._questions]

    def of_clip(self, row: int) -> list[Measurement]:
        """Returns the measurements of a clip that still count."""
        if row not in self._inputs:
            return []
        stored = self._by_subject.get(self._inputs[row].key, {})
        return [entry for entry in stored.values() if entry.fingerprint in self._fingerprints[row]]

    def of_wording(self, wording: str) -> list[Measurement]:
        """Returns the measurements of the questions with this wording."""
        return [entry for entry in self._by_subject.get(wording, {}).values() if not entry.fingerprint]

    def _is_of_unseen_files(self, new: tuple[int, Measurement]) -> bool:
        """Returns whether a measurement was made on files that may have changed since they were last looked at."""
        return bool(new[1].fingerprint) and new[1].fingerprint not in self._seen

    def _make_column(self, field: str) -> Column:
        if self._by_clip is None:
            self._by_clip = {row: combined(self.of_clip(row)) for row in self._inputs}
            self._by_clip[None] = {}
        by_clip = self._by_clip
        values: list[Value | None]
        if field == INTERVAL_SHARE:
            values = [interval_share(start, end, by_clip[clip].get(LENGTH)) for clip, _, start, end in self._questions]
        elif field.startswith("question_"):
            by_wording = {wording: combined(self.of_wording(wording)).get(field) for wording in set(self.wordings)}
            values = [by_wording[wording] for wording in self.wordings]
        else:
            values = [by_clip[clip].get(field) for clip in self.clips]
        texts = {value: as_text(value) for value in set(values)}
        return Column.of([texts[value] for value in values])
