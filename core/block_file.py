"""Reading a file in large blocks, which all who open it share. On a network disk each access costs a round trip.

FFmpeg reads 32 KB at a time, and HDF5 less. HDF5's own reads also stop every Python thread while the disk is silent.
"""

import io
import os
import threading
import time
from collections import OrderedDict
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import FileError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BLOCK = 512 << 10
_LONGEST_RUN = 4  # blocks in one access, for a reader that goes straight on
_KEPT = 64
_SETTLED = 2.0  # seconds; a file that is younger could change again and keep its time

FileVersion = tuple[str, int, int, int]
_blocks: OrderedDict[tuple[object, int], bytes] = OrderedDict()
_lock = threading.Lock()


def file_version(path: Path, status: os.stat_result | None = None) -> FileVersion:
    """Another once the file has been written to or replaced."""
    try:
        status = status or path.stat()
    except OSError as error:
        raise FileError.from_os(path, error) from error
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(version: FileVersion) -> bool:
    """Whether what is read from it now may be kept under that version."""
    return abs(time.time() - max(version[2:]) / 1e9) > _SETTLED


class BlockFile(io.RawIOBase):
    """Raises FileError, so that a disk that fails is not taken for a damaged file. Use it from one thread."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, None
        try:
            self._file = path.open("rb", buffering=0)
            version = file_version(path, os.fstat(self._file.fileno()))
        except OSError as error:
            raise FileError.from_os(path, error) from error
        self.name = f"file:{path}"
        self.size = version[1]
        self._key = version if is_settled(version) else object()
        self._position = 0
        self._run = range(0)  # the blocks of the last access
        self._held = 0, self._block(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        room, done = memoryview(buffer).cast("B"), 0
        while done < len(room) and self._position < self.size:
            number, skipped = divmod(self._position, _BLOCK)
            if number != self._held[0]:
                self._held = number, self._block(number)
            part = memoryview(self._held[1])[skipped : skipped + len(room) - done]
            if not part:
                break  # the file has become shorter
            room[done : done + len(part)] = part
            done += len(part)
            self._position += len(part)
        return done

    def close(self) -> None:
        super().close()
        if self._file:
            self._file.close()

    def _block(self, number: int) -> bytes:
        with _lock:
            if (kept := _blocks.get((self._key, number))) is not None:
                _blocks.move_to_end((self._key, number))
                return kept
        count = min(2 * len(self._run), _LONGEST_RUN) if self._run and number == self._run.stop else 1
        self._run = range(number, number + count)
        data = self._read(number * _BLOCK, min(count * _BLOCK, self.size - number * _BLOCK))
        read = {(self._key, number + at): data[at * _BLOCK : (at + 1) * _BLOCK] for at in range(count)}
        with _lock:
            _blocks.update({key: block for key, block in read.items() if block})
            while len(_blocks) > _KEPT:
                _blocks.popitem(last=False)
        return read[self._key, number]

    def _read(self, start: int, length: int) -> bytes:
        assert self._file
        data = b""
        try:
            self._file.seek(start)
            while len(data) < length and (more := self._file.read(length - len(data))):
                data += more
        except OSError as error:
            raise FileError.from_os(self._path, error) from error
        return data
