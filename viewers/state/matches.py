"""Runs a query for the window's list, and finds what else the panes must know of it."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled
from cuelens.core.query import language
from cuelens.core.query.reply_terms import WordSearch, word_searches
from cuelens.core.query.run_setups import runs_named_by
from cuelens.core.records import EditTarget
from cuelens.core.study import Study, clips
from cuelens.core.study.clips import FIRST_CLIP_ENTRY

_STEPS_BETWEEN_CHECKS = 200_000  # of SQLite, which is a few hundredths of a second


class QueryResult(NamedTuple):
    """What a query selects."""

    rows: NDArray[np.int64]
    sampled: dict[int, list[EditTarget]]  # by question, the answers in the sets that the query asks for
    clip_entries: NDArray[np.int64]  # the clips without questions whose names fit
    clip_count: int  # of all clips without questions
    word_searches: Sequence[WordSearch] = ()  # what it looks for in replies and in judges' reasons
    named_runs: Sequence[str] = ()  # the uids of the runs whose verdicts or answers it asks about


def find_matches(study: Study, text: str, cancelled: Callable[[], bool] | None = None) -> QueryResult:
    """Raises CueLensError for a bad query, and Cancelled once `cancelled` says so."""
    with study.reading():
        catalog, sampled = study.catalog, dict[int, list[EditTarget]]()
        names, words = clips.without_questions(study), text.strip().casefold()
        entries = np.array([FIRST_CLIP_ENTRY + row for row in names if words in names[row].casefold()], np.int64)
        if not catalog.size:
            return QueryResult(entries[:0], sampled, entries, len(names))
        for member in language.sampled_answers(catalog, text):
            if row := catalog.rows_by_key.get(member.key):
                sampled.setdefault(row, []).append(member)
        # Searching millions of replies takes seconds, for which the next query must not wait.
        study.db.set_progress_handler(cancelled, _STEPS_BETWEEN_CHECKS)
        try:
            rows = language.select(catalog, text)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise Cancelled from error
            raise
        finally:
            study.db.set_progress_handler(None, 0)
        named_runs = [run.uid for run in runs_named_by(catalog.runs, text)]
        return QueryResult(rows, sampled, entries, len(names), word_searches(catalog, text), named_runs)
