"""Lays out and draws labelled spans, in as many rows as their overlaps need. The lanes of spans and tiers share it."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from cuelens.core.review.notes import span_words
from cuelens.core.tracks.signals import Span
from cuelens.viewers.common import theme

from .axis import TimeAxis
from .lane import draw_block, draw_words, span_box

S = TypeVar("S", bound=Span)

REACH = 4  # pixels beside a span at which the pointer is still on it
_ROW_HEIGHT = 16
_MOST_HEIGHT = 4 * _ROW_HEIGHT  # more rows than fit in this get thinner
_MOST_ROWS = 16  # beyond these, spans lie over each other
_LEAST_BLOCK = 5  # pixels; a narrower span is drawn as a tick
_LEAST_WORDS = 22  # pixels that a label needs across
_LEAST_WORDS_HEIGHT = 9
_MOST_IN_TOOLTIP = 6


class SpanRows(Generic[S]):
    """Some spans, each in the first row that has room for it."""

    def __init__(self, spans: Sequence[S]) -> None:
        self.spans = sorted(spans, key=lambda span: (span.start, -span.end))
        self._starts = np.array([span.start for span in self.spans], float)
        self._ends = np.array([span.end for span in self.spans], float)
        self._rows = np.zeros(len(self.spans), int)
        self._next_starts = np.full(len(self.spans), np.inf)  # of the span that follows each in its row
        last_in_row: list[int] = []
        for number, span in enumerate(self.spans):
            free = (row for row, last in enumerate(last_in_row) if _comes_before(self.spans[last], span))
            row = next(free, len(last_in_row) if len(last_in_row) < _MOST_ROWS else number % _MOST_ROWS)
            if row < len(last_in_row):
                self._next_starts[last_in_row[row]] = span.start
            last_in_row[row : row + 1] = [number]
            self._rows[number] = row
        self._row_count = max(len(last_in_row), 1)
        self.height = min(self._row_count * _ROW_HEIGHT, _MOST_HEIGHT)

    def bar_of(self, span: S, box: QRectF, axis: TimeAxis) -> QRectF:
        return self._bar(self.spans.index(span), box, axis)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis, fill: QColor, without: S | None = None) -> None:
        """Draws the spans in view. A label that is too long for its span runs on, up to the next span in its row."""
        lefts, rights, next_lefts = (
            axis.left + (times - axis.start) * axis.scale for times in (self._starts, self._ends, self._next_starts)
        )
        is_drawn = (rights >= axis.left - REACH) & (lefts <= axis.right)
        if without is not None:
            is_drawn[self.spans.index(without)] = False
        is_block = rights - lefts >= _LEAST_BLOCK
        for number in np.flatnonzero(is_drawn & is_block).tolist():
            draw_block(painter, self._bar(number, box, axis), fill, QColor(), "")
        # Thousands of short spans may share a pixel, so one tick stands for all that do.
        ticks = np.flatnonzero(is_drawn & ~is_block)
        ticks = ticks[np.unique((lefts[ticks] // 2) * _MOST_ROWS + self._rows[ticks], return_index=True)[1]]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(fill.rgb()))
        painter.drawRects([self._bar(number, box, axis) for number in ticks.tolist()])
        if box.height() / self._row_count < _LEAST_WORDS_HEIGHT:
            return
        text_rights = np.minimum(next_lefts, axis.right)
        for number in np.flatnonzero(is_drawn & (text_rights - lefts >= _LEAST_WORDS)).tolist():
            room = self._bar(number, box, axis)
            room.setRight(float(text_rights[number]))
            draw_words(painter, room, theme.colour("text"), self.spans[number].label)

    def at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> list[S]:
        """Returns the spans in the pointer's row that it is on, or else the nearest that it is beside."""
        row = min(int((point.y() - box.top()) / box.height() * self._row_count), self._row_count - 1)
        seconds = axis.time(point.x())
        pixels_off = np.maximum(self._starts - seconds, seconds - self._ends) * axis.scale
        near = np.flatnonzero((pixels_off <= REACH) & (self._rows == row))
        inside = near[pixels_off[near] <= 0]
        found = inside if len(inside) else near[np.argsort(pixels_off[near])[:1]]
        return [self.spans[number] for number in found[:_MOST_IN_TOOLTIP].tolist()]

    def _bar(self, number: int, box: QRectF, axis: TimeAxis) -> QRectF:
        span, height = self.spans[number], box.height() / self._row_count
        return span_box(axis, span.start, span.end, box.top() + int(self._rows[number]) * height, height - 1)


def span_tooltip(span: Span) -> str:
    return f"{span_words((span.start, span.end))}\n{span.label}".strip()


def _comes_before(earlier: Span, later: Span) -> bool:
    """Returns whether two spans can share a row. They may touch, but a moment may not hide under another's start."""
    return earlier.end <= later.start + 1e-6 and earlier.start < later.start
