"""How a table's cells and headings are measured and painted, on screen and in pictures alike."""

import re
from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from cuelens.core.analysis.table import Cell, ResultTable
from cuelens.viewers.common import theme

Inks = Callable[..., QColor]  # theme.colour, or the same for another theme

_MEASURED_LINES = 300
_WIDEST_NAME, _WIDEST_WORDS, _WIDEST_TEXT, _HEADING_WIDTH = 250, 190, 760, 84
_HEADING_LINE, _HEADING_LINES = 15, 4
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter


class TableMetrics:
    def __init__(self, table: ResultTable) -> None:
        large, small = QFontMetricsF(theme.font(13)), QFontMetricsF(theme.font(11))
        lines = table.lines[:_MEASURED_LINES]
        self.numeric = not table.is_prose
        bold = QFontMetricsF(theme.font(13, bold=True))
        self.whole_names = int(max(bold.horizontalAdvance(line.name[:400]) for line in lines)) + 20
        self.names = min(_WIDEST_NAME + 20, self.whole_names)
        self.whole_columns: list[int] = []  # what each would take, given room
        self.line = 38 if table.is_prose or any(cell.detail for line in lines for cell in line.cells) else 27
        self.columns: list[int] = []
        self.headings: list[list[str]] = []
        for at, heading in enumerate(table.headings):
            cells = [line.cells[at] for line in lines]
            widths = [max(large.horizontalAdvance(c.text[:300]), small.horizontalAdvance(c.detail)) for c in cells]
            width = min(
                _WIDEST_TEXT if self.numeric or at == len(table.headings) - 1 else _WIDEST_WORDS, max(24, *widths)
            )
            self.headings.append(_wrapped(heading, max(width, _HEADING_WIDTH), small))
            self.columns.append(int(max(width, *map(small.horizontalAdvance, self.headings[-1]))) + 18)
            self.whole_columns.append(max(self.columns[-1], int(min(_WIDEST_TEXT, max(widths))) + 18))
        self.head = max(map(len, self.headings)) * _HEADING_LINE + 10


def paint_cell(painter: QPainter, box: QRectF, cell: Cell, numeric: bool, inks: Inks = theme.colour) -> None:
    if cell.heat:
        shade = inks("good" if cell.heat > 0 else "bad", alpha=int(130 * min(1, abs(cell.heat))))
        painter.fillRect(box.adjusted(1, 1, -1, -1), shade)
    inside, align = box.adjusted(6, 0, -6, 0), _CENTRE
    if not numeric:
        painter.setFont(theme.font(12))
        painter.setPen(inks("text"))
        elide = Qt.TextElideMode.ElideRight if " " in cell.text else Qt.TextElideMode.ElideMiddle  # a run's name
        shown = QFontMetricsF(painter.font()).elidedText(cell.text, elide, 1.85 * inside.width())
        painter.drawText(inside, _LEFT | Qt.TextFlag.TextWordWrap, shown)
        return
    faint = cell.value is None or not (cell.opens or cell.heat)
    main = inside.adjusted(0, 3, 0, -16) if cell.detail else inside
    write(painter, main, cell.text, theme.font(13), inks("muted" if faint else "text"), align)
    if cell.detail:
        write(painter, inside.adjusted(0, 20, 0, -3), cell.detail, theme.font(11), inks("text", alpha=175), align)


def paint_heading(painter: QPainter, box: QRectF, lines: list[str], numeric: bool, inks: Inks = theme.colour) -> None:
    for at, text in enumerate(reversed(lines)):
        own = QRectF(box.left() + 6, box.bottom() - 5 - (at + 1) * _HEADING_LINE, box.width() - 12, _HEADING_LINE)
        ink = inks("muted" if text.startswith("n = ") else "text")
        write(painter, own, text, theme.font(11), ink, _CENTRE if numeric else _LEFT)
    painter.fillRect(QRectF(box.left(), box.bottom() - 1, box.width(), 1), inks("line"))


def paint_name(painter: QPainter, box: QRectF, name: str, fixed: bool, inks: Inks = theme.colour) -> None:
    font, inside = theme.font(13, bold=fixed), box.adjusted(8, 0, -8, 0)
    write(painter, inside, shortened(name, QFontMetricsF(font), inside.width()), font, inks("text"))


def shortened(name: str, metrics: QFontMetricsF, width: float) -> str:
    """In the middle, as runs' names differ at their ends. A pair keeps its arrow, and some of both its sides."""
    first, arrow, second = " ".join(name[:400].split()).partition(" → ")
    room, middle = width - metrics.horizontalAdvance(arrow), Qt.TextElideMode.ElideMiddle
    first = metrics.elidedText(first, middle, max(room / 2, room - metrics.horizontalAdvance(second)))
    return first + arrow + metrics.elidedText(second, middle, room - metrics.horizontalAdvance(first))


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    font: QFont,
    ink: QColor,
    align: Qt.AlignmentFlag = _LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setFont(font)
    painter.setPen(ink)
    shown = QFontMetricsF(font).elidedText(" ".join(text[:400].split()), elide, box.width() + 2)
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, shown)


def _wrapped(heading: str, width: float, metrics: QFontMetricsF) -> list[str]:
    """As narrow as its lines allow. One that is still too long keeps its end, where runs' names differ."""
    name, *rest = heading.rsplit("\n", 1)
    name, most, widest = " ".join(name[:400].split()), _HEADING_LINES - len(rest), 2 * _HEADING_WIDTH
    while len(lines := _lines(name, width, metrics)) > most and width < widest:
        width += _HEADING_WIDTH / 4
    lines[most - 1 :] = ["".join(lines[most - 1 :])] * (len(lines) >= most)
    return [metrics.elidedText(line.strip(), Qt.TextElideMode.ElideMiddle, max(width, widest)) for line in lines] + rest


def _lines(name: str, width: float, metrics: QFontMetricsF) -> list[str]:
    """Breaks after spaces, underscores and hyphens, as run names have no spaces, and between Chinese characters."""
    lines = [""]
    for word in re.findall(r"(?:[\u3040-\u9fff]|[^\s_/\u3040-\u9fff-]*)[\s_/，。）-]*", name):
        if lines[-1] and word and metrics.horizontalAdvance(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return lines
