"""Shows a table whose lines are statements, such as findings, as a ranked list of cards."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QToolButton, QWidget

from cuelens.core.analysis.table import Bar, ResultTable, TableLine
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import clear_layout, column, described, escape_markup, label, row

from .card_painting import bars_height, bars_in_words, paint_bars
from .card_thumbnails import MOST_THUMBNAILS, Thumbnail

_MOST_EXAMPLES = 3
_LONGEST_TEXT, _LONGEST_EXAMPLE, _LONGEST_FIGURE = 600, 240, 32  # characters
_WIDEST = 1760  # on a wider page, the eye would lose its way from a sentence to its chart
_ROOMY = 1400  # from this width on, charts and thumbnails are larger
_NARROWEST_TEXT = 430
_TOP = Qt.AlignmentFlag.AlignTop
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


def _wrappable(text: str, most: int = _LONGEST_TEXT) -> str:
    """Returns text on one line and of limited length, in which a very long word can break."""
    text = " ".join(text.split())
    text = text if len(text) <= most else f"{text[:most]}…"
    return re.sub(r"(\S{32})(?=\S)", "\\1\u200b", text)


def _with_whole_figures(figures: str) -> str:
    """Returns a line of figures that breaks between them, and not within one."""
    parts = _wrappable(figures).split(" · ")
    return " · ".join(part.replace(" ", "\u00a0") if len(part) <= _LONGEST_FIGURE else part for part in parts)


def _is_click(widget: QWidget, event: QMouseEvent) -> bool:
    return event.button() == Qt.MouseButton.LeftButton and widget.rect().contains(event.position().toPoint())


class _QuestionLink(QLabel):
    """A part of a card that opens one question: an example, or a thumbnail."""

    opened = Signal(object)  # the question's index

    def __init__(self, index: int, name: str, about: str) -> None:
        super().__init__()
        self.index = index
        self.setObjectName("link")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Left and Right reach it from its card
        described(self, name, about)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if _is_click(self, event):
            self.opened.emit(self.index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.opened.emit(self.index)
        else:
            event.ignore()


class _ExampleLink(_QuestionLink):
    """An excerpt of a question or of a reply. What it has between « and » is the hit, and is shown in bold."""

    def __init__(self, index: int, excerpt: str) -> None:
        super().__init__(index, f"Example: {excerpt[:_LONGEST_EXAMPLE]}", f"{excerpt}\n\nA click opens this question.")
        markup = escape_markup(_wrappable(excerpt, _LONGEST_EXAMPLE))
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setText(re.sub("«([^«»]*)»", rf'<b style="color: {theme.colour("text").name()}">\1</b>', markup))
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)


class _ThumbnailLink(_QuestionLink):
    """Shows the whole of a picture, on black where its shape is not the box's."""

    def __init__(self, thumbnail: Thumbnail) -> None:
        question = thumbnail.question
        super().__init__(thumbnail.question_index, f"The clip of {question.id}", f"{question.id}: {question.text}")
        self.image = thumbnail.image

    def paintEvent(self, event: QPaintEvent) -> None:
        box, outline = QRectF(self.rect()), QPainterPath()
        outline.addRoundedRect(box, 4, 4)
        picture = QRectF(QPoint(), self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        picture.moveCenter(box.center())
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipPath(outline)
            painter.fillRect(box, theme.colour("screen"))
            painter.drawImage(picture, self.image)
            if self.hasFocus() or self.underMouse():
                pen = painter.pen()
                pen.setColor(theme.colour("accent"))
                pen.setWidth(5)
                painter.strokePath(outline, pen)


class _BarChart(QWidget):
    def __init__(self, bars: Sequence[Bar]) -> None:
        super().__init__()
        self._bars = bars
        self.setFixedHeight(bars_height(bars))
        described(self, bars_in_words(bars), bars_in_words(bars))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_bars(painter, QRectF(self.rect()).adjusted(1, 0, -1, 0), self._bars)


class CardFrame(QFrame):
    """One card: its sentence, figures, notes and examples, then its thumbnails, its chart and its menu's button."""

    opened = Signal(object)  # the index of the question to start at, or None
    menu_wanted = Signal()

    def __init__(self, rank: int, line: TableLine) -> None:
        super().__init__()
        assert line.card is not None
        self.line, self.card = line, line.card
        self.setObjectName("statement")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(self.card.words)
        self.setAccessibleDescription(" ".join([self.card.figures, *self.card.notes]))
        self.words = label(_wrappable(self.card.words), "sentence", wrap=True)
        self.examples = [_ExampleLink(*example) for example in self.card.examples[:_MOST_EXAMPLES]]
        self.thumbnails: list[_ThumbnailLink] = []
        self.chart = _BarChart(self.card.bars)
        self.more = described(QToolButton(), "More", "Save, tag, sample, ask again or export its questions (M)")
        self.more.setIcon(theme.icon("dots-vertical", theme.colour("muted")))
        self.more.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.more.clicked.connect(lambda: self._ask_for_menu(None))
        self._width = 0
        self._clicked_at: QPoint | None = None  # while a right click opens the menu
        self._strip = row(spacing=4)
        number = label(str(rank), "rank")
        number.setFixedWidth(22)
        text = column(self.words, spacing=3)
        if self.card.figures:
            text.addWidget(label(_with_whole_figures(self.card.figures), "figures", wrap=True))
        for note in self.card.notes:
            text.addWidget(label(_wrappable(note), "muted", wrap=True))
        for example in self.examples:
            example.opened.connect(self.opened)
            text.addWidget(example)
        text.addStretch(1)
        layout = row(spacing=0, margins=(12, 9, 4, 9))
        layout.addWidget(number, 0, _TOP)
        layout.addLayout(text, 1)
        layout.addSpacing(16)
        layout.addLayout(self._strip)
        layout.addSpacing(16)
        layout.addWidget(self.chart, 0, _TOP)
        layout.addSpacing(6)
        layout.addWidget(self.more, 0, _TOP)
        self.setLayout(layout)

    @property
    def links(self) -> list[_QuestionLink]:
        """The parts that open one question each, in the order in which Right goes through them."""
        return [*self.examples, *(thumbnail for thumbnail in self.thumbnails if not thumbnail.isHidden())]

    def show_thumbnails(self, thumbnails: Sequence[Thumbnail]) -> None:
        shown = [(link.index, link.image.cacheKey()) for link in self.thumbnails]
        if shown == [(thumbnail.question_index, thumbnail.image.cacheKey()) for thumbnail in thumbnails]:
            return
        if self.window().focusWidget() in self.thumbnails:
            self.setFocus()
        clear_layout(self._strip)
        self.thumbnails = [_ThumbnailLink(thumbnail) for thumbnail in thumbnails]
        for link in self.thumbnails:
            link.opened.connect(self.opened)
            self._strip.addWidget(link, 0, _TOP)
        self.fit(self._width)

    def fit(self, width: int) -> None:
        """Sizes the chart for a card of this width, and shows as many thumbnails as leave the text its room."""
        self._width = width
        size, chart_width = (QSize(144, 81), 280) if width >= _ROOMY else (QSize(112, 63), min(220, width // 4))
        self.chart.setFixedWidth(chart_width if self.card.bars else 0)
        fitting = min(MOST_THUMBNAILS, (width - 110 - chart_width - _NARROWEST_TEXT) // (size.width() + 4))
        for place, link in enumerate(self.thumbnails):
            link.setFixedSize(size)
            link.setVisible(place < fitting)

    def menu_place(self, size: QSize) -> QPoint:
        """Returns where on the screen to open the card's menu: at a right click, or else under its button."""
        return self._clicked_at or self.more.mapToGlobal(self.more.rect().bottomRight() - QPoint(size.width(), 0))

    def _ask_for_menu(self, clicked_at: QPoint | None) -> None:
        self.setFocus()  # the menu acts on the card that has the focus
        self._clicked_at = clicked_at
        self.menu_wanted.emit()
        self._clicked_at = None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._ask_for_menu(event.globalPos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.setAccepted(event.button() == Qt.MouseButton.LeftButton)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if _is_click(self, event):
            self.opened.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.opened.emit(None)
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            stops: list[QWidget] = [self, *self.links]
            here = next((place for place, stop in enumerate(stops) if stop.hasFocus()), 0)
            stops[(here + (1 if event.key() == Qt.Key.Key_Right else -1)) % len(stops)].setFocus()
        else:
            event.ignore()


class CardList(QWidget):
    """Holds a table's cards, in the table's order. Tab stops at only one of them, the one that last had the focus."""

    opened = Signal(object, object)  # a line, and the index of the question to start at or None
    menu_wanted = Signal()

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.frames = [CardFrame(rank, line) for rank, line in enumerate(table.lines, 1)]
        for frame in self.frames:
            frame.opened.connect(lambda first, line=frame.line: self.opened.emit(line, first))
            frame.menu_wanted.connect(self.menu_wanted)
            frame.installEventFilter(self)
        self.setLayout(column(*self.frames, spacing=6, margins=(0, 4, 0, 6)))
        self.setAccessibleName(table.title)
        self.current = self.frames[0]
        self._make_current(self.current)

    def fit(self, width: int) -> None:
        self.setMaximumWidth(_WIDEST)
        for frame in self.frames:
            frame.fit(min(width, _WIDEST))

    def continue_from(self, old: "CardList", had_focus: QWidget | None) -> None:
        """Takes over the cursor and the focus of the list that this one updates. They follow a card that has moved."""
        was = old.current.card
        same = (frame for frame in self.frames if frame.card.words == was.words)
        alike = (frame for frame in self.frames if was.query and frame.card.query == was.query)
        in_its_place = self.frames[min(old.frames.index(old.current), len(self.frames) - 1)]
        self._make_current(next(same, None) or next(alike, in_its_place))
        if had_focus and old.isAncestorOf(had_focus):
            self.current.setFocus()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.gotFocus() and isinstance(watched, CardFrame):
            self._make_current(watched)
        return False

    def _make_current(self, current: CardFrame) -> None:
        self.current = current
        for frame in self.frames:
            frame.setFocusPolicy(Qt.FocusPolicy.StrongFocus if frame is current else Qt.FocusPolicy.ClickFocus)


def frame_holding(widget: QWidget | None) -> CardFrame | None:
    """Returns the card that a widget is, or is a part of."""
    while widget is not None and not isinstance(widget, CardFrame):
        widget = widget.parentWidget()
    return widget
