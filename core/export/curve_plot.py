"""Works out the plot of a number over time for a figure, a movie or a page. It keeps to a case's stretches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuelens.core.cases import CaseSummary
from cuelens.core.media.footage import Footage
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.track import in_spans

from .frames_seen import frames_seen

_MOST_POINTS = 1500
_SPARE = 0.1  # of the plot's height, above the curve and below it

PlotPoint = tuple[float, float]  # a clip time, and a height in the plot from 0 at the bottom to 1 at the top
FootageOf = Callable[[int], Footage | None]  # a view's pictures, by its position


class CurvePlot(NamedTuple):
    """A signal, or one measure of one joint, with the frames that the runs saw on it."""

    title: str  # such as "Left wrist height"
    about: str  # its range, whose it is, and whether it is an estimate
    ink: str  # the name of its colour in the themes
    lines: Sequence[Sequence[PlotPoint]]  # the unbroken pieces
    dots: Sequence[Sequence[PlotPoint]]  # for each of the case's models, the frames that it saw


class ScaledCurve(NamedTuple):
    """The samples of a signal that a case shows, fitted to the height of a plot."""

    times: Series
    heights: Series  # NaN where nothing is shown
    low: float
    high: float
    longest_step: float  # between two samples that are joined

    @classmethod
    def of(
        cls, signal: Signal, stretches: Sequence[tuple[float, float]], longest_step: float, least_range: float = 1e-12
    ) -> "ScaledCurve | None":
        """Returns None if the signal has no value in these stretches."""
        is_shown = in_spans(signal.times, stretches) & np.isfinite(signal.values)
        if not is_shown.any():
            return None
        low, high = float(signal.values[is_shown].min()), float(signal.values[is_shown].max())
        scale = (1 - 2 * _SPARE) / max(high - low, least_range)
        heights = np.where(is_shown, 0.5 + (signal.values - (low + high) / 2) * scale, np.nan)
        return cls(signal.times, heights, low, high, longest_step)

    def lines(self) -> list[list[PlotPoint]]:
        """Breaks the curve where a sample is missing."""
        times, heights = self.times, self.heights
        samples = np.flatnonzero(np.isfinite(heights))
        steps, group = np.diff(times[samples]), -(-len(samples) // _MOST_POINTS)
        is_gap = (np.diff(samples) > 1) | (steps > self.longest_step)
        if group > 1:  # a gap that is too narrow to see is bridged, or a page could have a million pieces
            is_gap &= steps > steps.sum() / _MOST_POINTS
        lines = []
        for piece in np.split(samples, np.flatnonzero(is_gap) + 1):
            # Of a long curve, each group of samples keeps its lowest and its highest, so that no peak is lost.
            groups = np.array_split(piece, -(-len(piece) // group))
            kept = sorted({int(each[pick(heights[each])]) for each in groups for pick in (np.argmin, np.argmax)})
            kept *= 2 if len(kept) == 1 else 1  # a line without length is drawn as a dot
            lines.append(list(zip(times[kept].tolist(), heights[kept].tolist(), strict=True)))
        return lines

    def dots(
        self, case: CaseSummary, footage_of: FootageOf, duration: float, has_value: Callable[[float], bool]
    ) -> list[list[PlotPoint]]:
        """Returns, for each of the case's models, the curve at the frames that it saw."""
        by_model = []
        for seen in (frames_seen(case, model.answer, footage_of, duration) for model in case.models):
            footage = footage_of(seen.view) if seen.frames else None
            times = [max(footage.time_of(frame), 0.0) for frame in seen.frames] if footage else []
            points = ((time, float(np.interp(time, self.times, self.heights))) for time in filter(has_value, times))
            by_model.append([point for point in points if np.isfinite(point[1])])
        return by_model
