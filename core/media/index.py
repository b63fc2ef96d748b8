"""Builds the index of a video's frames, which is what makes seeking exact.

A video file stores packets, often in another order than their pictures are shown, and decoding can start only at a key
packet. The index says when each frame is shown, which packet it comes from, and where decoding must start to reach it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled, FileError, never_cancelled

from . import frame_folders
from .container import open_container, picture_stream
from .lazy_av import av
from .orientation import Orientation

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

# In these, one packet is one picture and its timestamp says when it is shown. Others are decoded once to find out.
_RELIABLE_TIMESTAMP_CODECS = frozenset({"h264", "hevc", "vp9", "av1", "mjpeg", "prores", "ffv1"})
_CHECKED_FRAMES = 3


class PacketInfo(NamedTuple):
    """What is known of one video packet without decoding it."""

    pts: int | None
    dts: int | None
    position: int | None
    duration: int
    is_key: bool
    is_shown: bool  # false for the lead-in of a file that was cut without re-encoding


@dataclass(frozen=True)
class FrameIndex:
    """The frames of one video, numbered in the order in which they are shown. `build_index` makes it, and it never
    changes.
    """

    times: NDArray[np.float64]  # seconds from the first picture
    duration: float
    origin: float  # the first picture's time on the file's own clock, which its sound shares
    frame_of: NDArray[np.int64]  # per packet, the frame that it becomes, or -1
    starts: list[tuple[int, PacketInfo]]  # the key packets, with their numbers
    first_served: NDArray[np.int64]  # per key packet, the first frame that decoding from it gives
    orientation: Orientation
    warning: str | None
    guessed_rate: float | None = None  # frames per second, of a folder of frames whose rate nothing states
    folder_rate: float | None = None  # of any folder of frames: its stated or guessed rate, whatever a reviewer set

    @property
    def frame_count(self) -> int:
        return len(self.times)

    def frame_at(self, seconds: float) -> int:
        """Returns the number of the frame on screen at a time, counted from the first picture."""
        return frame_on_screen(self.times, seconds)


def frame_on_screen(times: NDArray[np.float64], seconds: float) -> int:
    """Returns the position of the last of these rising times that is not after `seconds`, or else 0."""
    # The microsecond forgives a time that was rounded on its way here.
    return max(0, int(times.searchsorted(seconds + 1e-6, "right")) - 1)


def decode_packets(
    stream: VideoStream, packets: Iterator[av.Packet[VideoStream]], number: int
) -> Iterator[av.VideoFrame]:
    """Decodes packets that are numbered from `number` up, and sets each frame's `pts` to its packet's number.

    That identifies a frame even where the file's timestamps are missing, repeated or out of order.
    """
    for packet in packets:
        packet.pts, packet.dts = number, None
        number += 1
        try:
            yield from stream.codec_context.decode(packet)
        except av.FFmpegError:
            continue  # a damaged packet costs its own frame; the reader reports it when that is asked for
    try:
        yield from stream.codec_context.decode(None)
    except av.FFmpegError:
        return


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet[VideoStream]]:
    """Yields a stream's packets from the current position, up to the end of the file or to where it is damaged."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:
        return


def build_index(path: Path, cancelled: Callable[[], bool] = never_cancelled, rate: float | None = None) -> FrameIndex:
    """Reads a video through and returns its index. Raises FileError if no picture can be decoded.

    The order of the frames comes from the timestamps where those can be trusted. Otherwise the whole video is decoded
    to find it. `rate` overrules that of a folder of frames, and does nothing to a video.
    """
    if frame_folders.is_folder(path):
        return _index_of_folder(path, rate)
    with open_container(path) as container:
        stream = picture_stream(container, path)
        packets_info, cut_off = _scan_packets(container, stream, path, cancelled)
        time_base = float(stream.time_base or 0)
        frame_period = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        trust_timestamps = (
            stream.codec_context.codec.canonical_name in _RELIABLE_TIMESTAMP_CODECS and container.format.name != "avi"
        )
    keys = [number for number, info in enumerate(packets_info) if info.is_key] or [0]

    with open_container(path) as container:
        stream = picture_stream(container, path)
        stream.codec_context.thread_type = "SLICE"
        frames = decode_packets(stream, islice(packets_of(container, stream), keys[0], len(packets_info)), keys[0])
        first = next(frames, None)
        if first is None:
            cause = "it is cut off before its first picture" if cut_off else "the file is damaged"
            raise FileError(path, f"no picture can be decoded: {cause}.")
        orientation = Orientation.of(first, stream)
        first_decoded = [frame.pts or 0 for frame in (first, *islice(frames, _CHECKED_FRAMES - 1))]
        order = _order_by_timestamp(packets_info, first_decoded) if trust_timestamps else None
        if order is None:
            order = first_decoded
            for frame in frames:
                if cancelled():
                    raise Cancelled
                order.append(frame.pts or 0)
            order = list(dict.fromkeys(order))

    if cut_off and (last := packets_info[-1].dts) is not None:
        # A picture shown later than this may belong after one that was lost, and its number is unknown.
        order = [number for number in order if (packets_info[number].pts or 0) <= last] or order[:1]
    times = _frame_times([packets_info[number] for number in order], time_base, frame_period)
    gap = float(times[-1] - times[-2]) if len(times) > 1 else frame_period
    duration = float(times[-1] - times[0]) + (packets_info[order[-1]].duration * time_base or gap)
    frame_of = np.full(len(packets_info), -1, np.int64)
    frame_of[order] = np.arange(len(order))
    # A key packet that is not shown is either the lead-in of a cut, which serves frame 0, or of no use.
    first_shown = min(order)
    keys = [key for key in keys if frame_of[key] >= 0 or key <= first_shown]
    first_served = np.maximum(frame_of[keys], 0)
    first_served[0] = 0
    return FrameIndex(
        times=np.round(times - times[0], 9),
        duration=duration,
        origin=float(times[0]),
        frame_of=frame_of,
        starts=[(key, packets_info[key]) for key in keys],
        first_served=np.maximum.accumulate(first_served),
        orientation=orientation,
        warning=f"the file is cut off; only its first {duration:.1f} s can be played." if cut_off else None,
    )


def _index_of_folder(folder: Path, given_rate: float | None) -> FrameIndex:
    """Returns the index of a folder of frames, in which each picture is a key packet. Only the first is read."""
    with open_container(folder) as container:
        stream = picture_stream(container, folder)
        first = next(decode_packets(stream, islice(packets_of(container, stream), 1), 0), None)
        if first is None:
            raise FileError(folder, "its first frame is damaged.")
        orientation = Orientation.of(first, stream)
    numbers = np.arange(len(frame_folders.frame_names(folder)), dtype=np.int64)
    own_rate, packet = frame_folders.frame_rate(folder, len(numbers)), PacketInfo(None, None, None, 0, True, True)
    rate = given_rate or own_rate
    starts = [(number, packet) for number in range(len(numbers))]
    guessed = None if given_rate or frame_folders.stated_rate(folder) else rate
    return FrameIndex(
        np.round(numbers / rate, 9),
        len(numbers) / rate,
        0.0,
        numbers,
        starts,
        numbers,
        orientation,
        None,
        guessed,
        own_rate,
    )


def _scan_packets(
    container: InputContainer, stream: VideoStream, path: Path, cancelled: Callable[[], bool]
) -> tuple[list[PacketInfo], bool]:
    """Returns the video's packets in the file's order, and whether the file is cut off."""
    size = container.size or 0
    index_entries = stream.index_entries
    cut_off = (
        len(index_entries) > 0
        and index_entries[len(index_entries) - 1].pos + index_entries[len(index_entries) - 1].size > size
    )
    packets_info: list[PacketInfo] = []
    ends: dict[int, int] = {}
    last_is_corrupt = False
    try:
        for packet in container.demux():
            if not packet.size:
                continue
            if cancelled():
                raise Cancelled
            pts, duration, number = packet.pts, packet.duration or 0, packet.stream_index
            if pts is not None:
                ends[number] = max(ends.get(number, 0), pts + duration)
            if number == stream.index:
                last_is_corrupt = packet.is_corrupt
                packets_info.append(
                    PacketInfo(pts, packet.dts, packet.pos, duration, packet.is_keyframe, not packet.is_discard)
                )
    except av.FFmpegError:
        cut_off = True
    if last_is_corrupt:
        packets_info.pop()
    if "matroska" in container.format.name and container.duration:
        end = max((float(ticks * (container.streams[n].time_base or 0)) for n, ticks in ends.items()), default=0)
        cut_off = cut_off or end < container.duration / av.time_base - 0.5
    if not packets_info:
        raise FileError(path, "the video is cut off or damaged: it holds no pictures.")
    return packets_info, cut_off or last_is_corrupt


def _order_by_timestamp(packets_info: list[PacketInfo], first_decoded: list[int]) -> list[int] | None:
    """Returns the packets' numbers in display order, or None if the timestamps disagree with the decoder."""
    stamps = {info.pts: number for number, info in enumerate(packets_info) if info.pts is not None}
    if len(stamps) != len(packets_info):
        return None
    order = [stamps[pts] for pts in sorted(stamps) if packets_info[stamps[pts]].is_shown]
    if first_decoded[0] not in order:
        return None
    order = order[order.index(first_decoded[0]) :]  # earlier ones refer to pictures that were cut away
    return order if order[: len(first_decoded)] == first_decoded else None


def _frame_times(shown: list[PacketInfo], time_base: float, frame_period: float) -> NDArray[np.float64]:
    """Returns each frame's time on the file's clock, rising. Without usable timestamps it uses the frame rate."""
    for stamps in ([info.pts for info in shown], [info.dts for info in shown]):
        known = sorted(stamp for stamp in stamps if stamp is not None)
        if time_base and len(known) == len(shown) and 2 * len(set(known)) > len(known):
            nudge = np.arange(len(known)) * 1e-5
            times = np.array(known, np.float64) * time_base
            return times if len(set(known)) == len(known) else np.maximum.accumulate(times - nudge) + nudge
    start = shown[0].pts or 0
    return start * time_base + np.arange(len(shown)) * frame_period
