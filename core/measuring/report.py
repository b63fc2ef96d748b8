"""Reads what has been measured, as the command prints it and the window shows it."""

from collections.abc import Sequence
from typing import Any

from cuelens.core.study import Study, clips
from cuelens.core.study.measurements import INTERVAL_SHARE, PROBLEM, combined, subjects_of_questions

from .job import clips_of, current_measurements


def clip_entries(study: Study, entries: Sequence[int]) -> list[dict[str, Any]]:
    """Returns an entry for each clip of these entries of the list, as `cuelens measure --json` prints them."""
    with study.reading():
        catalog, measured, names = study.catalog, current_measurements(study), clips.names(study)
        fields = {
            name: stored
            for name, stored in catalog.measured_fields.items()
            if stored.startswith("clip_") and stored != INTERVAL_SHARE
        }
        fields = dict(sorted(fields.items(), key=lambda field: field[1] == PROBLEM))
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
