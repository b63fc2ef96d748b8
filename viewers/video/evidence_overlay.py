"""Paints evidence over a picture: the heat map of regions, and people and their parts. Exports paint with it too.

`picture` is always where the whole upright, unmirrored video lies, which may reach beyond what is visible.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF

from cuelens.core.evidence.records import EvidenceKind, FrameMask, MaskOutline
from cuelens.viewers.common import theme

from .places import point_on, rect_on

if TYPE_CHECKING:
    from cuelens.core.evidence.display import DrawnMark, EvidenceDisplay, HeatMap

CLICK_HINT = "Click to see what the model was given"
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
    painter.drawImage(rect_on(heat_map.box, picture), image)
    painter.restore()


def draw_regions(painter: QPainter, display: "EvidenceDisplay", picture: QRectF) -> list[tuple["DrawnMark", QRectF]]:
    """Paints the heat map, and outlines the largest fall and the largest rise. Returns where their effects stand."""
    if display.heat_map is None:
        return []
    draw_heat_map(painter, display.heat_map, picture)
    ranked, paths = display.strongest(EvidenceKind.REGIONS), []
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for drawn, sign in ((ranked[0], 1), (ranked[-1], -1)):
        if drawn.strength * sign > 0 and (box := drawn.mark.omission.box):
            paths.append((drawn, path := QPainterPath()))
            path.addRect(rect_on(box, picture))
            _draw_outline(painter, drawn, path)
    labels = _draw_amounts(painter, paths)
    painter.restore()
    return labels


def draw_masks(
    painter: QPainter, masks: Sequence[tuple["DrawnMark", FrameMask]], picture: QRectF
) -> list[tuple["DrawnMark", QRectF]]:
    """Paints what `EvidenceDisplay.masks_at` returns, each mask with its effect. Returns where the effects stand."""
    paths = [(drawn, mask_path(mask, picture)) for drawn, mask in reversed(masks)]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setClipRect(picture, Qt.ClipOperation.IntersectClip)
    for drawn, path in paths:
        painter.fillPath(path, effect_colour(drawn.strength, _MOST_ALPHA))
        _draw_outline(painter, drawn, path)
    labels = _draw_amounts(painter, paths[::-1])
    painter.restore()
    return labels


def _draw_outline(painter: QPainter, drawn: "DrawnMark", path: QPainterPath) -> None:
    for pen in (QPen(_EDGE, 3), QPen(effect_colour(1 if drawn.strength > 0 else -1), 1.4)):
        painter.strokePath(path, pen)


def _draw_amounts(
    painter: QPainter, paths: Iterable[tuple["DrawnMark", QPainterPath]]
) -> list[tuple["DrawnMark", QRectF]]:
    """Writes each mark's effect above its visible part or else below it, where no earlier one is written."""
    labels: list[tuple[DrawnMark, QRectF]] = []
    painter.setFont(theme.font(11, bold=True))
    for drawn, path in paths:
        bounds = path.boundingRect()
        room = painter.clipBoundingRect() if painter.hasClipping() else QRectF(painter.window())
        visible = bounds.intersected(room) if painter.hasClipping() else bounds
        width = painter.fontMetrics().horizontalAdvance(drawn.amount) + 6
        tops = max(visible.top() - 14, room.top()), min(visible.bottom(), room.bottom() - 14)
        places = (QRectF(visible.center().x() - width / 2, top, width, 14) for top in tops)
        label = next((place for place in places if not any(place.intersects(other) for _, other in labels)), None)
        if label is not None and not visible.isEmpty():
            labels.append((drawn, label))
            painter.fillRect(label, theme.colour("screen", alpha=190))
            painter.setPen(theme.colour("on_screen"))
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, drawn.amount)
    return labels


def mask_path(mask: FrameMask, picture: QRectF) -> QPainterPath:
    """Returns the shape that a mask covers."""
    covered = _union(mask.covered, picture)
    return covered.subtracted(_union(mask.spared, picture)) if mask.spared else covered


def _union(outlines: Sequence[MaskOutline], picture: QRectF) -> QPainterPath:
    union = QPainterPath()
    for outline in outlines:
        points, radius = [point_on(at, picture) for at in outline.points], outline.radius * picture.height()
        path = QPainterPath()
        path.addPolygon(QPolygonF([*points, points[0] + QPointF(0.01, 0)]))  # a line without length has no stroke
        if radius:
            round_pen = QPen(_EDGE, 2 * radius, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            path = QPainterPathStroker(round_pen).createStroke(path).simplified().united(path)
        union = union.united(path)
    return union
