"""Caches the readings of short replies, which recur across thousands of questions: "The correct answer is (B)".

A reading depends on the question too, but the rules learn of a question only through its `OptionMatcher`. So the cache
records everything that the rules asked of the matcher. The reading is reused for any other question whose matcher gives
the same answers.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, cast

from .option_matcher import OptionMatcher
from .results import Reading

_LONGEST_REPLY = 200  # characters; longer replies hardly recur
_MOST_READINGS = 4  # for one reply


class _CachedReading(NamedTuple):
    """A reading, with all that the rules learned from the matcher on the way to it."""

    values: dict[str, object]  # the matcher's attributes that were looked at
    calls: dict[tuple[Callable[..., object], tuple[object, ...]], object]  # its methods' results, in order
    reading: Reading

    def holds_for(self, matcher: OptionMatcher) -> bool:
        """Returns whether this matcher would have told the rules exactly the same."""
        for name, value in self.values.items():
            if getattr(matcher, name) != value:
                return False
        for (method, arguments), result in self.calls.items():  # noqa: SIM110 - all() takes twice as long
            if method(matcher, *arguments) != result:
                return False
        return True


class _RecordingMatcher:
    """Stands in for an OptionMatcher, and records each attribute that is read and each call with its result."""

    def __init__(self, matcher: OptionMatcher) -> None:
        self._wording = matcher
        self.values: dict[str, object] = {}
        self.calls: dict[Any, object] = {}

    def __getattr__(self, name: str) -> object:
        method = getattr(OptionMatcher, name, None)
        if not callable(method):
            return self.values.setdefault(name, getattr(self._wording, name))

        def recorded(*arguments: object) -> object:
            result = method(self._wording, *arguments)
            self.calls[method, arguments] = result.copy() if isinstance(result, list) else result
            return result

        return recorded


def read_cached(reply: str, matcher: OptionMatcher, read: Callable[[str, OptionMatcher], Reading]) -> Reading:
    """Returns `read(reply, matcher)`, from the cache if it can. `read` must be the same function every time."""
    if len(reply) > _LONGEST_REPLY:
        return read(reply, matcher)
    cached = _cached_readings(reply)
    for entry in cached:
        if entry and entry.holds_for(matcher):
            return entry.reading
    if len(cached) < _MOST_READINGS:  # recording is not worth it for a reply that comes only a few times
        cached.append(None)
        return read(reply, matcher)
    recorder = _RecordingMatcher(matcher)
    reading = read(reply, cast(OptionMatcher, recorder))
    cached[:] = [_CachedReading(recorder.values, recorder.calls, reading), *cached[: _MOST_READINGS - 1]]
    return reading


@lru_cache(maxsize=8192)
def _cached_readings(reply: str) -> list[_CachedReading | None]:
    """Returns the list of one reply's cached readings, for the caller to fill. Each None marks that it was seen."""
    return []
