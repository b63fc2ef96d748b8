"""The arrays in NumPy's .npy and .npz files. Sizes are checked before anything is loaded, and nothing is unpickled."""

import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from cuelens.core.errors import FileError
from cuelens.core.tracks import limits

# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (ValueError, TypeError, EOFError, SyntaxError, TokenError, RuntimeError, zipfile.BadZipFile, zlib.error)
_CUT = "the array is cut off or damaged."


@dataclass(frozen=True)
class UnreadArray:
    """An array that has not been read yet."""

    path: Path
    file: IO[bytes]
    start: int
    shape: tuple[int, ...]
    by_column: bool
    dtype: np.dtype

    @property
    def is_numbers(self) -> bool:
        return self.dtype.kind in "fiu"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, rows: slice | None = None) -> np.ndarray:
        if self.dtype.hasobject:
            raise FileError(self.path, "it holds Python objects, which are never run. Save the joints alone.")
        if self.size * self.dtype.itemsize > limits.ARRAY_BYTES:
            most = limits.ARRAY_BYTES // limits.MEGABYTE
            raise FileError(self.path, f"an array of shape {self.shape} is past the limit of {most:,} MB. Split it.")
        if rows is not None and self.by_column:
            return self.read()[rows]
        shape, skipped = self.shape, 0
        if rows is not None:
            shape, skipped = (rows.stop - rows.start, *shape[1:]), rows.start * math.prod(shape[1:])
        with _explained(self.path):
            self.file.seek(self.start + skipped * self.dtype.itemsize)
            data = self.file.read(math.prod(shape) * self.dtype.itemsize)
            return np.frombuffer(data, self.dtype).reshape(shape, order="F" if self.by_column else "C")


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, UnreadArray]]:
    """By name. The one array of an .npy file has the name "". The content decides, not the ending."""
    with ExitStack() as opened:
        with _explained(path):
            file = opened.enter_context(path.open("rb"))
            opening = file.read(len(npy.MAGIC_PREFIX))
            file.seek(0)
            if opening == npy.MAGIC_PREFIX:
                arrays = {"": _stored(path, file)}
            elif opening.startswith(b"PK"):
                archive = opened.enter_context(zipfile.ZipFile(file))
                members = [name for name in archive.namelist() if name.endswith(".npy")]
                if len(members) > limits.ARRAYS:
                    raise FileError(path, f"it holds more than {limits.ARRAYS:,} arrays. Save one clip's joints.")
                arrays = {name[:-4]: _stored(path, opened.enter_context(archive.open(name))) for name in members}
            else:
                raise FileError(path, "this is not a NumPy .npy or .npz file.")
        yield arrays


def _stored(path: Path, file: IO[bytes]) -> UnreadArray:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    with warnings.catch_warnings(action="ignore"):  # that the header is old or odd, which does not matter
        shape, by_column, dtype = read_header(file)
    if any(length < 0 for length in shape):
        raise FileError(path, _CUT)
    return UnreadArray(path, file, file.tell(), shape, by_column, dtype)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise FileError.from_os(path, error) from error
    except (*_DAMAGE, OSError) as error:
        raise FileError(path, _CUT) from error
