"""Finds, follows and measures the faces in one video. `find_faces` does it at once, and `FaceSearch` in steps."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.face_measures import FACE_MEASURES
from cuelens.core.tracks.pose import Points, Series, TimeWindow

from .identity import group_by_person
from .measures import measure
from .networks import FaceNetworks
from .tracking import FacePass, FaceTracklet

_HIGHEST_RATE = 40  # frames a second; of a faster video, every second or third frame is measured
_SHORTEST_SIGHT = 0.2  # seconds; a face that is seen for less is dropped


@dataclass(frozen=True, eq=False)
class FaceTrack:
    """One person's face through a video. Every array has a row for each of `times`."""

    times: Series  # seconds on the video's own clock
    boxes: Points  # left, top, right and bottom, from 0 to 1; NaN where the face is not seen
    measures: Mapping[str, Series]  # by name; NaN where the face is not seen or the measure cannot be trusted

    @property
    def is_seen(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.boxes[:, 0]))

    @property
    def mouth_open(self) -> Series:
        """The gap between the lips, over the distance between the outer corners of the eyes."""
        return self.measures["mouth_open"]


def find_faces(
    networks: FaceNetworks,
    video: Path,
    span: TimeWindow | None = None,
    check: Callable[[], None] = lambda: None,
    rate: float | None = None,
) -> list[FaceTrack]:
    """Returns the faces in a video, in the order in which they appear and then from the left."""
    with closing(FaceSearch(networks, video, span, check, rate)) as search:
        for _ in search.steps():
            pass
        return search.found()


class FaceSearch:
    """The search for faces in the seconds of `span`. It may be read between steps.

    It begins at the start of `first`, and then does what lies before that. `check` raises to stop it.
    """

    def __init__(
        self,
        networks: FaceNetworks,
        video: Path,
        span: TimeWindow | None = None,
        check: Callable[[], None] = lambda: None,
        rate: float | None = None,
        first: TimeWindow | None = None,
    ) -> None:
        self._check = check
        self._reader = reader = VideoReader(video, rate=rate)
        start, end = span or (0.0, reader.duration)
        is_outside = start >= reader.duration or end < max(start, 0)
        step = math.ceil(len(reader) / max(reader.duration, 1e-3) / _HIGHEST_RATE)
        self._frames = range(0) if is_outside else range(reader.index_at(start), reader.index_at(end - 1e-4) + 1, step)
        self._first = bisect_left(self._frames, reader.index_at(first[0])) if first else 0
        self._step = step * reader.duration / len(reader)  # seconds
        self.frame_count, self.video_size = len(self._frames), reader.size
        self._tracklets: list[FaceTracklet] = []
        self._pass = FacePass(reader, networks, self._tracklets)

    def steps(self) -> Iterator[float]:
        """Yields the share that is done."""
        done_before = 0
        for frames in (self._frames[self._first :], self._frames[: self._first]):
            for done in self._pass.run(frames):
                self._check()
                yield (done_before + done) / len(self._frames)
            done_before += len(frames)
        if not self._frames:
            yield 1.0

    def found(self, only_seen: bool = False) -> list[FaceTrack]:
        """Returns the faces so far, in the order in which they appear and then from the left.

        They share their times, unless each is to have `only_seen` frames.
        """
        all_times, frames = self._reader.index.times, np.array(self._frames, int)
        shared_times, fewest = np.array(all_times[frames], float), min(_SHORTEST_SIGHT / self._step, len(frames))
        faces = []
        for person in group_by_person(self._tracklets, all_times):
            seen = np.array(sorted(number for tracklet in person for number in tracklet.samples))
            if len(seen) >= fewest - 1e-6:
                own = (seen, np.array(all_times[seen], float)) if only_seen else (frames, shared_times)
                faces.append(self._track_of(person, *own))
        return sorted(faces, key=partial(_order, shared_times[0] if faces else 0.0))

    def close(self) -> None:
        self._reader.close()

    def _track_of(self, tracklets: Sequence[FaceTracklet], frames: np.ndarray, times: Series) -> FaceTrack:
        boxes = np.full((len(times), 4), np.nan, np.float32)
        measures = {name: np.full(len(times), np.nan) for name in FACE_MEASURES}
        for tracklet in tracklets:
            numbers = sorted(tracklet.samples)
            rows, samples = np.searchsorted(frames, numbers), [tracklet.samples[number] for number in numbers]
            boxes[rows] = np.clip(np.divide([sample.box for sample in samples], self._pass.picture_size * 2), 0, 1)
            for has_mesh, stretch in groupby(zip(rows, samples, strict=True), lambda pair: bool(pair[1].landmarks)):
                meshes = {row: sample.landmarks for row, sample in stretch if sample.landmarks}
                for name, values in measure(list(meshes.values()), self._step).items() if has_mesh else ():
                    measures[name][list(meshes)] = values
        if np.isfinite(brows := measures["brow_raise"]).any():
            brows -= np.nanmedian(brows)
        return FaceTrack(times, boxes, measures)


def _order(start: float, face: FaceTrack) -> tuple[float, float]:
    """Faces that appear within the same half second count as together."""
    first = int(face.is_seen.argmax())
    return (face.times[first] - start) // 0.5, float(face.boxes[first, 0])
