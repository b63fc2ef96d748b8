"""Refuses packed tables that would unpack to far more than they seem to hold, before they fill the memory.

What such a file says about its own size is not enough: one long text may be stored once and used in every row.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import FileError
from cuelens.core.text_files import check_size

MAX_CELLS = 50_000_000
_MEGABYTE = 1024**2


class UnpackingLimit(NamedTuple):
    """A file may unpack to `times` its own size, or to `always` bytes if that is more."""

    times: int
    always: int


WORKBOOK = UnpackingLimit(100, 50 * _MEGABYTE)
REPEATED_TEXT = UnpackingLimit(1000, 200 * _MEGABYTE)  # for the cells of a table, with each text as often as it is used


def check_unpacked(path: Path, size: int, limit: UnpackingLimit) -> None:
    """Raises FileError if `size` bytes are more than this file may unpack to."""
    check_size(path, size)
    if size > limit.always and size > limit.times * path.stat().st_size:
        raise FileError(
            path,
            f"it unpacks to more than {limit.always // _MEGABYTE} MB and {limit.times:,} times its own size, which is "
            "the limit. If it is sound, save it as CSV or JSON Lines.",
        )


def check_cells(path: Path, count: int) -> None:
    """Raises FileError if a packed table has too many cells."""
    if count > MAX_CELLS:
        raise FileError(path, f"it has more than {MAX_CELLS:,} cells, which is the limit. Split it.")


def batches_within_limits(path: Path, batches: Iterable[Any]) -> list[Any]:
    """Returns the record batches of a Parquet or Arrow file. It stops with FileError once they hold too much."""
    kept, size, cells = [], 0, 0
    for batch in batches:
        size, cells = size + sum(map(_unpacked_bytes, batch.columns)), cells + batch.num_rows * batch.num_columns
        check_unpacked(path, size, REPEATED_TEXT)
        check_cells(path, cells)
        kept.append(batch)
    return kept


def _unpacked_bytes(column: Any) -> int:
    """Returns about how large an Arrow array is once each row has its own copy of the text that it uses."""
    import pyarrow.compute
    import pyarrow.types

    if not pyarrow.types.is_dictionary(column.type) or not pyarrow.types.is_string(column.type.value_type):
        return int(column.nbytes)
    lengths = pyarrow.compute.binary_length(column.dictionary)
    return int(column.indices.nbytes + (pyarrow.compute.sum(lengths.take(column.indices)).as_py() or 0))
