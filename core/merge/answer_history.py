"""Merges two copies' histories of one answer: its replies, its tries and their verdicts.

The result is the same whichever copy takes in the other.
"""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from cuelens.core.answer import COLUMNS_CHANGED
from cuelens.core.stored_json import digest, to_json
from cuelens.core.study.portable import AttemptRecord, VerdictRecord

from .redaction import (
    asked_at,
    attempt_id,
    is_withheld_attempt,
    public_answer_fields,
    public_verdict,
    restored_settings,
)

T = TypeVar("T")


def merge_attempts(
    ours: Sequence[AttemptRecord], theirs: Sequence[AttemptRecord], revision_ids: Sequence[str]
) -> list[AttemptRecord]:
    """Returns the attempts of both histories, each once and numbered anew.

    Their revisions and sources must already have our numbers. `revision_ids` has the id of each of our revisions.
    """
    pairs = _align(ours, theirs, attempt_id, lambda attempt: (asked_at(attempt), attempt_id(attempt)))
    our_places = {attempt.number: place for place, (attempt, _) in enumerate(pairs) if attempt}
    their_places = {attempt.number: place for place, (_, attempt) in enumerate(pairs) if attempt}
    merged = []
    for place, (our_attempt, their_attempt) in enumerate(pairs):
        attempt = max(filter(None, (our_attempt, their_attempt)), key=_completeness)
        places = our_places if attempt is our_attempt else their_places
        parent = None if attempt.parent is None else places.get(attempt.parent, 0)
        if our_attempt and not is_withheld_attempt(our_attempt):  # whether a person took it back follows from the edits
            attempt = attempt._replace(withdrawn=our_attempt.withdrawn)
        if our_attempt and their_attempt and None not in (our_attempt.source, their_attempt.source):
            attempt = attempt._replace(
                content=attempt.content._replace(fields=_joined_columns(our_attempt, their_attempt))
            )
        verdicts = _merge_verdicts(our_attempt, their_attempt, revision_ids)
        merged.append(attempt._replace(number=place, parent=parent, verdicts=verdicts))
    return merged


def _joined_columns(*forms: AttemptRecord) -> str | None:
    """Returns the own columns of both forms of an imported answer. Of one that both have, the newer value counts."""
    fuller, other = (form.content.fields for form in sorted(forms, key=_completeness, reverse=True))
    if not other or other == fuller:
        return fuller
    kept, added = json.loads(fuller or "{}"), json.loads(other)
    if added.get(COLUMNS_CHANGED, "") > kept.get(COLUMNS_CHANGED, ""):
        joined = kept | restored_settings(added, kept)
    else:
        joined = kept | {name: cell for name, cell in added.items() if name not in kept}
    return fuller if joined == kept else to_json(joined)


def _merge_verdicts(
    ours: AttemptRecord | None, theirs: AttemptRecord | None, revision_ids: Sequence[str]
) -> list[VerdictRecord]:
    """Of a verdict that both have, it keeps the form from which no export has taken anything."""

    def verdict_id(verdict: VerdictRecord) -> str:
        return digest([revision_ids[verdict.revision], public_verdict(verdict)[1:]])

    pairs = _align(ours.verdicts if ours else (), theirs.verdicts if theirs else (), verdict_id, verdict_id)
    return [max(filter(None, pair), key=lambda verdict: verdict != public_verdict(verdict)) for pair in pairs]


def _completeness(attempt: AttemptRecord) -> tuple[bool, bool, int, str]:
    """Returns a key by which the greater of two forms of an attempt is the one that has lost less in exports."""
    fields = attempt.content.fields
    has_private_fields = fields != public_answer_fields(fields)
    return not is_withheld_attempt(attempt), has_private_fields, len(fields or ""), repr(tuple(attempt.content))


def _align(
    ours: Sequence[T], theirs: Sequence[T], identity: Callable[[T], Hashable], order: Callable[[T], Any]
) -> list[tuple[T | None, T | None]]:
    """Returns each entry of two lists once, as our form and their form of it.

    Both lists keep their order. Where that leaves a choice, the entry with the lower `order` goes first.
    """
    our_entries, their_entries = _by_occurrence(ours, identity), _by_occurrence(theirs, identity)
    entries = their_entries | our_entries
    queues, pairs = [list(our_entries), list(their_entries)], []
    while queues := [queue for queue in queues if queue]:
        heads = [queue[0] for queue in queues]
        # An entry that both have waits for what comes before it in either.
        ready = [head for head in heads if all(head not in queue[1:] for queue in queues)]
        chosen = min(ready or heads, key=lambda key: order(entries[key]))
        pairs.append((our_entries.get(chosen), their_entries.get(chosen)))
        queues = [[key for key in queue if key != chosen] for queue in queues]
    return pairs


def _by_occurrence(entries: Sequence[T], identity: Callable[[T], Hashable]) -> dict[Hashable, T]:
    """Keys entries by their identity and by how often it has occurred, since one reply may have been given twice."""
    occurrences: Counter[Hashable] = Counter()
    keyed: dict[Hashable, T] = {}
    for entry in entries:
        name = identity(entry)
        occurrences[name] += 1
        keyed[name, occurrences[name]] = entry
    return keyed
