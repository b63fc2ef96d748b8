"""Bars and curves of a table's cells, painted on screen and in pictures alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from cuelens.core.analysis.table import Chart, ResultTable, TableLine
from cuelens.viewers.common import theme

from .cell_painting import Inks, write

_LEGEND_LINE, _AXIS, _VALUE_ROOM, _CURVES_HEIGHT = 20, 42, 56, 280
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Mark(NamedTuple):
    """A bar or a point, and its cell."""

    box: QRectF
    line: TableLine
    column: int


class Drawing:
    """One chart at one width. `marks` is filled by painting."""

    def __init__(self, table: ResultTable, lines: Sequence[TableLine], width: int, inks: Inks = theme.colour) -> None:
        assert table.chart is not None
        self._table, self._lines, self._width, self._inks = table, lines, width, inks
        self._chart: Chart = table.chart
        self._font = theme.font(12)
        self._metrics = QFontMetricsF(self._font)
        self._is_bars = self._chart.kind == "bars"
        self._ticks = self._ticks_around(lines)
        self._legend = self._lay_out_legend()
        self._top = (self._legend[-1][0].bottom() if self._legend else 0) + 8
        self._thickness = 16 if len(self._chart.columns) == 1 else 13
        self._group = self._thickness * len(self._chart.columns) + 10
        self.height = int(self._top + (self._group * len(lines) if self._is_bars else _CURVES_HEIGHT) + _AXIS)
        self.marks: list[Mark] = []

    def paint(self, painter: QPainter) -> None:
        self.marks = []
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for series, (box, name) in enumerate(self._legend):
            painter.fillRect(QRectF(box.left(), box.center().y() - 5, 10, 10), self._ink(series))
            self._write(painter, box.adjusted(15, 0, 0, 0), name)
        (self._paint_bars if self._is_bars else self._paint_curves)(painter)

    def _paint_bars(self, painter: QPainter) -> None:
        names = min(0.38 * self._width, max(self._metrics.horizontalAdvance(line.name) for line in self._lines)) + 14
        plot = QRectF(names, self._top, self._width - names - _VALUE_ROOM, self._group * len(self._lines))

        def x(value: float) -> float:
            return plot.left() + self._share(value) * plot.width()

        for tick in self._ticks:
            self._rule(painter, QPointF(x(tick), plot.top()), QPointF(x(tick), plot.bottom()), strong=tick == 0)
            self._write(painter, QRectF(x(tick) - 30, plot.bottom() + 3, 60, 16), self._words(tick), _CENTRE, "muted")
        self._write(painter, QRectF(0, plot.bottom() + 21, self._width, 16), self._chart.axis, _CENTRE, "muted")
        for at, line in enumerate(self._lines):
            top = plot.top() + at * self._group
            self._write(painter, QRectF(0, top, names - 10, self._group), line.name, _RIGHT)
            for series, column in enumerate(self._chart.columns):
                cell = line.cells[column]
                row = QRectF(plot.left(), top + 5 + series * self._thickness, plot.width(), self._thickness - 1)
                if cell.value is None:  # say why, since a missing bar looks like zero
                    write(painter, row.adjusted(4, 0, 0, 0), cell.text, theme.font(11), self._inks("muted"))
                    continue
                low, high = sorted((x(0), x(cell.value)))
                painter.fillRect(QRectF(low, row.top(), max(1.5, high - low), row.height()), self._ink(series))
                if cell.interval:
                    start, end = (QPointF(x(value), row.center().y()) for value in cell.interval)
                    self._whisker(painter, start, end, self._inks("text", alpha=200))
                beside = QRectF(plot.right(), row.top(), _VALUE_ROOM - 4, row.height())
                write(painter, beside, cell.text, theme.font(11), self._inks("text"), _RIGHT)
                self.marks.append(Mark(row.united(beside), line, column))

    def _paint_curves(self, painter: QPainter) -> None:
        plot, columns = QRectF(50, self._top + 6, self._width - 62, _CURVES_HEIGHT - 6), self._chart.columns
        step = plot.width() / len(columns)

        def y(value: float) -> float:
            return plot.bottom() - self._share(value) * plot.height()

        for tick in self._ticks:
            self._rule(painter, QPointF(plot.left(), y(tick)), QPointF(plot.right(), y(tick)), strong=tick == 0)
            self._write(painter, QRectF(0, y(tick) - 8, 42, 16), self._words(tick), _RIGHT, "muted")
        for at, column in enumerate(columns):
            box = QRectF(plot.left() + at * step, plot.bottom() + 4, step, 16)
            self._write(painter, box, self._table.headings[column], _CENTRE, "muted")
        apart = min(8, 0.4 * step / len(self._lines))  # so that the intervals do not hide each other
        for series, line in enumerate(self._lines):
            ink, points = self._ink(series), []
            for at, column in enumerate(columns):
                if (cell := line.cells[column]).value is None:
                    continue
                x = plot.left() + (at + 0.5) * step + (series - (len(self._lines) - 1) / 2) * apart
                points.append(QPointF(x, y(cell.value)))
                if cell.interval:
                    self._whisker(painter, QPointF(x, y(cell.interval[0])), QPointF(x, y(cell.interval[1])), ink)
                self.marks.append(Mark(QRectF(x - 8, points[-1].y() - 8, 16, 16), line, column))
            painter.setPen(QPen(ink, 2, (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine)[series // 6 % 2]))
            painter.drawPolyline(points)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            for point in points:
                painter.drawEllipse(point, 4.5, 4.5)

    def _lay_out_legend(self) -> list[tuple[QRectF, str]]:
        headings = [self._table.headings[column] for column in self._chart.columns]
        names = headings * (len(headings) > 1) if self._is_bars else [line.name for line in self._lines]
        placed, x, y = [], 0.0, 0
        for name in names:
            width = min(self._width, self._metrics.horizontalAdvance(name) + 30)
            if x and x + width > self._width:
                x, y = 0, y + _LEGEND_LINE
            placed.append((QRectF(x, y, width, _LEGEND_LINE), name))
            x += width
        return placed

    def _ticks_around(self, lines: Sequence[TableLine]) -> list[float]:
        cells = [line.cells[column] for line in lines for column in self._chart.columns]
        values = [0.0, *(end for cell in cells if cell.value is not None for end in cell.interval or (cell.value,))]
        span = max(values) - min(values) or 1
        unit = 10 ** math.floor(math.log10(span / 6))
        step = next(unit * factor for factor in (1, 2, 5, 10, 20) if span / (unit * factor) <= 6)
        first, last = math.floor(min(values) / step + 1e-9), math.ceil(max(values) / step - 1e-9)
        return [round(at * step, 9) for at in range(first, max(last, first + 1) + 1)]

    def _share(self, value: float) -> float:
        return (value - self._ticks[0]) / (self._ticks[-1] - self._ticks[0])

    def _words(self, tick: float) -> str:
        return {"percent": f"{100 * tick:g}%", "points": f"{100 * tick:g}", "number": f"{tick:g}"}[self._chart.unit]

    def _ink(self, series: int) -> QColor:
        return self._inks(self._chart.inks[series]) if self._chart.inks else self._inks("series", series)

    def _rule(self, painter: QPainter, start: QPointF, end: QPointF, strong: bool) -> None:
        painter.setPen(QPen(self._inks("muted" if strong else "line"), 1))
        painter.drawLine(start, end)

    @staticmethod
    def _whisker(painter: QPainter, start: QPointF, end: QPointF, ink: QColor) -> None:
        cap = QPointF(0, 3) if start.y() == end.y() else QPointF(3, 0)
        painter.setPen(QPen(ink, 1))
        for one, other in ((start, end), (start - cap, start + cap), (end - cap, end + cap)):
            painter.drawLine(one, other)

    def _write(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignVCenter,
        ink: str = "text",
    ) -> None:
        write(painter, box, text, self._font, self._inks(ink), align, Qt.TextElideMode.ElideMiddle)
