"""Opens the clips around the current question in the list, so that a step finds its picture ready."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from cuelens.core.clips.loading import first_view, views_shown
from cuelens.core.records import Clip
from cuelens.core.study import clips
from cuelens.core.study.answers import AnswerReader
from cuelens.viewers.common.memory_trimming import MemoryTrimmer
from cuelens.viewers.common.threads import STUCK_SECONDS, VIDEO_NICENESS, lower_priority

from .scene import Scene
from .selection import Selection

_REST_MS = 120  # a key that is held down fetches nothing
# In steps the way that the user is going, the likeliest first. Those further on hide a slow disk.
_DECODED, _OPENED = (1, 2, -1), (3, 4, 5)
_REST_FOR_FILES, _REST_FOR_THIRD = 0.2, 2.0  # seconds; frames are decoded one at a time, and the third seldom needed


class _PrefetchRequest(NamedTuple):
    row: int
    clip: Clip
    shown: list[int]
    start: float | None  # None if no frame is to be decoded


class Prefetcher(QObject):
    def __init__(self, selection: Selection, scene: Scene, is_waiting: Callable[[], bool]) -> None:
        """`is_waiting` says whether the question on screen still lacks its picture, which comes first."""
        super().__init__(scene)
        self._selection, self._scene, self._is_waiting = selection, scene, is_waiting
        self._row, self._heading = 0, 1
        self._wishes: list[_PrefetchRequest] = []
        self._changed, self._freeing = threading.Condition(), MemoryTrimmer()
        self._threads: dict[int, threading.Thread] = {}  # by row; one each, since they mostly wait for a disk
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._plan)
        selection.selected.connect(self._note_step)
        selection.listed.connect(self._rest.start)
        scene.closed.connect(self._close)

    @property
    def busy(self) -> bool:
        return self._rest.isActive() or any(thread.is_alive() for thread in self._threads.values())

    def _note_step(self) -> None:
        row = self._selection.case.row
        self._heading, self._row = -1 if row < self._row else 1, row
        if not self._wish_for(row):  # a jump
            self._wish_only([])
        self._rest.start()

    def _plan(self) -> None:
        if self._is_waiting():
            self._rest.start()
            return
        rows, row = self._selection.entries, self._selection.case.row
        around = {1: rows[rows > row], -1: rows[rows < row][::-1]}
        wishes: list[_PrefetchRequest] = []
        for step in (*_DECODED, *_OPENED):
            for other in around[self._heading if step > 0 else -self._heading][abs(step) - 1 : abs(step)]:
                wishes += filter(None, [self._wish(int(other), step in _DECODED)])
        self._wish_only(wishes)
        self._freeing.trim_if_due()

    def _wish_only(self, wishes: list[_PrefetchRequest]) -> None:
        with self._changed:
            self._threads = {row: thread for row, thread in self._threads.items() if thread.is_alive()}
            self._wishes = wishes
            self._changed.notify_all()
            for wish in wishes:
                if wish.row not in self._threads:
                    thread = threading.Thread(target=self._fetch, args=(wish.row,), name="cuelens-ahead", daemon=True)
                    self._threads[wish.row] = thread
                    thread.start()

    def _wish(self, row: int, decoded: bool) -> _PrefetchRequest | None:
        study, clip_row, start = self._selection.study, row - clips.FIRST_CLIP_ENTRY, 0.0
        with study.reading():
            if clip_row < 0:
                stored = AnswerReader(study.db, [row]).questions.get(row)
                if stored is None or stored.clip is None:
                    return None
                clip_row, start = stored.clip, stored.question.start or 0.0
            elif not clips.exist(study, clip_row):
                return None
            clip = clips.load(study, clip_row)
        shown = views_shown(clip, first_view(clip), self._scene.side_by_side)
        return _PrefetchRequest(row, clip, shown, start if decoded else None)

    def _wish_for(self, row: int) -> _PrefetchRequest | None:
        return next((wish for wish in self._wishes if wish.row == row), None)

    def _turn_of(self, row: int) -> int:
        return next((at for at, wish in enumerate(self._wishes) if wish.row == row), 0)

    def _fetch(self, row: int) -> None:
        def unwanted() -> bool:
            return self._wish_for(row) is None

        clip_cache = self._scene.clip_cache
        lower_priority(VIDEO_NICENESS)
        with suppress(Exception):  # the scene meets it again, and reports it, if the user gets there
            self._rest_unless_next(row, _REST_FOR_FILES)
            ready = clip_cache.prepare(wish.clip, wish.shown, unwanted) if (wish := self._wish_for(row)) else None
            if ready and (wish := self._wish_for(row)) and wish.start is not None:
                self._rest_unless_next(row, _REST_FOR_THIRD * (self._turn_of(row) > 1))
                while clip_cache.is_decoding and self._turn_of(row):
                    self._rest_unless_next(row, 0.05)
                for footage in filter(None, map(ready.media.pictures.get, () if unwanted() else wish.shown)):
                    clip_cache.decode(footage, footage.frame_at(wish.start), unwanted, needed=not self._turn_of(row))

    def _rest_unless_next(self, row: int, seconds: float) -> None:
        """It ends too once the row is no longer wished for."""
        with self._changed:
            self._changed.wait_for(lambda: not self._turn_of(row), seconds)

    def _close(self) -> None:
        self._rest.stop()
        self._wish_only([])
        for thread in self._threads.values():
            thread.join(STUCK_SECONDS / len(self._threads))
