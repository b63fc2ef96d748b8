"""Draws the spans and curves by which a kind of track describes its lanes, and has what the other track lanes share."""

from collections.abc import Callable
from itertools import pairwise, starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from cuelens.core.records import TrackFile
from cuelens.core.text import format_time
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.track import Curve, Spans, Track
from cuelens.viewers.common import theme
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import (
    Lane,
    LaneContext,
    LaneSection,
    PointerTarget,
    TrackLane,
    draw_block,
    draw_words,
    span_box,
)

_GAP_STEPS = 2.5  # a step this many times a curve's usual one is a gap, which is not bridged


def described_lanes(context: LaneContext, track: Track) -> list[Lane]:
    """Returns the lanes that `Track.lanes` describes. Under those of an estimate, another names its models."""
    lanes: list[Lane] = [
        SpansLane(context, track.file, lane) if isinstance(lane, Spans) else CurveLane(context, track.file, lane)
        for lane in track.lanes()
    ]
    if lanes and track.file.path in context.scene.tracks.estimates:
        lanes.append(EstimateLane(context, track.file, lanes[-1].section))
    return lanes


class SpansLane(TrackLane):
    """Shows labelled spans as blocks."""

    def __init__(self, context: LaneContext, file: TrackFile, spans: Spans) -> None:
        super().__init__(context, file)
        self.title, self._spans = spans.title, spans.spans
        duration = context.scene.duration
        nearest_times = np.array([min(max(start, 0.0), end) for start, end, _ in spans.spans])
        self.absence = absence_of(file, nearest_times, duration)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for start, end, label in self._spans:
            if end >= axis.start and start <= axis.end:
                bar = span_box(axis, start, end, box.top(), box.height() - 1)
                draw_block(painter, bar, theme.colour("bar"), theme.colour("text"), label)
        draw_words(painter, box, theme.colour("muted"), self.absence)

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        seconds = axis.time(point.x())
        return "\n".join(
            f"{format_time(start)} to {format_time(end)}\n{label}".strip()
            for start, end, label in self._spans
            if start <= seconds <= end
        )


class CurveLane(TrackLane):
    """Plots a number over time, scaled to its range within the clip."""

    section = LaneSection.CURVES
    height = 40
    stretch = 3
    has_readout = True

    def __init__(self, context: LaneContext, file: TrackFile, curve: Curve) -> None:
        super().__init__(context, file)
        self.title, self._curve, self.swatch = curve.title, curve, theme.colour("accent")
        duration = context.scene.duration
        self._longest_step = _GAP_STEPS * float(np.median(np.diff(curve.times))) if len(curve.times) > 1 else 0.0
        self._low, self._high = value_range(curve.times, curve.values, duration) or (0.0, 0.0)
        self.absence = absence_of(file, curve.times[np.isfinite(curve.values)], duration)

    def words_at(self, seconds: float) -> str:
        """The value is that of the nearest sample."""
        times, values = self._curve.times, self._curve.values
        after = int(np.searchsorted(times, seconds))
        around = [sample for sample in (after - 1, after) if 0 <= sample < len(times)]
        nearest = min(around, key=lambda sample: abs(times[sample] - seconds), default=None)
        if nearest is None or abs(times[nearest] - seconds) > self._longest_step / 2 or np.isnan(values[nearest]):
            return "missing"
        return f"{values[nearest]:.3g} {self._curve.unit}".strip() + f"  ({self._low:.3g} to {self._high:.3g})"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        draw_words(painter, box, theme.colour("muted"), self.absence)
        y_of = value_scale(box, self._low, self._high, least_range=1e-9)
        painter.setPen(QPen(theme.colour("accent"), 1.6))
        draw_curve(painter, axis, y_of, self._curve.times, self._curve.values, self._longest_step)

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        return f"{self.title}: {self.words_at(axis.time(point.x()))}"


class EstimateLane(Lane):
    """Says that a track is an estimate, which models made it, and whether it is empty or unfinished."""

    height = 13

    def __init__(self, context: LaneContext, file: TrackFile, section: LaneSection) -> None:
        self.title, self.words = context.scene.tracks.describe_estimate(file)
        self.about, self.section = self.words, section

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        painter.setFont(theme.font(10))
        draw_words(painter, box, theme.colour("muted"), self.words)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget(self.about)


def absence_of(file: TrackFile, times: Series, duration: float) -> str:
    """Returns how far off a track is that has no sample in the clip, as its offset may be wrong. Else returns ""."""
    distances = np.maximum(-times, times - duration)
    if (distances <= 0).any():
        return ""
    words = f"{file.path.name} has nothing in this clip"
    if not len(times):
        return words
    side = "before its start" if times[distances.argmin()] < 0 else "after its end"
    return f"{words}. The nearest sample is {distances.min():.2f} s {side}."


def value_range(times: Series, values: Series, duration: float) -> tuple[float, float] | None:
    """Returns the lowest and the highest value within the clip, or None if it has none."""
    known = values[np.isfinite(values) & (times >= 0) & (times <= duration)]
    return (float(known.min()), float(known.max())) if len(known) else None


def value_scale(box: QRectF, low: float, high: float, least_range: float) -> Callable[[float], float]:
    """Returns the function from a value to its y, such that the range from `low` to `high` fills the box."""
    pixels_per_unit = (box.height() - 10) / max(high - low, least_range)
    middle_y, middle_value = box.center().y(), (low + high) / 2
    return lambda value: middle_y - (value - middle_value) * pixels_per_unit


def draw_curve(
    painter: QPainter,
    axis: TimeAxis,
    y_of: Callable[[float], float],
    times: Series,
    values: Series,
    longest_step: float,
) -> None:
    """Draws a curve with the painter's pen. It is broken where a value is missing or a step is too long."""
    for piece_times, piece_values in _pieces(axis, times, values, longest_step):
        samples = zip(piece_times.tolist(), piece_values.tolist(), strict=True)
        points = [QPointF(axis.x(time), y_of(value)) for time, value in samples]
        if len(points) == 1:
            painter.drawPoint(points[0])
        else:  # as separate lines, since Qt takes a tenth of a second to outline one wide path that zigzags
            painter.drawLines(list(starmap(QLineF, pairwise(points))))


def _pieces(axis: TimeAxis, times: Series, values: Series, longest_step: float) -> list[tuple[Series, Series]]:
    """Returns the unbroken stretches that are in view."""
    first, last = np.searchsorted(times, [axis.start, axis.end])
    in_view = slice(max(first - 1, 0), last + 1)
    samples = np.flatnonzero(np.isfinite(values[in_view]))
    if not len(samples):
        return []
    times, values = times[in_view][samples], values[in_view][samples]
    breaks = np.flatnonzero((np.diff(samples) > 1) | (np.diff(times) > longest_step)) + 1
    return [_thinned(axis, *piece) for piece in zip(np.split(times, breaks), np.split(values, breaks), strict=True)]


def _thinned(axis: TimeAxis, times: Series, values: Series) -> tuple[Series, Series]:
    """Keeps only the lowest and the highest value of each pixel of a dense stretch, so that no peak is lost."""
    column_starts = np.unique((times * axis.scale).astype(int), return_index=True)[1]
    if len(times) <= 2 * len(column_starts):
        return times, values
    extremes = [np.minimum.reduceat(values, column_starts), np.maximum.reduceat(values, column_starts)]
    return np.repeat(times[column_starts], 2), np.stack(extremes, axis=1).ravel()
