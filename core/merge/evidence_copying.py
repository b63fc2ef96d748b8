"""Brings a copy's evidence and follow-ups into a study.

Evidence is shown only for an answer with the same basis, which covers the contents of the clip's files. So a row that
does not fit here does no harm, and undoing the merge need not take it out.
"""

import json
from collections.abc import Callable

from cuelens.core.records import EditTarget
from cuelens.core.study import Study, edits, evidence_rows, follow_up_rows
from cuelens.core.study.portable import StudyHeader

from .id_mapping import IN_PART


def is_part(header: StudyHeader) -> bool:
    """Returns whether a study began as a part, and so has videos that were written for it."""
    return bool(header.sources and json.loads(header.sources[min(header.sources)].info).get(IN_PART))


def copy_evidence(study: Study, other: Study, target_here: Callable[[EditTarget], EditTarget | None]) -> int:
    """Copies the other study's evidence, and returns how many measurements that gains.

    `target_here` gives our name for one of their questions, or None if the merge left it out.
    """
    gained = 0
    for dataset, question, row in evidence_rows.every_row(other.db):
        theirs = EditTarget(dataset, question)
        if edits.rows_of(other.db, [theirs]) and (ours := target_here(theirs)):
            gained += evidence_rows.adopt(study.db, *ours.key, row)
    return gained


def copy_follow_ups(study: Study, other: Study, target_here: Callable[[EditTarget], EditTarget | None]) -> int:
    """Copies the other study's follow-ups, and returns how many that gains. Each is shown only under its own reply."""
    gained = 0
    for theirs, reply, record in follow_up_rows.every_row(other.db):
        if edits.rows_of(other.db, [theirs]) and (ours := target_here(theirs)):
            gained += follow_up_rows.adopt(study.db, ours, reply, record)
    return gained
