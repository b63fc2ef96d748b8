"""Recognises a table of reviews that CueLens exported. Its rows go to the importer as they are, which merges them."""

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import RECORD_COLUMN, Contents
from cuelens.core.formats.protocol import InputFile, Priority, TableReader
from cuelens.core.formats.tables.table import Header
from cuelens.core.text import normalise_name


class ReviewsTableReader(TableReader):
    """Reads the rows of a table of reviews, with their columns' names in snake case."""

    name = "CueLens reviews"
    title = ""
    priority = Priority.BY_USER

    def recognises_header(self, header: Header) -> bool:
        return RECORD_COLUMN in header or header.has("timed_notes", "reviewers", "starred")

    def read(self, file: InputFile) -> list[Contents]:
        table = file.table
        if RECORD_COLUMN not in file.header:
            raise FileError(table.path, f"this table of reviews has lost its column {RECORD_COLUMN}.")
        names = {name: normalise_name(name) for name in table.columns}
        rows = [(number, {names.get(name, ""): cell for name, cell in row.items()}) for number, row in table.rows]
        return [Contents(table.path, self.name, table.unit, len(rows), reviews=rows, notes=table.notes)]
