"""Deciding when the slow detector is worth running."""

import math
from collections.abc import Sequence

import numpy as np

from ...tracks.pose import Points
from .blaze import Head
from .body import Body
from .scenery import CELLS
from .seeding import is_head_of

_CHANGE = 18  # of 255, in a cell
_GLANCE = 0.5  # seconds between runs of the quick detector
# Seconds from a detection to the next, while there is cause for one. Each that finds nobody new doubles the wait.
_AFTER_A_LOSS, _EMPTY_WAITS, _BUSY_WAITS = 0.5, (0.5, 2.0), (3.0, 6.0)
_ROUTINE = 12.0
_TRIES_AFTER_A_LOSS = 3


class Watch:
    """Over one shot."""

    def __init__(self) -> None:
        self._searched: Points | None = None  # the thumbnail at the last detection
        self._explained = np.zeros(CELLS[::-1], bool)  # where people were in it
        self._dismissed: list[Head] = []
        self._detected = self._glanced = -math.inf
        self._fruitless = self._tries = 0
        self._stranger = False

    def wants_glance(self, time: float) -> bool:
        return time - self._glanced >= _GLANCE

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

    def wants_detection(self, time: float, small: Points, bodies: Sequence[Body], at_the_end: bool) -> bool:
        """At the end of a shot is the last chance to find someone, who is then followed backwards."""
        if self._searched is None:
            return True
        waited = time - self._detected
        if waited < _AFTER_A_LOSS:
            return False
        changed = np.abs(small - self._searched).max(axis=2) > _CHANGE
        if changed.mean() < 0.002:
            return False
        if self._stranger and waited >= min(0.5 * 2**self._fruitless, 2.0):
            return True
        if self._tries and (at_the_end or waited >= _AFTER_A_LOSS * 2 ** (_TRIES_AFTER_A_LOSS - self._tries)):
            return True
        least, most = _BUSY_WAITS if bodies else _EMPTY_WAITS
        wait = least if at_the_end else min(least * 2**self._fruitless, most)
        unexplained = changed & ~self._explained & ~_cells_of(bodies)
        return waited >= _ROUTINE or (waited >= wait and bool(unexplained.mean() > 0.008))

    def detected(self, time: float, small: Points, heads: Sequence[Head], bodies: Sequence[Body], found_someone: bool) -> None:
        self._detected, self._searched, self._explained = time, small, _cells_of(bodies)
        self._dismissed = [head for head in heads if not any(is_head_of(head, body) for body in bodies)]
        self._fruitless = 0 if found_someone else min(self._fruitless + 1, 8)
        self._tries = 0 if found_someone else max(self._tries - 1, 0)
        self._stranger = False


def _cells_of(bodies: Sequence[Body]) -> np.ndarray:
    cells = np.zeros(CELLS[::-1], bool)
    for body in bodies:
        room = np.array([-1, -1, 1, 1]) * 0.15 * body.metre
        left, top, right, bottom = np.maximum((body.box + room) / (body.size * 2) * (CELLS * 2), 0).astype(int)
        cells[top : bottom + 1, left : right + 1] = True
    return cells
