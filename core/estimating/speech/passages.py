"""Packs a recording's speech into passages that are short enough for Whisper, without the sound between the turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from cuelens.core.records import Turn

from .waveform import RATE, Floats, Waveform

_LONGEST = 28 * RATE
_MARGIN = round(0.3 * RATE)  # soft first and last sounds lie outside a turn


class Passage(NamedTuple):
    """Spans of a waveform that Whisper is given one after another, as a single input."""

    spans: list[tuple[int, int]]  # the first and last samples of each

    @property
    def length(self) -> int:
        return sum(last - first for first, last in self.spans)

    def samples(self, waveform: Waveform) -> Floats:
        return np.concatenate([waveform.read(first, last) for first, last in self.spans])

    def time_of(self, seconds: float) -> float:
        """Converts a time in the passage to a time in the waveform."""
        remaining = seconds * RATE
        for first, last in self.spans:
            if remaining < last - first:
                return (first + remaining) / RATE
            remaining -= last - first
        return (self.spans[-1][1] - 1) / RATE


def passages_of(turns: Sequence[Turn], waveform: Waveform) -> list[Passage]:
    """Returns passages that cover all the turns. Speech that is too long for one is cut where it is quietest."""
    passages: list[Passage] = []
    for first, last in _regions(turns, waveform.length):
        while first < last:
            end = last
            if last - first > _LONGEST:
                end = first + quietest_sample(waveform.read(first, first + min(_LONGEST, last - first - 3 * RATE)))
            if not passages or passages[-1].length + end - first > _LONGEST:
                passages.append(Passage([]))
            passages[-1].spans.append((first, end))
            first = end
    return passages


def quietest_sample(samples: Floats, within: tuple[float, float] = (0.6, 1.0)) -> int:
    """Returns where a cut is least likely to split a word, between two shares of the samples' length."""
    first, last = (round(share * len(samples)) for share in within)
    return first + int(uniform_filter1d(np.square(samples), RATE // 4)[first:last].argmin())


def _regions(turns: Sequence[Turn], length: int) -> list[tuple[int, int]]:
    """Returns the turns as spans of samples, with a margin, and joined where they overlap."""
    regions: list[tuple[int, int]] = []
    for turn in turns:
        first, last = max(0, round(turn.start * RATE) - _MARGIN), min(length, round(turn.end * RATE) + _MARGIN)
        if regions and first <= regions[-1][1]:
            regions[-1] = (regions[-1][0], max(last, regions[-1][1]))
        else:
            regions.append((first, last))
    return regions
