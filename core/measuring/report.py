"""Reads what has been measured, as the command prints it and the window shows it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cuelens.core.query.catalog import CLIP_PROBLEM
from cuelens.core.query.track_fields import at_interval, is_by_interval, is_of_a_run
from cuelens.core.study import Study, clips, fingerprints, measurements
from cuelens.core.study.measurements import INTERVAL_SHARE, LENGTH, Value, combined, subjects_of_questions

from . import signals
from .job import clips_of, current_measurements
from .protocol import MeasuredField
from .registry import MEASURES


class MeasuredValue(NamedTuple):
    """One field of one question."""

    name: str  # by which queries know the field
    field: MeasuredField
    text: str

    @property
    def words(self) -> str:
        """Such as "Length 7.1 s"."""
        return f"{self.field.title} {self.text} {self.field.unit}".strip()


class QuestionMeasures(NamedTuple):
    """The measured fields of one question that are not blank, and the cause if its clip is broken or missing."""

    values: list[MeasuredValue]
    problem: str


def clip_entries(study: Study, entries: Sequence[int]) -> list[dict[str, Any]]:
    """Returns an entry for each clip of these entries of the list, as `cuelens measure --json` prints them."""
    with study.reading():
        catalog, measured, names = study.catalog, current_measurements(study), clips.names(study)
        fields = {
            name: stored
            for name, stored in catalog.measured_fields.items()
            if stored.startswith("clip_") and stored != INTERVAL_SHARE
        }
        fields = dict(sorted(fields.items(), key=lambda field: field[1] == CLIP_PROBLEM))
        questions: dict[int, list[str]] = {row: [] for row in clips_of(study, entries)}
        rows = sorted(entry for entry in entries if entry <= catalog.size)
        for row, (clip, *_) in zip(rows, subjects_of_questions(study.db, rows), strict=True):
            if clip is not None:
                questions[clip].append("/".join(catalog.keys_by_row[row]))
    found = []
    for row, keys in questions.items():
        values = combined(measured.of_clip(row))
        found.append({"clip": names[row], "questions": keys} | {name: values.get(fields[name]) for name in fields})
    return found


def measures_of(study: Study, row: int) -> QuestionMeasures:
    """Returns what is known of one question and its clip. It reads only theirs, so it is quick in any study."""
    db = study.db
    with study.reading():
        subjects = subjects_of_questions(db, [row])
        if not subjects:
            return QuestionMeasures([], "")
        clip, wording, start, end, _ = subjects[0]
        inputs = fingerprints.read_inputs(db, [] if clip is None else [clip]).get(clip)
        stored = measurements.of_subjects(db, [wording, inputs.key] if inputs else [wording])
        names = {field: name for name, field in study.catalog.measured_fields.items()}
    counting = ("", *(fingerprints.Fingerprinter(study.path.parent).take(inputs) if inputs else ()))
    values: dict[str, Value | None] = dict(combined(entry for entry in stored if entry.fingerprint in counting))
    values[INTERVAL_SHARE] = measurements.interval_share(start, end, values.get(LENGTH))
    shown = [
        MeasuredValue(names.get(field.name, field.name), field, text)
        for measure in MEASURES
        for field in measure.fields
        if (text := measurements.as_text(values.get(field.name)))
    ]
    # Not a run's, which would tell a blind reviewer something about its answer.
    for stored_name, name in names.items():
        is_main = is_by_interval(stored_name) and not is_of_a_run(stored_name) and signals.is_main(stored_name, names)
        if is_main and (text := measurements.as_text(values.get(at_interval(stored_name, start, end)))):
            shown.append(MeasuredValue(name, signals.described(stored_name), text))
    return QuestionMeasures(shown, str(values.get(CLIP_PROBLEM, "")))
