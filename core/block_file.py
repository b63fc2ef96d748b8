"""Reads videos and HDF5 files in large blocks, through a cache that all their readers share.

On a network disk each access costs a round trip, and FFmpeg reads only 32 KB at a time, and HDF5 less. HDF5's own reads
also stop every Python thread while the disk is silent.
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

_BLOCK_BYTES = 512 << 10
_MOST_READ_AHEAD = 4  # blocks in one access, for a reader that goes straight on
_CACHED_BLOCKS = 64
_SETTLING_SECONDS = 2.0  # a file that is younger could change again and keep its time

FileVersion = tuple[str, int, int, int]  # its path, its size, and the times at which its data and its status changed
_blocks: OrderedDict[tuple[object, int], bytes] = OrderedDict()
_lock = threading.Lock()


def file_version(path: Path, status: os.stat_result | None = None) -> FileVersion:
    """Returns a token that changes whenever the file does. Raises FileError if the file cannot be reached."""
    try:
        status = status or path.stat()
    except OSError as error:
        raise FileError.from_os(path, error) from error
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(version: FileVersion) -> bool:
    """Returns whether the file is old enough for what is read from it to be cached under this version."""
    return abs(time.time() - max(version[2:]) / 1e9) > _SETTLING_SECONDS


class BlockFile(io.RawIOBase):
    """A file that is open for reading through the cache of blocks. Use it from one thread.

    It raises FileError and not OSError, so that a library does not take a disk that fails for a damaged file.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, None
        try:
            self._file = path.open("rb", buffering=0)
            version = file_version(path, os.fstat(self._file.fileno()))
        except OSError as error:
            raise FileError.from_os(path, error) from error
        self.name = f"file:{path}"
        self.size = version[1]
        self._cache_key = version if is_settled(version) else object()
        self._position = 0
        self._last_read = range(0)  # the blocks of the last access
        self._current = 0, self._block(0)  # the number and the bytes of the block that is being read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
        self._position = max(0, origin + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target, done = memoryview(buffer).cast("B"), 0
        while done < len(target) and self._position < self.size:
            number, skipped = divmod(self._position, _BLOCK_BYTES)
            if number != self._current[0]:
                self._current = number, self._block(number)
            part = memoryview(self._current[1])[skipped : skipped + len(target) - done]
            if not part:
                break  # the file has become shorter
            target[done : done + len(part)] = part
            done += len(part)
            self._position += len(part)
        return done

    def close(self) -> None:
        super().close()
        if self._file:
            self._file.close()

    def _block(self, number: int) -> bytes:
        """Returns a block from the cache, or reads it. While reading goes straight on, it reads ever further ahead."""
        with _lock:
            if (cached := _blocks.get((self._cache_key, number))) is not None:
                _blocks.move_to_end((self._cache_key, number))
                return cached
        count = (
            min(2 * len(self._last_read), _MOST_READ_AHEAD) if self._last_read and number == self._last_read.stop else 1
        )
        self._last_read = range(number, number + count)
        data = self._read(number * _BLOCK_BYTES, min(count * _BLOCK_BYTES, self.size - number * _BLOCK_BYTES))
        blocks = [data[index * _BLOCK_BYTES : (index + 1) * _BLOCK_BYTES] for index in range(count)]
        with _lock:
            _blocks.update({(self._cache_key, number + index): block for index, block in enumerate(blocks) if block})
            while len(_blocks) > _CACHED_BLOCKS:
                _blocks.popitem(last=False)
        return blocks[0]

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
