"""Runs long work off the window's thread while its caller waits, with progress that the user can cancel.

`run_with_progress` blocks the window behind a dialog. `run_in_background` leaves the window usable, with a bar along
its bottom. Both return the work's result or raise its error, so the caller reads like ordinary code.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QProgressDialog, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.study import Study
from cuelens.viewers.common.basic_widgets import ElidedLabel, label, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.widgets.controls import push_button

T = TypeVar("T")
Work = Callable[[Callable[[str], None]], T]  # it reports each step to its argument, which raises once it is cancelled
_QUIET_MS = 400  # quicker work shows no progress


def run_with_progress(parent: QWidget | None, title: str, work: Work[T], *, uses_qt: bool = True) -> T:
    """Runs `work` behind a modal progress dialog. Raises Cancelled if the user cancels it."""
    dialog = QProgressDialog("", "Cancel", 0, 0, parent)
    dialog.setLabel(label(title))
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumWidth(420)
    dialog.reset()  # stops its own timer; it is shown below
    running = _RunningWork(dialog, work, dialog.setLabelText, uses_qt)
    dialog.canceled.connect(running.cancel)
    # Until the dialog shows, the user's input waits.
    QTimer.singleShot(_QUIET_MS, running.loop, running.loop.quit)
    running.loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    while not running.has_ended:
        dialog.show()
        running.loop.exec()
    dialog.hide()
    dialog.deleteLater()
    return running.finish()


def run_with_study(parent: QWidget, title: str, path: Path, work: Callable[[Study, Callable[[str], None]], T]) -> T:
    """Does as `run_with_progress`, and gives the work a connection of its own to the study."""

    def run(progress: Callable[[str], None]) -> T:
        with Study(path) as study:
            return work(study, progress)

    return run_with_progress(parent, title, run)


def run_in_background(parent: QWidget | None, title: str, work: Work[T]) -> T:
    """Does as `run_with_progress`, but a window that has a `BackgroundBar` goes on taking keys and clicks meanwhile."""
    bar = parent.findChild(BackgroundBar) if parent else None
    return bar.run(title, work) if bar else run_with_progress(parent, title, work)


class BackgroundBar(QFrame):
    """The bar along the bottom of the window that shows one piece of work, such as an import."""

    changed = Signal()  # `busy` changed

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.busy = False
        self._cancel_work: Callable[[], None] | None = None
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
        if self._cancel_work:
            self._cancel_work()
        self.status.setText("Stopping")

    def run(self, title: str, work: Work[T]) -> T:
        """Returns once `work` is done, and handles the window's events meanwhile. Only one can be under way."""
        if self.busy:
            raise CueLensError(f"{self.title.text()} is still under way. Wait for it, or cancel it.")
        self.title.setText(title)
        self.status.setText("")
        self._set_busy(True)
        running = _RunningWork(self, work, self.status.setText)
        self._cancel_work = running.cancel
        running.loop.exec()
        try:
            return running.finish()
        finally:
            self._cancel_work = None
            self._set_busy(False)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        if busy:
            self._show_later.start()
        else:
            self._show_later.stop()
            self.hide()
        self.changed.emit()


class _RunningWork(Generic[T]):
    """Starts work on a thread of its own. The caller runs `loop`, which quits when the work ends, and then `finish`."""

    def __init__(self, owner: QObject, work: Work[T], show_step: Callable[[str], None], uses_qt: bool = True) -> None:
        self._work, self._show_step = work, show_step
        self._is_cancelled = False
        self._outcome: T | Exception = Cancelled()  # it stays so if the application quits first
        self.has_ended = False
        self.loop = QEventLoop()
        self._thread = WorkerThread(owner, "task", uses_qt=uses_qt)
        self._thread.submit(self._run, self._end, lambda message: self._end(CueLensError(message)))

    def cancel(self) -> None:
        self._is_cancelled = True

    def finish(self) -> T:
        """Ends the thread. Returns the work's result, or raises its error."""
        self.cancel()
        self._thread.close()
        self._thread.deleteLater()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def _run(self, job: Job) -> T | Exception:
        def progress(step: str) -> None:
            if self._is_cancelled:
                raise Cancelled
            job.post(partial(self._show_step, step))

        try:
            return self._work(progress)
        except (Cancelled, CueLensError) as error:  # returned, so that the caller gets it whole and not as a message
            return error

    def _end(self, outcome: T | Exception) -> None:
        self._outcome, self.has_ended = outcome, True
        self.loop.quit()
