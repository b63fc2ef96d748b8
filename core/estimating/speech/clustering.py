"""Speaker clustering: decides from their embeddings which segments of speech have the same voice."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage

from .embeddings import SAME_VOICE_COSINE, SEGMENT_SECONDS, unit_vectors
from .waveform import Floats

_MAX_SEGMENTS = 2000  # of a long recording, only so many are compared with each other
_MAX_CLUSTERS = 40
_CLEAN_SECONDS = SEGMENT_SECONDS / 2  # without overlap, that make a segment fit for finding the speakers
_MERGE_THRESHOLD = 0.88  # the similarity from which two clusters are one voice
_SEPARATED_PENALTY = 0.1  # two voices count as so much less similar where the segmentation tells them apart
_BRIEF_BONUS = 0.15  # and as so much more similar if one is heard for only a second
_KNOWN_COUNT_MARGIN = 0.03  # a given count of speakers is a reason to keep doubtful voices apart
_PRIOR_WEIGHT = 2.0  # pairs of seconds at the usual cosine, which stand in where a cluster has few pairs

Labels = NDArray[np.intp]


class SpeechSegment(NamedTuple):
    """A second or two of what the segmentation took for one speaker in one window."""

    window: int  # the window's first frame
    local_speaker: int  # which of that window's three
    first: int  # frames of the recording
    last: int
    clean_seconds: float  # in which nobody else speaks
    embedding: Floats


def cluster_speakers(segments: Sequence[SpeechSegment], count: int | None) -> Labels:
    """Returns the number of each segment's speaker. `count` is how many speak, if that is known.

    It splits the segments into too many clusters, and merges the most similar until the rest differ.
    """
    embeddings = _embeddings_with_context(segments)
    clean_seconds = np.array([segment.clean_seconds for segment in segments])
    chosen = np.flatnonzero(clean_seconds >= min(_CLEAN_SECONDS, clean_seconds.max()))
    chosen = chosen[:: -(-len(chosen) // _MAX_SEGMENTS)]
    clean = [segments[n] for n in chosen.tolist()]
    seconds = _weights_in_seconds(clean)
    fewest = 2 * count if count else 0
    size = min(len(clean), max(fewest, min(_MAX_CLUSTERS, 4 + round(seconds.sum() ** 0.5))))
    clusters = cut_tree(linkage(embeddings[chosen], "ward"), size).ravel() if size > 1 else np.zeros(1, np.intp)
    clusters = _merge_clusters(clusters, clean, seconds, count)
    membership = np.eye(clusters.max() + 1, dtype=np.float32)[clusters].T * seconds
    cosines = embeddings @ unit_vectors(membership @ embeddings[chosen]).T
    # Speakers who are counted but hardly heard get the speech that fits the others worst.
    while cosines.shape[1] < min(count or 0, len(segments)):
        cosines = np.column_stack([cosines, embeddings @ embeddings[cosines.max(axis=1).argmin()]])
    return _assign_to_nearest(segments, cosines)


def _embeddings_with_context(segments: Sequence[SpeechSegment]) -> Floats:
    """Returns the embeddings, with a short segment's made up from the rest of its local speaker's speech."""
    seconds = np.array([[max(segment.clean_seconds, 0.05)] for segment in segments], np.float32)
    weighted = seconds * np.stack([segment.embedding for segment in segments])
    keys = [(segment.window, segment.local_speaker) for segment in segments]
    local_speakers = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    sums = np.zeros((local_speakers.max() + 1, weighted.shape[1]), np.float32)
    np.add.at(sums, local_speakers, weighted)
    return unit_vectors(weighted + np.maximum(0, SEGMENT_SECONDS - seconds) * unit_vectors(sums)[local_speakers])


def _weights_in_seconds(segments: Sequence[SpeechSegment]) -> Floats:
    """Returns each segment's clean seconds, divided among all that cover them, since windows overlap."""
    coverage = np.zeros(max(segment.last for segment in segments), np.float32)
    for segment in segments:
        coverage[segment.first : segment.last] += 1
    weights = [max(segment.clean_seconds, 0.05) / coverage[segment.first : segment.last].mean() for segment in segments]
    return np.array(weights, np.float32)


def _merge_clusters(clusters: Labels, segments: Sequence[SpeechSegment], seconds: Floats, count: int | None) -> Labels:
    """Merges two clusters while their segments are nearly as similar to the other's as they are among themselves.

    That ratio, unlike a cosine, hardly changes with the room and the noise.
    """
    window, local_speaker, first, last = np.array([segment[:4] for segment in segments]).T
    embeddings = np.stack([segment.embedding for segment in segments])
    disjoint = (first[:, None] >= last) | (last[:, None] <= first)
    same_window = disjoint & (window[:, None] == window)
    separated = same_window & (local_speaker[:, None] != local_speaker)
    membership = np.eye(clusters.max() + 1)[clusters] * seconds[:, None]
    by_segment = (np.where(disjoint, embeddings @ embeddings.T, 0), disjoint, separated, same_window)
    sums = np.stack([membership.T @ matrix @ membership for matrix in by_segment])  # the same, by pair of clusters
    threshold = _MERGE_THRESHOLD + _KNOWN_COUNT_MARGIN if count else _MERGE_THRESHOLD
    while (size := sums.shape[1]) > 1:
        cosine_sums, pairs, separated_pairs, same_window_pairs = sums
        cosines = (cosine_sums + _PRIOR_WEIGHT * SAME_VOICE_COSINE) / (pairs + _PRIOR_WEIGHT)
        cohesion = np.sqrt(np.maximum(cosines.diagonal(), 1e-3))
        durations = np.bincount(clusters, seconds)
        similarity = cosines / np.outer(cohesion, cohesion)
        similarity -= _SEPARATED_PENALTY * separated_pairs / (same_window_pairs + 1e-6)
        similarity += _BRIEF_BONUS / np.minimum.outer(durations, durations)
        target, merged = np.unravel_index(np.where(np.tri(size), -np.inf, similarity).argmax(), similarity.shape)
        if similarity[target, merged] < threshold and size <= (count or size):
            break
        new_numbers = np.arange(size)
        new_numbers[merged + 1 :] -= 1
        new_numbers[merged] = target
        merging = np.eye(size - 1)[new_numbers]
        clusters, sums = new_numbers[clusters], merging.T @ sums @ merging
    return clusters


def _assign_to_nearest(segments: Sequence[SpeechSegment], cosines: Floats) -> Labels:
    """Gives each segment its nearest speaker, the cleanest first. Two that overlap in a window avoid the same one."""
    labels = np.zeros(len(segments), np.intp)
    assigned = defaultdict[int, list[int]](list)  # by window
    for n in sorted(range(len(segments)), key=lambda n: -segments[n].clean_seconds):
        segment, scores = segments[n], cosines[n].copy()
        for other in assigned[segment.window]:
            overlap = min(segment.last, segments[other].last) - max(segment.first, segments[other].first)
            scores[labels[other]] -= max(0, overlap) / (segment.last - segment.first)
        labels[n] = scores.argmax()
        assigned[segment.window].append(n)
    labels[cosines.argmax(axis=0)] = np.arange(cosines.shape[1])  # nobody is left without a segment
    return labels
