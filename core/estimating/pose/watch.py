"""Noticing cuts, and deciding when the slow detector is worth running."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from ...media.orientation import Picture
from .blaze import Head
from .body import Body
from .seeding import is_head_of

_CELLS = (64, 36)
_CHANGE = 18  # of 255, in a cell
_GLANCE = 0.5  # seconds between runs of the quick detector
# Seconds from a detection to the next, while there is cause for one. Each that finds nobody new doubles the wait.
_AFTER_A_LOSS, _EMPTY_WAITS, _BUSY_WAITS = 0.5, (0.5, 2.0), (3.0, 6.0)
_ROUTINE = 12.0
_TRIES_AFTER_A_LOSS = 3


class Watch:
    """It is shown each picture in turn."""

    def __init__(self) -> None:
        self.is_steady = True  # whether the camera stood still since the last picture
        self._small: np.ndarray | None = None
        self._changes: deque[float] = deque(maxlen=3)
        self.begin_shot()

    def begin_shot(self) -> None:
        self._searched: np.ndarray | None = None  # the picture at the last detection
        self._explained = np.zeros(_CELLS[::-1], bool)  # where people were in it
        self._dismissed: list[Head] = []
        self._detected = self._glanced = -math.inf
        self._fruitless = self._tries = 0
        self._stranger = False

    def is_cut(self, picture: Picture) -> bool:
        """Whether this picture begins a shot. It becomes the current one only with `move_on`."""
        skip = max(1, min(picture.shape[:2]) // 144)
        self._next = cv2.resize(picture[::skip, ::skip], _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)
        if self._small is None:
            return False
        changes = np.abs(self._next - self._small).mean(axis=2)
        # Against the contrast, so that cuts between dark shots count too.
        contrast = max(float(small.std(axis=(0, 1)).mean()) for small in (self._small, self._next))
        change = float(changes.mean()) / (contrast + 8)
        is_cut = change > max(0.25, 3 * max(self._changes, default=0.1)) and (changes > 0.15 * contrast).mean() > 0.3
        self._changes.append(0.05 if is_cut else change)
        self.is_steady = bool(np.percentile(changes, 60) < 0.04 * contrast)
        return bool(is_cut)

    def move_on(self) -> None:
        self._small = self._next

    def wants_glance(self, time: float) -> bool:
        return time - self._glanced >= _GLANCE and not self._is_blank

    def glanced(self, time: float, heads: Sequence[Head], bodies: Sequence[Body]) -> None:
        self._glanced = time
        self._stranger = any(
            head.score >= 0.65
            and not any(is_head_of(head, body) for body in bodies)
            and not any(np.linalg.norm(head.middle - old.middle) < 1.5 * old.side for old in self._dismissed)
            for head in heads
        )

    def lost_someone(self) -> None:
        self._tries = _TRIES_AFTER_A_LOSS

    def wants_detection(self, time: float, bodies: Sequence[Body], at_the_end: bool) -> bool:
        """At the end of a shot is the last chance to find someone, who is then followed backwards."""
        if self._is_blank:
            return False
        if self._searched is None:
            return True
        waited = time - self._detected
        changed = np.abs(self._small - self._searched).max(axis=2) > _CHANGE
        if waited < _AFTER_A_LOSS or changed.mean() < 0.002:
            return False
        if self._stranger and waited >= min(0.5 * 2**self._fruitless, 2.0):
            return True
        if self._tries and (at_the_end or waited >= _AFTER_A_LOSS * 2 ** (_TRIES_AFTER_A_LOSS - self._tries)):
            return True
        least, most = _BUSY_WAITS if bodies else _EMPTY_WAITS
        wait = least if at_the_end else min(least * 2**self._fruitless, most)
        unexplained = changed & ~self._explained & ~_cells_of(bodies)
        return waited >= _ROUTINE or (waited >= wait and bool(unexplained.mean() > 0.008))

    def detected(self, time: float, heads: Sequence[Head], bodies: Sequence[Body], found_someone: bool) -> None:
        self._detected, self._searched, self._explained = time, self._small, _cells_of(bodies)
        self._dismissed = [head for head in heads if not any(is_head_of(head, body) for body in bodies)]
        self._fruitless = 0 if found_someone else min(self._fruitless + 1, 8)
        self._tries = 0 if found_someone else max(self._tries - 1, 0)
        self._stranger = False

    @property
    def _is_blank(self) -> bool:
        return self._small is None or bool(np.ptp(self._small, axis=(0, 1)).max() < 12)


def _cells_of(bodies: Sequence[Body]) -> np.ndarray:
    cells = np.zeros(_CELLS[::-1], bool)
    for body in bodies:
        room = np.array([-1, -1, 1, 1]) * 0.15 * body.metre
        left, top, right, bottom = np.maximum((body.box + room) / (body.size * 2) * (_CELLS * 2), 0).astype(int)
        cells[top : bottom + 1, left : right + 1] = True
    return cells
