"""Reads the subtitles inside a video file. FFmpeg turns every text format into ASS events."""

import re
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from cuelens.core.errors import FileError
from cuelens.core.media.container import open_container, picture_stream
from cuelens.core.records import Turn
from cuelens.core.text import replace_surrogates

from .subtitle_text import SubtitleCue, turns_of

_TEXT_CODECS = frozenset({"mov_text", "subrip", "srt", "ass", "ssa", "webvtt", "text"})
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9]")


def streams_in(path: Path) -> list[str]:
    """Returns the names of a video's subtitle streams that are text."""
    with open_container(path) as container:
        return list(_streams(container))


def read(path: Path, wanted: str | None) -> list[Turn]:
    """Returns the turns of the stream with this name, number or language, or of the default one.

    Time 0 is the first picture.
    """
    with open_container(path) as container:
        streams = _streams(container)
        if not streams:
            if container.streams.subtitles:
                raise FileError(path, "its subtitles are pictures, not text. Attach an SRT or WebVTT file.")
            return []
        matches = [
            stream for name, stream in streams.items() if wanted in (None, name, *name.replace(":", "").split()[:2])
        ]
        if not matches:
            raise FileError(path, f'it has no subtitles "{wanted}", only {", ".join(streams)}.')
        stream = min(matches, key=_preference)
        try:
            cues = _cues(container, stream, _first_picture(path))
        except av.FFmpegError as error:
            raise FileError(path, "its subtitles are damaged or cut off.") from error
    return turns_of(cues)


def _preference(stream: SubtitleStream) -> tuple[bool, bool]:
    """Sorts the default stream first, and forced subtitles, which hold only signs and foreign lines, last."""
    return bool(stream.disposition & Disposition.forced), not stream.disposition & Disposition.default


def _streams(container: InputContainer) -> dict[str, SubtitleStream]:
    """Returns the text streams by names such as "1: eng"."""
    named = {}
    for number, stream in enumerate(container.streams.subtitles, 1):
        if stream.codec_context is not None and stream.codec_context.name in _TEXT_CODECS:
            about = " ".join(filter(None, [stream.metadata.get("language"), stream.metadata.get("title")]))
            named[f"{number}: {replace_surrogates(about)}" if about else str(number)] = stream
    return named


def _first_picture(path: Path) -> float:
    """Returns the time of the first picture that can be decoded."""
    with open_container(path) as container:
        for packet in container.demux(picture_stream(container, path)) if container.streams.video else ():
            try:
                for frame in packet.decode():
                    return float(frame.time or 0)
            except av.InvalidDataError:
                continue  # it leans on a picture that was cut away
    return 0.0


def _cues(container: InputContainer, stream: SubtitleStream, origin: float) -> list[SubtitleCue]:
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all  # so that the pictures of a long video are not read
    cues = []
    for packet in container.demux(stream):
        if not packet.size or packet.pts is None:
            continue
        ticks = packet.pts, packet.pts + (packet.duration or 0)
        start, end = (round(float(tick * packet.time_base) - origin, 6) for tick in ticks)
        for event in packet.decode():
            # ReadOrder, Layer, Style, Name, MarginL, MarginR, MarginV, Effect, Text
            fields = event.ass.decode(errors="replace").split(",", 8) if isinstance(event, AssSubtitle) else []
            if len(fields) == 9 and end > 0 and not _DRAWING.search(fields[8]):
                # FFmpeg drops WebVTT's voice tags.
                text = bytes(packet).decode(errors="replace") if stream.codec_context.name == "webvtt" else fields[8]
                cues.append(SubtitleCue(max(start, 0.0), end, text, fields[3].strip()))
    return cues
