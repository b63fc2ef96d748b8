"""Makes the tables of dialogs, so that they all look and behave alike."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described, plain_tooltip


def table(name: str, about: str, headings: Sequence[str]) -> QTableWidget:
    """Returns an empty table whose rows are selected whole. `name` is for screen readers, and `about` the tooltip."""
    widget = described(QTableWidget(0, len(headings)), name, about)
    widget.setHorizontalHeaderLabels(list(headings))
    widget.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    widget.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    widget.setShowGrid(False)
    widget.setWordWrap(False)
    widget.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # ids and the names of runs differ index their ends
    widget.setTabKeyNavigation(False)
    widget.verticalHeader().hide()
    widget.verticalHeader().setDefaultSectionSize(28)
    header = widget.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    return widget


def cell(text: str, ink: str = "", *, editable: bool = False) -> QTableWidgetItem:
    """Returns a cell of one line, with the whole text in its tooltip. `ink` names one of the theme's colours."""
    item = QTableWidgetItem(" ".join(text[:500].split()))
    item.setToolTip(plain_tooltip(text))
    if not editable:
        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
    if ink:
        item.setForeground(theme.colour(ink))
    return item


def fit_columns(widget: QTableWidget, widest: int) -> None:
    """Fits each column to its contents, up to `widest` pixels. The last column takes the rest."""
    widget.resizeColumnsToContents()
    for index in range(widget.columnCount() - 1):
        widget.setColumnWidth(index, min(widget.columnWidth(index) + 6, widest))
