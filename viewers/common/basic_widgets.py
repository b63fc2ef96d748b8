"""Small widgets and helpers that several panes use. Text from files is never taken as markup."""

import html
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QSizePolicy, QToolButton, QWidget

LayoutItem = QWidget | QLayout | None  # None is a stretch
W = TypeVar("W", bound=QWidget)


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setObjectName(style)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(1)  # else one long word would widen the window
    return made


def escape_markup(text: str) -> str:
    return f'<span style="white-space: pre-wrap">{html.escape(text)}</span>'


def plain_tooltip(text: str) -> str:
    return f"<qt>{escape_markup(text[:1500])}</qt>" if text else ""


def described(control: W, name: str, about: str) -> W:
    """Gives it its name for screen readers, and its tooltip."""
    control.setAccessibleName(name)
    control.setToolTip(plain_tooltip(about))
    return control


def action_button(action: QAction, words: bool = False, pixels: int = 18) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # every action has a key or a menu entry
    made.setIconSize(QSize(pixels, pixels))
    made.setAccessibleName(action.text())
    if words:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def row(*items: LayoutItem, spacing: int = 6, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def column(*items: LayoutItem, spacing: int = 6, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    layout = row(*items, spacing=spacing, margins=margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def layout_widget(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def clear_layout(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


class ElidedLabel(QLabel):
    """One line that gives way when there is no room. Its tooltip has all of it."""

    def __init__(self, text: str = "", style: str = "", mode: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__()
        self._mode = mode
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName(style)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(plain_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(10, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), self._mode, self.contentsRect().width() + 1)
            painter.drawText(self.contentsRect(), self.alignment(), shown)
