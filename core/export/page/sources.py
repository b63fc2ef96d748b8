"""Adapts an opened clip for an exported page, which may leave gaps between the stretches that it shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.clips.loading import open_clip
from cuelens.core.media.footage import Footage
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.review.changes import Span
from cuelens.core.text import parse_path
from cuelens.core.tracks.clip_tracks import ClipTracks

BLANK = -1  # in place of a frame's number, where a view has no picture


class PageSound(NamedTuple):
    """The sound that goes with a view on the page."""

    path: Path
    start: float  # the file's own clock at clip time 0
    gaps: Sequence[Span] = ()  # where it is silent


@dataclass(frozen=True, eq=False)
class PageView(Footage):
    """The pictures of one view on the page."""

    position: int  # among the clip's views
    name: str
    sound: PageSound | None
    gaps: Sequence[Span] = ()  # where it is blank, in order

    def frames(self, span: Span) -> list[tuple[float, int]]:
        """Returns the frames on screen during a stretch: the clip time from which each is, and its number."""
        start, end = span
        frames: list[tuple[float, int]] = []
        for gap_start, gap_end in self.gaps:
            if start < gap_start and gap_end < end:
                frames += [*self._frames_between(start, gap_start), (gap_start, BLANK)]
                start = gap_end
        return frames + self._frames_between(start, end)

    def _frames_between(self, start: float, end: float) -> list[tuple[float, int]]:
        if self.end <= start or end <= self.offset:
            return [(start, BLANK)]
        numbers = range(self.frame_at(start), self.index.frame_at(end - self.offset - 1e-4) + 1)
        frames = [(max(self.time_of(number), start), number) for number in numbers]
        if self.offset > start + 1e-4:
            frames.insert(0, (start, BLANK))
        if self.end < end - 1e-3:
            frames.append((self.end, BLANK))
        return frames


@dataclass
class PageClip:
    """A clip's views, sound and tracks, from which the page's videos, stills and lanes are made."""

    views: list[PageView] = field(default_factory=list)
    sound: PageSound | None = None  # for the views that have none of their own
    tracks: ClipTracks = field(default_factory=ClipTracks)
    duration: float = 0.0
    problems: list[str] = field(default_factory=list)
    gaps: Sequence[Span] = ()  # the spans that the page leaves out

    def without(self, gaps: Sequence[Span]) -> "PageClip":
        """Returns the clip with no picture, sound or body in these spans."""

        def silenced(sound: PageSound | None) -> PageSound | None:
            return sound and sound._replace(gaps=gaps)

        views = [replace(view, sound=silenced(view.sound), gaps=gaps) for view in self.views]
        return replace(self, views=views, sound=silenced(self.sound), gaps=gaps)

    def view_at(self, position: int) -> PageView | None:
        """Returns the view at a position in the clip, if it has pictures."""
        return next((view for view in self.views if view.position == position), None)


def open_page_clip(clip: Clip, recordings: RecordingCache, cancelled: Callable[[], bool]) -> PageClip:
    """Opens all of a clip's views and tracks."""
    opened = open_clip(clip, recordings, cancelled)
    media = opened.media
    for position, view in enumerate(clip.views):
        if view.path is None:  # the page words this alike for videos and sound files
            media.problems[position] = f"{parse_path(view.named).name}: the file was not found."
    sounds = {position: PageSound(sound.path, sound.start) for position, sound in media.sounds.items()}
    views = [
        PageView(footage.path, footage.index, footage.offset, position, clip.views[position].name, sounds.get(position))
        for position, footage in media.pictures.items()
    ]
    return PageClip(views, next(iter(sounds.values()), None), opened.tracks, opened.duration, opened.problems)


def in_gaps(times: NDArray[np.floating], gaps: Sequence[Span]) -> NDArray[np.bool_]:
    """Returns, for each time, whether it lies in one of the gaps."""
    inside = np.zeros(len(times), bool)
    for start, end in gaps:
        inside |= (start <= times) & (times < end)
    return inside
