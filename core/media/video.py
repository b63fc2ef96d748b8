"""Random access to a video's frames. It returns the frame asked for, or fails."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from cuelens.core.errors import Cancelled, FileError, never_cancelled

from .container import open_container, picture_stream
from .index import FrameIndex, PacketInfo, build_index, decode_packets, packets_of
from .lazy_av import av
from .orientation import Picture

if TYPE_CHECKING:
    from av.video.stream import VideoStream

_EARLIER_TRIES = 2
# Before the frame that is asked for, this many are decoded in full and kept, so that a step back needs no seek.
_LEAD_UP = 4
_STEP_BACK = 30  # a frame that is at most this far before the last one is likely to be followed by earlier ones


class VideoReader:
    """Frames by number or by time. Time 0 is the file's first picture. Use one reader per thread."""

    def __init__(self, path: Path | str, *, index: FrameIndex | None = None, cache_bytes: int = 192 << 20) -> None:
        self.path = Path(path).absolute()
        self.index = index or build_index(self.path)
        width, height = self.size
        self.cache_bytes = cache_bytes
        self._frame_bytes = width * height * 3 // 2
        self._asked, self._going_back = -1, False
        self._kept_from = 0  # the frames before it are only passed
        self._skimmed = -1  # the last frame that the decoder was allowed to leave out
        self._passed: tuple[int, av.VideoFrame] | None = None  # the last one decoded, if it was not worth keeping
        self._opened = ExitStack()
        self._recent: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._frames: Iterator[av.VideoFrame] | None = None
        self._open()

    def __len__(self) -> int:
        return len(self.index.times)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._frames = self._passed = None
        self._recent.clear()
        self._opened.close()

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
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never_cancelled
    ) -> Picture:
        """An upright RGB array, shrunk to fit a width and height if `bounds` gives them."""
        return self.index.orientation.picture(self._decoded(number, cancelled), bounds, self._reformatter)

    def bgra(
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never_cancelled
    ) -> Picture:
        """As `frame`, in the order of a screen's bytes. Shrinking into this takes less than half as long."""
        return self.index.orientation.picture(self._decoded(number, cancelled), bounds, self._reformatter, "bgra")

    def load(self, number: int, cancelled: Callable[[], bool] = never_cancelled) -> None:
        """Decodes a frame that will be asked for."""
        self._decoded(number, cancelled)

    def has(self, number: int) -> bool:
        """Whether that frame is decoded already."""
        return number in self._recent

    def nearest_cheap_frame(self, number: int) -> int:
        """The nearest frame that takes next to no time: one that is decoded already, or a key frame."""
        keys = self.index.first_served
        start = self._start_for(number)
        ready = [*self._recent, *(self._passed[:1] if self._passed else ())]
        if not self._is_on_the_way(start, number):  # else a key frame would throw away the work that has been done
            ready += keys[start : start + 2].tolist()
        return min(ready, key=lambda other: abs(other - number), default=number)

    @property
    def _room(self) -> int:
        return max(2, min(300, self.cache_bytes // self._frame_bytes))

    def _decoded(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        number = self._checked(number)
        if self._passed and self._passed[0] == number:
            return self._passed[1]
        if number != self._asked:
            self._going_back, self._asked = number < self._asked <= number + _STEP_BACK, number
        return self._recent.get(number) or self._decode(number, cancelled)

    def _checked(self, number: int) -> int:
        number = operator.index(number)
        if not -len(self) <= number < len(self):
            raise IndexError(f"{self.path.name} has frames 0 to {len(self) - 1}, not {number}.")
        return number % len(self)

    def _open(self) -> None:
        self._opened.close()
        self._container = self._opened.enter_context(open_container(self.path))
        self._stream = picture_stream(self._container, self.path)
        self._stream.codec_context.thread_type = "AUTO"
        self._frames = None
        self._reached = -1  # the last frame that the decoder gave

    def _start_for(self, number: int) -> int:
        return int(np.searchsorted(self.index.first_served, number, "right")) - 1

    def _is_on_the_way(self, start: int, number: int) -> bool:
        if self._frames is None or number <= self._skimmed:
            return False
        return bool(self.index.first_served[start] - 1 <= self._reached < number)

    def _decode(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        start = self._start_for(number)
        self._kept_from = number - min(self._room - 1, self._room if self._going_back else _LEAD_UP)
        if self._is_on_the_way(start, number) and (frame := self._advance(number, cancelled)):
            return frame
        # The later tries leave nothing out: a decoder that learns of B-frames late drops one. And some key packets
        # need the ones before them after all, such as H.264's recovery points.
        for earlier in (start, *range(start, max(start - _EARLIER_TRIES, 0) - 1, -1)):
            self._restart(earlier)
            if frame := self._advance(number, cancelled):
                return frame
            self._kept_from = 0
        raise FileError(self.path, f"frame {number} cannot be decoded: the file is damaged there.")

    def _advance(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame | None:
        frame_of = self.index.frame_of
        for frame in self._frames or ():
            found = -1 if frame.pts is None else int(frame_of[frame.pts])
            if found >= self._trusted_from:
                self._reached = found
                self._keep(found, frame)
                if found >= number:
                    return frame if found == number else None
            if cancelled():
                raise Cancelled
        self._frames = None
        return None

    def _keep(self, number: int, frame: av.VideoFrame) -> None:
        if number < self._kept_from or number <= self._skimmed:
            if not frame.interlaced_frame:  # skimming may have left out one of its fields
                self._passed = number, frame
            return
        self._frame_bytes = sum(plane.buffer_size for plane in frame.planes)
        self._recent[number] = frame
        self._recent.move_to_end(number)
        while len(self._recent) > self._room:
            self._recent.popitem(last=False)

    def _skimming(self, packets: Iterator[av.Packet[VideoStream]], first: int) -> Iterator[av.Packet[VideoStream]]:
        """Tells the decoder to leave out the pictures that are only passed, and that no other leans on.

        Only H.264 says for certain which those are. In HEVC, a picture of a higher layer may lean on one.
        """
        context = self._stream.codec_context
        for number, packet in zip(self.index.frame_of[first:], packets, strict=False):
            if context.codec.canonical_name == "h264":
                is_passed = 0 <= number < self._kept_from
                context.skip_frame = "NONREF" if is_passed else "DEFAULT"
                if is_passed:
                    self._skimmed = max(self._skimmed, int(number))
            yield packet

    def _restart(self, start: int) -> None:
        """Sets the decoder at one of the key packets."""
        number, entry = self.index.starts[start]
        packets = self._seek(start, entry)
        if packets is None:
            self._open()
            packets = islice(packets_of(self._container, self._stream), number, None)
        self._stream.codec_context.flush_buffers()
        self._frames = decode_packets(self._stream, self._skimming(packets, number), number)
        # Pictures that follow a key packet but are shown before it lean on packets that were skipped.
        self._trusted_from = int(self.index.first_served[start])
        self._reached, self._skimmed = self._trusted_from - 1, -1

    def _seek(self, start: int, wanted: PacketInfo) -> Iterator[av.Packet[VideoStream]] | None:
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
