"""The History dialog, which lists every step with its author and time."""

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
    """Shows the newest steps. The user can go to a step's question, and undo their own steps or the last import."""

    def __init__(self, reviewer: ReviewCommands, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("History")
        self._reviewer, self._selection = reviewer, reviewer.selection
        self._entries: list[HistoryEntry] = []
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
        self.table.itemSelectionChanged.connect(self._enable_buttons)
        self.table.activated.connect(self._go)
        self.undo.clicked.connect(self._undo)
        self.go.clicked.connect(self._go)
        close.clicked.connect(self.reject)
        self.resize(min(1160, parent.width() - 40), 520)
        self._fill()

    @property
    def _entry(self) -> HistoryEntry | None:
        return self._entries[self.table.currentRow()] if self._entries and self.table.currentRow() >= 0 else None

    def _fill(self) -> None:
        self._entries = history(
            self._selection.study, [self._selection.case.row] if self.only_this.isChecked() else None, _MOST
        )
        self._entries = [entry for entry in self._entries if self._selection.only_author in (None, entry.author)]
        self.table.setRowCount(len(self._entries))
        for line, entry in enumerate(self._entries):
            when = datetime.fromisoformat(entry.time).astimezone().strftime("%Y-%m-%d %H:%M:%S")
            words = f"{entry.words} (undone)" if entry.is_undone else entry.words
            for place, text in enumerate((when, entry.author, entry.target.question or "", entry.run, words)):
                self.table.setItem(line, place, cell(text, "muted" if entry.is_undone else ""))
        fit_columns(self.table, 176)
        self.table.setCurrentCell(0, 0)
        more = f"The newest {_MOST:,}. `cuelens history` lists all." if len(self._entries) == _MOST else ""
        self.words.setText(more if self._entries else "Nothing has been changed.")
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        entry = self._entry
        self.go.setEnabled(entry is not None and bool(entry.target.question))
        is_mine = entry is not None and (entry.author == current_user() or entry.operation is not None)
        self.undo.setEnabled(entry is not None and is_mine and not entry.is_undone)

    def _undo(self) -> None:
        if entry := self._entry:
            try:
                if entry.operation:
                    undoing.invert(self, self._reviewer, entry.operation, entry.words.startswith("Undo. "))
                else:
                    self._reviewer.invert(steps.inverse(self._selection.study.db, entry.author, entry.time))
                self._fill()
            except CueLensError as error:
                self.words.setText(str(error))
            self.table.setFocus()

    def _go(self) -> None:
        if (entry := self._entry) and (row := self._selection.study.catalog.rows_by_key.get(entry.target.key)):
            self._reviewer.review_cursor.go_to(row, entry.target.run, entry.target.repeat)
            self.accept()
