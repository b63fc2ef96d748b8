"""The reviewers' disagreements. The window behind follows the chosen one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QAbstractItemView, QDialog, QWidget

from cuelens.core.review.disagreements import Disagreement, disagreements
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import clear_layout, column, label, row
from cuelens.widgets.controls import close_button
from cuelens.widgets.tables import cell, fit_columns, table

from .commands import ReviewCommands
from .key_button import KeyButton
from .panel import MOST_KEYS


class SettleDialog(QDialog):
    def __init__(self, reviewer: ReviewCommands, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Disagreements")
        self._reviewer = reviewer
        self.found: list[Disagreement] = []
        self.table = table(
            "Disagreements", "The window behind shows the chosen one", ("Question", "Run", "About", "Who holds what")
        )
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.words = label(style="muted", wrap=True)
        self._options = column(spacing=1)
        close = close_button()
        close.clicked.connect(self.reject)
        line = row(self.words, close)
        line.setStretchFactor(self.words, 1)
        self.setLayout(column(self.table, self._options, line, spacing=8, margins=(12, 12, 12, 12)))
        for number in range(MOST_KEYS):
            QShortcut(str(number + 1), self, partial(self._settle, number))
        QShortcut("Ctrl+Z", self, reviewer.undo)
        self.table.itemSelectionChanged.connect(self._show)
        reviewer.saver.stored.connect(self._fill)
        self.resize(620, 330)
        self.move(
            parent.mapToGlobal(parent.rect().topRight()).x() - 640, parent.mapToGlobal(parent.rect().topLeft()).y() + 40
        )
        self._fill()

    def _fill(self) -> None:
        at, self.found = max(self.table.currentRow(), 0), disagreements(self._reviewer.selection.study)
        self.table.blockSignals(True)
        self.table.setRowCount(len(self.found))
        for line, own in enumerate(self.found):
            sides = "; ".join(f"{authors}: {words}" for authors, words, _ in own.options)
            for place, text in enumerate((own.matter.target.question or "", own.run, own.about, sides)):
                self.table.setItem(line, place, cell(text))
        fit_columns(self.table, 150)
        self.table.setCurrentCell(min(at, len(self.found) - 1), 0)
        self.table.blockSignals(False)
        left = (
            f"{count_of(len(self.found), 'disagreement')}. A number settles this one; each reviewer's own edit is kept."
        )
        self.words.setText(left if self.found else "There is nothing to settle.")
        self._show()

    def _show(self) -> None:
        clear_layout(self._options)
        if self.found:
            own = self.found[self.table.currentRow()]
            for number, (authors, words, _) in enumerate(own.options):
                choice = KeyButton(
                    str(number + 1), f"{authors}: {' '.join(words.split())}", partial(self._settle, number), pixels=13
                )
                self._options.addWidget(choice)
            if own.row:
                self._reviewer.reviewing.go_to(own.row, own.matter.target.run, own.matter.target.repeat)

    def _settle(self, number: int) -> None:
        if self.found and number < len(options := self.found[self.table.currentRow()].options):
            self._reviewer.do(options[number][2])
