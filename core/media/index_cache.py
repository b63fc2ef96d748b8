"""Keeps frame indexes in the user's cache folder, so that each video has to be read through only once."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np

from cuelens.core.block_file import FileVersion
from cuelens.core.disk_cache import DiskCache

from .index import FrameIndex, PacketInfo
from .lazy_av import av
from .orientation import Orientation

_LAYOUT = 1  # change it with FrameIndex, or with how one is built
_ARRAYS = ("times", "frame_of", "first_served")
_cache = DiskCache("indexes", ".npz", 256 << 20)


def load(version: FileVersion) -> tuple[FrameIndex, bool] | None:
    """Returns the cached index of this version of a file and whether it has sound, or None if there is none."""
    return _cache.load(_key(version), _read)


def store(version: FileVersion, index: FrameIndex, has_sound: bool) -> None:
    rest = [has_sound, index.duration, index.origin, index.starts, astuple(index.orientation), index.warning]
    arrays = {name: getattr(index, name) for name in _ARRAYS}
    _cache.store(_key(version), lambda path: np.savez(path, rest=json.dumps(rest).encode(), **arrays))


def _key(version: FileVersion) -> object:
    return _LAYOUT, av.__version__, version


def _read(path: Path) -> tuple[FrameIndex, bool]:
    with path.open("rb") as file:
        stored = np.load(file)
        has_sound, duration, origin, starts, (size, unturned, *turns), warning = json.loads(stored["rest"].item())
        index = FrameIndex(
            **{name: stored[name] for name in _ARRAYS},
            duration=duration,
            origin=origin,
            starts=[(number, PacketInfo(*entry)) for number, entry in starts],
            orientation=Orientation(tuple(size), tuple(unturned), *turns),
            warning=warning,
        )
    return index, has_sound
