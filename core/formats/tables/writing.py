"""Saves the rows of a cleaned file as CSV, TSV, xlsx, JSON, JSON Lines or Parquet.

Given the original, it copies its manner: encoding, line ends, titles, indentation, other sheets and other lists. An
export without edits is then the same as the original, and one with edits differs only in those.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.text import escape_formula, is_live_formula, unescape_formula
from cuelens.core.text_files import decode_text, is_unicode

from .delimited import Dialect
from .nested_writing import nested_documents
from .parquet import ARROW_ENDINGS, write_arrow
from .table import Row, Table, cell_text


class RowToWrite(NamedTuple):
    """A row that is to be saved."""

    row: Row
    original_index: int | None = None  # among the original's rows; None for a new one
    is_changed: bool = True


def file_type(path: Path) -> str:
    """Returns a file's ending, in one spelling for each type of file."""
    return path.suffix.lower().replace(".ndjson", ".jsonl")


def write_rows(
    path: Path,
    rows: Sequence[RowToWrite],
    columns: Sequence[str],
    original: Table | None = None,
    is_selection: bool = False,
) -> list[str]:
    """Saves the rows in the type of file that `path` ends in, and returns warnings. `original` is of that type too.

    The original's other sheets and lists may be about any of its questions, so a selection goes without them.
    """
    ending = file_type(path)
    columns = list(dict.fromkeys(chain(columns, (name for output in rows for name in output.row if name))))
    if ending == ".xlsx":
        _write_workbook(path, rows, columns, original, is_selection)
        return []
    if ending in ARROW_ENDINGS:
        write_arrow(path, [output.row for output in rows], columns)
        return []
    encoding, notes = "utf-8", []
    if original is None:
        text = _new_text(rows, columns, ending)
    else:
        old_text, encoding = decode_text(original.path, original.path.read_bytes())
        if not is_unicode(encoding):
            notes.append(f"it is in UTF-8, which {original.path.name} is not.")
        if not encoding.lower().startswith("utf"):  # edits may hold any character
            encoding = "utf-8"
        if original.dialect is None:
            text = _json_like(original, old_text, rows, is_selection)
        else:
            text = "".join(_delimited_like(original, original.dialect, old_text, rows, columns))
    # Lone surrogates, which only JSON can hold, go back as the escapes that they were.
    path.write_bytes(text.encode(encoding, "backslashreplace"))
    return notes


def _new_text(rows: Sequence[RowToWrite], columns: list[str], ending: str) -> str:
    objects = [output.row for output in rows]
    if ending == ".json":
        lines = [json.dumps(objects, ensure_ascii=False, indent=2, default=cell_text)]
    elif ending == ".jsonl":
        lines = [json.dumps(row, ensure_ascii=False, default=cell_text) for row in objects]
    else:
        dialect = Dialect("," if ending == ".csv" else "\t", header_line=0, is_padded=False)
        lines = [_format_row(columns, dialect), *(_format_row(map(row.get, columns), dialect) for row in objects)]
    return "".join(f"{line}\n" for line in lines)


def _json_like(original: Table, old_text: str, rows: Sequence[RowToWrite], is_selection: bool) -> str:
    indent = re.match(r"\W?[\[{]\r?\n([ \t]+)", old_text)
    is_compact = re.match(r'[^\n"]*"[^"]*":\S', old_text)
    encoder = json.JSONEncoder(
        ensure_ascii="\\u" in old_text and old_text.isascii(),
        indent=indent[1] if indent else None,
        separators=(",", ":") if is_compact else None,
        default=cell_text,
    )
    text = "".join(f"{encoder.encode(document)}\n" for document in _json_documents(original, rows, is_selection))
    return text.replace("\n", "\r\n") if "\r\n" in old_text[:100_000] else text


def _json_documents(original: Table, rows: Sequence[RowToWrite], is_selection: bool) -> list[Any]:
    """Returns the rows in the original's shape: in an object's lists, under its keys, in an array, or one by one."""
    if original.is_reshaped:
        return nested_documents(original, {row.original_index or 0: row.row for row in rows})
    top, objects = original.top_object, [output.row for output in rows]
    if original.lists:
        first_list, list_column = next(iter(original.lists.rows)), original.lists.column
        lists: dict[str, list[Row]] = {name: [] for name in original.lists.rows}
        for row in objects:
            cells = {name: cell for name, cell in row.items() if name != list_column}
            lists[row.get(list_column) or first_list].append(cells)
        if is_selection:
            top = {name: value for name, value in top.items() if name in lists or not _holds_rows(value)}
        return [top | lists]
    if top and all(isinstance(value, dict) for value in top.values()):
        keys = list(top)
        return [{keys[output.original_index or 0]: output.row for output in rows}]
    return [objects] if original.unit == "item" else objects


def _holds_rows(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(isinstance(member, dict | list) for member in value)


def _delimited_like(
    original: Table, dialect: Dialect, old_text: str, rows: Sequence[RowToWrite], columns: list[str]
) -> Iterator[str]:
    """Yields the lines. Unchanged ones are copied as they stand, unless a spreadsheet would run one of their cells."""
    lines = io.StringIO(old_text, newline="").readlines()
    titles, table_lines = lines[: dialect.header_line], lines[dialect.header_line :]
    line_end = table_lines[0].removeprefix(table_lines[0].rstrip("\r\n"))
    (raw_header, header), *old_rows = _raw_rows(table_lines, dialect)
    new_columns = columns[len(original.columns) :]
    names = [*(unescape_formula(name.strip()) for name in header), *new_columns]

    if not any(line.lstrip().startswith(("```", "~~~")) for line in titles):
        for raw, cells in _raw_rows(titles, dialect):
            yield (_format_row(cells, dialect) if _has_formula(cells) else raw) + line_end
    if _has_formula(header + new_columns):
        yield _format_row(names, dialect) + line_end
    else:
        yield dialect.delimiter.join([raw_header, *new_columns]) + line_end
    for row, index, is_changed in rows:
        if index is None:
            yield _format_row(_cells_in_order(row, names), dialect) + line_end
            continue
        number = original.rows[index][0]
        raw, cells = old_rows[number - dialect.header_line - 2]  # numbers count from 1, and the header has one
        if is_changed or number in original.reinterpreted_rows or _has_formula(cells):
            yield _format_row(_cells_in_order(row, names, cells), dialect) + line_end
        else:
            padding = dialect.delimiter * (len(names) - len(cells)) if new_columns else ""
            yield raw + padding + line_end


def _raw_rows(lines: list[str], dialect: Dialect) -> Iterator[tuple[str, list[str]]]:
    """Yields each row's text as the file has it, and its cells."""
    reader = dialect.reader(lines)
    start = 0
    for cells in reader:
        yield "".join(lines[start : reader.line_num]).rstrip("\r\n"), cells
        start = reader.line_num


def _has_formula(cells: Iterable[str]) -> bool:
    return any(map(is_live_formula, cells))


def _cells_in_order(row: Row, names: Sequence[str], old_cells: Sequence[Any] = ()) -> list[Any]:
    """Returns a row's cells under these names. A column with no name, such as pandas' index, keeps its old cell."""
    return [row.get(name) if name or index >= len(old_cells) else old_cells[index] for index, name in enumerate(names)]


def _format_row(values: Iterable[Any], dialect: Dialect) -> str:
    """Returns one row of a delimited file, without its line end."""
    texts = [escape_formula(cell_text(value)) for value in values]
    if not dialect.is_quoted:
        return dialect.delimiter.join(re.sub(r"[\t\r\n]", " ", text) for text in texts)
    line = io.StringIO()
    csv.writer(line, delimiter=dialect.delimiter).writerow(texts)
    return line.getvalue().removesuffix("\r\n")


def _write_workbook(
    path: Path, rows: Sequence[RowToWrite], columns: list[str], original: Table | None, is_selection: bool
) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def to_cell(sheet: Any, value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("", cell_text(value))
        if not text.startswith(("=", "#")):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # else it is stored as a formula or an error
        return cell

    sheets: Iterable[tuple[str, Iterable[Any]]]
    if original:
        sheets = _sheets_like(original, rows, columns, is_selection)
    else:
        sheets = [("Questions", chain([columns], (map(output.row.get, columns) for output in rows)))]
    with path.open("wb") as file:
        book = openpyxl.Workbook(write_only=True)
        for title, sheet_rows in sheets:
            sheet = book.create_sheet(title)
            for values in sheet_rows:
                sheet.append([to_cell(sheet, value) for value in values])
        book.save(file)


def _sheets_like(
    original: Table, rows: Sequence[RowToWrite], columns: list[str], is_selection: bool
) -> Iterator[tuple[str, Iterable[Any]]]:
    """Yields the title and the values of each of the original's sheets, with `rows` in place of its table's."""
    import openpyxl

    def is_header(cells: Iterable[Any]) -> bool:
        return [text for cell in cells if (text := cell_text(cell).strip())] == original.columns

    with original.path.open("rb") as file:
        is_table_done = False
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            old_rows = sheet.iter_rows(values_only=True)
            above_data = list(islice(old_rows, original.rows[0][0] - 1))
            header_index = next((index for index, cells in enumerate(above_data) if is_header(cells)), None)
            if is_table_done or header_index is None:
                if not is_selection:
                    yield sheet.title, chain(above_data, old_rows)
                continue
            is_table_done = True
            header = [*above_data[header_index], *columns[len(original.columns) :]]
            names = [cell_text(name).strip() for name in header]
            new_rows = (_cells_in_order(output.row, names) for output in rows)
            yield sheet.title, chain(above_data[:header_index], [header], new_rows)
