"""Works out a stretch of a file's spectrogram, from 0 to 8 kHz, in as many columns as are asked for."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled

from . import audio

HIGHEST = 8000  # Hz
_RATE = 2 * HIGHEST
_WIDTH = 512  # samples in a window, which shows a low voice's harmonics apart
_SECONDS_AT_ONCE = 20.0


def spectrogram(
    path: Path, start: float, step: float, columns: int, cancelled: Callable[[], bool]
) -> NDArray[np.float32]:
    """Returns decibels by column and by rising frequency, where a tone at full scale has 0.

    Each column has the mean power of `step` seconds. The first begins at `start`, on the file's own clock.
    """
    windows = max(1, round(2 * step * _RATE / _WIDTH))  # in a column
    at_once, taper = max(1, int(_SECONDS_AT_ONCE / step)), np.hanning(_WIDTH).astype(np.float32)
    powers = []
    for first in range(0, columns, at_once):
        if cancelled():
            raise Cancelled
        count = min(at_once, columns - first)
        samples = audio.mono(path, start + first * step - _WIDTH / 2 / _RATE, count * step + _WIDTH / _RATE, _RATE)
        middles = ((np.arange(count * windows) + 0.5) * (step * _RATE / windows)).astype(int)
        frames = np.lib.stride_tricks.sliding_window_view(samples, _WIDTH)[middles] * (taper / (16384 * taper.sum()))
        powers.append(np.square(np.abs(np.fft.rfft(frames)[:, :-1])).reshape(count, windows, -1).mean(axis=1))
    return np.asarray(10 * np.log10(np.concatenate(powers) + 1e-13), np.float32)
