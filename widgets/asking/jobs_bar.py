"""Along the bottom of the window: each batch with its progress, and the ways to stop it or go on."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMessageBox, QProgressBar, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, escape_markup, plain_tooltip, row
from cuelens.viewers.state.model_queue import ModelTask
from cuelens.widgets.controls import push_button

from .asker import Asker
from .task_progress import show_progress, status_of

_CAN_RESUME = ("interrupted", "cancelled", "failed")


class _BatchRow(QWidget):
    def __init__(self, task: ModelTask) -> None:
        super().__init__()
        self.title, self.status = (
            ElidedLabel(task.title, "title", Qt.TextElideMode.ElideMiddle),
            ElidedLabel(style="muted"),
        )
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(f"Progress of {task.title}")
        self.bar.setFixedWidth(140)
        self.resume = push_button("Resume", "Go on where it stopped")
        self.end = push_button("Cancel", "What it has done is kept (Ctrl+.)")
        for own in (self.resume, self.end):
            own.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = row(self.title, self.bar, self.status, self.resume, self.end, spacing=10)
        layout.setStretchFactor(self.status, 1)
        self.setLayout(layout)

    def show_task(self, task: ModelTask) -> None:
        kept = f"{task.done:,} of {task.total:,} done and kept." * bool(task.total and not task.is_pressing)
        ended = {"done": f"Finished. {kept}", "cancelled": f"Cancelled. {kept}", "failed": f"{task.status} {kept}"}
        words = status_of(task) if task.is_open else ended.get(task.state, "It was interrupted. What it did is kept.")
        more = f" (and {count_of(task.warned - 1, 'more note')})" * (task.warned > 1)
        self.status.setText(words.rstrip(". ") + "." + "".join(f" {note}" for note in task.warnings[:1]) + more)
        self.status.setToolTip(plain_tooltip("\n".join([words, *task.warnings])))
        self.status.setObjectName("problem" if task.state == "failed" else "muted")
        self.status.style().polish(self.status)
        show_progress(self.bar, task)
        self.bar.setVisible(task.is_open)
        self.resume.setVisible(task.state in _CAN_RESUME)
        self.end.setText("Cancel" if task.is_open else "Dismiss")


class JobsBar(QFrame):
    def __init__(self, asker: Asker) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._asker = asker
        self.lines: dict[ModelTask, _BatchRow] = {}
        self._column = column(spacing=2, margins=(10, 3, 6, 3))
        self.setLayout(self._column)
        self.hide()
        asker.queue.changed.connect(self._show)

    @property
    def batches(self) -> list[ModelTask]:
        return [task for task in self._asker.queue.tasks if not task.is_quick]

    @property
    def resumable(self) -> ModelTask | None:
        return next((task for task in self.batches if task.state in _CAN_RESUME), None)

    def end_first(self) -> None:
        """Cancels the first batch that is under way, or else dismisses the first."""
        if self.batches:
            self._end(min(self.batches, key=lambda task: not task.is_open))

    def resume_first(self) -> None:
        if task := self.resumable:
            self._resume(task)

    def _show(self, task: ModelTask) -> None:
        if task.is_quick:
            return
        if task not in self._asker.queue.tasks:
            if line := self.lines.pop(task, None):
                line.hide()
                line.deleteLater()
        else:
            if task not in self.lines:
                self.lines[task] = line = _BatchRow(task)
                line.end.clicked.connect(lambda: self._end(task))
                line.resume.clicked.connect(lambda: self._resume(task))
                self._column.addWidget(line)
            self.lines[task].show_task(task)
        self.setVisible(bool(self.lines))

    def _end(self, task: ModelTask) -> None:
        (self._asker.queue.cancel if task.is_open else self._asker.queue.forget)(task)

    def _resume(self, task: ModelTask) -> None:
        assert task.order is not None
        try:
            self._asker.start(task.order)
            self._asker.queue.forget(task)
        except Cancelled:
            pass
        except CueLensError as error:
            QMessageBox.warning(self, "It was not resumed", escape_markup(str(error)))
