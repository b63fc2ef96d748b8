"""Finds out what a media file holds, and remembers it, because many clips may be windows into one long file."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cuelens.core.block_file import FileVersion, file_version, is_settled
from cuelens.core.errors import Cancelled, FileError, never_cancelled

from . import audio, index_cache
from .container import has_picture, open_container
from .frame_folders import is_folder, stated_rate
from .index import FrameIndex, build_index

_MAX_CACHED = 16  # the index of an hour of video takes a few megabytes


@dataclass(frozen=True, eq=False)
class Recording:
    """What one video or sound file holds: its frames, whether it has sound, and its length."""

    index: FrameIndex | None  # None for sound alone
    has_sound: bool
    origin: float  # the time on the file's own clock of its first picture, or else of its first sound
    duration: float


class RecordingCache:
    """Keeps the recordings that were opened last. Threads may share it, and never read one file twice at once."""

    def __init__(self) -> None:
        self._cached: OrderedDict[FileVersion, Recording] = OrderedDict()
        self._reading: set[FileVersion] = set()
        self._changed = threading.Condition()

    def open(self, path: Path, cancelled: Callable[[], bool] = never_cancelled, rate: float | None = None) -> Recording:
        """Returns a file's recording. It reads the file through, unless it was read before and has not changed.

        `rate` is a view's own, which overrules that of a folder of frames.
        """
        version = file_version(path)
        if is_folder(path):  # its rate may be stated outside it
            version = (f"{path} at {stated_rate(path)} or {rate}", *version[1:])
        with self._changed:
            while not self._changed.wait_for(lambda: version not in self._reading, 0.1):
                if cancelled():
                    raise Cancelled
            if version in self._cached:
                self._cached.move_to_end(version)
                return self._cached[version]
            self._reading.add(version)
        try:
            recording = _read(path, version, cancelled, rate)
            with self._changed:
                self._cached[version] = recording
                if len(self._cached) > _MAX_CACHED:
                    self._cached.popitem(last=False)
            return recording
        finally:
            with self._changed:
                self._reading.remove(version)
                self._changed.notify_all()


def _read(path: Path, version: FileVersion, cancelled: Callable[[], bool], rate: float | None) -> Recording:
    if cached := index_cache.load(version):
        index, has_sound = cached
        return Recording(index, has_sound, index.origin, index.duration)
    may_cache = is_settled(version) and not is_folder(path)  # a folder is indexed at once
    with open_container(path) as container:
        has_sound = audio.sound_stream(container) is not None
        if has_sound and not has_picture(container):
            start, end = audio.sound_extent(container, cancelled)
            if end <= start:
                raise FileError(path, "the file holds no sound that can be read.")
            return Recording(None, True, start, end - start)
    index = build_index(path, cancelled, rate)
    if may_cache:
        index_cache.store(version, index, has_sound)
    return Recording(index, has_sound, index.origin, index.duration)
