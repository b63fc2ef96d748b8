"""Draws plots and the lanes of evidence, along a span of a clip, for figures and movies."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from cuelens.core.evidence.summary import EffectLane
from cuelens.core.export.curve_plot import CurvePlot, PlotPoint
from cuelens.core.review.changes import Span
from cuelens.viewers.common import theme
from cuelens.viewers.video.evidence_overlay import effect_colour

from .blocks import Block, placed, rectangle
from .text import StyledText, TextStyle


class TimeChart(NamedTuple):
    """A width that stands for a span of a clip. Its methods return blocks of that width."""

    span: Span
    width: float
    interval: Span | None  # the question's, which is shaded
    style: TextStyle

    def x(self, time: float) -> float:
        first, last = self.span
        return self.width * min(max((time - first) / max(last - first, 1e-6), 0.0), 1.0)

    def plot(self, plot: CurvePlot, places: Sequence[int], height: float) -> Block:
        """Returns the curve, with dots for the frames that the models at these places saw."""
        line = self.style.pixels / 9

        def point(at: PlotPoint) -> QPointF:
            return QPointF(self.x(at[0]), height * (1 - at[1]))

        def in_span(points: Sequence[PlotPoint]) -> list[QPointF]:
            return [point(at) for at in points if self.span[0] <= at[0] <= self.span[1]]

        pieces = [in_span(points) for points in plot.lines]

        def paint(painter: QPainter) -> None:
            painter.setPen(QPen(theme.colour(plot.ink), line, c=Qt.PenCapStyle.RoundCap))
            for points in pieces:
                painter.drawLines([QLineF(*ends) for ends in pairwise(points)])
            painter.setPen(Qt.PenStyle.NoPen)
            for number, place in enumerate(places):  # earlier runs have larger dots, so that all of them show
                painter.setBrush(theme.colour("runs", number))
                radius = line * (1.8 + 0.6 * sum(bool(plot.dots[later]) for later in places[number + 1 :]))
                for dot in in_span(plot.dots[place]):
                    painter.drawEllipse(dot, radius, radius)

        return placed([(0, 0, self.ground(height)), (0, 0, Block(self.width, height, paint))])

    def lane(self, lane: EffectLane, height: float) -> Block:
        """Returns a bar for each mark, with its words on it or beside it where that has room."""
        least, bars, amounts = self.style.pixels / 3, [], []
        shown = [bar for bar in lane.bars if bar.end >= self.span[0] and bar.start <= self.span[1]]
        boxes = [
            QRectF(self.x(bar.start), 0, max(self.x(bar.end) - self.x(bar.start) - 1, least), height) for bar in shown
        ]
        for bar, box in zip(shown, boxes, strict=True):
            filled = max(height * bar.height, 1)
            for fill in (theme.colour("good" if bar.gives else "bar"), effect_colour(bar.strength)):
                bars.append((box.x(), height - filled, rectangle(box.width(), filled, fill)))
            amount = self.style.sized(0.8).typeset(
                [StyledText(bar.words, "panel" if bar.gives else "text")], self.width
            )
            label = QRectF(box.center().x() - amount.width / 2, (height - amount.height) / 2, amount.width, 1)
            if amount.width > box.width():
                label.moveLeft(box.right() + least)
                if bar.gives or label.right() > self.width or any(label.intersects(other) for other in boxes):
                    continue
            amounts.append((label.x(), label.y(), amount))
        return placed([(0, 0, self.ground(height)), *bars, *amounts])._replace(width=self.width)

    def ends(self, middle: str = "") -> Block:
        """Returns the times of its two ends, with some words between them."""
        first, last, between = (
            self.style.sized(0.9).typeset([StyledText(text, "muted")], self.width * 0.7)
            for text in (*(f"{time:.1f} s" for time in self.span), middle)
        )
        return placed(
            [(0, 0, first), ((self.width - between.width) / 2, 0, between), (self.width - last.width, 0, last)]
        )

    def ground(self, height: float) -> Block:
        """Returns the background of a row, with the interval shaded."""
        parts = [(0.0, 0.0, rectangle(self.width, height, theme.colour("raised")))]
        if self.interval:
            left, right = map(self.x, self.interval)
            parts.append((left, 0.0, rectangle(right - left, height, theme.colour("accent", alpha=40))))
        return placed(parts)
