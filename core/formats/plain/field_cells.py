"""Looks up a plain table's cells by the field that they hold."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.by_column import ByColumn
from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.text import replace_surrogates

from .columns import Columns


class FieldCells:
    """A table's cells, one at a time or as lists with an entry for each row. A constant stands in for a column."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table, self.columns, self.column_of = table, columns, columns.of

    @cached_property
    def by_column(self) -> ByColumn:
        return ByColumn(self.table)

    def text(self, row: Row, field: str) -> str:
        column = self.column_of.get(field)
        return self.columns.constants.get(field, "") if column is None else cell_text(row.get(column)).strip()

    def value(self, row: Row, field: str) -> Any:
        """Returns a field's cell as it is, or a list of its cells if it has several columns."""
        columns = self.columns.all.get(field)
        if not columns:
            return self.columns.constants.get(field)
        return row.get(columns[0]) if len(columns) == 1 else [row.get(column) for column in columns]

    def videos(self, row: Row) -> tuple[str, ...]:
        return tuple(cells.split_items(cells.parse_nested(self.value(row, "video"))))

    def texts(self, field: str) -> list[str]:
        column = self.column_of.get(field)
        if column is None:
            return [self.columns.constants.get(field, "")] * len(self.by_column.rows)
        return self.by_column.texts(column)

    def columns_of(self, fields: Iterable[str]) -> list[str]:
        return [column for field in fields for column in self.columns.all.get(field, ())]

    @cached_property
    def other_cells(self) -> list[dict[str, str]]:
        """Each row's filled cells in the columns that hold no field. Equal rows share a dictionary."""
        names = [replace_surrogates(name) for name in self.columns.others]
        if not names:
            return [{}] * len(self.by_column.rows)

        @lru_cache(maxsize=4096)
        def filled(*texts: str) -> dict[str, str]:
            return {name: text for name, text in zip(names, texts, strict=True) if text}

        return list(map(filled, *map(self.by_column.texts, self.columns.others)))
