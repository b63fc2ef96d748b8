"""Encodes a stretch of one view as an MP4 that browsers play. Every frame keeps its own time.

Longer stretches get smaller pictures, so that no video takes much more than the bytes that it is allowed.
"""

import io
from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from cuelens.core.errors import FileError
from cuelens.core.export.cut_media import SecondsWritten, StreamWriter, interleave
from cuelens.core.media import VideoReader, audio
from cuelens.core.media.orientation import Picture
from cuelens.core.review.changes import Span

from .sources import BLANK, PageSound, PageView, in_gaps

# The file starts this much before its stretch, so that the first frame lasts long enough for a browser to seek to it.
LEAD = 0.02
_TICK = Fraction(1, 90_000)
USUAL_BYTES = 30e6  # of picture in one file, which only a stretch of several minutes reaches
_LEAST_RATE = 100e3
_SIZES = ((1500e3, (960, 720)), (500e3, (640, 480)), (0.0, (426, 320)))  # from so many bits a second
_BT709 = 1


class EncodedVideo(NamedTuple):
    """An MP4, with what went wrong in reading its source."""

    data: bytes
    problems: list[str]


def encode(
    view: PageView | None, sound: PageSound | None, span: Span, most_bytes: float, reached: SecondsWritten
) -> EncodedVideo:
    """Returns a span of a view's picture, of a sound, or of both, as an MP4."""
    file, problems = io.BytesIO(), list[str]()
    with av.open(file, "w", format="mp4") as container:
        writers = [_picture_writer(container, view, span, most_bytes, problems)] if view else []
        if sound:
            writers.append(_sound_writer(container, sound, span[0] - LEAD, span[1]))
        interleave(writers, reached)
    return EncodedVideo(file.getvalue(), problems)


def _picture_writer(
    container: OutputContainer, view: PageView, span: Span, most_bytes: float, problems: list[str]
) -> StreamWriter:
    start, end = span[0] - LEAD, span[1]
    bit_rate = int(min(max(8 * most_bytes / (end - start), _LEAST_RATE), _SIZES[0][0]))
    bounds = next(size for rate, size in _SIZES if bit_rate >= rate)
    width, height = (max(2, side // 2 * 2) for side in view.index.orientation.fitted(bounds))
    frames = view.frames(span)
    # Without B-frames, packets come in the order they are shown, and so each can be given its exact length.
    options = {
        "crf": "26",
        "preset": "veryfast",
        "bf": "0",
        "g": "60",
        "maxrate": f"{bit_rate}",
        "bufsize": f"{2 * bit_rate}",
    }
    stream = container.add_stream("libx264", rate=max(1, round(len(frames) / (end - start))), options=options)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = width, height, "yuv420p"
    context.thread_type = "FRAME"
    context.time_base = stream.time_base = _TICK
    context.colorspace = context.color_primaries = context.color_trc = _BT709
    yield 0.0

    stamps = [0, *(round((time - start) / _TICK) for time, _ in frames[1:]), round((end - start) / _TICK)]
    lengths = {stamp: after - stamp for stamp, after in pairwise(stamps) if after > stamp}
    reformatter = VideoReformatter()

    def write(frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = lengths[packet.pts or 0]
            container.mux(packet)

    with closing(_pictures(view, [number for _, number in frames], bounds, problems)) as pictures:
        for (stamp, after), picture in zip(pairwise(stamps), pictures, strict=True):
            if after > stamp:
                frame = av.VideoFrame.from_numpy_buffer(picture)
                frame = reformatter.reformat(
                    frame, width, height, "yuv420p", dst_colorspace=Colorspace.ITU709, threads=1
                )
                frame.pts, frame.time_base = stamp, _TICK
                write(frame)
                yield float(after * _TICK)
    write(None)


def _pictures(
    view: PageView, numbers: list[int], bounds: tuple[int, int], problems: list[str]
) -> Generator[Picture, None, None]:
    """Yields these frames, black where there is none. After damage, all are black until the next key frame."""
    width, height = view.index.orientation.fitted(bounds)
    key_frames, readable_from = view.index.first_served, 0
    with VideoReader(view.path, index=view.index, cache_bytes=0) as reader:
        for number in numbers:
            picture = None
            if number != BLANK and number >= readable_from:
                try:
                    picture = reader.frame(number, bounds)
                except FileError as error:
                    problems[:] = problems or [error.brief]
                    readable_from = int(key_frames[key_frames > number].min(initial=len(reader)))
            yield np.zeros((height, width, 3), np.uint8) if picture is None else picture


def _sound_writer(container: OutputContainer, sound: PageSound, start: float, end: float) -> StreamWriter:
    stream = container.add_stream("aac", rate=audio.RATE, layout="stereo", options={"aac_coder": "fast"})
    stream.codec_context.bit_rate = 96_000 if end - start < 600 else 48_000
    yield 0.0
    written, wanted = 0, round((end - start) * audio.RATE)
    with closing(audio.stream_samples(sound.path, sound.start + start + LEAD)) as recorded:
        # What is heard just before the stretch is no part of it.
        blocks = chain([np.zeros((round(LEAD * audio.RATE), 2), np.int16)], recorded)
        while written < wanted:
            block = next(blocks)[: wanted - written].copy()
            block[in_gaps(start + (written + np.arange(len(block))) / audio.RATE, sound.gaps)] = 0
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="s16", layout="stereo")
            frame.rate, frame.pts, frame.time_base = audio.RATE, written, Fraction(1, audio.RATE)
            container.mux(stream.encode(frame))
            written += len(block)
            yield written / audio.RATE
    container.mux(stream.encode(None))
