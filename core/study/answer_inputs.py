"""Reads what a run's answers were given, such as their frames. It leaves their replies unread, so it is quick."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from cuelens.core.formats.sampling import Sampling, sampling_of
from cuelens.core.query.seen_frames import GivenFrames
from cuelens.core.records import Question, Run

from .answers import COUNTS
from .cuts import FrameConverter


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
            f"""SELECT a.question, a.source, frames, iif(a.source IS NULL, json_extract(a.fields, '$.view'), NULL),
                r.start, r.end FROM answers a JOIN questions q ON q.id = a.question
                JOIN revisions r ON r.question = q.id AND r.number = q.revision WHERE run = ? AND {COUNTS}""",
            (run.row,),
        ):
            if not is_wanted[row - 1]:
                continue
            was_asked = source is None
            view = view or 0 if was_asked else None
            if text is not None:
                frames, _ = converter.in_cut(row, _parse_frames(text), {"view": view}, was_asked)
                yield row - 1, GivenFrames(frames, None, view)
            else:
                rule = None if row in converter.shortened else rule_of.get(source)
                yield row - 1, rule and GivenFrames(None, rule(start, end), view)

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
def _parse_frames(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split()))
