"""Gathers what the timeline of an exported page shows for one case. `resources/page/timeline.html` draws it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cuelens.core.answer import Answer
from cuelens.core.case_spans import SpanLane, span_lanes
from cuelens.core.cases import CaseSummary
from cuelens.core.errors import FileError, never_cancelled
from cuelens.core.export.frames_seen import frames_seen
from cuelens.core.export.signal_lanes import SignalLanes, signal_lanes
from cuelens.core.export.stretches import overlaps
from cuelens.core.locations import without_locations
from cuelens.core.media import audio
from cuelens.core.records import Turn
from cuelens.core.review.changes import Span
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.estimates import bodies_to_draw, guess_notice

from .sources import PageClip, PageSound, in_gaps

_WAVE_POINTS = 400
_MOST_PLOTS, _MOST_TIERS = 32, 32
_OPEN = 4  # the models whose cards stand open, as in `parts.html`


class RunFramesLane(NamedTuple):
    """The lane of the frames that one run saw."""

    number: int  # of its run in the summary
    answer: Answer
    view: int  # its position in the clip
    frames: list[tuple[float, int]]  # those in the stretch, with their clip times
    note: str


@dataclass
class PageLanes:
    """The lanes of one case. The template reads these fields by name."""

    span: Span  # the stretch that the page plays
    duration: float  # of the whole clip
    interval: Span | None  # the question's
    seen: list[RunFramesLane] = field(default_factory=list)
    people: list[tuple[str, list[Span]]] = field(default_factory=list)
    speakers: list[tuple[tuple[str, int], str, list[Turn]]] = field(default_factory=list)  # each with their colour
    wave: str = ""  # an SVG path, 100 high
    origins: list[tuple[str, str]] = field(default_factory=list)  # a title and words for each estimate or guess
    answers: list[SpanLane] = field(default_factory=list)  # if the question asks for a span
    signals: SignalLanes = field(default_factory=SignalLanes)


def lanes_of(summary: CaseSummary, clip: PageClip, span: Span) -> PageLanes:
    """Returns a case's lanes for a stretch of its clip. They hold nothing from outside the case's own stretches."""
    tracks, stretches = clip.tracks, summary.stretches(clip.duration)
    turns = summary.speech(tracks.turns, clip.duration)
    speakers = [
        (tracks.speaker_links.colour_of(name, number), name, [turn for turn in turns if turn.speaker == name])
        for number, name in enumerate(tracks.speakers)
    ]
    return PageLanes(
        span,
        clip.duration,
        summary.question.interval(clip.duration),
        [lane for number in range(len(summary.models)) if (lane := _run_frames(summary, number, clip, span))],
        [(person.label, overlaps(person.spans, stretches)) for person in tracks.boxes],
        [(colour, name, spoken) for colour, name, spoken in speakers if spoken],
        _wave(clip.sound, span) if clip.sound else "",
        _origins(tracks),
        span_lanes(summary, [model.run for model in summary.models[:_OPEN]]),
        signal_lanes(summary, tracks, clip.view_at, clip.duration, _MOST_PLOTS, _MOST_TIERS),
    )


def _origins(tracks: ClipTracks) -> list[tuple[str, str]]:
    drawn, origins = bodies_to_draw(tracks.people), []
    if guesses := guess_notice(tracks.people[drawn]):
        origins.append(("Body", guesses.strip()))
    for file, _ in tracks.estimated:
        title, words = tracks.describe_estimate(file)
        if file in tracks.people_from[drawn]:
            words += ". Grey limbs are guesses"
        origins.append((title, without_locations(words)))
    return origins


def _run_frames(summary: CaseSummary, number: int, clip: PageClip, span: Span) -> RunFramesLane | None:
    answer = summary.models[number].answer
    seen = frames_seen(summary, answer, clip.view_at, clip.duration)
    if seen.total is None or not clip.views:
        return None
    view = clip.view_at(seen.view) if seen.total else None
    if view is None:
        return RunFramesLane(number, answer, seen.view, [], "no video")
    wanted = set(seen.frames)
    frames = [(time, frame) for time, frame in view.frames(span) if frame in wanted]
    notes = [
        "reconstructed" if seen.is_reconstructed else "",
        f"{seen.total - len(frames)} of {seen.total} outside this part" if len(frames) < seen.total else "",
        "" if view is clip.views[0] else f"in {without_locations(view.name) or 'another view'}",
    ]
    return RunFramesLane(number, answer, seen.view, frames, ", ".join(filter(None, notes)))


def _wave(sound: PageSound, span: Span) -> str:
    """Returns the waveform of a stretch as an SVG path of upright strokes, or "" if the sound cannot be read."""
    try:
        peaks = audio.waveform(sound.path, sound.start + span[0], span[1] - span[0], never_cancelled)
    except FileError:
        return ""
    peaks = np.where(in_gaps(np.linspace(*span, len(peaks)), sound.gaps), 0, peaks)
    peaks = np.maximum.reduceat(peaks, np.arange(_WAVE_POINTS) * len(peaks) // _WAVE_POINTS)
    heights = np.maximum(np.rint(50 * peaks / max(float(peaks.max()), 0.05)), 2).astype(int).tolist()
    return "".join(f"M{x}.5 {50 - height}v{2 * height}" for x, height in enumerate(heights))
