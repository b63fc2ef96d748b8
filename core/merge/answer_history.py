"""Joining two histories of one answer. The result is the same whichever copy takes in the other."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from cuelens.core.stored_json import digest
from cuelens.core.study.portable import AttemptRecord

from .redaction import asked_at, attempt_id, is_withheld_attempt, public_answer_fields, public_verdict

T = TypeVar("T")


def merge_attempts(
    ours: Sequence[AttemptRecord], other: Sequence[AttemptRecord], revisions: Sequence[str]
) -> list[AttemptRecord]:
    """Numbered anew. The other's revisions and sources must have their numbers in this study.

    `revisions` has the id of each of the question's revisions.
    """

    def verdict_id(verdict: Sequence[Any]) -> str:
        return digest([revisions[verdict[0]], public_verdict(verdict)[1:]])

    woven = _weave(ours, other, attempt_id, lambda attempt: (asked_at(attempt), attempt_id(attempt)))
    numbers = [{one.number: at for at, pair in enumerate(woven) if (one := pair[side])} for side in (0, 1)]
    found = []
    for at, (mine, theirs) in enumerate(woven):
        kept = max(filter(None, (mine, theirs)), key=_fullness)
        pairs = _weave(mine.verdicts if mine else (), theirs.verdicts if theirs else (), verdict_id, verdict_id)
        verdicts = [max(filter(None, pair), key=lambda verdict: verdict != public_verdict(verdict)) for pair in pairs]
        parent = None if kept.parent is None else numbers[kept is not mine].get(kept.parent, 0)
        if mine and not is_withheld_attempt(mine):  # whether a person took it back follows from the edits
            kept = kept._replace(withdrawn=mine.withdrawn)
        found.append(kept._replace(number=at, parent=parent, verdicts=verdicts))
    return found


def _fullness(attempt: AttemptRecord) -> tuple[bool, bool, int, str]:
    """Of two forms of one attempt, the greater is the one from which an export has taken less."""
    fields = attempt.content[3]
    return (
        not is_withheld_attempt(attempt),
        fields != public_answer_fields(fields),
        len(fields or ""),
        repr(attempt.content),
    )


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
