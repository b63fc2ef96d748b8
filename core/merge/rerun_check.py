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
from cuelens.core.study import portable_writing
from cuelens.core.study.portable import AttemptRecord, QuestionRecord, StudyHeader

from .redaction import attempt_id

_AnswerPlace = tuple[str, str, int]  # our name for the dataset, the question's id, and the repeat
TheirAnswer = tuple[str, _AnswerPlace, Sequence[AttemptRecord]]  # it starts with our uid for its run


class NewerSide(Enum):
    """Which copy has the newer version of an imported answer."""

    OURS = auto()
    THEIRS = auto()
    IN_DOUBT = auto()


@dataclass
class _RunComparison:
    """How the two copies of one run differ, as far as the merge has read them."""

    name: str
    our_rerun_answers: set[_AnswerPlace]  # those from a rerun here whose file the other study does not have
    newer: dict[NewerSide, str] = field(default_factory=dict)  # the first question on which each side is newer
    their_added: dict[int, str] = field(default_factory=dict)  # by their file, the first answer that only they have


class RerunCheck:
    """Is shown each answer in which the copies differ, before that is stored, and judges each run as a whole."""

    def __init__(self, db: sqlite3.Connection, ours: StudyHeader, theirs: StudyHeader, origin: Path) -> None:
        self._db, self._origin = db, origin
        our_digests = {source.digest for source in ours.sources.values()}
        self._their_digests = {source.digest for source in theirs.sources.values()}
        self._their_new_files = {row for row, source in theirs.sources.items() if source.digest not in our_digests}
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
            if newer is NewerSide.IN_DOUBT:
                raise self._refusal(comparison, place)
            if len(comparison.newer) > 1:
                raise self._refusal(comparison, *comparison.newer.values())

    def check(self, their_answers: Callable[[], Iterable[TheirAnswer]]) -> None:
        """Raises FileError if the merged run would mix two reruns in a way that `compare` cannot see.

        For example, their rerun replaced the answer to q1, and ours kept the old answer to q1 but reran q2, which they
        do not have. No answer conflicts, yet the merged run would match neither copy's file.

        `their_answers` reads the other study's answers once more, which is seldom needed.
        """
        ours_behind = {
            uid for uid, run in self._runs.items() if NewerSide.THEIRS in run.newer and run.our_rerun_answers
        }
        theirs_behind = {uid for uid, run in self._runs.items() if NewerSide.OURS in run.newer and run.their_added}
        if not (ours_behind or theirs_behind):
            return
        their_reruns: dict[str, set[int]] = defaultdict(set)
        for uid, key, attempts in their_answers():
            if uid in ours_behind:
                self._runs[uid].our_rerun_answers.discard(key)
            elif uid in theirs_behind:
                their_reruns[uid].update(_replacing_files(attempts))
        for uid, run in self._runs.items():
            if uid in ours_behind and run.our_rerun_answers:
                dataset, question, _ = min(run.our_rerun_answers)
                raise self._refusal(run, run.newer[NewerSide.THEIRS], f"{dataset}/{question}")
            if files := their_reruns[uid] & run.their_added.keys():
                raise self._refusal(run, run.newer[NewerSide.OURS], run.their_added[min(files)])

    def _our_rerun_answers(self, run: str) -> set[_AnswerPlace]:
        """Returns our answers from those reruns of a run whose files they do not have."""
        return {
            (dataset, question, repeat)
            for digest, dataset, question, repeat in portable_writing.answers_from_reruns(self._db, run)
            if digest not in self._their_digests
        }

    def _refusal(self, run: _RunComparison, *places: str) -> FileError:
        return FileError(
            self._origin,
            f"its files for the run {run.name} differ from this study's, first for {' and '.join(places)}. "
            "Import the file that is right into both studies first.",
        )


def newer_side(ours: Sequence[AttemptRecord], theirs: Sequence[AttemptRecord]) -> NewerSide | None:
    """Returns which copy's files have replaced what the other's say of one answer, or None if they say the same."""
    our_attempts, their_attempts = (
        [attempt for attempt in attempts if attempt.parent is None] for attempts in (ours, theirs)
    )
    if not (our_attempts and their_attempts and our_attempts[-1].source and their_attempts[-1].source):
        return None
    our_last, their_last = our_attempts[-1], their_attempts[-1]
    newer = _newer_history(list(map(attempt_id, our_attempts)), list(map(attempt_id, their_attempts)))
    has_same_reply = our_last.content.response.split() == their_last.content.response.split()
    if has_same_reply and newer in (None, NewerSide.IN_DOUBT):
        return _newer_history(recorded_outcomes(our_last), recorded_outcomes(their_last))
    return newer


def _newer_history(ours: Sequence[str], theirs: Sequence[str]) -> NewerSide | None:
    """Returns which of two lists of versions, each oldest first, continues the other.

    Of [A] and [A, B], the second is newer. [A, B] and [A, C] are in doubt, and lists that end alike give None. Versions
    are counted, because a file may go back to an earlier one, as in [A, B, A].
    """
    if not (ours and theirs) or ours[-1] == theirs[-1]:
        return None
    we_have_theirs = ours.count(theirs[-1]) >= theirs.count(theirs[-1])
    they_have_ours = theirs.count(ours[-1]) >= ours.count(ours[-1])
    if we_have_theirs == they_have_ours:
        return NewerSide.IN_DOUBT
    return NewerSide.OURS if we_have_theirs else NewerSide.THEIRS


def recorded_outcomes(attempt: AttemptRecord) -> list[str]:
    """Returns the outcomes that files have recorded for an attempt, oldest first."""
    return [verdict.outcome for verdict in attempt.verdicts if verdict.source == VerdictSource.RECORDED]


def _replacing_files(attempts: Sequence[AttemptRecord]) -> Iterator[int]:
    """Yields the files that gave this answer again."""
    return (attempt.source for attempt in attempts[1:] if attempt.source and attempt.parent is None)
