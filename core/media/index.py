"""The table of a video's frames: when each is shown, and where decoding must start to reach it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled, FileError, never_cancelled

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
    """One packet, in the order of the file."""

    pts: int | None
    dts: int | None
    position: int | None
    duration: int
    is_key: bool
    is_shown: bool  # false for the lead-in of a file that was cut without re-encoding


@dataclass(frozen=True)
class FrameIndex:
    times: NDArray[np.float64]  # seconds from the first picture
    duration: float
    origin: float  # the first picture's time on the file's own clock, which its sound shares
    frame_of: NDArray[np.int64]  # per packet, the frame that it becomes, or -1
    starts: list[tuple[int, PacketInfo]]  # the key packets, with their numbers
    first_served: NDArray[np.int64]  # per key packet, the first frame that decoding from it gives
    orientation: Orientation
    warning: str | None

    def frame_at(self, seconds: float) -> int:
        # The microsecond forgives a time that was rounded on its way here.
        return max(0, int(np.searchsorted(self.times, seconds + 1e-6, "right")) - 1)


def decode_packets(
    stream: VideoStream, packets: Iterator[av.Packet[VideoStream]], number: int
) -> Iterator[av.VideoFrame]:
    """Decodes packets that count up from `number`. Each frame's `pts` is the number of its packet.

    That names a frame whatever the file's timestamps are: missing, repeated or out of order.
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
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:
        return


def build_index(path: Path, cancelled: Callable[[], bool] = never_cancelled) -> FrameIndex:
    with open_container(path) as container:
        stream = picture_stream(container, path)
        entries, cut_off = _scan(container, stream, path, cancelled)
        tick = float(stream.time_base or 0)
        step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        plain = (
            stream.codec_context.codec.canonical_name in _RELIABLE_TIMESTAMP_CODECS and container.format.name != "avi"
        )
    keys = [number for number, entry in enumerate(entries) if entry.is_key] or [0]

    with open_container(path) as container:
        stream = picture_stream(container, path)
        stream.codec_context.thread_type = "SLICE"
        frames = decode_packets(stream, islice(packets_of(container, stream), keys[0], len(entries)), keys[0])
        first = next(frames, None)
        if first is None:
            cause = "it is cut off before its first picture" if cut_off else "the file is damaged"
            raise FileError(path, f"no picture can be decoded: {cause}.")
        orientation = Orientation.of(first, stream)
        head = [frame.pts or 0 for frame in (first, *islice(frames, _CHECKED_FRAMES - 1))]
        order = _order_by_timestamp(entries, head) if plain else None
        if order is None:
            order = head
            for frame in frames:
                if cancelled():
                    raise Cancelled
                order.append(frame.pts or 0)
            order = list(dict.fromkeys(order))

    if cut_off and (last := entries[-1].dts) is not None:
        # A picture shown later than this may belong after one that was lost, and its number is unknown.
        order = [number for number in order if (entries[number].pts or 0) <= last] or order[:1]
    times = _times([entries[number] for number in order], tick, step)
    gap = float(times[-1] - times[-2]) if len(times) > 1 else step
    duration = float(times[-1] - times[0]) + (entries[order[-1]].duration * tick or gap)
    frame_of = np.full(len(entries), -1, np.int64)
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
        starts=[(key, entries[key]) for key in keys],
        first_served=np.maximum.accumulate(first_served),
        orientation=orientation,
        warning=f"the file is cut off; only its first {duration:.1f} s can be played." if cut_off else None,
    )


def _scan(
    container: InputContainer, stream: VideoStream, path: Path, cancelled: Callable[[], bool]
) -> tuple[list[PacketInfo], bool]:
    """The picture's packets, and whether the file ends before it should."""
    size = container.size or 0
    listed = stream.index_entries
    cut_off = len(listed) > 0 and listed[len(listed) - 1].pos + listed[len(listed) - 1].size > size
    entries: list[PacketInfo] = []
    ends: dict[int, int] = {}
    broken = False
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
                broken = packet.is_corrupt
                entries.append(
                    PacketInfo(pts, packet.dts, packet.pos, duration, packet.is_keyframe, not packet.is_discard)
                )
    except av.FFmpegError:
        cut_off = True
    if broken:
        entries.pop()
    if "matroska" in container.format.name and container.duration:
        end = max((float(ticks * (container.streams[n].time_base or 0)) for n, ticks in ends.items()), default=0)
        cut_off = cut_off or end < container.duration / av.time_base - 0.5
    if not entries:
        raise FileError(path, "the video is cut off or damaged: it holds no pictures.")
    return entries, cut_off or broken


def _order_by_timestamp(entries: list[PacketInfo], head: list[int]) -> list[int] | None:
    """Packet numbers in the order they are shown, if the timestamps agree with the first frames decoded."""
    stamps = {entry.pts: number for number, entry in enumerate(entries) if entry.pts is not None}
    if len(stamps) != len(entries):
        return None
    order = [stamps[pts] for pts in sorted(stamps) if entries[stamps[pts]].is_shown]
    if head[0] not in order:
        return None
    order = order[order.index(head[0]) :]  # earlier ones lean on pictures that were cut away
    return order if order[: len(head)] == head else None


def _times(shown: list[PacketInfo], tick: float, step: float) -> NDArray[np.float64]:
    """Rising times on the file's clock. Where it has none, its frame rate stands in."""
    for stamps in ([entry.pts for entry in shown], [entry.dts for entry in shown]):
        known = sorted(stamp for stamp in stamps if stamp is not None)
        if tick and len(known) == len(shown) and 2 * len(set(known)) > len(known):
            nudge = np.arange(len(known)) * 1e-5
            times = np.array(known, np.float64) * tick
            return times if len(set(known)) == len(known) else np.maximum.accumulate(times - nudge) + nudge
    start = shown[0].pts or 0
    return start * tick + np.arange(len(shown)) * step
