"""The bar along the bottom of the window. It lists each batch with its progress, and buttons to stop or resume it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMessageBox, QProgressBar, QWidget

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, escape_markup, plain_tooltip, row
from cuelens.viewers.state.model_queue import ModelTask
from cuelens.widgets.controls import push_button

from .asker import Asker
from .task_progress import show_progress, status_of

_RESUMABLE_STATES = ("interrupted", "cancelled", "failed")


class _BatchRow(QWidget):
    def __init__(self, task: ModelTask) -> None:
        super().__init__()
        self.title = ElidedLabel(task.title, "title", Qt.TextElideMode.ElideMiddle)
        self.status = ElidedLabel(style="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(f"Progress of {task.title}")
        self.bar.setFixedWidth(140)
        self.resume = push_button("Resume", "Go on where it stopped")
        self.end = push_button("Cancel", "What it has done is kept (Ctrl+.)")
        for push in (self.resume, self.end):
            push.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = row(self.title, self.bar, self.status, self.resume, self.end, spacing=10)
        layout.setStretchFactor(self.status, 1)
        self.setLayout(layout)

    def show_task(self, task: ModelTask) -> None:
        status = status_of(task) if task.is_open else _ending_of(task)
        sentences = [status.rstrip(". ") + ".", *task.warnings[:1]]
        if task.warning_count > 1:
            sentences.append(f"(and {count_of(task.warning_count - 1, 'more note')})")
        self.status.setText(" ".join(sentences))
        self.status.setToolTip(plain_tooltip("\n".join([status, *task.warnings])))
        self.status.setObjectName("problem" if task.state == "failed" else "muted")
        self.status.style().polish(self.status)
        show_progress(self.bar, task)
        self.bar.setVisible(task.is_open)
        self.resume.setVisible(task.state in _RESUMABLE_STATES)
        self.end.setText("Cancel" if task.is_open else "Dismiss")


class JobsBar(QFrame):
    """Holds a row for each batch in the queue, and is hidden while there is none."""

    def __init__(self, asker: Asker) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._asker = asker
        self.lines: dict[ModelTask, _BatchRow] = {}
        self._column = column(spacing=2, margins=(10, 3, 6, 3))
        self.setLayout(self._column)
        self.hide()
        asker.queue.changed.connect(self._show_task)

    @property
    def batches(self) -> list[ModelTask]:
        return [task for task in self._asker.queue.tasks if not task.is_quick]

    @property
    def resumable(self) -> ModelTask | None:
        """The first batch that can be resumed, if there is one."""
        return next((task for task in self.batches if task.state in _RESUMABLE_STATES), None)

    def end_first(self) -> None:
        """Cancels the first batch that is under way, or else dismisses the first."""
        if self.batches:
            self._end(min(self.batches, key=lambda task: not task.is_open))

    def resume_first(self) -> None:
        if task := self.resumable:
            self._resume(task)

    def _show_task(self, task: ModelTask) -> None:
        if task.is_quick:
            return
        if task in self._asker.queue.tasks:
            if task not in self.lines:
                self.lines[task] = new_line = _BatchRow(task)
                new_line.end.clicked.connect(lambda: self._end(task))
                new_line.resume.clicked.connect(lambda: self._resume(task))
                self._column.addWidget(new_line)
            self.lines[task].show_task(task)
        elif line := self.lines.pop(task, None):
            line.hide()
            line.deleteLater()
        self.setVisible(bool(self.lines))

    def _end(self, task: ModelTask) -> None:
        if task.is_open:
            self._asker.queue.cancel(task)
        else:
            self._asker.queue.forget(task)

    def _resume(self, task: ModelTask) -> None:
        assert task.batch is not None
        try:
            self._asker.start(task.batch)
            self._asker.queue.forget(task)
        except Cancelled:
            pass
        except CueLensError as error:
            QMessageBox.warning(self, "It was not resumed", escape_markup(str(error)))


def _ending_of(task: ModelTask) -> str:
    """Returns how a batch that is not running ended."""
    if task.state == "interrupted":
        return "It was interrupted. What it did is kept."
    ending = {"done": "Finished.", "cancelled": "Cancelled.", "failed": task.status}[task.state]
    if task.total and not task.is_urgent:
        return f"{ending} {task.done:,} of {task.total:,} done and kept."
    return ending
