"""Finds the reader for a file and reads it. The importer, the dialogs and the help texts all ask here what is read."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cuelens.core.errors import CueLensError, FileError, InDoubt
from cuelens.core.text_files import read_start

from .contents import Contents
from .plain.columns import Columns
from .plain.flattening import flat_table
from .plain.guessing import mapping_advice
from .protocol import InputFile, Priority, Reader, TableReader
from .registry import READERS
from .tables.loading import TABLE_ENDINGS, TEXT_ENDINGS
from .tables.settings import setting_in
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
    readers = [reader for reader in READERS if reader.endings >= TABLE_ENDINGS]
    if parts := _read_by_first(file, [reader for reader in readers if reader.priority > Priority.BY_NAME_OR_BYTES]):
        return parts
    raise NeedsMapping(table.path, mapping_advice(_table_with_rows(file)))


def is_for_built_in(path: Path, mapping: Mapping[str, str], saved: Sequence[Mapping[str, str]]) -> bool:
    """Returns whether a built-in reader takes a file, which a plug-in's kind of track must then leave alone."""
    readers = [reader for reader in READERS.built_in() if path.suffix.lower() in reader.endings]
    try:
        return bool(_read_by_first(input_file(path, mapping, saved), readers))
    except FileError as error:
        return _is_meant_for_us(error)


def _is_meant_for_us(error: FileError) -> bool:
    """Returns whether a built-in reader's error is about a table of ours, and not about a file of another format."""
    return isinstance(error, InDoubt) or (not isinstance(error, NotATable) and mentions_our_columns(error.path))


def _read_by_first(file: InputFile, readers: Sequence[Reader]) -> list[Contents]:
    """Returns what the first reader that knows the file makes of it, or nothing.

    A plug-in's reader gets only a file that no built-in one recognises, unless the user has chosen it by its name.
    """
    if name := setting_in(file.mapping, "reader"):
        return _read_by_chosen(file, name)
    readers = sorted(readers, key=lambda reader: reader.priority)
    added = [reader for reader in readers if READERS.guard_of(reader.name)]
    errors: list[FileError] = []
    for reader in (*(reader for reader in readers if reader not in added), *added):
        if errors and reader not in added:
            continue
        try:
            is_recognised = reader.recognises(file)
        except FileError as error:  # what is no table to the built-in readers may still be a plug-in's file
            if not added or (reader not in added and _is_meant_for_us(error)):
                raise
            errors.append(error)
            continue
        if is_recognised and (parts := _read_with(reader, file)):
            _name_other_readers(file, parts[0], [other for other in added if other is not reader])
            return parts
    if errors:
        raise errors[0]
    return []


def _read_by_chosen(file: InputFile, name: str) -> list[Contents]:
    try:
        reader = READERS[name]
    except CueLensError as error:
        raise NotATable(file.path, f"{error} Install the plug-in that adds it.") from error
    if not (parts := _read_with(reader, file)):
        raise NotATable(file.path, f'the reader "{name}" does not read it.')
    for part in parts:  # the study remembers the choice
        part.mapping = {**part.mapping, "reader": f"={name}"}
    return parts


def _name_other_readers(file: InputFile, contents: Contents, others: Sequence[Reader]) -> None:
    """Tells the user of the plug-ins' readers that were passed over, and how to choose one."""
    for reader in others:
        with suppress(FileError):
            if reader.recognises(file):
                flag = f"--map {shlex.quote(f'reader=={reader.name}')}"
                note = f"A plug-in's reader, {reader.name}, knows this file too. To use that, import it with {flag}."
                contents.notes.append(note)
                contents.advice = contents.advice and f"{contents.advice} {note}"


def _read_with(reader: Reader, file: InputFile) -> list[Contents]:
    """Returns what a reader makes of a file, with notes on any odd rows that were left out."""
    parts = file.without_odd_rows(lambda: reader.read(file))
    if parts and "table" in vars(file):
        table, first = file.table.flat or file.table, parts[0]
        first.rows, first.left_out = first.rows + len(table.left_out), len(table.left_out)
        first.notes = [*dict.fromkeys(first.notes), *table.left_out_notes()]
    return parts


def is_benchmarks_header(names: list[str]) -> bool:
    """Returns whether a built-in reader knows a table by these columns."""
    header = Header(names)
    return any(reader.recognises_header(header) for reader in READERS.built_in() if isinstance(reader, TableReader))


def input_file(path: Path, mapping: Mapping[str, str], saved: Sequence[Mapping[str, str]] = ()) -> InputFile:
    """Returns a file as readers are given it. Nothing is read until a reader asks."""

    def is_header(names: list[str]) -> bool:
        return is_benchmarks_header(names) or any(Columns(names, candidate).usable for candidate in (mapping, *saved))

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
