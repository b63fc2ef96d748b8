"""Counts what changed intervals, windows and offsets do to answers, so that every way of changing them can say so."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.records import Change, EditAction
from cuelens.core.text import count_of

from . import edits, runs, windows
from .answers import AnswerReader
from .intervals import HOW_TO_SETTLE, Interval


class StaleCounts(NamedTuple):
    """How many answers were given on another stretch of their clips than their questions are about."""

    stale: int
    in_doubt: int  # imported answers that stay scored, since it is not known whether they rest on the old interval

    def words(self, *, is_forecast: bool = False) -> str:
        """Returns the counts as sentences, or "" if there are no such answers."""

        def counted(count: int, noun: str) -> str:
            return f"{count_of(count, noun)} {'will be' if is_forecast else 'is' if count == 1 else 'are'}"

        sentences = []
        if self.stale:
            sentences.append(f"{counted(self.stale, 'answer')} stale, which counts as not right.")
        if self.in_doubt:
            sentences.append(
                f"{counted(self.in_doubt, 'imported answer')} marked “old interval” and still scored, since it is not "
                f"known what was shown. {HOW_TO_SETTLE}"
            )
        return " ".join(sentences)


def of_questions(db: sqlite3.Connection, rows: Sequence[int]) -> StaleCounts:
    """Counts the answers to these questions as the study stands."""
    return _count(db, AnswerReader(db, rows))


def of_interval(db: sqlite3.Connection, row: int, interval: Interval) -> StaleCounts:
    """Counts the answers to a question as if it had this interval."""
    return _count(db, AnswerReader(db, [row], {row: interval}))


def questions_moved_by(db: sqlite3.Connection, changes: Sequence[Change]) -> list[int]:
    """Returns the rows of the questions whose intervals, views or tracks these changes are about."""
    targets = [change.target for change in changes if (change.action, change.name) == (EditAction.QUESTION, "interval")]
    rows = list(edits.rows_of(db, targets).values()) if targets else []
    if names := [change.name for change in changes if change.action in windows.OFFSET_ACTIONS]:
        rows += windows.questions_on(db, windows.clips_of(db, names))
    return sorted(set(rows))


def _count(db: sqlite3.Connection, reader: AnswerReader) -> StaleCounts:
    rests = [
        rests
        for run in runs.load(db)
        for rests in (reader.on_other_intervals(run) | dict.fromkeys(reader.on_other_windows(run), True)).values()
    ]
    return StaleCounts(rests.count(True), rests.count(None))
