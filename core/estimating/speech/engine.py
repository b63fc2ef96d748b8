"""Runs the networks of speech estimation. Importing this loads torch, so only the worker process does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from cuelens.core.errors import CueLensError
from cuelens.core.estimating.faces import model_files as face_files
from cuelens.core.estimating.faces.engine import FaceSearch, FaceTrack
from cuelens.core.estimating.faces.networks import FaceNetworks
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Turn
from cuelens.core.tracks.pose import TimeWindow

from .diarization import Diarization, diarize
from .embeddings import ENCODER_NAME, SpeakerEncoder
from .lips import Lips
from .model_files import RESEMBLYZER, SEGMENTATION, SILERO
from .passages import Passage, passages_of
from .segments import DiarizationNetworks, HeardSpeech, find_segments
from .voice_activity import SpeakerSegmentation, VoiceActivityDetector
from .waveform import RATE, Waveform
from .words import TimedWord, assign_to_turns, split_into_captions, with_doubts

if TYPE_CHECKING:  # transformers takes seconds to import, and diarization does not need it
    from .whisper import Whisper

_VOICE_COST, _LIPS_COST, _WORDS_COST = 1, 3, 8  # how long each stage usually takes, against the others
_LIPS_MARGIN = 1.0  # seconds

T = TypeVar("T")


class SpeechEngine:
    """Holds the networks, and starts a `SpeechEstimation` for each recording.

    `whisper` is a hub id or a folder, and is loaded when it is first needed. Without one, turns have no words. The lips
    are watched if `weights` has the networks for faces too.
    """

    def __init__(self, weights: Mapping[str, Path], whisper: str | None, device: str) -> None:
        self._networks = DiarizationNetworks(
            SpeakerSegmentation(weights[SEGMENTATION.name]),
            VoiceActivityDetector(weights[SILERO.name]),
            SpeakerEncoder(weights[RESEMBLYZER.name]),
        )
        has_face_weights = all(part.name in weights for part in face_files.WEIGHTS)
        self._face_networks = FaceNetworks(weights) if has_face_weights else None
        self._whisper_name, self._device = whisper, device
        self._whisper: Whisper | None = None
        self._recordings = RecordingCache()
        names = [Path(whisper).name] if whisper else []
        self.models = [*names, Path(SEGMENTATION.name).stem, ENCODER_NAME]  # as users are shown them

    def listen(
        self,
        media: Path,
        span: TimeWindow | None = None,
        first: TimeWindow | None = None,
        *,
        speakers: int | None = None,
        language: str | None = None,
        check: Callable[[], None] = lambda: None,
        report: Callable[[float, str], None] = lambda share, words: None,
    ) -> "SpeechEstimation":
        """Returns an estimation of the seconds in `span`, which transcribes those in `first` before the others.

        Times count from the recording's origin. `check` and `report` are as in `EstimateInput`.
        """
        if speakers is not None and speakers < 1:
            raise CueLensError(f"There cannot be {speakers} speakers. Give 1 or more, or let them be counted.")
        if self._whisper_name and language:
            from .whisper import language_code

            language = language_code(language)

        def cancelled() -> bool:
            check()
            return False

        recording = self._recordings.open(media, cancelled)
        waveform = Waveform(media, recording, span, check)
        search_faces = (
            partial(FaceSearch, self._face_networks, media) if self._face_networks and recording.index else None
        )
        load_whisper = self._load_whisper if self._whisper_name else None
        request = _ListenRequest(first, speakers, language or None, check, report)
        size = recording.index.orientation.size if recording.index else ()
        return SpeechEstimation(self.models, waveform, self._networks, search_faces, load_whisper, request, size)

    def _load_whisper(self) -> "Whisper":
        from .whisper import Whisper

        assert self._whisper_name
        self._whisper = self._whisper or Whisper(self._whisper_name, self._device)
        return self._whisper


class _ListenRequest(NamedTuple):
    """What `SpeechEngine.listen` was asked for."""

    first: TimeWindow | None
    speakers: int | None
    language: str | None
    check: Callable[[], None]
    report: Callable[[float, str], None]


class SpeechEstimation:
    """The work on one recording, which the worker process runs in short steps, and may read between them.

    The turns come first, without words. Those are then added a passage at a time.
    """

    def __init__(
        self,
        models: Sequence[str],
        waveform: Waveform,
        networks: DiarizationNetworks,
        search_faces: Callable[[TimeWindow], FaceSearch] | None,
        load_whisper: Callable[[], "Whisper"] | None,
        request: _ListenRequest,
        picture_size: tuple[int, ...],
    ) -> None:
        self._models, self._waveform, self._networks, self._request = models, waveform, networks, request
        self._search_faces, self._load_whisper, self._picture_size = search_faces, load_whisper, picture_size
        self._face_search: FaceSearch | None = None
        self._diarization = Diarization([], {})
        self._words: dict[int, list[TimedWord]] = defaultdict(list)  # by the index of their turn

    @property
    def estimator(self) -> str:
        has_faces = any(turn.notes.lips_watched for turn in self._diarization.turns)
        return " + ".join([*self._models, *([FaceNetworks.title] if has_faces else [])])

    def steps(self) -> Iterator[float]:
        """Does the work, and yields the share that is done after each short step."""
        costs = np.cumsum([_VOICE_COST, _LIPS_COST * bool(self._search_faces), _WORDS_COST * bool(self._load_whisper)])
        heard, watched, _ = (0.99 * costs / costs[-1]).tolist()
        speech = yield from self._between(0, heard, find_segments(self._waveform, self._networks))
        faces = yield from self._between(heard, watched, self._find_faces(speech))
        self._diarization = diarize(speech, Lips(speech, faces, self._waveform.start), self._request.speakers)
        if self._load_whisper and self._diarization.turns:
            yield watched
            self._request.report(watched, "loading Whisper")
            yield from self._transcribe(self._load_whisper(), watched)
        yield 1.0

    def found(self) -> list[Turn]:
        """Returns the turns that are known so far, cut to the length of captions, in order of start."""
        offset, (turns, faces) = self._waveform.start, self._diarization
        captions = [
            replace(caption, start=round(offset + caption.start, 3), end=round(offset + caption.end, 3))
            for index, turn in enumerate(turns)
            for caption in split_into_captions(turn, self._words.get(index, ()))
        ]
        captions = [_with_face(turn, faces.get(turn.speaker, ()), self._picture_size) for turn in captions]
        return sorted(captions, key=lambda caption: caption.start)

    def close(self) -> None:
        self._waveform.close()
        if self._face_search:
            self._face_search.close()

    def _between(self, start: float, end: float, work: Generator[float, None, T]) -> Generator[float, None, T]:
        """Runs a stage of the work, whose own shares of 0 to 1 are these shares of the whole."""
        while True:
            try:
                done = next(work)
            except StopIteration as finished:
                result: T = finished.value
                return result
            self._request.check()
            yield min(start + (end - start) * done, end)

    def _find_faces(self, speech: HeardSpeech) -> Generator[float, None, list[FaceTrack]]:
        """Looks from a little before the first speech to a little after the last."""
        if not (self._search_faces and speech.segments):
            return []
        offset, times = self._waveform.start, speech.times[speech.voices > 0]
        start, end = max(times[0] - _LIPS_MARGIN, 0), min(times[-1] + _LIPS_MARGIN, speech.seconds)
        self._face_search = self._search_faces((offset + start, offset + end))
        yield from self._face_search.steps()
        return self._face_search.found()

    def _transcribe(self, whisper: "Whisper", done: float) -> Iterator[float]:
        """`done` is the share of the whole work that came before the words."""
        turns, request = self._diarization.turns, self._request
        passages = sorted(passages_of(turns, self._waveform), key=self._ends_before_first)
        share_of_each = (0.99 - done) / len(passages)
        seconds_by_language: Counter[str] = Counter()

        def report(share_of_passage: float) -> None:
            request.check()
            request.report(done + share_of_each * share_of_passage, "")

        for passage in passages:
            words = whisper.transcribe(passage.samples(self._waveform), request.language, seconds_by_language, report)
            words = [TimedWord(passage.time_of(word.start), passage.time_of(word.end), word.text) for word in words]
            indices = assign_to_turns(words, turns)
            for word, index in zip(with_doubts(words, turns), indices, strict=True):
                self._words[index].append(word)
            for index in set(indices):
                self._words[index].sort(key=lambda word: word.start)
            done += share_of_each
            yield done

    def _ends_before_first(self, passage: Passage) -> bool:
        first = self._request.first
        return first is not None and self._waveform.start + passage.spans[-1][1] / RATE <= first[0]


def _with_face(turn: Turn, faces: Sequence[FaceTrack], picture_size: tuple[int, ...]) -> Turn:
    """Returns the turn with a note of where its speaker's face is, halfway through the time in which that is seen."""
    sightings = [
        (sample, face)
        for face in faces
        for sample in range(*np.searchsorted(face.times, (turn.start, turn.end)))
        if np.isfinite(face.boxes[sample, 0])
    ]
    if not sightings:
        return turn
    sample, face = sightings[len(sightings) // 2]
    moment = round(float(face.times[sample] - turn.start) / (turn.end - turn.start), 4)
    box = tuple(round(edge, 3) for edge in face.boxes[sample].tolist())
    return replace(turn, notes=turn.notes._replace(face=box, moment=moment, picture_size=picture_size))
