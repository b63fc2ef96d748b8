"""The banner, parts of dialogs, and the dialog shown during long work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from PySide6.QtGui import QShortcut, QTextCursor
from PySide6.QtWidgets import (
    QDialog,
    QLayout,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.viewers.common.basic_widgets import column, described, escape_markup, label, row
from cuelens.widgets.controls import cancel_button, push_button


@contextmanager
def showing_errors(window: QWidget, title: str) -> Iterator[None]:
    try:
        yield
    except Cancelled:
        pass
    except CueLensError as error:
        QMessageBox.warning(window, title, escape_markup(str(error)))


T = TypeVar("T")


def accept_cancel_buttons(dialog: QDialog, words: str, about: str) -> QLayout:
    go, cancel = push_button(words, f"{about} (Ctrl+Return)", "primary"), cancel_button()
    go.clicked.connect(dialog.accept)
    cancel.clicked.connect(dialog.reject)
    QShortcut("Ctrl+Return", dialog, dialog.accept)  # for where Return starts a new line
    return row(None, cancel, go)


def ask_confirmation(parent: QWidget, verb: str, question: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.NoIcon, verb, escape_markup(question), QMessageBox.StandardButton.Cancel, parent)
    box.setDefaultButton(go := box.addButton(f"&{verb}", QMessageBox.ButtonRole.AcceptRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go


def ask_lines(parent: QWidget, title: str, words: str, lines: Sequence[str]) -> list[str] | None:
    dialog, text = QDialog(parent), QPlainTextEdit("\n".join(lines), tabChangesFocus=True)
    dialog.setWindowTitle(title)
    described(text, title, "One on each line")
    text.moveCursor(QTextCursor.MoveOperation.End)
    parts = label(words, wrap=True), text, accept_cancel_buttons(dialog, "&Save", "Keep this list")
    dialog.setLayout(column(*parts, spacing=8, margins=(16, 14, 16, 14)))
    dialog.resize(440, 340)
    accepted = dialog.exec()
    dialog.deleteLater()
    return text.toPlainText().splitlines() if accepted else None
