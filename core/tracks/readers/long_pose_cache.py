"""A long pose in a format that must be read from its start, kept so that any window of it can be read alone."""

import json
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from cuelens.core.block_file import FileVersion, is_settled
from cuelens.core.disk_cache import DiskCache
from cuelens.core.tracks.pose import PoseTrack, Series, TimeWindow, samples_within

_LAYOUT = 1  # change it with PoseTrack, or with what a reader gives
_SETTINGS = [field.name for field in fields(PoseTrack) if field.name not in ("times", "joints")]
_cache = DiskCache("poses", ".h5", 4 << 30)


def window_of(
    version: FileVersion, chosen: object, window: TimeWindow, read: Callable[[], list[PoseTrack]]
) -> list[PoseTrack]:
    """`read` gives the whole file, with the settings that were `chosen`."""
    key = _LAYOUT, version, chosen
    if (people := _cache.load(key, lambda path: _read(path, window))) is not None:
        return people
    may_keep, whole = is_settled(version), read()
    if may_keep:
        _cache.store(key, lambda path: _write(path, whole))
    return [_cut(person, window) for person in whole]


def _cut(person: PoseTrack, window: TimeWindow) -> PoseTrack:
    """Its joints may be HDF5's, which reads only the part that is taken. A track with no rate cannot be cut."""
    times: Series = person.times
    part = samples_within(times, window if person.timed else None)
    by_index = person.by_index and part == slice(0, len(times))
    return replace(person, times=times[part].copy(), joints=person.joints[part].copy(), by_index=by_index)


def _read(path: Path, window: TimeWindow) -> list[PoseTrack]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        groups = [file[str(number)] for number in range(len(file))]
        return [
            _cut(PoseTrack(own["times"][:], own["joints"], **json.loads(own.attrs["rest"])), window) for own in groups
        ]


def _write(path: Path, people: list[PoseTrack]) -> None:
    import h5py

    with h5py.File(path, "w", locking=False) as file:
        for number, person in enumerate(people):
            group = file.create_group(str(number))
            group["times"], group["joints"] = person.times, person.joints
            group.attrs["rest"] = json.dumps({name: getattr(person, name) for name in _SETTINGS})
