"""The three readers of plain tables. They parse alike, and differ in when they are offered a file."""

from pathlib import Path

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.formats.benchmarks.definitions import known_benchmarks
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.protocol import InputFile, Priority, Reader, ReviewedFile, WritingReader, WrittenFile
from cuelens.core.formats.tables.loading import TABLE_ENDINGS
from cuelens.core.formats.tables.table import Table, cell_text

from .columns import KEY_FIELDS, Columns, mapping_fits
from .guessing import hints_at_answers, mapping_advice
from .parsing import read_plain
from .writer import PlainLayout


class MappedTableReader(Reader):
    """Reads a table that fits the whole of the user's mapping, even if it also looks like a benchmark's."""

    name = "mapped"
    title = ""
    endings = TABLE_ENDINGS
    priority = Priority.BY_USER

    def recognises(self, file: InputFile) -> bool:
        columns = Columns(file.table.columns, file.mapping)
        fits_wholly = columns.is_mapped and len(columns.applied) == len(file.mapping)
        return bool(file.table.rows) and columns.usable and fits_wholly

    def read(self, file: InputFile) -> list[Contents]:
        return [_read(file.table, Columns(file.table.columns, file.mapping))]


class PlainTableReader(WritingReader):
    """Reads a table by a saved mapping or by the usual column names, and writes the cleaned copy of any plain table."""

    name = "plain"
    endings = TABLE_ENDINGS
    priority = Priority.PLAIN

    @property
    def title(self) -> str:
        return f"plain tables such as those of {' and '.join(_benchmarks_in_plain_tables())}"

    @property
    def formats(self) -> tuple[str, ...]:
        return (self.name, *_benchmarks_in_plain_tables())

    def recognises(self, file: InputFile) -> bool:
        return bool(file.table.rows) and _best_columns(file).usable

    def read(self, file: InputFile) -> list[Contents]:
        return [_read(file.table, _best_columns(file))]

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        return PlainLayout(reviewed.original.table).write(reviewed, out)


class SupplementReader(Reader):
    """Reads a table that asks nothing and only adds to questions or clips, such as one of ids and their difficulty."""

    name = "supplement"
    title = ""
    endings = TABLE_ENDINGS
    priority = Priority.LAST

    def recognises(self, file: InputFile) -> bool:
        table = file.table
        return bool(table.rows) and (Columns(table.columns, file.mapping).is_mapped or not hints_at_answers(table))

    def read(self, file: InputFile) -> list[Contents]:
        supplement = _read_supplement(file.table, Columns(file.table.columns, file.mapping))
        return [supplement] if supplement else []


def _benchmarks_in_plain_tables() -> list[str]:
    return [benchmark.name for benchmark in known_benchmarks().values() if "recognise" in benchmark.data]


def _best_columns(file: InputFile) -> Columns:
    """Returns the columns under the first saved mapping that fits, unless the user mapped this table now."""
    names = file.table.columns
    columns = Columns(names, file.mapping)
    if not columns.is_mapped:
        for saved in file.saved_mappings:
            if mapping_fits(names, saved) and (by_saved := Columns(names, saved)).usable:
                return by_saved
    return columns


def _read(table: Table, columns: Columns) -> Contents:
    if "question" not in columns.all and (supplement := _read_supplement(table, columns)):
        return supplement
    contents = read_plain(table, columns)
    contents.has_inferred_labels = not (contents.answers or columns.has_options)
    if contents.answers and not contents.questions and {"id", "answer"} <= columns.of.keys():
        for _, row in table.rows:
            if reference := cell_text(row.get(columns.of["answer"])).strip():
                contents.stated_references[cell_text(row.get(columns.of["id"])).strip()] = reference
    return contents


def _read_supplement(table: Table, columns: Columns) -> Contents | None:
    """Returns the table as a supplement, or None if it does not have one sound row for each question or clip."""
    if (supplement := columns.as_supplement()) is None:
        return None
    try:
        contents = read_plain(table, supplement)
    except FileError as error:
        if columns.usable or isinstance(error, InDoubt):
            raise
        return None
    if len(contents.questions) < len(table.rows) and not columns.usable:
        return None
    contents.key = next(field for field in KEY_FIELDS if field in columns.of)
    contents.key_column = columns.of[contents.key]
    contents.has_inferred_labels = not columns.has_options
    contents.advice = mapping_advice(table)
    contents.reference_column = supplement.of.get("answer", "")
    contents.references_are_positions = "answer_index" in columns.all
    return contents
