"""Joining two histories of one answer. The result is the same whichever copy takes in the other."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from ..study.questions import digest
from .bundles import Attempt

T = TypeVar("T")


def attempts(own: Sequence[Attempt], other: Sequence[Attempt], revisions: Sequence[object]) -> list[Attempt]:
    """Numbered anew. The other's revisions and sources must have their numbers in this study."""

    def by_content(verdict: Sequence[Any]) -> str:
        return digest([revisions[verdict[0]], verdict[1:]])

    woven = _weave(own, other, _identity, _when)
    numbers = [{pair[side].number: at for at, pair in enumerate(woven) if pair[side]} for side in (0, 1)]  # type: ignore[union-attr]
    found = []
    for at, (mine, theirs) in enumerate(woven):
        first = mine or theirs
        assert first is not None
        verdicts = _weave(mine.verdicts if mine else (), theirs.verdicts if theirs else (), tuple, by_content)
        parent = None if first.parent is None else numbers[mine is None].get(first.parent, 0)
        found.append(first._replace(number=at, parent=parent, verdicts=[one or two or () for one, two in verdicts]))
    return found


def _weave(
    own: Sequence[T], other: Sequence[T], identity: Callable[[T], Hashable], order: Callable[[T], Any]
) -> list[tuple[T | None, T | None]]:
    """Each item once, beside its twin. Both lists keep their order; where they part, the lower `order` goes first."""
    mine, theirs = _keyed(own, identity), _keyed(other, identity)
    queues, keys = (list(mine)[::-1], list(theirs)[::-1]), {}
    while heads := [queue for queue in queues if queue]:
        # One that both have waits for what comes before it in either.
        free = [queue for queue in heads if all(queue[-1] not in rest[:-1] for rest in heads)] or heads
        key = min((queue[-1] for queue in free), key=lambda key: order(mine[key] if key in mine else theirs[key]))
        keys[key] = (mine.get(key), theirs.get(key))
        for queue in heads:
            queue[:] = [own for own in queue if own != key]
    return list(keys.values())


def _keyed(items: Sequence[T], identity: Callable[[T], Hashable]) -> dict[Hashable, T]:
    """The same reply may have been given twice."""
    seen: Counter[Hashable] = Counter()
    found: dict[Hashable, T] = {}
    for item in items:
        seen[name := identity(item)] += 1
        found[name, seen[name]] = item
    return found


def _identity(attempt: Attempt) -> Hashable:
    return attempt.content[0].strip(), *attempt.content[1:], attempt.parent is None


def _when(attempt: Attempt) -> tuple[str, str]:
    fields = json.loads(attempt.content[3] or "{}") if attempt.source is None else {}
    return str(fields.get("time", "")), digest(attempt.content)
