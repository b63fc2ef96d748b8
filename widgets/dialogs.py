"""The banner, parts of dialogs, and the dialog shown during long work."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QAction, QShortcut, QTextCursor
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QLayout,
    QMessageBox,
    QPlainTextEdit,
    QProgressDialog,
    QToolButton,
    QWidget,
)

from ..core.errors import Cancelled, CueLensError
from ..core.study import Study
from ..viewers.parts import column, described, escaped, label, row, tip
from ..viewers.state.jobs import Job, Worker
from .controls import cancel_button, push_button

T = TypeVar("T")
_BANNER_LINES = 3


class Banner(QFrame):
    """News that should be seen but needs no answer."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QToolButton()
        dismiss.setText("Dismiss")
        dismiss.setToolTip("Hide this message (Esc)")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss.clicked.connect(self.hide)
        self.more = described(QToolButton(), "Show all", "Show all of this message")
        self.more.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(self.text, self.more, dismiss, margins=(10, 4, 6, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, lines: Sequence[str], whole: QAction | None = None) -> None:
        """`whole` shows all of the news."""
        if whole:
            self.more.setDefaultAction(whole)
        self.more.setVisible(whole is not None)
        rest = f"and {len(lines) - _BANNER_LINES} more" + (" in the report" if whole else "; point here to read them")
        more = [rest] * (len(lines) > _BANNER_LINES)
        self.text.setText("\n".join([*lines[:_BANNER_LINES], *more]))
        self.text.setToolTip(tip("\n".join(lines)) if more else "")
        self.setVisible(bool(lines))


def closing_buttons(dialog: QDialog, words: str, about: str) -> QLayout:
    go, cancel = push_button(words, f"{about} (Ctrl+Return)", "primary"), cancel_button()
    go.clicked.connect(dialog.accept)
    cancel.clicked.connect(dialog.reject)
    QShortcut("Ctrl+Return", dialog, dialog.accept)  # for where Return starts a new line
    return row(None, cancel, go)


def agrees(parent: QWidget, verb: str, question: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.NoIcon, verb, escaped(question), QMessageBox.StandardButton.Cancel, parent)
    box.setDefaultButton(go := box.addButton(f"&{verb}", QMessageBox.ButtonRole.AcceptRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go


def ask_lines(parent: QWidget, title: str, words: str, lines: Sequence[str]) -> list[str] | None:
    dialog, text = QDialog(parent), QPlainTextEdit("\n".join(lines), tabChangesFocus=True)
    dialog.setWindowTitle(title)
    described(text, title, "One on each line")
    text.moveCursor(QTextCursor.MoveOperation.End)
    parts = label(words, wrap=True), text, closing_buttons(dialog, "&Save", "Keep this list")
    dialog.setLayout(column(*parts, spacing=8, margins=(16, 14, 16, 14)))
    dialog.resize(440, 340)
    accepted = dialog.exec()
    dialog.deleteLater()
    return text.toPlainText().splitlines() if accepted else None


def with_study(parent: QWidget, title: str, path: Path, work: Callable[[Study, Callable[[str], None]], T]) -> T:
    """As `with_progress`, with a connection of the work's own."""

    def run(progress: Callable[[str], None]) -> T:
        with Study(path) as study:
            return work(study, progress)

    return with_progress(parent, title, run)


def with_progress(
    parent: QWidget | None, title: str, work: Callable[[Callable[[str], None]], T], *, uses_qt: bool = True
) -> T:
    """Runs `work` off the window's thread. It reports steps through its argument, which raises once cancelled."""
    dialog = QProgressDialog("", "Cancel", 0, 0, parent)
    dialog.setLabel(label(title))
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumWidth(420)
    dialog.reset()  # stops its own timer; it is shown below
    worker, loop = Worker(dialog, "task", uses_qt=uses_qt), QEventLoop()
    stopped: list[bool] = []
    outcome: list[T | Exception] = []
    dialog.canceled.connect(lambda: stopped.append(True))

    def run(job: Job) -> T | Exception:
        def progress(words: str) -> None:
            if stopped:
                raise Cancelled
            job.tell(partial(dialog.setLabelText, words))

        try:
            return work(progress)
        except (Cancelled, CueLensError) as error:
            return error

    def finish(result: T | Exception) -> None:
        outcome.append(result)
        loop.quit()

    worker.submit(run, finish, lambda message: finish(CueLensError(message)))
    # Quick work shows no dialog, and until one shows the user's input waits.
    QTimer.singleShot(400, loop, loop.quit)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    while not outcome:
        dialog.show()
        loop.exec()
    worker.close()
    dialog.hide()
    dialog.deleteLater()
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]
