"""Opens the arrays in .npy and .npz files. Sizes are checked before anything is loaded, and nothing is unpickled."""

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
_CUT_OFF = "the array is cut off or damaged."


@dataclass(frozen=True)
class UnreadArray:
    """An array whose header has been read, and whose data is still in its open file."""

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
        """Returns the array, or these rows of it. Raises FileError if it is too large or holds Python objects."""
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
        with _as_file_errors(self.path):
            self.file.seek(self.start + skipped * self.dtype.itemsize)
            data = self.file.read(math.prod(shape) * self.dtype.itemsize)
            return np.frombuffer(data, self.dtype).reshape(shape, order="F" if self.by_column else "C")


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, UnreadArray]]:
    """Yields a file's arrays by name. The one array of an .npy file is named "". The ending is ignored."""
    with ExitStack() as opened:
        with _as_file_errors(path):
            file = opened.enter_context(path.open("rb"))
            opening = file.read(len(npy.MAGIC_PREFIX))
            file.seek(0)
            if opening == npy.MAGIC_PREFIX:
                arrays = {"": _read_header(path, file)}
            elif opening.startswith(b"PK"):
                archive = opened.enter_context(zipfile.ZipFile(file))
                members = [name for name in archive.namelist() if name.endswith(".npy")]
                if len(members) > limits.ARRAYS:
                    raise FileError(path, f"it holds more than {limits.ARRAYS:,} arrays. Save one clip's joints.")
                arrays = {name[:-4]: _read_header(path, opened.enter_context(archive.open(name))) for name in members}
            else:
                raise FileError(path, "this is not a NumPy .npy or .npz file.")
        yield arrays


def _read_header(path: Path, file: IO[bytes]) -> UnreadArray:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    with warnings.catch_warnings(action="ignore"):  # that the header is old or odd, which does not matter
        shape, by_column, dtype = read_header(file)
    if any(length < 0 for length in shape):
        raise FileError(path, _CUT_OFF)
    return UnreadArray(path, file, file.tell(), shape, by_column, dtype)


@contextmanager
def _as_file_errors(path: Path) -> Iterator[None]:
    """Turns what NumPy and zipfile raise into a FileError."""
    try:
        yield
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise FileError.from_os(path, error) from error
    except (*_DAMAGE, OSError) as error:
        raise FileError(path, _CUT_OFF) from error
