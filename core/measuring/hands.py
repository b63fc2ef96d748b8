"""Measures from a clip's estimated hands how much of the time they are in view."""

from collections.abc import Iterable

from cuelens.core.tracks.hand_joints import SIDES
from cuelens.core.tracks.kinds.hands import Hands
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.tracks.signals import seconds_covered

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    if not (tracks := subject.finished_tracks(Hands)):
        return {}
    (start, end), in_view = subject.span, tracks[-1].in_view

    def share(*sides: str) -> float:
        spans: Iterable[TimeWindow] = (span for (_, side), own in in_view.items() if side in sides for span in own)
        seconds = seconds_covered((max(first, start), min(last, end)) for first, last in spans)
        return round(min(seconds / (end - start), 1.0), 2)

    return {"clip_hand_in_view": share(*SIDES), **{f"clip_{side}_hand_in_view": share(side) for side in SIDES}}


MEASURE = ClipMeasure(
    name="hands",
    title="Hands",
    fields=(
        MeasuredField("clip_hand_in_view", "Hand in view", "", "The share of the clip in which any hand is seen."),
        MeasuredField("clip_left_hand_in_view", "Left hand in view", "", "The share in which a left hand is seen."),
        MeasuredField("clip_right_hand_in_view", "Right hand in view", "", "The share in which a right hand is seen."),
    ),
    measure=_measure,
    uses_tracks=True,
)
