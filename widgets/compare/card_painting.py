"""Paints a card's small chart, for the window and for saved pictures alike."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen

from cuelens.core.analysis.table import Bar, format_percent_range
from cuelens.viewers.common import theme

from .cell_painting import draw_text, shortened

_LABEL, _BAR, _GAP = 16, 8, 6  # heights
_VALUE_WIDTH = 40
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def bars_height(bars: Sequence[Bar]) -> int:
    return max(0, len(bars) * (_LABEL + _BAR + _GAP) - _GAP + 2)


def bars_in_words(bars: Sequence[Bar]) -> str:
    """Returns a line for each bar, for a tooltip or a screen reader."""
    ranges = (f" ({format_percent_range(bar.interval)})" if bar.interval else "" for bar in bars)
    return "\n".join(f"{bar.label}: {bar.value:.1%}{ends}" for bar, ends in zip(bars, ranges, strict=True))


def paint_bars(painter: QPainter, box: QRectF, bars: Sequence[Bar]) -> None:
    """Paints each bar under its label and value, with a whisker for its interval. The first bar is highlighted.

    The scale is always 0 to 100%, so that the charts of a list can be compared at a glance.
    """

    def x_of(share: float) -> float:
        return box.left() + min(1.0, max(0.0, share)) * box.width()

    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for number, bar in enumerate(bars):
        words = QRectF(box.left(), box.top() + number * (_LABEL + _BAR + _GAP), box.width(), _LABEL)
        font, ink = theme.font(11), theme.colour("muted" if number else "text")
        name = shortened(bar.label, QFontMetricsF(font), box.width() - _VALUE_WIDTH)
        draw_text(painter, words, name, font, ink)
        draw_text(painter, words, _percent(bar.value), theme.font(12, bold=True), ink, _RIGHT)
        track = QRectF(box.left(), words.bottom() + 1, box.width(), _BAR)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("line", alpha=150))
        painter.drawRoundedRect(track, 2, 2)
        painter.setBrush(theme.colour("handle" if number else "series"))
        painter.drawRoundedRect(track.adjusted(0, 0, x_of(bar.value) - track.right(), 0), 2, 2)
        if bar.interval:
            (low, high), middle = map(x_of, bar.interval), track.center().y()
            painter.setPen(QPen(theme.colour("text"), 1.2))
            painter.drawLine(QLineF(low, middle, high, middle))
            for end in (low, high):
                painter.drawLine(QLineF(end, middle - 3, end, middle + 3))
    painter.restore()


def _percent(share: float) -> str:
    """Whole percents, except where rounding would make a few into none, or most into all."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
