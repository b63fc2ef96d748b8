"""Clips that were opened before they were asked for: their indexes, their tracks, and a reader at their first frame."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from cuelens.core.block_file import file_version
from cuelens.core.errors import FileError
from cuelens.core.media import VideoReader
from cuelens.core.media.footage import Footage
from cuelens.core.media.index import FrameIndex
from cuelens.core.media.orientation import Picture
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import Clip
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.discovery import track_files_of

from .loading import ClipMedia, open_views
from .shifting import load_with_margin

_CLIPS = 8
_READER_PIXELS = 3 * 1920 * 1088  # in all; a decoder holds some twenty frames


class CachedClip(NamedTuple):
    clip: Clip
    shown: list[int]
    media: ClipMedia
    tracks: ClipTracks
    stamp: object

    def is_current(self) -> bool:
        """Whether its files are as they were. This asks the disk."""
        return _stamp(self.clip) == self.stamp


def _stamp(clip: Clip) -> object:
    files, versions = track_files_of(clip), []
    for path in filter(None, [*(view.path for view in clip.views), *(file.path for file in files)]):
        with suppress(FileError):
            versions.append(file_version(path))
    return files, versions


class ClipCache:
    """Threads share it."""

    def __init__(self) -> None:
        self.recordings = RecordingCache()
        self._lock = threading.Condition()
        self._prepared: list[CachedClip] = []
        self._readers: list[VideoReader] = []
        self._decoding: list[tuple[FrameIndex, int]] = []
        self._closed = False

    def prepare(self, clip: Clip, shown: list[int], cancelled: Callable[[], bool]) -> CachedClip | None:
        """Nothing is kept of a clip that has a problem, which is looked at afresh when it is shown."""
        if ready := self.get(clip, shown):
            return ready
        stamp = _stamp(clip)
        media = open_views(clip, shown, self.recordings, lambda _: cancelled())
        if media.problems or cancelled():
            return None
        tracks = load_with_margin(clip, media.first_footage.index.times if media.first_footage else None)
        if tracks.problems:
            return None
        with self._lock:
            self._prepared = [*self._prepared, ready := CachedClip(clip, shown, media, tracks, stamp)][-_CLIPS:]
        return ready

    def get(self, clip: Clip, shown: list[int]) -> CachedClip | None:
        return next((ready for ready in self._prepared if (ready.clip, ready.shown) == (clip, shown)), None)

    def forget(self, stale: CachedClip) -> None:
        with self._lock:
            self._prepared = [ready for ready in self._prepared if ready is not stale]

    def decode(self, footage: Footage, number: int, cancelled: Callable[[], bool], *, needed: bool) -> None:
        """Leaves a reader at that frame. Unless it is `needed`, only if three of its size would fit."""
        if not needed and 3 * _pixels(footage.index.orientation.size) > _READER_PIXELS:
            return
        if self._standing_at(footage, number):
            return
        reader = VideoReader(footage.path, index=footage.index)
        with self._lock:
            self._decoding.append(under_way := (footage.index, number))
        spare = [reader]
        try:
            reader.load(number, cancelled)
            with self._lock:
                self._readers.append(spare.pop())
                while self._readers and (self._closed or self._is_overfull()):
                    spare.append(self._readers.pop(0))
        finally:
            with self._lock:
                self._decoding = [other for other in self._decoding if other is not under_way]
                self._lock.notify_all()
            _close_all(spare)

    @property
    def is_decoding(self) -> bool:
        return bool(self._decoding)

    def picture(self, footage: Footage, number: int, bounds: tuple[int, int]) -> Picture | None:
        """That frame as BGRA, if it is decoded. This touches no file."""
        with self._lock:
            return reader.bgra(number, bounds) if (reader := self._standing_at(footage, number)) else None

    def reader_for(self, footage: Footage, number: int, own: VideoReader | None) -> VideoReader:
        """One that stands at that frame, which then takes the place of the caller's own. Else that, or a new one."""
        if own is not None and own.has(number):
            return own
        reader = self._take(footage, number)
        if reader is not None and own is not None:
            own.close()
        return reader or own or VideoReader(footage.path, index=footage.index)

    def close(self) -> None:
        with self._lock:
            readers, self._readers, self._prepared, self._closed = self._readers, [], [], True
        # Closing a file can wait for its disk too.
        threading.Thread(target=_close_all, args=(readers,), name="cuelens-closing", daemon=True).start()

    def _is_overfull(self) -> bool:
        pixels = sum(_pixels(reader.size) for reader in self._readers)
        return len(self._readers) > (1 if pixels > _READER_PIXELS else _CLIPS)

    def _take(self, footage: Footage, number: int) -> VideoReader | None:
        """Waits for one that is on its way there."""
        with self._lock:
            self._lock.wait_for(lambda: not any(own is footage.index and at == number for own, at in self._decoding))
            if reader := self._standing_at(footage, number):
                self._readers.remove(reader)
            return reader

    def _standing_at(self, footage: Footage, number: int) -> VideoReader | None:
        return next((own for own in self._readers if own.index is footage.index and own.has(number)), None)


def _close_all(readers: list[VideoReader]) -> None:
    for reader in readers:
        reader.close()


def _pixels(size: tuple[int, int]) -> int:
    return size[0] * size[1]
