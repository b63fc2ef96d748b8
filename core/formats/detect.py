"""Finds the reader for a file and reads it. The importer, the dialogs and the help texts all ask here what is read."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.text_files import read_start

from .contents import Contents
from .plain.columns import Columns
from .plain.flattening import flat_table
from .plain.guessing import mapping_advice
from .protocol import InputFile, Priority, Reader, TableReader
from .registry import READERS
from .tables.loading import TABLE_ENDINGS, TEXT_ENDINGS
from .tables.table import CellCache, Header, NotATable, Table

_TELLING_COLUMN = re.compile(
    r"\b(question|response|prediction|pred|doc_id|utterance|recording|conversations|run_id|cuelens_record|__dj__\w+)\b"
)


class NeedsMapping(NotATable):
    """No reader knows a table's columns, so the user must say which holds what."""


def endings() -> frozenset[str]:
    """Returns the file endings that the registered readers accept, such as ".csv"."""
    return frozenset(ending for reader in READERS for ending in reader.endings)


def format_titles() -> list[str]:
    """Returns the names of the formats that CueLens reads, for help texts and errors."""
    return [reader.title for reader in READERS if reader.title]


def read(
    path: Path,
    mapping: Mapping[str, str] | None = None,
    saved: Sequence[Mapping[str, str]] = (),
    memory: CellCache | None = None,
) -> list[Contents]:
    """Returns a file's contents, in one part for each dataset that it names.

    The ending only narrows the choice of readers. The content decides, because names mislead. `saved` mappings are
    tried on tables that no reader knows. Files that are given one `memory` share the questions that they repeat.
    Raises NotATable if the file is sound and no reader knows it, and FileError if it is damaged.
    """
    file = input_file(path, mapping or {}, saved)
    if memory is not None:
        file.cache = memory
    ending = path.suffix.lower()
    if parts := _read_by_first(file, [reader for reader in READERS if ending in reader.endings]):
        return parts
    if ending not in TABLE_ENDINGS:
        raise NotATable(path, f"it is in none of the formats that CueLens reads: {', '.join(format_titles())}.")
    raise NeedsMapping(path, mapping_advice(_table_with_rows(file)))


def read_in_memory(table: Table, saved: Sequence[Mapping[str, str]] = ()) -> list[Contents]:
    """Does what `read` does, for a table that has no file. It is offered to the readers that take any table."""
    file = input_file(table.path, table.mapping, saved)
    file.table, file.cache = table, table.cache
    takes_tables = (reader for reader in READERS if reader.endings >= TABLE_ENDINGS)
    if parts := _read_by_first(
        file, [reader for reader in takes_tables if reader.priority > Priority.BY_NAME_OR_BYTES]
    ):
        return parts
    raise NeedsMapping(table.path, mapping_advice(_table_with_rows(file)))


def _read_by_first(file: InputFile, readers: Sequence[Reader]) -> list[Contents]:
    """Returns what the first reader that knows the file makes of it, or nothing."""
    for reader in sorted(readers, key=lambda reader: reader.priority):
        if reader.recognises(file) and (parts := _read_with(reader, file)):
            return parts
    return []


def _read_with(reader: Reader, file: InputFile) -> list[Contents]:
    """Returns what a reader makes of a file, with notes on any odd rows that were left out."""
    parts = file.without_odd_rows(lambda: reader.read(file))
    if parts and "table" in vars(file):
        table, first = file.table.flat or file.table, parts[0]
        first.rows, first.left_out = first.rows + len(table.left_out), len(table.left_out)
        first.notes = [*dict.fromkeys(first.notes), *table.left_out_notes()]
    return parts


def input_file(path: Path, mapping: Mapping[str, str], saved: Sequence[Mapping[str, str]] = ()) -> InputFile:
    """Returns a file as readers are given it. Nothing is read until a reader asks."""
    table_readers = [reader for reader in READERS if isinstance(reader, TableReader)]

    def is_header(names: list[str]) -> bool:
        header = Header(names)
        if any(reader.recognises_header(header) for reader in table_readers):
            return True
        return any(Columns(names, candidate).usable for candidate in (mapping, *saved))

    return InputFile(path, is_header, mapping, saved)


def load_rows(path: Path, mapping: Mapping[str, str] | None = None) -> Table:
    """Returns a file's rows, with any nesting undone, for the user to map. Raises NotATable if it has none."""
    return _table_with_rows(input_file(path, mapping or {}))


def mentions_our_columns(path: Path) -> bool:
    """Returns whether a file that cannot be read was evidently meant as questions or answers.

    The import of a folder stops at such a file, and skips other unreadable ones. Only text tables can be told apart
    by their first words: a damaged workbook or archive is always taken to be meant.
    """
    if path.suffix.lower() not in TEXT_ENDINGS:
        return True
    try:
        start = read_start(path, 4096)
    except FileError:
        return True
    return _TELLING_COLUMN.search(start.replace("\0", "").lower()) is not None


def _table_with_rows(file: InputFile) -> Table:
    table = flat_table(file.table)
    if not table.rows:
        cause = "it holds no list of objects." if table.documents else "it has a header and no rows."
        raise NotATable(table.path, cause)
    return table
