"""Measures from a clip's speech tracks how many speak, for how much of the time, and whether they are seen."""

from collections.abc import Iterable, Iterator

from cuelens.core.records import Turn
from cuelens.core.tracks.kinds.speech import Speech
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.tracks.signals import seconds_covered
from cuelens.core.tracks.speaker_links import SpeakerLinks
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
    # Captions that name nobody say that someone speaks, but not who or how many.
    are_named = speakers or not (heard or guessed)
    named = heard if _speakers(heard) else guessed
    is_in_doubt = named is guessed and any(track.counts_in_doubt for track in tracks)
    seen = _seen_speaking(named, subject.tracks.speaker_links) if are_named else None

    def share(spans: Iterable[TimeWindow]) -> float:
        return round(seconds_covered(spans) / (end - start), 3)

    return {
        "clip_speakers": speakers if are_named and not is_in_doubt else None,
        "clip_speech": share((turn.start, turn.end) for turn in heard or guessed),
        "clip_speaking": None if seen is None else share(seen),
        "clip_overlap": share(_overlaps(named)) if are_named else None,
    }


def _seen_speaking(turns: list[Turn], links: SpeakerLinks) -> list[TimeWindow] | None:
    """Returns the spans in which the speaker is in the picture, or None if nothing tells whose the faces are."""
    if turns and not links.ties and not any(turn.notes.lips_watched for turn in turns):
        return None
    spans = []
    for turn in turns:
        tie = links.ties.get(turn.speaker)
        if tie and (boxes := links.people[tie.person].boxes):
            spans += [(max(turn.start, a), min(turn.end, b)) for a, b in boxes.spans if a < turn.end and turn.start < b]
        elif tie or turn.notes.face:
            spans.append((turn.start, turn.end))
        elif turn.notes.face_in_doubt:
            return None
    return spans


def _overlaps(turns: list[Turn]) -> Iterator[TimeWindow]:
    """Yields the spans in which two speakers' turns overlap."""
    ends: dict[str, float] = {}  # of each speaker's turns so far
    for turn in sorted((turn for turn in turns if turn.speaker), key=lambda turn: turn.start):
        others_end = max((end for name, end in ends.items() if name != turn.speaker), default=turn.start)
        if others_end > turn.start:
            yield turn.start, min(turn.end, others_end)
        ends[turn.speaker] = max(turn.end, ends.get(turn.speaker, turn.end))


def _speakers(turns: list[Turn]) -> int:
    return len({turn.speaker for turn in turns} - {""})


MEASURE = ClipMeasure(
    name="speech",
    title="Speech",
    fields=(
        MeasuredField("clip_speakers", "Speakers", "", "How many different people speak."),
        MeasuredField("clip_speech", "Speech", "", "The share of the clip in which someone speaks."),
        MeasuredField("clip_speaking", "Seen speaking", "", "The share of the clip in which someone in view speaks."),
        MeasuredField("clip_overlap", "Overlapping speech", "", "The share of the clip in which two speak at once."),
    ),
    version=2,
    measure=_measure,
    uses_tracks=True,
)
