"""The names of the lanes, to their left."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from cuelens.viewers.common import theme

from .lane import Lane, SeenFramesLane
from .plot import JointPlotLane


def draw_title(painter: QPainter, lane: Lane, box: QRectF) -> None:
    has_menu, is_plot = lane.has_menu, isinstance(lane, JointPlotLane)
    middle = box.top() + 10 if is_plot else box.center().y()
    if isinstance(lane, SeenFramesLane):
        theme.icon("eye", lane.swatch).paint(painter, QRect(7, round(middle) - 6, 12, 12))
    elif lane.swatch is not None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(lane.swatch)
        painter.drawEllipse(QPointF(13, middle), 3.5, 3.5)
    room = int(box.left()) - 28 - 14 * has_menu
    title = painter.fontMetrics().elidedText(lane.title, Qt.TextElideMode.ElideMiddle, room)
    painter.setPen(theme.colour("text" if is_plot else "muted"))
    painter.drawText(QRectF(22, middle - 9, room + 4, 18), Qt.AlignmentFlag.AlignVCenter, title)
    if has_menu:
        after = 23 + painter.fontMetrics().horizontalAdvance(title)
        theme.icon("menu-down").paint(painter, QRect(after, int(middle) - 8, 16, 16))
