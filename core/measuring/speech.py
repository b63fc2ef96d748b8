"""Measures from a clip's speech tracks how many speak, and for how much of the time."""

from cuelens.core.records import Turn
from cuelens.core.tracks.kinds.speech import Speech
from cuelens.core.tracks.signals import seconds_covered
from cuelens.core.tracks.turns import turns_within

from .protocol import ClipMeasure, MeasuredField, MeasureTools, Values, Work
from .subject import ClipSubject

_LEAST_TURN = 0.05  # seconds. Less is only the end of a turn that reaches into a window


def _measure(subject: ClipSubject, _: MeasureTools) -> Work[Values]:
    yield 0.0
    tracks, (start, end) = subject.finished_tracks(Speech), subject.span
    if not tracks:
        return {}
    estimates = subject.tracks.estimates
    recorded = [turn for track in tracks if track.file.path not in estimates for turn in track.turns]
    estimated = [turn for track in tracks if track.file.path in estimates for turn in track.turns]
    # A clip may have both. They would count each speaker twice, so what was recorded comes first.
    heard, guessed = (
        [turn for turn in turns_within(turns, (start, end)) if turn.end - turn.start >= _LEAST_TURN]
        for turns in (recorded, estimated)
    )
    speakers = _speakers(heard) or _speakers(guessed)
    return {
        # Captions that name nobody say that someone speaks, but not how many do.
        "clip_speakers": speakers if speakers or not (heard or guessed) else None,
        "clip_speech": round(seconds_covered((turn.start, turn.end) for turn in heard or guessed) / (end - start), 3),
    }


def _speakers(turns: list[Turn]) -> int:
    return len({turn.speaker for turn in turns} - {""})


MEASURE = ClipMeasure(
    name="speech",
    title="Speech",
    fields=(
        MeasuredField("clip_speakers", "Speakers", "", "How many different people speak."),
        MeasuredField("clip_speech", "Speech", "", "The share of the clip in which someone speaks."),
    ),
    measure=_measure,
    uses_tracks=True,
)
