"""Who spoke when. Sliding windows find how many are speaking, and the voices of short pieces say who."""

from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from cuelens.core.records import Turn

from .clustering import Labels, SpeechSegment, speakers_of
from .embeddings import PIECE, Voices
from .voice_activity import FRAMES, HOP, LEAD, WINDOW, Segmentation, Silero
from .waveform import RATE, Floats, Waveform

_STEP, _LONG_STEP = 1.0, 2.5  # seconds from one window to the next
_LONG = 120 * RATE
_OVERLAP = 1.35  # speakers, on average over the windows: the segmentation misses more overlap than it invents
_LIKELY, _SURE = 0.7, 0.95  # Silero's chances
_PAUSE = 0.25  # a shorter one does not end a stretch
_SHORTEST = 0.15

Mask = NDArray[np.bool_]


class Ears(NamedTuple):
    segmentation: Segmentation
    silero: Silero
    voices: Voices


def diarize(sound: Waveform, ears: Ears, count: int | None) -> Generator[float, None, list[Turn]]:
    """Gives the share that is done, and returns stretches without words, timed from the sound's start."""
    last = max(0, -(-(sound.length - WINDOW) // HOP))
    step = _frames(_LONG_STEP if sound.length > _LONG else _STEP)
    starts = np.linspace(0, last, 1 + -(-last // step)).astype(int).tolist()
    speakers, speech, cover = np.zeros((3, last + FRAMES), np.float32)
    pieces: list[SpeechSegment] = []
    for done, start in enumerate(starts, 1):
        samples, frames = sound.read(start * HOP, start * HOP + WINDOW), slice(start, start + FRAMES)
        cover[frames] += 1
        if samples.any():
            chances, of_speech = ears.segmentation.speaking(samples), ears.silero.speech(samples)
            speakers[frames] += chances.sum(axis=1)
            speech[frames] += of_speech
            if of_speech.max() > 0.5:
                pieces += _pieces(start, samples, chances > 0.5, ears.voices)
        yield done / len(starts)
    speakers /= cover
    at_once = ((speakers > 0.5) & _is_speech(speech / cover)) * (1 + (speakers > _OVERLAP))
    pieces = [piece for piece in pieces if np.mean(at_once[piece.first : piece.last] > 0) >= 0.5]
    if not pieces:
        return []
    speaking = _speaking(pieces, speakers_of(pieces, ears.voices.usual, count), at_once, everyone=bool(count))
    found = sorted((*run, n) for n, own in enumerate(speaking.T) for run in _stretches(own))
    order = list(dict.fromkeys(n for *_, n in found))
    return [Turn(_time(first, sound), _time(last, sound), f"Speaker {order.index(n) + 1}") for first, last, n in found]


def _pieces(start: int, samples: Floats, active: Mask, voices: Voices) -> list[SpeechSegment]:
    """The segmentation often takes two like voices for one, so a track is not embedded whole."""
    frames = np.pad(samples, (0, WINDOW - len(samples)))[LEAD : LEAD + FRAMES * HOP].reshape(FRAMES, HOP)
    alone = active & (active.sum(axis=1, keepdims=True) == 1)
    places, sounds = [], []
    for track, own in enumerate(active.T):
        for begin, end in _stretches(own):
            edges = np.linspace(begin, end, 1 + max(1, round((end - begin) / _frames(PIECE)))).astype(int).tolist()
            for first, last in pairwise(edges):
                clean = frames[first:last][alone[first:last, track]]
                sounds.append((clean if len(clean) > _frames(PIECE / 4) else frames[first:last]).ravel())
                places.append((start, track, start + first, start + last, clean.size / RATE))
    embedded = voices.embed(sounds) if sounds else ()
    return [SpeechSegment(*place, voice) for place, voice in zip(places, embedded, strict=True)]


def _is_speech(chances: Floats) -> Mask:
    """Silero drops soft syllables, and is briefly taken in by laughs and choirs, but seldom sure of them."""
    steady = uniform_filter1d(chances, _frames(0.2))
    likely = maximum_filter1d(_bridged(steady > _LIKELY, 3.0), _frames(1.0))
    return np.asarray(likely & maximum_filter1d(steady > _SURE, _frames(20.0)))


def _speaking(pieces: Sequence[SpeechSegment], labels: Labels, at_once: NDArray[np.integer], everyone: bool) -> Mask:
    """At each frame, the speakers whom the most windows heard. With `everyone`, each keeps at least one piece."""
    votes = np.zeros((len(at_once), labels.max() + 1), np.float32)
    for piece, label in zip(pieces, labels, strict=True):
        votes[piece.first : piece.last, label] += 1
    ranks = np.argsort(np.argsort(-uniform_filter1d(votes, _frames(_PAUSE), axis=0), axis=1), axis=1)
    speaking: Mask = (ranks < at_once[:, None]) & (votes > 0)
    for label in np.unique(labels) if everyone else ():
        if not any(_stretches(speaking[:, label])):
            own = [piece for piece, its in zip(pieces, labels, strict=True) if its == label]
            best = max(own, key=lambda piece: votes[piece.first : piece.last, label].mean())
            speaking[best.first : best.last, label] = True
    return speaking


def _stretches(mask: Mask) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(_bridged(mask, _PAUSE), prepend=False, append=False)).tolist()
    return (run for run in zip(edges[::2], edges[1::2], strict=True) if run[1] - run[0] >= _frames(_SHORTEST))


def _bridged(mask: Mask, seconds: float) -> Mask:
    """With gaps of up to that length filled."""
    size = _frames(seconds) | 1
    return np.asarray(minimum_filter1d(maximum_filter1d(np.pad(mask, size), size), size)[size:-size])


def _frames(seconds: float) -> int:
    return round(seconds * RATE / HOP)


def _time(frame: int, sound: Waveform) -> float:
    return min(sound.length, LEAD + frame * HOP) / RATE if frame else 0.0
