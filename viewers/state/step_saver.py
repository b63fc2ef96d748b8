"""Stores a reviewer's steps for the window. One that cannot be stored waits, with all after it, and is tried again.

Waiting steps are kept in a file, so that they outlast the window. While an import or another program holds the study's
lock, the window shows a `StudyPreview`: a copy in memory with the waiting steps in it.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from cuelens.core.errors import FileError
from cuelens.core.review import pending, unsaved
from cuelens.core.review.pending import PendingStep
from cuelens.core.review.steps import Step
from cuelens.core.study import Study, preview
from cuelens.core.study.preview import StudyPreview
from cuelens.core.study.study import BUSY
from cuelens.viewers.common.threads import WorkerThread

from .selection import Selection
from .unsaved_file import UnsavedFile

_WRITER_WAIT, _READER_WAIT = 0.05, 0.25  # seconds that a key waits for other connections
_RETRY_MS = 500
_COPIED_AT_ONCE = 32 << 20  # bytes; a larger study is copied off the window's thread


class StepSaver(QObject):
    """Holds one window's pending steps, and the preview that shows them. `ReviewCommands` hands it each step."""

    changed = Signal()  # `pending` or `problem` has changed
    stored = Signal(object)  # a Step that is in the study
    shown = Signal(object)  # a Step that waits, and is in the preview

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._selection = selection
        self.study = selection.study  # the study itself, also while the selection shows a preview
        self.pending: list[PendingStep] = []
        self.problem = ""  # why the pending steps are not stored
        self.is_safe = True  # whether what is pending outlasts the window
        self._preview: StudyPreview | None = None
        self._previewed = 0  # how many of the pending steps it holds
        self._copying = WorkerThread(self, "preview", uses_qt=False)
        self._saw_journal = False
        self._identity = unsaved.identity_of(self.study)
        self._file = UnsavedFile(unsaved.new_file(self.study, "pending"))
        self._inherited: list[UnsavedFile] = []  # of closed windows, until their steps are stored or in `_file`
        self._retry_timer = QTimer(self, interval=_RETRY_MS)
        self._retry_timer.timeout.connect(self.retry)
        # The doubtful files hold steps for a study that may be this one. The window asks the user about them.
        sure, self.doubtful = unsaved.files_for(self.study, "pending")
        self._inherit(sure)

    @property
    def is_previewing(self) -> bool:
        return self._preview is not None

    @property
    def is_locked(self) -> bool:
        """Whether another connection is writing to the study."""
        return self.is_previewing or preview.is_locked(self.study, _WRITER_WAIT)

    def store(self, step: Step, seen_notes: Sequence[str] | None = None) -> bool:
        """Stores a step, or keeps it pending. Returns whether it is in the study."""
        self.pending.append(PendingStep(step, seen_notes))
        if len(self.pending) > 1 or self._preview:
            self.problem = BUSY if self._preview else self.problem
            self._save_pending()
            self._show_pending()
        else:
            self._flush(_WRITER_WAIT)
        return not self.pending

    def hold(self, waiting: PendingStep, error: FileError) -> None:
        """Keeps a step pending that another connection has failed to store."""
        self.pending.append(waiting)
        self.problem = error.cause
        self._save_pending()

    def retry(self) -> None:
        """Tries to store the pending steps, without waiting for a lock."""
        if self.pending or self._preview or self._copying.busy:
            self._flush(0.0)

    def watch_lock(self) -> None:
        """Starts a preview during another's long write, before its commit blocks all reading. Call it now and then."""
        saw_journal, self._saw_journal = self._saw_journal, preview.has_journal(self.study)
        if saw_journal and self._saw_journal and not self._retry_timer.isActive():
            self._flush(0.0)

    def take_doubtful(self) -> None:
        """Stores the steps that were left for a study which may be this one."""
        files, self.doubtful = self.doubtful, []
        self._inherit(files)
        self._end_preview()
        self._save_pending()
        self.retry()

    def take_back(self) -> Step:
        """Drops the last pending step, and returns it. In a preview, store its inverse instead."""
        step = self.pending.pop().step
        self._save_pending()
        return step

    def store_in(self, copy: Study) -> None:
        """Stores the pending steps in a copy of the study, as Save as does."""
        for waiting in self.pending:
            pending.commit(copy, waiting)
        self.pending = []
        self._save_pending()

    def close(self) -> None:
        """Stops trying, and leaves what is pending to the next window that opens the study."""
        self._retry_timer.stop()
        self._copying.close()
        for file in (self._file, *self._inherited):
            file.release()
        if self._preview:
            self._preview.close()

    def _inherit(self, paths: Sequence[Path]) -> None:
        """Takes over the steps in these files, unless a window that is still open has them."""
        for file in filter(None, map(UnsavedFile.take_over, paths)):
            self._inherited.append(file)
            self.pending += pending.from_json(file.read())
        self.pending.sort(key=lambda waiting: waiting.step.time)

    def _flush(self, wait: float) -> None:
        """Stores the pending steps in order until one fails, and starts or ends the preview to suit."""
        done, before = [], self.problem
        if preview.is_locked(self.study, wait):
            self.problem = BUSY
        else:
            self.problem = ""
            try:
                while self.pending:
                    pending.commit(self.study, self.pending[0], _READER_WAIT if wait else _WRITER_WAIT)
                    done.append(self.pending.pop(0).step)
            except FileError as error:
                self.problem = error.cause
        self._previewed = max(self._previewed - len(done), 0)
        had_preview = self.problem != BUSY and self._end_preview()
        if done or self.problem != before or not self._retry_timer.isActive():
            self._save_pending()
        if done or had_preview:
            self._selection.reload()
        if done:
            self.stored.emit(done[-1])
        if self.problem == BUSY:
            self._begin_preview()
        elif not self.pending:
            self._retry_timer.stop()

    def _begin_preview(self) -> None:
        path = self.study.path
        self._retry_timer.start()
        if self._preview or self._copying.busy:
            return
        with suppress(OSError):
            if path.stat().st_size <= _COPIED_AT_ONCE:
                self._take_copy(preview.copy_into_memory(path, _WRITER_WAIT))
            else:
                self._copying.submit(
                    lambda job: preview.copy_into_memory(path, _READER_WAIT, job.cancelled), self._take_copy
                )

    def _take_copy(self, copy: sqlite3.Connection | None) -> None:
        if copy is not None:
            self._preview, self._previewed = StudyPreview(self.study, copy), 0
            self._selection.show_study(self._preview)
            self._show_pending()

    def _show_pending(self) -> None:
        if self._preview and (new := self.pending[self._previewed :]):
            with self._preview.editing():
                for waiting in new:
                    pending.commit(self._preview, waiting)
            self._previewed = len(self.pending)
            self._selection.reload()
            self.shown.emit(new[-1].step)

    def _end_preview(self) -> bool:
        """Shows the study itself again. Returns whether there was a preview."""
        self._copying.cancel()
        if self._preview is None:
            return False
        self._preview = None
        self._selection.show_study(self.study)
        return True

    def _save_pending(self) -> None:
        """Writes the pending steps to this window's file, and emits `changed`."""
        if self.pending:
            self._identity |= {"study": str(self.study.path)}
            self.is_safe = self._file.write(self._identity, pending.to_json(self.pending))
            self._retry_timer.start()
        else:
            self.is_safe = True
            self._file.delete()
        while self.is_safe and self._inherited:
            self._inherited.pop().delete()
        self.changed.emit()
