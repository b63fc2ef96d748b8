"""Reads reviewers' own tiers, and the spans that they have drawn on them. Both exist only as edits.

A tier belongs to the whole study, and a span to one clip. A span keeps the window of the view that it was drawn on, so
it stays on the same pictures when that view's offset or the clip's window is corrected.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from cuelens.core.records import Edit, EditAction
from cuelens.core.tracks.signals import Span

from . import clip_keys, clips, edit_conflicts, windows
from .edits import STANDING
from .windows import ClipWindows, ViewWindow

_UNNAMED = "Unnamed tier"
_OF_NO_TARGET = "dataset IS NULL AND question IS NULL AND run IS NULL"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewerSpan(Span):
    """A span that a reviewer drew, in its clip's present time."""

    id: str  # the name of its edits, which is the same in every copy of the study
    author: str  # who changed it last
    tier_id: str
    clip: int  # its row
    view: int = 0  # the position of the view that it moves with
    is_absent: bool = False  # whether the clip no longer has its pictures, as its window or its video is another


def names(db: sqlite3.Connection) -> dict[str, str]:
    """Returns the tiers' names by their ids, in alphabetical order.

    Tiers with one name, as two copies of a study may each add, count as one. A deleted tier is among them while it has
    spans, which a colleague may have drawn meanwhile.
    """
    by_id = edit_conflicts.named(db, EditAction.TIER)
    ever_added = db.execute(f"SELECT DISTINCT name FROM edits WHERE {_OF_NO_TARGET} AND action = 'tier'").fetchall()
    has_spans = f"SELECT 1 FROM edits WHERE {_OF_NO_TARGET} AND action = 'span' AND instr(value, ?) AND {STANDING}"
    if deleted := {tier for (tier,) in ever_added if tier not in by_id and db.execute(has_spans, (tier,)).fetchone()}:
        still_used = deleted & {edit.value["tier"] for edit in edit_conflicts.named_edits(db, EditAction.SPAN)}
        by_id |= {tier: name_of(db, tier) for tier in still_used}
    return dict(sorted(by_id.items(), key=lambda tier: (tier[1].casefold(), tier[1], tier[0])))


def name_of(db: sqlite3.Connection, tier_id: str) -> str:
    """Returns a tier's name, or its last one if it has been deleted."""
    name = edit_conflicts.named(db, EditAction.TIER, tier_id).get(tier_id)
    return str(name or last_value(db, EditAction.TIER, tier_id) or _UNNAMED)


def last_value(db: sqlite3.Connection, action: EditAction, name: str) -> Any:
    """Returns the newest value that a tier or a span has had, even if it has been deleted since, or None."""
    query = f"SELECT value FROM edits WHERE {_OF_NO_TARGET} AND action = ? AND name = ? AND value != 'null'"
    newest = db.execute(f"{query} ORDER BY time DESC LIMIT 1", (action, name)).fetchone()
    return json.loads(newest[0]) if newest else None


def spans_of(db: sqlite3.Connection, clip: int, *, with_absent: bool = False) -> list[ReviewerSpan]:
    """Returns the spans of the clip in this row, in order of start. A span may reach past the clip's ends."""
    digests = clips.digests(db, [clip]).get(clip, ())
    span_edits = [edit for digest in digests for edit in edit_conflicts.named_edits(db, EditAction.SPAN, digest)]
    return _placed(db, {clip: span_edits}, with_absent)[clip] if span_edits else []


def spans_by_clip(db: sqlite3.Connection, *, with_absent: bool = False) -> dict[int, list[ReviewerSpan]]:
    """Returns, by the clip's row, what `spans_of` gives for each clip that has spans."""
    by_digest = defaultdict(list)
    for edit in edit_conflicts.named_edits(db, EditAction.SPAN):
        by_digest[clip_keys.clip_digest_in(edit.name)].append(edit)
    by_clip = {
        row: [edit for digest in digests for edit in by_digest.get(digest, ())]
        for row, digests in (clips.digests(db) if by_digest else {}).items()
        if not by_digest.keys().isdisjoint(digests)
    }
    return {row: spans for row, spans in _placed(db, by_clip, with_absent).items() if spans}


def current(db: sqlite3.Connection, span: ReviewerSpan) -> ReviewerSpan | None:
    """Returns a span as it is now, or None if it has been deleted."""
    return next((other for other in spans_of(db, span.clip, with_absent=True) if other.id == span.id), None)


def edits_on(db: sqlite3.Connection, tier: str) -> list[Edit]:
    """Returns the edits in force of a tier's spans in all clips."""
    ids = {tier_id for tier_id, name in names(db).items() if name == tier}
    return [edit for edit in edit_conflicts.named_edits(db, EditAction.SPAN) if edit.value["tier"] in ids]


def labels_on(db: sqlite3.Connection, tier: str) -> list[str]:
    """Returns the labels that a tier's spans have in any clip, the most used first."""
    counts = Counter(edit.value["label"] for edit in edits_on(db, tier))
    return [label for label, _ in counts.most_common() if label]


def anchor_of(db: sqlite3.Connection, clip: int, view: int) -> list[Any] | None:
    """Returns what a span keeps of the view at this position, or None if the clip has no such view."""
    views = windows.of_clips(db, [clip])[clip].views
    if view >= len(views):
        return None
    return [views[view].view, views[view].recording, views[view].size, views[view].offset]


def _placed(
    db: sqlite3.Connection, by_clip: Mapping[int, Sequence[Edit]], with_absent: bool
) -> dict[int, list[ReviewerSpan]]:
    """Turns each clip's edits into spans on its present clock."""
    clip_windows = windows.of_clips(db, by_clip)
    tier_ids = {edit.value["tier"] for span_edits in by_clip.values() for edit in span_edits}
    named = edit_conflicts.named(db, EditAction.TIER)
    tier_names = {tier: named.get(tier) or name_of(db, tier) for tier in tier_ids}
    placed = {}
    for clip, span_edits in by_clip.items():
        spans = (_span(edit, tier_names[edit.value["tier"]], clip_windows[clip]) for edit in span_edits)
        wanted = [span for span in spans if with_absent or not span.is_absent]
        placed[clip] = sorted(wanted, key=lambda span: (span.start, span.end, span.id))
    return placed


def _span(edit: Edit, tier: str, clip: ClipWindows) -> ReviewerSpan:
    views = clip.views
    value, view, shift, has_video = edit.value, 0, 0.0, True
    if value["view"]:
        name, recording, size, offset = value["view"]
        # A file of just the clip and a window into a long recording have different clocks, so neither stands in.
        alike = [new for new in views if bool(new.recording) == bool(recording)]
        if successors := ViewWindow(name, recording, size, offset, None).successors(alike):
            view, shift = views.index(successors[0]), successors[0].offset - offset
        elif recording and alike:
            has_video = False
    start, end = round(value["start"] + shift, 6), round(value["end"] + shift, 6)
    duration = (views[0].duration if views else None) or inf
    is_inside = 0 <= start <= duration if start == end else end > 0 and start < duration
    return ReviewerSpan(
        tier,
        start,
        end,
        value["label"],
        id=edit.name,
        author=edit.author,
        tier_id=value["tier"],
        clip=clip.clip,
        view=view,
        is_absent=not (has_video and is_inside),
    )
