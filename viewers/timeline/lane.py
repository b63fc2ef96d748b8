"""The timeline's lanes. Each draws itself, and says what is under the pointer."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from cuelens.core.media.audio import PEAKS_PER_SECOND
from cuelens.core.records import TrackFile, Turn
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import format_time
from cuelens.viewers.common import theme

from .axis import TimeAxis

_MOST_QUESTION_ROWS = 3
_QUESTION_LINE, _SLIM_LINE = 14, 5
_SEEN_PIXELS = 6


class PointerTarget(NamedTuple):
    words: str
    click: Callable[[], None] | None = None  # None leaves the click to move the playhead
    slides: TrackFile | None = None  # what a drag from here slides; with None it moves the playhead
    other_end: float | None = None  # set at one end of the question's interval, which a drag from here moves
    turn: tuple[Turn, TrackFile] | None = None
    is_end: bool | None = None  # set at an edge of that turn, which a drag from here moves


class Lane:
    title = ""
    about = ""  # the tooltip of its title, if there is more to say
    files: Sequence[TrackFile] = ()  # the tracks that it shows
    height = 16
    extra = 0  # what it takes of spare height before any is shared, if there is that much
    stretch = 0  # its share of spare height
    swatch: QColor | None = None
    has_menu = False  # under its title

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        raise NotImplementedError

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return None


def draw_block(painter: QPainter, box: QRectF, fill: QColor, ink: QColor, text: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 3, 3)
    draw_words(painter, box, ink, text)


def draw_words(painter: QPainter, box: QRectF, ink: QColor, text: str) -> None:
    inside = box.intersected(painter.clipBoundingRect()).adjusted(5, -2, -3, 2)
    if text and inside.width() > 14:
        painter.setPen(ink)
        shown = painter.fontMetrics().elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideRight, int(inside.width())
        )
        painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter, shown)


def span_box(axis: TimeAxis, start: float, end: float, top: float, height: float) -> QRectF:
    return QRectF(axis.x(start), top, max(3.0, (end - start) * axis.scale - 1), height)


class RulerLane(Lane):
    height = 15

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        ticks, step = axis.ticks()
        painter.setPen(theme.colour("muted"))
        painter.setFont(theme.font(10))
        for seconds in ticks:
            x = round(axis.x(seconds)) + 0.5
            painter.drawLine(QLineF(x, box.bottom() - 6, x, box.bottom()))
            words = format_time(seconds, 0 if step >= 1 else 1 if step >= 0.1 else 2)
            if x + 4 + painter.fontMetrics().horizontalAdvance(words) < box.right():
                painter.drawText(QPointF(x + 4, box.bottom() - 3), words)


class QuestionsLane(Lane):
    """Where height is short, only the current question's line has words, and the others are slim."""

    title = "Questions"

    def __init__(
        self, questions: list[StoredQuestion], current: int, duration: float, go: Callable[[int], None]
    ) -> None:
        self._current = current
        self._go = go
        self._duration = duration
        self._bars = self._arrange(questions, duration)
        self._lines = max((line for line, *_ in self._bars), default=0) + 1
        self.height = _QUESTION_LINE + _SLIM_LINE * (self._lines - 1)
        self.extra = _QUESTION_LINE * self._lines - self.height

    @staticmethod
    def _arrange(questions: list[StoredQuestion], duration: float) -> list[tuple[int, float, float, StoredQuestion]]:
        """Each on the first line with room. Those about the whole clip share the last line, side by side."""
        spans = [(stored.question.interval(duration) or (0.0, duration), stored) for stored in questions]
        whole = [stored for span, stored in spans if span == (0.0, duration)]
        ends: list[float] = []
        bars = []
        for (start, end), stored in sorted(
            (pair for pair in spans if pair[0] != (0.0, duration)), key=lambda pair: pair[0]
        ):
            line = next((at for at, last in enumerate(ends) if last <= start), len(ends))
            if line >= _MOST_QUESTION_ROWS:
                line = ends.index(min(ends))
            ends[line : line + 1] = [end]
            bars.append((line, start, end, stored))
        share = duration / max(len(whole), 1)
        return bars + [(len(ends), at * share, (at + 1) * share, stored) for at, stored in enumerate(whole)]

    def _boxes(self, box: QRectF, axis: TimeAxis) -> list[tuple[QRectF, StoredQuestion]]:
        """The current question comes last, on top."""
        bars = sorted(self._bars, key=lambda bar: bar[3].row == self._current)
        others = (box.height() - _QUESTION_LINE) / max(self._lines - 1, 1)
        heights = [_QUESTION_LINE if bars and line == bars[-1][0] else others for line in range(self._lines)]
        return [
            (span_box(axis, start, end, box.top() + sum(heights[:line]), heights[line] - 1), stored)
            for line, start, end, stored in bars
        ]

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for bar, stored in self._boxes(box, axis):
            is_slim = bar.height() <= _SLIM_LINE
            fill, ink = (
                ("accent", "on_accent") if stored.row == self._current else ("handle" if is_slim else "bar", "text")
            )
            question, words = stored.question, ""
            if question.interval(self._duration) is None:
                words = "Whole clip: " if question.start is None and question.end is None else "After the clip's end: "
            painter.fillRect(
                QRectF(bar.left() - 1, bar.top(), 2, bar.height()), theme.colour("panel")
            )  # bars may overlap
            draw_block(painter, bar, theme.colour(fill), theme.colour(ink), "" if is_slim else words + question.text)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        for bar, stored in self._boxes(box, axis)[-1:]:
            span = stored.question.interval(self._duration)
            if (
                stored.row == self._current
                and span
                and span != (0.0, self._duration)
                and bar.top() <= point.y() <= bar.bottom()
            ):
                near, other = sorted(span, key=lambda end: abs(axis.x(end) - point.x()))
                if abs(axis.x(near) - point.x()) <= _SEEN_PIXELS:
                    return PointerTarget("Drag to move this end of the interval", other_end=other)
        under = [stored for bar, stored in self._boxes(box, axis) if bar.adjusted(-1, 0, 1, 1).contains(point)]
        return PointerTarget(under[-1].question.text, partial(self._go, under[-1].row)) if under else None


class SeenFramesLane(Lane):
    """The frames that one run was given."""

    height = 12

    def __init__(
        self, name: str, colour: QColor, frames: dict[int, float], note: str, show: Callable[[float], None]
    ) -> None:
        self.title, self.swatch = name, colour
        self.about = f"The frames that {name} saw"
        self.frames = frames  # each one's clip time
        self._note = note
        self.show = show
        self._is_reconstructed = False

    def reconstruct(self, rule: str) -> None:
        """Says everywhere that these frames are worked out, and draws them hollow."""
        self._is_reconstructed = True
        self.about = f"The frames that {self.title} saw, reconstructed: {rule}"
        self.title = f"Reconstructed: {self.title}"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        painter.setPen(theme.colour("muted"))
        painter.setFont(theme.font(10))
        marks = sorted(min(max(axis.x(seconds), box.left()), box.right()) for seconds in self.frames.values())
        left, right = max(pairwise([box.left(), *marks, box.right()]), key=lambda gap: gap[1] - gap[0])
        widest_gap = QRectF(left + 6, box.top() - 2, max(right - left - 10, 0), box.height() + 4)
        note = painter.fontMetrics().elidedText(self._note, Qt.TextElideMode.ElideRight, int(widest_gap.width()))
        painter.drawText(widest_gap, Qt.AlignmentFlag.AlignVCenter, note)
        ink = self.swatch or QColor()
        painter.setPen(QPen(ink, 1) if self._is_reconstructed else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(theme.colour("panel") if self._is_reconstructed else ink)
        for seconds in self.frames.values():
            painter.drawRoundedRect(QRectF(axis.x(seconds) - 2, box.top() + 1, 4, box.height() - 2), 1.5, 1.5)

    def frame_near(self, point: QPointF, axis: TimeAxis) -> int | None:
        frame = min(self.frames, key=lambda number: abs(axis.x(self.frames[number]) - point.x()), default=None)
        return None if frame is None or abs(axis.x(self.frames[frame]) - point.x()) > _SEEN_PIXELS else frame

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        if (frame := self.frame_near(point, axis)) is None:
            return None
        return PointerTarget(
            f"{self.title} saw frame {frame}, at {format_time(self.frames[frame])}",
            partial(self.show, self.frames[frame]),
        )


class WaveformLane(Lane):
    title = "Sound"
    height = 18
    stretch = 1

    def __init__(self, peaks: NDArray[np.float32] | None) -> None:
        self._peaks = peaks
        # Not the very loudest, or one click would flatten all the speech.
        self._full = max(float(np.percentile(peaks, 99.5)), 0.005) if peaks is not None else 1.0

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        if self._peaks is None:
            return
        columns = np.arange(int(box.left()), int(box.right()) + 1)
        edges = ((axis.start + (columns - axis.left) / axis.scale) * PEAKS_PER_SECOND).astype(int)
        edges = np.clip(edges, 0, len(self._peaks) - 1)
        loudest = np.maximum.reduceat(self._peaks[: edges[-1] + 1], edges[:-1])
        heights = np.maximum(np.minimum(loudest / self._full, 1) * box.height() / 2, 0.5)
        middle = box.center().y()
        painter.setPen(QPen(theme.colour("muted", alpha=200), 1, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
        painter.drawLines(
            [
                QLineF(x + 0.5, middle - h, x + 0.5, middle + h)
                for x, h in zip(columns.tolist(), heights.tolist(), strict=False)
            ]
        )
