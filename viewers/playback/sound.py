"""Plays a file's sound, and tells the player how much of it has been heard, so that the picture can follow."""

import contextlib
import importlib
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QIODevice, QObject

from cuelens.core.errors import Cancelled
from cuelens.core.media import audio
from cuelens.viewers.common.threads import Job, WorkerThread

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioSink

_BYTES_PER_SECOND = audio.RATE * 4
_BUFFER = 0.5  # seconds that the window's thread may stall before the sound does
_FIRST_FILL = 0.12
_QUEUED_BLOCKS = 40
# Qt counts a sample as played when the sound server takes it. PulseAudio plays it about this much later.
_OUTPUT_DELAY = 0.012
_GIVE_UP = 1.5  # seconds without progress


def _load_libraries() -> None:
    with contextlib.suppress(ImportError):
        importlib.import_module("PySide6.QtMultimedia")


class SoundOutput(QObject):
    """Plays sound through Qt's audio sink. A worker thread decodes it, and each call of `heard` feeds the device."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.active = False
        self._volume = 1.0
        self._worker = WorkerThread(self, "sound", reads_files=True)
        self._sink: QAudioSink | None = None
        self._pipe: QIODevice | None = None
        self._blocks: deque[bytes] = deque()
        self._room = threading.Event()

    def prepare(self) -> None:
        """Loads Qt's sound libraries in the background, so that the first Play does not wait for them."""
        if "PySide6.QtMultimedia" not in sys.modules and not self._worker.busy:
            self._worker.submit(lambda _: _load_libraries(), lambda _: self.has_device())

    @staticmethod
    def has_device() -> bool:
        try:
            from PySide6.QtMultimedia import QMediaDevices
        except ImportError:  # the system has no sound library
            return False
        return not QMediaDevices.defaultAudioOutput().isNull()

    def start(self, path: Path, start: float, speed: float) -> None:
        """Starts at a time on the file's own clock. `active` stays false if there is nothing to play on."""
        self.stop()
        if not self.has_device():
            return
        blocks = self._blocks = deque[bytes]()

        def decode(job: Job) -> None:
            for block in audio.stream_samples(path, start, speed):
                blocks.append(block.tobytes())
                while len(blocks) >= _QUEUED_BLOCKS and not job.cancelled():
                    self._room.wait(0.1)
                    self._room.clear()
                if job.cancelled():
                    raise Cancelled

        self.active = True
        self._processed, self._began, self._progressed = 0.0, 0.0, time.monotonic()
        self._worker.submit(decode, lambda _: None, lambda _: self.stop())

    def stop(self) -> None:
        self.active = False
        self._worker.cancel()
        self._room.set()
        if self._sink is not None:
            self._sink.reset()  # stop() would first play what is buffered
            self._sink.deleteLater()
        self._sink = self._pipe = None

    def set_volume(self, volume: float) -> None:
        self._volume = volume**2  # nearer to how loud it seems
        if self._sink is not None:
            self._sink.setVolume(self._volume)

    def heard(self) -> float | None:
        """Feeds the device, and returns the seconds heard since `start`, or None once there is no sound."""
        if not self.active:
            return None
        now = time.monotonic()
        if self._sink is None and sum(map(len, list(self._blocks))) >= _FIRST_FILL * _BYTES_PER_SECOND:
            self._open()
        if self._sink is not None and self._pipe is not None:
            while self._blocks and self._sink.bytesFree() >= len(self._blocks[0]):
                self._pipe.write(self._blocks.popleft())
            if len(self._blocks) < _QUEUED_BLOCKS // 2:
                self._room.set()
            self._follow(self._sink.processedUSecs() / 1e6, now)
        if now - self._progressed > _GIVE_UP or (self._sink is not None and self._pipe is None):
            self.stop()  # the device has gone, and the picture must not wait for it
            return None
        # Between the device's reports the time runs on, but never far past the last of them.
        return max(0.0, min(now - self._began, self._processed + 0.1) - _OUTPUT_DELAY) if self._processed else 0.0

    def close(self) -> None:
        self.stop()
        self._worker.close()

    def _follow(self, processed: float, now: float) -> None:
        """Updates the estimate of when the sound began. The device reports in steps, so its reports are averaged."""
        if processed <= self._processed:
            return
        error = now - processed - self._began
        self._began += error if not self._processed or abs(error) > 0.03 else 0.1 * error
        self._processed, self._progressed = processed, now

    def _open(self) -> None:
        from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices

        shape = QAudioFormat()
        shape.setSampleRate(audio.RATE)
        shape.setChannelCount(2)
        shape.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        self._sink = QAudioSink(QMediaDevices.defaultAudioOutput(), shape, self)
        self._sink.setBufferSize(int(_BUFFER * _BYTES_PER_SECOND))
        self._sink.setVolume(self._volume)
        self._pipe = self._sink.start()
