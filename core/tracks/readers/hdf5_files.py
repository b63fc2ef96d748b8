"""Opens and writes HDF5 files for the readers of poses, signals and tables, and keeps an estimate's label in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cuelens.core.block_file import BlockFile
from cuelens.core.errors import FileError, first_line
from cuelens.core.folders import atomic_write
from cuelens.core.tracks.estimates import EstimateLabel

ENDINGS = (".h5", ".hdf5")


@contextmanager
def opened(path: Path, noun: str) -> Iterator[Any]:
    """Opens a file that should be a `noun`, such as "pose track". What h5py raises meanwhile becomes a FileError."""
    import h5py

    try:
        # This takes no lock, which network disks refuse. Writers replace the whole file, so none is needed.
        with BlockFile(path) as blocks, h5py.File(blocks, "r") as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        cause = "cut off" if "truncated" in str(error) else f"damaged or not HDF5 ({first_line(error)})"
        raise FileError(path, f"the {noun} is {cause}.") from error


@contextmanager
def created(path: Path, format_name: str, version: int, estimate: EstimateLabel | None) -> Iterator[Any]:
    """Yields a new file in one of CueLens's formats, which appears whole or not at all."""
    import h5py

    try:
        with atomic_write(path) as partial, h5py.File(partial, "w", locking=False) as file:
            file.attrs.update(format=format_name, version=version)
            if estimate:
                file.attrs.update(estimator=estimate.models, done=estimate.done, by=estimate.by)
            yield file
    except OSError as error:
        raise FileError(path, f"it cannot be written ({first_line(error)}).") from error


def check_version(path: Path, file: Any, newest: int) -> None:
    if file.attrs["version"] > newest:
        raise FileError(path, "a newer CueLens wrote this track. Update CueLens.")


def format_of(path: Path) -> str:
    """Returns the name of the format that a file states, or ""."""
    with opened(path, "track") as file:
        return text(file.attrs.get("format", ""))


def estimate_in(path: Path) -> EstimateLabel | None:
    """Returns the label of a file that CueLens estimated, or None."""
    with opened(path, "track") as file:
        stated, models, by = (text(file.attrs.get(name, "")) for name in ("format", "estimator", "by"))
        is_estimate = stated.startswith("cuelens-") and models
        return EstimateLabel(models, float(file.attrs.get("done", 1)), by) if is_estimate else None


def datasets(file: Any) -> dict[str, Any]:
    """Returns the arrays that a file itself holds. They go by their own names, or by their paths if two share one."""
    import h5py

    found: dict[str, Any] = {}

    def note(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
            found[name] = item

    file.visititems(note)
    by_name = {name.rpartition("/")[2]: item for name, item in found.items()}
    return by_name if len(by_name) == len(found) else found


def text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
