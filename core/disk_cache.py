"""Caches of files in the user's cache folder, for results that are slow to work out. A damaged entry is only a miss."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from .folders import atomic_write, cache_folder

T = TypeVar("T")
_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, BadZipFile)
_PRUNE_AFTER = 1 / 64  # the share of its size that is written between prunings, since listing it takes a moment


def cache_subfolder(name: str) -> Path:
    """Returns where the cache of this name lies."""
    return cache_folder() / name


class DiskCache:
    """A folder of limited size, in which the least recently used files make room. A key is anything JSON can hold."""

    def __init__(self, name: str, ending: str, most_bytes: int) -> None:
        self._name, self._ending, self._most_bytes = name, ending, most_bytes
        self._written = most_bytes  # bytes since it was last pruned, so that the first store prunes

    def load(self, key: object, read: Callable[[Path], T]) -> T | None:
        """Returns what `read` makes of the key's file, or None if that is missing or cannot be read."""
        with suppress(*_DAMAGE):
            value = read(path := self._path_of(key))
            os.utime(path)
            return value
        return None

    def store(self, key: object, write: Callable[[Path], object]) -> None:
        """Lets `write` make the key's file. A failure, such as a full disk, is ignored."""
        path = self._path_of(key)
        with suppress(OSError, RuntimeError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as partial:
                write(partial)
            self._written += path.stat().st_size
            if self._written > _PRUNE_AFTER * self._most_bytes:
                self._prune(path.parent)

    def _prune(self, folder: Path) -> None:
        room, self._written = self._most_bytes, 0
        statuses = {path: path.stat() for path in folder.iterdir()}
        for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime):
            room -= statuses[path].st_size
            if room < 0:
                path.unlink(missing_ok=True)

    def _path_of(self, key: object) -> Path:
        return cache_subfolder(self._name) / (hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32] + self._ending)
