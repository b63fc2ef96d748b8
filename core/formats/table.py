"""Rows from CSV, TSV, xlsx, JSON and JSON Lines. Nothing is converted: "007" and "None" stay text."""

import csv
import datetime
import io
import json
import math
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from ..errors import FileError, first_line
from ..text import field_name, parse_number, read_text, storable
from .documents import CUT_OFF, Documents, check_size, dig, keyed, read_documents

TABLE_ENDINGS = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson"})
_TITLE_ROWS = 30
MOST_COLUMNS = 5000
_ROW_KEYS = frozenset({"question", "response", "doc_id", "videos", "conversations"})  # of a file with one row
_to_json = json.JSONEncoder(ensure_ascii=False).encode

T = TypeVar("T")
Row = dict[str, Any]
Memory = dict[Hashable, dict[Hashable, Any]]  # what cells were read as, by purpose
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
    memory: Memory = field(default_factory=dict)  # the tables of one import share it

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
        self._columns = {field_name(name): name for name in reversed(list(columns))}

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


def read_table(path: Path, is_header: IsHeader) -> Table:
    """`is_header` tells the header from title rows above it, and so settles the delimiter too."""
    check_size(path)
    table = Table(path)
    if path.suffix.lower() == ".xlsx":
        _read_workbook(table, is_header)
        return table
    text = read_text(path, table.notes)
    opening = text[:4096].lstrip()[:1]
    if not opening:
        raise NotATable(path, "the file is empty.")
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or opening == "{":
        table.documents = read_documents(path, text, table.notes)
        _find_rows(table)
    else:
        _read_delimited(table, text, is_header)
    return table


def is_plausible_header(names: list[str]) -> bool:
    """Two or more different names, none a number or a sentence. A title row has one, or is a sentence."""
    filled = [name.strip() for name in names if name.strip()]
    return len(set(filled)) > 1 and all(len(name) <= 100 and parse_number(name) is None for name in filled)


def fields_of(row: Row, columns: Iterable[str]) -> dict[str, str]:
    return {storable(name): text for name in columns if (text := cell_text(row.get(name)).strip())}


def cell_text(value: Any) -> str:
    """A cell as its author would have typed it."""
    if isinstance(value, str):
        return storable(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, list | dict):
        return storable(_to_json(value))
    return str(value)


def _find_rows(table: Table) -> None:
    documents = table.documents
    # One object around the rows, such as {"version": 1, "data": [...]}. Of several lists, the rows are the widest.
    lists = [value for value in table.whole.values() if isinstance(dig(value, 0), dict)]
    if lists and not _ROW_KEYS & {field_name(key) for key in table.whole}:
        documents = [(1, max(lists, key=lambda found: len(found[0])))]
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
    csv.field_size_limit(2**31 - 1)
    top = text[:200_000].split("\n")[:_TITLE_ROWS]
    for skipped, line in enumerate(top):
        if (count := max(map(line.count, ",\t;|"))) >= MOST_COLUMNS and not skipped:
            raise table.error(1, f"it has over {count:,} columns, and the limit is {MOST_COLUMNS:,}.")
        splits = [(next(csv.reader([line], delimiter=d, skipinitialspace=True), []), d) for d in ",\t;|"]
        headers = [(len(cells), delimiter) for cells, delimiter in splits if is_header(cells)]
        if not headers:
            continue
        delimiter = max(headers)[1]
        body = text.split("\n", skipped)[-1]
        try:
            rows = _split(table, body, delimiter, skipped, csv.QUOTE_MINIMAL)
        except FileError:
            if delimiter != "\t" or '""' in body:
                raise
            rows = _split(table, body, delimiter, skipped, csv.QUOTE_NONE)  # many TSV writers never quote
        full = [] if text.endswith("\n") else [cells for _, cells in rows[:-1] if cells]
        if len(full) > 1 and len(rows[-1][1]) < min(map(len, full)):
            table.notes.append(CUT_OFF.format(place=f"row {rows.pop()[0]}"))
        _fill(table, rows)
        return
    raise _no_header(table, next((line for line in top if line.strip()), ""))


def _split(table: Table, body: str, delimiter: str, skipped: int, quoting: Any) -> list[tuple[int, list[Any]]]:
    padded = delimiter + " " in body.split("\n", 1)[0]
    if quoting == csv.QUOTE_MINIMAL and '" ' in body:
        # Spaces after a closing quote at the end of a line would fail the strict reader.
        body = re.sub(r'(?<!")" +$', '"', body, flags=re.M)
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True)
    rows: list[tuple[int, list[Any]]] = []
    lines = 0
    try:
        for row in enumerate(reader, skipped + 1):
            rows.append(row)
            lines = reader.line_num
    except csv.Error as error:
        # If lines that look like rows follow, it could be a stray quotation mark, which has swallowed them.
        widths = {len(cells) for _, cells in rows if len(cells) > 1}
        swallows = any(line.count(delimiter) + 1 in widths for line in body.split("\n")[lines + 1 :])
        if "end of data" in str(error) and len(rows) > 1 and not swallows:
            table.notes.append(CUT_OFF.format(place=f"row {skipped + len(rows) + 1}"))
            return rows
        cause = (
            "a quotation mark is never closed. Close it, or remove the row if the file is cut off there."
            if "end of data" in str(error)
            else 'a quotation mark stands inside a quoted cell. Write it twice ("").'
        )
        raise table.error(skipped + len(rows) + 1, cause) from error
    return rows


def _read_workbook(table: Table, is_header: IsHeader) -> None:
    import openpyxl

    try:
        with table.path.open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                check_size(table.path, sum(member.file_size for member in archive.infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly
                sheets[sheet.title] = list(enumerate(map(list, sheet.iter_rows(values_only=True)), 1))
    except OSError as error:
        raise FileError.from_os(table.path, error) from error
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, EOFError, zlib.error, TypeError) as error:
        raise FileError(table.path, f"this is not a readable xlsx workbook ({first_line(error)}).") from error
    found = {}
    for title, rows in sheets.items():
        for skipped, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
            if is_header([cell_text(cell) for cell in cells]):
                found[title] = rows[skipped:]
                break
    if not found:
        first = next((cells for rows in sheets.values() for _, cells in rows if any(cells)), [])
        raise _no_header(table, ", ".join(map(cell_text, first)))
    title, *others = found
    if others:
        table.notes.append(f'only sheet "{title}" was read. Save {", ".join(others)} as separate files.')
    _fill(table, found[title])


def _fill(table: Table, rows: Iterable[tuple[int, list[Any]]]) -> None:
    remaining = iter(rows)
    ((header_row, header),) = islice(remaining, 1)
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
