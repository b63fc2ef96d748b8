"""The line under the question that shows what has been measured of it and of its clip, or why nothing could be."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cuelens.core.study import Study, measurements
from cuelens.viewers.common.basic_widgets import ElidedLabel, plain_tooltip, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.state.selection import Selection

if TYPE_CHECKING:
    from cuelens.core.measuring.report import QuestionMeasures

_DELAY = 0.05  # seconds, so that a step shows its picture first


class MeasuresLine(QWidget):
    """Follows the current question. It is hidden until something in the study has been measured.

    Whether a value still counts depends on the clip's files, so the values are read on a thread of its own.
    """

    appeared = Signal()

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.setObjectName("clear")
        self.setAccessibleName("Measures")
        self._selection = selection
        self.problem, self.values = ElidedLabel(style="warning"), ElidedLabel(style="muted")
        layout = row(self.problem, self.values, spacing=8)
        layout.setStretchFactor(self.values, 1)
        self.setLayout(layout)
        self.hide()
        self.problem.hide()
        self._thread = WorkerThread(self, "measures")
        self._study: Study | None = None  # the thread's own connection
        selection.selected.connect(self._follow_question)
        selection.listed.connect(self._refresh)  # the list is made anew after each write to the study

    def shut_down(self) -> None:
        def close_study() -> None:
            if self._study:
                self._study.close()

        self._thread.close(close_study)

    def _follow_question(self) -> None:
        self._show_words("", "", "")
        self._refresh()

    def _refresh(self) -> None:
        study, case = self._selection.study, self._selection.case
        if case.question is None:
            self._thread.cancel()
            return
        if self.isHidden():
            if not measurements.stored_fields(study.db):
                return
            self.show()
            self.appeared.emit()
        path = study.path

        def read(_: Job) -> "QuestionMeasures":
            from cuelens.core.measuring.report import measures_of

            self._study = self._study or Study(path)
            return measures_of(self._study, case.row)

        self._thread.submit(read, self._show, lambda message: self._show_words(message, "", ""), after=_DELAY)

    def _show(self, found: "QuestionMeasures") -> None:
        words = "  ·  ".join(value.words for value in found.values)
        meanings = "\n".join(f"{value.words}. {value.field.meaning} Field: {value.name}" for value in found.values)
        self._show_words(found.problem, words or ("" if found.problem else "Not measured."), meanings)

    def _show_words(self, problem: str, values: str, meanings: str) -> None:
        self.problem.setText(problem and f"Not measured: {problem}")
        self.problem.setVisible(bool(problem))
        self.values.setText(values)
        self.values.setToolTip(plain_tooltip(meanings) if meanings else "")
