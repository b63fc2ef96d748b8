"""Reads how a run's answers came about: their frames, prompts, settings and judges.

It leaves their replies unread, so it is many times quicker than `AnswerReader`.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.formats.sampling import Sampling, sampling_of
from cuelens.core.query.seen_frames import GivenFrames
from cuelens.core.records import Question, Run

from .answers import COUNTS
from .cuts import FrameConverter

# In a source's info: what its harness recorded, and the run's settings as the reader worked them out from this file.
RECORDED_SETTINGS, IMPLIED_SETTINGS = "recorded_settings", "implied_settings"


class AnswerBatch(NamedTuple):
    """Those answers of a run that come from one file and are to revisions of one number."""

    source: int | None  # None for answers that were given in CueLens
    revision: int
    questions: NDArray[np.int64]  # their indices, once for each repeat
    has_prompts: bool
    has_fields: bool


class SourceSettings(NamedTuple):
    """What one result file says about how its run was made."""

    format: str
    recorded: dict[str, str]
    implied: dict[str, Any]


def batches(db: sqlite3.Connection, run: Run) -> list[AnswerBatch]:
    """Returns the run's answers that count, grouped by file and revision."""
    rows = db.execute(
        f"""SELECT source, revision, json_group_array(question - 1), count(prompt), count(fields) FROM answers a
            WHERE run = ? AND {COUNTS} GROUP BY source, revision""",
        (run.row,),
    )
    return [
        AnswerBatch(source, revision, np.array(json.loads(indices), np.int64), prompts > 0, fields > 0)
        for source, revision, indices, prompts, fields in rows
    ]


def source_settings(db: sqlite3.Connection, source: int) -> SourceSettings:
    query = (
        f"SELECT format, json_extract(info, '$.{RECORDED_SETTINGS}', '$.{IMPLIED_SETTINGS}') FROM sources WHERE id = ?"
    )
    file_format, info = db.execute(query, (source,)).fetchone()
    recorded, implied = json.loads(info)
    return SourceSettings(file_format, recorded or {}, implied or {})


def prompts(db: sqlite3.Connection, run: Run) -> dict[int, set[str]]:
    """Returns the recorded prompts of the run's answers, by the question's index. Repeats may have several."""
    by_question: dict[int, set[str]] = {}
    query = f"SELECT question - 1, prompt FROM answers a WHERE run = ? AND prompt != '' AND {COUNTS}"
    for index, prompt in db.execute(query, (run.row,)):
        by_question.setdefault(index, set()).add(prompt)
    return by_question


def fields(db: sqlite3.Connection, run: Run, source: int | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields the question's index and the fields of each of the run's answers from one source."""
    query = f"SELECT question - 1, fields FROM answers a WHERE run = ? AND source IS ? AND {COUNTS}"
    parse = lru_cache(maxsize=256)(json.loads)
    return ((index, parse(text or "{}")) for index, text in db.execute(query, (run.row, source)))


def verdict_authors(db: sqlite3.Connection, run: Run) -> dict[tuple[str, str], NDArray[np.int64]]:
    """Returns the indices of the questions by the source and the author of their newest recorded and judge verdicts."""
    rows = db.execute(
        """SELECT source, author, json_group_array(question - 1) FROM (
               SELECT question, source, author, max(attempt * 1000000 + number) FROM verdicts
               WHERE run = ? AND author != '' AND attempt NOT IN (
                   SELECT attempt FROM answers a WHERE (a.run, a.question, a.repeat)
                   = (verdicts.run, verdicts.question, verdicts.repeat) AND a.parent NOT NULL)
               GROUP BY question, source)
           GROUP BY source, author""",
        (run.row,),
    )
    return {(source, author): np.array(json.loads(indices), np.int64) for source, author, indices in rows}


class GivenFramesReader:
    """Reads the frames of answers as `AnswerReader` does, and a test keeps the two in step."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._converter = cache(lambda: FrameConverter(db, None))

    def read(self, run: Run, wanted: NDArray[np.bool_]) -> Iterator[tuple[int, GivenFrames | None]]:
        """Yields the question's index and the frames of each answer that counts, for the questions of a mask.

        None stands for frames that are neither recorded nor reconstructible. A run with only those yields nothing.
        """
        rule_of, is_wanted, converter = self._rules(run), wanted.tolist(), self._converter()
        has_frames = "SELECT 1 FROM answers WHERE run = ? AND frames NOT NULL"
        if not (any(rule_of.values()) or self._db.execute(has_frames, (run.row,)).fetchone()):
            return
        for row, source, text, view, start, end in self._db.execute(
            f"""SELECT a.question, a.source, frames,
                iif(a.source IS NULL, coalesce(json_extract(a.fields, '$.view'), 0), NULL), r.start, r.end
                FROM answers a JOIN questions q ON q.id = a.question
                JOIN revisions r ON r.question = q.id AND r.number = q.revision WHERE run = ? AND {COUNTS}""",
            (run.row,),
        ):
            if not is_wanted[row - 1]:
                continue
            if text is None:
                rule = None if row in converter.shortened else rule_of.get(source)
                yield row - 1, rule and GivenFrames(None, rule(start, end), view)
                continue
            given = _recorded(text, view)
            frames, _ = converter.in_cut(row, given.recorded, {"view": view}, source is None)
            yield row - 1, given if frames is given.recorded else given._replace(recorded=frames)

    def _rules(self, run: Run) -> dict[int | None, Callable[[float | None, float | None], Sampling | None] | None]:
        """Returns, by source, a function that gives the sampling for an interval, or None if the file has no rule."""

        def rule(name: str | None, file_format: str | None) -> Callable[..., Sampling | None] | None:
            def on_interval(start: float | None, end: float | None) -> Sampling | None:
                return sampling_of(run.settings, file_format, name, Question("", "", start=start, end=end))

            sampling = on_interval(0.0, 1.0)
            if sampling is None or sampling.interval:
                return sampling and on_interval
            return lambda *_: sampling

        files = self._db.execute(
            "SELECT id, name, format FROM sources WHERE id IN (SELECT DISTINCT source FROM answers WHERE run = ?)",
            (run.row,),
        )
        return {source: rule(name, file_format) for source, name, file_format in [(None, None, None), *files]}


@lru_cache(maxsize=4096)
def _recorded(frames: str, view: int | None) -> GivenFrames:
    return GivenFrames(tuple(map(int, frames.split())), None, view)
