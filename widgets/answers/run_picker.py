"""Two ways to pin runs: a strip with every model run's verdict on the current question, and a list to search."""

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QIcon, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QToolTip, QWidget

from cuelens.core.answer_words import headline
from cuelens.core.cases import RunSummary
from cuelens.core.records import Outcome, Run
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, described, plain_tooltip
from cuelens.viewers.state.selection import Selection

_WIDEST = 400  # pixels for the whole strip; with many runs, the marks shrink


def outcome_of(selection: Selection, run: Run) -> Outcome | None:
    """Returns the run's outcome on the current question, or None if it was not asked."""
    answers = selection.case.answers.get(run.row)
    return RunSummary(answers).outcome if answers else None


def _result_words(selection: Selection, run: Run) -> str:
    question, answers = selection.case.question, selection.case.answers.get(run.row)
    if not (question and answers):
        return "Not asked"
    summary = RunSummary(answers)
    return "; ".join(filter(None, [headline(question, summary.answer), summary.repeats_words]))


class RunStrip(QWidget):
    """Draws a mark for each run's outcome. A click pins or unpins a run. Pinned ones are underlined in their colour."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._pitch = 16.0  # pixels from one mark to the next
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Verdicts of all runs")

    def refresh(self) -> None:
        count = len(self._selection.models)
        self._pitch = min(16.0, _WIDEST / max(count, 1))
        self.setFixedSize(QSize(int(self._pitch * count) + 1, 22))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pinned = [run.row for run in self._selection.pinned]
        size = self._pitch * 0.78
        with QPainter(self) as painter:
            for number, run in enumerate(self._selection.models):
                left = number * self._pitch
                theme.draw_verdict_mark(
                    painter, QRectF(left + 1, 10 - size / 2, size, size), outcome_of(self._selection, run)
                )
                if run.row in pinned:
                    painter.fillRect(QRectF(left + 1, 19, size, 2), theme.colour("runs", pinned.index(run.row)))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QHelpEvent)
            and event.type() == QEvent.Type.ToolTip
            and (run := self._run_at(event.pos().x()))
        ):
            words = f"{run.name}\n{_result_words(self._selection, run)}\nClick to pin or unpin"
            QToolTip.showText(event.globalPos(), plain_tooltip(words), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if run := self._run_at(event.position().x()):
            self._selection.pin(run, run not in self._selection.pinned)

    def _run_at(self, x: float) -> Run | None:
        models, number = self._selection.models, int(x / self._pitch)
        return models[number] if 0 <= number < len(models) else None


class RunPicker(QFrame):
    """A popup list of the model runs, which opens when it is made. Typing narrows it, and Enter or a click pins."""

    def __init__(self, selection: Selection, anchor: QWidget) -> None:
        super().__init__(anchor, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._selection = selection
        self._runs = selection.models
        self._filter = QLineEdit(placeholderText="Type a name; Enter pins or unpins")
        described(self._filter, "Find a run", "Shows only the runs whose name holds these words")
        self._list = described(QListWidget(), "Runs", "A click pins or unpins")
        self._list.setIconSize(QSize(14, 14))
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for run in self._runs:
            name = self.fontMetrics().elidedText(run.name, Qt.TextElideMode.ElideMiddle, 280)
            result = _result_words(selection, run)
            item = QListWidgetItem(QIcon(theme.verdict_mark(outcome_of(selection, run))), f"{name}   ·   {result}")
            item.setToolTip(plain_tooltip(f"{run.name}\n{result}"))
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setSizeHint(QSize(0, 24))
            self._list.addItem(item)
        self._list.clicked.connect(self._toggle)
        self._filter.returnPressed.connect(self._toggle)
        self._filter.textChanged.connect(self._narrow)
        self.setLayout(column(self._filter, self._list, margins=(6, 6, 6, 6)))
        self._narrow("")
        self._show_pins()
        self.resize(480, min(460, 54 + 24 * max(len(self._runs), 1)))
        corner = anchor.mapToGlobal(anchor.rect().topRight()) - QPoint(self.width(), self.height())
        if corner.y() < anchor.screen().geometry().top():  # there is no room above the anchor
            corner.setY(corner.y() + self.height() + anchor.height())
        self.move(corner)
        self.show()
        self._filter.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._list.keyPressEvent(event)
            event.accept()
        else:
            super().keyPressEvent(event)

    def _narrow(self, text: str) -> None:
        fits = [text.casefold() in run.name.casefold() for run in self._runs]
        for number, fit in enumerate(fits):
            self._list.setRowHidden(number, not fit)
        self._list.setCurrentRow(fits.index(True) if any(fits) else -1)

    def _toggle(self) -> None:
        if self._list.currentRow() >= 0:
            run = self._runs[self._list.currentRow()]
            self._selection.pin(run, run not in self._selection.pinned)
            self._show_pins()

    def _show_pins(self) -> None:
        pinned = self._selection.pinned
        for number, run in enumerate(self._runs):
            self._list.item(number).setCheckState(Qt.CheckState.Checked if run in pinned else Qt.CheckState.Unchecked)
