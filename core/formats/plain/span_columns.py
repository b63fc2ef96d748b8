"""Joins a span's two columns, such as pred_start and pred_end, into one that can hold a reference or a reply."""

import re

from cuelens.core.formats.tables.table import Row, Table, cell_text
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.text import normalise_name

from .names import role_of

_END_OF_SPAN = re.compile(r"(?:(.+)_)?(start|end)(?:_(?:time|sec|seconds|s))?(?:_(.+))?")
_BARE_NAMES = ("", "time", "timestamp", "moment", "segment", "span", "clip")  # before a start or an end, best first


def with_spans_joined(table: Table) -> Table:
    """Returns the table with one column for each such pair. In a table for grounding, bare ends are the reference."""
    ends: dict[str, dict[str, str]] = {}
    for column in table.columns:
        if (match := _END_OF_SPAN.fullmatch(normalise_name(column[:200]))) and not (match[1] and match[3]):
            ends.setdefault(match[1] or match[3] or "", {})[match[2]] = column
    pairs = {name: (pair["start"], pair["end"]) for name, pair in ends.items() if len(pair) == 2}
    paired = {column for pair in pairs.values() for column in pair}
    taken = {role_of(column).field for column in table.columns if column not in paired}
    spans = {name: pair for name, pair in pairs.items() if role_of(name).field in {"answer", "response"} - taken}
    bare = next((name for name in _BARE_NAMES if name in pairs), None)
    has_references = not {"answer", "answer_index"}.isdisjoint(taken | {role_of(name).field for name in spans})
    if bare is not None and not has_references and (spans or _is_grounding(table, taken)):
        spans["reference"] = pairs[bare]
    if not spans or not paired.isdisjoint(table.mapping.values()):
        return table
    joined = {column for pair in spans.values() for column in pair}

    def with_spans(row: Row) -> Row:
        times = {name: [cell_text(row.get(column)).strip() for column in pair] for name, pair in spans.items()}
        rest = {column: cell for column, cell in row.items() if column not in joined}
        return rest | {name: f"[{', '.join(both)}]" if all(both) else "" for name, both in times.items()}

    return table.with_rows([with_spans(row) for _, row in table.rows])


def _is_grounding(table: Table, fields: set[str]) -> bool:
    """Returns whether a table's replies are spans, or it has none, and only a query for each row."""
    if "choices" in fields or "answer" in table.mapping:
        return False
    replies = [cell for name in table.columns if role_of(name).field == "response" for cell in table.sample(name)]
    if not replies:
        return "query" in map(normalise_name, table.columns) and "question" not in map(normalise_name, table.columns)
    firsts = [cell[0][:2] if type(cell) is list and type(cell[0]) is list else cell for cell in replies]
    return 2 * sum(bool(spans_in([cell_text(cell)[:100]])) for cell in firsts) > len(replies)
