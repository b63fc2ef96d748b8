"""A clip's pictures, sound and tracks on the clip's clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from cuelens.core.body.ground import spread_out
from cuelens.core.errors import FileError
from cuelens.core.media.footage import Footage
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.review.changes import Span
from cuelens.core.text import parse_path
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks

BLANK = -1  # in place of a frame's number, where a view has no picture


class PageSound(NamedTuple):
    path: Path
    start: float  # the file's own clock at clip time 0
    gaps: Sequence[Span] = ()  # where it is silent


@dataclass(frozen=True, eq=False)
class PageView(Footage):
    position: int  # among the clip's views
    name: str
    sound: PageSound | None
    gaps: Sequence[Span] = ()  # where it is blank, in order

    def frames(self, span: Span) -> list[tuple[float, int]]:
        """What is on screen during a stretch, each with the clip time from which it is."""
        start, found = span[0], list[tuple[float, int]]()
        for first, last in self.gaps:
            if start < first and last < span[1]:
                found += [*self._frames((start, first)), (first, BLANK)]
                start = last
        return found + self._frames((start, span[1]))

    def _frames(self, span: Span) -> list[tuple[float, int]]:
        start, end = span
        index, last = self.index, self.end
        if last <= start or end <= self.offset:
            return [(start, BLANK)]
        numbers = range(index.frame_at(start - self.offset), index.frame_at(end - self.offset - 1e-4) + 1)
        shown = [(max(float(index.times[number]) + self.offset, start), number) for number in numbers]
        return [(start, BLANK)] * (self.offset > start + 1e-4) + shown + [(last, BLANK)] * (last < end - 1e-3)


@dataclass
class PageClip:
    films: list[PageView] = field(default_factory=list)
    sound: PageSound | None = None  # for the views that have none of their own
    tracks: ClipTracks = field(default_factory=ClipTracks)
    duration: float = 0.0
    problems: list[str] = field(default_factory=list)  # they name files, but no folders
    gaps: Sequence[Span] = ()

    def without(self, gaps: Sequence[Span]) -> "PageClip":
        """With no picture, sound or body in these spans."""

        def silenced(sound: PageSound | None) -> PageSound | None:
            return sound and sound._replace(gaps=gaps)

        films = [replace(film, sound=silenced(film.sound), gaps=gaps) for film in self.films]
        return replace(self, films=films, sound=silenced(self.sound), gaps=gaps)

    def film_at(self, position: int) -> PageView | None:
        return next((film for film in self.films if film.position == position), None)


def open_page_clip(clip: Clip, recordings: RecordingCache, cancelled: Callable[[], bool]) -> PageClip:
    """A bad file costs only itself."""
    found, sound_end = PageClip(), 0.0
    for position, view in enumerate(clip.views):
        if view.path is None:
            found.problems.append(f"{parse_path(view.named).name}: the file was not found.")
            continue
        try:
            recording = recordings.open(view.path, cancelled)
        except FileError as error:
            found.problems.append(error.brief)
            continue
        except av.FFmpegError as error:
            found.problems.append(f"{view.path.name}: it cannot be read ({error.strerror}).")
            continue
        sound = PageSound(view.path, recording.origin - view.offset) if recording.has_sound else None
        if sound and not found.sound:
            found.sound, sound_end = sound, view.offset + recording.duration
        if index := recording.index:
            found.films.append(PageView(view.path, index, view.offset, position, view.name, sound))
            found.problems += [f"{view.path.name}: {index.warning}"] if index.warning else []
    tracks = found.tracks = load_tracks(clip, found.films[0].index.times if found.films else None)
    tracks.people = spread_out(tracks.people)
    found.problems += tracks.problems.values()
    ends = [film.end for film in found.films]
    found.duration = clip.duration or max(ends, default=sound_end or tracks.end)
    return found


def in_gaps(times: NDArray[np.floating], gaps: Sequence[Span]) -> NDArray[np.bool_]:
    found = np.zeros(len(times), bool)
    for start, end in gaps:
        found |= (start <= times) & (times < end)
    return found
