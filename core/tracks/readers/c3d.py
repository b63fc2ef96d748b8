"""Reads the markers in C3D files, as Vicon, Qualisys and other motion capture systems write them."""

import re
import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.skeleton import cleaned_joints

from .markers import LENGTH_UNITS, people_of
from .raw_pose import RawPose

_BLOCK = 512  # bytes
_KEY, _MIPS = 0x50, 86  # the second byte of every C3D file; the kind of processor that writes the high byte first
_LAST_FRAME = 0xFFFF  # the highest number that the header holds
# Plug-in Gait stores its angles and forces as points too, and lists them under these names.
_NO_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_UNLABELLED = re.compile(r"\*\d+|.*(Angles|Force|Moment|Power|GRF)")


def read(path: Path) -> RawPose:
    limits.check_size(path, limits.POSE_TEXT_BYTES)
    _check_header(path)
    points, stated = _read_in_worker(path)
    rate, texts = stated["rate"], stated["texts"]
    labels = [label for number in ("", *range(2, 9)) for label in texts.get(f"LABELS{number}", ())]
    others = {label for name in _NO_POSITIONS for label in texts.get(name, ())}
    columns = [
        column
        for column, label in enumerate(labels[: points.shape[1]])
        if label and label not in others and not _UNLABELLED.fullmatch(label)
    ]
    if not columns or not len(points):
        raise FileError(path, "it holds no labelled markers or no frames.")
    if not limits.RATES[0] <= rate <= limits.RATES[1]:
        raise FileError(path, f"its rate cannot be {rate:g} frames a second.")
    limits.check_positions(path, len(points), len(columns))
    # A trial that was cropped starts at a later frame, and stays on the clock of the cameras that filmed it.
    times = (stated["first_frame"] + np.arange(len(points))) / rate
    people = people_of(times, cleaned_joints(points[:, columns]), [labels[column] for column in columns])
    if not people:
        raise FileError(path, "every marker is missing.")
    unit, up = (next(iter(texts.get(name, ())), "").lower() for name in ("UNITS", "Y_SCREEN"))
    # Writers often leave Y_SCREEN, the axis that is drawn upwards, at a default. So the body itself decides.
    return RawPose(people, LENGTH_UNITS.get(unit, ""), ("y", "z") if up == "+y" else ("z", "y"), has_floor=True)


def _read_in_worker(path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    from cuelens.core.workers.process import WorkerPool
    from cuelens.core.workers.progress import ProgressReporter

    with WorkerPool() as workers, TemporaryDirectory() as folder:
        out = Path(folder, "points.npy")
        worker = workers.process("cuelens.core.tracks.readers.c3d_worker", "", needs_models=False)
        try:
            stated = worker.call("read", ProgressReporter(), path=str(path), out=str(out))
        except CueLensError as error:
            raise FileError(path, "the C3D file is damaged, or is not standard. Export it again.") from error
        return np.load(out), stated


def _check_header(path: Path) -> None:
    """Raises FileError if the file is no C3D, or is shorter than its header says. ezc3d would return what there is."""
    try:
        with path.open("rb") as file:
            header = file.read(_BLOCK)
            if len(header) < _BLOCK or header[1] != _KEY or not header[0]:
                raise FileError(path, "this is not a C3D file, or it is cut off.")
            file.seek((header[0] - 1) * _BLOCK + 3)
            processor = file.read(1)
    except OSError as error:
        raise FileError.from_os(path, error) from error
    order = ">" if processor == bytes([_MIPS]) else "<"
    markers, analog, first, last, _, scale, data_block = struct.unpack_from(f"{order}5HIH", header, 2)
    is_float = scale & (0x8000 if processor == bytes([_MIPS - 1]) else 0x80000000)  # DEC swaps a float's halves
    frames = last - first + 1
    needed = (data_block - 1) * _BLOCK + frames * (4 * markers + analog) * (4 if is_float else 2)
    if last < _LAST_FRAME and limits.check_size(path) < needed:
        raise FileError(path, f"the file is cut off: it should hold {frames:,} frames.")
