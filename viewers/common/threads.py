"""Makes the Qt classes that threads share, before there is a second thread.

PySide makes each class when it is first needed, without a lock. Two threads that need one at once can crash.
Its option to make them all on import would hold up the first paint by a tenth of a second.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from PySide6 import QtCore, QtGui
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from cuelens.core.errors import Cancelled
from cuelens.core.faults import error_message

_unmade = ((module, name) for module in (QtCore, QtGui) for name in dir(module))


def make_qt_classes(most: int | None = None) -> bool:
    """Returns whether any were left to make. Only for the window's thread."""
    return bool([getattr(module, name) for module, name in islice(_unmade, most)])


# JOINED: Work on another thread, where only the newest request matters.

T = TypeVar("T")
_CLOSE_WAIT = 5.0
VIDEO_NICENESS, BODY_NICENESS, BACKGROUND_NICENESS = 4, 8, 14  # how far threads give way to the window's own
STEP_SECONDS = 0.15  # seconds: about what the window takes to show another question
STUCK_SECONDS = 0.3  # seconds, for a thread that may be waiting for a disk that has gone


@dataclass(eq=False)
class Job:
    work: Callable[["Job"], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], None]
    _post: Callable[["Job", Callable[[], None]], None]
    due: float
    dropped: bool = False

    def cancelled(self) -> bool:
        return self.dropped

    def post(self, call: Callable[[], None]) -> None:
        """Runs `call` on the window's thread, unless the job is dropped first."""
        self._post(self, call)


def lower_priority(amount: int) -> None:
    """Lowers the priority of this thread, and of those that it starts, such as a decoder's."""
    if amount and sys.platform == "linux":  # where a priority belongs to one thread
        with contextlib.suppress(OSError):
            os.nice(amount)


class WorkerThread(QObject):
    """One thread. A new job replaces the one that waits, and drops the one that runs unless told to keep it.

    With `reads_files`, a thread that is stuck in a dropped job is left behind, and a new one takes over.
    One whose jobs never touch Qt can say so, and then does not hold up the program's start.
    """

    _posted = Signal(object, object)

    def __init__(
        self, parent: QObject, name: str, *, niceness: int = 0, reads_files: bool = False, uses_qt: bool = True
    ) -> None:
        super().__init__(parent)
        self._wake = threading.Condition()
        self._waiting: Job | None = None
        self._open: list[Job] = []  # submitted, and not yet heard back from
        self._closing = False
        self._on_close: Callable[[], None] | None = None
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._name, self._niceness, self._reads_files, self._uses_qt = name, niceness, reads_files, uses_qt
        self._relief = QTimer(self, singleShot=True, interval=round(1000 * STUCK_SECONDS))
        self._relief.timeout.connect(self._relieve)
        self._running: Job | None = None
        self._thread: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def submit(
        self,
        work: Callable[[Job], T],
        done: Callable[[T], object],
        failed: Callable[[str], None] = lambda _: None,
        *,
        keep_running: bool = False,
        after: float = 0.0,
    ) -> None:
        """A job that starts `after` some seconds leaves the interpreter to the window's thread until then."""
        with self._wake:
            if not keep_running:
                self.cancel()
            elif self._waiting:
                self._open.remove(self._waiting)
            self._waiting = Job(work, done, failed, self._post, time.monotonic() + after)
            self._open.append(self._waiting)
            self._wake.notify()
            if self._thread is None:
                self._start_thread()
            elif self._running and self._reads_files and not self._relief.isActive():
                self._relief.start()

    def cancel(self) -> None:
        with self._wake:
            for job in self._open:
                job.dropped = True
            self._open, self._waiting = [], None

    def close(self, on_close: Callable[[], None] | None = None) -> None:
        """`on_close` runs on the thread, to release what belongs to it."""
        with self._wake:
            self.cancel()
            self._closing, self._on_close = True, on_close
            self._wake.notify()
        if self._thread:
            self._thread.join(STUCK_SECONDS if self._reads_files else _CLOSE_WAIT)

    def _start_thread(self) -> None:
        if self._uses_qt:
            make_qt_classes()
        self._running = None
        self._thread = threading.Thread(target=self._serve, name=f"cuelens-{self._name}", daemon=True)
        self._thread.start()

    def _relieve(self) -> None:
        with self._wake:
            if self._waiting and self._running and self._running.dropped:
                self._start_thread()

    def _post(self, job: Job, call: Callable[[], None]) -> None:
        if not job.dropped:
            self._posted.emit(job, call)

    def _deliver(self, job: Job, call: Callable[[], None]) -> None:
        if not job.dropped:
            call()

    def _serve(self) -> None:
        lower_priority(self._niceness)
        while True:
            with self._wake:
                if self._thread is not threading.current_thread():
                    return
                self._running = None
                while not self._closing and (self._waiting is None or self._waiting.due > time.monotonic()):
                    self._wake.wait(self._waiting.due - time.monotonic() if self._waiting else None)
                job = self._running = self._waiting
                self._waiting = None
            if job is None:
                break
            self._run(job)
        if self._on_close:
            self._on_close()

    def _run(self, job: Job) -> None:
        def finish(report: Callable[[Any], object], value: object) -> None:
            self._open.remove(job)
            report(value)

        try:
            outcome = job.done, job.work(job)
        except Cancelled:
            outcome = (lambda _: None), None
        except Exception as error:  # noqa: BLE001 - one bad file must cost one pane, not the thread
            outcome = job.failed, error_message(error)
        job.post(lambda: finish(*outcome))
