"""Rows as CSV, TSV, xlsx, JSON or JSON Lines, in the manner of the file that they came from."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...formats.documents import dig
from ...formats.table import Row, Table, cell_text
from ...text import count_of, parse_number, read_text

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Entry(NamedTuple):
    row: Row
    at: int | None = None  # its place among the original's rows
    is_changed: bool = True


def container_of(path: Path) -> str:
    return path.suffix.lower().replace(".ndjson", ".jsonl")


def write(path: Path, entries: Sequence[Entry], columns: Sequence[str], like: Table | None) -> list[str]:
    """`like` is the original, if it is a container of the same kind. Returns warnings."""
    ending = container_of(path)
    columns = list(dict.fromkeys(chain(columns, (name for entry in entries for name in entry.row if name))))
    if ending == ".xlsx":
        _write_workbook(path, entries, columns, like)
        return []
    text, encoding, notes = _original_text(like.path) if like else ("", "utf-8", [])
    if like.documents if like else ending in (".json", ".jsonl"):
        text = _json(entries, like, text, ending == ".json")
    else:
        text = "".join(_delimited(entries, columns, like, text, "," if ending == ".csv" else "\t"))
        notes += _formulas(entries)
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


def _json(entries: Sequence[Entry], like: Table | None, text: str, is_array: bool) -> str:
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
    if like and like.whole and like.unit == "item":
        documents = [{key: rows if dig(own, 0) is like.rows[0][1] else own for key, own in like.whole.items()}]
    elif like and like.whole and all(isinstance(own, dict) for own in like.whole.values()):
        keys = list(like.whole)
        documents = [{keys[entry.at or 0]: entry.row for entry in entries}]
    return "".join(f"{encode(document)}\n" for document in documents).replace("\n", end)


def _delimited(
    entries: Sequence[Entry], columns: list[str], like: Table | None, text: str, delimiter: str
) -> Iterator[str]:
    """Rows that are not changed are copied as they stand."""
    if like is None:
        yield _line(columns, delimiter) + "\n"
        yield from (_line(map(entry.row.get, columns), delimiter) + "\n" for entry in entries)
        return
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()
    top, delimiter = next(
        (at, mark)
        for at, line in enumerate(lines)
        for mark in ",\t;|"
        if _is_header(next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), like)
    )
    quotes = delimiter != "\t" or _is_quoted(lines[top:])
    (head, header), *records = _records(lines[top:], delimiter, quotes)
    end, more = lines[top][len(lines[top].rstrip("\r\n")) :], columns[len(like.columns) :]
    names = [*(name.strip() for name in header), *more]
    yield from ("\ufeff" * text.startswith("\ufeff"), *lines[:top], delimiter.join([head, *more]), end)
    for row, at, is_changed in entries:
        raw, own = ("", []) if at is None else records[like.rows[at][0] - top - 2]
        if is_changed:
            yield _line(_values(row, names, own), delimiter, quotes) + end
        else:
            yield raw + delimiter * (len(names) - len(own) if more else 0) + end


def _is_header(names: Iterable[Any], like: Table) -> bool:
    return [text for name in names if (text := cell_text(name).strip())] == like.columns


def _is_quoted(lines: list[str]) -> bool:
    """Many writers of TSV never quote."""
    try:
        return bool(list(csv.reader(lines, delimiter="\t", strict=True)))
    except csv.Error:
        return any('""' in line for line in lines)


def _records(lines: list[str], delimiter: str, quotes: bool) -> Iterator[tuple[str, list[str]]]:
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=f"{delimiter} " in lines[0])
    start = 0
    for own in reader:
        yield "".join(lines[start : reader.line_num]).rstrip("\r\n"), own
        start = reader.line_num


def _values(row: Row, names: Sequence[str], own: Sequence[Any]) -> list[Any]:
    """A column with no name, such as pandas' index, keeps what it has."""
    return [row.get(name) if name or at >= len(own) else own[at] for at, name in enumerate(names)]


def _line(values: Iterable[Any], delimiter: str, quotes: bool = True) -> str:
    texts = map(cell_text, values)
    if not quotes:
        return delimiter.join(re.sub(r"[\t\r\n]", " ", text) for text in texts)
    special = re.compile(f'["\r\n{delimiter}]').search
    return delimiter.join('"' + text.replace('"', '""') + '"' if special(text) else text for text in texts)


def _formulas(entries: Sequence[Entry]) -> list[str]:
    found = [
        text
        for entry in entries
        for text in entry.row.values()
        if isinstance(text, str) and text.startswith(("=", "+", "-", "@")) and text[1:] and parse_number(text) is None
    ]
    return [
        f'a spreadsheet would take {count_of(len(found), "cell")} for a formula, such as "{text[:40]}". '
        "Open it as text, or export to xlsx."
        for text in found[:1]
    ]


def _write_workbook(path: Path, entries: Sequence[Entry], columns: list[str], like: Table | None) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def cell(value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("", cell_text(value))
        if not text.startswith(("=", "#")):
            return text or None
        inert = WriteOnlyCell(sheet, text)
        inert.data_type = "s"  # else it is stored as a formula or an error
        return inert

    with path.open("wb") as file:
        book = openpyxl.Workbook(write_only=True)
        own = [("Questions", chain([columns], (map(entry.row.get, columns) for entry in entries)))]
        for title, rows in _sheets(entries, columns, like) if like else own:
            sheet = book.create_sheet(title)
            for values in rows:
                sheet.append(list(map(cell, values)))
        book.save(file)


def _sheets(entries: Sequence[Entry], columns: list[str], like: Table) -> Iterator[tuple[str, Iterable[Any]]]:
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
                yield sheet.title, chain(above, rows)
                continue
            is_found, header = True, [*above[top], *columns[len(like.columns) :]]
            names = [cell_text(name).strip() for name in header]
            yield sheet.title, chain(above[:top], [header], (_values(entry.row, names, ()) for entry in entries))
