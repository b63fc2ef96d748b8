"""A chart on screen. A click on a bar or a point asks for its questions."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from cuelens.core.analysis.table import ResultTable, TableLine
from cuelens.viewers.common import theme

from .charts import Drawing, Mark
from .grid import tip_for


class Plot(QWidget):
    """It takes no keys, as each mark is also a cell of the table beside it."""

    opened = Signal(object, int)  # a line, and a column

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self._table = table
        self._hovered: Mark | None = None
        self.drawing = Drawing(table, table.lines, 400)
        self.setMouseTracking(True)
        self.setAccessibleName(f"Chart: {table.title}")

    def show_lines(self, lines: list[TableLine], width: int) -> None:
        self.drawing, self._hovered = Drawing(self._table, lines, width), None
        self.setFixedSize(width, self.drawing.height)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._hovered:
                painter.fillRect(self._hovered.box, theme.colour("picked"))
            self.drawing.paint(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._mark_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (mark := self._mark_at(event.position())):
            self.opened.emit(mark.line, mark.column)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (mark := self._mark_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tip_for(self._table, mark.line, mark.column), self)
            return True
        return super().event(event)

    def _hover(self, mark: Mark | None) -> None:
        if (mark and mark.box) != (self._hovered and self._hovered.box):
            self._hovered = mark
            self.setCursor(Qt.CursorShape.PointingHandCursor if mark else Qt.CursorShape.ArrowCursor)
            self.update()

    def _mark_at(self, point: QPointF) -> Mark | None:
        marks = [mark for mark in self.drawing.marks if mark.box.contains(point) and mark.line.cells[mark.column].opens]
        return min(marks, key=lambda mark: (mark.box.center() - point).manhattanLength(), default=None)
