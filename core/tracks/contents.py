"""Gives the signals and the spans of a track of any kind, so that a plug-in's are shown and exported like a table's."""

from collections.abc import Sequence

from .kinds.signals import Signals
from .kinds.spans import SpanTiers
from .signals import Signal, Span
from .track import Curve, Spans, Track


def signals_in_track(track: Track) -> Sequence[Signal]:
    """Returns a track's signals, or the curves among its lanes."""
    if isinstance(track, Signals):
        return track.signals
    curves = (lane for lane in track.lanes() if isinstance(lane, Curve))
    return [Signal(curve.title, curve.times, curve.values, unit=curve.unit) for curve in curves]


def spans_in_track(track: Track) -> Sequence[Span]:
    """Returns a track's spans, or those of its lanes."""
    if isinstance(track, SpanTiers):
        return track.spans
    return [Span(lane.title, *span) for lane in track.lanes() if isinstance(lane, Spans) for span in lane.spans]
