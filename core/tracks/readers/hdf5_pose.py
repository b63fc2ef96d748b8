"""Reads and writes CueLens's own pose format, whose layout is in docs/tracks.md.

The joints are stored in chunks, so a clip that is a window into a long recording reads only its own part. An estimate
names its models in the file's attributes.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import PoseTrack, Sighting, TimeWindow, samples_within
from cuelens.core.tracks.skeleton import cleaned_joints

from . import hdf5_files
from .raw_pose import RawPose

_FORMAT = "cuelens-pose"
_VERSION = 1


def write_pose(path: Path | str, tracks: Sequence[PoseTrack], estimate: EstimateLabel | None = None) -> None:
    """Writes one track per person. The file appears whole or not at all."""
    estimate = estimate or next((EstimateLabel(track.estimator) for track in tracks if track.estimator), None)
    with hdf5_files.created(Path(path), _FORMAT, _VERSION, estimate) as file:
        people = file.create_group("people")
        for number, track in enumerate(tracks):
            _check(Path(path), np.asarray(track.times), np.shape(track.joints), track.names)
            person = people.create_group(str(number))
            person.attrs.update(label=track.label, names=list(track.names), timed=track.timed)
            person["times"] = np.asarray(track.times, np.float64)
            for name, data in {"joints": track.joints, **(vars(track.sighting) if track.sighting else {})}.items():
                chunks = (min(256, len(track.times)), *np.shape(data)[1:])
                person.create_dataset(name, data=data, dtype="f4", chunks=chunks, compression="gzip", shuffle=True)


def read(path: Path, window: TimeWindow | None = None) -> RawPose:
    with hdf5_files.opened(path, "pose track") as file:
        if hdf5_files.text(file.attrs.get("format", "")) != _FORMAT:
            raise FileError(path, "this HDF5 file is not a CueLens pose track.")
        hdf5_files.check_version(path, file, _VERSION)
        people = [_person(path, file["people"][name], window) for name in sorted(file["people"], key=int)]
        estimator = hdf5_files.text(file.attrs.get("estimator", ""))
    return RawPose([replace(person, estimator=estimator) for person in people], units="m", ups=("z",))


def _person(path: Path, person: Any, window: TimeWindow | None) -> PoseTrack:
    names = [hdf5_files.text(name) for name in person.attrs["names"]]
    limits.check_positions(path, person["times"].size, max(len(names), 1))
    times = np.asarray(person["times"], np.float64)
    _check(path, times, person["joints"].shape, names)
    timed = bool(person.attrs.get("timed", True))
    part = samples_within(times, window if timed else None)
    joints, label = cleaned_joints(person["joints"][part]), hdf5_files.text(person.attrs.get("label", ""))
    sighting = _sighting(path, person, part, len(names)) if "confidence" in person else None
    by_index = len(joints) == len(times) and not sighting
    return PoseTrack(times[part], joints, names, label, timed, by_index=by_index, sighting=sighting)


def _sighting(path: Path, person: Any, part: slice, joints: int) -> Sighting:
    shapes = {"confidence": (joints,), "points": (joints, 2), "boxes": (4,), "mouth": ()}
    for name, shape in shapes.items():
        if person[name].shape != (person["times"].size, *shape):
            raise FileError(path, f"{name} of shape {person[name].shape} do not fit the track's times and joints.")
    return Sighting(**{name: np.asarray(person[name][part], np.float32) for name in shapes})


def _check(path: Path, times: np.ndarray, shape: tuple[int, ...], names: Sequence[str]) -> None:
    """Raises FileError unless the joints' shape fits the times and the names, and the times rise."""
    if shape != (len(times), len(names), 3) or 0 in shape:
        raise FileError(path, f"joints of shape {shape} do not fit {len(times)} times and {len(names)} names.")
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise FileError(path, "the track's times do not rise.")
