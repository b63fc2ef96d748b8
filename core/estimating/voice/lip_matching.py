"""Finds the delay at which mouths open and close with the sound of the vowels.

Each mouth is correlated with the sound at every delay. A correlation counts for more the more speech it rests on, and
the squares of these scores are added up over faces and stretches, so a face that only listens adds next to nothing.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d

from cuelens.core.estimating.speech.waveform import Floats
from cuelens.core.tracks.kinds.lip_sync import LONGEST_DELAY, SyncDoubt
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.voice import FRAME_SECONDS, VoiceFrames

from .listening import HOP, band_levels

_REACH = round(LONGEST_DELAY / FRAME_SECONDS)  # frames
_BAND = (800, 3500)  # Hz. Closed lips hold these back, whatever the throat does
_AROUND_SPEECH = 12  # frames, in which the lips open and close
_LONGEST_STEP = 0.15  # seconds between two sightings of a mouth, across which it is interpolated
_MOVING = 0.003  # the swing of a mouth, in spans of the eyes. Talk gives 0.005 to 0.03, and listening 0.001
_LEAST_SECONDS = 1.2  # of moving lips during speech
_SAMPLES_PER_SECOND = 10  # that are independent, in a correlation at the pace of syllables
# The score from which a delay is given: by the seconds of the mouth that is seen longest. A short sentence scores
# little even where it fits, and no more than other people's lips often do, so such a delay is given as in doubt.
_SCORE_SECONDS, _LEAST_SCORE = (1.5, 8.0, 32.0), (5.0, 10.0, 14.0)
_SURE_SCORE = 14.0  # which unrelated lips reach about once in 200 times
_SCORE_PER_MOUTH = 1.0  # what chance adds with each further mouth
_USUAL_DELAY, _RARITY = 0.26, 6.0  # a longer delay needs a higher score, and the longest by this much
_LEAD, _SURE_LEAD = 2.5, 25.0  # of the best delay's score over that of any other
_SAME_DELAY = round(0.11 / FRAME_SECONDS)  # frames, within which a delay is no other


class LipMatch:
    """The evidence for each delay, from the stretches that have been added."""

    def __init__(self) -> None:
        self._scores = np.zeros(2 * _REACH + 1)
        self._seconds: list[float] = []  # of each mouth that counts
        self._doubt = SyncDoubt.NO_SPEECH  # while none does

    def add(self, frames: VoiceFrames, samples: Floats, mouths: Sequence[tuple[Series, Series]]) -> None:
        """Adds a stretch with speech. Each mouth is its times and its opening, which is NaN where it is not seen."""
        self._doubt = max(self._doubt, SyncDoubt.NO_FACE)
        in_speech = binary_dilation(frames.is_speech, iterations=_AROUND_SPEECH)
        sound = _levelled(_swings(10 ** (band_levels(samples, _BAND, 2 * HOP) / 100)) * in_speech)
        near_speech = binary_dilation(frames.is_speech, iterations=_REACH)
        for times, opening in mouths:
            times, opening = times[np.isfinite(opening)], opening[np.isfinite(opening)]
            gaps = np.diff(times, prepend=-np.inf, append=np.inf)[np.searchsorted(times, frames.times)]
            if not (is_seen := (gaps <= _LONGEST_STEP) & near_speech).any():
                continue
            mouth = np.interp(frames.times, times, np.maximum(opening, 0))
            is_moving = is_seen & (np.sqrt(gaussian_filter1d(np.square(_swings(mouth)), 20)) > _MOVING)
            self._doubt = max(self._doubt, SyncDoubt.TOO_SHORT if is_moving.any() else SyncDoubt.STILL_LIPS)
            shared = _at_each_delay(in_speech * 1.0, is_moving * 1.0) * FRAME_SECONDS
            if shared.max() >= _LEAST_SECONDS:
                rhythm = _levelled(_swings(np.sqrt(mouth + 0.005))) * is_moving
                power = _at_each_delay(sound**2, is_moving * 1.0) * _at_each_delay(in_speech * 1.0, rhythm**2)
                correlation = np.clip(_at_each_delay(sound, rhythm) / np.sqrt(power + 1e-9), 0, 0.9)
                self._scores += np.arctanh(correlation) ** 2 * shared * _SAMPLES_PER_SECOND
                self._seconds.append(float(shared.max()))

    @property
    def is_beyond_doubt(self) -> bool:
        return self._lead() >= _SURE_LEAD and self.verdict()[1] == SyncDoubt.NONE

    def verdict(self) -> tuple[int | None, SyncDoubt]:
        """Returns the sound's delay, to 10 milliseconds, or None if it cannot be told, and any doubt about it."""
        if not self._seconds:
            return None, self._doubt
        merits = self._merits() - _SCORE_PER_MOUTH * (len(self._seconds) - 1)
        least = np.interp(max(self._seconds), _SCORE_SECONDS, _LEAST_SCORE)
        best = int(merits.argmax())
        if merits[best] < least or self._lead() < _LEAD or best in (0, 2 * _REACH):
            return None, SyncDoubt.NO_MATCH
        before, peak, after = merits[best - 1 : best + 2]
        frames = best - _REACH + (after - before) / (2 * (2 * peak - before - after))
        doubt = SyncDoubt.NONE if peak >= _SURE_SCORE else SyncDoubt.WEAK_MATCH
        return 10 * round(100 * float(frames) * FRAME_SECONDS), doubt

    def _merits(self) -> Series:
        delays = np.abs(np.arange(-_REACH, _REACH + 1)) * FRAME_SECONDS
        return np.asarray(self._scores - np.interp(delays, (_USUAL_DELAY, LONGEST_DELAY), (0, _RARITY)))

    def _lead(self) -> float:
        merits = self._merits()
        return float(merits.max() - merits[np.abs(np.arange(len(merits)) - merits.argmax()) > _SAME_DELAY].max())


def _at_each_delay(sound: Series, mouth: Series) -> Series:
    """Returns the sum of their products, with the sound taken from `_REACH` frames earlier to as many later."""
    return np.correlate(np.pad(sound, _REACH), mouth, "valid")


def _swings(values: Series | Floats) -> Series:
    """Returns the rise and fall at the pace of syllables."""
    return np.asarray(gaussian_filter1d(values, 1.5) - gaussian_filter1d(values, 10), float)


def _levelled(swings: Series) -> Series:
    """Returns the swings with their size evened out, so that one shout or one gasp does not decide."""
    power = np.square(swings)
    return np.asarray(swings / np.sqrt(gaussian_filter1d(power, 20) + 0.1 * power.mean() + 1e-12))
