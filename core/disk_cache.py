"""Files that save work, in the user's cache folder. Whatever is wrong with one, it is only a miss."""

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
_PRUNE_AFTER = 1 / 64  # of its size, since listing a full one takes a moment


class DiskCache:
    """A key is anything that JSON can hold. Those that were used longest ago make room for new ones."""

    def __init__(self, name: str, ending: str, most_bytes: int) -> None:
        self._name, self._ending, self._most_bytes = name, ending, most_bytes
        self._written = most_bytes  # since it was last pruned

    def load(self, key: object, read: Callable[[Path], T]) -> T | None:
        with suppress(*_DAMAGE):
            found = read(path := self._path_of(key))
            os.utime(path)
            return found
        return None

    def store(self, key: object, write: Callable[[Path], object]) -> None:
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
        for path, status in sorted(((path, path.stat()) for path in folder.iterdir()), key=lambda at: -at[1].st_mtime):
            room -= status.st_size
            if room < 0:
                path.unlink(missing_ok=True)

    def _path_of(self, key: object) -> Path:
        return cache_folder() / self._name / (hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32] + self._ending)
