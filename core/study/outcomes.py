"""Works out each run's outcomes from its answers, and stores them as one packed array (see `query.outcomes`).

Whoever changes something that an outcome depends on calls `update` in the same transaction. So filters and scores
never read the table of answers.
"""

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
_VERSION = f"3/{RULES_VERSION}"  # raise the first number when the layout, or what makes an answer stale, changes
_NO_LABEL: dict[str | None, int] = {label: -2 - at for at, label in enumerate(NO_LABEL)}
_MOST_ENTRIES, _MOST_CASES = 1_000_000, 50_000  # that are remembered


def stored(db: sqlite3.Connection, run: Run) -> bytes | None:
    """Returns the run's stored array, or None if it has none that the current rules made."""
    row = db.execute("SELECT packed FROM outcomes WHERE run = ? AND version = ?", (run.row, _VERSION)).fetchone()
    return row[0] if row else None


def load(db: sqlite3.Connection, runs: Sequence[Run]) -> dict[int, PackedOutcomes]:
    """Returns each run's array by its row. One that other rules made is worked out again, and is not stored."""
    packed = {run.row: np.frombuffer(data, LAYOUT) for run in runs if (data := stored(db, run)) is not None}
    if lacking := [run for run in runs if run.row not in packed]:
        packer = _Packer(db, None)
        packed |= {run.row: packer.pack(run) for run in lacking}
    return packed


def outdated(db: sqlite3.Connection, runs: Sequence[Run]) -> list[Run]:
    """Returns those of the runs whose stored arrays other rules made."""
    rows = {row for (row,) in db.execute("SELECT run FROM outcomes WHERE version != ?", (_VERSION,))}
    return [run for run in runs if run.row in rows]


def update(
    db: sqlite3.Connection,
    runs: Iterable[Run],
    rows: Sequence[int] | None = None,
    written: Mapping[int, ImportedAnswers | None] = {},
) -> None:
    """Works out and stores the runs' outcomes, for the questions with these rows or for all.

    `written` has, by the run's row, answers that an import has just written and that need not be read back.
    """
    packer_for_all = packer_for_rows = None  # each is made when it is first needed, since it reads its questions
    for run in runs:
        old = None if rows is None else stored(db, run)
        if rows is None or old is None:
            packer_for_all = packer_for_all or _Packer(db, None)
            data = packer_for_all.pack(run, written.get(run.row)).tobytes()
        else:
            packer_for_rows = packer_for_rows or _Packer(db, rows)
            data = _replace_entries(np.frombuffer(old, LAYOUT), rows, packer_for_rows.pack(run))
        db.execute("INSERT OR REPLACE INTO outcomes (run, version, packed) VALUES (?, ?, ?)", (run.row, _VERSION, data))


def update_for_settings(db: sqlite3.Connection, runs: Iterable[Run]) -> None:
    """Updates outcomes after runs' settings have changed, which say whether an answer rests on its interval."""
    if rows := questions.with_several_intervals(db):
        update(db, runs, rows)


def _replace_entries(old: PackedOutcomes, rows: Sequence[int], new: PackedOutcomes) -> bytes:
    """Returns the bytes of an array that has the `new` entries in place of the old ones for these questions."""
    opaque = f"V{LAYOUT.itemsize}"  # NumPy copies opaque items whole, and records field by field
    unchanged = old.view(opaque).compress(~np.isin(old["question"], rows))
    joined = np.concatenate([unchanged, new.view(opaque)]).view(LAYOUT)
    return joined.take(np.argsort(joined["question"], kind="stable")).view(opaque).tobytes()


class _Packer:
    """Assesses the answers to some questions, run after run, and packs each into an entry of `LAYOUT`."""

    def __init__(self, db: sqlite3.Connection, rows: Sequence[int] | None) -> None:
        self._reader = AnswerReader(db, rows)
        by_row = self._reader.questions
        self._cases = cache(lambda row: Cases(by_row[row].question))
        self._of_reply = lru_cache(maxsize=4096)(_of_reply)
        self._by_case: dict[Hashable, tuple[bool, int, bytes]] = {}
        # Many runs give the very same short reply to a question.
        self._entries: dict[int, dict[tuple[str, Circumstances], bytes]] = {row: {} for row in by_row}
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
