"""Reads a file's sound: as a stream of samples for playback, as a waveform, and as one channel for models."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cuelens.core.errors import Cancelled

from .container import open_container
from .lazy_av import av

if TYPE_CHECKING:
    from av.audio.stream import AudioStream
    from av.container import InputContainer

RATE = 48_000
PEAKS_PER_SECOND = 200
_BLOCK = 960
_LEAD_IN = 0.25  # decoders need a few packets after a seek before they sound right
_SLACK = RATE // 50  # timestamps are rounded; a larger jump is a real gap or overlap

Samples = NDArray[np.int16]  # (n, 2)


def has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return sound_stream(container) is not None


def stream_samples(path: Path, start: float, speed: float = 1.0) -> Generator[Samples, None, None]:
    """Yields stereo blocks without end, from `start` on the file's own clock. They are silent where the file is."""
    with open_container(path) as container:
        blocks = _aligned(container, start)
        yield from blocks if speed == 1 else _stretched(blocks, speed)


def waveform(path: Path, start: float, duration: float, cancelled: Callable[[], bool]) -> NDArray[np.float32]:
    """Returns the loudest sample, from 0 to 1, of each slice of the sound. A second has `PEAKS_PER_SECOND` slices."""
    width, wanted = RATE // PEAKS_PER_SECOND, max(1, round(duration * PEAKS_PER_SECOND))
    peaks, count, batch, batch_samples = [], 0, [], 0
    for block in stream_samples(path, start):
        if cancelled():
            raise Cancelled
        batch.append(block)
        batch_samples += len(block)
        if batch_samples >= RATE or count + batch_samples // width >= wanted:
            whole, joined = batch_samples // width, np.concatenate(batch)
            slices = joined[: whole * width].reshape(whole, 2 * width)
            peaks.append(np.maximum(slices.max(axis=1), -slices.min(axis=1).astype(np.int32)) / 32768)
            batch, batch_samples, count = [joined[whole * width :]], batch_samples % width, count + whole
        if count >= wanted:
            break
    return np.concatenate(peaks)[:wanted].astype(np.float32)


def mono(path: Path, start: float, seconds: float, rate: int) -> NDArray[np.int16]:
    """Returns a stretch of the sound as one channel, resampled to `rate`."""
    resampler, wanted = av.AudioResampler("s16", "mono", rate), max(1, round(seconds * rate))
    parts, count = [], 0
    for block in stream_samples(path, start):
        for frame in resampler.resample(_frame(block)):
            parts.append(frame.to_ndarray().ravel())
            count += frame.samples
        if count >= wanted:
            break
    return np.concatenate(parts)[:wanted].astype(np.int16)


def sound_stream(container: InputContainer) -> AudioStream | None:
    """Returns the file's main sound stream, or None if it has none that can be decoded."""
    best = container.streams.best("audio")
    return best if isinstance(best, av.AudioStream) and best.codec_context is not None else None


def sound_extent(container: InputContainer, cancelled: Callable[[], bool]) -> tuple[float, float]:
    """Returns when the sound starts and ends. It counts packets, because an MP3's stated length may be a guess."""
    stream = sound_stream(container)
    if stream is None or not stream.time_base:
        return 0.0, 0.0
    start = end = stream.start_time or 0
    with contextlib.suppress(av.FFmpegError):  # a file that is cut off ends there
        for packet in container.demux(stream):
            if cancelled():
                raise Cancelled
            if packet.size:
                end = (end if packet.pts is None else packet.pts) + (packet.duration or 0)
    return float(start * stream.time_base), float(end * stream.time_base)


def _silence(length: int) -> Iterator[Samples]:
    for done in range(0, length, _BLOCK):
        yield np.zeros((min(_BLOCK, length - done), 2), np.int16)


def _aligned(container: InputContainer, start: float) -> Iterator[Samples]:
    """Yields the sound from exactly `start`, with gaps filled by silence and overlaps cut, so that it stays in step."""
    position = None  # where the next decoded sample belongs, counted from `start`
    yielded = 0
    for time, block in _decoded(container, start):
        stated = None if time is None else round((time - start) * RATE)
        if position is None or (stated is not None and abs(stated - position) > _SLACK):
            position = stated or 0
        yield from _silence(position - yielded)
        skipped = max(0, yielded - position)
        position += len(block)
        if skipped < len(block):
            yield block[skipped:]
            yielded = position
    while True:
        yield from _silence(_BLOCK)


def _decoded(container: InputContainer, start: float) -> Iterator[tuple[float | None, Samples]]:
    """Yields each decoded block with its time, if it has one, starting a little before `start`."""
    stream = sound_stream(container)
    if stream is None or not stream.time_base:
        return
    source_format = resampler = None
    try:
        target = int((start - _LEAD_IN) / stream.time_base)
        if target > (stream.start_time or 0):
            container.seek(target, stream=stream)
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue
            for frame in frames:
                if resampler is None or source_format != (frame.format.name, frame.layout.name, frame.rate):
                    source_format = (frame.format.name, frame.layout.name, frame.rate)
                    resampler = av.AudioResampler("s16", "stereo", RATE)
                for converted in resampler.resample(frame):
                    yield converted.time, _array(converted)
    except av.FFmpegError:
        return  # a file that is cut off goes silent there


def _array(frame: av.AudioFrame) -> Samples:
    return frame.to_ndarray().reshape(-1, 2).astype(np.int16, copy=False)


def _frame(block: Samples) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block).reshape(1, -1), format="s16", layout="stereo")
    frame.rate = RATE
    return frame


def _stretched(blocks: Iterator[Samples], speed: float) -> Iterator[Samples]:
    """Yields the blocks at another tempo, with their pitch kept."""
    # One atempo stage is clean between half and double speed.
    stages = [speed] if 0.5 <= speed <= 2 else [speed**0.5] * 2
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_abuffer(format="s16", sample_rate=RATE, layout="stereo", time_base=Fraction(1, RATE))
    graph.link_nodes(source, *(graph.add("atempo", f"{stage}") for stage in stages), graph.add("abuffersink"))
    graph.configure()
    for block in blocks:
        graph.push(_frame(block))
        while True:
            try:
                stretched = graph.pull()
            except av.BlockingIOError:
                break
            assert isinstance(stretched, av.AudioFrame)
            yield _array(stretched)
