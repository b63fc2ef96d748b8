"""Supplies the pictures for playback. `FrameDecoder` decodes on a thread, and `ViewPlayback` keeps one view in step."""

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

_FRAMES_AHEAD = 8
_ROUGH_EVERY = 0.04  # seconds; more pictures than that would only hold up the exact one


class DecodedFrame(NamedTuple):
    """A frame that is ready to paint, or the reason why it has no image."""

    number: int
    image: QImage | None
    problem: str = ""


def to_image(picture: Picture) -> QImage:
    """Returns a copy of an RGB or BGRA array as a QImage."""
    height, width, channels = picture.shape
    if channels == 4:
        picture[..., 3] = 255  # a video's own transparency, which this format must not have
        return QImage(picture.data, width, height, 4 * width, QImage.Format.Format_RGB32).copy()
    rows = picture.data if picture.flags.c_contiguous else picture.tobytes()
    packed = QImage(rows, width, height, 3 * width, QImage.Format.Format_RGB888)
    return packed.convertToFormat(QImage.Format.Format_RGB32)  # a copy, in the format that paints fastest


class FrameDecoder(QObject):
    """Decodes the wanted frame of one video, and the next few, on a thread of its own.

    The window's thread calls `want` when the clock moves, and `take` after `arrived`. The two threads share the fields
    of this class under one lock.
    """

    arrived = Signal()

    def __init__(self, parent: QObject, clip_cache: ClipCache, cache_bytes: int) -> None:
        super().__init__(parent)
        self._clip_cache, self._cache_bytes = clip_cache, cache_bytes
        self._wake = threading.Condition()
        self._footage: Footage | None = None
        self._bounds = (960, 540)
        self._wanted = range(0)  # it counts down after a step back
        self._ready: dict[int, DecodedFrame] = {}
        self._fallback: DecodedFrame | None = (
            None  # the newest that is not the one wanted, but better than the one before
        )
        self._taken: int | None = None
        self._scrubbing = False
        self._rough_due = 0.0
        self._request = 0  # work for an earlier request is abandoned
        # Each file has a thread of its own, so that one on a disk that has gone holds up no other.
        self._thread: threading.Thread | None = None
        self._thread_index: FrameIndex | None = None

    def open(self, footage: Footage | None) -> None:
        with self._wake:
            self._footage, self._wanted, self._taken = footage, range(0), None
            self._discard_frames()
            if footage and footage.index is not self._thread_index:
                self._thread_index = footage.index
                make_qt_classes()
                self._thread = threading.Thread(
                    target=self._decode_loop, args=(footage,), name="cuelens-decode", daemon=True
                )
                self._thread.start()

    def set_bounds(self, bounds: tuple[int, int]) -> None:
        """Sets the size in pixels within which pictures are wanted."""
        with self._wake:
            fitted = self._footage.index.orientation.fitted if self._footage else None
            changes = fitted is not None and fitted(bounds) != fitted(self._bounds)
            self._bounds = bounds
            if changes:
                self._discard_frames()

    def want(self, number: int, *, jump: bool, scrubbing: bool = False) -> None:
        """Asks for a frame. After a jump only that frame will do. Otherwise a late one is better than none."""
        with self._wake:
            assert self._footage
            if jump and self._wanted and number == self._wanted.start - 1:
                self._wanted = range(number, max(number - _FRAMES_AHEAD, -1), -1)
            else:
                self._wanted = range(
                    number, min(number + (1 if scrubbing else _FRAMES_AHEAD), len(self._footage.index.times))
                )
            self._scrubbing = scrubbing
            if jump:
                self._request += 1
                self._fallback = None
            elif not scrubbing and (passed := [ready_number for ready_number in self._ready if ready_number < number]):
                self._fallback = self._ready[max(passed)]
            self._ready = {
                ready_number: frame for ready_number, frame in self._ready.items() if ready_number in self._wanted
            }
            self._wake.notify_all()

    def take(self) -> DecodedFrame | None:
        """Returns the wanted frame if it is ready, or else the best other one that has not been taken, or None."""
        with self._wake:
            fallback, self._fallback = self._fallback, None
            if frame := self._ready.get(self._wanted.start) or fallback:
                self._taken = frame.number
            return frame

    @property
    def settled(self) -> bool:
        """Whether the wanted frame is ready."""
        return not self._wanted or self._wanted.start in self._ready

    @property
    def is_running_low(self) -> bool:
        return len(self._ready) < len(self._wanted) - 1

    def close(self) -> None:
        with self._wake:
            thread, self._thread, self._thread_index = self._thread, None, None
            self._discard_frames()
        if thread:
            thread.join(STUCK_SECONDS)

    def _discard_frames(self) -> None:
        self._ready, self._fallback = {}, None
        self._request += 1
        self._wake.notify_all()

    def _is_stale(self, request: int) -> bool:
        return request != self._request

    def _next_to_decode(self) -> int | None:
        for number in self._wanted:
            if number not in self._ready:
                return number
            if self._ready[number].image is None:
                break  # what follows a damaged frame is tried when its turn comes
        return None

    def _decode_loop(self, footage: Footage) -> None:
        reader: VideoReader | None = None
        this_thread = threading.current_thread()
        lower_priority(VIDEO_NICENESS)
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._thread is not this_thread or self._next_to_decode() is not None)
                number, bounds, request = self._next_to_decode(), self._bounds, self._request
                if self._thread is not this_thread or number is None:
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
            self._deliver(frame, request)
        if reader:
            reader.close()

    def _scrub(self, reader: VideoReader, number: int, is_stale: Callable[[], bool]) -> tuple[int, Callable[[], bool]]:
        """Returns which frame to decode while the playhead is dragged, and a test that says when to stop.

        A frame that can be shown at once comes first, if it is nearer than the one on screen. A reader keeps its place
        when it is stopped, so stopping costs nothing.
        """
        if time.monotonic() >= self._rough_due:
            self._rough_due = time.monotonic() + _ROUGH_EVERY
            near, shown = (
                reader.nearest_cheap_frame(number),
                fallback.number if (fallback := self._fallback) else self._taken,
            )
            if shown is None or abs(near - number) < abs(shown - number):
                return near, is_stale
        return number, lambda: is_stale() or number != self._wanted.start or time.monotonic() >= self._rough_due

    def _deliver(self, frame: DecodedFrame, request: int) -> None:
        with self._wake:
            if self._is_stale(request):
                return
            if frame.number in self._wanted:
                self._ready[frame.number] = frame
            else:
                self._fallback = frame
            if frame.number == self._wanted.start or frame.number not in self._wanted:
                self.arrived.emit()


class ViewPlayback(QObject):
    """Holds the frame that one view shows now. The `Player` moves it, and the video pane paints it."""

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
        """Returns whether another frame is due at this time than the one that was last asked for."""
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
