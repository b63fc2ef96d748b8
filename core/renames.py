"""Finds a file again after it has been renamed or moved, as a study may be while it is open."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

FileId = tuple[int, int]  # the device and the inode, which a rename keeps and a copy does not
_OPEN_FILES = Path("/proc/self/fd")  # on Linux, links to this process's open files, wherever they have gone


def file_id(path: Path) -> FileId | None:
    """Returns what identifies a file whatever its name, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def find_renamed(wanted: FileId, folders: Iterable[Path]) -> Path | None:
    """Returns the file's present path, if it is in one of these folders or this process has it open."""
    for folder in (*folders, _OPEN_FILES):
        with suppress(OSError):
            for entry in folder.iterdir():
                # A deleted file is still open, but its link leads nowhere.
                if file_id(entry) == wanted and file_id(path := Path(os.path.realpath(entry))) == wanted:
                    return path
    return None
