"""Gives random access to a video's frames. A reader returns exactly the frame that was asked for, or raises."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from cuelens.core.errors import Cancelled, FileError, never_cancelled

from .container import open_container, picture_stream
from .frame_folders import is_folder
from .index import FrameIndex, PacketInfo, build_index, decode_packets, packets_of
from .lazy_av import av
from .orientation import Picture

if TYPE_CHECKING:
    from av.video.stream import VideoStream

_THUMBNAIL_THREADS = 8  # a frame that is skipped still holds a thread, so one for each core would leave cores idle
_EARLIER_TRIES = 2
# Before the frame that is asked for, this many are decoded in full and kept, so that a step back needs no seek.
_LEAD_UP = 4
_LARGE_SIDE, _SAMPLES_ACROSS = 640, 4  # from this many pixels, a thumbnail's pixel is the mean of 4 by 4 samples
_STEP_BACK = 30  # a frame that is at most this far before the last one is likely to be followed by earlier ones


class DamagedFrame(FileError):
    """One frame cannot be decoded. The video's other frames may be fine."""


class VideoReader:
    """Reads frames by number or by time, where time 0 is the file's first picture. Use one reader per thread.

    The path may be a folder of numbered pictures, and `rate` then overrules its frames per second.
    It keeps its decoder's place and a cache of recent frames, so stepping either way seldom needs a seek.
    """

    def __init__(
        self,
        path: Path | str,
        *,
        index: FrameIndex | None = None,
        rate: float | None = None,
        cache_bytes: int = 192 << 20,
    ) -> None:
        self.path = Path(path).absolute()
        self.index = index or build_index(self.path, rate=rate)
        width, height = self.size
        self.cache_bytes = cache_bytes
        self._frame_bytes = width * height * 3 // 2
        self._last_requested, self._going_back = -1, False
        self._cache_from = 0  # frames before this one are decoded only to reach it, and are not cached
        self._last_skippable = -1  # the last frame that the decoder was allowed to leave out
        self._only_wanted: frozenset[int] | None = None  # while `thumbnails` runs, the frames that it yields
        self._last_uncached: tuple[int, av.VideoFrame] | None = None  # the last frame decoded, if not cached
        self._open_files = ExitStack()
        self._cache: OrderedDict[int, av.VideoFrame] = OrderedDict()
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
        self._frames = self._last_uncached = None
        self._cache.clear()
        self._open_files.close()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of an upright frame."""
        return self.index.orientation.size

    @property
    def duration(self) -> float:
        return self.index.duration

    def time_of(self, number: int) -> float:
        return float(self.index.times[self._checked_number(number)])

    def index_at(self, seconds: float) -> int:
        """Returns the number of the frame on screen at a time: the first before the start, the last after the end."""
        return self.index.frame_at(seconds)

    def frame(
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never_cancelled
    ) -> Picture:
        """Returns a frame as an upright RGB array, shrunk to fit the width and height in `bounds` if it is given."""
        return self.index.orientation.picture(self._get_frame(number, cancelled), bounds, self._reformatter)

    def bgra(
        self, number: int, bounds: tuple[int, int] | None = None, cancelled: Callable[[], bool] = never_cancelled
    ) -> Picture:
        """Returns a frame as `frame` does, but as BGRA for the screen. Shrinking into that takes under half as long."""
        return self.index.orientation.picture(self._get_frame(number, cancelled), bounds, self._reformatter, "bgra")

    def thumbnails(self, numbers: Sequence[int], size: tuple[int, int]) -> Iterator[Picture]:
        """Yields these frames, whose numbers must rise, as RGB arrays of this width and height. They are not turned.

        The decoder leaves out what it can of the frames between them, and of the fine detail of a large video. So
        call it on a new reader, which it closes.
        """
        self._only_wanted = frozenset(numbers)
        sampled_size = _SAMPLES_ACROSS * size[0], _SAMPLES_ACROSS * size[1]
        is_large = min(self.size) >= _LARGE_SIDE and max(sampled_size) < min(self.size)
        if is_large:
            self._stream.codec_context.thread_count = _THUMBNAIL_THREADS
            self._stream.codec_context.options = {"skip_loop_filter": "all"}
        sampler = av.video.reformatter.VideoReformatter()
        try:
            for number in numbers:
                frame = self._get_frame(number, never_cancelled)
                if is_large:  # averaging a few samples for each pixel takes half as long as averaging them all
                    frame = sampler.reformat(frame, *sampled_size, interpolation="FAST_BILINEAR", threads=1)
                small = self._reformatter.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
                yield np.array(small.to_ndarray(), np.uint8)
        finally:
            self.close()

    def load(self, number: int, cancelled: Callable[[], bool] = never_cancelled) -> None:
        """Decodes a frame into the cache, ahead of when it is needed."""
        self._get_frame(number, cancelled)

    def has(self, number: int) -> bool:
        """Returns whether a frame is in the cache."""
        return number in self._cache

    def nearest_cheap_frame(self, number: int) -> int:
        """Returns the frame nearest to `number` that takes almost no time: a cached frame or a key frame."""
        keys = self.index.first_served
        start = self._key_packet_for(number)
        ready = [*self._cache, *(self._last_uncached[:1] if self._last_uncached else ())]
        if not self._can_decode_on_to(start, number):  # else a key frame would throw away the work that has been done
            ready += keys[start : start + 2].tolist()
        return min(ready, key=lambda other: abs(other - number), default=number)

    @property
    def _cache_capacity(self) -> int:
        return max(2, min(300, self.cache_bytes // self._frame_bytes))

    def _get_frame(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        number = self._checked_number(number)
        if self._last_uncached and self._last_uncached[0] == number:
            return self._last_uncached[1]
        if number != self._last_requested:
            self._going_back, self._last_requested = number < self._last_requested <= number + _STEP_BACK, number
        return self._cache.get(number) or self._decode(number, cancelled)

    def _checked_number(self, number: int) -> int:
        number = operator.index(number)
        if not -len(self) <= number < len(self):
            raise IndexError(f"{self.path.name} has frames 0 to {len(self) - 1}, not {number}.")
        return number % len(self)

    def _open(self, first_frame: int = 0) -> None:
        self._frames = None
        self._open_files.close()
        self._container = self._open_files.enter_context(open_container(self.path, first_frame))
        self._stream = picture_stream(self._container, self.path)
        self._stream.codec_context.thread_type = "AUTO"
        self._last_decoded = -1  # the last frame that the decoder gave

    def _key_packet_for(self, number: int) -> int:
        return int(np.searchsorted(self.index.first_served, number, "right")) - 1

    def _can_decode_on_to(self, start: int, number: int) -> bool:
        """Returns whether decoding on from here reaches the frame no later than a seek to key packet `start` would."""
        if self._frames is None or number <= self._last_skippable:
            return False
        return bool(self.index.first_served[start] - 1 <= self._last_decoded < number)

    def _decode(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame:
        start = self._key_packet_for(number)
        self._cache_from = number - min(
            self._cache_capacity - 1, self._cache_capacity if self._going_back else _LEAD_UP
        )
        if self._can_decode_on_to(start, number) and (frame := self._advance(number, cancelled)):
            return frame
        # The later tries leave nothing out: a decoder that learns of B-frames late drops one. And some key packets
        # need the ones before them after all, such as H.264's recovery points.
        for earlier in (start, *range(start, max(start - _EARLIER_TRIES, 0) - 1, -1)):
            self._restart(earlier)
            if frame := self._advance(number, cancelled):
                return frame
            self._cache_from = 0
        raise DamagedFrame(self.path, f"frame {number} cannot be decoded: the file is damaged there.")

    def _advance(self, number: int, cancelled: Callable[[], bool]) -> av.VideoFrame | None:
        """Decodes on until a frame comes out. Returns None if the decoder passes it or the video ends first."""
        frame_of = self.index.frame_of
        for frame in self._frames or ():
            decoded_number = -1 if frame.pts is None else int(frame_of[frame.pts])
            if decoded_number >= self._trusted_from:
                self._last_decoded = decoded_number
                self._remember(decoded_number, frame)
                if decoded_number >= number:
                    return frame if decoded_number == number else None
            if cancelled():
                raise Cancelled
        self._frames = None
        return None

    def _remember(self, number: int, frame: av.VideoFrame) -> None:
        if number < self._cache_from or number <= self._last_skippable:
            if not frame.interlaced_frame:  # the decoder may have skipped one of its fields
                self._last_uncached = number, frame
            return
        self._frame_bytes = sum(plane.buffer_size for plane in frame.planes)
        self._cache[number] = frame
        self._cache.move_to_end(number)
        while len(self._cache) > self._cache_capacity:
            self._cache.popitem(last=False)

    def _skip_unreferenced(
        self, packets: Iterator[av.Packet[VideoStream]], first: int
    ) -> Iterator[av.Packet[VideoStream]]:
        """Yields the packets, and lets the decoder skip those that are not wanted and that no other refers to.

        Only H.264 says for certain which those are. In HEVC, a picture of a higher layer may refer to one.
        """
        context = self._stream.codec_context
        for number, packet in zip(self.index.frame_of[first:], packets, strict=False):
            if context.codec.canonical_name == "h264":
                may_skip = 0 <= number < self._cache_from
                # `_cache_from` is 0 on a second try, which leaves nothing out.
                is_between = self._only_wanted is not None and self._cache_from > 0 and number not in self._only_wanted
                context.skip_frame = "NONREF" if may_skip or is_between else "DEFAULT"
                if may_skip:
                    self._last_skippable = max(self._last_skippable, int(number))
            yield packet

    def _restart(self, start: int) -> None:
        """Restarts the decoder at the key packet that has this place in the index."""
        number, info = self.index.starts[start]
        packets = self._seek(start, info)
        if packets is None:
            first = number if is_folder(self.path) else 0
            try:
                self._open(first)
            except FileError as error:
                raise DamagedFrame(self.path, error.cause) if first else error from None
            packets = islice(packets_of(self._container, self._stream), number - first, None)
        self._stream.codec_context.flush_buffers()
        self._frames = decode_packets(self._stream, self._skip_unreferenced(packets, number), number)
        # Pictures that follow a key packet but are shown before it refer to packets that were skipped.
        self._trusted_from = int(self.index.first_served[start])
        self._last_decoded, self._last_skippable = self._trusted_from - 1, -1

    def _seek(self, start: int, wanted: PacketInfo) -> Iterator[av.Packet[VideoStream]] | None:
        """Returns the packets from `wanted` on, or None if no seek finds it. Seeks may land anywhere, so it checks."""
        if wanted.position is None:
            return None
        for _, info in reversed(self.index.starts[max(start - 1, 0) : start + 1]):
            for stamp in dict.fromkeys(stamp for stamp in (info.pts, info.dts) if stamp is not None):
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
