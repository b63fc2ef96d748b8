"""Estimates the offset between lips and sound in one video, half a minute at a time until it is beyond doubt."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from cuelens.core.estimating.faces.engine import FaceSearch
from cuelens.core.estimating.faces.networks import FaceNetworks
from cuelens.core.estimating.protocol import EstimateInput
from cuelens.core.media.audio import has_sound
from cuelens.core.tracks.kinds.lip_sync import SoundDelay, SyncDoubt
from cuelens.core.tracks.voice import FRAME_SECONDS, VoiceFrames

from .engine import VoiceEngine
from .lip_matching import LipMatch
from .listening import BLOCK, HOP, frame_count

_STRETCH = 4 * BLOCK  # frames


class SyncModels(NamedTuple):
    """The networks for the sound and for the faces."""

    voice: VoiceEngine
    faces: FaceNetworks


class SyncEstimation:
    """The work on one video. Faces are followed only in the stretches that have speech."""

    def __init__(self, models: SyncModels, given: EstimateInput) -> None:
        self._models, self._given = models, given
        self.estimator = f"{models.faces.title} + Silero"
        self._waveform = models.voice.waveform_of(given) if has_sound(given.media) else None
        self._found: list[SoundDelay] = []

    def steps(self) -> Iterator[float]:
        given, waveform = self._given, self._waveform
        if waveform is None:
            self._found = [SoundDelay(0.0, 0.0, None, SyncDoubt.NO_SOUND)]
            return
        count, match, times = frame_count(waveform), LipMatch(), list[float]()
        wanted = (given.first[0] - waveform.start) / FRAME_SECONDS if given.first else 0
        starts = sorted(range(0, count, _STRETCH), key=lambda start: start + _STRETCH <= wanted)
        for done, start in enumerate(starts):
            blocks = range(start, min(start + _STRETCH, count), BLOCK)
            frames = VoiceFrames.joined([self._models.voice.listener.measure(waveform, first) for first in blocks])
            span = float(frames.times[0]), float(frames.times[-1])
            times += span
            yield done / len(starts)
            if frames.is_speech.any():
                with closing(FaceSearch(self._models.faces, given.media, span, given.check, given.rate)) as search:
                    yield from ((done + share) / len(starts) for share in search.steps())
                    mouths = [(face.times, face.mouth_open) for face in search.found()]
                match.add(frames, waveform.read(start * HOP, (start + _STRETCH) * HOP), mouths)
            if match.is_beyond_doubt:
                break
        self._found = [SoundDelay(min(times, default=0.0), max(times, default=0.0), *match.verdict())]

    def found(self) -> list[SoundDelay]:
        """Returns nothing until the work is done, since a first guess may be far off."""
        return self._found

    def close(self) -> None:
        if self._waveform:
            self._waveform.close()
