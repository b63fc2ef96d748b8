"""Decodes the wanted frame, and the next few, on a thread of its own."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from cuelens.core.clips.cache import ClipCache
from cuelens.core.errors import Cancelled
from cuelens.core.faults import error_message
from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.media.index import FrameIndex
from cuelens.core.media.orientation import Picture
from cuelens.viewers.common.threads import STUCK_SECONDS, VIDEO_NICENESS, lower_priority, make_qt_classes

_AHEAD = 8
_ROUGH_EVERY = 0.04  # seconds; more pictures than that would only hold up the exact one


class DecodedFrame(NamedTuple):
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


class FrameDecoder(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, clip_cache: ClipCache, cache_bytes: int) -> None:
        super().__init__(parent)
        self._clip_cache, self._cache_bytes = clip_cache, cache_bytes
        self._wake = threading.Condition()
        self._footage: Footage | None = None
        self._bounds = (960, 540)
        self._wanted = range(0)  # it counts down after a step back
        self._ready: dict[int, DecodedFrame] = {}
        self._late: DecodedFrame | None = None  # the newest that is not the one wanted, but better than the one before
        self._taken: int | None = None
        self._scrubbing = False
        self._rough_due = 0.0
        self._request = 0  # work for an earlier request is abandoned
        # Each file has a thread of its own, so that one on a disk that has gone holds up no other.
        self._thread: threading.Thread | None = None
        self._served: FrameIndex | None = None

    def open(self, footage: Footage | None) -> None:
        with self._wake:
            self._footage, self._wanted, self._taken = footage, range(0), None
            self._start_over()
            if footage and footage.index is not self._served:
                self._served = footage.index
                make_qt_classes()
                self._thread = threading.Thread(target=self._serve, args=(footage,), name="cuelens-decode", daemon=True)
                self._thread.start()

    def set_bounds(self, bounds: tuple[int, int]) -> None:
        with self._wake:
            fitted = self._footage.index.orientation.fitted if self._footage else None
            changes = fitted is not None and fitted(bounds) != fitted(self._bounds)
            self._bounds = bounds
            if changes:
                self._start_over()

    def want(self, number: int, *, jump: bool, scrubbing: bool = False) -> None:
        """After a jump only this frame will do. Otherwise one that is late, or near, is better than none."""
        with self._wake:
            assert self._footage
            if jump and self._wanted and number == self._wanted.start - 1:
                self._wanted = range(number, max(number - _AHEAD, -1), -1)
            else:
                self._wanted = range(number, min(number + (1 if scrubbing else _AHEAD), len(self._footage.index.times)))
            self._scrubbing = scrubbing
            if jump:
                self._request += 1
                self._late = None
            elif not scrubbing and (passed := [other for other in self._ready if other < number]):
                self._late = self._ready[max(passed)]
            self._ready = {other: frame for other, frame in self._ready.items() if other in self._wanted}
            self._wake.notify_all()

    def take(self) -> DecodedFrame | None:
        """The best picture for now, if there is one that has not been taken."""
        with self._wake:
            late, self._late = self._late, None
            if frame := self._ready.get(self._wanted.start) or late:
                self._taken = frame.number
            return frame

    @property
    def settled(self) -> bool:
        return not self._wanted or self._wanted.start in self._ready

    @property
    def is_running_low(self) -> bool:
        return len(self._ready) < len(self._wanted) - 1

    def close(self) -> None:
        with self._wake:
            thread, self._thread, self._served = self._thread, None, None
            self._start_over()
        if thread:
            thread.join(STUCK_SECONDS)

    def _start_over(self) -> None:
        self._ready, self._late = {}, None
        self._request += 1
        self._wake.notify_all()

    def _is_stale(self, request: int) -> bool:
        return request != self._request

    def _next(self) -> int | None:
        for number in self._wanted:
            if number not in self._ready:
                return number
            if self._ready[number].image is None:
                break  # what follows a damaged frame is tried when its turn comes
        return None

    def _serve(self, footage: Footage) -> None:
        reader: VideoReader | None = None
        own = threading.current_thread()
        lower_priority(VIDEO_NICENESS)
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._thread is not own or self._next() is not None)
                number, bounds, request = self._next(), self._bounds, self._request
                if self._thread is not own or number is None:
                    break
            try:
                reader = self._clip_cache.reader_for(footage, number, reader)
                reader.cache_bytes = self._cache_bytes
                stop: Callable[[], bool] = partial(self._is_stale, request)
                if self._scrubbing:
                    number, stop = self._scrub(reader, number, stop)
                frame = DecodedFrame(number, to_image(reader.bgra(number, bounds, stop)))
            except Cancelled:
                continue
            except Exception as error:  # noqa: BLE001 - the pane says why, and the next frame is tried
                frame = DecodedFrame(number, None, error_message(error))
            self._hand_over(frame, request)
        if reader:
            reader.close()

    def _scrub(self, reader: VideoReader, number: int, is_stale: Callable[[], bool]) -> tuple[int, Callable[[], bool]]:
        """What to decode, and when to stop. A reader keeps its place when it is stopped, so that costs nothing.

        A frame that can be shown at once comes first, if it is nearer than the one on screen.
        """
        if time.monotonic() >= self._rough_due:
            self._rough_due = time.monotonic() + _ROUGH_EVERY
            near, shown = reader.nearest_cheap_frame(number), late.number if (late := self._late) else self._taken
            if shown is None or abs(near - number) < abs(shown - number):
                return near, is_stale
        return number, lambda: is_stale() or number != self._wanted.start or time.monotonic() >= self._rough_due

    def _hand_over(self, frame: DecodedFrame, request: int) -> None:
        with self._wake:
            if self._is_stale(request):
                return
            if frame.number in self._wanted:
                self._ready[frame.number] = frame
            else:
                self._late = frame
            if frame.number == self._wanted.start or frame.number not in self._wanted:
                self.arrived.emit()


# JOINED: One view's picture, kept at the clock's time.


class ViewPlayback(QObject):
    shown = Signal()  # `frame` changed

    def __init__(self, parent: QObject, clip_cache: ClipCache, cache_bytes: int) -> None:
        super().__init__(parent)
        self.footage: Footage | None = None
        self.frame: DecodedFrame | None = None
        self.wanted = -1
        self.feed = FrameDecoder(self, clip_cache, cache_bytes)
        self.feed.arrived.connect(self._show)

    @property
    def settled(self) -> bool:
        """Whether the picture is the one that was last asked for."""
        if self.footage is None or self.wanted < 0:
            return True
        return self.feed.settled and self.frame is not None and self.frame.number == self.wanted

    def open(self, footage: Footage | None) -> None:
        self.feed.open(footage)
        self.footage, self.frame, self.wanted = footage, None, -1
        self.shown.emit()

    def is_behind(self, seconds: float) -> bool:
        return self.footage is not None and self.footage.frame_at(seconds) != self.wanted

    def go_to(self, seconds: float, *, jump: bool, scrubbing: bool) -> None:
        if self.footage is not None and (jump or self.is_behind(seconds)):
            self.wanted = self.footage.frame_at(seconds)
            self.feed.want(self.wanted, jump=jump, scrubbing=scrubbing)
            self._show()

    def _show(self) -> None:
        frame = self.feed.take()
        if frame is not None and frame is not self.frame:
            self.frame = frame
            self.shown.emit()
