"""Decodes the wanted frame, and the next few, on a thread of its own."""

import threading
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from ...core.errors import Cancelled
from ...core.media import VideoReader
from ...core.media.footage import Footage
from ...core.media.orientation import Picture
from ..state.jobs import message_of

_AHEAD = 8


class Frame(NamedTuple):
    number: int
    image: QImage | None
    problem: str = ""


def to_image(picture: Picture) -> QImage:
    """From RGB or BGRA."""
    height, width, channels = picture.shape
    if channels == 4:
        picture[..., 3] = 255  # a video's own transparency, which this format must not have
        return QImage(picture.data, width, height, 4 * width, QImage.Format.Format_RGB32).copy()
    packed = QImage(picture.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return packed.convertToFormat(QImage.Format.Format_RGB32)  # a copy, in the format that paints fastest


class FrameFeed(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, cache_bytes: int) -> None:
        super().__init__(parent)
        self._cache_bytes = cache_bytes
        self._wake = threading.Condition()
        self._footage: Footage | None = None
        self._bounds = (960, 540)
        self._wanted = range(0)
        self._ready: dict[int, Frame] = {}
        self._late: Frame | None = None  # the newest that was decoded after its moment had passed
        self._request = 0  # work for an earlier request is abandoned
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="cuelens-decode", daemon=True)
        self._thread.start()

    def open(self, footage: Footage | None) -> None:
        with self._wake:
            self._footage, self._wanted = footage, range(0)
            self._start_over()

    def set_bounds(self, bounds: tuple[int, int]) -> None:
        with self._wake:
            fitted = self._footage.index.orientation.fitted if self._footage else None
            changes = fitted is not None and fitted(bounds) != fitted(self._bounds)
            self._bounds = bounds
            if changes:
                self._start_over()

    def want(self, number: int, *, jump: bool, ahead: bool = True) -> None:
        """After a jump only this frame will do. Otherwise one that is late is better than none."""
        with self._wake:
            assert self._footage
            self._wanted = range(number, min(number + (_AHEAD if ahead else 1), len(self._footage.index.times)))
            if jump:
                self._request += 1
                self._late = None
            elif passed := [other for other in self._ready if other < number]:
                self._late = self._ready[max(passed)]
            self._ready = {other: frame for other, frame in self._ready.items() if other in self._wanted}
            self._wake.notify()

    def take(self) -> Frame | None:
        """The best picture for now, if there is one that has not been taken."""
        with self._wake:
            late, self._late = self._late, None
            return self._ready.get(self._wanted.start) or late

    @property
    def settled(self) -> bool:
        return not self._wanted or self._wanted.start in self._ready

    def close(self) -> None:
        with self._wake:
            self._closing = True
            self._start_over()
        self._thread.join(5)

    def _start_over(self) -> None:
        self._ready, self._late = {}, None
        self._request += 1
        self._wake.notify()

    def _is_stale(self, request: int) -> bool:
        return request != self._request

    def _next(self) -> int | None:
        for number in self._wanted:
            if number not in self._ready:
                return number
            if self._ready[number].image is None:
                break  # what follows a damaged frame is tried when its turn comes
        return None

    def _serve(self) -> None:
        reader: VideoReader | None = None
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._closing or self._next() is not None)
                number, footage, bounds, request = self._next(), self._footage, self._bounds, self._request
            if reader is not None and (self._closing or footage is None or reader.index is not footage.index):
                reader.close()
                reader = None
            if self._closing or number is None or footage is None:
                return
            try:
                reader = reader or VideoReader(footage.path, index=footage.index, cache_bytes=self._cache_bytes)
                frame = Frame(number, to_image(reader.bgra(number, bounds, partial(self._is_stale, request))))
            except Cancelled:
                continue
            except Exception as error:  # noqa: BLE001 - the pane says why, and the next frame is tried
                frame = Frame(number, None, message_of(error))
            with self._wake:
                if self._is_stale(request):
                    continue
                if number in self._wanted:
                    self._ready[number] = frame
                else:
                    self._late = frame
                if number <= self._wanted.start or number not in self._wanted:
                    self.arrived.emit()
