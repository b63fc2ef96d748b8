"""Who spoke when: sliding windows find local speakers, whose voices then say which of them are the same person."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ...records import Turn
from .activity import FRAMES, HOP, MIDDLE, WINDOW, Segmentation, Silero
from .clustering import speakers_of
from .sound import RATE, Floats, Sound
from .voices import Voices

_PER_SECOND = RATE / HOP


class Ears(NamedTuple):
    segmentation: Segmentation
    silero: Silero
    voices: Voices


def diarize(sound: Sound, ears: Ears, count: int | None) -> Generator[float, None, list[Turn]]:
    """Gives the share that is done, and returns stretches without words, timed from the sound's start."""
    last = max(0, -(-(sound.length - WINDOW) // HOP))
    starts = np.linspace(0, last, 1 + -(-last // 60)).astype(int)
    heard, speech, cover = np.zeros((3, last + FRAMES))
    windows = []
    for done, start in enumerate(starts):
        samples = sound.read(start * HOP, start * HOP + WINDOW)
        chances = ears.segmentation.speaking(samples)
        heard[start : start + FRAMES] += chances.sum(axis=1)
        speech[start : start + FRAMES] += ears.silero.speech(samples)
        cover[start : start + FRAMES] += 1
        active = chances > 0.5
        local = []
        for n in range(3):
            alone = active[:, n] & (active.sum(axis=1) == 1)
            own = alone if alone.sum() > 30 else active[:, n]
            if own.sum() > 6:
                mask = np.pad(np.repeat(own, HOP), (MIDDLE - HOP // 2, WINDOW))[: len(samples)]
                local.append((chances[:, n], ears.voices.embed(samples[mask]), own.sum() / _PER_SECOND))
        windows.append(local)
        yield (done + 1) / len(starts)
    everyone = [one for local in windows for one in local]
    long = [one for one in everyone if one[2] > 1.5] or everyone
    if not long or (speech / cover).max() < 0.5:
        return []
    vectors, seconds = np.stack([one[1] for one in long]), np.array([one[2] for one in long], np.float32)
    speakers = speakers_of(vectors, seconds, ears.voices.alike, count)
    votes: Floats = np.zeros((len(cover), len(speakers)), np.float32)
    for start, local in zip(starts, windows, strict=True):
        if local:
            pairs = linear_sum_assignment(np.stack([one[1] for one in local]) @ speakers.T, maximize=True)
            for n, speaker in zip(*pairs, strict=True):
                votes[start : start + FRAMES, speaker] += local[n][0]
    ranks = np.argsort(np.argsort(-votes, axis=1), axis=1)
    speaking = (ranks < np.round(heard / cover)[:, None]) & (votes > 0)
    end = sound.length / RATE
    found = sorted((*run, n) for n in range(len(speakers)) for run in _runs(speaking[:, n]))
    order = list(dict.fromkeys(n for *_, n in found))
    return [
        Turn(a / _PER_SECOND, min(end, b / _PER_SECOND), f"Speaker {order.index(n) + 1}")
        for a, b, n in found
        if a / _PER_SECOND < end
    ]


def _runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
