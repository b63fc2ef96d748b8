"""The dialog that lists the reviewers' disagreements, and settles each with a number key."""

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
    """Holds the unsettled disagreements. It is not modal, and the window behind shows the chosen one."""

    def __init__(self, reviewer: ReviewCommands, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Disagreements")
        self._reviewer = reviewer
        self.unsettled: list[Disagreement] = []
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
        current, self.unsettled = max(self.table.currentRow(), 0), disagreements(self._reviewer.selection.study)
        self.table.blockSignals(True)
        self.table.setRowCount(len(self.unsettled))
        for line, disagreement in enumerate(self.unsettled):
            sides = "; ".join(f"{authors}: {words}" for authors, words, _ in disagreement.options)
            for place, text in enumerate(
                (disagreement.topic.target.question or "", disagreement.run, disagreement.about, sides)
            ):
                self.table.setItem(line, place, cell(text))
        fit_columns(self.table, 150)
        self.table.setCurrentCell(min(current, len(self.unsettled) - 1), 0)
        self.table.blockSignals(False)
        count = count_of(len(self.unsettled), "disagreement")
        left = f"{count}. A number settles this one; each reviewer's own edit is kept."
        self.words.setText(left if self.unsettled else "There is nothing to settle.")
        self._show()

    def _show(self) -> None:
        """Offers the chosen disagreement's sides, and takes the window to its answer."""
        clear_layout(self._options)
        if self.unsettled:
            disagreement = self.unsettled[self.table.currentRow()]
            for number, (authors, words, _) in enumerate(disagreement.options):
                choice = KeyButton(
                    str(number + 1), f"{authors}: {' '.join(words.split())}", partial(self._settle, number), pixels=13
                )
                self._options.addWidget(choice)
            if disagreement.row:
                self._reviewer.review_cursor.go_to(
                    disagreement.row, disagreement.topic.target.run, disagreement.topic.target.repeat
                )

    def _settle(self, number: int) -> None:
        if self.unsettled and number < len(options := self.unsettled[self.table.currentRow()].options):
            self._reviewer.do(options[number][2])
