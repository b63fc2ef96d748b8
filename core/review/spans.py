"""Builds the changes by which reviewers add, rename and delete their own tiers, and draw spans on them.

Nothing here writes. Each span is edited on its own, so two copies of a study disagree only where both changed one span.
"""

import math
import sqlite3
from collections.abc import Iterable, Mapping
from uuid import uuid4

from cuelens.core.errors import CueLensError
from cuelens.core.records import Change, EditAction, EditTarget
from cuelens.core.study import clip_keys, clips, tiers
from cuelens.core.study.tiers import ReviewerSpan
from cuelens.core.text import replace_surrogates
from cuelens.core.tracks.signals import Span

from .changes import checked_name


def add_tier(db: sqlite3.Connection, name: str) -> Change:
    """Returns the change that adds a tier to every clip. Raises CueLensError if the name is empty or taken."""
    return Change(EditAction.TIER, EditTarget(), uuid4().hex[:12], _free_name(db, name))


def rename_tier(db: sqlite3.Connection, old: str, new: str) -> list[Change]:
    """Returns the changes that rename a tier. Raises CueLensError if the new name is empty or taken."""
    ids = _ids_of(db, old)
    if tier_name(new) == old:
        return []
    return [Change(EditAction.TIER, EditTarget(), tier, _free_name(db, new)) for tier in ids]


def delete_tier(db: sqlite3.Connection, name: str) -> list[Change]:
    """Returns the changes that delete a tier, and its spans in every clip."""
    deleted = [Change(EditAction.TIER, EditTarget(), tier, None) for tier in _ids_of(db, name)]
    return [*deleted, *(deletion(edit.name) for edit in tiers.edits_on(db, name))]


def additions(db: sqlite3.Connection, by_clip: Mapping[int, Iterable[Span]], view: int = 0) -> list[Change]:
    """Returns the changes that draw spans on the clips in these rows, after those that add the tiers that are new.

    The spans are in clip time, and move with the view at position `view`. Raises CueLensError for bad times.
    """
    tier_ids = {name: tier for tier, name in reversed(tiers.names(db).items())}
    new_tiers, new_spans = [], []
    for clip, spans in by_clip.items():
        key, anchor = clips.key_at(db, clip), tiers.anchor_of(db, clip, view)
        assert key is not None
        for span in map(as_stored, spans):
            if span.tier not in tier_ids:
                new_tiers.append(add_tier(db, span.tier))
                tier_ids[span.tier] = new_tiers[-1].name
            span_id = f"{clip_keys.key_digest(key)}/{uuid4().hex[:12]}"
            new_spans.append(_change(span_id, tier_ids[span.tier], span, anchor))
    return [*new_tiers, *new_spans]


def revision(db: sqlite3.Connection, old: ReviewerSpan, new: Span) -> list[Change]:
    """Returns the changes that give a span the tier, the times and the label of `new`."""
    new = as_stored(new)
    if new == as_stored(old):
        return []
    tier = old.tier_id if new.tier == old.tier else _ids_of(db, new.tier)[0]
    return [_change(old.id, tier, new, tiers.anchor_of(db, old.clip, old.view))]


def deletion(span_id: str) -> Change:
    """Returns the change that deletes a span."""
    return Change(EditAction.SPAN, EditTarget(), span_id, None)


def tier_name(typed: str) -> str:
    """Returns a tier's name as it is stored, on one line. Raises CueLensError if it is empty."""
    return checked_name(_one_line(typed), "A tier")


def as_stored(span: Span) -> Span:
    """Returns a span's tier, times and label as they are stored. Raises CueLensError if it cannot be stored."""
    if not (math.isfinite(span.start) and math.isfinite(span.end)):
        raise CueLensError(f"A span on “{span.tier}” needs a start and an end, in seconds.")
    if span.end < span.start:
        raise CueLensError(f"A span on “{span.tier}” ends at {span.end:g} s, before it starts at {span.start:g} s.")
    return Span(tier_name(span.tier), round(float(span.start), 6), round(float(span.end), 6), _one_line(span.label))


def _change(span_id: str, tier_id: str, span: Span, anchor: object) -> Change:
    value = {"tier": tier_id, "start": span.start, "end": span.end, "label": span.label, "view": anchor}
    return Change(EditAction.SPAN, EditTarget(), span_id, value)


def _one_line(typed: str) -> str:
    return " ".join(replace_surrogates(typed).split())


def _free_name(db: sqlite3.Connection, typed: str) -> str:
    name = tier_name(typed)
    if name in tiers.names(db).values():
        raise CueLensError(f"There is a tier called “{name}” already. Choose another name.")
    return name


def _ids_of(db: sqlite3.Connection, name: str) -> list[str]:
    known = tiers.names(db)
    if ids := [tier for tier, other in known.items() if other == name]:
        return ids
    listed = ", ".join(dict.fromkeys(known.values())) or "none"
    raise CueLensError(f"There is no tier called “{name}”. The study has: {listed}.")
