"""Refuses a merge that would mix two reruns of one run.

A rerun is a file that replaces some of a run's replies or recorded verdicts. Taking the newer of each answer from two
copies that imported different reruns would give a run, and a score, that neither copy has.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.records import VerdictSource
from cuelens.core.study.portable import AttemptRecord, QuestionRecord, StudyHeader

from .redaction import attempt_id

AnswerKey = tuple[str, str, int]  # dataset, question and repeat
Arrival = tuple[
    str, AnswerKey, Sequence[AttemptRecord]
]  # an answer of the other study, after this study's uid for its run


class Newer(Enum):
    """Which copy has the newer version of an imported answer."""

    OURS = auto()
    THEIRS = auto()
    IN_DOUBT = auto()


@dataclass
class _RunComparison:
    """How the two copies of one run differ, as far as the merge has read them."""

    name: str
    our_rerun_answers: set[AnswerKey]  # those from a rerun here whose file the other study does not have
    newer: dict[Newer, str] = field(default_factory=dict)  # the first question on which each side is newer
    their_added: dict[int, str] = field(default_factory=dict)  # by their file, the first answer that only they have


class RerunCheck:
    """Is shown each answer in which the copies differ, before that is stored, and judges each run as a whole."""

    def __init__(self, db: sqlite3.Connection, head: StudyHeader, origin: Path) -> None:
        self._db, self._head, self._origin = db, head, origin
        our_digests = {digest for (digest,) in db.execute("SELECT digest FROM sources")}
        self._their_new_files = {number for number, source in head.sources.items() if source[2] not in our_digests}
        self._runs: dict[str, _RunComparison] = {}

    def compare(
        self,
        run: str,
        name: str,
        question: QuestionRecord,
        ours: Sequence[AttemptRecord],
        theirs: Sequence[AttemptRecord],
    ) -> None:
        """Raises FileError once each copy has replaced an answer of the run that the other has not."""
        if run not in self._runs:
            self._runs[run] = _RunComparison(name, self._our_rerun_answers(run))
        comparison, place = self._runs[run], f"{question.dataset}/{question.id}"
        if not ours:
            for source in self._their_new_files.intersection(attempt.source for attempt in theirs):
                comparison.their_added.setdefault(source, place)
        elif newer := newer_side(ours, theirs):
            comparison.newer.setdefault(newer, place)
            if newer is Newer.IN_DOUBT:
                raise self._refusal(comparison, place)
            if len(comparison.newer) > 1:
                raise self._refusal(comparison, *comparison.newer.values())

    def check(self, arrivals: Callable[[], Iterable[Arrival]]) -> None:
        """Raises FileError if one copy's rerun would be filled up with answers from another rerun.

        That happens where the copy that is behind on the shared answers has a rerun of its own for other questions.
        `arrivals` reads the other study's answers once more, which is seldom needed.
        """
        ours_behind = {uid for uid, run in self._runs.items() if Newer.THEIRS in run.newer and run.our_rerun_answers}
        theirs_behind = {uid for uid, run in self._runs.items() if Newer.OURS in run.newer and run.their_added}
        if not (ours_behind or theirs_behind):
            return
        their_reruns: dict[str, set[int]] = defaultdict(set)
        for uid, key, attempts in arrivals():
            if uid in ours_behind:
                self._runs[uid].our_rerun_answers.discard(key)
            elif uid in theirs_behind:
                their_reruns[uid].update(_replacing_files(attempts))
        for uid, run in self._runs.items():
            if uid in ours_behind and run.our_rerun_answers:
                dataset, question, _ = min(run.our_rerun_answers)
                raise self._refusal(run, run.newer[Newer.THEIRS], f"{dataset}/{question}")
            if files := their_reruns[uid] & run.their_added.keys():
                raise self._refusal(run, run.newer[Newer.OURS], run.their_added[min(files)])

    def _our_rerun_answers(self, run: str) -> set[AnswerKey]:
        their_digests = {source[2] for source in self._head.sources.values()}
        rows = self._db.execute(
            """WITH given AS (SELECT question, repeat, attempt, source FROM answers
                              WHERE run = (SELECT id FROM runs WHERE uid = ?) AND parent IS NULL)
               SELECT s.digest, d.name, q.key, a.repeat FROM given a JOIN sources s ON s.id = a.source
               JOIN questions q ON q.id = a.question JOIN datasets d ON d.id = q.dataset
               WHERE a.source IN (SELECT source FROM given WHERE attempt > 0)""",
            (run,),
        )
        return {
            (dataset, question, repeat) for digest, dataset, question, repeat in rows if digest not in their_digests
        }

    def _refusal(self, run: _RunComparison, *places: str) -> FileError:
        return FileError(
            self._origin,
            f"its files for the run {run.name} differ from this study's, first for {' and '.join(places)}. "
            "Import the file that is right into both studies first.",
        )


def newer_side(ours: Sequence[AttemptRecord], theirs: Sequence[AttemptRecord]) -> Newer | None:
    """Returns which copy's files have replaced what the other's say of one answer, or None if they say the same."""
    our_attempts, their_attempts = (
        [attempt for attempt in attempts if attempt.parent is None] for attempts in (ours, theirs)
    )
    if not (our_attempts and their_attempts and our_attempts[-1].source and their_attempts[-1].source):
        return None
    our_last, their_last = our_attempts[-1], their_attempts[-1]
    newer = _newer_history(list(map(attempt_id, our_attempts)), list(map(attempt_id, their_attempts)))
    has_same_reply = our_last.content[0].split() == their_last.content[0].split()
    if has_same_reply and newer in (None, Newer.IN_DOUBT):
        return _newer_history(_recorded_outcomes(our_last), _recorded_outcomes(their_last))
    return newer


def _newer_history(ours: Sequence[str], theirs: Sequence[str]) -> Newer | None:
    """A history is the newer if it holds the other's last entry, and the other does not hold its own."""
    if not (ours and theirs) or ours[-1] == theirs[-1]:
        return None
    we_have_theirs = ours.count(theirs[-1]) >= theirs.count(theirs[-1])
    they_have_ours = theirs.count(ours[-1]) >= ours.count(ours[-1])
    if we_have_theirs == they_have_ours:
        return Newer.IN_DOUBT
    return Newer.OURS if we_have_theirs else Newer.THEIRS


def _recorded_outcomes(attempt: AttemptRecord) -> list[str]:
    return [verdict[2] for verdict in attempt.verdicts if verdict[1] == VerdictSource.RECORDED]


def _replacing_files(attempts: Sequence[AttemptRecord]) -> Iterator[int]:
    """Yields the files that gave this answer again."""
    return (attempt.source for attempt in attempts[1:] if attempt.source and attempt.parent is None)
