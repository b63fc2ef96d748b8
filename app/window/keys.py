"""Which keys go to the control that has the focus, and not to the window's actions."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QTextBrowser, QWidget

from cuelens.widgets.question_list import QuestionList

_OWN_KEYS: dict[type[QWidget], tuple[Qt.Key, ...]] = {
    QComboBox: (Qt.Key.Key_Up, Qt.Key.Key_Down),
    QAbstractSpinBox: (Qt.Key.Key_Up, Qt.Key.Key_Down),
    QAbstractButton: (Qt.Key.Key_Space,),
}
# These review only from the list or a reply's text. Elsewhere they work a control, or move between controls.
_LIST_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Delete)
_AT_REST = (QuestionList, QTextBrowser)


def is_the_controls(key: int, page: str) -> bool:
    focus = QApplication.focusWidget()
    needed = any(isinstance(focus, kind) and key in keys for kind, keys in _OWN_KEYS.items())
    needed |= key in _LIST_KEYS and page == "review" and not isinstance(focus, _AT_REST)
    return needed or QApplication.activePopupWidget() is not None
