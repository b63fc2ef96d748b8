"""Reads a span of a recording's sound as the networks take it: mono, at 16 kHz."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import FileError
from cuelens.core.media import audio
from cuelens.core.media.recording import Recording
from cuelens.core.tracks.pose import TimeWindow

RATE = 16_000
_BLOCK = 30 * RATE

Floats = NDArray[np.float32]


class Waveform:
    """The samples of a span, counted from its start. They are decoded a block at a time, so length costs no memory."""

    def __init__(self, path: Path, recording: Recording, span: TimeWindow | None, check: Callable[[], None]) -> None:
        if not recording.has_sound:
            raise FileError(path, "the file has no sound.")
        start, end = span or (0.0, recording.duration)
        self.start = max(0.0, start)  # in seconds of the recording
        self.length = max(0, round((min(end, recording.duration) - self.start) * RATE))

        @lru_cache(maxsize=3)
        def block(number: int) -> NDArray[np.int16]:
            check()
            first = number * _BLOCK
            seconds = min(_BLOCK, self.length - first) / RATE
            return audio.mono(path, recording.origin + self.start + first / RATE, seconds, RATE)

        self._block = block

    def close(self) -> None:
        self._block.cache_clear()

    def read(self, first: int, last: int) -> Floats:
        """Returns the samples from `first` up to `last`, between -1 and 1. There are fewer where the span ends."""
        last = min(last, self.length)
        numbers = range(first // _BLOCK, -(-last // _BLOCK))
        parts = [self._block(n)[max(0, first - n * _BLOCK) : last - n * _BLOCK] for n in numbers]
        return np.concatenate([np.zeros(0, np.float32), *parts], dtype=np.float32) / np.float32(32768)


def normalise_loudness(samples: Floats, decibels: float) -> Floats:
    """Returns the samples scaled to this mean power, so that a quiet recording is treated as a loud one is."""
    power = float(np.mean(np.square(samples))) if len(samples) else 0.0
    return samples * np.float32(10 ** (decibels / 20) / power**0.5) if power else samples
