"""Small dialogs that ask one thing or report an error, and the closing buttons that larger dialogs share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtGui import QShortcut, QTextCursor
from PySide6.QtWidgets import QDialog, QLayout, QMessageBox, QPlainTextEdit, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.viewers.common.basic_widgets import column, described, escape_markup, label, row
from cuelens.widgets.controls import cancel_button, push_button


@contextmanager
def showing_errors(parent: QWidget, title: str) -> Iterator[None]:
    """Shows a CueLensError from the block in a message box. If the user cancels, the block ends in silence."""
    try:
        yield
    except Cancelled:
        pass
    except CueLensError as error:
        QMessageBox.warning(parent, title, escape_markup(str(error)))


def accept_cancel_buttons(dialog: QDialog, words: str, about: str) -> QLayout:
    """Returns a dialog's last row: Cancel, and a button that accepts it, with these words and this tooltip."""
    accept, cancel = push_button(words, f"{about} (Ctrl+Return)", "primary"), cancel_button()
    accept.clicked.connect(dialog.accept)
    cancel.clicked.connect(dialog.reject)
    QShortcut("Ctrl+Return", dialog, dialog.accept)  # for where Return starts a new line
    return row(None, cancel, accept)


def ask_confirmation(parent: QWidget, verb: str, question: str) -> bool:
    """Asks a question with the buttons `verb` and Cancel, and returns whether the user chose the first."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, verb, escape_markup(question), QMessageBox.StandardButton.Cancel, parent)
    box.setDefaultButton(accept := box.addButton(f"&{verb}", QMessageBox.ButtonRole.AcceptRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is accept


def ask_lines(parent: QWidget, title: str, words: str, lines: Sequence[str]) -> list[str] | None:
    """Lets the user edit a list, one entry on each line. Returns the new list, or None if they cancel."""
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
