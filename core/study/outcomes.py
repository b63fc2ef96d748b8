"""Each run's outcomes as one packed array, which is all that filters and scores need to read."""

import sqlite3
import struct
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..records import Outcome, Question, Run, Shown, Source, Verdict
from ..scoring.checks import flags_of
from ..scoring.verdicts import NO_LABEL, RULES_VERSION, VERDICT_SOURCES, assess
from ..text import fold
from .answers import AnswerReader, Evidence

OUTCOMES = tuple(Outcome)
CODE = {outcome: code for code, outcome in enumerate(OUTCOMES)}
# One entry per answer, in order of question. Each source has an outcome's code, and the position of the
# option that it read: -1 for none, and from -2 down for NO_LABEL. `reply` is a checksum of its words, and `flags` is
# what the audit finds in it.
LAYOUT = np.dtype(
    [("question", "<i4"), ("disputed", "?"), ("reply", "<u4"), ("flags", "<u2")]
    + [(source, "u1") for source in VERDICT_SOURCES]
    + [(f"{source}_said", "<i2") for source in VERDICT_SOURCES]
)
_ENTRY = struct.Struct(f"<i?IH{len(VERDICT_SOURCES)}B{len(VERDICT_SOURCES)}h")
_VERSION = f"2/{RULES_VERSION}"
_NO_LABEL: dict[str | None, int] = {label: -2 - at for at, label in enumerate(NO_LABEL)}
_REMEMBERED = 1_000_000

Packed = NDArray[np.void]


def load(db: sqlite3.Connection, runs: Sequence[Run]) -> dict[int, Packed]:
    """Arrays that other rules made are worked out again in memory, as in a study that is read-only."""
    found = db.execute(
        "SELECT run, packed FROM outcomes JOIN runs ON runs.id = run WHERE version = ? AND NOT removed", (_VERSION,)
    )
    packed = {row: np.frombuffer(data, LAYOUT) for row, data in found}
    if lacking := [run for run in runs if run.row not in packed]:
        packer = _Packer(db, None)
        packed |= {run.row: packer.pack(run) for run in lacking}
    return packed


def outdated(db: sqlite3.Connection, runs: Sequence[Run]) -> list[Run]:
    """The runs whose arrays other rules made."""
    rows = {row for (row,) in db.execute("SELECT run FROM outcomes WHERE version != ?", (_VERSION,))}
    return [run for run in runs if run.row in rows]


def update(db: sqlite3.Connection, runs: Iterable[Run], rows: Sequence[int] | None = None) -> None:
    """Works out the runs' outcomes again, for some questions or for all."""
    packer = whole = None
    for run in runs:
        old = db.execute("SELECT packed FROM outcomes WHERE run = ? AND version = ?", (run.row, _VERSION)).fetchone()
        if rows is None or old is None:
            whole = whole or _Packer(db, None)
            packed = whole.pack(run)
        else:
            packer = packer or _Packer(db, rows)
            kept = np.frombuffer(old[0], LAYOUT)
            packed = np.concatenate([kept[~np.isin(kept["question"], rows)], packer.pack(run)])
            packed = packed[np.argsort(packed["question"], kind="stable")]
        db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", (run.row, _VERSION, packed.tobytes()))


class _Packer:
    def __init__(self, db: sqlite3.Connection, rows: Sequence[int] | None) -> None:
        self._reader = AnswerReader(db, rows)
        # Many runs give the very same short reply to a question.
        self._known: dict[Evidence, bytes] = {}

    def pack(self, run: Run) -> Packed:
        entries = []
        for evidence in self._reader.evidence(run):
            entry = self._known.get(evidence)
            if entry is None:
                entry = _entry(self._reader.questions[evidence[0]].question, *evidence)
                if len(evidence[1]) < 80 and len(self._known) < _REMEMBERED:
                    self._known[evidence] = entry
            entries.append(entry)
        return np.frombuffer(b"".join(entries), LAYOUT)


def _entry(question: Question, row: int, response: str, given: tuple[Verdict, ...], stale: bool, shown: Shown) -> bytes:
    assessment = assess(question, response, given, stale, shown)
    position = _NO_LABEL | {option.key: at for at, option in enumerate(question.options)}
    return _ENTRY.pack(
        row,
        Source.REVIEWER in assessment.by_source and assessment.disputed,
        zlib.crc32(fold(response).encode()),
        flags_of(question, response, assessment),
        *[CODE[assessment.outcome(source)] for source in VERDICT_SOURCES],
        *[position.get(assessment.said(source), -1) for source in VERDICT_SOURCES],
    )
