"""The three readers of plain tables. They parse alike, and differ in when they are offered a file."""

from dataclasses import replace
from pathlib import Path

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.formats.benchmarks.definitions import known_benchmarks
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.protocol import (
    CannotWrite,
    InputFile,
    Priority,
    Reader,
    ReviewedFile,
    WritingReader,
    WrittenFile,
)
from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.loading import TABLE_ENDINGS
from cuelens.core.formats.tables.table import Table, cell_text

from .columns import KEY_FIELDS, Columns, mapping_fits
from .flattening import flat_table
from .guessing import hints_at_answers, mapping_advice
from .parsing import read_plain
from .shards import name_shard
from .writer import PlainLayout


class MappedTableReader(Reader):
    """Reads a table that fits the whole of the user's mapping, even if it also looks like a benchmark's."""

    name = "mapped"
    title = ""
    endings = TABLE_ENDINGS
    priority = Priority.BY_USER

    def recognises(self, file: InputFile) -> bool:
        if all(not value or value.startswith("=") for value in file.mapping.values()):
            return False
        table = flat_table(file.table)
        columns = Columns.in_table(table, file.mapping)
        fits_wholly = columns.is_mapped and len(columns.applied) == len(file.mapping)
        return bool(table.rows) and columns.usable and fits_wholly

    def read(self, file: InputFile) -> list[Contents]:
        table = flat_table(file.table)
        return _read(table, Columns.in_table(table, file.mapping))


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
        columns = _best_columns(file)
        return bool(flat_table(file.table).rows) and (columns.usable or columns.found.doubt is not None)

    def read(self, file: InputFile) -> list[Contents]:
        return _read(flat_table(file.table), _best_columns(file))

    def write(self, reviewed: ReviewedFile, out: Path) -> WrittenFile:
        file = reviewed.original
        table = flat_table(file.table)
        has_new_questions = {asked.row for asked in reviewed.questions} - {asked.row for asked in reviewed.imported}
        if table.is_reshaped and (
            has_new_questions or reviewed.is_selection or not (table.documents and table.origins)
        ):
            raise CannotWrite(f"these questions cannot be nested as those of {file.path.name} are")
        choices = _best_columns(file).of.get("choices", "")
        if any(cells.right_flag_in(cells.parse_nested(cell)) for cell in table.sample(choices)):
            raise CannotWrite(f"the options of {file.path.name} mark the right one themselves")
        return file.without_odd_rows(lambda: PlainLayout(table)).write(reviewed, out)


class SupplementReader(Reader):
    """Reads a table that asks nothing and only adds to questions or clips, such as one of ids and their difficulty."""

    name = "supplement"
    title = ""
    endings = TABLE_ENDINGS
    priority = Priority.LAST

    def recognises(self, file: InputFile) -> bool:
        table = flat_table(file.table)
        return bool(table.rows) and (Columns.in_table(table, file.mapping).is_mapped or not hints_at_answers(table))

    def read(self, file: InputFile) -> list[Contents]:
        table = flat_table(file.table)
        supplement = _read_supplement(table, Columns.in_table(table, file.mapping))
        return [supplement] if supplement else []


def _benchmarks_in_plain_tables() -> list[str]:
    return [benchmark.name for benchmark in known_benchmarks().values() if "recognise" in benchmark.data]


def _best_columns(file: InputFile) -> Columns:
    """Returns the columns under the first saved mapping that fits, unless the user mapped this table now."""
    table = flat_table(file.table)
    columns = Columns.in_table(table, file.mapping)
    if not columns.is_mapped:
        for saved in file.saved_mappings:
            if mapping_fits(table.columns, saved) and (by_saved := Columns.in_table(table, saved)).usable:
                return by_saved
    return columns


def _read(table: Table, columns: Columns) -> list[Contents]:
    if columns.found.doubt:
        raise InDoubt(table.path, *columns.found.doubt)
    if "question" not in columns.all and (supplement := _read_supplement(table, columns)):
        return [supplement]
    contents = read_plain(table, columns)
    name_shard(contents)
    contents.has_inferred_labels = not (contents.answers or columns.has_options or _lists_choices(contents))
    if contents.answers and not columns.has_questions and {"id", "answer"} <= columns.of.keys():
        for _, row in table.rows:
            if reference := cell_text(row.get(columns.of["answer"])).strip():
                contents.stated_references[cell_text(row.get(columns.of["id"])).strip()] = reference
    if columns.found.open_answers:
        return [contents, _read_open_answers(table, columns, *columns.found.open_answers)]
    return [contents]


def _read_open_answers(table: Table, columns: Columns, replies: str, references: str) -> Contents:
    """Returns what people said in their own words before they saw the options, as answers to open questions."""
    mapping = {field: columns.of.get(field, "") for field in ("id", "video", "question", "rater", "task", "dataset")}
    mapping |= {"response" if mapping["rater"] else "rater_response": replies, "answer": references}
    mapping |= dict.fromkeys(("choices", "A", "answer_index", "correct"), "")
    contents = read_plain(replace(table, notes=[]), Columns.in_table(table, mapping))
    contents.rows, contents.response_column, contents.is_open_version = 0, "", True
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


def _lists_choices(contents: Contents) -> bool:
    return any(question.is_lettered for question in contents.questions[:100])
