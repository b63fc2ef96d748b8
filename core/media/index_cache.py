"""Frame indexes on disk, so that a video is read through once. Whatever is wrong with the cache, it is only a miss."""

import hashlib
import json
import os
import zipfile
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import av
import numpy as np

from ..blocks import Version
from ..folders import cache_folder, replacing
from .index import Entry, FrameIndex
from .orientation import Orientation

_LAYOUT = 1  # change it with FrameIndex, or with how one is built
MOST_BYTES = 256 << 20
_PRUNE_ONE_IN = 32  # listing a full cache takes a moment
_ARRAYS = ("times", "frame_of", "first_served")


def load(version: Version) -> tuple[FrameIndex, bool] | None:
    """A file's index, and whether it has sound."""
    path = _path_of(version)
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        stored = np.load(file)
        has_sound, duration, origin, starts, (size, unturned, *turns), warning = json.loads(stored["rest"].tobytes())
        index = FrameIndex(
            **{name: stored[name] for name in _ARRAYS},
            duration=duration,
            origin=origin,
            starts=[(number, Entry(*entry)) for number, entry in starts],
            orientation=Orientation(tuple(size), tuple(unturned), *turns),
            warning=warning,
        )
        os.utime(path)
        return index, has_sound
    return None


def store(version: Version, index: FrameIndex, has_sound: bool) -> None:
    path = _path_of(version)
    rest = json.dumps(
        [has_sound, index.duration, index.origin, index.starts, astuple(index.orientation), index.warning]
    )
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            arrays = {name: getattr(index, name) for name in _ARRAYS}
            np.savez(partial, rest=np.frombuffer(rest.encode(), np.uint8), **arrays)
        if int(path.stem, 16) % _PRUNE_ONE_IN == 0:
            prune(MOST_BYTES)


def prune(most_bytes: int) -> None:
    """Deletes those that were used longest ago."""
    found = [(status.st_mtime, status.st_size, path) for path in _folder().iterdir() if (status := path.stat())]
    for _, size, path in sorted(found, reverse=True):
        most_bytes -= size
        if most_bytes < 0:
            path.unlink(missing_ok=True)


def _folder() -> Path:
    return cache_folder() / "indexes"


def _path_of(version: Version) -> Path:
    name = hashlib.sha256(json.dumps([_LAYOUT, av.__version__, *version]).encode()).hexdigest()[:32]
    return _folder() / f"{name}.npz"
