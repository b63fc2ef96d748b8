"""Makes the buttons, choices and forms of dialogs. Each takes the words for its tooltip and for a screen reader."""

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
    """Returns a button with the tooltip `about`. Only one with the style "primary" answers to Return."""
    button = QPushButton(text, autoDefault=False, default=style == "primary")
    button.setObjectName(style)
    button.setToolTip(plain_tooltip(about))
    return button


def close_button(style: str = "") -> QPushButton:
    return push_button("Close", "Close this dialog (Esc)", style)


def cancel_button() -> QPushButton:
    return push_button("Cancel", "Close this dialog, and change nothing (Esc)")


def check_box(text: str, about: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tooltip(about))
    return box


class Dropdown(QComboBox):
    """A combo box that a long entry does not widen. It is shortened in the middle, and whole in the open list."""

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
    """A form layout whose fields each get a label, a tooltip and a name for screen readers."""

    def add(self, words: str, field: QWidget, about: str, whole: QLayout | None = None, at: int = -1) -> None:
        """Adds a row. `words` are its label, with the mnemonic. `whole` is a layout of the field and its neighbours."""
        title = label(words)
        title.setBuddy(field)
        described(field, field.accessibleName() or words.replace("&", ""), about)
        self.insertRow(at, title, field if whole is None else whole)
