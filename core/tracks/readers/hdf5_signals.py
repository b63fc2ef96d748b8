"""Reads and writes CueLens's own format for signals, whose layout is in docs/signals.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits
from cuelens.core.tracks.estimates import EstimateLabel
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.signals import Signal

from . import hdf5_files

FORMAT = "cuelens-signals"
_VERSION = 1
_TEXTS = ("name", "person", "unit", "run")


def write_signals(path: Path | str, signals: Sequence[Signal], estimate: EstimateLabel | None = None) -> None:
    """Writes signals as HDF5, with the label of the models that estimated them. It appears whole or not at all."""
    path = Path(path)
    with hdf5_files.created(path, FORMAT, _VERSION, estimate) as file:
        groups = file.create_group("signals")
        clocks: dict[int, Any] = {}  # signals that share their times share them in the file too
        for number, signal in enumerate(signals):
            _check(path, signal.name, np.asarray(signal.times), [signal.values, *signal.extras.values()])
            group = groups.create_group(str(number))
            group.attrs.update({name: getattr(signal, name) for name in _TEXTS})
            group.attrs.update(is_detail=signal.is_detail, timed=signal.timed)
            if id(signal.times) in clocks:
                group["times"] = clocks[id(signal.times)]
            else:
                clocks[id(signal.times)] = group.create_dataset("times", data=signal.times, dtype="f8")
            group.create_dataset("values", data=signal.values, dtype="f8")
            for name, rows in signal.extras.items():
                group.create_dataset(f"extras/{name}", data=rows, dtype="f4")


def read(path: Path) -> list[Signal]:
    with hdf5_files.opened(path, "file of signals") as file:
        hdf5_files.check_version(path, file, _VERSION)
        groups = [file["signals"][name] for name in sorted(file["signals"], key=int)]
        extras = [dict(group.get("extras", {})) for group in groups]
        arrays = [*(group["values"] for group in groups), *(array for own in extras for array in own.values())]
        limits.check_values(path, sum(array.size for array in arrays))
        clocks: dict[Any, Series] = {}
        signals = []
        for group, own_extras in zip(groups, extras, strict=True):
            name, person, unit, run = (hdf5_files.text(group.attrs.get(key, "")) for key in _TEXTS)
            stored_times = group["times"]
            if stored_times not in clocks:
                limits.check_values(path, stored_times.size)
                clocks[stored_times] = np.asarray(stored_times, np.float64)
            times, values = clocks[stored_times], np.asarray(group["values"], np.float64)
            _check(path, name, times, [values, *own_extras.values()])
            values[np.isinf(values)] = np.nan
            is_detail, timed = bool(group.attrs.get("is_detail", False)), bool(group.attrs.get("timed", True))
            read_extras = {key: np.asarray(rows, np.float32) for key, rows in own_extras.items()}
            signals.append(Signal(name, times, values, person, unit, run, is_detail, timed, read_extras))
        return signals


def _check(path: Path, name: str, times: Series, arrays: Sequence[Any]) -> None:
    """Raises FileError unless the times rise, and the values and each extra array have a row for each."""
    shapes = [np.shape(array) for array in arrays]
    if times.ndim != 1 or len(shapes[0]) != 1 or any(shape[:1] != times.shape for shape in shapes):
        raise FileError(path, f'the values of "{name}" do not fit its {times.size:,} times.')
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise FileError(path, f'the times of "{name}" do not rise.')
