"""Deciding when the slow detector is worth running, and where the quick one should look meanwhile."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from cuelens.core.tracks.pose import Points

from .blazepose import HeadDetection
from .body import BodyLandmarks
from .geometry import Crop, touches_edge
from .shots import CELLS
from .track_initiation import is_head_of

_CHANGE = 18  # of 255, in a cell
_GLANCE = 0.4  # seconds between runs of the quick detector
# Seconds from a detection to the next, while there is cause for one. Each that finds nobody new doubles the wait.
_SOONEST, _EMPTY_WAITS, _BUSY_WAITS = 0.5, (1.0, 3.0), (4.0, 8.0)
_ROUTINE = 12.0


class DetectionScheduler:
    """Over one shot. `small` is always the current picture's thumbnail, and `bodies` are those being followed."""

    def __init__(self) -> None:
        self._searched: Points | None = None  # the thumbnail at the last detection
        self._explained = _cells_of(())  # where people were in it
        self._dismissed: list[HeadDetection] = []
        self._detected = self._glanced = -math.inf
        self._fruitless = self._glances = 0
        self._searches: list[float] = []  # the waits before each try for someone who was lost
        self._strangers: list[HeadDetection] = []

    def glance(self, time: float, small: Points, bodies: Sequence[BodyLandmarks], size: tuple[int, int]) -> Crop | None:
        """Where to look for heads now: in turn the whole picture, and closely at the largest change in it."""
        if self._searched is None or time - self._glanced < _GLANCE:
            return None
        self._glanced, self._glances = time, self._glances + 1
        _, _, blobs, _ = cv2.connectedComponentsWithStats(self._unexplained(small, bodies).astype(np.uint8))
        left, top, width, height, cells = max(blobs[1:].tolist(), key=lambda blob: blob[4], default=[0] * 5)
        if cells < 4:
            return None
        box = np.array([left, top, left + width, top + height]) / (CELLS * 2) * (size * 2)
        close, whole = Crop.around(box, 1.6), Crop.whole(size)
        is_close = self._glances % 2 and close.side < whole.side
        return close._replace(side=max(close.side, whole.side / 5)) if is_close else whole

    def glanced(
        self, heads: Sequence[HeadDetection], bodies: Sequence[BodyLandmarks], has_body: Callable[[HeadDetection], bool]
    ) -> None:
        new = [
            head
            for head in heads
            if head.score >= 0.7
            and not any(is_head_of(head, body) for body in bodies)
            and not any(np.linalg.norm(head.middle - old.middle) < 1.5 * old.side for old in self._dismissed)
        ]
        self._strangers = [head for head in new[:2] if has_body(head)]

    def lost(self, body: BodyLandmarks) -> None:
        """Someone lost at the picture's edge has probably left."""
        self._searches = [_SOONEST] if touches_edge(body.box, body.size) else [_SOONEST, 1.0, 2.0]

    def wants_detection(self, time: float, small: Points, bodies: Sequence[BodyLandmarks], at_the_end: bool) -> bool:
        """At the end of a shot is the last chance to find someone, who is then followed backwards."""
        if self._searched is None:
            return True
        waited = time - self._detected
        if waited < _SOONEST:
            return False
        if self._strangers and (at_the_end or waited >= min(_SOONEST * 2**self._fruitless, 2.0)):
            return True
        if self._searches and (at_the_end or waited >= self._searches[0]):
            return True
        if waited >= _ROUTINE:
            return bool(self._changed(small).mean() > 0.002)
        least, most = _BUSY_WAITS if bodies else _EMPTY_WAITS
        wait = least if at_the_end else min(least * 2**self._fruitless, most)
        return waited >= wait and bool(self._unexplained(small, bodies).mean() > 0.008)

    def detected(
        self, time: float, small: Points, heads: Sequence[HeadDetection], bodies: Sequence[BodyLandmarks], anyone: bool
    ) -> None:
        """`anyone` is whether someone new was found."""
        self._detected = self._glanced = time
        self._searched, self._explained = small, _cells_of(bodies)
        self._dismissed = [
            head for head in (*heads, *self._strangers) if not any(is_head_of(head, body) for body in bodies)
        ]
        self._fruitless = 0 if anyone else min(self._fruitless + 1, 8)
        self._searches, self._strangers = [] if anyone else self._searches[1:], []

    def _changed(self, small: Points) -> np.ndarray:
        assert self._searched is not None
        return np.asarray(np.abs(small - self._searched).max(axis=2) > _CHANGE)

    def _unexplained(self, small: Points, bodies: Sequence[BodyLandmarks]) -> np.ndarray:
        return np.asarray(self._changed(small) & ~self._explained & ~_cells_of(bodies))


def _cells_of(bodies: Sequence[BodyLandmarks]) -> np.ndarray:
    cells = np.zeros(CELLS[::-1], bool)
    for body in bodies:
        room = np.array([-1, -1, 1, 1]) * 0.15 * body.metre
        left, top, right, bottom = np.maximum((body.box + room) / (body.size * 2) * (CELLS * 2), 0).astype(int)
        cells[top : bottom + 1, left : right + 1] = True
    return cells
