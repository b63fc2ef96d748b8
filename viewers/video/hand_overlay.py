"""Paints estimated hands over the video, in the colours of their sides."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from cuelens.core.tracks.hand_joints import HAND_BONES, SIDES, hand_at
from cuelens.core.tracks.kinds.hands import Hands
from cuelens.core.tracks.pose import UNSURE, Points
from cuelens.viewers.common import theme

_EDGE = QColor(0, 0, 0, 110)  # which shows on a bright picture
_SMALLEST_NAMED = 36  # pixels across a hand


def draw_hands(painter: QPainter, picture: QRectF, hands: Hands, seconds: float) -> None:
    """Paints the hands in the frame that is on screen at a time. A guessed joint's bones are dashed."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setClipRect(picture, Qt.ClipOperation.IntersectClip)
    painter.setFont(theme.font(10, bold=True))
    for person in hands.people:
        for side in SIDES:
            if hand := hand_at(person, side, seconds):
                points, confidence = hand
                pixels = points * (picture.width(), picture.height()) + (picture.left(), picture.top())
                _draw_hand(painter, pixels, confidence >= UNSURE, side)
    painter.restore()


def _draw_hand(painter: QPainter, pixels: Points, is_sure: np.ndarray, side: str) -> None:
    size, ink = float(np.ptp(pixels, axis=0).max()), theme.colour(side)
    weight, points = min(max(size / 45, 1.0), 2.6), [QPointF(*place) for place in pixels.tolist()]
    sure = [QLineF(points[near], points[far]) for near, far in HAND_BONES if is_sure[near] and is_sure[far]]
    guessed = [QLineF(points[near], points[far]) for near, far in HAND_BONES if not (is_sure[near] and is_sure[far])]
    dashes = QPen(theme.colour("on_screen", alpha=170), 1, Qt.PenStyle.DashLine)
    for lines, pen in ((guessed, dashes), (sure, QPen(_EDGE, weight + 1.4)), (sure, QPen(ink, weight))):
        painter.setPen(pen)
        painter.drawLines(lines)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink)
    for joint in np.flatnonzero(is_sure):
        painter.drawEllipse(points[joint], weight, weight)
    if size >= _SMALLEST_NAMED and is_sure.any():  # so that the side does not rest on colour alone
        badge = QRectF(0, 0, 14, 14)
        badge.moveCenter(points[int(is_sure.argmax())])
        painter.drawEllipse(badge)
        painter.setPen(theme.colour("screen"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, side[0].upper())
