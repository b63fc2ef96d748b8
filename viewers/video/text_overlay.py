"""Paints captions and messages over a picture, on a dark background so that they can be read on any video."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter

from cuelens.viewers.common import theme

_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
_CAPTION_SHARE = 0.3  # of the picture's height


def draw_label(
    painter: QPainter, area: QRect, text: str, where: Qt.AlignmentFlag, pixels: int, ink: str = "on_screen"
) -> None:
    """Paints wrapped text in a font of `pixels`, at the top, middle or bottom of an area."""
    painter.setFont(theme.font(pixels))
    box = painter.boundingRect(area, where | _WRAPPED, text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 180))
    painter.drawRoundedRect(box.adjusted(-7, -2, 7, 2), 4, 4)
    painter.setPen(theme.colour(ink))
    painter.drawText(box.adjusted(-1, 0, 1, 0), _WRAPPED, text)


def draw_caption(painter: QPainter, pane: QRect, text: str, *, alone: bool = False) -> None:
    """Paints the spoken words at the foot of a picture, cut so as not to hide it. If `alone`, they are large and
    centred.
    """
    if not text:
        return
    area = pane.adjusted(16, 8, -16, -8)
    pixels = 20 if alone else min(max(pane.height() // 20, 13), 20)
    painter.setFont(theme.font(pixels))
    metrics, lines = painter.fontMetrics(), text.split("\n")
    rows = int(area.height() * (0.7 if alone else _CAPTION_SHARE)) // metrics.lineSpacing()
    room = int(max(rows // len(lines), 1) * area.width() * 0.9)  # wrapping wastes the end of each row
    text = "\n".join(metrics.elidedText(line, Qt.TextElideMode.ElideRight, room) for line in lines)
    draw_label(painter, area, text, Qt.AlignmentFlag.AlignVCenter if alone else Qt.AlignmentFlag.AlignBottom, pixels)
