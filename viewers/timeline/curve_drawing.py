"""Draws a curve of any length in a time that depends on the pixels, and loses none of its peaks."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from cuelens.core.tracks.pose import Series

from .axis import TimeAxis
from .curves import Samples

_WIDTH = 1.6
_MARGIN = 4  # pixels above the highest value and below the lowest
_DENSE = 0.5  # samples a pixel, from which a curve is drawn column by column
_DASHES = ((1,), (7, 4), (2, 3), (8, 3, 2, 3))  # pixels that are inked and faint, in turn
_FAINT = 70  # of 255. A peak that falls between two dashes must still show


class ValueScale(NamedTuple):
    """Converts a plot's values to pixels, so that those from `low` to `high` fill its box."""

    low: float
    high: float
    least_range: float = 0.0

    def y(self, box: QRectF, values: Series) -> Series:
        reach = max(self.high - self.low, self.least_range) or 1.0
        ys = box.center().y() - (values - (self.low + self.high) / 2) * ((box.height() - 2 * _MARGIN) / reach)
        return np.clip(ys, box.top() - box.height(), box.bottom() + box.height())


def dashed(colour: QColor, style: int) -> QBrush:
    """Returns the ink of a curve. A `style` above 0 tells it from earlier ones of the same colour.

    The dashes are stripes in the ink, since Qt is slow to dash a line that zigzags.
    """
    if not style:
        return QBrush(colour)
    faint = QColor(colour.red(), colour.green(), colour.blue(), _FAINT)
    lengths = _DASHES[1 + (style - 1) % (len(_DASHES) - 1)]
    pixels = [faint if place % 2 else colour for place, length in enumerate(lengths) for _ in range(length)]
    stripes = QImage(len(pixels), 1, QImage.Format.Format_ARGB32_Premultiplied)
    for x, pixel in enumerate(pixels):
        stripes.setPixelColor(x, 0, pixel)
    return QBrush(stripes)


def draw_curve(
    painter: QPainter, box: QRectF, axis: TimeAxis, scale: ValueScale, ink: QBrush, samples: Samples
) -> None:
    """Draws a curve, which is broken where a value is missing or a step is too long."""
    times, values, longest_step = samples
    first, last = np.searchsorted(times, [axis.start, axis.end])
    in_view = slice(max(first - 1, 0), last + 1)
    times, values = times[in_view], values[in_view]
    if not len(times):
        return
    painter.save()
    if len(times) > _DENSE * box.width():
        _draw_columns(painter, box, axis, scale, ink, Samples(times, values, longest_step))
    else:
        xs, ys = axis.left + (times - axis.start) * axis.scale, scale.y(box, values)
        is_joined = np.isfinite(ys[:-1] + ys[1:]) & (np.diff(times) <= longest_step)
        painter.setPen(QPen(ink, _WIDTH))
        _draw_lines(painter, xs[:-1][is_joined], ys[:-1][is_joined], xs[1:][is_joined], ys[1:][is_joined])
        is_alone = np.isfinite(ys) & ~np.r_[False, is_joined] & ~np.r_[is_joined, False]
        painter.setPen(QPen(ink, 2 * _WIDTH, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        for x, y in zip(xs[is_alone].tolist(), ys[is_alone].tolist(), strict=True):
            painter.drawPoint(QPointF(x, y))
    painter.restore()


def _draw_columns(
    painter: QPainter, box: QRectF, axis: TimeAxis, scale: ValueScale, ink: QBrush, samples: Samples
) -> None:
    """Draws, in each column of pixels, a stroke from its lowest value to its highest, and joins the columns."""
    times, values, longest_step = samples
    edges = axis.start + np.arange(np.ceil(axis.right - axis.left) + 1) / axis.scale
    edges[-1] = np.nextafter(edges[-1], np.inf)  # a sample at the very end belongs in the last column
    starts = np.unique(np.r_[0, np.searchsorted(times, edges)])
    starts = starts[starts < len(times)]
    ends = np.r_[starts[1:], len(times)] - 1
    columns = np.searchsorted(edges, times[starts], "right") - 1
    xs = axis.left + columns + 0.5
    is_outside = (columns < 0) | (columns == len(edges) - 1)
    xs[is_outside] = axis.left + (times[starts][is_outside] - axis.start) * axis.scale
    tops, bottoms = (scale.y(box, extreme.reduceat(values, starts)) for extreme in (np.fmax, np.fmin))
    from_ys, to_ys = scale.y(box, values[ends[:-1]]), scale.y(box, values[starts[1:]])
    is_joined = np.isfinite(from_ys + to_ys) & (times[starts[1:]] - times[ends[:-1]] <= longest_step)
    # Neighbouring columns are joined by letting both strokes reach halfway, which is far quicker than a slanted line.
    is_adjacent = is_joined & (np.diff(xs) == 1)
    halfway = np.where(is_adjacent, (from_ys + to_ys) / 2, np.nan)
    for reached in (np.r_[halfway, np.nan], np.r_[np.nan, halfway]):
        tops, bottoms = np.fmin(tops, reached), np.fmax(bottoms, reached)
    has_value, is_slanted = np.isfinite(tops), is_joined & ~is_adjacent
    strokes = zip(xs[has_value].tolist(), tops[has_value].tolist(), bottoms[has_value].tolist(), strict=True)
    for x, top, bottom in strokes:
        painter.fillRect(QRectF(x - 0.5, top - _WIDTH / 2, 1, bottom - top + _WIDTH), ink)
    painter.setPen(QPen(ink, _WIDTH))
    _draw_lines(painter, xs[:-1][is_slanted], from_ys[is_slanted], xs[1:][is_slanted], to_ys[is_slanted])


def _draw_lines(painter: QPainter, *ends: Series) -> None:
    """Draws separate lines, since Qt takes a tenth of a second to outline one wide path that zigzags.

    They are not gathered in a list. So many objects at once set off the garbage collector, which costs frames.
    """
    for line in zip(*(end.tolist() for end in ends), strict=True):
        painter.drawLine(QLineF(*line))
