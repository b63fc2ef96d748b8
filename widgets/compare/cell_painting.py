"""Measures and paints a result table's cells, headings and names, for the window and for saved pictures alike."""

import math
import re

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from cuelens.core.analysis.table import Cell, ResultTable
from cuelens.viewers.common import theme

_MEASURED_LINES = 300  # the window sizes its columns by a table's first lines only
_LONGEST_TEXT = 1000  # characters; anything longer is no name and no note
_WIDEST_NAME, _WIDEST_WORDS, _WIDEST_TEXT, _HEADING_WIDTH = 270, 190, 760, 84
_PADDING = 18
_ONE_LINE, _TWO_LINES = 27, 38  # the heights of a table's lines
_HEADING_LINE_HEIGHT, _MOST_HEADING_LINES = 15, 4
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter
_MIDDLE = Qt.TextElideMode.ElideMiddle
# A run's name has no spaces, so lines also break after underscores, hyphens, slashes and Chinese characters.
_WORD = re.compile(r"(?:[\u3040-\u9fff]|[^\s_/\u3040-\u9fff-]*)[\s_/，。）-]*")


class TableMetrics:
    """The sizes of one table's parts, in pixels.

    Very long names, headings and words get limited room, and are shortened when painted. With `uncut` they get all
    that they need.
    """

    def __init__(self, table: ResultTable, uncut: bool = False) -> None:
        large, small, bold = (QFontMetricsF(font) for font in (theme.font(13), theme.font(11), theme.font(13, True)))
        lines = table.lines if uncut else table.lines[:_MEASURED_LINES]
        self.is_numeric = not table.is_prose
        self.whole_names_width = int(max(_width(line.name, bold) for line in lines)) + _PADDING + 2
        self.names_width = self.whole_names_width if uncut else min(_WIDEST_NAME, self.whole_names_width)
        has_details = any(cell.detail for line in lines for cell in line.cells)
        needs_two_lines = table.is_prose or has_details or self.names_width < self.whole_names_width
        self.line_height = _TWO_LINES if needs_two_lines else _ONE_LINE
        self.column_widths: list[int] = []
        self.whole_column_widths: list[int] = []  # what each would take, given room
        self.headings: list[list[str]] = []  # each one's lines
        for column, heading in enumerate(table.headings):
            cells = [line.cells[column] for line in lines]
            widest = max(max(_width(cell.text, large), _width(cell.detail, small)) for cell in cells)
            limit = _WIDEST_TEXT if self.is_numeric or column == len(table.headings) - 1 else _WIDEST_WORDS
            width = max(24, widest if uncut else min(limit, widest))
            self.headings.append(_heading_lines(heading, max(width, _HEADING_WIDTH), small, uncut))
            self.column_widths.append(int(max(width, *map(small.horizontalAdvance, self.headings[-1]))) + _PADDING)
            self.whole_column_widths.append(max(self.column_widths[-1], int(min(_WIDEST_TEXT, widest)) + _PADDING))
        self.heading_height = max(map(len, self.headings)) * _HEADING_LINE_HEIGHT + 10
        height = self.heading_height + len(table.lines) * self.line_height
        self.whole_size = QSize(self.names_width + sum(self.column_widths), height)


def paint_cell(painter: QPainter, box: QRectF, cell: Cell, is_numeric: bool) -> None:
    if cell.heat:
        shade = theme.colour("good" if cell.heat > 0 else "bad", alpha=int(130 * min(1, abs(cell.heat))))
        painter.fillRect(box.adjusted(1, 1, -1, -1), shade)
    inside = box.adjusted(6, 0, -6, 0)
    if not is_numeric:
        painter.setFont(theme.font(12))
        painter.setPen(theme.colour("text"))
        elide = Qt.TextElideMode.ElideRight if " " in cell.text else _MIDDLE  # one word is a run's name
        shown = QFontMetricsF(painter.font()).elidedText(cell.text, elide, 1.85 * inside.width())
        painter.drawText(inside, _LEFT | Qt.TextFlag.TextWordWrap, shown)
        return
    is_faint = cell.value is None or not (cell.opens or cell.heat)
    main = inside.adjusted(0, 3, 0, -16) if cell.detail else inside
    draw_text(painter, main, cell.text, theme.font(13), theme.colour("muted" if is_faint else "text"), _CENTRE)
    if cell.detail:
        below = inside.adjusted(0, 20, 0, -3)
        draw_text(painter, below, cell.detail, theme.font(11), theme.colour("text", alpha=175), _CENTRE)


def paint_heading(painter: QPainter, box: QRectF, lines: list[str], is_numeric: bool) -> None:
    top = box.bottom() - 5 - len(lines) * _HEADING_LINE_HEIGHT
    for number, text in enumerate(lines):
        line_box = QRectF(box.left() + 6, top + number * _HEADING_LINE_HEIGHT, box.width() - 12, _HEADING_LINE_HEIGHT)
        colour = theme.colour("muted" if text.startswith("n = ") else "text")
        draw_text(painter, line_box, text, theme.font(11), colour, _CENTRE if is_numeric else _LEFT)
    painter.fillRect(QRectF(box.left(), box.bottom() - 1, box.width(), 1), theme.colour("line"))


def paint_name(painter: QPainter, box: QRectF, name: str, is_bold: bool) -> None:
    """Paints a line's name. One that is too long takes two lines, and is shortened only if that is not enough."""
    font, inside = theme.font(13, bold=is_bold), box.adjusted(8, 2, -8, -2)
    metrics = QFontMetricsF(font)
    lines = wrap_text(name, inside.width(), metrics)
    if len(lines) > 1 and box.height() < _TWO_LINES:
        lines = [shortened(name, metrics, inside.width())]
    elif len(lines) > 2:
        lines = [lines[0], shortened(_one_line(name)[len(lines[0]) :], metrics, inside.width())]
    height = inside.height() / len(lines)
    for number, line in enumerate(lines):
        line_box = QRectF(inside.left(), inside.top() + number * height, inside.width(), height)
        draw_text(painter, line_box, line, font, theme.colour("text"))


def draw_text(
    painter: QPainter, box: QRectF, text: str, font: QFont, colour: QColor, align: Qt.AlignmentFlag = _LEFT
) -> None:
    """Draws one line of text, cut short at its end if it does not fit."""
    painter.setFont(font)
    painter.setPen(colour)
    shown = QFontMetricsF(font).elidedText(_one_line(text), Qt.TextElideMode.ElideRight, box.width() + 2)
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, shown)


def shortened(name: str, metrics: QFontMetricsF, width: float) -> str:
    """Shortens a name in its middle, as runs' names differ at their ends. "A → B" keeps some of both its sides."""
    first, arrow, second = _one_line(name).partition(" → ")
    room = width - metrics.horizontalAdvance(arrow)
    first = metrics.elidedText(first, _MIDDLE, max(room / 2, room - metrics.horizontalAdvance(second)))
    return first + arrow + metrics.elidedText(second, _MIDDLE, room - metrics.horizontalAdvance(first))


def wrap_text(text: str, width: float, metrics: QFontMetricsF) -> list[str]:
    """Returns the text as lines that fit the width. A word that is wider than that is broken anywhere."""
    return [line.strip() for line in _break_lines(_one_line(text), width, metrics, breaks_words=True)]


def _heading_lines(heading: str, width: float, metrics: QFontMetricsF, uncut: bool) -> list[str]:
    """Wraps a heading as narrowly as a few lines allow. Unless `uncut`, one that is still too long is shortened."""
    name, *last_line = heading.rsplit("\n", 1)
    name, most_lines = _one_line(name), _MOST_HEADING_LINES - len(last_line)
    widest = math.inf if uncut else 2 * _HEADING_WIDTH
    while len(lines := _break_lines(name, width, metrics)) > most_lines and width < widest:
        width += _HEADING_WIDTH / 4
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = ["".join(lines[most_lines - 1 :])]
    if not uncut:
        lines = [metrics.elidedText(line.strip(), _MIDDLE, max(width, widest)) for line in lines]
    return [line.strip() for line in lines] + last_line


def _break_lines(text: str, width: float, metrics: QFontMetricsF, breaks_words: bool = False) -> list[str]:
    """Returns lines that keep their closing spaces."""
    lines = [""]
    for word in filter(None, _WORD.findall(text)):
        is_too_wide = breaks_words and metrics.horizontalAdvance(word.rstrip()) > width
        for piece in word if is_too_wide else [word]:
            if lines[-1] and metrics.horizontalAdvance((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def _one_line(text: str) -> str:
    return " ".join(text[:_LONGEST_TEXT].split())


def _width(text: str, metrics: QFontMetricsF) -> float:
    return metrics.horizontalAdvance(text[:_LONGEST_TEXT])
