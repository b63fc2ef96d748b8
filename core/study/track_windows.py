"""Decides which answers go stale when a track that the model was given gets other times.

An answer keeps a `TrackWindow` for each file behind its transcript, its drawn pose or its person's boxes. A track gets
other times when its clip's window is corrected, when it is slid, or when the view that it follows is. As in `windows`,
nothing is stored about that, so going back makes the answer current again.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cuelens.core.records import Clip, TrackFile

from .cuts import Cut
from .intervals import Interval
from .windows import ClipWindows, ViewWindow, track_id

FIELD = "track_windows"  # of an answer
_NEVER = 1e12  # seconds; JSON has no infinity


class GivenTrack(NamedTuple):
    """A track file of which a model is given something."""

    file: TrackFile
    turns: Sequence[tuple[float, float]] | None = None  # for speech, the clip times of all the file's turns with words


class TrackWindow(NamedTuple):
    """How a track lay in its clip when an answer was given. It is stored, so its fields must keep their order."""

    track: str  # see `windows.track_id`
    offset: float
    view: Sequence[Any] | None  # the `ViewWindow` that it moves with, as long as the study has no row for it
    # For speech: between which of the file's own times the transcript may start, and may end, and have the same turns.
    starts: Sequence[float] | None = None
    ends: Sequence[float] | None = None

    def is_given_by(self, clip: ClipWindows, interval: Interval) -> bool:
        """Returns whether the clip still gives the model the same of this track."""
        if not (self.view and clip.views):
            return self._is_same_at(clip.tracks.get(self.track, self.offset), clip, interval)
        view = ViewWindow(*self.view)
        offsets = (
            clip.tracks.get(self.track, self.offset + new.offset - view.offset) for new in view.successors(clip.views)
        )
        return any(self._is_same_at(offset, clip, interval) for offset in offsets)

    def _is_same_at(self, offset: float, clip: ClipWindows, interval: Interval) -> bool:
        if self.starts and self.ends:
            start, end = _transcript_span(offset, clip.duration, interval)
            return self.starts[0] <= start < self.starts[1] and self.ends[0] < end <= self.ends[1]
        assert self.view  # a pose or a box goes with frames
        return abs(offset - self.offset) < ViewWindow(*self.view).frame_seconds - 1e-6


def to_store(
    given: GivenTrack, windows: ClipWindows, clip: Clip, seen: ViewWindow | None, interval: Interval
) -> TrackWindow:
    """Returns what an answer keeps about a track. `seen` is its own view's window, if it was given frames or sound."""
    file, cut = given.file, Cut.of(clip.fields)
    track = track_id(file.kind, cut.original_name(file.path))
    offset = windows.tracks.get(track, file.offset)
    if given.turns is None:
        return TrackWindow(track, offset, seen)
    views = zip(windows.views, clip.views, strict=True)
    followed = next((window for window, view in views if view.offset == file.offset), next(iter(windows.views), None))
    start, end = _transcript_span(offset, windows.duration, interval)
    turns = [(round(first - file.offset, 6), round(last - file.offset, 6)) for first, last in given.turns]
    inside = [(first, last) for first, last in turns if last > start and first < end]
    earliest = max((last for _, last in turns if last <= start), default=-_NEVER)
    latest = min((first for first, _ in turns if first >= end), default=_NEVER)
    if file.path.name in cut.tracks:  # a part does not know what is said outside its cut
        earliest, latest = start, end
    starts = earliest, min((last for _, last in inside), default=_NEVER)
    return TrackWindow(track, offset, followed, starts, (max((first for first, _ in inside), default=-_NEVER), latest))


def _transcript_span(offset: float, duration: float | None, interval: Interval) -> tuple[float, float]:
    """Returns the stretch that a transcript is taken from, in the time of a file that has this offset."""
    start, end = interval
    ends = [time - offset for time in (end, duration) if time is not None]
    return round(start - offset, 6) if start or ends else -_NEVER, round(min(ends, default=_NEVER), 6)
