"""Which pieces of speech have the same voice."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage

from .embeddings import PIECE, unit
from .waveform import Floats

_MOST_PIECES = 2000  # of a long recording, only so many are compared with each other
_MOST_GROUPS = 40
_CLEAR = PIECE / 2  # seconds alone that make a piece fit for finding the speakers
_ENOUGH = 0.88  # the ratio of likeness from which two groups are one voice
_APART = 0.1  # two voices count as so much less alike where the segmentation tells them apart
_DOUBT = 0.15  # and as so much more alike if one is heard for only a second
_PROMISED = 0.03  # a given count is a reason to keep doubtful voices apart
_PRIOR = 2.0  # pairs of seconds at the usual likeness, which stand in where a group has few of its own

Labels = NDArray[np.intp]


class SpeechSegment(NamedTuple):
    """A second or two of a track, which is what one window took for one speaker."""

    window: int
    track: int
    first: int  # frames of the recording
    last: int
    alone: float  # seconds in which nobody else speaks
    voice: Floats


def speakers_of(pieces: Sequence[SpeechSegment], usual: float, count: int | None) -> Labels:
    """Splits the pieces into too many groups, and joins the likest until the rest differ and are at most `count`."""
    voices = _in_context(pieces)
    alone = np.array([piece.alone for piece in pieces])
    chosen = np.flatnonzero(alone >= min(_CLEAR, alone.max()))
    chosen = chosen[:: -(-len(chosen) // _MOST_PIECES)]
    clear = [pieces[n] for n in chosen.tolist()]
    seconds = _own_seconds(clear)
    size = min(len(clear), max(2 * (count or 0), min(_MOST_GROUPS, 4 + round(seconds.sum() ** 0.5))))
    groups = cut_tree(linkage(voices[chosen], "ward"), size).ravel() if size > 1 else np.zeros(1, np.intp)
    groups = _joined(groups, clear, seconds, usual, count)
    centres = unit((np.eye(groups.max() + 1, dtype=np.float32)[groups].T * seconds) @ voices[chosen])
    cosines = voices @ centres.T
    # Speakers who are counted but hardly heard get the speech that fits the others worst.
    while cosines.shape[1] < min(count or 0, len(pieces)):
        cosines = np.column_stack([cosines, voices @ voices[cosines.max(axis=1).argmin()]])
    return _nearest(pieces, cosines)


def _in_context(pieces: Sequence[SpeechSegment]) -> Floats:
    """What a short piece lacks is made up from the rest of its track."""
    alone = np.array([[max(piece.alone, 0.05)] for piece in pieces], np.float32)
    own = alone * np.stack([piece.voice for piece in pieces])
    _, tracks = np.unique([(piece.window, piece.track) for piece in pieces], axis=0, return_inverse=True)
    sums = np.zeros((tracks.max() + 1, own.shape[1]), np.float32)
    np.add.at(sums, tracks.ravel(), own)
    return unit(own + np.maximum(0, PIECE - alone) * unit(sums)[tracks.ravel()])


def _own_seconds(pieces: Sequence[SpeechSegment]) -> Floats:
    """Windows overlap, so pieces share their seconds."""
    cover = np.zeros(max(piece.last for piece in pieces), np.float32)
    for piece in pieces:
        cover[piece.first : piece.last] += 1
    return np.array([max(piece.alone, 0.05) / cover[piece.first : piece.last].mean() for piece in pieces], np.float32)


def _joined(
    groups: Labels, pieces: Sequence[SpeechSegment], seconds: Floats, usual: float, count: int | None
) -> Labels:
    """Two groups are one voice if their pieces are nearly as like the other's as they are like their own.

    That ratio, unlike a cosine, hardly changes with the room and the noise.
    """
    window, track, first, last = np.array([piece[:4] for piece in pieces]).T
    voices = np.stack([piece.voice for piece in pieces])
    separate = (first[:, None] >= last) | (last[:, None] <= first)
    together = separate & (window[:, None] == window)
    members = np.eye(groups.max() + 1)[groups] * seconds[:, None]
    pairs = (voices @ voices.T * separate, separate, together & (track[:, None] != track), together)
    sums = np.stack([members.T @ matrix @ members for matrix in pairs])
    enough = _ENOUGH + _PROMISED * bool(count)
    while (size := sums.shape[1]) > 1:
        cosines = (sums[0] + _PRIOR * usual) / (sums[1] + _PRIOR)
        own = np.sqrt(np.maximum(cosines.diagonal(), 1e-3))
        heard = np.bincount(groups, seconds)
        alike = cosines / np.outer(own, own) - _APART * sums[2] / (sums[3] + 1e-6)
        alike += _DOUBT / np.minimum.outer(heard, heard)
        kept, gone = np.unravel_index(np.where(np.tri(size), -np.inf, alike).argmax(), alike.shape)
        if alike[kept, gone] < enough and size <= (count or size):
            break
        new = np.arange(size) - (np.arange(size) > gone)
        new[gone] = kept
        joining = np.eye(size - 1)[new]
        groups, sums = new[groups], joining.T @ sums @ joining
    return groups


def _nearest(pieces: Sequence[SpeechSegment], cosines: Floats) -> Labels:
    """Clear pieces choose first. Those that are heard at the same time cannot be the same person."""
    labels = np.zeros(len(pieces), np.intp)
    settled = defaultdict[int, list[int]](list)  # by window
    for n in sorted(range(len(pieces)), key=lambda n: -pieces[n].alone):
        piece, scores = pieces[n], cosines[n].copy()
        for other in settled[piece.window]:
            shared = min(piece.last, pieces[other].last) - max(piece.first, pieces[other].first)
            scores[labels[other]] -= max(0, shared) / (piece.last - piece.first)
        labels[n] = scores.argmax()
        settled[piece.window].append(n)
    labels[cosines.argmax(axis=0)] = np.arange(cosines.shape[1])  # nobody is left without a piece
    return labels
