"""The look that the dialogs' tables share."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described, plain_tooltip


def table(name: str, about: str, headings: Sequence[str]) -> QTableWidget:
    made = described(QTableWidget(0, len(headings)), name, about)
    made.setHorizontalHeaderLabels(list(headings))
    made.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    made.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    made.setShowGrid(False)
    made.setWordWrap(False)
    made.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # ids and the names of runs differ at their ends
    made.setTabKeyNavigation(False)
    made.verticalHeader().hide()
    made.verticalHeader().setDefaultSectionSize(28)
    header = made.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    return made


def cell(text: str, ink: str = "", *, editable: bool = False) -> QTableWidgetItem:
    made = QTableWidgetItem(" ".join(text[:500].split()))
    made.setToolTip(plain_tooltip(text))
    if not editable:
        made.setFlags(made.flags() & ~Qt.ItemFlag.ItemIsEditable)
    if ink:
        made.setForeground(theme.colour(ink))
    return made


def fit_columns(shown: QTableWidget, widest: int) -> None:
    shown.resizeColumnsToContents()
    for at in range(shown.columnCount() - 1):
        shown.setColumnWidth(at, min(shown.columnWidth(at) + 6, widest))
