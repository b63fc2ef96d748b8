"""What the page's timeline shows of one case."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cuelens.core.answer import Answer
from cuelens.core.cases import CaseSummary
from cuelens.core.errors import FileError, never_cancelled
from cuelens.core.export.frames_seen import frames_seen
from cuelens.core.locations import without_locations
from cuelens.core.media import audio
from cuelens.core.records import TrackFile, Turn
from cuelens.core.review.changes import Span
from cuelens.core.tracks.clip_tracks import ClipTracks

from .sources import PageClip, PageSound, in_gaps

_WAVE_POINTS = 400


class RunFramesLane(NamedTuple):
    """The frames that one run saw."""

    number: int  # of its run in the summary
    answer: Answer
    view: int  # its position in the clip
    frames: list[tuple[float, int]]  # those in the stretch, with their clip times
    note: str


@dataclass
class PageLanes:
    span: Span
    duration: float  # of the whole clip
    interval: Span | None
    seen: list[RunFramesLane] = field(default_factory=list)
    people: list[tuple[str, list[Span]]] = field(default_factory=list)
    speakers: list[tuple[tuple[str, int], str, list[Turn]]] = field(default_factory=list)  # each with their colour
    wave: str = ""  # an SVG path, 100 high
    origins: list[tuple[str, str]] = field(default_factory=list)  # for each estimate, a title and its label


def lanes_of(summary: CaseSummary, sources: PageClip, span: Span) -> PageLanes:
    def overlapping(spans: Iterable[Span]) -> list[Span]:
        return [(max(a, c), min(b, d)) for a, b in spans for c, d in stretches if a < d and c < b]

    tracks, stretches = sources.tracks, summary.stretches(sources.duration)
    turns = summary.speech(tracks.turns, sources.duration)
    spoken = [
        (tracks.speaker_links.colour_of(name, at), name, [turn for turn in turns if turn.speaker == name])
        for at, name in enumerate(tracks.speakers)
    ]
    return PageLanes(
        span,
        sources.duration,
        summary.question.interval(sources.duration),
        [lane for at in range(len(summary.models)) if (lane := _seen(summary, at, sources, span))],
        [(person.label, overlapping(person.spans)) for person in tracks.boxes],
        [lane for lane in spoken if lane[2]],
        _wave(sources.sound, span) if sources.sound else "",
        [_origin(tracks, file) for file, _ in tracks.estimated],
    )


def _origin(tracks: ClipTracks, file: TrackFile) -> tuple[str, str]:
    title, words = tracks.describe_estimate(file)
    return title, without_locations(words) + ". Grey limbs are guesses" * (file in tracks.people_from)


def _seen(summary: CaseSummary, number: int, sources: PageClip, span: Span) -> RunFramesLane | None:
    answer = summary.models[number].answer
    seen = frames_seen(summary, answer, sources.film_at, sources.duration)
    if seen.total is None or not sources.films:
        return None
    film = sources.film_at(seen.view) if seen.total else None
    if film is None:
        return RunFramesLane(number, answer, seen.view, [], "no video")
    wanted = set(seen.frames)
    frames = [(time, frame) for time, frame in film.frames(span) if frame in wanted]
    notes = [
        "reconstructed" if seen.is_reconstructed else "",
        f"{seen.total - len(frames)} of {seen.total} outside this part" if len(frames) < seen.total else "",
        "" if film is sources.films[0] else f"in {without_locations(film.name) or 'another view'}",
    ]
    return RunFramesLane(number, answer, seen.view, frames, ", ".join(filter(None, notes)))


def _wave(sound: PageSound, span: Span) -> str:
    try:
        peaks = audio.waveform(sound.path, sound.start + span[0], span[1] - span[0], never_cancelled)
    except FileError:
        return ""
    peaks = np.where(in_gaps(np.linspace(*span, len(peaks)), sound.gaps), 0, peaks)
    peaks = np.maximum.reduceat(peaks, np.arange(_WAVE_POINTS) * len(peaks) // _WAVE_POINTS)
    heights = np.maximum(np.rint(50 * peaks / max(float(peaks.max()), 0.05)), 2).astype(int).tolist()
    return "".join(f"M{at}.5 {50 - height}v{2 * height}" for at, height in enumerate(heights))
