"""Who said what, and when. Importing this loads torch, so only the worker does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cuelens.core.errors import CueLensError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Turn
from cuelens.core.tracks.pose import TimeWindow

from . import model_files
from .captions import captions, owners
from .diarization import Ears, diarize
from .embeddings import Resemblyzer, WeSpeaker
from .passages import Passage, passages_of
from .voice_activity import Segmentation, Silero
from .waveform import RATE, Waveform
from .words import TimedWord

if TYPE_CHECKING:
    from .whisper import Whisper

_DIARIZING = 0.2  # its share of the work, when there are words to write too


class SpeechEstimator:
    """`whisper` is a hub id or a folder. Without one, turns have no words."""

    def __init__(self, weights: Mapping[str, Path], whisper: str | None, device: str) -> None:
        own = weights.get(model_files.WESPEAKER.name)
        voices = WeSpeaker(own) if own else Resemblyzer(weights[model_files.RESEMBLYZER.name])
        self._ears = Ears(
            Segmentation(weights[model_files.SEGMENTATION.name]), Silero(weights[model_files.SILERO.name]), voices
        )
        self._name, self._device = whisper, device
        self._whisper: Whisper | None = None
        self._recordings = RecordingCache()
        names = [Path(whisper).name] if whisper else []
        self.estimator = " + ".join([*names, Path(model_files.SEGMENTATION.name).stem, voices.name])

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
        """Times count from the recording's origin. The words within `first` are written before the others."""
        if speakers is not None and speakers < 1:
            raise CueLensError(f"There cannot be {speakers} speakers. Give 1 or more, or let them be counted.")
        if self._name and language:
            from .whisper import language_code

            language = language_code(language)

        def cancelled() -> bool:
            check()
            return False

        sound = Waveform(media, self._recordings.open(media, cancelled), span, check)
        whisper = self._loaded if self._name else None
        return SpeechEstimation(self.estimator, sound, self._ears, whisper, first, speakers, language or None, check)

    def close(self) -> None:
        self._whisper = None

    def _loaded(self) -> "Whisper":
        from .whisper import Whisper

        assert self._name
        self._whisper = self._whisper or Whisper(self._name, self._device)
        return self._whisper


class SpeechEstimation:
    """One recording's `Work`. Turns come first without words, which are then added a passage at a time."""

    def __init__(
        self,
        estimator: str,
        sound: Waveform,
        ears: Ears,
        whisper: Callable[[], "Whisper"] | None,
        first: TimeWindow | None,
        speakers: int | None,
        language: str | None,
        check: Callable[[], None],
    ) -> None:
        self.estimator = estimator
        self._sound, self._ears, self._whisper, self._check = sound, ears, whisper, check
        self._first, self._speakers, self._language = first, speakers, language
        self._stretches: list[Turn] = []
        self._words: dict[int, list[TimedWord]] = defaultdict(list)  # by stretch

    def steps(self) -> Iterator[float]:
        share = _DIARIZING if self._whisper else 0.99
        for done in self._diarize():
            self._check()
            yield share * done
        if self._whisper and self._stretches:
            yield share
            for done in self._transcribe(self._whisper()):
                yield share + (1 - share) * done
        yield 1.0

    def found(self) -> list[Turn]:
        start, turns = self._sound.start, []
        for number, stretch in enumerate(self._stretches):
            for turn in captions(stretch, self._words.get(number, ())):
                turns.append(Turn(round(start + turn.start, 3), round(start + turn.end, 3), turn.speaker, turn.text))
        return sorted(turns, key=lambda turn: turn.start)

    def close(self) -> None:
        self._sound.close()

    def _diarize(self) -> Iterator[float]:
        self._stretches = yield from diarize(self._sound, self._ears, self._speakers)

    def _transcribe(self, whisper: "Whisper") -> Iterator[float]:
        passages = sorted(passages_of(self._stretches, self._sound), key=self._wait)
        heard: Counter[str] = Counter()
        for done, passage in enumerate(passages, 1):
            said = whisper.transcribe(passage.samples(self._sound), self._language, heard, self._check)
            words = [TimedWord(passage.time_of(word.start), passage.time_of(word.end), word.text) for word in said]
            owned = owners(words, self._stretches)
            for word, number in zip(words, owned, strict=True):
                self._words[number].append(word)
            for number in set(owned):
                self._words[number].sort(key=lambda word: word.start)
            yield done / len(passages)

    def _wait(self, passage: Passage) -> bool:
        """Passages that end before `first` come last."""
        return self._first is not None and self._sound.start + passage.pieces[-1][1] / RATE <= self._first[0]
