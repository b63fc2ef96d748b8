"""One pass through a range of frames, which finds people and follows them."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

import cv2

from cuelens.core.errors import FileError
from cuelens.core.media.orientation import Picture
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.pose import Points

from . import shots as scenery
from . import track_initiation
from .blazepose import Blaze
from .cast import ShotTracker
from .geometry import Crop, Detection, overlap
from .tracklets import Tracklet, VideoObservations
from .watch import DetectionScheduler

_BOUNDS = (1280, 1280)
_RETRIES = (0.4, 1.0, 2.0, 4.0)  # seconds after a detection, for its boxes in which no body was found


class _Frame(NamedTuple):
    number: int
    picture: Picture
    small: Points


class Sweep:
    def __init__(
        self,
        reader: VideoReader,
        blaze: Blaze,
        detect: Callable[[Picture], list[Detection]],
        findings: VideoObservations,
        read_lips: bool,
    ) -> None:
        self._reader, self._blaze, self._detect = reader, blaze, detect
        self._findings, self._read_lips = findings, read_lips

    def through(self, numbers: range, pause_after: int) -> Iterator[int]:
        """Gives the number of frames done after each short step. Nothing is left pending at frame `pause_after`."""
        if not numbers:
            return
        self._begin_shot(numbers.start)
        shots, frame = scenery.CutDetector(), None
        if numbers.start and (before := self._picture(numbers.start - 1)) is not None:
            shots.is_cut(scenery.thumbnail(before))  # the range may begin on a cut
        for done, number in enumerate(numbers):
            if (picture := self._picture(number)) is not None:
                small = scenery.thumbnail(picture)
                if shots.is_cut(small):
                    yield from (done for _ in (self._work_on(frame, at_the_end=True) if frame else ()))
                    self._findings.cuts.add(number)
                    self._begin_shot(number)
                self._findings.steady[number], self._findings.scenes[number] = shots.is_steady, scenery.scene_of(small)
                frame = _Frame(number, picture, small)
            at_the_end = number in (pause_after, numbers[-1])
            if frame and (picture is not None or at_the_end):
                yield from (done for _ in self._work_on(frame, at_the_end))
            if number == numbers[-1]:
                yield from (done for _ in self._join(numbers.stop))
            yield done + 1

    def _begin_shot(self, number: int) -> None:
        self._shot_start = number
        self._watch = DetectionScheduler()
        self._cast = ShotTracker(self._blaze, self._findings, self._read_lips)
        self._spare: list[Detection] = []
        self._retries: list[float] = []

    def _picture(self, number: int) -> Picture | None:
        try:
            if max(self._reader.size) <= max(_BOUNDS):
                return self._reader.frame(number)
            picture: Picture = cv2.cvtColor(self._reader.bgra(number, _BOUNDS), cv2.COLOR_BGRA2RGB)
        except FileError:
            return None
        return picture

    def _work_on(self, frame: _Frame, at_the_end: bool) -> Iterator[None]:
        (number, picture, small), watch, cast = frame, self._watch, self._cast
        time, size = self._reader.time_of(number), (picture.shape[1], picture.shape[0])
        self._follow(frame, at_the_end)
        if scenery.is_blank(small):
            return
        if crop := watch.glance(time, small, cast.bodies, size):
            watch.glanced(self._blaze.heads(picture, crop), cast.bodies, partial(cast.is_stranger, picture))
        if watch.wants_detection(time, small, cast.bodies, at_the_end):
            self._follow(frame, everyone=True)
            detections, heads = self._detect(picture), self._blaze.heads(picture, Crop.whole(size))
            yield
            cast.drop_ghosts(number, detections, heads)
            anyone = yield from self._admit(cast.admit(number, picture, detections, heads))
            watch.detected(time, small, heads, cast.bodies, anyone)
            self._spare = track_initiation.worth_retrying(detections, cast.bodies)
            self._retries = [time + wait for wait in _RETRIES if self._spare]
        elif self._retries and time >= self._retries[0]:
            del self._retries[0]
            self._follow(frame, everyone=True)
            yield from self._admit(cast.admit(number, picture, self._spare, ()))

    def _follow(self, frame: _Frame, everyone: bool) -> None:
        for body in self._cast.follow(frame.number, frame.picture, everyone):
            self._watch.lost(body)

    def _admit(self, tries: Iterator[Tracklet | None]) -> Generator[None, None, bool]:
        new = []
        for stint in tries:
            new += [stint] if stint else []
            yield
        for stint in new:
            yield from self._trace_back(stint)
        return bool(new)

    def _join(self, seam: int) -> Iterator[None]:
        """Those whom an earlier pass found just after this one's end, and this one did not."""
        for stint in () if seam in self._findings.cuts else self._findings.stints:
            if stint.first == seam and not any(overlap(stint.bodies[seam].box, b.box) > 0.4 for b in self._cast.bodies):
                yield from self._trace_back(stint)

    def _trace_back(self, stint: Tracklet) -> Iterator[None]:
        """To where the person came in, or to where someone already followed has their place."""
        follower = self._cast.follower_of(stint)
        rivals = [other for other in self._findings.stints if other is not stint and other.last >= self._shot_start]
        for number in range(stint.first - 1, self._shot_start - 1, -1):
            time = self._reader.time_of(number)
            if not follower.is_due(time, number == self._shot_start) or (picture := self._picture(number)) is None:
                continue
            others = [body for rival in rivals if (body := rival.near(number))]
            sample = follower.seek(picture, time, [body for body in others if not body.coincides(follower.body)])
            if sample and not any(sample.body.coincides(body) for body in others):
                follower.take(number, picture, sample)
            elif follower.is_lost:
                return
            yield
