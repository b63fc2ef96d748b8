"""The lanes of a track's labelled spans, and what the lanes of all kinds of track share."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from cuelens.core.records import TrackFile
from cuelens.core.tracks.contents import signals_in_track, spans_in_track
from cuelens.core.tracks.person_colours import Colour, person_colours
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Span, by_lane
from cuelens.core.tracks.track import Track
from cuelens.viewers.common import theme
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import Lane, LaneContext, LaneSection, PointerTarget, TrackLane, draw_words
from cuelens.viewers.timeline.span_rows import SpanRows, span_tooltip


def span_lanes(context: LaneContext, track: Track) -> list[Lane]:
    """Returns a lane for each of a track's tiers, but for a run's when blind. An estimate's models are named below."""
    scene = context.scene
    by_title = by_lane(span for span in spans_in_track(track) if not (span.run and scene.blind))
    lanes: list[Lane] = [SpansLane(context, track.file, title, spans) for title, spans in by_title.items()]
    has_own_lanes = bool(track.lane_builder) and not lanes
    if track.file.path in scene.tracks.estimates and not (has_own_lanes or signals_in_track(track)):
        lanes.append(EstimateLane(context, track.file, LaneSection.SPANS))
    return lanes


class SpansLane(TrackLane):
    """Shows one tier of a file, in the colour of its person or its run."""

    def __init__(self, context: LaneContext, file: TrackFile, title: str, spans: Sequence[Span]) -> None:
        super().__init__(context, file)
        duration = context.scene.duration
        self.title, self.about = title, f"{title}\n{file.path.name}"
        self._rows = SpanRows([span for span in spans if span.end >= 0 and span.start <= duration])
        self.height, self._fill = self._rows.height, theme.colour("bar")
        if colour := owner_colour(context, spans[0].person, spans[0].run):
            self.swatch, self._fill = theme.colour(*colour), theme.colour(*colour, alpha=110)
        nearest_times = () if self._rows.spans else [min(max(span.start, 0.0), span.end) for span in spans]
        self.absence = "" if self._rows.spans else absence_of(file, np.array(nearest_times), duration, title)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        self._rows.draw(painter, box, axis, self._fill)
        draw_words(painter, box, theme.colour("muted"), self.absence)

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        return "\n\n".join(map(span_tooltip, self._rows.at(point, box, axis)))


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


def absence_of(file: TrackFile, times: Series, duration: float, name: str = "") -> str:
    """Returns how far off a track is that has no sample in the clip, as its offset may be wrong. Else returns ""."""
    distances = np.maximum(-times, times - duration)
    if (distances <= 0).any():
        return ""
    words = f"{name or file.path.name} has nothing in this clip"
    if not len(times):
        return words
    side = "before its start" if times[distances.argmin()] < 0 else "after its end"
    return f"{words}. The nearest sample is {distances.min():.2f} s {side}."


def owner_colour(context: LaneContext, person: str, run: str) -> Colour | None:
    """Returns the colour of the person whom a signal or a span is about, or else of its run if that is pinned."""
    if person:
        return person_colours(context.scene.tracks)[person]
    pinned = [each.name for each in context.selection.pinned] if run else []
    return ("runs", pinned.index(run)) if run in pinned else None
