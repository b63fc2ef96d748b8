"""One table with its title, its note, its chart, and the ways to take them elsewhere."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QApplication, QBoxLayout, QFileDialog, QFrame, QMenu, QMessageBox, QToolButton

from cuelens.core.analysis.table import ResultTable
from cuelens.core.analysis.table_text import FORMATS
from cuelens.core.errors import CueLensError
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, described, escape_markup, label, row

from .grid import TableGrid
from .pictures import ENDINGS, save_picture
from .plot import Plot

_MARGIN, _GAP, _TOOLS = 12, 24, 200
_NARROWEST_CHART, _ROOMY_CHART, _WIDEST_CHART = 360, 480, 900


class TableSection(QFrame):
    opened = Signal(object, object, int)  # the table, a line, and a column

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.table = table
        self.grid = TableGrid(table) if table.lines else None
        self.plot = Plot(table) if table.lines and table.chart else None
        self.note = label(f"{table.note} {table.key}".strip(), "muted" if table.lines else "", wrap=True)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.done = ElidedLabel(style="muted")
        self._room = QSize()
        self._body = row(spacing=_GAP)
        self.title = label(table.title, "question", wrap=True)
        head = row(self.title, self.done)
        head.setStretchFactor(self.title, 1)
        for part in (self.grid, self.plot):
            if part is not None:
                part.opened.connect(partial(self.opened.emit, table))
                self._body.addWidget(part, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        self._body.addStretch(1)
        if self.grid:
            self.grid.sorted.connect(lambda: self.fit(self._room))
            for tool in self._tools():
                head.addWidget(tool)
        self.setLayout(column(head, self.note, self._body, spacing=4, margins=(_MARGIN, 8, _MARGIN, 6)))
        self.note.setVisible(bool(table.note))

    def fit(self, room: QSize) -> None:
        """A table taller than the page scrolls under its own headings. The chart goes beside it if it can."""
        self._room = room
        if self.grid is None or not room.isValid():
            return
        width, whole = room.width() - 2 * _MARGIN, self.grid.whole_size()
        above = 36 + self.title.heightForWidth(width - _TOOLS) + self.note.heightForWidth(width) * bool(self.table.note)
        is_tall, spare = whole.height() > room.height() / 2, width - whole.width() - _GAP
        beside = self.plot is not None and spare >= (_NARROWEST_CHART if is_tall else _ROOMY_CHART)
        own = max(whole.width(), width - _GAP - _ROOMY_CHART) if beside else width
        self.grid.fit_to(QSize(own, max(200, room.height() - above)))
        if self.plot:
            self.plot.show_lines(self.grid.lines, min(_WIDEST_CHART, width - (self.grid.width() + _GAP) * beside))
            # Of two that are stacked the shorter goes first, so that both start on screen.
            ways = QBoxLayout.Direction
            stacked = ways.BottomToTop if is_tall and self.plot.height() < whole.height() else ways.TopToBottom
            self._body.setDirection(ways.LeftToRight if beside else stacked)
            self._body.setSpacing(_GAP if beside else 8)

    def copy_as(self, form: str) -> None:
        if self.grid:
            QApplication.clipboard().setText(FORMATS[form](self._as_sorted(), not self.with_details.isChecked()))
            self.done.setText(f"Copied as {form}")

    def save(self) -> None:
        if not self.grid:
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


def _tool(text: str, about: str, glyph: str) -> QToolButton:
    made = described(QToolButton(), text, about)
    made.setText(text)
    made.setIcon(theme.icon(glyph, theme.colour("muted")))
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made
