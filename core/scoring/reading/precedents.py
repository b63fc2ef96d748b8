"""Reads a reply once for all the questions that make no difference to it.

Thousands of questions get "The correct answer is (B)". The rules learn of a question only through its `Wording`, so
wherever that would tell them the same, they would read the same.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, cast

from .found import Reading
from .wording import Wording

_LONGEST = 200  # characters; longer replies hardly recur
_MOST = 4  # for one reply


class _Precedent(NamedTuple):
    values: dict[str, object]  # the wording's attributes that were looked at
    calls: dict[tuple[Callable[..., object], tuple[object, ...]], object]  # its methods' results, in order
    reading: Reading

    def holds_for(self, wording: Wording) -> bool:
        for name, value in self.values.items():
            if getattr(wording, name) != value:
                return False
        for (method, arguments), result in self.calls.items():  # noqa: SIM110 - all() takes twice as long
            if method(wording, *arguments) != result:
                return False
        return True


class _Witness:
    """Stands in for a wording, and notes all that it tells."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self.values: dict[str, object] = {}
        self.calls: dict[Any, object] = {}

    def __getattr__(self, name: str) -> object:
        method = getattr(Wording, name, None)
        if not callable(method):
            return self.values.setdefault(name, getattr(self._wording, name))

        def noted(*arguments: object) -> object:
            result = method(self._wording, *arguments)
            self.calls[method, arguments] = result.copy() if isinstance(result, list) else result
            return result

        return noted


def by_precedent(reply: str, wording: Wording, read: Callable[[str, Wording], Reading]) -> Reading:
    """What `read` gives. That must be the same function every time."""
    if len(reply) > _LONGEST:
        return read(reply, wording)
    known = _precedents(reply)
    for precedent in known:
        if precedent and precedent.holds_for(wording):
            return precedent.reading
    if not known:  # taking notes is not worth it for a reply that comes only once
        known.append(None)
        return read(reply, wording)
    witness = _Witness(wording)
    reading = read(reply, cast(Wording, witness))
    known[:] = [_Precedent(witness.values, witness.calls, reading), *known[: _MOST - 1]]
    return reading


@lru_cache(maxsize=8192)
def _precedents(reply: str) -> list[_Precedent | None]:
    return []
