"""Turns the columns whose names say that they hold milliseconds, such as start_ms, into columns of seconds."""

import re
from typing import Any

from cuelens.core.formats.tables import cells
from cuelens.core.formats.tables.table import Table, cell_text
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.text import normalise_name, parse_number

from .names import role_of

_IN_MILLISECONDS = re.compile(r"(.+?)_[(\[]?(?:in_)?(?:ms|msecs?|millis|milliseconds)[)\]]?")
_END_OF_SPAN = re.compile(r"(?:^|_)(?:start|end)(?:_|$)")
_DAY = 86_400_000  # milliseconds; a larger number is a date


def with_times_in_seconds(table: Table) -> Table:
    """Returns the table with such columns in seconds, and named without their unit. A latency stays as it is."""
    taken = {*map(normalise_name, table.columns)}
    names = {
        column: match[1]
        for column in table.columns
        if (match := _IN_MILLISECONDS.fullmatch(normalise_name(column[:200]))) and match[1] not in taken
        if column not in table.mapping.values() and _holds_clip_times(match[1], table.sample(column))
    }
    if not names:
        return table
    table.notes.append(f"{' and '.join(names)} held milliseconds, which were turned into seconds.")
    return table.with_rows(
        [
            {names.get(column, column): _in_seconds(cell) if column in names else cell for column, cell in row.items()}
            for _, row in table.rows
        ]
    )


def _holds_clip_times(name: str, sample: list[Any]) -> bool:
    if _END_OF_SPAN.search(name):
        return all((parse_number(cell_text(cell)) or 0) < _DAY for cell in sample)
    is_span = role_of(name).field in ("answer", "response") or name == "interval"
    return is_span and any(spans_in([cell_text(cell)]) for cell in sample)


def _in_seconds(cell: Any) -> Any:
    if (number := parse_number(cell_text(cell))) is not None:
        return number / 1000
    spans = [[start / 1000, end / 1000] for start, end in spans_in([cell_text(cells.parse_nested(cell))])]
    return spans[0] if len(spans) == 1 else spans or cell
