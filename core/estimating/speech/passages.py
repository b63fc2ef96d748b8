"""The speech of a recording, packed into pieces that Whisper can take. It never hears what lies between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from cuelens.core.records import Turn

from .waveform import RATE, Floats, Waveform

_LONGEST = 28 * RATE
_MARGIN = round(0.3 * RATE)  # soft first and last sounds lie outside a stretch


class Passage(NamedTuple):
    pieces: list[tuple[int, int]]  # the first and last samples of each

    @property
    def length(self) -> int:
        return sum(last - first for first, last in self.pieces)

    def samples(self, sound: Waveform) -> Floats:
        return np.concatenate([sound.read(first, last) for first, last in self.pieces])

    def time_of(self, seconds: float) -> float:
        """A time in its samples, as a time in the sound."""
        left = seconds * RATE
        for first, last in self.pieces:
            if left < last - first:
                return (first + left) / RATE
            left -= last - first
        return (self.pieces[-1][1] - 1) / RATE


def passages_of(stretches: Sequence[Turn], sound: Waveform) -> list[Passage]:
    passages: list[Passage] = []
    for first, last in _regions(stretches, sound.length):
        while first < last:
            end = last
            if last - first > _LONGEST:
                end = first + quietest(sound.read(first, first + min(_LONGEST, last - first - 3 * RATE)))
            if not passages or passages[-1].length + end - first > _LONGEST:
                passages.append(Passage([]))
            passages[-1].pieces.append((first, end))
            first = end
    return passages


def quietest(samples: Floats, within: tuple[float, float] = (0.6, 1.0)) -> int:
    """Where a cut is least likely to split a word."""
    first, last = (round(share * len(samples)) for share in within)
    return first + int(uniform_filter1d(np.square(samples), RATE // 4)[first:last].argmin())


def _regions(stretches: Sequence[Turn], length: int) -> list[tuple[int, int]]:
    regions: list[tuple[int, int]] = []
    for stretch in stretches:
        first, last = max(0, round(stretch.start * RATE) - _MARGIN), min(length, round(stretch.end * RATE) + _MARGIN)
        if regions and first <= regions[-1][1]:
            regions[-1] = (regions[-1][0], max(last, regions[-1][1]))
        else:
            regions.append((first, last))
    return regions
