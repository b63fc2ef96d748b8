"""A clip as measures see it: its picture, its sound and its tracks, each opened once and only if it is needed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from cuelens.core.clips.loading import ClipMedia, Soundtrack, clip_duration, first_view, open_views
from cuelens.core.errors import CueLensError, FileError
from cuelens.core.media.footage import Footage
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.study.cuts import Cut
from cuelens.core.study.fingerprints import Interval
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.signals import Span
from cuelens.core.tracks.track import Track

from .thumbnails import SmallFrame, ThumbnailPrefetcher

T = TypeVar("T", bound=Track)


class ClipSubject:
    """The clip that is being measured. Its properties raise CueLensError, with the cause, if it is broken or missing.

    Of several cameras, the first whose file was found is measured, which is the one that the window shows first.
    """

    def __init__(
        self,
        clip: Clip,
        recordings: RecordingCache,
        cancelled: Callable[[], bool],
        intervals: Sequence[Interval] = (),
        reviewer_spans: Sequence[Span] = (),
        questions: Sequence[tuple[str, Interval]] = (),
    ) -> None:
        self.clip = clip
        self.intervals, self.reviewer_spans = intervals, reviewer_spans  # those of its questions; those drawn on it
        self.questions = questions  # the id and the interval of each
        self._recordings, self._cancelled = recordings, cancelled
        self._view = first_view(clip)
        self.problems: list[str] = []  # a measure adds why it has left some of its fields blank
        self._thumbnails: ThumbnailPrefetcher | None = None

    def close(self) -> None:
        if self._thumbnails:
            self._thumbnails.close()

    def thumbnails(self) -> Iterable[SmallFrame]:
        """Returns the clip's thumbnails, which can be gone through once. The first call starts to decode them."""
        if self._thumbnails is None and self.footage:
            self._thumbnails = ThumbnailPrefetcher(self.footage, self.frames)
        return self._thumbnails or ()

    @property
    def footage(self) -> Footage | None:
        """The video, or None for a clip that has only sound or tracks."""
        return self._media.pictures.get(self._view)

    @property
    def is_still(self) -> bool:
        """Whether the clip is one picture, such as a photograph, which has no length."""
        return self.footage is not None and len(self.footage.index.times) == 1

    def footage_of(self, position: int) -> Footage | None:
        """Returns the video of any one of the clip's views, or None if it cannot be read."""
        return open_views(self.clip, [position], self._recordings, lambda _: self._cancelled()).pictures.get(position)

    @property
    def sound(self) -> Soundtrack | None:
        return self._media.sound_for(self._view)

    @cached_property
    def tracks(self) -> ClipTracks:
        """The tracks on the clip's clock, with reviewers' corrections."""
        self._check_usable()
        return self.tracks_with_or_without_video

    @cached_property
    def tracks_with_or_without_video(self) -> ClipTracks:
        """The same tracks, also if the clip's video is missing or broken."""
        self._check_whole()
        return load_tracks(self.clip, self._opened_media.frame_times)

    def finished_tracks(self, kind: type[T]) -> list[T]:
        """Returns the tracks of one kind, without estimates that are still being made.

        If a file of that kind cannot be read, there are none, and its cause is added to `problems`.
        """
        if problem := self.tracks.problems.get(kind.kind):
            self.problems.append(problem)
            return []
        unfinished = {path for path, label in self.tracks.estimates.items() if label.done < 1}
        return [track for track in self.tracks.of_kind(kind) if track.file.path not in unfinished]

    @cached_property
    def span(self) -> tuple[float, float]:
        """The clip times between which there is something to see or hear. A window may reach past its recording."""
        footage, sound = self.footage, self.sound
        if footage:
            start, end = max(0.0, footage.offset), footage.end
        elif sound:
            start, end = max(0.0, self.clip.views[self._view].offset), sound.end
        else:
            start, end = 0.0, clip_duration(self.clip, self._media, self.tracks)
        end = end if self.clip.duration is None else min(end, self.clip.duration)
        if end <= start:
            if footage or sound:
                raise FileError(self.clip.views[self._view].path or "", "the clip's window lies outside this file.")
            raise CueLensError(next(iter(self.tracks.problems.values()), "It has no video, sound or track."))
        return start, end

    @property
    def frames(self) -> range:
        """The numbers of the video's frames that are within the clip. It is empty without a video."""
        if self.footage is None:
            return range(0)
        start, end = self.span
        last = int(np.searchsorted(self.footage.index.times, end - self.footage.offset - 1e-6)) - 1
        first = self.footage.frame_at(start)
        return range(first, max(first, last) + 1)

    @property
    def _media(self) -> ClipMedia:
        self._check_usable()
        return self._opened_media

    def _check_usable(self) -> None:
        media = self._opened_media
        self._check_whole()
        if problem := media.problems.get(self._view):
            raise CueLensError(problem)
        footage = media.pictures.get(self._view)
        if footage and footage.index.warning and (self.clip.duration is None or self.clip.duration > footage.end):
            raise FileError(footage.path, footage.index.warning)

    def _check_whole(self) -> None:
        if Cut.of(self.clip.fields).is_shortened(self.clip):
            raise CueLensError("This part holds only stretches of the clip. Measure it in the whole study.")

    @cached_property
    def _opened_media(self) -> ClipMedia:
        return open_views(self.clip, [self._view], self._recordings, lambda _: self._cancelled())
