"""Each run's outcomes as one packed array, which is all that filters and scores need to read."""

import sqlite3
import struct
import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache

import numpy as np

from cuelens.core.query.outcomes import LAYOUT, OUTCOME_CODES, PackedOutcomes
from cuelens.core.records import Question, Run, VerdictSource
from cuelens.core.scoring.assessment_cache import Cases, Circumstances, circumstances
from cuelens.core.scoring.checks import reply_flags, verdict_flags
from cuelens.core.scoring.rules_version import RULES_VERSION
from cuelens.core.scoring.verdicts import NO_LABEL, VERDICT_SOURCES, assess
from cuelens.core.text import fold_text

from . import questions
from .answers import AnswerReader, ImportedAnswers

_START = struct.Struct("<i?IH")
_BY_SOURCE = struct.Struct(f"<{len(VERDICT_SOURCES)}B{len(VERDICT_SOURCES)}h")
_VERSION = f"3/{RULES_VERSION}"
_NO_LABEL: dict[str | None, int] = {label: -2 - at for at, label in enumerate(NO_LABEL)}
_MOST_ENTRIES, _MOST_CASES = 1_000_000, 50_000  # that are remembered


def load(db: sqlite3.Connection, runs: Sequence[Run]) -> dict[int, PackedOutcomes]:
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


def update(
    db: sqlite3.Connection,
    runs: Iterable[Run],
    rows: Sequence[int] | None = None,
    written: Mapping[int, ImportedAnswers | None] = {},
) -> None:
    """Works out the runs' outcomes again, for some questions or for all. `written` saves reading some runs back."""
    packer = whole = None
    for run in runs:
        old = db.execute("SELECT packed FROM outcomes WHERE run = ? AND version = ?", (run.row, _VERSION)).fetchone()
        if rows is None or old is None:
            whole = whole or _Packer(db, None)
            packed = whole.pack(run, written.get(run.row))
        else:
            packer = packer or _Packer(db, rows)
            kept = np.frombuffer(old[0], LAYOUT)
            raw = f"V{LAYOUT.itemsize}"  # NumPy copies these whole, and records field by field
            others = kept.view(raw).compress(~np.isin(kept["question"], rows))
            packed = np.concatenate([others, packer.pack(run).view(raw)]).view(LAYOUT)
            packed = packed.take(np.argsort(packed["question"], kind="stable")).view(raw)
        db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", (run.row, _VERSION, packed.tobytes()))


def update_for_settings(db: sqlite3.Connection, runs: Iterable[Run]) -> None:
    """Call it when runs' settings have changed, since those say whether an answer rests on its interval."""
    if rows := questions.with_several_intervals(db):
        update(db, runs, rows)


class _Packer:
    def __init__(self, db: sqlite3.Connection, rows: Sequence[int] | None) -> None:
        self._reader = AnswerReader(db, rows)
        stored = self._reader.questions
        self._cases = cache(lambda row: Cases(stored[row].question))
        self._of_reply = lru_cache(maxsize=4096)(_of_reply)
        self._by_case: dict[Hashable, tuple[bool, int, bytes]] = {}
        # Many runs give the very same short reply to a question.
        self._entries: dict[int, dict[tuple[str, Circumstances], bytes]] = {row: {} for row in stored}
        self._room = _MOST_ENTRIES

    def pack(self, run: Run, written: ImportedAnswers | None = None) -> PackedOutcomes:
        entries = []
        for row, response, given, stale, shown, finish in self._reader.evidence(run, written):
            known, key = self._entries[row], (response, circumstances(given, stale, shown, finish))
            entry = known.get(key)
            if entry is None:
                entry = self._entry(row, *key)
                if self._room and len(response) < 80:
                    known[key] = entry
                    self._room -= 1
            entries.append(entry)
        return np.frombuffer(b"".join(entries), LAYOUT)

    def _entry(self, row: int, response: str, around: Circumstances) -> bytes:
        cases = self._cases(row)
        case = cases.of(response, around)
        assessed = self._by_case.get(case)
        if assessed is None:
            if len(self._by_case) >= _MOST_CASES:
                self._by_case.clear()
            assessed = self._by_case[case] = _assessed(cases.question, response, around)
        disputed, flags, by_source = assessed
        checksum, own_flags = self._of_reply(response)
        return _START.pack(row, disputed, checksum, flags | own_flags) + by_source


def _of_reply(response: str) -> tuple[int, int]:
    return zlib.crc32(fold_text(response).encode()), reply_flags(response)


def _assessed(question: Question, response: str, around: Circumstances) -> tuple[bool, int, bytes]:
    """Whether it is disputed, its verdicts' flags, and what each source says."""
    assessment = assess(question, response, around.given, around.stale, around.shown, around.finish)
    position = _NO_LABEL | {option.key: at for at, option in enumerate(question.options)}
    by_source = _BY_SOURCE.pack(
        *[OUTCOME_CODES[assessment.outcome(source)] for source in VERDICT_SOURCES],
        *[position.get(assessment.said(source), -1) for source in VERDICT_SOURCES],
    )
    disputed = VerdictSource.REVIEWER in assessment.by_source and assessment.disputed
    return disputed, verdict_flags(question, assessment), by_source
