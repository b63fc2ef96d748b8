"""A table's chart, or else its heat map, as a PNG or SVG file. Pictures are on white, for papers and slides."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from cuelens.core.analysis.table import ResultTable
from cuelens.core.errors import FileError
from cuelens.core.folders import atomic_write
from cuelens.viewers.common import theme

from .cell_painting import TableMetrics, paint_cell, paint_heading, paint_name, write
from .charts import Drawing

ENDINGS = (".png", ".svg")
_MARGIN, _TITLE, _CHART_WIDTH = 16, 30, 760
_SCALE = 2
_MOST_PIXELS = 120_000_000
_inks = partial(theme.colour, of="light")


def save_picture(table: ResultTable, path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise FileError(path, "a chart is saved as .png or .svg. End its name in one of those.")
    inside, paint = _content(table)
    title_font = theme.font(15, bold=True)
    width = max(inside.width(), int(QFontMetricsF(title_font).horizontalAdvance(table.title)) + 2)
    note, wraps = f"{table.note} {table.key * (not table.chart)}".strip(), Qt.TextFlag.TextWordWrap
    below = QFontMetricsF(theme.font(11)).boundingRect(QRectF(0, inside.height() + 8, width, 0), wraps, note)
    size = QSize(width + 2 * _MARGIN, int(below.bottom() if note else inside.height()) + _TITLE + 2 * _MARGIN)

    def paint_on(device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            painter.fillRect(QRect(0, 0, size.width(), size.height()), _inks("panel"))
            write(painter, QRectF(_MARGIN, _MARGIN - 4, width, 24), table.title, title_font, _inks("text"))
            painter.translate(_MARGIN, _MARGIN + _TITLE)
            paint(painter)
            painter.setFont(theme.font(11))
            painter.setPen(_inks("muted"))
            painter.drawText(QRectF(0, below.top(), width, below.height() + 16), wraps, note)

    data = QBuffer()
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(data)
        drawing.setResolution(96)
        drawing.setSize(size)
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        drawing.setTitle(table.title)
        drawing.setDescription(table.note)
        paint_on(drawing)
    else:
        if size.width() * size.height() * _SCALE**2 > _MOST_PIXELS or max(size.width(), size.height()) > 16_000:
            raise FileError(path, "this table is too large for a PNG. Narrow it with a query, or save it as .svg.")
        picture = QImage(size * _SCALE, QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(_SCALE)
        paint_on(picture)
        picture.save(data, "PNG")  # type: ignore[call-overload]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial_file:
            partial_file.write_bytes(data.data().data())
    except OSError as error:
        raise FileError.from_os(path, error) from error


def _content(table: ResultTable) -> tuple[QSize, Callable[[QPainter], None]]:
    if table.chart:
        drawing = Drawing(table, table.lines, _CHART_WIDTH, _inks)
        return QSize(_CHART_WIDTH, drawing.height), drawing.paint
    measures = TableMetrics(table)

    def paint(painter: QPainter) -> None:
        tops = [measures.head + at * measures.line for at in range(len(table.lines))]
        for top, line in zip(tops, table.lines, strict=True):
            paint_name(painter, QRectF(0, top, measures.names, measures.line), line.name, line.fixed, _inks)
        left, numeric = measures.names, measures.numeric
        for at, width in enumerate(measures.columns):
            paint_heading(painter, QRectF(left, 0, width, measures.head), measures.headings[at], numeric, _inks)
            for top, line in zip(tops, table.lines, strict=True):
                paint_cell(painter, QRectF(left, top, width, measures.line), line.cells[at], numeric, _inks)
            left += width

    return QSize(measures.names + sum(measures.columns), measures.head + len(table.lines) * measures.line), paint
