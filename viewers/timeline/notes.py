"""The lane of notes that point at a moment or a span."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from cuelens.core.review.notes import Note
from cuelens.viewers.common import theme

from .axis import TimeAxis
from .lane import Lane, PointerTarget, draw_block, draw_words, span_box

_CLICK_PIXELS = 5


class NotesLane(Lane):
    title = "Notes"
    height = 14

    def __init__(self, notes: list[Note], opened: Callable[[Note], None]) -> None:
        self._notes = sorted(((note.span, note) for note in notes if note.span), key=lambda pair: pair[0])
        self._opened = opened

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        """A note's words run on to the next note, however short its span."""
        ends = [axis.x(span[0]) for span, _ in self._notes[1:]] + [box.right()]
        for (span, note), end in zip(self._notes, ends, strict=True):
            bar = span_box(axis, *span, box.top(), box.height() - 1)
            draw_block(
                painter, bar, theme.colour("warning", alpha=90 if bar.width() > 5 else 255), theme.colour("text"), ""
            )
            bar.setRight(end)
            draw_words(painter, bar, theme.colour("text"), note.text)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        for span, note in reversed(self._notes):
            if axis.x(span[0]) - _CLICK_PIXELS <= point.x() <= axis.x(span[1]) + _CLICK_PIXELS:
                return PointerTarget(f"{note.author}, {note.when}:\n{note.text}", partial(self._opened, note))
        return None
