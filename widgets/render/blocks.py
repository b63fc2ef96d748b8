"""Things of a known size that can be painted, and ways to put them together."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from cuelens.core.records import Outcome
from cuelens.viewers.common import theme

SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


class Block(NamedTuple):
    width: float
    height: float
    paint: Callable[[QPainter], object] = lambda _: None

    def paint_at(self, painter: QPainter, x: float, y: float) -> None:
        painter.save()
        painter.translate(x, y)
        self.paint(painter)
        painter.restore()


def placed(parts: Sequence[tuple[float, float, Block]]) -> Block:
    def paint(painter: QPainter) -> None:
        for x, y, block in parts:
            block.paint_at(painter, x, y)

    width = max((x + block.width for x, _, block in parts), default=0)
    return Block(width, max((y + block.height for _, y, block in parts), default=0), paint)


def stack(blocks: Iterable[Block | None], gap: float = 0) -> Block:
    parts, y = [], 0.0
    for block in blocks:
        if block and block.height:
            parts.append((0.0, y, block))
            y += block.height + gap
    return placed(parts)


def beside(blocks: Iterable[Block], gap: float = 0) -> Block:
    parts, x = [], 0.0
    for block in blocks:
        parts.append((x, 0.0, block))
        x += block.width + gap
    return placed(parts)


def flow(blocks: Iterable[Block], width: float, across: float, down: float) -> Block:
    """Side by side, going on to a new row when one is full."""
    rows: list[list[Block]] = [[]]
    for block in blocks:
        if rows[-1] and sum(other.width + across for other in rows[-1]) + block.width > width:
            rows.append([])
        rows[-1].append(block)
    return stack((beside(row, across) for row in rows), down)


def rectangle(width: float, height: float, fill: QColor, edge: QColor | None = None, radius: float = 0) -> Block:
    def paint(painter: QPainter) -> None:
        painter.setPen(QPen(edge, 2) if edge else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(fill)
        inset = 1 if edge else 0
        painter.drawRoundedRect(QRectF(inset, inset, width - 2 * inset, height - 2 * inset), radius, radius)

    return Block(width, height, paint)


def picture(image: QImage, width: float, height: float) -> Block:
    return Block(width, height, lambda painter: painter.drawImage(QRectF(0, 0, width, height), image))


def mark(outcome: Outcome, pixels: float, line: float) -> Block:
    """A verdict's mark, in the middle of a line's height."""
    box = QRectF(0, (line - pixels) / 2, pixels, pixels)
    return Block(pixels, line, lambda painter: theme.draw_verdict_mark(painter, box, outcome))


def as_image(block: Block, ground: QColor, scale: float = 1.0) -> QImage:
    image = QImage(round(block.width * scale), round(block.height * scale), QImage.Format.Format_RGB32)
    image.fill(ground)
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH)
        painter.scale(scale, scale)
        block.paint(painter)
    return image
