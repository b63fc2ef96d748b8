"""Loads a CSV, TSV, xlsx, JSON or Parquet file as a `Table`, and undoes what spreadsheets and pandas did to it."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from cuelens.core.formats.contents import RECORD_COLUMN
from cuelens.core.json_files import parse_documents
from cuelens.core.text import is_live_formula, normalise_name, parse_number, unescape_formula
from cuelens.core.text_files import CUT_OFF, check_size, read_text

from . import delimited
from .delimited import MAX_COLUMNS, MAX_TITLE_ROWS, CellRows
from .json_lists import find_row_lists
from .parquet import ARROW_ENDINGS, read_arrow
from .table import BadCell, BadRows, Header, IsHeader, NotATable, Table, cell_text
from .totals import ID_COLUMN, find_summary_rows
from .workbook import read_sheets

TEXT_ENDINGS = frozenset({".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"})
TABLE_ENDINGS = TEXT_ENDINGS | ARROW_ENDINGS | {".xlsx"}
_REPLY_COLUMNS = frozenset({"response", "prediction", "generated_response"})
_FLOAT_ID = re.compile(r"[0-9]+\.0")
_LOCATED_SENTENCE = re.compile(r"(\S+) ([0-9.]{1,20}) ([0-9.]{1,20})##(.+)")  # a video, a span and what happens in it
_MARKDOWN_RULE = re.compile(r"\s*:?-+:?\s*")  # a cell of the line under a Markdown table's header


class _NoHeader(NotATable):
    def __init__(self, path: Path, first_line: str) -> None:
        super().__init__(path, f'no header row was recognised; the file starts "{first_line.strip()[:80]}".')


def load_table(path: Path, is_known_header: IsHeader, mapping: Mapping[str, str]) -> Table:
    """Returns the rows under a header that is known, or failing that, under the first row that looks like one."""
    try:
        return read_table(path, is_known_header, mapping)
    except _NoHeader:
        return read_table(path, _is_plausible_header, mapping)


def read_table(path: Path, is_header: IsHeader, mapping: Mapping[str, str] | None = None) -> Table:
    """Returns the rows under the first row that `is_header` accepts, which decides the delimiter too."""
    table = Table(path, mapping=mapping or {})
    if path.suffix.lower() in ARROW_ENDINGS:
        read_arrow(table)
        return table
    check_size(path)
    if path.suffix.lower() == ".xlsx":
        _read_workbook(table, is_header)
    else:
        text = delimited.strip_markdown_fence(path, read_text(path, table.notes), table.notes)
        first_character = text[:4096].lstrip()[:1]
        if not first_character:
            raise NotATable(path, "the file is empty.")
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or first_character == "{":
            _read_json(table, text, is_header)
        elif _LOCATED_SENTENCE.match(text):
            _read_located_sentences(table, text)
        else:
            _read_delimited(table, text, is_header)
    if len(table.columns) <= MAX_COLUMNS and RECORD_COLUMN not in Header(table.columns) and is_header(table.columns):
        _leave_out_summaries(table)
        restore_whole_ids(table)
    return table


def _is_plausible_header(names: list[str]) -> bool:
    """Accepts two or more different names, of which the first is no number. Years or question numbers may follow."""
    filled = [name.strip() for name in names if name.strip()]
    return len(set(filled)) > 1 and parse_number(filled[0]) is None


def _read_json(table: Table, text: str, is_header: IsHeader) -> None:
    """The rows are the documents themselves, the items of arrays, or the items of lists inside one object."""
    rows = parse_documents(table.path, text, table.notes)
    if len(rows) > 1 and _lists_names(rows[0][1]) and all(type(cells) is list for _, cells in rows):
        table.unit, table.is_reshaped = "line", True  # the lines are a header and rows of cells
        _fill(table, rows)
        return
    table.documents = rows
    lists = find_row_lists(table.path, table.top_object, is_header, table.mapping, table.notes)
    if lists.rows:
        table.lists = lists
        rows = [(1, lists.labelled_rows(name)) for name in lists.rows]
        if table.setting("lists"):
            table.use_setting("lists", table.setting("lists"))
    if all(isinstance(document, list) for _, document in rows):
        table.unit = "item"
        rows = list(enumerate(chain.from_iterable(items for _, items in rows), 1))
    else:
        table.unit = "line"
    if not any(type(row) is dict for _, row in rows[:2]):
        return
    columns: dict[str, Any] = {}
    odd = {}
    for number, row in rows:
        if type(row) is dict:
            columns |= row
            if len(row) > MAX_COLUMNS and len(rows) > 1:  # one object alone may be a table that is keyed by id
                raise table.error(number, f"it has {len(row):,} columns, and the limit is {MAX_COLUMNS:,}.")
        else:
            odd[number] = BadCell("this is not an object, as the others are.")
    table.columns, table.rows = list(columns), rows
    _leave_out(table, odd)


def _lists_names(document: Any) -> bool:
    return type(document) is list and all(type(name) is str for name in document) and _is_plausible_header(document)


def _read_located_sentences(table: Table, text: str) -> None:
    """Reads lines such as "v1 2.5 6.0##a person sits down", which have no header."""
    table.unit, table.columns, table.is_reshaped = "line", ["video", "query", "reference"], True
    odd = {}
    for number, line in enumerate(text.split("\n"), 1):
        if parts := _LOCATED_SENTENCE.fullmatch(line.strip()):
            video, start, end, query = parts.groups()
            table.rows.append((number, {"video": video, "query": query, "reference": f"[{start}, {end}]"}))
        elif line.strip():
            table.rows.append((number, {}))
            odd[number] = BadCell("this is not VIDEO START END##SENTENCE, as the first line is.")
    _leave_out(table, odd)


def _leave_out(table: Table, odd: Mapping[int, BadCell]) -> None:
    if odd and not table.leave_out(odd):
        raise BadRows(table, odd)


def _read_delimited(table: Table, text: str, is_header: IsHeader) -> None:
    is_guess = is_header is _is_plausible_header
    dialect = delimited.find_dialect(table.path, text, is_header, by_width=is_guess)
    if dialect is None:
        raise _NoHeader(table.path, text[:200_000].lstrip().partition("\n")[0])
    # Doubtful quotation marks in a table that has yet to be mapped are asked about later, when it is imported.
    quotes = table.setting("quotes") or ("csv" if is_guess else "")
    table.dialect, rows = delimited.split_rows(table.path, text, dialect, quotes, table.notes)
    if table.setting("quotes") or not table.dialect.is_quoted:
        table.use_setting("quotes", "csv" if table.dialect.is_quoted else "text")
    if not text.endswith("\n") and _is_last_row_short(rows):
        number, _ = rows.pop()
        table.notes.append(CUT_OFF.format(place=f"row {number}"))
    if dialect.delimiter == "|" and len(rows) > 1 and _is_markdown_rule(rows[1][1]):
        rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows if not _is_markdown_rule(cells)]
    _fill(table, rows)
    if "'" in text and RECORD_COLUMN not in Header(table.columns):  # the importer unescapes a table of reviews itself
        _unescape_formulas(table)


def _is_last_row_short(rows: CellRows) -> bool:
    widths = [len(cells) for _, cells in rows[:-1] if cells]
    return len(widths) > 1 and len(rows[-1][1]) < min(widths)


def _is_markdown_rule(cells: list[str]) -> bool:
    return any(cells) and all(_MARKDOWN_RULE.fullmatch(cell) for cell in cells if cell)


def _read_workbook(table: Table, is_header: IsHeader) -> None:
    """The table is the first sheet that has a header."""
    sheets = read_sheets(table.path)
    with_header = {}
    for title, rows in sheets.items():
        top = [[cell_text(cell) for cell in cells] for _, cells in rows[: MAX_TITLE_ROWS + 10]]
        headers = [index for index, names in enumerate(top[:MAX_TITLE_ROWS]) if is_header(names)]
        if is_header is _is_plausible_header:
            wide = [index for index in headers if delimited.is_as_wide(top[index], top[index + 1 : index + 11])]
            headers = wide or headers
        if headers:
            with_header[title] = rows[headers[0] :]
    if not with_header:
        first_row = next((cells for rows in sheets.values() for _, cells in rows if any(cells)), [])
        raise _NoHeader(table.path, ", ".join(map(cell_text, first_row)))
    title, *others = with_header
    if others:
        table.notes.append(f'only sheet "{title}" was read. Save {", ".join(others)} as separate files.')
    _fill(table, with_header[title])


def _fill(table: Table, rows: CellRows) -> None:
    """Sets the table's columns and rows from rows of cells, of which the first is the header."""
    (header_number, header), *body = rows
    names = [cell_text(cell).strip() for cell in header]
    table.columns = [name for name in names if name]
    if len(table.columns) > MAX_COLUMNS:
        raise table.error(header_number, f"it has {len(table.columns):,} columns, and the limit is {MAX_COLUMNS:,}.")
    for name, count in Counter(table.columns).items():
        if count > 1:
            raise table.error(header_number, f'two columns are called "{name}". Rename one.')
    odd = {}
    for number, cells in body:
        if cells == header or _is_blank(cells):
            continue
        if len(cells) > len(names) and any(cell_text(cell).strip() for cell in cells[len(names) :]):
            odd[number] = BadCell(
                f"it has {len(cells)} cells and the header has {len(names)}. "
                "Put quotation marks around text that holds the separator."
            )
        table.rows.append((number, dict(zip(names, cells, strict=False))))
    _leave_out(table, odd)


def _is_blank(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 - any() takes three times as long
        if cell is not None and str(cell).strip():
            return False
    return True


def _unescape_formulas(table: Table) -> None:
    """Takes off the apostrophe that keeps a spreadsheet from running '=1+1. Replies stay as they were given.

    A writer that escapes formulas escapes them all, so in a file with an unescaped one the apostrophes are text.
    """
    escaped = [
        (number, row, name)
        for name in table.columns
        if normalise_name(name) not in _REPLY_COLUMNS
        for number, row in table.rows
        if row.get(name, "").startswith("'") and unescape_formula(row[name]) != row[name]
    ]
    if escaped and any(is_live_formula(cell) for _, row in table.rows for cell in row.values()):
        table.reinterpreted_rows |= {number for number, _, _ in escaped}
    elif escaped:
        number, row, name = escaped[0]
        table.notes.append(
            f"the apostrophe of cells such as {row[name][:30]} in row {number} was taken for a guard against "
            "spreadsheet formulas, and left out. Write two to keep one."
        )
        for _, row, name in escaped:
            row[name] = unescape_formula(row[name])
    new_names = {name: unescape_formula(name) for name in table.columns}
    if list(new_names.values()) != table.columns:
        table.columns = list(new_names.values())
        table.rows = [
            (number, {new_names.get(name, name): cell for name, cell in row.items()}) for number, row in table.rows
        ]


def _leave_out_summaries(table: Table) -> None:
    indexes = find_summary_rows(table.rows, table.columns, needs_id=bool(table.documents))
    if not indexes:
        return
    number, row = table.rows[indexes[0]]
    example = ", ".join(text for cell in row.values() if (text := cell_text(cell).strip()))[:60]
    more = f", as were {len(indexes) - 1:,} more" if len(indexes) > 1 else ""
    table.notes.append(f"{table.unit} {number} ({example}) was taken for totals or a footnote, and left out{more}.")
    left_out = set(indexes)
    table.rows = [row for index, row in enumerate(table.rows) if index not in left_out]
    if table.documents:
        table.columns = list(dict.fromkeys(chain.from_iterable(row for _, row in table.rows)))


def restore_whole_ids(table: Table) -> None:
    """Turns the id 7.0 back into 7. pandas writes every id of a column so, once the column has had an empty cell."""
    for name in table.columns:
        if ID_COLUMN.fullmatch(normalise_name(name)) or name == table.mapping.get("id"):
            ids = (row[name] for _, row in table.rows if row.get(name))
            if all(isinstance(text, str) and _FLOAT_ID.fullmatch(text) for text in ids):
                for _, row in table.rows:
                    if row.get(name):
                        row[name] = row[name].removesuffix(".0")
