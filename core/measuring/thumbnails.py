"""Decodes a stretch of a video into thumbnails, about 15 a second, and works out how two thumbnails differ."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.media.orientation import Picture

Plane = NDArray[np.float32]

SIZE = (64, 36)  # whatever the video's shape
_LEAST_GAP = 0.055  # seconds between two thumbnails, which takes every other frame at 24 to 30 a second
_PER_CHUNK, _CHUNKS_AHEAD = 16, 32  # thumbnails, which are decoded about half a minute ahead
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_BLACK = 6  # the grey level up to which a pixel is unlit
_FAINT_EDGE = 3.0  # grey levels. Stronger edges all count about the same, so that a logo cannot outweigh the rest
_BLANK, _PLAIN = 0.02, 0.1  # the mean squares of the edges under which a picture is blank, and has few details
_REACH = (9, 16)  # how many pixels the camera may move down and across between two thumbnails
_SOFT_BINS = np.maximum(0, 1 - np.abs(np.arange(16)[:, None] / 3 - np.arange(6)))  # shares 16 levels among 6


class SmallFrame:
    """One frame, shrunk, with its time in the clip."""

    def __init__(self, time: float, rgb: Picture) -> None:
        self.time, self.rgb = time, rgb
        self.grey: Plane = rgb.astype(np.float32) @ _LUMA
        self.brightness, self.contrast = float(self.grey.mean()), float(self.grey.std())

    @cached_property
    def edges(self) -> Plane:
        """How far each pixel is from the mean of those around it, from -1 to 1."""
        height, width = self.grey.shape
        padded = np.pad(self.grey, 2, "edge")
        rows = np.sum([padded[at : at + height] for at in range(5)], axis=0)
        detail = self.grey - np.sum([rows[:, at : at + width] for at in range(5)], axis=0) / 25
        edges: Plane = detail / (np.abs(detail) + _FAINT_EDGE)
        return edges


def thumbnails_of(footage: Footage, frames: range) -> Generator[SmallFrame, None, None]:
    """Yields thumbnails of some of these frames, in order. Raises FileError where the video is damaged."""
    times = footage.index.times
    wanted = [frames.start]
    while (following := int(np.searchsorted(times, times[wanted[-1]] + _LEAST_GAP))) < frames.stop:
        wanted.append(following)
    with VideoReader(footage.path, index=footage.index, cache_bytes=0) as reader:
        for number, rgb in zip(wanted, reader.thumbnails(wanted, SIZE), strict=True):
            yield SmallFrame(footage.time_of(number), rgb)


class ThumbnailPrefetcher:
    """Gives what `thumbnails_of` does, but decodes ahead on a thread from the moment that it is made. Close it."""

    def __init__(self, footage: Footage, frames: range) -> None:
        self._thumbnails, self._thread = thumbnails_of(footage, frames), ThreadPoolExecutor(1, "thumbnails")
        self._chunks = deque(self._decode_chunk() for _ in range(_CHUNKS_AHEAD))

    def __iter__(self) -> Iterator[SmallFrame]:
        while chunk := self._chunks.popleft().result():
            self._chunks.append(self._decode_chunk())
            yield from chunk

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._thumbnails.close()

    def _decode_chunk(self) -> Future[list[SmallFrame]]:
        return self._thread.submit(lambda: list(islice(self._thumbnails, _PER_CHUNK)))


class PictureChange(NamedTuple):
    """How unlike two thumbnails are. Each figure is from 0 to 1."""

    edges: float  # the share of the edges that are new, after the camera's move is taken out
    colours: float  # the share of the picture whose colour is found nowhere in the other
    area: float  # the share of the pixels that have changed, without those that are black in both


def pixel_change(first: SmallFrame, second: SmallFrame) -> float:
    """Returns the mean change of the pixels' values, from 0 to 255."""
    return float(np.abs(first.rgb.astype(np.int16) - second.rgb).mean())


def difference(first: SmallFrame, second: SmallFrame) -> PictureChange:
    is_lit = np.maximum(first.grey, second.grey) > _BLACK
    inside = _inside_bars(is_lit), _inside_bars(is_lit.T)
    before, after = first.rgb[inside], second.rgb[inside]
    colours = float(np.abs(_histogram(before) - _histogram(after)).sum() / 2)
    has_changed = np.abs(before.astype(np.int16) - after).max(axis=2) > 2 + 0.12 * min(first.contrast, second.contrast)
    area = min(1.0, float(has_changed.sum() / max(is_lit[inside].sum(), has_changed.size / 4)))
    edges = first.edges[inside], second.edges[inside]
    less, more = sorted(float(np.square(plane).mean()) for plane in edges)
    if less < _BLANK:  # such a picture has only its colour to go by
        return PictureChange(colours, colours, area)
    # This leans to the plainer picture, so that a caption which appears leaves most edges kept.
    new_edges = max(0.0, 1 - _best_overlap(*edges) / (less**0.75 * more**0.25))
    if less < _PLAIN:  # such as a drawing that is put on another colour
        new_edges = max(new_edges, float((np.abs(_hues(before) - _hues(after)).sum(axis=2) > 0.3).mean()))
    return PictureChange(new_edges, colours, area)


def _inside_bars(is_lit: NDArray[np.bool_]) -> slice:
    """Returns the rows inside the black bars of a picture. A bar's edge would outlast any cut."""
    lit = np.flatnonzero(is_lit.any(axis=1))
    if len(lit) < len(is_lit) // 4:
        return slice(None)
    first, last = lit[0], lit[-1] + 1
    return slice(first + 3 if first else 0, last - 3 if last < len(is_lit) else last)


def _best_overlap(before: Plane, after: Plane) -> float:
    """Returns the mean product of two planes, at the shift of one against the other that makes it highest."""
    shape = (before.shape[0] + _REACH[0], before.shape[1] + _REACH[1])
    products = np.fft.irfft2(np.fft.rfft2(before, shape) * np.fft.rfft2(after, shape).conj(), shape)
    return float(np.roll(products, _REACH, (0, 1))[: 2 * _REACH[0] + 1, : 2 * _REACH[1] + 1].max()) / before.size


def _histogram(rgb: Picture) -> NDArray[np.float64]:
    """Returns the share of each of 216 colours. A pixel counts for those near it, so a slight change stays slight."""
    counts = np.bincount(((rgb >> 4).astype(np.intp) @ (256, 16, 1)).ravel(), minlength=16**3).reshape(16, 16, 16)
    for _ in range(3):
        counts = np.tensordot(counts, _SOFT_BINS, (0, 0))
    shares: NDArray[np.float64] = counts / counts.sum()
    return shares


def _hues(rgb: Picture) -> Plane:
    """Returns each pixel's shares of red, green and blue, which more or less light leaves as they are."""
    lifted = rgb + np.float32(16)
    hues: Plane = lifted / lifted.sum(axis=2, keepdims=True)
    return hues
