"""Shows a result table as a sortable heat map. A click or Return on a cell asks for its questions to be opened."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from cuelens.core.analysis.table import Cell, ResultTable, TableLine
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described, plain_tooltip

from .cell_painting import TableMetrics, draw_text, paint_cell, paint_heading, paint_name

Index = QModelIndex | QPersistentModelIndex
SortOrder = tuple[int, bool] | None  # the column, and whether it rises
_ROOT = QModelIndex()
_SCROLL_BAR = 8


def describe_cell(table: ResultTable, line: TableLine, column: int, how_to_open: str = "Click") -> str:
    """Returns a few lines of plain text: what a cell is, its figures, and how many questions it opens."""
    cell = line.cells[column]
    if not cell.text:
        return ""
    lines = [f"{table.cell_title(line, column)}: {cell.text}"]
    if cell.tip:
        lines.append(cell.tip)
    elif cell.detail:
        lines[0] += f" ({cell.detail})"
    if cell.questions is not None and cell.opens:
        lines.append(f"{how_to_open} to open {count_of(len(cell.questions), 'question')}")
    return "\n".join(lines)


class _GridModel(QAbstractTableModel):
    def __init__(self, table: ResultTable, parent: QTableView) -> None:
        super().__init__(parent)
        self.table, self.lines = table, list(table.lines)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.headings)

    def cell(self, index: Index) -> Cell:
        return self.lines[index.row()].cells[index.column()] if index.isValid() else Cell()

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(describe_cell(self.table, self.lines[index.row()], index.column()))
        return self.cell(index).text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = orientation == Qt.Orientation.Horizontal
        text = self.table.headings[section] if is_heading else self.lines[section].name
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(f"{text}\nClick, or press S, to sort" if is_heading else text)
        return text if role == Qt.ItemDataRole.DisplayRole else None


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: "TableGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, box = self._grid.cells.cell(index), QRectF(option.rect)
        paint_cell(painter, box, cell, self._grid.metrics.is_numeric)
        current = option.state & QStyle.StateFlag.State_HasFocus
        if current or (option.state & QStyle.StateFlag.State_MouseOver and cell.opens):
            painter.setPen(QPen(theme.colour("accent"), 2 if current else 1))
            painter.drawRect(box.adjusted(1, 1, -1, -1))


class _GridHeader(QHeaderView):
    def __init__(self, way: Qt.Orientation, grid: "TableGrid") -> None:
        super().__init__(way, grid)
        self._grid = grid
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(10)

    def sizeHint(self) -> QSize:
        return QSize(self._grid.names_width, self._grid.metrics.heading_height)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        grid, box = self._grid, QRectF(rect)
        if self.orientation() == Qt.Orientation.Vertical:
            paint_name(painter, box, grid.lines[section].name, grid.lines[section].fixed)
            return
        paint_heading(painter, box, grid.metrics.headings[section], grid.metrics.is_numeric)
        if grid.order and grid.order[0] == section:
            painter.fillRect(QRectF(box.left(), box.bottom() - 2, box.width(), 2), theme.colour("accent"))
            arrow = QRectF(box.right() - 9, box.bottom() - 18, 9, 14)
            draw_text(painter, arrow, "▴" if grid.order[1] else "▾", theme.font(12), theme.colour("accent"))


class TableGrid(QTableView):
    """Holds one result table, and the order that the user has sorted its lines in. The table never changes."""

    opened = Signal(object, int)  # a line, and a column
    sorted = Signal()

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.metrics = TableMetrics(table)
        self.names_width = self.metrics.names_width
        self.order: SortOrder = None
        self.cells = _GridModel(table, self)
        self.setHorizontalHeader(_GridHeader(Qt.Orientation.Horizontal, self))
        self.setVerticalHeader(_GridHeader(Qt.Orientation.Vertical, self))
        self.setModel(self.cells)
        self.setItemDelegate(_CellDelegate(self))
        self.setObjectName("grid")
        described(self, table.title, "Return opens a cell's questions, and S sorts by its column")
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.metrics.line_height)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().sectionClicked.connect(self._cycle_sort)
        self.verticalHeader().sectionClicked.connect(lambda section: self._open(self.cells.index(section, 0)))
        self.clicked.connect(self._open)

    @property
    def lines(self) -> list[TableLine]:
        """In the order shown."""
        return self.cells.lines

    def whole_size(self) -> QSize:
        """Returns the size at which nothing needs scrolling."""
        return self.metrics.whole_size + QSize(_SCROLL_BAR + 2, _SCROLL_BAR + 2)

    def scroll_like(self, other: "TableGrid") -> None:
        self.updateGeometries()
        self.horizontalScrollBar().setValue(other.horizontalScrollBar().value())
        self.verticalScrollBar().setValue(other.verticalScrollBar().value())

    def fit_to(self, room: QSize) -> None:
        """Sizes the grid to at most `room`. Spare width goes to names and columns that are cut short.

        If a table of words has too little width, its last column narrows and wraps.
        """
        metrics, whole = self.metrics, self.whole_size()
        widths, spare = [metrics.names_width, *metrics.column_widths], room.width() - whole.width()
        if spare < 0 and not metrics.is_numeric:
            widths[-1] = min(max(260, widths[-1] + spare), widths[-1])
        for number, wanted in enumerate([metrics.whole_names_width, *metrics.whole_column_widths[:-1]]):
            more = max(0, min(wanted - widths[number], spare))
            widths[number], spare = widths[number] + more, spare - more
        self.names_width = widths[0]
        for column, width in enumerate(widths[1:]):
            self.setColumnWidth(column, width)
        self.setFixedSize(room.width() - max(spare, 0), min(whole.height(), room.height()))
        self.updateGeometries()

    def sort_by(self, order: SortOrder) -> None:
        """Sorts the lines by a column, or with None puts them back. Baselines stay on top, and blanks go last."""
        lines = list(self.cells.table.lines)
        self.order = order if order and order[0] < self.cells.columnCount() else None
        if self.order:
            column, rising = self.order
            is_numeric = self.metrics.is_numeric
            fixed, free = ([line for line in lines if line.fixed == wanted] for wanted in (True, False))
            free.sort(key=lambda line: _sort_key(line.cells[column], is_numeric), reverse=not rising)
            lines = fixed + sorted(free, key=lambda line: is_numeric and line.cells[column].value is None)
        self.cells.lines = lines
        for part in (self, self.horizontalHeader(), self.verticalHeader()):
            part.viewport().update()
        self.sorted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open(self.currentIndex())
        elif event.key() == Qt.Key.Key_S:
            self._cycle_sort(self.currentIndex().column())
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Moving the cursor scrolls, which would put another cell under a click.
        if event.reason() != Qt.FocusReason.MouseFocusReason and not self.currentIndex().isValid():
            self.setCurrentIndex(self.cells.index(0, 0))
        super().focusInEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        opens = self.cells.cell(self.indexAt(event.position().toPoint())).opens
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if opens else Qt.CursorShape.ArrowCursor)
        super().mouseMoveEvent(event)

    def _cycle_sort(self, column: int) -> None:
        """Goes to a column's next order: falling, then rising, then unsorted. Text rises first."""
        first = not self.metrics.is_numeric
        steps: dict[SortOrder, SortOrder] = {(column, first): (column, not first), (column, not first): None}
        self.sort_by(steps.get(self.order, (column, first)))

    def _open(self, index: QModelIndex) -> None:
        if self.cells.cell(index).opens:
            self.opened.emit(self.lines[index.row()], index.column())


def _sort_key(cell: Cell, is_numeric: bool) -> tuple[float, str]:
    return (cell.value or 0, "") if is_numeric else (0, cell.text.casefold())
