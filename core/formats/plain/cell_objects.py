"""Spreads the objects in a table's cells over columns such as meta.question, so that they can hold fields."""

from collections.abc import Iterator
from typing import Any

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Row, Table
from cuelens.core.text import normalise_name

from .names import MAIN_FIELDS, role_of

_MAX_DEPTH, _MAX_KEYS = 3, 60  # a deeper or a wider object stays one cell


def with_objects_as_columns(table: Table) -> Table:
    """Returns the table with its objects spread out, if it is reshaped anyway, or they hold a field that it lacks."""
    objects = {name: found for name in table.columns if (found := _objects_in(table, name))}
    outside = {role_of(name).field for name in table.columns if name not in objects}
    inside = {role_of(f"{name}.{key}").field for name, found in objects.items() for cell in found for key in cell}
    lacking = (MAIN_FIELDS | {"correct"} if "response" in outside else MAIN_FIELDS) - outside
    is_unknown = not outside & {"question", "response", "id"}
    if not (objects and (table.is_reshaped or is_unknown or inside & lacking)):
        return table
    outline: dict[str, tuple[str, ...]] = {}

    def spread(name: str, cell: Any, steps: tuple[str, ...], depth: int) -> Iterator[tuple[str, Any]]:
        if depth < _MAX_DEPTH and _is_record(name, cell):
            for key, inner in cell.items():
                yield from spread(f"{name}.{key}", inner, (*steps, str(key)), depth + 1)
        elif cell is not None:
            outline[name] = steps
            yield name, cell

    def flat_cells(row: Row) -> Iterator[tuple[str, Any]]:
        for name, cell in row.items():
            if name in objects:
                yield from spread(name, cells.parse_nested(cell), table.outline.get(name, (name,)), 0)
            else:
                yield name, cell

    return table.with_rows([dict(flat_cells(row)) for _, row in table.rows], outline)


def _objects_in(table: Table, column: str) -> list[Row]:
    """Returns a sample of a column's cells if they are objects, or spell them, whose keys could be columns."""
    sample = table.sample(column)
    if not all(type(cell) is dict or (type(cell) is str and cell[0] == "{") for cell in sample):
        return []
    if role_of(column).field != "response":  # a reply that is written in JSON is still one reply
        sample = list(map(cells.parse_nested, sample))
    return sample if all(_is_record(column, cell) for cell in sample) else []


def _is_record(name: str, cell: Any) -> bool:
    """Returns whether a cell is an object whose keys are names, and is not one value: options, a span or a reply."""
    field = role_of(name).field
    if type(cell) is not dict or field == "choices" or len(cell) > _MAX_KEYS:
        return False
    names = {normalise_name(str(key)) for key in cell}
    is_one_value = (field in ("response", "answer") and "start" in names) or (field == "response" and "answer" in names)
    are_numbers = {type(inner) for inner in cell.values()} in ({float}, {float, int})
    is_one_value = is_one_value or (are_numbers and field in ("response", "option_scores"))
    return not is_one_value and any(len(key) > 1 for key in names)
