"""Every step, with its author and time."""

from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QDialog, QWidget

from cuelens.core.errors import CueLensError
from cuelens.core.review import steps
from cuelens.core.review.history import HistoryEntry, history
from cuelens.core.user import current_user
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.widgets.controls import check_box, close_button, push_button
from cuelens.widgets.tables import cell, fit_columns, table

from . import undoing
from .commands import ReviewCommands

_MOST = 1000


class HistoryDialog(QDialog):
    def __init__(self, reviewer: ReviewCommands, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("History")
        self._reviewer, self._selection = reviewer, reviewer.selection
        self._events: list[HistoryEntry] = []
        self.table = table("History", "Every step, the newest first", ("When", "Who", "Question", "Run", "What"))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.only_this = check_box("Only this &question", "Leave out the steps on other questions")
        self.words = label(style="muted", wrap=True)
        self.undo = push_button("&Undo this step", "Your own steps can be undone, and the newest import or merge")
        self.go, close = push_button("&Go to it", "Show its question and answer", "primary"), close_button()
        line = row(self.only_this, self.words, self.undo, self.go, close, spacing=10)
        line.setStretchFactor(self.words, 1)
        self.setLayout(column(self.table, line, spacing=10, margins=(12, 12, 12, 12)))
        self.only_this.toggled.connect(self._fill)
        self.table.itemSelectionChanged.connect(self._offer)
        self.table.activated.connect(self._go)
        self.undo.clicked.connect(self._undo)
        self.go.clicked.connect(self._go)
        close.clicked.connect(self.reject)
        self.resize(min(1160, parent.width() - 40), 520)
        self._fill()

    @property
    def _event(self) -> HistoryEntry | None:
        return self._events[self.table.currentRow()] if self._events and self.table.currentRow() >= 0 else None

    def _fill(self) -> None:
        self._events = history(
            self._selection.study, [self._selection.case.row] if self.only_this.isChecked() else None, _MOST
        )
        self._events = [event for event in self._events if self._selection.only_author in (None, event.author)]
        self.table.setRowCount(len(self._events))
        for line, event in enumerate(self._events):
            when = datetime.fromisoformat(event.time).astimezone().strftime("%Y-%m-%d %H:%M:%S")
            words = event.words + " (undone)" * event.is_undone
            for at, text in enumerate((when, event.author, event.target.question or "", event.run, words)):
                self.table.setItem(line, at, cell(text, "muted" * event.is_undone))
        fit_columns(self.table, 176)
        self.table.setCurrentCell(0, 0)
        more = f"The newest {_MOST:,}. `cuelens history` lists all." * (len(self._events) == _MOST)
        self.words.setText(more if self._events else "Nothing has been changed.")
        self._offer()

    def _offer(self) -> None:
        event = self._event
        self.go.setEnabled(event is not None and bool(event.target.question))
        is_mine = event is not None and (event.author == current_user() or event.operation is not None)
        self.undo.setEnabled(event is not None and is_mine and not event.is_undone)

    def _undo(self) -> None:
        if event := self._event:
            try:
                if event.operation:
                    undoing.invert(self, self._reviewer, event.operation, event.words.startswith("Undo. "))
                else:
                    self._reviewer.invert(steps.inverse(self._selection.study.db, event.author, event.time))
                self._fill()
            except CueLensError as error:
                self.words.setText(str(error))
            self.table.setFocus()

    def _go(self) -> None:
        if (event := self._event) and (row := self._selection.study.catalog.rows_by_key.get(event.target.key)):
            self._reviewer.reviewing.go_to(row, event.target.run, event.target.repeat)
            self.accept()
