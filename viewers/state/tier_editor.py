"""Holds the current clip's spans on reviewers' own tiers, and carries out what the user does to them."""

from collections import Counter
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from cuelens.core.records import Change
from cuelens.core.review import spans
from cuelens.core.study import tiers
from cuelens.core.study.tiers import ReviewerSpan
from cuelens.core.tracks.signals import Span

from .review_cursor import ReviewCursor
from .scene import Scene
from .selection import Selection


class TierEditor(QObject):
    """The tiers and spans that the timeline shows, the chosen span, and the tier that keys draw on.

    Each change is one step, which the review cursor passes on. A bad name raises CueLensError.
    """

    changed = Signal()  # `tiers` or `spans` has changed
    chose = Signal()  # `chosen` or `current_tier` has changed
    label_wanted = Signal()  # the user is to type the chosen span's label

    def __init__(self, selection: Selection, scene: Scene, review_cursor: ReviewCursor, parent: QObject) -> None:
        super().__init__(parent)
        self._selection, self._scene, self._review_cursor = selection, scene, review_cursor
        self.tiers: list[str] = []
        self.spans: list[ReviewerSpan] = []  # in order of start
        self.absent: Counter[str] = Counter()  # by tier, the spans whose pictures the clip no longer has
        self.clip = 0  # the row of the clip that they are in
        self._chosen_id, self._tier = "", ""
        self._read_for: object = None
        for signal in (selection.selected, selection.updated, selection.listed):
            signal.connect(self._read)
        selection.selected.connect(lambda: self.choose(None))

    @property
    def chosen(self) -> ReviewerSpan | None:
        """The span that keys act on."""
        return next((span for span in self.spans if span.id == self._chosen_id), None) if self._chosen_id else None

    @property
    def current_tier(self) -> str:
        """The tier that keys draw on: the one that was used last, or else the first. It is "" if there is none."""
        return self._tier if self._tier in self.tiers else next(iter(self.tiers), "")

    def choose(self, span: ReviewerSpan | None, tier: str = "") -> None:
        """Chooses a span and its tier. With None it chooses no span, and `tier` if that is given."""
        choice = (span.id, span.tier) if span else ("", tier or self._tier)
        if choice != (self._chosen_id, self._tier):
            self._chosen_id, self._tier = choice
            self.chose.emit()

    def neighbour(self, direction: int, seconds: float) -> ReviewerSpan | None:
        """Returns the span after (1) or before (-1) the chosen one, or else the nearest that way from a time."""
        if not self.spans:
            return None
        if chosen := self.chosen:
            return self.spans[(self.spans.index(chosen) + direction) % len(self.spans)]
        in_order = self.spans[::direction]
        onward = (span for span in in_order if (span.end >= seconds if direction > 0 else span.start <= seconds))
        return next(onward, in_order[0])

    def labels_on(self, tier: str) -> list[str]:
        """Returns the labels that a tier has in any clip, the most used first."""
        with self._selection.study.reading():
            return tiers.labels_on(self._selection.study.db, tier)

    def span_count(self, tier: str) -> int:
        """Returns how many spans a tier has in all clips."""
        with self._selection.study.reading():
            return len(tiers.edits_on(self._selection.study.db, tier))

    def add_tier(self, name: str) -> None:
        self._store(spans.add_tier(self._selection.study.db, name))
        self.choose(None, spans.tier_name(name))

    def rename_tier(self, old: str, new: str) -> None:
        self._store(*spans.rename_tier(self._selection.study.db, old, new))
        self.choose(None, spans.tier_name(new))

    def delete_tier(self, name: str) -> None:
        self._store(*spans.delete_tier(self._selection.study.db, name))

    def draw(self, tier: str, start: float, end: float) -> None:
        """Adds a span without a label, chooses it, and asks for its label."""
        made = spans.additions(self._selection.study.db, {self.clip: [Span(tier, start, end, "")]}, self._scene.view)
        self._store(*made)
        if drawn := next((span for span in self.spans if span.id == made[-1].name), None):
            self.ask_label(drawn)

    def ask_label(self, span: ReviewerSpan) -> None:
        self.choose(span)
        self.label_wanted.emit()

    def revise(self, span: ReviewerSpan, **parts: Any) -> None:
        """Gives a span another `tier`, `start`, `end` or `label`. It may be in a clip that the window has left."""
        with self._selection.study.reading():
            db = self._selection.study.db
            current = tiers.current(db, span)
            made = spans.revision(db, current, replace(current, **parts)) if current else []
        self._store(*made)

    def delete(self, span: ReviewerSpan) -> None:
        self._store(spans.deletion(span.id))

    def _store(self, *made: Change) -> None:
        if made:
            self._review_cursor.edited.emit(made)

    def _read(self) -> None:
        """Reads the study again, if it has changed or another clip is shown."""
        selection = self._selection
        study, clip = selection.study, selection.case.clip.row if selection.case.clip else 0
        if (read_for := (study.catalog, clip, selection.only_author)) == self._read_for:
            return
        self._read_for = read_for
        with study.reading():
            names = list(dict.fromkeys(tiers.names(study.db).values())) if clip else []
            found = tiers.spans_of(study.db, clip, with_absent=True) if names else []
        found = [span for span in found if selection.only_author in (None, span.author)]
        present = [span for span in found if not span.is_absent]
        absent = Counter(span.tier for span in found if span.is_absent)
        has_changed = (names, present, absent) != (self.tiers, self.spans, self.absent)
        self.clip, self.tiers, self.spans, self.absent = clip, names, present, absent
        if has_changed:
            self.changed.emit()


def moved_to(span: Span, start: float, duration: float) -> tuple[float, float]:
    """Returns a span's times once it starts at `start`, or as near as it can without leaving the clip any further."""
    length = span.end - span.start
    start = min(max(start, min(span.start, 0.0)), max(span.end, duration) - length)
    return start, start + length
