"""Finds how much sound a local model takes. Processors cut a longer sound without a word, each in its own way."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cuelens.core.inference.message import SOUND_RATE

_TAIL = SOUND_RATE // 10  # samples; more than the remainder that cutting a sound into frames leaves out


class SoundLimitFinder:
    """Holds what is known of one model's limit. A sound is heard to its end if changing that end changes the inputs."""

    def __init__(self, digest_inputs: Callable[[NDArray[np.int16]], str]) -> None:
        """`digest_inputs` runs the model's processor on a sound, and returns a digest of all that comes out."""
        self._digest_inputs = digest_inputs
        self._longest_heard = 0  # samples
        self._limit: int | None = None  # seconds

    def limit_below(self, samples: int) -> int | None:
        """Returns the whole seconds that the model hears, or None if it hears all of a sound of this length."""
        if samples <= self._longest_heard:
            return None
        if self._limit is not None and samples >= (self._limit + 1) * SOUND_RATE:
            return self._limit
        if self._hears_end(samples):
            self._longest_heard = samples
            return None
        if self._limit is None:
            seconds = range(1, samples // SOUND_RATE + 1)
            self._limit = bisect_left(seconds, True, key=lambda length: not self._hears_end(length * SOUND_RATE))
        return self._limit

    def _hears_end(self, samples: int) -> bool:
        sound = np.random.default_rng(0).integers(-8000, 8000, samples, np.int16)
        changed = sound.copy()
        # The end stays as loud, so that scaling to the loudness changes nothing before it.
        changed[-_TAIL:] = sound[-_TAIL:][::-1]
        return self._digest_inputs(sound) != self._digest_inputs(changed)
