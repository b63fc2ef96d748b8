"""Diarization: finds who spoke when. Sliding windows find how many speak at once, and embeddings say who they are."""

from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from cuelens.core.records import Turn

from .clustering import Labels, SpeechSegment, cluster_speakers
from .embeddings import SEGMENT_SECONDS, SpeakerEncoder
from .voice_activity import FRAMES, HOP, LEAD, WINDOW, SpeakerSegmentation, VoiceActivityDetector
from .waveform import RATE, Floats, Waveform

_STEP, _LONG_STEP = 1.0, 2.5  # seconds from one window to the next, and the same in a long recording
_LONG_RECORDING = 120 * RATE
_OVERLAP = 1.35  # speakers, on average over the windows: the segmentation misses more overlap than it invents
_LIKELY, _SURE = 0.7, 0.95  # probabilities of the voice activity detector
_PAUSE = 0.25  # seconds; a shorter one does not end a turn
_SHORTEST_TURN = 0.15

Mask = NDArray[np.bool_]


class DiarizationNetworks(NamedTuple):
    """The three networks that diarization runs."""

    segmentation: SpeakerSegmentation
    voice_activity: VoiceActivityDetector
    encoder: SpeakerEncoder


def diarize(waveform: Waveform, networks: DiarizationNetworks, count: int | None) -> Generator[float, None, list[Turn]]:
    """Yields the share that is done, and returns turns without words, timed from the waveform's start.

    `count` is how many speak, if that is known.
    """
    last_start = max(0, -(-(waveform.length - WINDOW) // HOP))
    step = _frames(_LONG_STEP if waveform.length > _LONG_RECORDING else _STEP)
    starts = np.linspace(0, last_start, 1 + -(-last_start // step)).astype(int).tolist()
    # Sums over the windows that cover each frame.
    speakers, speech, coverage = np.zeros((3, last_start + FRAMES), np.float32)
    segments: list[SpeechSegment] = []
    for done, start in enumerate(starts, 1):
        samples, frames = waveform.read(start * HOP, start * HOP + WINDOW), slice(start, start + FRAMES)
        coverage[frames] += 1
        if samples.any():
            by_speaker = networks.segmentation.probabilities(samples)
            voice_activity = networks.voice_activity.probabilities(samples)
            speakers[frames] += by_speaker.sum(axis=1)
            speech[frames] += voice_activity
            if voice_activity.max() > 0.5:
                segments += _embedded_segments(start, samples, by_speaker > 0.5, networks.encoder)
        yield done / len(starts)
    speakers /= coverage
    is_speech = (speakers > 0.5) & _is_speech(speech / coverage)
    speaker_counts = np.where(is_speech, np.where(speakers > _OVERLAP, 2, 1), 0)
    segments = [segment for segment in segments if np.mean(is_speech[segment.first : segment.last]) >= 0.5]
    if not segments:
        return []
    activity = _speaker_activity(segments, cluster_speakers(segments, count), speaker_counts, keep_everyone=bool(count))
    spans = sorted((*span, label) for label, is_speaking in enumerate(activity.T) for span in _spans(is_speaking))
    order = list(dict.fromkeys(label for _, _, label in spans))
    return [
        Turn(_time(first, waveform), _time(last, waveform), f"Speaker {order.index(label) + 1}")
        for first, last, label in spans
    ]


def _embedded_segments(start: int, samples: Floats, active: Mask, encoder: SpeakerEncoder) -> list[SpeechSegment]:
    """Cuts the speech of each of a window's speakers into short segments, and embeds them.

    The segmentation often takes two similar voices for one, so a speaker's speech is not embedded whole.
    """
    frames = np.pad(samples, (0, WINDOW - len(samples)))[LEAD : LEAD + FRAMES * HOP].reshape(FRAMES, HOP)
    alone = active & (active.sum(axis=1, keepdims=True) == 1)
    positions, sounds = [], []
    for speaker, is_speaking in enumerate(active.T):
        for begin, end in _spans(is_speaking):
            parts = max(1, round((end - begin) / _frames(SEGMENT_SECONDS)))
            for first, last in pairwise(np.linspace(begin, end, 1 + parts).astype(int).tolist()):
                clean = frames[first:last][alone[first:last, speaker]]
                sounds.append((clean if len(clean) > _frames(SEGMENT_SECONDS / 4) else frames[first:last]).ravel())
                positions.append((start, speaker, start + first, start + last, clean.size / RATE))
    embeddings = encoder.embed(sounds) if sounds else ()
    return [SpeechSegment(*position, embedding) for position, embedding in zip(positions, embeddings, strict=True)]


def _is_speech(probabilities: Floats) -> Mask:
    """Returns the frames that are in or near likely speech, and within ten seconds of sure speech.

    The detector drops soft syllables, and is briefly taken in by laughs and choirs, but is seldom sure of them.
    """
    smoothed = uniform_filter1d(probabilities, _frames(0.2))
    likely = maximum_filter1d(_fill_gaps(smoothed > _LIKELY, 3.0), _frames(1.0))
    return np.asarray(likely & maximum_filter1d(smoothed > _SURE, _frames(20.0)))


def _speaker_activity(
    segments: Sequence[SpeechSegment], labels: Labels, speaker_counts: NDArray[np.integer], keep_everyone: bool
) -> Mask:
    """Returns a mask by frame and speaker, which is true for those whom the most windows heard at that frame.

    With `keep_everyone`, each speaker keeps at least one segment.
    """
    votes = np.zeros((len(speaker_counts), labels.max() + 1), np.float32)
    for segment, label in zip(segments, labels, strict=True):
        votes[segment.first : segment.last, label] += 1
    ranks = np.argsort(np.argsort(-uniform_filter1d(votes, _frames(_PAUSE), axis=0), axis=1), axis=1)
    activity: Mask = (ranks < speaker_counts[:, None]) & (votes > 0)
    if keep_everyone:
        for label in np.unique(labels):
            if not any(_spans(activity[:, label])):
                candidates = [segments[n] for n in np.flatnonzero(labels == label).tolist()]
                best = max(candidates, key=lambda segment: votes[segment.first : segment.last, label].mean())
                activity[best.first : best.last, label] = True
    return activity


def _spans(mask: Mask) -> Iterator[tuple[int, int]]:
    """Returns the first and last frame of each turn in a mask, without short pauses and very short turns."""
    edges = np.flatnonzero(np.diff(_fill_gaps(mask, _PAUSE), prepend=False, append=False)).tolist()
    spans = zip(edges[::2], edges[1::2], strict=True)
    return ((first, last) for first, last in spans if last - first >= _frames(_SHORTEST_TURN))


def _fill_gaps(mask: Mask, seconds: float) -> Mask:
    size = _frames(seconds) | 1
    return np.asarray(minimum_filter1d(maximum_filter1d(np.pad(mask, size), size), size)[size:-size])


def _frames(seconds: float) -> int:
    return round(seconds * RATE / HOP)


def _time(frame: int, waveform: Waveform) -> float:
    return min(waveform.length, LEAD + frame * HOP) / RATE if frame else 0.0
