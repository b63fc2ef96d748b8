"""Storing a reviewer's steps. One that cannot be stored waits, with all after it, and is tried again."""

from PySide6.QtCore import QObject, QTimer, Signal

from ...core.errors import FileError
from ...core.review import pending, steps
from ...core.review.steps import Step
from ...core.study import Study
from .selection import Selection

_FIRST_WAIT, _LATER_WAIT = 1.5, 0.1  # seconds for another program to finish writing


class Saver(QObject):
    changed = Signal()  # `pending` or `problem` did
    stored = Signal(object)  # a Step

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._selection = selection
        self.pending = pending.kept(selection.study.path)
        self.problem = ""
        self.is_safe = True  # whether what is pending outlasts the window
        self._again = QTimer(self, interval=1500)
        self._again.timeout.connect(self.retry)

    def store(self, step: Step) -> bool:
        """Says whether it is in the study now."""
        self.pending.append(step)
        if len(self.pending) == 1:
            self._flush(_FIRST_WAIT)
        else:
            self._announce()
        return not self.pending

    def hold(self, step: Step, error: FileError) -> None:
        """For a step that was tried elsewhere."""
        self.pending.append(step)
        self.problem = error.cause
        self._announce()

    def retry(self) -> None:
        if self.pending:
            self._flush(_LATER_WAIT)

    def take_back(self) -> Step:
        step = self.pending.pop()
        self._announce()
        return step

    def store_in(self, copy: Study) -> None:
        for step in self.pending:
            steps.commit(copy, step)
        self.pending = []
        self._announce()

    def close(self) -> None:
        self._again.stop()

    def _flush(self, wait: float) -> None:
        study, done, was_held = self._selection.study, [], self._again.isActive()
        before = self.problem
        try:
            while self.pending:
                study.check_writable()
                with study.transaction(wait, keeps_questions=True):  # or else the step says so itself
                    steps.commit(study, self.pending[0])
                done.append(self.pending.pop(0))
        except FileError as error:
            self.problem = error.cause
        if done or not was_held or self.problem != before:
            self._announce()
        if done:
            self._selection.reload()
            self.stored.emit(done[-1])

    def _announce(self) -> None:
        self.is_safe = pending.keep(self._selection.study.path, self.pending)
        self._again.start() if self.pending else self._again.stop()
        self.changed.emit()
