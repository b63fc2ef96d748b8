"""Works reviewers' spans from the keyboard, and lets the user type a span's label in its place on the timeline."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from cuelens.core.study.tiers import ReviewerSpan
from cuelens.viewers.common.basic_widgets import described
from cuelens.viewers.state.tier_editor import moved_to

from .lane import LaneContext
from .lanes.tiers import ask_for_tier, draw_marked_span

_LEAST_LABEL_WIDTH, _LABEL_HEIGHT = 200, 22
_PASSING_FOCUS = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
_RETURN_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class SpanKeys(QObject):
    """Carries out the keys for spans.

    Choosing a span gives the timeline the keyboard's focus, so that Return, Del and Tab act on the span, and not on the
    question. Esc or another question gives the focus back.
    """

    def __init__(self, context: LaneContext, timeline: QWidget, reveal: Callable[[ReviewerSpan], QRectF]) -> None:
        """`reveal` brings a span into view, and returns its place on the timeline."""
        super().__init__(timeline)
        self._context, self._timeline, self._reveal = context, timeline, reveal
        self._editor, self._clock = context.tiers, context.player.clock
        self._focus_before: QWidget | None = None
        self._label_field: LabelField | None = None
        timeline.installEventFilter(self)
        self._editor.chose.connect(self._take_focus)
        self._editor.label_wanted.connect(self._type_label)
        context.selection.selected.connect(self._give_focus_back)

    def draw(self) -> None:
        """Marks a span's start at the playhead, or else ends the span there. A marked span is drawn as it is."""
        cursor, now = self._context.review_cursor, self._clock.time
        if cursor.span is None:
            cursor.mark((now, now))
            return
        if cursor.span[0] == cursor.span[1]:
            cursor.mark((cursor.span[0], now))
        self._context.player.pause()
        if self._editor.tiers or ask_for_tier(self._editor, self._timeline):
            draw_marked_span(self._context, self._editor.current_tier)

    def step(self, direction: int) -> None:
        """Chooses the next (1) or the previous (-1) span, and goes to its start."""
        if span := self._editor.neighbour(direction, self._clock.time):
            self._editor.choose(span)
            self._context.player.stop_at(span.start)
            self._reveal(span)

    def set_edge(self, is_end: bool) -> None:
        """Moves the chosen span's start or end to the playhead. Past its other end, the two change places."""
        if span := self._editor.chosen:
            start, end = sorted((span.start if is_end else span.end, self._clock.time))
            self._editor.revise(span, start=start, end=end)

    def move_to_playhead(self) -> None:
        if span := self._editor.chosen:
            self._move(span, self._clock.time)

    def nudge(self, frames: int) -> None:
        """Moves the chosen span by this many frames of the video."""
        if span := self._editor.chosen:
            self._move(span, span.start + frames * self._context.scene.frame_seconds)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING_FOCUS:
            if self._label_field is None:
                self._editor.choose(None)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._timeline.hasFocus():
            return self._press(event.key())
        return False

    def _press(self, key: int) -> bool:
        span = self._editor.chosen
        if key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and self._editor.spans:
            self.step(1 if key == Qt.Key.Key_Tab else -1)
        elif key in _RETURN_KEYS and span:
            self._editor.ask_label(span)
        elif key == Qt.Key.Key_Delete and span:
            self._editor.delete(span)  # the focus stays, so that a second press cannot drop the question
        else:
            return False
        return True

    def _move(self, span: ReviewerSpan, start: float) -> None:
        start, end = moved_to(span, start, self._clock.duration)
        self._editor.revise(span, start=start, end=end)
        self._context.player.stop_at(start)

    def _take_focus(self) -> None:
        focus = self._timeline.window().focusWidget()
        if self._editor.chosen and focus is not self._timeline:
            if focus is not self._label_field:
                self._focus_before = focus
            self._timeline.setFocus()

    def _give_focus_back(self) -> None:
        if self._label_field:
            self._label_field.finish(keep=True)
        if self._timeline.window().focusWidget() is self._timeline and self._focus_before:
            self._focus_before.setFocus()

    def _type_label(self) -> None:
        if self._label_field or (span := self._editor.chosen) is None:
            return
        place, timeline = self._reveal(span), self._timeline
        width = min(max(round(place.width()), _LEAST_LABEL_WIDTH), timeline.width())
        left = min(round(place.left()), timeline.width() - width)
        top = min(round(place.center().y()) - _LABEL_HEIGHT // 2, timeline.height() - _LABEL_HEIGHT)
        self._label_field = field = LabelField(span.label, self._editor.labels_on(span.tier), timeline)
        field.finished.connect(lambda label: self._finish_label(span, label))
        field.setGeometry(QRect(left, top, width, _LABEL_HEIGHT))
        field.show()
        field.setFocus()

    def _finish_label(self, span: ReviewerSpan, label: str | None) -> None:
        field, self._label_field = self._label_field, None
        assert field is not None
        if self._timeline.window().focusWidget() is field:
            self._timeline.setFocus()
        elif self._timeline.window().focusWidget() is not self._timeline:
            self._editor.choose(None)
        field.hide()
        field.deleteLater()
        if label is not None:
            self._editor.revise(span, label=label)


class LabelField(QLineEdit):
    """Takes one label. Return, or leaving the field, keeps what was typed, and Esc does not."""

    finished = Signal(object)  # the label, or None to leave it as it was

    def __init__(self, label: str, known: list[str], parent: QWidget) -> None:
        super().__init__(label, parent, placeholderText="Label")
        described(self, "The span's label", "Return keeps it, and Esc leaves it as it was")
        self.setStyleSheet("padding: 0 3px; font-size: 12px")
        completer = QCompleter(known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setCompleter(completer)
        self.selectAll()
        self._is_open = True

    def finish(self, keep: bool) -> None:
        if self._is_open:
            self._is_open = False
            self.finished.emit(self.text() if keep else None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Escape, *_RETURN_KEYS):
            if event.type() == QEvent.Type.KeyPress:
                if popup := self.completer().popup():
                    popup.hide()
                self.finish(keep=event.key() != Qt.Key.Key_Escape)
            event.accept()
            return True
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in _PASSING_FOCUS:
            self.finish(keep=True)
