"""Saves a result table's cards or its chart, or else its heat map, as a PNG or an SVG, with its title and its note.

Pictures are on white, for papers and slides, and no text in them is cut short.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize
from PySide6.QtGui import QFontMetricsF, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from cuelens.core.analysis.table import Bar, Card, ResultTable
from cuelens.core.errors import FileError
from cuelens.core.folders import atomic_write
from cuelens.viewers.common import theme

from .card_painting import bars_height, paint_bars
from .cell_painting import TableMetrics, draw_text, paint_cell, paint_heading, paint_name, wrap_text

ENDINGS = (".png", ".svg")
_MARGIN, _GAP, _CHART_WIDTH, _NARROWEST = 16, 8, 760, 420
_CARD_WIDTH, _RANK_WIDTH, _BARS_WIDTH = 860, 24, 220
_PNG_SCALE = 2
_MOST_PIXELS, _LONGEST_SIDE = 120_000_000, 16_000


class _PicturePart(NamedTuple):
    """A part of the picture: its size, and a function that paints it at the painter's origin."""

    size: QSize
    paint: Callable[[QPainter], None]


def save_picture(table: ResultTable, path: Path) -> None:
    """Raises FileError if the name's ending is not one of ENDINGS, or if the file cannot be written."""
    if path.suffix.lower() not in ENDINGS:
        raise FileError(path, "a chart is saved as .png or .svg. End its name in one of those.")
    with theme.fixed("light"):
        picture = _picture(table)
        data = _as_svg(picture, table.title, table.note) if path.suffix.lower() == ".svg" else _as_png(picture, path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial_file:
            partial_file.write_bytes(data)
    except OSError as error:
        raise FileError.from_os(path, error) from error


def chart_svg(chart: ResultTable | Sequence[Bar], theme_name: str) -> bytes:
    """Returns only a table's chart, or a card's bars, as an SVG in one theme's colours, to stand beside text."""
    with theme.fixed(theme_name):
        return _as_svg(_chart(chart, theme_name) if isinstance(chart, ResultTable) else _bars(chart), "", "")


def _picture(table: ResultTable) -> _PicturePart:
    """Returns the title, the figure and the note, one below the other."""
    if table.has_cards:
        figure = _stacked([_card(rank, line.card) for rank, line in enumerate(table.lines, 1) if line.card], _GAP)
    else:
        figure = _chart(table, "light") if table.chart else _heat_map(table)
    width = max(figure.size.width(), _NARROWEST)
    parts = [_paragraph(table.title, width, 15, "text", bold=True), figure]
    if note := table.note if table.chart or table.has_cards else f"{table.note} {table.key}".strip():
        parts.append(_paragraph(note, width, 11, "muted"))
    whole = _stacked(parts, _GAP)
    size = whole.size + QSize(2 * _MARGIN, 2 * _MARGIN)

    def paint(painter: QPainter) -> None:
        painter.fillRect(QRect(0, 0, size.width(), size.height()), theme.colour("panel"))
        painter.translate(_MARGIN, _MARGIN)
        whole.paint(painter)

    return _PicturePart(size, paint)


def _stacked(parts: list[_PicturePart], gap: int) -> _PicturePart:
    """Returns the parts, one below the other."""
    height = sum(part.size.height() + gap for part in parts) - gap

    def paint(painter: QPainter) -> None:
        painter.save()
        for part in parts:
            part.paint(painter)
            painter.translate(0, part.size.height() + gap)
        painter.restore()

    return _PicturePart(QSize(max(part.size.width() for part in parts), height), paint)


def _card(rank: int, card: Card) -> _PicturePart:
    """Returns a card under a rule, with its bars beside its text. It has no examples and no thumbnails."""
    width = _CARD_WIDTH - _RANK_WIDTH - _BARS_WIDTH - _MARGIN
    details = [_paragraph(words, width, 11, "muted") for words in (card.figures, *card.notes) if words]
    text = _stacked([_paragraph(card.words, width, 13, "text", bold=True), *details], 2)
    number = _paragraph(str(rank), _RANK_WIDTH, 13, "muted", bold=True)

    def paint(painter: QPainter) -> None:
        painter.fillRect(QRectF(0, 0, _CARD_WIDTH, 1), theme.colour("line"))
        painter.save()
        painter.translate(0, _GAP)
        number.paint(painter)
        paint_bars(painter, QRectF(_CARD_WIDTH - _BARS_WIDTH, 0, _BARS_WIDTH, bars_height(card.bars)), card.bars)
        painter.translate(_RANK_WIDTH, 0)
        text.paint(painter)
        painter.restore()

    return _PicturePart(QSize(_CARD_WIDTH, _GAP + max(text.size.height(), bars_height(card.bars))), paint)


def _paragraph(text: str, width: int, pixels: int, colour: str, bold: bool = False) -> _PicturePart:
    font = theme.font(pixels, bold=bold)
    metrics = QFontMetricsF(font)
    # An SVG's viewer may have a wider font, so the lines stop short of the edge.
    lines, spacing = wrap_text(text, 0.95 * width, metrics), round(metrics.lineSpacing()) + 1

    def paint(painter: QPainter) -> None:
        for number, line in enumerate(lines):
            draw_text(painter, QRectF(0, number * spacing, width, spacing), line, font, theme.colour(colour))

    return _PicturePart(QSize(width, spacing * len(lines)), paint)


def _bars(bars: Sequence[Bar]) -> _PicturePart:
    size = QSize(_BARS_WIDTH, bars_height(bars))
    return _PicturePart(size, lambda painter: paint_bars(painter, QRectF(0, 0, size.width(), size.height()), bars))


def _chart(table: ResultTable, theme_name: str) -> _PicturePart:
    from .chart_plot import ChartPlot

    plot = ChartPlot(table, theme_name)
    plot.show_lines(table.lines, _CHART_WIDTH)
    box = QRectF(0, 0, plot.width(), plot.height())

    def paint(painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plot.scene().render(painter, box, box)
        plot.deleteLater()

    return _PicturePart(plot.size(), paint)


def _heat_map(table: ResultTable) -> _PicturePart:
    metrics = TableMetrics(table, uncut=True)
    height = metrics.line_height

    def paint(painter: QPainter) -> None:
        tops = [metrics.heading_height + number * height for number in range(len(table.lines))]
        for top, line in zip(tops, table.lines, strict=True):
            paint_name(painter, QRectF(0, top, metrics.names_width, height), line.name, line.fixed)
        left = metrics.names_width
        for column, width in enumerate(metrics.column_widths):
            heading_box = QRectF(left, 0, width, metrics.heading_height)
            paint_heading(painter, heading_box, metrics.headings[column], metrics.is_numeric)
            for top, line in zip(tops, table.lines, strict=True):
                paint_cell(painter, QRectF(left, top, width, height), line.cells[column], metrics.is_numeric)
            left += width

    return _PicturePart(metrics.whole_size, paint)


def _as_svg(picture: _PicturePart, title: str, description: str) -> bytes:
    data, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(data)
    generator.setResolution(96)
    generator.setSize(picture.size)
    generator.setViewBox(QRect(0, 0, picture.size.width(), picture.size.height()))
    generator.setTitle(title)
    generator.setDescription(description)
    _paint_on(generator, picture)
    # Qt names only one font. A viewer that lacks it would fall back on a serif.
    return re.sub(rb'(?<=font-family=")[^"<>]+', rb"\g<0>, sans-serif", bytes(data.data().data()))


def _as_png(picture: _PicturePart, path: Path) -> bytes:
    width, height = picture.size.width(), picture.size.height()
    if width * height * _PNG_SCALE**2 > _MOST_PIXELS or max(width, height) > _LONGEST_SIDE:
        raise FileError(path, "this table is too large for a PNG. Narrow it with a query, or save it as .svg.")
    data, image = QBuffer(), QImage(picture.size * _PNG_SCALE, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(_PNG_SCALE)
    _paint_on(image, picture)
    image.save(data, "PNG")  # type: ignore[call-overload]
    return bytes(data.data().data())


def _paint_on(device: QPaintDevice, picture: _PicturePart) -> None:
    with QPainter(device) as painter:
        picture.paint(painter)
