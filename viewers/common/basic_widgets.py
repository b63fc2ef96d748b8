"""Makes the labels, buttons and layouts that all panes use. Text from files is never taken as markup."""

import html
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QSizePolicy, QToolButton, QWidget

LayoutItem = QWidget | QLayout | None  # None is a stretch
W = TypeVar("W", bound=QWidget)
NO_SIZE_LIMIT = 16_777_215  # Qt's QWIDGETSIZE_MAX, which PySide lacks


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Returns a label of plain text. `style` is its name in the style sheet."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # otherwise one long word would widen the window
    return widget


def escape_markup(text: str) -> str:
    """Returns rich text that shows `text` as it is, for places such as message boxes where Qt guesses the format."""
    return f'<span style="white-space: pre-wrap">{html.escape(text)}</span>'


def escape_mnemonics(text: str) -> str:
    """Returns a menu entry that shows `text` as it is. Qt would take an & to mark the entry's key."""
    return text.replace("&", "&&")


def plain_tooltip(text: str) -> str:
    """Returns a tooltip that shows the beginning of `text` as it is."""
    return f"<qt>{escape_markup(text[:1500])}</qt>" if text else ""


def described(control: W, name: str, about: str) -> W:
    """Gives a control its name for screen readers and its tooltip, and returns it."""
    control.setAccessibleName(name)
    control.setToolTip(plain_tooltip(about))
    return control


def action_button(action: QAction, words: bool = False, pixels: int = 18) -> QToolButton:
    """Returns a button that shows an action's icon, and with `words` its text too."""
    button = QToolButton()
    button.setDefaultAction(action)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # every action has a key or a menu entry
    button.setIconSize(QSize(pixels, pixels))
    button.setAccessibleName(action.text())
    if words:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def row(*items: LayoutItem, spacing: int = 6, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    """Returns a layout with the items from left to right."""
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
    """Returns a layout with the items from top to bottom."""
    layout = row(*items, spacing=spacing, margins=margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


def layout_widget(layout: QLayout) -> QWidget:
    """Returns a widget that holds nothing but this layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def clear_layout(layout: QLayout) -> None:
    """Empties a layout, and deletes its widgets."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


class ElidedLabel(QLabel):
    """A label of one line that is shortened with … when there is no room. Its tooltip has the whole text."""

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
