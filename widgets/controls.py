"""Buttons, choices and forms. Each is made with the words that a tooltip and a screen reader give."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLayout,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QWidget,
)

from cuelens.viewers.common.basic_widgets import described, label, plain_tooltip

_WIDEST_LIST = 900


def push_button(text: str, about: str, style: str = "") -> QPushButton:
    """Only the "primary" one answers to Return."""
    made = QPushButton(text, autoDefault=False, default=style == "primary")
    made.setObjectName(style)
    made.setToolTip(plain_tooltip(about))
    return made


def close_button(style: str = "") -> QPushButton:
    return push_button("Close", "Close this dialog (Esc)", style)


def cancel_button() -> QPushButton:
    return push_button("Cancel", "Close this dialog, and change nothing (Esc)")


def check_box(text: str, about: str) -> QCheckBox:
    made = QCheckBox(text)
    made.setToolTip(plain_tooltip(about))
    return made


class Dropdown(QComboBox):
    """A long entry does not widen its dialog. It is shortened in the middle, and whole in the open list."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addItems(list(entries))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, _WIDEST_LIST))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        room = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideMiddle, room)
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


class Form(QFormLayout):
    def add(self, words: str, field: QWidget, about: str, whole: QLayout | None = None, at: int = -1) -> None:
        """`words` have the mnemonic, and name the field. `whole` holds the field and others."""
        title = label(words)
        title.setBuddy(field)
        described(field, field.accessibleName() or words.replace("&", ""), about)
        self.insertRow(at, title, field if whole is None else whole)
