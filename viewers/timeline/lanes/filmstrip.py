"""The lane of small pictures from the video, and the cache and thread that supply them."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from cuelens.core.errors import FileError
from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.text import format_time
from cuelens.viewers.common import theme
from cuelens.viewers.common.threads import BACKGROUND_NICENESS, STEP_SECONDS, Job, WorkerThread
from cuelens.viewers.playback.frames import to_image
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import Lane

_BOUNDS = (256, 112)
_MOST_IMAGES = 600


class Thumbnails(QObject):
    """Decodes small pictures on a background thread, and caches the latest. It outlives the lanes that show them."""

    arrived = Signal()

    def __init__(self, parent: QObject, must_wait: Callable[[], bool]) -> None:
        """Decoding can cost as much as playing the whole clip, so it pauses while `must_wait` says so."""
        super().__init__(parent)
        self._must_wait = must_wait
        self._worker = WorkerThread(self, "thumbnails", niceness=BACKGROUND_NICENESS, reads_files=True)
        self._images: OrderedDict[tuple[object, int], QImage | None] = OrderedDict()
        self._requested: set[tuple[object, int]] = set()

    def get(self, footage: Footage, numbers: list[int]) -> list[QImage | None]:
        """Returns the cached frames, and None for the rest. Those are decoded, and `arrived` says when to ask again."""
        file = (footage.path, len(footage.index.times), footage.index.duration)
        missing = sorted({number for number in numbers if (file, number) not in self._images})
        if missing and not (self._worker.busy and self._requested >= {(file, number) for number in missing}):
            self._requested = {(file, number) for number in missing}

            def decode(job: Job) -> None:
                with VideoReader(footage.path, index=footage.index, cache_bytes=0) as reader:
                    for number in missing:
                        try:
                            image = to_image(reader.bgra(number, _BOUNDS, partial(self._wait_for_turn, job)))
                        except FileError:
                            image = None  # the video pane says why when the playhead gets there
                        job.post(partial(self._store, (file, number), image))
                        if job.cancelled():
                            return

            self._worker.submit(decode, lambda _: None, after=STEP_SECONDS)
        return [self._images.get((file, number)) for number in numbers]

    def close(self) -> None:
        self._worker.close()

    def _wait_for_turn(self, job: Job) -> bool:
        """Waits while decoding must pause. Returns whether the job was cancelled."""
        while self._must_wait() and not job.cancelled():
            time.sleep(0.05)
        return job.cancelled()

    def _store(self, key: tuple[object, int], image: QImage | None) -> None:
        self._images[key] = image
        if len(self._images) > _MOST_IMAGES:
            self._images.popitem(last=False)
        self.arrived.emit()


class FilmstripLane(Lane):
    """Fills the lane with pictures side by side, each from the stretch of time that it covers."""

    title = "Video"
    height = 28
    stretch = 2
    stays_when_folded = True

    def __init__(self, footage: Footage, duration: float, thumbnails: Thumbnails) -> None:
        self._start, self._end = max(footage.offset, 0.0), min(footage.end, duration)
        self._footage = footage
        self._thumbnails = thumbnails
        first, last = (format_time(seconds - footage.offset) for seconds in (self._start, self._end))
        self.about = f"{footage.path.name}, from {first} to {last}"
        if footage.offset < 0:
            self.title = f"Video from {first}"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        width, height = self._footage.index.orientation.size
        slot = max(box.height() * width / height, box.height()) / axis.scale  # seconds
        first, last = max(axis.start, self._start) - self._start, min(axis.end, self._end) - self._start
        starts = [self._start + n * slot for n in range(math.floor(first / slot), math.ceil(last / slot - 1e-9))]
        shown = QRectF(box.topLeft(), QPointF(axis.x(self._end), box.bottom()))
        painter.setClipRect(shown, Qt.ClipOperation.IntersectClip)
        images = self._thumbnails.get(self._footage, [self._frame_for(start, start + slot) for start in starts])
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for start, image in zip(starts, images, strict=True):
            cell = QRectF(axis.x(start), box.top(), slot * axis.scale - 1, box.height())
            painter.fillRect(cell, theme.colour("raised"))
            if image is not None:
                rows = min(image.height(), image.width() * cell.height() / cell.width())
                painter.drawImage(cell, image, QRectF(0, (image.height() - rows) / 2, image.width(), rows))

    def _frame_for(self, start: float, end: float) -> int:
        """Returns the slot's middle frame, or a key frame within it, which is far quicker to reach."""
        footage, end = self._footage, min(end, self._end)
        middle = footage.frame_at((start + end) / 2)
        keys = footage.index.first_served
        key = int(keys[np.abs(keys - middle).argmin()])
        return key if start <= footage.time_of(key) < end else middle
