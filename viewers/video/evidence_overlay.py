"""Paints evidence over a picture: the heat map of regions, and people and their parts. Exports paint with it too.

`picture` is always where the whole upright, unmirrored video lies, which may reach beyond what is visible.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF

from cuelens.core.inference.message import Region
from cuelens.viewers.common import theme

if TYPE_CHECKING:
    from cuelens.core.evidence.display import DrawnMark, HeatMap
    from cuelens.core.evidence.records import FrameMask, MaskOutline

_MOST_ALPHA = 150  # so that the picture still shows
_EDGE = QColor(0, 0, 0, 130)


def effect_colour(strength: float, most_alpha: int = 255) -> QColor:
    """Returns the colour of a strength from -1 to 1. It fades with the strength, and is transparent at 0."""
    return theme.colour("fall" if strength > 0 else "rise", alpha=round(most_alpha * abs(strength)))


def draw_heat_map(painter: QPainter, heat_map: "HeatMap", picture: QRectF) -> None:
    rows, columns = heat_map.strengths.shape
    image = QImage(columns, rows, QImage.Format.Format_ARGB32)
    for row, strengths in enumerate(heat_map.strengths.tolist()):
        for column, strength in enumerate(strengths):
            image.setPixelColor(column, row, effect_colour(strength, _MOST_ALPHA))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)  # no finer than it was measured
    painter.drawImage(region_rect(heat_map.box, picture), image)
    painter.restore()


def draw_masks(painter: QPainter, masks: Sequence[tuple["DrawnMark", "FrameMask"]], picture: QRectF) -> None:
    """Paints what `EvidenceDisplay.masks_at` returns, each mask with its effect."""
    paths = [(drawn, mask_path(mask, picture)) for drawn, mask in reversed(masks)]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setClipRect(picture, Qt.ClipOperation.IntersectClip)
    for drawn, path in paths:
        painter.fillPath(path, effect_colour(drawn.strength, _MOST_ALPHA))
        draw_outline(painter, drawn, path)
    draw_amounts(painter, paths[::-1])
    painter.restore()


def draw_outline(painter: QPainter, drawn: "DrawnMark", path: QPainterPath) -> None:
    for pen in (QPen(_EDGE, 3), QPen(effect_colour(1 if drawn.strength > 0 else -1), 1.4)):
        painter.strokePath(path, pen)


def draw_amounts(painter: QPainter, paths: Iterable[tuple["DrawnMark", QPainterPath]]) -> None:
    """Writes each mark's effect at the top of its visible part, unless an earlier one is written there."""
    taken: list[QRectF] = []
    painter.setFont(theme.font(11, bold=True))
    for drawn, path in paths:
        bounds = path.boundingRect()
        visible = bounds.intersected(painter.clipBoundingRect()) if painter.hasClipping() else bounds
        width = painter.fontMetrics().horizontalAdvance(drawn.amount) + 6
        label = QRectF(visible.center().x() - width / 2, visible.top(), width, 14)
        if not (visible.isEmpty() or any(label.intersects(other) for other in taken)):
            taken.append(label)
            painter.fillRect(label, theme.colour("screen", alpha=190))
            painter.setPen(theme.colour("on_screen"))
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, drawn.amount)


def region_rect(box: Region, picture: QRectF) -> QRectF:
    return QRectF(_point(*box[:2], picture), _point(*box[2:], picture))


def mask_path(mask: "FrameMask", picture: QRectF) -> QPainterPath:
    """Returns the shape that a mask covers."""
    covered = _union(mask.covered, picture)
    return covered.subtracted(_union(mask.spared, picture)) if mask.spared else covered


def _union(outlines: Sequence["MaskOutline"], picture: QRectF) -> QPainterPath:
    union = QPainterPath()
    for outline in outlines:
        points, radius = [_point(x, y, picture) for x, y in outline.points], outline.radius * picture.height()
        path = QPainterPath()
        path.addPolygon(QPolygonF([*points, points[0] + QPointF(0.01, 0)]))  # a line without length has no stroke
        if radius:
            round_pen = QPen(_EDGE, 2 * radius, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            path = QPainterPathStroker(round_pen).createStroke(path).simplified().united(path)
        union = union.united(path)
    return union


def _point(across: float, down: float, picture: QRectF) -> QPointF:
    return picture.topLeft() + QPointF(across * picture.width(), down * picture.height())
