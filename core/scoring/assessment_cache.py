"""Assesses answers in bulk, for a study that stores the outcomes of millions of them.

Every reply must be read, but few readings differ: thousands of answers come down to "B, where A is right, and the file
says wrong". So the second step of `assess` is cached here. `_summarise` gets only values, and calls the same code as
`assess`, so a cached result cannot differ from a fresh one.
"""

from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

from cuelens.core.records import AS_IT_IS, Finish, Outcome, Question, Shown, Verdict, VerdictSource

from .checks import assessment_flags
from .extraction import Reading
from .kinds import ANSWER_KINDS, AnswerKey
from .verdicts import VERDICT_SOURCES, ReplyReader, answer_key_of, assess_reading, with_option_key

# These fields of a verdict are only shown to the user. They differ from answer to answer, and would defeat the cache.
_ONLY_SHOWN = ("author", "reason", "score")
_DECIDING_FIELDS = tuple(name for name in Verdict._fields if name not in _ONLY_SHOWN)
_deciding_values = attrgetter(*_DECIDING_FIELDS)


@dataclass(frozen=True, eq=False, slots=True)
class Circumstances:
    """What `assess` takes beside the question and the reply.

    `circumstances` returns one object for equal values, so they are compared by identity, which is quick.
    """

    given: tuple[Verdict, ...]
    stale: bool
    shown: Shown
    finish: Finish | None
    has_readings: bool  # whether any of the given verdicts says which option it read


@dataclass(frozen=True, eq=False, slots=True)
class AssessmentSummary:
    """The part of an assessment that a study stores. Answers that fare alike share one, compared by identity."""

    outcomes: tuple[Outcome, ...]  # by each of VERDICT_SOURCES
    readings: tuple[str | None, ...]  # the option that each of VERDICT_SOURCES read
    option_keys: tuple[str, ...]  # the question's, in order, if an answer is one of them
    disputed: bool
    flags: int  # see `checks.assessment_flags`
    closeness: float  # see `Verdict.closeness`; 0 if it has none


class QuestionAssessor:
    """Summarises the answers to one question."""

    __slots__ = ("_answer_key", "_question", "_reader")

    def __init__(self, question: Question) -> None:
        self._question = question
        self._reader = ReplyReader(question)
        self._answer_key = _interned_key(answer_key_of(question))

    def summarise(self, response: str, around: Circumstances) -> AssessmentSummary:
        """Returns the summary of what `assess` gives for this reply in these circumstances."""
        given, shown, finish = around.given, around.shown, around.finish
        reading = self._reader.read(response, around.stale, shown, finish)
        if isinstance(reading, Reading):  # its span too is only shown
            reading = Reading(reading.key, reading.reason, None, *reading[3:])
        answer_key = self._answer_key if shown == AS_IT_IS else answer_key_of(self._question, shown)
        if around.has_readings:
            given = tuple([with_option_key(verdict, self._question) for verdict in given])
        return _summarise(reading, answer_key, given, finish)


@lru_cache(maxsize=4096)
def circumstances(given: tuple[Verdict, ...], stale: bool, shown: Shown, finish: Finish | None) -> Circumstances:
    """Returns the circumstances of an answer. Its verdicts lose the fields in `_ONLY_SHOWN`."""
    return _interned_circumstances(stale, shown, finish, *map(_deciding_values, given))


@lru_cache(maxsize=50_000)
def _summarise(
    reading: Reading | Verdict, answer_key: AnswerKey, given: tuple[Verdict, ...], finish: Finish | None
) -> AssessmentSummary:
    assessment = assess_reading(reading, answer_key, given, finish)
    return AssessmentSummary(
        tuple([assessment.outcome(source) for source in VERDICT_SOURCES]),
        tuple([assessment.said(source) for source in VERDICT_SOURCES]),
        answer_key.option_keys if ANSWER_KINDS[answer_key.kind].picks_one else (),
        assessment.disputed,
        assessment_flags(assessment),
        assessment.by_source[VerdictSource.RULES].closeness or 0.0,
    )


@lru_cache(maxsize=4096)
def _interned_circumstances(
    stale: bool, shown: Shown, finish: Finish | None, *values_of_verdicts: tuple[Any, ...]
) -> Circumstances:
    given = tuple(Verdict(**dict(zip(_DECIDING_FIELDS, values, strict=True))) for values in values_of_verdicts)
    return Circumstances(given, stale, shown, finish, any(verdict.reading for verdict in given))


@lru_cache(maxsize=4096)
def _interned_key(answer_key: AnswerKey) -> AnswerKey:
    """Returns one object for all equal keys, which saves memory and makes them quick to compare."""
    return answer_key
