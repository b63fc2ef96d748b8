"""Runs the networks of speech estimation. Importing this loads torch, so only the worker process does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Turn
from cuelens.core.tracks.pose import TimeWindow

from .diarization import DiarizationNetworks, diarize
from .embeddings import ENCODER_NAME, SpeakerEncoder
from .model_files import RESEMBLYZER, SEGMENTATION, SILERO
from .passages import Passage, passages_of
from .voice_activity import SpeakerSegmentation, VoiceActivityDetector
from .waveform import RATE, Waveform
from .words import TimedWord, assign_to_turns, split_into_captions

if TYPE_CHECKING:  # transformers takes seconds to import, and diarization does not need it
    from .whisper import Whisper

_DIARIZATION_SHARE = 0.2  # of the work, when there are words to transcribe too


class SpeechEngine:
    """Holds the networks, and starts a `SpeechEstimation` for each recording.

    `whisper` is a hub id or a folder, and is loaded when it is first needed. Without one, turns have no words.
    """

    def __init__(self, weights: Mapping[str, Path], whisper: str | None, device: str) -> None:
        self._networks = DiarizationNetworks(
            SpeakerSegmentation(weights[SEGMENTATION.name]),
            VoiceActivityDetector(weights[SILERO.name]),
            SpeakerEncoder(weights[RESEMBLYZER.name]),
        )
        self._whisper_name, self._device = whisper, device
        self._whisper: Whisper | None = None
        self._recordings = RecordingCache()
        names = [Path(whisper).name] if whisper else []
        self.estimator = " + ".join([*names, Path(SEGMENTATION.name).stem, ENCODER_NAME])  # as users are shown them

    def listen(
        self,
        media: Path,
        span: TimeWindow | None = None,
        first: TimeWindow | None = None,
        *,
        speakers: int | None = None,
        language: str | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> "SpeechEstimation":
        """Returns an estimation of the seconds in `span`, which transcribes those in `first` before the others.

        Times count from the recording's origin. `check` raises to stop the work.
        """
        if speakers is not None and speakers < 1:
            raise CueLensError(f"There cannot be {speakers} speakers. Give 1 or more, or let them be counted.")
        if self._whisper_name and language:
            from .whisper import language_code

            language = language_code(language)

        def cancelled() -> bool:
            check()
            return False

        waveform = Waveform(media, self._recordings.open(media, cancelled), span, check)
        load_whisper = self._load_whisper if self._whisper_name else None
        return SpeechEstimation(
            self.estimator, waveform, self._networks, load_whisper, first, speakers, language or None, check
        )

    def _load_whisper(self) -> "Whisper":
        from .whisper import Whisper

        assert self._whisper_name
        self._whisper = self._whisper or Whisper(self._whisper_name, self._device)
        return self._whisper


class SpeechEstimation:
    """The work on one recording, which the worker process runs in short steps, and may read between them.

    The turns come first, without words. Those are then added a passage at a time.
    """

    def __init__(
        self,
        estimator: str,
        waveform: Waveform,
        networks: DiarizationNetworks,
        load_whisper: Callable[[], "Whisper"] | None,
        first: TimeWindow | None,
        speakers: int | None,
        language: str | None,
        check: Callable[[], None],
    ) -> None:
        self.estimator = estimator
        self._waveform, self._networks, self._load_whisper, self._check = waveform, networks, load_whisper, check
        self._first, self._speakers, self._language = first, speakers, language
        self._turns: list[Turn] = []
        self._words: dict[int, list[TimedWord]] = defaultdict(list)  # by the index of their turn

    def steps(self) -> Iterator[float]:
        """Does the work, and yields the share that is done after each short step."""
        share = _DIARIZATION_SHARE if self._load_whisper else 0.99
        for done in self._diarize():
            self._check()
            yield share * done
        if self._load_whisper and self._turns:
            yield share
            for done in self._transcribe(self._load_whisper()):
                yield share + (1 - share) * done
        yield 1.0

    def found(self) -> list[Turn]:
        """Returns the turns that are known so far, cut to the length of captions, in order of start."""
        offset = self._waveform.start
        captions = [
            Turn(round(offset + caption.start, 3), round(offset + caption.end, 3), caption.speaker, caption.text)
            for index, turn in enumerate(self._turns)
            for caption in split_into_captions(turn, self._words.get(index, ()))
        ]
        return sorted(captions, key=lambda caption: caption.start)

    def close(self) -> None:
        self._waveform.close()

    def _diarize(self) -> Iterator[float]:
        self._turns = yield from diarize(self._waveform, self._networks, self._speakers)

    def _transcribe(self, whisper: "Whisper") -> Iterator[float]:
        passages = sorted(passages_of(self._turns, self._waveform), key=self._ends_before_first)
        seconds_by_language: Counter[str] = Counter()
        for done, passage in enumerate(passages, 1):
            words = whisper.transcribe(
                passage.samples(self._waveform), self._language, seconds_by_language, self._check
            )
            words = [TimedWord(passage.time_of(word.start), passage.time_of(word.end), word.text) for word in words]
            indices = assign_to_turns(words, self._turns)
            for word, index in zip(words, indices, strict=True):
                self._words[index].append(word)
            for index in set(indices):
                self._words[index].sort(key=lambda word: word.start)
            yield done / len(passages)

    def _ends_before_first(self, passage: Passage) -> bool:
        return self._first is not None and self._waveform.start + passage.spans[-1][1] / RATE <= self._first[0]
