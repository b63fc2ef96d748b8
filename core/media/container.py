"""Opens a media file with PyAV, and turns PyAV's failures into errors that say what is wrong with the file."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cuelens.core.block_file import BlockFile
from cuelens.core.errors import FileError

from .frame_folders import is_folder, playlist
from .lazy_av import av

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

SOUND_ENDINGS = (".wav", ".ogg", ".oga", ".mp3", ".flac", ".m4a", ".aac", ".opus")
_BUFFER = 256 << 10


@contextmanager
def open_container(path: Path, first_frame: int = 0) -> Iterator[InputContainer]:
    """Opens a video, a sound file or a folder of frames. Raises FileError if it is empty, damaged or none of these.

    A folder cannot seek, so it is opened at its `first_frame` instead.
    """
    if is_folder(path):
        with _open_frames(path, first_frame) as container:
            yield container
    else:
        with BlockFile(path) as file, _open_with_av(path, file) as container:
            yield container


def _open_frames(folder: Path, first: int) -> InputContainer:
    options = {"safe": "0", "protocol_whitelist": "file"}  # the list is ours, and names only the folder's pictures
    try:
        return av.open(io.BytesIO(playlist(folder, first)), "r", format="concat", options=options)
    except av.FFmpegError as error:
        raise FileError(folder, f"frame {first} is not a picture that can be read, or it is damaged.") from error


def _open_with_av(path: Path, file: BlockFile) -> InputContainer:
    first_bytes = file.read(64)
    file.seek(0)
    noun = "sound file" if path.suffix.lower() in SOUND_ENDINGS else "video"
    if not first_bytes:
        raise FileError(path, "the file is empty.")
    if first_bytes.startswith(b"version https://git-lfs"):
        raise FileError(path, f"this is a Git LFS pointer, not the {noun}. Fetch it with: git lfs pull")
    # A tag may hold any bytes. PyAV 18 raises on those unless it is told otherwise, and 19 takes no such argument.
    lenient: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
    try:
        # Local files only: a playlist that is named like a video must not reach the network.
        opened = av.open(file, "r", options={"protocol_whitelist": "file"}, buffer_size=_BUFFER, **lenient)
    except av.FFmpegError as error:
        if first_bytes[4:8] == b"ftyp":
            raise FileError(path, f"the {noun} is cut off or damaged: its index is missing.") from error
        raise FileError(path, f"this is not a {noun} that can be read, or it is damaged.") from error
    return cast("InputContainer", opened)


def has_picture(container: InputContainer) -> bool:
    return bool(_video_streams(container))


def picture_stream(container: InputContainer, path: Path) -> VideoStream:
    """Returns the file's main video stream. Raises FileError if it has none that can be decoded."""
    streams = _video_streams(container)
    if not streams:
        raise FileError(path, "the file has no picture.")
    best = container.streams.best("video")
    stream = next((s for s in streams if best is not None and s.index == best.index), streams[0])
    if stream.codec_context is None:
        raise FileError(path, "there is no decoder for its video format. Convert it to H.264.")
    return stream


def _video_streams(container: InputContainer) -> list[VideoStream]:
    """Returns the video streams, without cover art."""
    return [stream for stream in container.streams.video if not stream.disposition & av.stream.Disposition.attached_pic]
