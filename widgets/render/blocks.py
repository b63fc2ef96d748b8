"""Lays out movies and figures from blocks: things of a known size that can paint themselves."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from cuelens.core.records import Outcome
from cuelens.viewers.common import theme

SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


class Block(NamedTuple):
    """A size, and a function that paints within it from the painter's origin. A block without one is a gap."""

    width: float
    height: float
    paint: Callable[[QPainter], object] = lambda _: None

    def paint_at(self, painter: QPainter, x: float, y: float) -> None:
        painter.save()
        painter.translate(x, y)
        self.paint(painter)
        painter.restore()


def placed(parts: Sequence[tuple[float, float, Block]]) -> Block:
    """Returns one block from several, each given after its x and y. Later ones are painted over earlier ones."""

    def paint(painter: QPainter) -> None:
        for x, y, block in parts:
            block.paint_at(painter, x, y)

    width = max((x + block.width for x, _, block in parts), default=0)
    return Block(width, max((y + block.height for _, y, block in parts), default=0), paint)


def stack(blocks: Iterable[Block | None], gap: float = 0) -> Block:
    """Returns blocks one under another. Missing and empty ones take no room."""
    parts, y = [], 0.0
    for block in blocks:
        if block and block.height:
            parts.append((0.0, y, block))
            y += block.height + gap
    return placed(parts)


def beside(blocks: Iterable[Block], gap: float = 0) -> Block:
    """Returns blocks side by side."""
    parts, x = [], 0.0
    for block in blocks:
        parts.append((x, 0.0, block))
        x += block.width + gap
    return placed(parts)


def flow(blocks: Iterable[Block], width: float, across: float, down: float) -> Block:
    """Returns blocks side by side, going on to a new row when one is full. `across` and `down` are the gaps."""
    rows: list[list[Block]] = [[]]
    for block in blocks:
        if rows[-1] and sum(other.width + across for other in rows[-1]) + block.width > width:
            rows.append([])
        rows[-1].append(block)
    return stack((beside(row, across) for row in rows), down)


def rectangle(width: float, height: float, fill: QColor, edge: QColor | None = None, radius: float = 0) -> Block:
    """Returns a filled rectangle, perhaps with an outline and round corners."""

    def paint(painter: QPainter) -> None:
        painter.setPen(QPen(edge, 2) if edge else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(fill)
        inset = 1 if edge else 0
        painter.drawRoundedRect(QRectF(inset, inset, width - 2 * inset, height - 2 * inset), radius, radius)

    return Block(width, height, paint)


def picture(image: QImage, width: float, height: float) -> Block:
    """Returns an image stretched to a size."""
    return Block(width, height, lambda painter: painter.drawImage(QRectF(0, 0, width, height), image))


def mark(outcome: Outcome, pixels: float, line: float) -> Block:
    """Returns a verdict's mark, in the middle of a line's height."""
    box = QRectF(0, (line - pixels) / 2, pixels, pixels)
    return Block(pixels, line, lambda painter: theme.draw_verdict_mark(painter, box, outcome))


def as_image(block: Block, background: QColor, scale: float = 1.0) -> QImage:
    """Paints a block on a background colour, at `scale` times its size."""
    image = QImage(round(block.width * scale), round(block.height * scale), QImage.Format.Format_RGB32)
    image.fill(background)
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH)
        painter.scale(scale, scale)
        block.paint(painter)
    return image
