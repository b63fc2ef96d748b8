"""One estimate of faces while it is being made: runs the search and then any classifier, and makes named signals."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cuelens.core.estimating.pose.geometry import Crop
from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.media.video import VideoReader
from cuelens.core.tracks import Signal
from cuelens.core.tracks.face_measures import BOX, BOX_IN_PIXELS, FACE_MEASURES, FACE_SIZE
from cuelens.core.tracks.guesses import guess_signals
from cuelens.core.tracks.kinds.faces import named_after
from cuelens.core.tracks.pose import Series

from .engine import FaceSearch, FaceTrack
from .networks import FaceNetworks, Pyramid

if TYPE_CHECKING:
    from cuelens.core.estimating.classifier import Classifier

_MOST_EMPTY_FRAMES = 20_000  # a longer video may have hundreds of people, so theirs are left out and not NaN
_GUESS_SECONDS = 0.5
_GUESS_CROP, _GUESS_PIXELS = 1.1, 224  # classifiers of expression are trained on tight crops
_SEARCH_SHARE = 0.4  # of the work, if there is a classifier


class FaceModels(NamedTuple):
    networks: FaceNetworks
    classifier: "Classifier | None"


class _Guesses(NamedTuple):
    """A classifier's guesses for one face."""

    rows: np.ndarray  # the face's samples that are to be classified
    times: Series
    probabilities: np.ndarray  # NaN until then, and where the face is not clearly seen


class FaceEstimation:
    """The `Estimation` of the estimator "faces"."""

    def __init__(self, models: FaceModels, given: EstimateInput) -> None:
        self._given, self._classifier, tracks = given, models.classifier, given.tracks()
        self.estimator = models.networks.title + (f" + {models.classifier.name}" if models.classifier else "")
        self._people = [person for person in tracks.boxes if person.is_in(given.view, 0)]
        self._taken = {person.label for person in tracks.speaker_links.people}
        self._search = FaceSearch(models.networks, given.media, given.span, given.check, given.rate, given.first)
        self._finished: list[FaceTrack] | None = None
        self._guesses: list[_Guesses] = []

    def steps(self) -> Iterator[float]:
        share = _SEARCH_SHARE if self._classifier else 1.0
        yield from (share * done for done in self._search.steps())
        self._finished = self._faces()
        if self._classifier:
            yield from (share + (1 - share) * done for done in self._classify(self._classifier, self._finished))
        yield 1.0

    def found(self) -> list[Signal]:
        signals, size = [], np.array(self._search.video_size * 2, np.float32)
        for number, face in enumerate(self._faces()):
            person, times = f"Person {number + 1}", face.times
            signals += [Signal(name, times, face.measures[name], person, m.unit) for name, m in FACE_MEASURES.items()]
            heights = (face.boxes[:, 3] - face.boxes[:, 1]).astype(float)
            extras = {BOX: face.boxes, BOX_IN_PIXELS: face.boxes * size}
            signals.append(Signal(FACE_SIZE, times, heights, person, extras=extras))
            if self._classifier and self._guesses:
                _, times, probabilities = self._guesses[number]
                signals += guess_signals(self._classifier.name, self._classifier.labels, times, probabilities, person)
        return named_after(signals, self._people, self._taken)[0]

    def close(self) -> None:
        self._search.close()

    def _faces(self) -> list[FaceTrack]:
        if self._finished is not None:
            return self._finished
        return self._search.found(only_seen=self._search.frame_count > _MOST_EMPTY_FRAMES)

    def _classify(self, classifier: "Classifier", faces: list[FaceTrack]) -> Iterator[float]:
        """Classifies each face twice a second, where its mouth is clearly seen. Yields the share that is done."""
        due = []
        for number, face in enumerate(faces):
            rows = np.unique((face.times - face.times[0] + 1e-6) // _GUESS_SECONDS, return_index=True)[1]
            self._guesses.append(_Guesses(rows, face.times[rows], np.full((len(rows), len(classifier.labels)), np.nan)))
            clear = np.flatnonzero(np.isfinite(face.mouth_open[rows]))
            due += [(float(face.times[rows[place]]), number, place) for place in clear.tolist()]
        with VideoReader(self._given.media, rate=self._given.rate) as reader:
            for done, (time, number, place) in enumerate(sorted(due), 1):
                self._given.check()
                guesses, picture = self._guesses[number], Pyramid(reader.frame(reader.index_at(time + 1e-4)))
                crop = Crop.around(faces[number].boxes[guesses.rows[place]] * (picture.size * 2), _GUESS_CROP)
                guesses.probabilities[place] = classifier.probabilities([picture.cut(crop, _GUESS_PIXELS)])[0]
                yield done / len(due)
