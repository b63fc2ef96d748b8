"""One result table on the Compare page, with its title, note and chart, and the buttons that copy and save them."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QApplication, QBoxLayout, QFileDialog, QFrame, QMenu, QMessageBox, QToolButton, QWidget

from cuelens.core.analysis.table import ResultTable
from cuelens.core.analysis.table_text import FORMATS
from cuelens.core.errors import CueLensError
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, described, escape_markup, label, row

from .cards import CardList
from .grid import TableGrid
from .pictures import ENDINGS, save_picture

if TYPE_CHECKING:
    from .chart_view import ChartView

_MARGIN, _GAP, _TOOLS = 12, 24, 200
_NARROWEST_CHART, _ROOMY_CHART, _WIDEST_CHART = 360, 480, 900
_WIDEST_NOTE = 760  # where the note is all there is to read


class TableSection(QFrame):
    """Holds one table's widgets. A table without lines has only its note, which says what the analysis needs.

    A table whose lines have cards is shown as `cards`, and any other as a `grid`.
    """

    opened = Signal(object, object, int)  # the table, a line, and a column

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.table = table
        self.cards = CardList(table) if table.has_cards else None
        self.grid = TableGrid(table) if table.lines and not self.cards else None
        self.chart = _chart_view(table) if self.grid and table.chart else None
        key = "" if self.cards else table.key
        self.note = label(f"{table.note} {key}".strip(), "muted" if table.lines else "empty", wrap=True)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.done = ElidedLabel(style="muted")
        self._room = QSize()
        self._body = row(spacing=_GAP)
        self.title = label(table.title, "question", wrap=True)
        head = row(self.title, self.done)
        head.setStretchFactor(self.title, 1)
        for part in (self.grid, self.chart):
            if part is not None:
                part.opened.connect(partial(self.opened.emit, table))
                self._body.addWidget(part, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        if self.cards:
            self._body.addWidget(self.cards, 1)
        self._body.addStretch(0 if self.cards else 1)
        if self.grid:
            self.grid.sorted.connect(lambda: self.fit(self._room))
        if table.lines:
            for tool in self._tools():
                head.addWidget(tool)
        note = row()
        note.addWidget(self.note, 1)
        if not table.lines:
            self.note.setMaximumWidth(_WIDEST_NOTE)
            note.addStretch(0)
        self.setLayout(column(head, note, self._body, spacing=4, margins=(_MARGIN, 8, _MARGIN, 6)))
        self.note.setVisible(bool(table.note))

    def focus_table(self) -> None:
        """Gives the keys to the grid, or to the current card."""
        if table := self.grid or (self.cards and self.cards.current):
            table.setFocus()

    def fit(self, room: QSize) -> None:
        """Lays the section out for a page of this size.

        A table that is taller than the page scrolls under its own headings. The chart goes beside it if there is room.
        """
        self._room = room
        if self.cards:
            self.cards.fit(room.width() - 2 * _MARGIN)
        if self.grid is None or not room.isValid():
            return
        width, whole = room.width() - 2 * _MARGIN, self.grid.whole_size()
        above = 36 + self.title.heightForWidth(width - _TOOLS)
        if self.table.note:
            above += self.note.heightForWidth(width)
        is_tall, spare = whole.height() > room.height() / 2, width - whole.width() - _GAP
        is_beside = self.chart is not None and spare >= (_NARROWEST_CHART if is_tall else _ROOMY_CHART)
        grid_width = max(whole.width(), width - _GAP - _ROOMY_CHART) if is_beside else width
        self.grid.fit_to(QSize(grid_width, max(200, room.height() - above)))
        if self.chart is None:
            return
        chart_width = width - self.grid.width() - _GAP if is_beside else width
        self.chart.show_lines(self.grid.lines, min(_WIDEST_CHART, max(_NARROWEST_CHART, chart_width)))
        if is_beside:
            self._body.setDirection(QBoxLayout.Direction.LeftToRight)
        elif is_tall and self.chart.height() < whole.height():  # the shorter goes first, so that both start on screen
            self._body.setDirection(QBoxLayout.Direction.BottomToTop)
        else:
            self._body.setDirection(QBoxLayout.Direction.TopToBottom)
        self._body.setSpacing(_GAP if is_beside else 8)

    def continue_from(self, old: "TableSection", had_focus: QWidget | None) -> None:
        """Takes over the order, the cursor, the zoom and the focus of the section whose figures this one updates."""
        if old.cards and self.cards:
            self.cards.continue_from(old.cards, had_focus)
        if not (old.grid and self.grid):
            return
        if old.table.headings == self.table.headings:
            self.grid.sort_by(old.grid.order)
            cursor = old.grid.currentIndex()
            self.grid.setCurrentIndex(self.grid.cells.index(cursor.row(), cursor.column()))
            if had_focus is old.grid:
                self.grid.setFocus()
            if old.chart and self.chart and old.table.chart == self.table.chart:
                if [line.name for line in old.table.lines] == [line.name for line in self.table.lines]:
                    self.chart.plot.continue_from(old.chart.plot)
                if had_focus is old.chart.plot:
                    self.chart.setFocus()
        self.grid.scroll_like(old.grid)

    def copy_as(self, form: str) -> None:
        """Copies the table, as it is sorted, to the clipboard in one of FORMATS."""
        if self.table.lines:
            QApplication.clipboard().setText(FORMATS[form](self._as_sorted(), not self.with_details.isChecked()))
            self.done.setText(f"Copied as {form}")

    def save(self) -> None:
        """Asks for a file, and saves the chart or the heat map there."""
        if not self.table.lines:
            return
        kinds = {f"{ending[1:].upper()} (*{ending})": ending for ending in ENDINGS}
        dialog = QFileDialog(self, "Save the chart", "", ";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind][1:]))
        dialog.selectFile(re.sub(r"\W+", "-", self.table.title.lower())[:60].strip("-"))
        if dialog.exec():
            path = Path(dialog.selectedFiles()[0])
            try:
                save_picture(self._as_sorted(), path)
                self.done.setText(f"Saved {path.name}")
            except CueLensError as error:
                QMessageBox.warning(self, "The chart was not saved", escape_markup(str(error)))
        dialog.deleteLater()

    def _as_sorted(self) -> ResultTable:
        return replace(self.table, lines=self.grid.lines) if self.grid else self.table

    def _tools(self) -> list[QToolButton]:
        menu = QMenu(self)
        for form in FORMATS:
            menu.addAction(f"As {form}").triggered.connect(lambda _=False, form=form: self.copy_as(form))
        menu.addSeparator()
        self.with_details = menu.addAction("With intervals and counts")
        self.with_details.setCheckable(True)
        self.with_details.setChecked(True)
        copy = _tool("Copy", "Copy the table as CSV (Ctrl+C), Markdown (Ctrl+M) or LaTeX (Ctrl+L)", "content-copy")
        save = _tool("Save chart…", "Save its chart or heat map as PNG or SVG (Ctrl+E)", "image-outline")
        copy.setMenu(menu)
        copy.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        save.clicked.connect(self.save)
        return [copy, save]


def _chart_view(table: ResultTable) -> "ChartView":
    from .chart_view import ChartView  # this loads pyqtgraph

    return ChartView(table)


def _tool(text: str, about: str, glyph: str) -> QToolButton:
    button = described(QToolButton(), text, about)
    button.setText(text)
    button.setIcon(theme.icon(glyph, theme.colour("muted")))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
