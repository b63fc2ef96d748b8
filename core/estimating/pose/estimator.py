"""Finding the people in a video. Importing this loads torch, so only the worker does."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from cuelens.core.media.audio import has_sound
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.pose import PoseTrack, TimeWindow

from .blazepose import Blaze
from .detector import PersonDetector
from .track_builder import TrackBuilder
from .tracking_pass import Sweep
from .tracklets import VideoObservations

_CACHE_BYTES = 192 << 20  # decoded frames, through which people are followed backwards


class PoseEstimator:
    """Holds the networks. Use it from one thread."""

    def __init__(self, weights: Mapping[str, Path], detector: str, device: str) -> None:
        """`device` is for the detector. The other networks are small, and run on the CPU."""
        self.blaze = Blaze(weights)
        self.detector = PersonDetector(detector, device)
        self.estimator = f"BlazePose + {Path(detector).name}"

    def search(
        self,
        video: Path,
        span: TimeWindow | None = None,
        first: TimeWindow | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> "PoseSearch":
        """Of the seconds in `span`, with those in `first` before the rest. `check` raises to stop it."""
        return PoseSearch(self, video, span, first, check)


class PoseSearch:
    def __init__(
        self,
        finder: PoseEstimator,
        video: Path,
        span: TimeWindow | None,
        first: TimeWindow | None,
        check: Callable[[], None],
    ) -> None:
        self.estimator = finder.estimator
        self._finder, self._check = finder, check
        self._has_sound = has_sound(video)
        self._reader = VideoReader(video, cache_bytes=_CACHE_BYTES)
        self._all = self._frames(span, range(len(self._reader)))
        self._first = self._frames(first, self._all) or self._all
        times = self._reader.index.times
        self._findings = VideoObservations(times)
        seconds = float(times[self._all[-1]] - times[self._all[0]]) if self._all else 0.0
        self._assembly = TrackBuilder(self._findings, seconds)
        self._is_done = False

    def steps(self) -> Iterator[float]:
        detect = partial(self._finder.detector.people, check=self._check)
        before = 0
        for numbers in (range(self._first.start, self._all.stop), range(self._all.start, self._first.start)):
            sweep = Sweep(self._reader, self._finder.blaze, detect, self._findings, self._has_sound)
            for done in sweep.through(numbers, pause_after=self._first.stop - 1):
                self._check()
                self._is_done = before + done == len(self._all)
                yield (before + done) / len(self._all)
            before += len(numbers)
        if not self._all:
            yield 1.0

    def found(self) -> list[PoseTrack]:
        return self._assembly.tracks(exact=self._is_done)

    def close(self) -> None:
        self._reader.close()

    def _frames(self, window: TimeWindow | None, among: range) -> range:
        """Those that are on screen at some time in the window."""
        if window is None:
            return among
        start, end = window
        if start >= self._reader.duration or end < max(start, 0):
            return range(0)
        last = self._reader.index_at(max(start, end - 1e-4))
        return range(max(self._reader.index_at(start), among.start), min(last + 1, among.stop))
