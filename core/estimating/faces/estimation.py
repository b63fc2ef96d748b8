"""One estimate of faces while it is being made: runs the search, and turns the faces into named signals."""

from collections.abc import Iterator

import numpy as np

from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.tracks import Signal
from cuelens.core.tracks.face_measures import BOX, BOX_IN_PIXELS, FACE_MEASURES, FACE_SIZE
from cuelens.core.tracks.kinds.faces import named_after

from .engine import FaceSearch, FaceTrack
from .networks import FaceNetworks

_MOST_EMPTY_FRAMES = 20_000  # a longer video may have hundreds of people, so theirs are left out and not NaN


class FaceEstimation:
    def __init__(self, networks: FaceNetworks, given: EstimateInput) -> None:
        self.estimator = networks.title
        tracks = given.tracks()
        self._people = [person for person in tracks.boxes if person.is_in(given.view, 0)]
        self._taken = {person.label for person in tracks.speaker_links.people}
        self._search = FaceSearch(networks, given.media, given.span, given.check, given.rate, given.first)

    def steps(self) -> Iterator[float]:
        return self._search.steps()

    def found(self) -> list[Signal]:
        faces = self._search.found(only_seen=self._search.frame_count > _MOST_EMPTY_FRAMES)
        signals = [signal for number, face in enumerate(faces, 1) for signal in self._signals(face, f"Person {number}")]
        return named_after(signals, self._people, self._taken)

    def close(self) -> None:
        self._search.close()

    def _signals(self, face: FaceTrack, person: str) -> list[Signal]:
        extras = {BOX: face.boxes, BOX_IN_PIXELS: face.boxes * np.float32(self._search.video_size * 2)}
        heights = (face.boxes[:, 3] - face.boxes[:, 1]).astype(float)
        return [
            *(Signal(name, face.times, face.measures[name], person, each.unit) for name, each in FACE_MEASURES.items()),
            Signal(FACE_SIZE, face.times, heights, person, extras=extras),
        ]
