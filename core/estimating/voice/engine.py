"""Measures the voice in one recording, a block at a time, beginning with the question's interval."""

from collections.abc import Iterator

import numpy as np

from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.estimating.speech.waveform import Waveform
from cuelens.core.media import audio
from cuelens.core.media.container import open_container
from cuelens.core.media.recording import RecordingCache
from cuelens.core.tracks.signals import Signal
from cuelens.core.tracks.voice import FRAME_SECONDS, VoiceFrames, by_speaker

from .listening import BLOCK, VoiceListener, frame_count


class VoiceEngine:
    """Holds the networks, and remembers the recordings that it has opened."""

    def __init__(self, listener: VoiceListener) -> None:
        self.listener, self._recordings = listener, RecordingCache()

    def waveform_of(self, given: EstimateInput) -> Waveform:
        def cancelled() -> bool:
            given.check()
            return False

        return Waveform(given.media, self._recordings.open(given.media, cancelled), given.span, given.check)


class VoiceEstimation:
    """The work on one recording. It keeps a few numbers for each frame, and none of the sound."""

    estimator = "SwiftF0 + Silero + pyannote-segmentation-3.0"

    def __init__(self, engine: VoiceEngine, given: EstimateInput) -> None:
        self._listener, self._waveform, self._given = engine.listener, engine.waveform_of(given), given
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
            yield len(self._blocks) / len(starts)

    def found(self) -> list[Signal]:
        """Returns each speaker's signals, and then the frames from which a study works them out anew."""
        frames = VoiceFrames.joined([self._blocks[start] for start in sorted(self._blocks)])
        signals = [signal for voice in by_speaker(frames, self._turns) for signal in voice.signals()]
        return [*signals, frames.as_signal()] if len(frames.times) else []

    def close(self) -> None:
        self._waveform.close()
