"""Locks a window's file of unsaved work while the window lives, so that no other window takes it over."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile

from cuelens.core.review import unsaved


class UnsavedFile:
    """One file of pending steps, or of a note's draft, with its lock. `core.review.unsaved` knows the format."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(f"{path}.lock")
        self._lock.setStaleLockTime(1)  # so that only the system's own lock counts, which ends with its process

    @classmethod
    def take_over(cls, path: Path) -> "UnsavedFile | None":
        """Returns an existing file, locked for this window, or None if another window has it."""
        file = cls(path)
        if not file._lock.tryLock(0) and file._lock.error() == QLockFile.LockError.LockFailedError:
            return None
        return file

    def read(self) -> dict[str, Any]:
        return unsaved.read(self.path)

    def write(self, identity: Mapping[str, Any], work: Mapping[str, Any]) -> bool:
        """Writes the work. Returns whether it is safe from a crash, which it is not if this disk is full too."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            unsaved.write(self.path, identity, work)
        except OSError:
            return False
        return True

    def delete(self) -> None:
        with suppress(OSError):
            self.path.unlink(missing_ok=True)
        self.release()

    def release(self) -> None:
        """Leaves the file to the next window that opens the study."""
        self._lock.unlock()
