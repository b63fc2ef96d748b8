"""Caches long poses whose formats must be read from the start, so that any window of one can be read alone.

Such a file is read whole once, which takes some seconds, and copied as HDF5 into the user's cache folder. Every clip
that is a window into the recording then reads only its own samples from the copy.
"""

import json
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from cuelens.core.block_file import FileVersion, is_settled
from cuelens.core.disk_cache import DiskCache
from cuelens.core.tracks.pose import PoseTrack, Series, TimeWindow, samples_within

_CACHE_VERSION = 2  # change it with PoseTrack, or with what a reader gives
_OTHER_FIELDS = [field.name for field in fields(PoseTrack) if field.name not in ("times", "joints")]
_cache = DiskCache("poses", ".h5", 4 << 30)


def window_of(
    version: FileVersion, settings: object, window: TimeWindow, read: Callable[[], list[PoseTrack]]
) -> list[PoseTrack]:
    """Returns the people within a window. On a miss, `read` gives the whole file with the `settings` settings."""
    key = _CACHE_VERSION, version, settings
    if (people := _cache.load(key, lambda path: _read(path, window))) is not None:
        return people
    may_cache, whole = is_settled(version), read()
    if may_cache:
        _cache.store(key, lambda path: _write(path, whole))
    return [_cut(person, window) for person in whole]


def _cut(person: PoseTrack, window: TimeWindow) -> PoseTrack:
    """Returns a person's samples in the window, or all of them if the track has no rate.

    The joints may be an HDF5 dataset, of which only the part that is taken is read.
    """
    times: Series = person.times
    part = samples_within(times, window if person.timed else None)
    by_index = person.by_index and part == slice(0, len(times))
    return replace(person, times=times[part].copy(), joints=person.joints[part].copy(), by_index=by_index)


def _read(path: Path, window: TimeWindow) -> list[PoseTrack]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        groups = [file[str(number)] for number in range(len(file))]
        return [
            _cut(PoseTrack(group["times"][:], group["joints"], **json.loads(group.attrs["rest"])), window)
            for group in groups
        ]


def _write(path: Path, people: list[PoseTrack]) -> None:
    import h5py

    with h5py.File(path, "w", locking=False) as file:
        for number, person in enumerate(people):
            group = file.create_group(str(number))
            group["times"], group["joints"] = person.times, person.joints
            group.attrs["rest"] = json.dumps({name: getattr(person, name) for name in _OTHER_FIELDS})
