"""Runs the networks of pose estimation. Importing this loads torch, so only the worker process does."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from cuelens.core.media.audio import has_sound
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.pose import PoseTrack, TimeWindow

from .blazepose import BlazePose
from .detector import PersonDetector
from .track_builder import TrackBuilder
from .tracking_pass import TrackingPass
from .tracklets import VideoObservations

_CACHE_BYTES = 192 << 20  # decoded frames, through which people are tracked backwards


class PoseEngine:
    """Holds the networks, and starts a `PoseSearch` for each video. Use it from one thread.

    `device` is for the person detector. The other networks are small, and run on the CPU.
    """

    def __init__(self, weights: Mapping[str, Path], detector: str, device: str) -> None:
        self.networks = BlazePose(weights)
        self.detector = PersonDetector(detector, device)
        self.estimator = f"BlazePose + {Path(detector).name}"  # the models' names, as users are shown them

    def search(
        self,
        video: Path,
        span: TimeWindow | None = None,
        first: TimeWindow | None = None,
        check: Callable[[], None] = lambda: None,
        rate: float | None = None,
    ) -> "PoseSearch":
        """Returns a search of the seconds in `span`, which begins with those in `first`. `check` raises to stop it."""
        return PoseSearch(self, video, span, first, check, rate)


class PoseSearch:
    """The search for people in one video. The worker process runs it in short steps, and may read it between them."""

    def __init__(
        self,
        models: PoseEngine,
        video: Path,
        span: TimeWindow | None,
        first: TimeWindow | None,
        check: Callable[[], None],
        rate: float | None,
    ) -> None:
        self.estimator = models.estimator
        self._models, self._check = models, check
        self._has_sound = has_sound(video)  # lips are measured only to tell who speaks
        self._reader = VideoReader(video, rate=rate, cache_bytes=_CACHE_BYTES)
        self._frames = self._frames_in(span, range(len(self._reader)))
        self._first_frames = self._frames_in(first, self._frames) or self._frames
        times = self._reader.index.times
        self._observations = VideoObservations(times)
        seconds = float(times[self._frames[-1]] - times[self._frames[0]]) if self._frames else 0.0
        self._builder = TrackBuilder(self._observations, seconds)
        self._is_done = False

    def steps(self) -> Iterator[float]:
        """Searches from the start of `first` to the end, and then what lies before it.

        Yields the share that is done.
        """
        detect = partial(self._models.detector.people, check=self._check)
        frames, start, done_before = self._frames, self._first_frames.start, 0
        for numbers in (range(start, frames.stop), range(frames.start, start)):
            tracking = TrackingPass(self._reader, self._models.networks, detect, self._observations, self._has_sound)
            for done in tracking.run(numbers, flush_at=self._first_frames.stop - 1):
                self._check()
                self._is_done = done_before + done == len(frames)
                yield (done_before + done) / len(frames)
            done_before += len(numbers)
        if not frames:
            yield 1.0

    def found(self) -> list[PoseTrack]:
        """Returns a track for each person who has been found so far."""
        return self._builder.tracks(exact=self._is_done)

    def close(self) -> None:
        self._reader.close()

    def _frames_in(self, window: TimeWindow | None, among: range) -> range:
        """Returns those of the frames that are on screen at some time in the window."""
        if window is None:
            return among
        start, end = window
        if start >= self._reader.duration or end < max(start, 0):
            return range(0)
        last = self._reader.index_at(max(start, end - 1e-4))
        return range(max(self._reader.index_at(start), among.start), min(last + 1, among.stop))
