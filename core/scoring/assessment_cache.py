"""Sorts answers into cases. Those of one case have the same outcomes and readings, so one is assessed for all."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

from cuelens.core.records import AS_IT_IS, Finish, Kind, Question, Shown, Verdict

from .extraction import OptionMatcher, read_against
from .verdicts import needs_several, right_keys, with_option_key

_GIST = ("source", "outcome", "reading", "derived", "fault", "retired", "settles")
_gist = attrgetter(*_GIST)


@dataclass(frozen=True, eq=False, slots=True)
class Circumstances:
    """What `assess` takes beside the question and the reply. They are compared by identity, which is quick."""

    given: tuple[Verdict, ...]  # without authors, reasons and scores, which bear on no outcome
    stale: bool
    shown: Shown
    finish: Finish | None
    has_readings: bool


@lru_cache(maxsize=4096)
def circumstances(given: tuple[Verdict, ...], stale: bool, shown: Shown, finish: Finish | None) -> Circumstances:
    return _circumstances(stale, shown, finish, *map(_gist, given))


@lru_cache(maxsize=4096)
def _circumstances(stale: bool, shown: Shown, finish: Finish | None, *gists: Sequence[Any]) -> Circumstances:
    given = tuple(Verdict(**dict(zip(_GIST, gist, strict=True))) for gist in gists)
    return Circumstances(given, stale, shown, finish, any(verdict.reading for verdict in given))


class Cases:
    """Of the answers to one question."""

    __slots__ = ("_shape", "_wording", "question")

    def __init__(self, question: Question) -> None:
        self.question = question
        self._wording = None if question.kind is Kind.OPEN else OptionMatcher(question.options, question.text)
        right = self._wording and (question.references, frozenset(right_keys(question)), needs_several(question))
        self._shape = _shared(tuple([key for key, _ in question.options]), right)

    def of(self, response: str, around: Circumstances) -> Hashable:
        """All that `assess` goes by for outcomes and readings. Keep the two in step."""
        if around.shown != AS_IT_IS:
            return self, response, around
        read: Hashable = bool(response.strip())
        if read and self._wording and not around.stale:
            key, _, _, refused, rival, denied = read_against(response, self._wording)
            read = key, refused, rival, denied
        if around.has_readings:
            return self._shape, read, around, *[with_option_key(v, self.question).reading for v in around.given]
        return self._shape, read, around


@lru_cache(maxsize=4096)
def _shared(*shape: Hashable) -> object:
    """One token for all questions with these keys, of which the same are right."""
    return object()
