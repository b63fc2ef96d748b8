"""Lays out the views of a clip in the video pane, and keeps each one's zoom and pan."""

import math

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt

_MOST_ZOOM = 16.0
_GAP = 4


class Tile:
    """The rectangle of the pane that shows one view, and the part of that view's picture that is visible in it."""

    def __init__(self, view: int, size: tuple[int, int] | None) -> None:
        self.view = view
        self.shape = QSizeF(*(size or (16, 9)))
        self.area = QRect(0, 0, 1, 1)
        self.zoom = 1.0
        self._centre = QPointF(0.5, 0.5)  # the point of the picture in the middle of the tile

    def picture_rect(self) -> QRectF:
        """Returns where the whole picture lies in the pane. When zoomed in, that is larger than the tile."""
        size = self.shape.scaled(QSizeF(self.area.size()), Qt.AspectRatioMode.KeepAspectRatio) * self.zoom
        corner = QPointF(self._centre.x() * size.width(), self._centre.y() * size.height())
        return QRectF(QRectF(self.area).center() - corner, size)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zooms so that the point of the picture under `about` stays where it is."""
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1.0), _MOST_ZOOM)
        away = (about - QRectF(self.area).center()) if about is not None else QPointF()
        self.pan_by(away * (1 - self.zoom / before))

    def pan_by(self, pixels: QPointF) -> None:
        size = self.picture_rect().size()

        def clamped(centre: float, moved: float, picture_size: float, tile: int) -> float:
            margin = min(0.5, tile / picture_size / 2)
            return min(max(centre - moved / picture_size, margin), 1 - margin)

        self._centre = QPointF(
            clamped(self._centre.x(), pixels.x(), size.width(), self.area.width()),
            clamped(self._centre.y(), pixels.y(), size.height(), self.area.height()),
        )


def lay_out(tiles: list[Tile], pane: QRect) -> None:
    """Sets the tiles' areas to the grid that shows the most picture."""

    def grid(columns: int) -> list[QRect]:
        rows = math.ceil(len(tiles) / columns)
        width, height = (pane.width() + _GAP) // columns, (pane.height() + _GAP) // rows
        return [
            QRect(number % columns * width, number // columns * height, max(width - _GAP, 1), max(height - _GAP, 1))
            for number in range(len(tiles))
        ]

    def picture_area(cells: list[QRect]) -> float:
        sizes = [
            tile.shape.scaled(QSizeF(cell.size()), Qt.AspectRatioMode.KeepAspectRatio)
            for tile, cell in zip(tiles, cells, strict=True)
        ]
        return sum(size.width() * size.height() for size in sizes)

    best = max(map(grid, range(len(tiles), 0, -1)), key=picture_area, default=[])
    for tile, cell in zip(tiles, best, strict=True):
        tile.area = cell
        tile.pan_by(QPointF())
