"""Rows as CSV, TSV, xlsx, JSON or JSON Lines, in the manner of the file that they came from."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.text import escape_formula, is_live_formula, unescape_formula
from cuelens.core.text_files import read_text

from .delimited import Dialect
from .table import Row, Table, cell_text

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class RowToWrite(NamedTuple):
    row: Row
    at: int | None = None  # its place among the original's rows
    is_changed: bool = True


def container_of(path: Path) -> str:
    return path.suffix.lower().replace(".ndjson", ".jsonl")


def write(
    path: Path, entries: Sequence[RowToWrite], columns: Sequence[str], like: Table | None, is_selection: bool
) -> list[str]:
    """`like` is the original, if it is a container of the same kind. Returns warnings.

    The original's other sheets and lists may be about any of its questions, so a selection of those goes without them.
    """
    ending = container_of(path)
    columns = list(dict.fromkeys(chain(columns, (name for entry in entries for name in entry.row if name))))
    if ending == ".xlsx":
        _write_workbook(path, entries, columns, like, is_selection)
        return []
    text, encoding, notes = _original_text(like.path) if like else ("", "utf-8", [])
    if like.documents if like else ending in (".json", ".jsonl"):
        text = _json(entries, like, text, ending == ".json", is_selection)
    else:
        text = "".join(_delimited(entries, columns, like, text, "," if ending == ".csv" else "\t"))
    # Half characters, which only JSON can hold, go back as the escapes that they were.
    path.write_bytes(text.encode(encoding, "backslashreplace"))
    return notes


def _original_text(path: Path) -> tuple[str, str, list[str]]:
    """With its byte-order mark and line ends."""
    data = path.read_bytes()
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        if "\0" not in (text := data.decode(encoding)):
            return text, encoding, []
    except UnicodeDecodeError:
        pass
    return read_text(path), "utf-8", [f"it is in UTF-8, which {path.name} is not."]


def _json(entries: Sequence[RowToWrite], like: Table | None, text: str, is_array: bool, is_selection: bool) -> str:
    rows = [entry.row for entry in entries]
    end = "\r\n" if "\r\n" in text[:100_000] else "\n"
    indent = re.match(r"\W?[\[{]\r?\n([ \t]+)", text)
    encode = json.JSONEncoder(
        ensure_ascii="\\u" in text and text.isascii(),
        indent=(indent and indent[1]) if like else 2 if is_array else None,
        separators=(",", ":") if re.match(r'[^\n"]*"[^"]*":\S', text) else None,
        default=cell_text,
    ).encode
    documents: list[Any] = [rows] if (like.unit == "item" if like else is_array) else rows
    if like and like.lists:
        first, column = next(iter(like.lists.rows)), like.lists.column
        lists: dict[str, list[Row]] = {name: [] for name in like.lists.rows}
        for row in rows:
            lists[row.get(column) or first].append({name: cell for name, cell in row.items() if name != column})
        others = {name for name, value in like.whole.items() if is_selection and _holds_rows(value)} - lists.keys()
        documents = [{name: value for name, value in like.whole.items() if name not in others} | lists]
    elif like and like.whole and all(isinstance(own, dict) for own in like.whole.values()):
        keys = list(like.whole)
        documents = [{keys[entry.at or 0]: entry.row for entry in entries}]
    return "".join(f"{encode(document)}\n" for document in documents).replace("\n", end)


def _holds_rows(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(isinstance(item, dict | list) for item in items)


def _delimited(
    entries: Sequence[RowToWrite], columns: list[str], like: Table | None, text: str, delimiter: str
) -> Iterator[str]:
    """Rows that are not changed are copied as they stand, unless a spreadsheet would run one of their cells."""
    if like is None or like.dialect is None:
        yield _line(columns, delimiter) + "\n"
        yield from (_line(map(entry.row.get, columns), delimiter) + "\n" for entry in entries)
        return
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()
    delimiter, top, _, quotes = like.dialect
    (head, header), *records = _records(lines[top:], like.dialect)
    end, more = lines[top][len(lines[top].rstrip("\r\n")) :], columns[len(like.columns) :]
    names = [*(unescape_formula(name.strip()) for name in header), *more]
    yield "\ufeff" if text.startswith("\ufeff") else ""
    if not any(line.lstrip().startswith(("```", "~~~")) for line in lines[:top]):
        for raw, cells in _records(lines[:top], like.dialect):
            yield (_line(cells, delimiter, quotes) if _has_formula(cells) else raw) + end
    yield (_line(names, delimiter, quotes) if _has_formula(header + more) else delimiter.join([head, *more])) + end
    for row, at, is_changed in entries:
        raw, cells = ("", []) if at is None else records[like.rows[at][0] - top - 2]
        if is_changed or at is None or like.rows[at][0] in like.rewritten or _has_formula(cells):
            yield _line(_values(row, names, cells), delimiter, quotes) + end
        else:
            yield raw + delimiter * (len(names) - len(cells) if more else 0) + end


def _is_header(names: Iterable[Any], like: Table) -> bool:
    return [text for name in names if (text := cell_text(name).strip())] == like.columns


def _has_formula(cells: Iterable[str]) -> bool:
    return any(map(is_live_formula, cells))


def _records(lines: list[str], dialect: Dialect) -> Iterator[tuple[str, list[str]]]:
    reader = dialect.reader(lines)
    start = 0
    for cells in reader:
        yield "".join(lines[start : reader.line_num]).rstrip("\r\n"), cells
        start = reader.line_num


def _values(row: Row, names: Sequence[str], own: Sequence[Any]) -> list[Any]:
    """A column with no name, such as pandas' index, keeps what it has."""
    return [row.get(name) if name or at >= len(own) else own[at] for at, name in enumerate(names)]


def _line(values: Iterable[Any], delimiter: str, quotes: bool = True) -> str:
    texts = map(escape_formula, map(cell_text, values))
    if not quotes:
        return delimiter.join(re.sub(r"[\t\r\n]", " ", text) for text in texts)
    special = re.compile(f'["\r\n{delimiter}]').search
    return delimiter.join('"' + text.replace('"', '""') + '"' if special(text) else text for text in texts)


def _write_workbook(
    path: Path, entries: Sequence[RowToWrite], columns: list[str], like: Table | None, is_selection: bool
) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def cell(value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("", cell_text(value))
        if not text.startswith(("=", "#")):
            return text or None
        as_text = WriteOnlyCell(sheet, text)
        as_text.data_type = "s"  # else it is stored as a formula or an error
        return as_text

    with path.open("wb") as file:
        book = openpyxl.Workbook(write_only=True)
        own = [("Questions", chain([columns], (map(entry.row.get, columns) for entry in entries)))]
        for title, rows in _sheets(entries, columns, like, is_selection) if like else own:
            sheet = book.create_sheet(title)
            for values in rows:
                sheet.append(list(map(cell, values)))
        book.save(file)


def _sheets(
    entries: Sequence[RowToWrite], columns: list[str], like: Table, is_selection: bool
) -> Iterator[tuple[str, Iterable[Any]]]:
    """The values of each sheet, with these rows in place of those that were read."""
    import openpyxl

    with like.path.open("rb") as file:
        is_found = False
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = sheet.iter_rows(values_only=True)
            above = list(islice(rows, like.rows[0][0] - 1))
            top = next((at for at, own in enumerate(above) if _is_header(own, like)), None)
            if is_found or top is None:
                if not is_selection:
                    yield sheet.title, chain(above, rows)
                continue
            is_found, header = True, [*above[top], *columns[len(like.columns) :]]
            names = [cell_text(name).strip() for name in header]
            yield sheet.title, chain(above[:top], [header], (_values(entry.row, names, ()) for entry in entries))
