"""Reads and writes the Parquet and Arrow files in which the Hugging Face hub and its library keep datasets."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError, first_line
from cuelens.core.json_files import as_dict, dig
from cuelens.core.text_files import check_size, read_start

from .table import Row, Table, cell_text
from .unpacking import REPEATED_TEXT, batches_within_limits, check_cells, check_unpacked

ARROW_ENDINGS = frozenset({".parquet", ".arrow"})
_ROWS_AT_ONCE = 64  # so few that the longest cells still fit in memory


def read_arrow(table: Table) -> None:
    """Fills the table from its file. Columns of bytes are not read, and a class's number becomes its name."""
    import pyarrow

    path = table.path
    try:
        with path.open("rb") as file:
            data, schema = _read_parquet(path, file) if path.suffix.lower() == ".parquet" else _read_stream(path, file)
            rows = data.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        if read_start(path, 64).startswith("version https://git-lfs"):
            raise FileError(path, "this is a Git LFS pointer, not the table. Fetch it with: git lfs pull") from error
        raise FileError(path, f"it is cut off or damaged ({first_line(error)[:120]}). Fetch it again.") from error
    if with_bytes := [field.name for field in schema if _has_bytes(field.type)]:
        table.notes.append(f"the pictures, videos or other bytes inside {', '.join(with_bytes)} were not read.")
    table.columns = [name for name in data.column_names if not name.startswith("__index_level_")]
    table.rows = list(enumerate(rows, 1))
    for name in table.columns:
        if classes := _class_names(schema, name):
            for row in rows:
                row[name] = classes[row[name]] if row[name] in range(len(classes)) else None
        elif _is_file_with_path(schema.field(name).type):
            for row in rows:
                row[name] = dig(row[name], "path")


def write_arrow(path: Path, rows: Sequence[Row], columns: Sequence[str]) -> None:
    """Saves the rows. A column whose cells have several types is saved as text."""
    import pyarrow
    import pyarrow.parquet

    def array_of(name: str) -> Any:
        cells = [row.get(name) for row in rows]
        try:
            return pyarrow.array(cells)
        except (pyarrow.ArrowException, OverflowError, UnicodeError):
            return pyarrow.array([None if cell is None else cell_text(cell) for cell in cells])

    data = pyarrow.table({name: array_of(name) for name in columns})
    with path.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            pyarrow.parquet.write_table(data, file)
        else:
            with pyarrow.ipc.new_stream(file, data.schema) as stream:
                stream.write_table(data)


def _read_parquet(path: Path, file: Any) -> tuple[Any, Any]:
    """Returns the data without its bytes, and the whole file's schema."""
    import pyarrow.parquet

    source = pyarrow.parquet.ParquetFile(file)
    schema, metadata = source.schema_arrow, source.metadata
    wanted = [name for field in schema for name in _paths_without_bytes(field)]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    all_chunks = (group.column(number) for group in groups for number in range(group.num_columns))
    prefixes = tuple(f"{name}." for name in wanted)
    chunks = [chunk for chunk in all_chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]
    check_unpacked(path, sum(chunk.total_uncompressed_size for chunk in chunks), REPEATED_TEXT)
    check_cells(path, sum(chunk.num_values for chunk in chunks))
    batches = batches_within_limits(path, source.iter_batches(_ROWS_AT_ONCE, columns=wanted, use_threads=False))
    return pyarrow.Table.from_batches(batches) if batches else source.read(wanted), schema


def _read_stream(path: Path, file: Any) -> tuple[Any, Any]:
    import pyarrow.ipc

    check_size(path)
    is_seekable_format = file.read(6) == b"ARROW1"
    file.seek(0)
    source = (pyarrow.ipc.open_file if is_seekable_format else pyarrow.ipc.open_stream)(file)
    batches = map(source.get_batch, range(source.num_record_batches)) if is_seekable_format else source
    data = pyarrow.Table.from_batches(batches_within_limits(path, batches), source.schema)
    wanted = [field.name for field in data.schema if not _has_bytes(field.type) or _is_file_with_path(field.type)]
    return data.select(wanted), data.schema


def _paths_without_bytes(field: Any) -> Iterator[str]:
    if not _has_bytes(field.type):
        yield field.name
    elif _is_file_with_path(field.type):
        yield f"{field.name}.path"


def _has_bytes(kind: Any) -> bool:
    import pyarrow.types

    is_bytes = pyarrow.types.is_binary(kind) or pyarrow.types.is_large_binary(kind)
    return is_bytes or any(_has_bytes(kind.field(number).type) for number in range(kind.num_fields))


def _is_file_with_path(kind: Any) -> bool:
    """Returns whether a column's type is the hub's for a video or a picture."""
    return {kind.field(number).name for number in range(kind.num_fields)} == {"bytes", "path"}


def _class_names(schema: Any, column: str) -> list[Any]:
    """Returns the names that a column's numbers stand for, if the hub's library noted any."""
    try:
        noted = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    except (ValueError, RecursionError):
        return []
    feature = as_dict(dig(noted, "info", "features", column))
    names = feature.get("names")
    return names if feature.get("_type") == "ClassLabel" and isinstance(names, list) else []
