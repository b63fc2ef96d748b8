"""The lane of the clip's questions, and the lane of the notes that point at a moment or a span."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from cuelens.core.review.notes import Note
from cuelens.core.study.questions import StoredQuestion
from cuelens.viewers.common import theme
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.drags import MarkSpan
from cuelens.viewers.timeline.lane import Lane, LaneContext, PointerTarget, draw_block, draw_words, span_box

_MOST_LINES = 3  # for the questions that have an interval
_LINE_HEIGHT, _SLIM_HEIGHT = 14, 5
_END_PIXELS, _NOTE_PIXELS = 6, 5  # how near the pointer must be to an interval's end, and to a note


class _QuestionBar(NamedTuple):
    line: int
    start: float
    end: float
    stored: StoredQuestion


class QuestionsLane(Lane):
    """Shows the interval of each question about the clip. A click goes to one, and a drag moves the current one's ends.

    Where height is short, only the current question's line has words, and the others are slim.
    """

    title = "Questions"

    def __init__(self, context: LaneContext) -> None:
        case = context.selection.case
        self._context, self._current, self._duration = context, case.row, context.scene.duration
        # The current question comes last, so that it is drawn on top.
        self._bars = sorted(_arrange(case.neighbours, self._duration), key=lambda bar: bar.stored.row == case.row)
        self._lines = max((bar.line for bar in self._bars), default=0) + 1
        self.height = _LINE_HEIGHT + _SLIM_HEIGHT * (self._lines - 1)
        self.extra = _LINE_HEIGHT * self._lines - self.height

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for bar, stored in self._boxes(box, axis):
            is_slim = bar.height() <= _SLIM_HEIGHT
            fill, ink = "handle" if is_slim else "bar", "text"
            if stored.row == self._current:
                fill, ink = "accent", "on_accent"
            question, prefix = stored.question, ""
            if question.interval(self._duration) is None:
                prefix = "Whole clip: " if question.start is None and question.end is None else "After the clip's end: "
            divider = QRectF(bar.left() - 1, bar.top(), 2, bar.height())  # bars may overlap
            painter.fillRect(divider, theme.colour("panel"))
            draw_block(painter, bar, theme.colour(fill), theme.colour(ink), "" if is_slim else prefix + question.text)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        boxes, context = self._boxes(box, axis), self._context
        top_bar, top_question = boxes[-1]
        interval = top_question.question.interval(self._duration)
        is_on_current = top_question.row == self._current and top_bar.top() <= point.y() <= top_bar.bottom()
        if is_on_current and interval and interval != (0.0, self._duration):
            near_end, far_end = sorted(interval, key=lambda end: abs(axis.x(end) - point.x()))
            if abs(axis.x(near_end) - point.x()) <= _END_PIXELS:
                drag = MoveIntervalEnd(context.player, context.review_cursor, far_end)
                return PointerTarget("Drag to move this end of the interval", drag=drag)
        for bar, stored in reversed(boxes):
            if bar.adjusted(-1, 0, 1, 1).contains(point):
                return PointerTarget(stored.question.text, partial(context.selection.select, stored.row))
        return None

    def _boxes(self, box: QRectF, axis: TimeAxis) -> list[tuple[QRectF, StoredQuestion]]:
        other_height = (box.height() - _LINE_HEIGHT) / max(self._lines - 1, 1)
        heights = [_LINE_HEIGHT if line == self._bars[-1].line else other_height for line in range(self._lines)]
        return [
            (span_box(axis, start, end, box.top() + sum(heights[:line]), heights[line] - 1), stored)
            for line, start, end, stored in self._bars
        ]


class MoveIntervalEnd(MarkSpan):
    """Moves one end of the current question's interval, and makes the marked span its interval on release."""

    def press(self, x: float, axis: TimeAxis) -> None:
        """Nothing is marked until the pointer moves."""

    def release(self, axis: TimeAxis) -> None:
        if self._review_cursor.span:
            self._review_cursor.interval_dragged.emit()


class NotesLane(Lane):
    """Shows the timed notes on the question and its answers. A click opens one."""

    title = "Notes"
    height = 14

    def __init__(self, notes: list[Note], open_note: Callable[[Note], None]) -> None:
        self._notes = sorted(((note.span, note) for note in notes if note.span), key=lambda pair: pair[0])
        self._open_note = open_note

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        """A note's words run on to the next note, however short its span."""
        text_ends = [axis.x(span[0]) for span, _ in self._notes[1:]] + [box.right()]
        for (span, note), text_end in zip(self._notes, text_ends, strict=True):
            bar = span_box(axis, *span, box.top(), box.height() - 1)
            fill = theme.colour("warning", alpha=90 if bar.width() > 5 else 255)
            draw_block(painter, bar, fill, theme.colour("text"), "")
            bar.setRight(text_end)
            draw_words(painter, bar, theme.colour("text"), note.text)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        for (start, end), note in reversed(self._notes):
            if axis.x(start) - _NOTE_PIXELS <= point.x() <= axis.x(end) + _NOTE_PIXELS:
                return PointerTarget(f"{note.author}, {note.when}:\n{note.text}", partial(self._open_note, note))
        return None


def _arrange(questions: list[StoredQuestion], duration: float) -> list[_QuestionBar]:
    """Puts each question on the first line with room. Those about the whole clip share the last line, side by side."""
    whole_clip = (0.0, duration)
    spans = [(stored.question.interval(duration) or whole_clip, stored) for stored in questions]
    timed = sorted(((span, stored) for span, stored in spans if span != whole_clip), key=lambda pair: pair[0])
    untimed = [stored for span, stored in spans if span == whole_clip]
    line_ends: list[float] = []
    bars = []
    for (start, end), stored in timed:
        line = next((line for line, last in enumerate(line_ends) if last <= start), len(line_ends))
        if line >= _MOST_LINES:
            line = line_ends.index(min(line_ends))
        line_ends[line : line + 1] = [end]
        bars.append(_QuestionBar(line, start, end, stored))
    share = duration / max(len(untimed), 1)
    for number, stored in enumerate(untimed):
        bars.append(_QuestionBar(len(line_ends), number * share, (number + 1) * share, stored))
    return bars
