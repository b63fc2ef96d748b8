"""The close-up: a corner of the video pane that follows one hand or face, enlarged."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from cuelens.core.tracks.picture_parts import SeenPart
from cuelens.viewers.common import theme

from .places import rect_on

_SHARE, _MARGIN = 0.45, 6  # of the tile's shorter side, and pixels from its edges
_ROOM = 1.35  # the close-up's side over that of the part
_CENTRE_SECONDS, _SIZE_SECONDS = 0.07, 0.5  # either side of a moment, over which the place and the size are steadied
_CAPTION_HEIGHT = 16


class CloseUp:
    """Holds what the user chose to follow. In another clip it follows the same part, of whoever has it."""

    def __init__(self) -> None:
        self.parts: Sequence[SeenPart] = ()  # that can be followed in the current view
        self._person = self._part = ""
        self._is_on_left = False

    @property
    def followed(self) -> SeenPart | None:
        alike = [each for each in self.parts if each.part == self._part]
        return next((each for each in alike if each.person == self._person), next(iter(alike), None))

    def follow_next(self) -> None:
        """Follows the next part, or nothing after the last."""
        followed = self.followed
        later = self.parts[self.parts.index(followed) + 1 :] if followed else self.parts
        self._person, self._part = later[0][:2] if later else ("", "")

    def draw(self, painter: QPainter, tile: QRectF, whole: QRectF, image: QImage, seconds: float) -> QRectF | None:
        """Paints the close-up of a frame that lies at `whole`, and leaves the painter clipped to it.

        Returns where the frame would lie at that size, for overlays, or None if the part is not in view.
        """
        if (followed := self.followed) is None:
            return None
        box = followed.box_at(seconds)
        inset = self._corner(tile, QRectF() if box is None else rect_on(box, whole))
        side = inset.width()
        caption = QRectF(inset.left(), inset.top() - _CAPTION_HEIGHT, side, _CAPTION_HEIGHT)
        painter.fillRect(inset.united(caption), theme.colour("screen"))
        painter.setFont(theme.font(11))
        painter.setPen(theme.colour("on_screen"))
        words = painter.fontMetrics().elidedText(followed.name, Qt.TextElideMode.ElideLeft, int(side) - 4)
        painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, words)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(inset.united(caption))
        if (square := _square_around(followed, seconds, QSizeF(image.size()))) is None:
            painter.drawText(inset, Qt.AlignmentFlag.AlignCenter, "Not in view")
            return None
        scale = side / square.width()
        picture = QRectF(inset.topLeft() - square.topLeft() * scale, QSizeF(image.size()) * scale)
        painter.setClipRect(inset.adjusted(1, 1, -1, -1))
        painter.drawImage(picture, image)
        return picture

    def _corner(self, tile: QRectF, part: QRectF) -> QRectF:
        """Returns the close-up's square. It changes sides when it would hide the part that it follows."""
        side = _SHARE * min(tile.width(), tile.height())
        left, right = (
            QRectF(across, tile.bottom() - side - _MARGIN, side, side)
            for across in (tile.left() + _MARGIN, tile.right() - side - _MARGIN)
        )
        if left.intersects(part) != right.intersects(part):
            self._is_on_left = right.intersects(part)
        return left if self._is_on_left else right


def _square_around(part: SeenPart, seconds: float, size: QSizeF) -> QRectF | None:
    """Returns the square of the picture to enlarge, in its pixels."""
    if (now := part.box_at(seconds)) is None:
        return None
    pixels = np.tile([size.width(), size.height()], 2)

    def boxes_within(reach: float) -> np.ndarray:
        boxes = (part.box_at(time) for time in np.linspace(seconds - reach, seconds + reach, 6))
        return np.asarray(np.array([now, *(box for box in boxes if box is not None)]) * pixels)

    near, around = boxes_within(_CENTRE_SECONDS), boxes_within(_SIZE_SECONDS)
    extents = (around[:, 2:] - around[:, :2]).max(axis=1)
    side = max(_ROOM * float(extents.mean()), float(extents[0]), 1.0)
    centres = (near[:, :2] + near[:, 2:]) / 2
    x, y = centres[np.linalg.norm(centres - centres[0], axis=1) < side / 3].mean(axis=0).tolist()  # not across a cut
    return QRectF(QPointF(x - side / 2, y - side / 2), QSizeF(side, side))
