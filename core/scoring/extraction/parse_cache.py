"""Reads a reply once for all the questions that make no difference to it.

Thousands of questions get "The correct answer is (B)". The rules learn of a question only through its `OptionMatcher`, so
wherever that would tell them the same, they would read the same.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, cast

from .option_matcher import OptionMatcher
from .results import Reading

_LONGEST = 200  # characters; longer replies hardly recur
_MOST = 4  # for one reply


class _CachedReading(NamedTuple):
    values: dict[str, object]  # the wording's attributes that were looked at
    calls: dict[tuple[Callable[..., object], tuple[object, ...]], object]  # its methods' results, in order
    reading: Reading

    def holds_for(self, matcher: OptionMatcher) -> bool:
        for name, value in self.values.items():
            if getattr(matcher, name) != value:
                return False
        for (method, arguments), result in self.calls.items():  # noqa: SIM110 - all() takes twice as long
            if method(matcher, *arguments) != result:
                return False
        return True


class _RecordingMatcher:
    """Stands in for a wording, and notes all that it tells."""

    def __init__(self, matcher: OptionMatcher) -> None:
        self._wording = matcher
        self.values: dict[str, object] = {}
        self.calls: dict[Any, object] = {}

    def __getattr__(self, name: str) -> object:
        method = getattr(OptionMatcher, name, None)
        if not callable(method):
            return self.values.setdefault(name, getattr(self._wording, name))

        def noted(*arguments: object) -> object:
            result = method(self._wording, *arguments)
            self.calls[method, arguments] = result.copy() if isinstance(result, list) else result
            return result

        return noted


def read_cached(reply: str, matcher: OptionMatcher, read: Callable[[str, OptionMatcher], Reading]) -> Reading:
    """What `read` gives. That must be the same function every time."""
    if len(reply) > _LONGEST:
        return read(reply, matcher)
    known = _cached_readings(reply)
    for precedent in known:
        if precedent and precedent.holds_for(matcher):
            return precedent.reading
    if not known:  # taking notes is not worth it for a reply that comes only once
        known.append(None)
        return read(reply, matcher)
    witness = _RecordingMatcher(matcher)
    reading = read(reply, cast(OptionMatcher, witness))
    known[:] = [_CachedReading(witness.values, witness.calls, reading), *known[: _MOST - 1]]
    return reading


@lru_cache(maxsize=8192)
def _cached_readings(reply: str) -> list[_CachedReading | None]:
    return []
