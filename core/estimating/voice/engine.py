"""Measures the voice in one recording, a block at a time, beginning with the question's interval."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.signal import resample_poly

from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.estimating.speech.waveform import RATE, Waveform
from cuelens.core.media import audio
from cuelens.core.media.container import open_container
from cuelens.core.media.recording import RecordingCache
from cuelens.core.tracks.guesses import guess_signals
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.voice import FRAME_SECONDS, VoiceFrames, by_speaker, signals_of

from .listening import BLOCK, VoiceListener, frame_count

if TYPE_CHECKING:
    from cuelens.core.estimating.classifier import Classifier

_MODELS = "SwiftF0 + Silero + pyannote-segmentation-3.0"
_MEASURING_SHARE = 0.3  # of the work, if there is a classifier
_GUESSES_AT_ONCE = 10  # that are shown
_FRAMES_PER_GUESS = 4  # a guess is written this often for as long as its utterance lasts


class VoiceEngine:
    """Holds the networks, and remembers the recordings that it has opened."""

    def __init__(self, listener: VoiceListener, classifier: "Classifier | None") -> None:
        self.listener, self.classifier, self._recordings = listener, classifier, RecordingCache()

    def waveform_of(self, given: EstimateInput) -> Waveform:
        def cancelled() -> bool:
            given.check()
            return False

        return Waveform(given.media, self._recordings.open(given.media, cancelled), given.span, given.check)


class VoiceEstimation:
    """The work on one recording. It keeps a few numbers for each frame, and none of the sound."""

    def __init__(self, engine: VoiceEngine, given: EstimateInput) -> None:
        self._listener, self._waveform, self._given = engine.listener, engine.waveform_of(given), given
        self._classifier, self._guesses = engine.classifier, list[Signal]()
        self.estimator = _MODELS + (f" + {engine.classifier.name}" if engine.classifier else "")
        self._turns = given.tracks().speaker_turns
        self._blocks: dict[int, VoiceFrames] = {}  # by their first frame
        with open_container(given.media) as container:
            stream = audio.sound_stream(container)
            # Sound is decoded as stereo, in which a single channel's power is shared between the two.
            self._gain = float(np.sqrt(2)) if stream and stream.layout.nb_channels == 1 else 1.0

    def steps(self) -> Iterator[float]:
        starts, first = range(0, frame_count(self._waveform), BLOCK), self._given.first
        wanted = (first[0] - self._waveform.start) / FRAME_SECONDS if first else 0
        for start in sorted(starts, key=lambda start: start + BLOCK <= wanted):
            self._given.check()
            self._blocks[start] = self._listener.measure(self._waveform, start, self._gain)
            yield len(self._blocks) / len(starts) * (_MEASURING_SHARE if self._classifier else 1)
        if self._classifier:
            yield from (_MEASURING_SHARE + (1 - _MEASURING_SHARE) * done for done in self._classify(self._classifier))

    def found(self) -> list[Signal]:
        """Returns each speaker's signals, and then the frames from which a study works them out anew."""
        frames = self._frames()
        signals = signals_of(by_speaker(frames, self._turns))
        return [*signals, *self._guesses, frames.as_signal()] if len(frames.times) else []

    def close(self) -> None:
        self._waveform.close()

    def _frames(self) -> VoiceFrames:
        return VoiceFrames.joined([self._blocks[start] for start in sorted(self._blocks)])

    def _classify(self, classifier: "Classifier") -> Iterator[float]:
        """Has the classifier guess about each utterance, and so never about silence, music or several voices."""
        frames = self._frames()
        utterances = sorted(stretch for voice in by_speaker(frames, self._turns) for stretch in voice.utterances())
        times = frames.times[::_FRAMES_PER_GUESS]
        probabilities = np.full((len(times), len(classifier.labels)), np.nan)
        for done, stretch in enumerate(utterances, 1):
            self._given.check()
            samples = self._waveform.read(*(round((time - self._waveform.start) * RATE) for time in stretch))
            samples = resample_poly(samples * np.float32(self._gain), classifier.sampling_rate, RATE)
            probabilities[slice(*np.searchsorted(times, stretch))] = classifier.probabilities([samples])
            if done % _GUESSES_AT_ONCE == 0 or done == len(utterances):
                self._guesses = guess_signals(classifier.name, classifier.labels, times, probabilities)
            yield done / len(utterances)
