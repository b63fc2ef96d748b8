"""Random access to a video's frames. It returns the frame asked for, or fails."""

from __future__ import annotations  # av.Packet is generic to the type checker only

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from ..errors import Cancelled, FileError, never
from .container import open_container, picture_stream
from .index import Entry, FrameIndex, build_index, decoded, packets_of
from .orientation import Picture

_EARLIER_TRIES = 2


class VideoReader:
    """Frames by number or by time. Time 0 is the file's first picture. Use one reader per thread."""

    def __init__(self, path: Path | str, *, index: FrameIndex | None = None, cache_bytes: int = 64 << 20) -> None:
        self.path = Path(path).absolute()
        self.index = index or build_index(self.path)
        width, height = self.size
        self._room = max(2, min(300, cache_bytes // (width * height * 2)))
        self._recent: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._reformatter = VideoReformatter()
        self._frames: Iterator[av.VideoFrame] | None = None
        self._open()

    def __len__(self) -> int:
        return len(self.index.times)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._frames = None
        self._recent.clear()
        self._container.close()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of an upright frame."""
        return self.index.orientation.size

    @property
    def duration(self) -> float:
        return self.index.duration

    def time_of(self, number: int) -> float:
        return float(self.index.times[self._checked(number)])

    def index_at(self, seconds: float) -> int:
        """The frame on screen at a time: the first before the start, the last after the end."""
        return self.index.frame_at(seconds)

    def frame(
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never
    ) -> Picture:
        """An upright RGB array, shrunk to fit a width and height if `bounds` gives them."""
        return self.index.orientation.picture(self._decoded(number, cancelled), bounds, self._reformatter)

    def bgra(
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never
    ) -> Picture:
        """As `frame`, in the order of a screen's bytes. Shrinking into this takes less than half as long."""
        return self.index.orientation.picture(self._decoded(number, cancelled), bounds, self._reformatter, "bgra")

    def _decoded(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        number = self._checked(number)
        return self._recent.get(number) or self._decode(number, cancelled)

    def _checked(self, number: int) -> int:
        number = operator.index(number)
        if not -len(self) <= number < len(self):
            raise IndexError(f"{self.path.name} has frames 0 to {len(self) - 1}, not {number}.")
        return number % len(self)

    def _open(self) -> None:
        self._container = open_container(self.path)
        self._stream = picture_stream(self._container, self.path)
        self._stream.thread_type = "AUTO"
        self._frames = None
        self._reached = -1  # the last frame that the decoder gave

    def _decode(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        start = int(np.searchsorted(self.index.first_served, number, "right")) - 1
        on_the_way = self._frames is not None and self.index.first_served[start] - 1 <= self._reached < number
        if on_the_way and (frame := self._advance(number, cancelled)):
            return frame
        # Some key packets need the ones before them after all, such as H.264's recovery points.
        for earlier in range(start, max(start - _EARLIER_TRIES, 0) - 1, -1):
            self._restart(earlier)
            if frame := self._advance(number, cancelled):
                return frame
        raise FileError(self.path, f"frame {number} cannot be decoded: the file is damaged there.")

    def _advance(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame | None:
        frame_of = self.index.frame_of
        for frame in self._frames or ():
            found = -1 if frame.pts is None else int(frame_of[frame.pts])
            if found >= self._trusted_from:
                self._reached = found
                self._recent[found] = frame
                self._recent.move_to_end(found)
                if len(self._recent) > self._room:
                    self._recent.popitem(last=False)
                if found >= number:
                    return frame if found == number else None
            if cancelled():
                raise Cancelled
        self._frames = None
        return None

    def _restart(self, start: int) -> None:
        """Sets the decoder at one of the key packets."""
        number, entry = self.index.starts[start]
        packets = self._seek(start, entry)
        if packets is None:
            self._container.close()
            self._open()
            packets = islice(packets_of(self._container, self._stream), number, None)
        self._stream.codec_context.flush_buffers()
        self._frames = decoded(self._stream, islice(packets, len(self.index.frame_of) - number), number)
        # Pictures that follow a key packet but are shown before it lean on packets that were skipped.
        self._trusted_from = int(self.index.first_served[start])
        self._reached = self._trusted_from - 1

    def _seek(self, start: int, wanted: Entry) -> Iterator[av.Packet[VideoStream]] | None:
        """The packets from `wanted` on. A seek may land anywhere, so the packet is looked for, not assumed."""
        if wanted.position is None:
            return None
        for _, entry in reversed(self.index.starts[max(start - 1, 0) : start + 1]):
            for stamp in dict.fromkeys(stamp for stamp in (entry.pts, entry.dts) if stamp is not None):
                try:
                    self._container.seek(stamp, stream=self._stream)
                except av.FFmpegError:
                    return None
                packets = packets_of(self._container, self._stream)
                for packet in packets:
                    if packet.pos == wanted.position and packet.is_keyframe:
                        return chain([packet], packets)
                    if packet.pos is not None and packet.pos > wanted.position:
                        break
        return None
