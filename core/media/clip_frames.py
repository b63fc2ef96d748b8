"""Says which of a video's frames belong to a clip, and which of those lie in a question's interval.

The timeline, the exports, queries and scores all count by these rules.
"""

import base64
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .footage import Footage
from .index import frame_on_screen

_TICKS_PER_SECOND = 1e9  # an index rounds its times to these, so storing them as whole ticks loses nothing
# Decoders differ by a frame or two about a video's length. Numbers that go further past its end are another video's.
_MOST_EXTRA_FRAMES = 2
COUNTED_IN_CUT = (
    "frame numbers lie before the clip's window, so they were probably counted in a cut of it. Import them counted "
    "from the start of the recording."
)


@dataclass(frozen=True, eq=False)
class ClipFrames:
    """The times of one view's frames within a clip. A study stores it, so that it can count without the video.

    It can stand for the video's `FrameIndex` at times within the clip, and like that counts in the video's own time.
    """

    first: int  # the number of the first frame in `times`
    times: NDArray[np.float64]
    frame_count: int  # of the whole video, as the duration is
    duration: float
    offset: float  # clip time = the video's own time + offset
    window: float | None  # the clip's length, if it is a window into the video

    @classmethod
    def of(cls, footage: Footage, window: float | None) -> Self:
        index = footage.index
        first, last = (footage.frame_at(0), footage.frame_at(window)) if window else (0, index.frame_count - 1)
        return cls(first, index.times[first : last + 1], index.frame_count, index.duration, footage.offset, window)

    def as_json(self) -> list[Any]:
        """Returns it as plain values. An hour at a steady rate takes a few kilobytes."""
        steps = np.diff(np.rint(self.times * _TICKS_PER_SECOND).astype("<i8"), prepend=0)
        packed = base64.b64encode(zlib.compress(steps.astype("<i8").tobytes())).decode()
        return [self.first, packed, self.frame_count, self.duration, self.offset, self.window]

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        first, packed, *rest = values
        steps = np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<i8")
        return cls(first, steps.cumsum() / _TICKS_PER_SECOND, *rest)

    def frame_at(self, seconds: float) -> int:
        """Returns the number of the frame on screen at one of the video's own times."""
        return self.first + frame_on_screen(self.times, seconds)

    @cached_property
    def in_clip(self) -> range:
        """The numbers of the frames that the clip shows."""
        return range(self.frame_at(-self.offset), self.frame_at(self._end - self.offset - 1e-4) + 1)

    def in_interval(self, start: float | None, end: float | None) -> range | None:
        """Returns the frames that are on screen at some moment of a question's interval, its two ends included.

        It returns None if the question has no interval, or the video does not reach it.
        """
        shown_until = min(self._end, self.offset + self.duration)
        since, until = max(start or 0.0, self.offset, 0.0), shown_until if end is None else min(end, shown_until)
        if (start is None and end is None) or since > until or since >= shown_until:
            return None
        return range(self.frame_at(since - self.offset), min(self.frame_at(until - self.offset) + 1, self.in_clip.stop))

    def count_within(self, frames: Iterable[int], wanted: range | None) -> int | None:
        """Returns how many different ones of these frames are wanted.

        It returns None if that is unknown, if there are no frames, or if their numbers seem not to be this video's.
        """
        different = set(frames)
        if wanted is None or not different or max(different) >= self.frame_count + _MOST_EXTRA_FRAMES:
            return None
        return None if self.seem_counted_in_cut(different) else sum(map(wanted.__contains__, different))

    def seem_counted_in_cut(self, frames: Collection[int]) -> bool:
        """Returns whether frame numbers begin before the clip's window, but would fit a file of only that window."""
        begins_too_early = bool(self.window and frames) and min(frames) < self.in_clip.start - _MOST_EXTRA_FRAMES
        return begins_too_early and max(frames) < len(self.in_clip) + _MOST_EXTRA_FRAMES

    @property
    def _end(self) -> float:
        return self.offset + self.duration if self.window is None else self.window
