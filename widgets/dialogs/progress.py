"""Long work that leaves the window usable, with a bar along the bottom for its progress."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFrame,
    QProgressBar,
    QProgressDialog,
    QWidget,
)

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.study import Study
from cuelens.viewers.common.basic_widgets import ElidedLabel, label, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.widgets.controls import push_button

from .prompts import T


def run_with_study(parent: QWidget, title: str, path: Path, work: Callable[[Study, Callable[[str], None]], T]) -> T:
    """As `run_with_progress`, with a connection of the work's own."""

    def run(progress: Callable[[str], None]) -> T:
        with Study(path) as study:
            return work(study, progress)

    return run_with_progress(parent, title, run)


def run_with_progress(
    parent: QWidget | None, title: str, work: Callable[[Callable[[str], None]], T], *, uses_qt: bool = True
) -> T:
    """Runs `work` off the window's thread. It reports steps through its argument, which raises once cancelled."""
    dialog = QProgressDialog("", "Cancel", 0, 0, parent)
    dialog.setLabel(label(title))
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumWidth(420)
    dialog.reset()  # stops its own timer; it is shown below
    worker, loop = WorkerThread(dialog, "task", uses_qt=uses_qt), QEventLoop()
    stopped: list[bool] = []
    outcome: list[T | Exception] = []
    dialog.canceled.connect(lambda: stopped.append(True))

    def run(job: Job) -> T | Exception:
        def progress(words: str) -> None:
            if stopped:
                raise Cancelled
            job.post(partial(dialog.setLabelText, words))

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


ResultT = TypeVar("ResultT")
Work = Callable[[Callable[[str], None]], ResultT]
_QUIET_MS = 400  # quicker work shows no bar


def run_in_background(parent: QWidget | None, title: str, work: Work[ResultT]) -> ResultT:
    """As `run_with_progress`, but a main window goes on taking keys and clicks meanwhile."""
    bar = parent.findChild(BackgroundBar) if parent else None
    return bar.run(title, work) if bar else run_with_progress(parent, title, work)


class BackgroundBar(QFrame):
    changed = Signal()  # `busy` did

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.busy = False
        self._is_cancelled = False
        self.title, self.status = label(style="title"), ElidedLabel(style="muted")
        progress = QProgressBar(textVisible=False, maximum=0)
        progress.setAccessibleName("Work is under way")
        progress.setFixedWidth(140)
        cancel = push_button("Cancel", "Stop it, and change nothing (Ctrl+.)")
        cancel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        cancel.clicked.connect(self.cancel)
        layout = row(self.title, progress, self.status, cancel, spacing=10, margins=(10, 3, 6, 3))
        layout.setStretchFactor(self.status, 1)
        self.setLayout(layout)
        self._show_later = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._show_later.timeout.connect(self.show)
        self.hide()

    def cancel(self) -> None:
        self._is_cancelled = True
        self.status.setText("Stopping")

    def run(self, title: str, work: Work[ResultT]) -> ResultT:
        """Returns once `work` is done. The window's events are handled meanwhile."""
        if self.busy:
            raise CueLensError(f"{self.title.text()} is still under way. Wait for it, or cancel it.")
        worker, loop = WorkerThread(self, "task"), QEventLoop()
        outcome: list[ResultT | Exception] = []

        def finish(result: ResultT | Exception) -> None:
            outcome.append(result)
            loop.quit()

        self.title.setText(title)
        self.status.setText("")
        self._is_cancelled = False
        self._set_busy(True)
        worker.submit(partial(self._work, work), finish, lambda message: finish(CueLensError(message)))
        loop.exec()
        if not outcome:  # the application is quitting
            self.cancel()
        worker.close()
        worker.deleteLater()
        self._set_busy(False)
        result = outcome[0] if outcome else Cancelled()
        if isinstance(result, Exception):
            raise result
        return result

    def _work(self, work: Work[ResultT], job: Job) -> ResultT | Exception:
        def progress(words: str) -> None:
            if self._is_cancelled:
                raise Cancelled
            job.post(partial(self.status.setText, words))

        try:
            return work(progress)
        except (Cancelled, CueLensError) as error:
            return error

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        if busy:
            self._show_later.start()
        else:
            self._show_later.stop()
            self.hide()
        self.changed.emit()
