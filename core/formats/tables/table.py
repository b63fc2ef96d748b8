"""Rows from CSV, TSV, xlsx, JSON and JSON Lines. Nothing is converted: "007" and "None" stay text."""

import datetime
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from cuelens.core.errors import FileError
from cuelens.core.formats.contents import RECORD_COLUMN
from cuelens.core.json_files import Documents, keyed, parse_documents
from cuelens.core.text import is_live_formula, normalise_name, parse_number, replace_surrogates, unescape_formula
from cuelens.core.text_files import CUT_OFF, check_size, read_text

from . import delimited
from .delimited import MOST_COLUMNS, TITLE_ROWS, Dialect, Records
from .json_lists import Lists, row_lists
from .settings import setting_in
from .totals import ID_COLUMN, summary_rows
from .workbook import read_sheets

TABLE_ENDINGS = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson"})
_REPLIES = frozenset({"response", "prediction", "generated_response"})
_FLOAT_ID = re.compile(r"[0-9]+\.0")
_RULE = re.compile(r"\s*:?-+:?\s*")  # a cell of the line under a Markdown table's header
_to_json = json.JSONEncoder(ensure_ascii=False).encode

T = TypeVar("T")
Row = dict[str, Any]
CellCache = dict[Hashable, dict[Hashable, Any]]  # what cells were read as, by purpose
IsHeader = Callable[[list[str]], bool]


class NotATable(FileError):
    """The file is sound, but holds something else."""


class NoHeader(NotATable):
    pass


class BadCell(Exception):
    """Raised inside `Table.each`, which adds the file and the row."""


@dataclass
class Table:
    path: Path
    unit: str = "row"  # what the rows' numbers count
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[int, Row]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    documents: Documents = field(default_factory=list)  # of a JSON file, even one that holds no rows
    memory: CellCache = field(default_factory=dict)  # the tables of one import share it
    dialect: Dialect | None = None  # of a CSV or TSV file
    lists: Lists | None = None  # of a JSON object that holds its rows in lists
    mapping: Mapping[str, str] = field(default_factory=dict)  # the user's, for the settings in it
    settled: Mapping[str, str] = field(default_factory=dict)  # the settings that it was read with, as a mapping
    rewritten: frozenset[int] = frozenset()  # the rows with a cell that means something else than the file says

    def setting(self, name: str) -> str:
        return setting_in(self.settled, name) or setting_in(self.mapping, name)

    def settle(self, name: str, value: str) -> None:
        self.settled = {**self.settled, name: f"={value}"}

    def error(self, number: int, cause: str) -> FileError:
        return FileError(self.path, cause, f"{self.unit} {number}")

    def each(self, read: Callable[[int, Row], T]) -> list[T]:
        found = []
        for number, row in self.rows:
            try:
                found.append(read(number, row))
            except BadCell as error:
                raise self.error(number, str(error)) from None
        return found

    @property
    def whole(self) -> dict[str, Any]:
        """The one object that a JSON file is, if it is."""
        return keyed(self.documents[0][1]) if len(self.documents) == 1 else {}


class Header:
    """Columns by name, whatever their case and spacing."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = {normalise_name(name): name for name in reversed(list(columns))}

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def columns(self, *names: str) -> list[str]:
        """As the table spells those of them that it has."""
        return [self._columns[name] for name in names if name in self._columns]

    def has(self, *names: str) -> bool:
        return all(name in self._columns for name in names)

    def value(self, row: Row, *names: str) -> Any:
        """From the first of these columns that the row fills."""
        for name in names:
            if name in self._columns and (value := row.get(self._columns[name])) not in (None, ""):
                return value
        return None

    def text(self, row: Row, *names: str) -> str:
        return cell_text(self.value(row, *names)).strip()

    def needed(self, row: Row, *names: str) -> str:
        if text := self.text(row, *names):
            return text
        raise BadCell(f"its {names[0].replace('_', ' ')} is empty. Fill it in, or remove the row.")

    def others(self, *used: str) -> list[str]:
        return [column for name, column in reversed(self._columns.items()) if name not in used]


def read_table(path: Path, is_header: IsHeader, mapping: Mapping[str, str] | None = None) -> Table:
    """`is_header` tells the header from title rows above it, and so settles the delimiter too."""
    check_size(path)
    table = Table(path, mapping=mapping or {})
    if path.suffix.lower() == ".xlsx":
        _read_workbook(table, is_header)
    else:
        text = delimited.unfenced(path, read_text(path, table.notes), table.notes)
        opening = text[:4096].lstrip()[:1]
        if not opening:
            raise NotATable(path, "the file is empty.")
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or opening == "{":
            table.documents = parse_documents(path, text, table.notes)
            _find_rows(table, is_header)
        else:
            _read_delimited(table, text, is_header)
    if RECORD_COLUMN not in Header(table.columns) and is_header(table.columns):
        _leave_out_summaries(table)
        _restore_whole_ids(table)
    return table


def is_plausible_header(names: list[str]) -> bool:
    """Two or more different names, of which the first is no number. Years or question numbers may follow it."""
    filled = [name.strip() for name in names if name.strip()]
    return len(set(filled)) > 1 and parse_number(filled[0]) is None


def fields_of(row: Row, columns: Iterable[str]) -> dict[str, str]:
    return {replace_surrogates(name): text for name in columns if (text := cell_text(row.get(name)).strip())}


def cell_text(value: Any) -> str:
    """A cell as its author would have typed it."""
    if isinstance(value, str):
        return replace_surrogates(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, list | dict):
        return replace_surrogates(_to_json(value))
    return str(value)


def _find_rows(table: Table, is_header: IsHeader) -> None:
    documents = table.documents
    lists = row_lists(table.path, table.whole, is_header, table.mapping, table.notes)
    if lists.rows:
        table.lists = lists
        documents = [(1, rows) for rows in lists.rows.values()]
        if table.setting("lists"):
            table.settle("lists", table.setting("lists"))
        if lists.column:
            documents = [
                (1, [row | {lists.column: name} if type(row) is dict else row for row in rows])
                for name, rows in lists.rows.items()
            ]
    if all(isinstance(document, list) for _, document in documents):
        table.unit = "item"
        documents = list(enumerate(chain.from_iterable(items for _, items in documents), 1))
    else:
        table.unit = "line"
    if not documents or not isinstance(documents[0][1], dict):
        return
    columns: dict[str, Any] = {}
    for number, row in documents:
        if type(row) is not dict:
            raise table.error(number, "this is not an object, as the others are.")
        columns |= row
    table.columns, table.rows = list(columns), documents


def _read_delimited(table: Table, text: str, is_header: IsHeader) -> None:
    is_guess = is_header is is_plausible_header
    dialect = delimited.find_dialect(table.path, text, is_header, by_width=is_guess)
    if dialect is None:
        raise _no_header(table, text[:200_000].lstrip().partition("\n")[0])
    # A table that has yet to be mapped is asked about when it is imported.
    quotes = table.setting("quotes") or ("csv" if is_guess else "")
    table.dialect, rows = delimited.split(table.path, text, dialect, quotes, table.notes)
    if table.setting("quotes") or not table.dialect.is_quoted:
        table.settle("quotes", "csv" if table.dialect.is_quoted else "text")
    full = [] if text.endswith("\n") else [cells for _, cells in rows[:-1] if cells]
    if len(full) > 1 and len(rows[-1][1]) < min(map(len, full)):
        table.notes.append(CUT_OFF.format(place=f"row {rows.pop()[0]}"))
    if dialect.delimiter == "|" and len(rows) > 1 and _is_rule(rows[1][1]):
        rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows if not _is_rule(cells)]
    _fill(table, rows)
    if "'" in text and RECORD_COLUMN not in Header(table.columns):  # whose own reader does this
        _unescape_formulas(table)


def _is_rule(cells: list[str]) -> bool:
    return any(cells) and all(_RULE.fullmatch(cell) for cell in cells if cell)


def _unescape_formulas(table: Table) -> None:
    """Takes off the apostrophe that keeps a spreadsheet from running '=1+1. Replies stay as they were given.

    A writer that guards formulas guards them all, so in a file with an unguarded one the apostrophes are text.
    """
    names = {name: unescape_formula(name) for name in table.columns}
    guarded = [
        (number, row, name)
        for name in table.columns
        if normalise_name(name) not in _REPLIES
        for number, row in table.rows
        if row.get(name, "").startswith("'") and unescape_formula(row[name]) != row[name]
    ]
    if guarded and any(is_live_formula(cell) for _, row in table.rows for cell in row.values()):
        table.rewritten = table.rewritten | {number for number, _, _ in guarded}
    elif guarded:
        number, row, name = guarded[0]
        table.notes.append(
            f"the apostrophe of cells such as {row[name][:30]} in row {number} was taken for a guard against "
            "spreadsheet formulas, and left out. Write two to keep one."
        )
        for _, row, name in guarded:
            row[name] = unescape_formula(row[name])
    if list(names.values()) != table.columns:
        table.columns = list(names.values())
        table.rows = [(number, {names.get(n, n): cell for n, cell in row.items()}) for number, row in table.rows]


def _leave_out_summaries(table: Table) -> None:
    found = summary_rows(table.rows, table.columns, needs_id=bool(table.documents))
    if not found:
        return
    number, row = table.rows[found[0]]
    shown = ", ".join(text for cell in row.values() if (text := cell_text(cell).strip()))[:60]
    more = f", as were {len(found) - 1:,} more" if len(found) > 1 else ""
    table.notes.append(f"{table.unit} {number} ({shown}) was taken for totals or a footnote, and left out{more}.")
    left_out = set(found)
    table.rows = [row for at, row in enumerate(table.rows) if at not in left_out]
    if table.documents:
        table.columns = list(dict.fromkeys(chain.from_iterable(row for _, row in table.rows)))


def _restore_whole_ids(table: Table) -> None:
    """pandas writes the id 7 as 7.0 once its column has had an empty cell. It then does so in every row."""
    for name in table.columns:
        if ID_COLUMN.fullmatch(normalise_name(name)) or name == table.mapping.get("id"):
            ids = (row[name] for _, row in table.rows if row.get(name))
            if all(isinstance(text, str) and _FLOAT_ID.fullmatch(text) for text in ids):
                for _, row in table.rows:
                    if row.get(name):
                        row[name] = row[name].removesuffix(".0")


def _read_workbook(table: Table, is_header: IsHeader) -> None:
    sheets = read_sheets(table.path)
    found = {}
    for title, rows in sheets.items():
        top = [[cell_text(cell) for cell in cells] for _, cells in rows[: TITLE_ROWS + 10]]
        headers = [at for at, names in enumerate(top[:TITLE_ROWS]) if is_header(names)]
        if is_header is is_plausible_header:
            headers = [at for at in headers if delimited.spans(top[at], top[at + 1 : at + 11])] or headers
        if headers:
            found[title] = rows[headers[0] :]
    if not found:
        first = next((cells for rows in sheets.values() for _, cells in rows if any(cells)), [])
        raise _no_header(table, ", ".join(map(cell_text, first)))
    title, *others = found
    if others:
        table.notes.append(f'only sheet "{title}" was read. Save {", ".join(others)} as separate files.')
    _fill(table, found[title])


def _fill(table: Table, rows: Records) -> None:
    (header_row, header), *remaining = rows
    names = [cell_text(cell).strip() for cell in header]
    table.columns = [name for name in names if name]
    if len(table.columns) > MOST_COLUMNS:
        raise table.error(header_row, f"it has {len(table.columns):,} columns, and the limit is {MOST_COLUMNS:,}.")
    for name, count in Counter(table.columns).items():
        if count > 1:
            raise table.error(header_row, f'two columns are called "{name}". Rename one.')
    for number, cells in remaining:
        if cells == header or _is_blank(cells):
            continue
        if len(cells) > len(names) and any(cell_text(cell).strip() for cell in cells[len(names) :]):
            raise table.error(
                number,
                f"it has {len(cells)} cells and the header has {len(names)}. "
                "Put quotation marks around text that holds the separator.",
            )
        table.rows.append((number, dict(zip(names, cells, strict=False))))


def _is_blank(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 - any() takes three times as long
        if cell is not None and str(cell).strip():
            return False
    return True


def _no_header(table: Table, first: str) -> NoHeader:
    return NoHeader(table.path, f'no header row was recognised; the file starts "{first.strip()[:80]}".')
