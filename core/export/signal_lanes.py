"""Chooses the signals and the tiers of spans that a page, a movie or a figure shows of one case.

They have nothing from outside the case's stretches, and nothing of a run that the case does not show.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from math import floor, log10
from typing import NamedTuple

from cuelens.core.cases import CaseSummary
from cuelens.core.locations import without_locations
from cuelens.core.text import count_of, fold_text
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.contents import signals_in_track, spans_in_track
from cuelens.core.tracks.of_question import tracks_of_question
from cuelens.core.tracks.signals import Signal, Span, by_lane, titled
from cuelens.core.tracks.track import Track

from .curve_plot import CurvePlot, FootageOf, ScaledCurve

_GUESSED = "timing guessed"


class ShownTier(NamedTuple):
    """The spans of one tier, cut to what is shown."""

    title: str
    spans: Sequence[Span]


class SignalLanes(NamedTuple):
    """What is shown of one case's signals and spans."""

    plots: Sequence[CurvePlot] = ()
    tiers: Sequence[ShownTier] = ()
    left_out: str = ""  # a sentence on those that had no room


def signal_lanes(
    case: CaseSummary, tracks: ClipTracks, footage_of: FootageOf, duration: float, most_plots: int, most_tiers: int
) -> SignalLanes:
    """Returns the first few of each file's signals and tiers, or those that the case's extras name."""
    stretches = case.stretches(duration)
    if not (case.extras.signals and stretches):
        return SignalLanes()
    tracks = tracks_of_question(tracks, case.question.id)
    wanted = set(map(fold_text, case.extras.signal_names))
    runs = {"", *(summary.run.name for summary in (*case.models, *case.people))}

    def is_chosen(name: str, run: str, is_detail: bool = False) -> bool:
        return without_locations(run) in runs and (fold_text(name) in wanted if wanted else not is_detail)

    def curves_of(track: Track) -> Iterator[tuple[Track, Signal, ScaledCurve]]:
        for signal in signals_in_track(track):
            is_wanted = is_chosen(signal.name, signal.run, signal.is_detail)
            if is_wanted and (curve := ScaledCurve.of(signal, stretches, signal.longest_step)):
                yield track, signal, curve

    def tiers_of(spans: Sequence[Span], notes: Sequence[str] = ()) -> Iterator[ShownTier]:
        shown = (cut for span in spans if is_chosen(span.tier, span.run) for cut in span.within(stretches))
        for lane in by_lane(shown).values():
            yield ShownTier(", ".join([_title(lane[0].tier, lane[0]), *notes]), lane)

    curves = list(filter(None, chain(*zip_longest(*map(curves_of, tracks.of_other_kinds)))))
    of_files = (tiers_of(spans_in_track(track), _notes(track, tracks)) for track in tracks.of_other_kinds)
    tiers = list(filter(None, chain(*zip_longest(tiers_of(case.reviewer_spans), *of_files))))
    plots = [
        CurvePlot(
            _title(signal.name, signal),
            ", ".join([_range_words(curve, signal.unit), *_notes(track, tracks)]),
            "accent",
            curve.lines(),
            curve.dots(case, footage_of, duration, signal.covers),
        )
        for track, signal, curve in curves[:most_plots]
    ]
    if wanted and not (curves or tiers):
        return SignalLanes(left_out=f"it has no signal or tier called {' or '.join(case.extras.signal_names)} there.")
    extra = {"signal": len(curves) - most_plots, "tier": len(tiers) - most_tiers}
    counts = " and ".join(count_of(count, f"more {noun}") for noun, count in extra.items() if count > 0)
    return SignalLanes(plots, tiers[:most_tiers], counts and f"{counts} had no room. Name those that you want.")


def _range_words(curve: ScaledCurve, unit: str) -> str:
    """Returns its lowest and highest values, rounded to a thousandth of the distance between them."""
    decimals = 3 - floor(log10(curve.high - curve.low or abs(curve.high) or 1))
    low, high = (f"{round(value, decimals) + 0.0:.10g}" for value in (curve.low, curve.high))
    return f"{low} to {high} {unit}".strip()


def _title(name: str, record: Signal | Span) -> str:
    return titled(name, record.person, without_locations(record.run))


def _notes(track: Track, tracks: ClipTracks) -> list[str]:
    notes = {"estimated": track.file.path in tracks.estimates, _GUESSED: not track.is_aligned}
    return [note for note, applies in notes.items() if applies]
