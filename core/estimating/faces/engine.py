"""Finds, follows and measures the faces in one video. `find_faces` does it at once, and `FaceSearch` in steps."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cuelens.core.media.video import VideoReader
from cuelens.core.tracks.pose import Points, Series, TimeWindow

from .identity import group_by_person
from .measures import measure
from .networks import FaceNetworks
from .tracking import FacePass, FaceTracklet

_HIGHEST_RATE = 40  # frames a second; of a faster video, every second or third frame is measured
_SHORTEST_SIGHT = 0.2  # seconds; a face that is seen for less is dropped


@dataclass(frozen=True, eq=False)
class FaceTrack:
    """One person's face through a video. Every array has a row for each of `times`, which all faces share."""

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
    """The search for faces in the seconds of `span`. It may be read between steps, and `check` raises to stop it."""

    def __init__(
        self,
        networks: FaceNetworks,
        video: Path,
        span: TimeWindow | None = None,
        check: Callable[[], None] = lambda: None,
        rate: float | None = None,
    ) -> None:
        self._check = check
        self._reader = reader = VideoReader(video, rate=rate)
        start, end = span or (0.0, reader.duration)
        is_outside = start >= reader.duration or end < max(start, 0)
        step = math.ceil(len(reader) / max(reader.duration, 1e-3) / _HIGHEST_RATE)
        self._frames = range(0) if is_outside else range(reader.index_at(start), reader.index_at(end - 1e-4) + 1, step)
        self._tracklets: list[FaceTracklet] = []
        self._pass = FacePass(reader, networks, self._tracklets)

    def steps(self) -> Iterator[float]:
        """Yields the share that is done."""
        for done in self._pass.run(self._frames):
            self._check()
            yield done / len(self._frames)
        if not self._frames:
            yield 1.0

    def found(self) -> list[FaceTrack]:
        """Returns the faces so far, in the order in which they appear and then from the left."""
        all_times = self._reader.index.times
        times = np.array(all_times[self._frames], float)
        fewest = min(_SHORTEST_SIGHT * len(self._reader) / self._reader.duration / self._frames.step, len(times))
        faces = [self._track_of(person, times) for person in group_by_person(self._tracklets, all_times)]
        return sorted((face for face in faces if face.is_seen.sum() >= fewest), key=_order)

    def close(self) -> None:
        self._reader.close()

    def _track_of(self, tracklets: Sequence[FaceTracklet], times: Series) -> FaceTrack:
        samples = {self._frames.index(n): sample for tracklet in tracklets for n, sample in tracklet.samples.items()}
        boxes = np.full((len(times), 4), np.nan, np.float32)
        boxes[list(samples)] = np.clip(np.divide([each.box for each in samples.values()], self._size * 2), 0, 1)
        meshes = {row: sample.landmarks for row, sample in samples.items() if sample.landmarks}
        measures = {}
        for name, values in measure(list(meshes.values())).items():
            measures[name] = np.full(len(times), np.nan)
            measures[name][list(meshes)] = values
        return FaceTrack(times, boxes, measures)

    @property
    def _size(self) -> tuple[int, int]:
        return self._pass.picture_size


def _order(face: FaceTrack) -> tuple[float, float]:
    """Faces that appear within the same half second count as together."""
    first = int(face.is_seen.argmax())
    return (face.times[first] - face.times[0]) // 0.5, float(face.boxes[first, 0])
