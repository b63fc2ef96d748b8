"""The folders in which CueLens keeps things, and helpers for paths and for writing files safely."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import platformdirs

from .errors import FileError

_REPLACE_PAUSES = (0.01, 0.02, 0.05, *[0.1] * 50)  # seconds


def data_folder() -> Path:
    return Path(platformdirs.user_data_dir("cuelens", appauthor=False))


def cache_folder() -> Path:
    return Path(platformdirs.user_cache_dir("cuelens", appauthor=False))


def settings_file() -> Path:
    return Path(platformdirs.user_config_dir("cuelens", appauthor=False)) / "window.ini"


def absolute(path: Path | str) -> Path:
    """Returns the absolute path, with links among its folders resolved so that ".." is safe.

    A file that is itself a link keeps its name, because data set caches link readable names to hashes.
    """
    path = Path(path).expanduser()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def relative(path: Path, folder: Path) -> str:
    """Returns the path relative to a folder, with forward slashes. On another Windows drive it stays absolute."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # another Windows drive
        return path.as_posix()


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's contents. Raises FileError if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError.from_os(path, error) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Gives a temporary path to write to, which replaces `path` only once the block has succeeded."""
    partial = path.with_name(f".{uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while any program has `path` open. Readers of tracks soon close it, so this waits for them."""
    for pause in _REPLACE_PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)
