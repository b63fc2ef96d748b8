"""A table as a sortable heat map. A click or Return on a cell asks for its questions."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from cuelens.core.analysis.table import Cell, ResultTable, TableLine
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import described, plain_tooltip

from .cell_painting import TableMetrics, paint_cell, paint_heading, paint_name, write

Index = QModelIndex | QPersistentModelIndex
Order = tuple[int, bool] | None  # the column, and whether it rises
_ROOT = QModelIndex()
_SCROLL_BAR = 8


def tip_for(table: ResultTable, line: TableLine, column: int) -> str:
    cell = line.cells[column]
    opens = f"Click to open {count_of(len(cell.at), 'question')}" if cell.at is not None and cell.opens else ""
    words = f"{table.words_for(line, column)}: {cell.text}" + f" ({cell.detail})" * bool(cell.detail and not cell.tip)
    return plain_tooltip("\n".join(filter(None, [words, cell.tip, opens]))) if cell.text else ""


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
            return tip_for(self.table, self.lines[index.row()], index.column())
        return self.cell(index).text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        text = self.table.headings[section] if across else self.lines[section].name
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(text + "\nClick, or press S, to sort" * across)
        return text if role == Qt.ItemDataRole.DisplayRole else None


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: "TableGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, box = self._grid.cells.cell(index), QRectF(option.rect)
        paint_cell(painter, box, cell, self._grid.measures.numeric)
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
        return QSize(self._grid.names_width, self._grid.measures.head)

    def paintSection(self, painter: QPainter, rect: QRect, at: int) -> None:
        grid, box = self._grid, QRectF(rect)
        if self.orientation() == Qt.Orientation.Vertical:
            paint_name(painter, box, grid.lines[at].name, grid.lines[at].fixed)
            return
        paint_heading(painter, box, grid.measures.headings[at], grid.measures.numeric)
        if grid.order and grid.order[0] == at:
            painter.fillRect(QRectF(box.left(), box.bottom() - 2, box.width(), 2), theme.colour("accent"))
            arrow = QRectF(box.right() - 9, box.bottom() - 18, 9, 14)
            write(painter, arrow, "▴" if grid.order[1] else "▾", theme.font(12), theme.colour("accent"))


class TableGrid(QTableView):
    opened = Signal(object, int)  # a line, and a column
    sorted = Signal()

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.measures = TableMetrics(table)
        self.names_width = self.measures.names
        self.order: Order = None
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
        self.verticalHeader().setDefaultSectionSize(self.measures.line)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().sectionClicked.connect(self._sort_further)
        self.verticalHeader().sectionClicked.connect(lambda at: self._open(self.cells.index(at, 0)))
        self.clicked.connect(self._open)

    @property
    def lines(self) -> list[TableLine]:
        """In the order shown."""
        return self.cells.lines

    def whole_size(self) -> QSize:
        measures = self.measures
        width, height = measures.names + sum(measures.columns), measures.head + len(self.lines) * measures.line
        return QSize(width + _SCROLL_BAR + 2, height + _SCROLL_BAR + 2)

    def scroll_like(self, other: "TableGrid") -> None:
        self.updateGeometries()
        self.horizontalScrollBar().setValue(other.horizontalScrollBar().value())
        self.verticalScrollBar().setValue(other.verticalScrollBar().value())

    def fit_to(self, room: QSize) -> None:
        """What is cut short gets any spare width. Where there is too little, words wrap in their last column."""
        measures, whole = self.measures, self.whole_size()
        widths, spare = [measures.names, *measures.columns], room.width() - whole.width()
        if spare < 0 and not measures.numeric:
            widths[-1] = min(max(260, widths[-1] + spare), widths[-1])
        for at, wanted in enumerate([measures.whole_names, *measures.whole_columns[:-1]]):
            more = max(0, min(wanted - widths[at], spare))
            widths[at], spare = widths[at] + more, spare - more
        self.names_width = widths[0]
        for at, width in enumerate(widths[1:]):
            self.setColumnWidth(at, width)
        self.setFixedSize(room.width() - max(spare, 0), min(whole.height(), room.height()))
        self.updateGeometries()

    def sort_by(self, order: Order) -> None:
        """Yardsticks stay on top, and blank cells go last."""
        lines = list(self.cells.table.lines)
        self.order = order if order and order[0] < self.cells.columnCount() else None
        if self.order:
            column, rising = self.order
            numeric = self.measures.numeric
            fixed, free = ([line for line in lines if line.fixed == wanted] for wanted in (True, False))
            free.sort(key=lambda line: _key(line.cells[column], numeric), reverse=not rising)
            lines = fixed + sorted(free, key=lambda line: numeric and line.cells[column].value is None)
        self.cells.lines = lines
        for part in (self, self.horizontalHeader(), self.verticalHeader()):
            part.viewport().update()
        self.sorted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open(self.currentIndex())
        elif event.key() == Qt.Key.Key_S:
            self._sort_further(self.currentIndex().column())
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

    def _sort_further(self, column: int) -> None:
        """Falling, then rising, then as it came. Text rises first."""
        first = not self.measures.numeric
        steps: dict[Order, Order] = {(column, first): (column, not first), (column, not first): None}
        self.sort_by(steps.get(self.order, (column, first)))

    def _open(self, index: QModelIndex) -> None:
        if self.cells.cell(index).opens:
            self.opened.emit(self.lines[index.row()], index.column())


def _key(cell: Cell, numeric: bool) -> tuple[float, str]:
    return (cell.value or 0, "") if numeric else (0, cell.text.casefold())
