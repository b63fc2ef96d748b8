"""Splits CSV, TSV and Markdown tables into cells with `csv`, and decides what `csv` has to be told.

That is the header's line, the delimiter, and whether quotation marks quote cells or are ordinary text.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.text_files import CUT_OFF, MAX_CELL_CHARACTERS, TOO_LONG

from .settings import map_choice

MAX_TITLE_ROWS = 30  # how far down a header is looked for
MAX_COLUMNS = 5000
_DELIMITERS = ",\t;|"
_LINE = re.compile(r".*\n|.+")
_FENCE = re.compile(r"^ {0,3}(?:```+|~~~+)[ \t]*[\w-]*[ \t,;]*$", re.MULTILINE)
_DIGITS = re.compile(r"\d+")

CellRows = list[tuple[int, list[Any]]]  # each row's number and cells


class Dialect(NamedTuple):
    """How a delimited file is written."""

    delimiter: str
    header_line: int  # counted from 0
    is_padded: bool  # a space follows each delimiter
    is_quoted: bool = True  # false where quotation marks are ordinary text

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        """Returns a `csv.reader` for lines in this dialect."""
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.is_padded, strict=strict
        )


class _BadQuotes(FileError):
    """The text is not valid CSV if its quotation marks quote cells."""


def strip_markdown_fence(path: Path, text: str, notes: list[str]) -> str:
    """Returns the text inside a Markdown code fence, or all of it if there is none. Lines keep their numbers."""
    if "```" not in text and "~~~" not in text:
        return text
    first = _FENCE.search(text)
    # A fence inside a quoted cell is part of a reply.
    if first is None or text.count('"', 0, first.start()) % 2:
        return text
    fences = list(_FENCE.finditer(text))
    lines_above = text.count("\n", 0, first.start())
    if len(fences) == 1 and not text[first.end() :].strip():
        inside = text[: first.start()]
    elif lines_above < MAX_TITLE_ROWS:
        end = fences[-1].start() if len(fences) > 1 else len(text)
        inside = "\n" * lines_above + text[first.end() : end]
        if len(fences) > 2 and not text.count('"', first.end(), fences[1].start()) % 2:
            line = text.count("\n", 0, fences[2].start()) + 1
            raise FileError(path, "a second Markdown block starts here. Give each table a file.", f"line {line}")
    else:
        return text
    notes.append("the Markdown fence, and any words outside it, were left out.")
    return inside


def find_dialect(path: Path, text: str, is_header: Callable[[list[str]], bool], by_width: bool) -> Dialect | None:
    """Returns the dialect of the first line that `is_header` accepts under some delimiter, or None.

    With `by_width`, a line that is as wide as the rows below it is preferred to an earlier, narrower one.
    """
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    top = [line[0] for line in islice(_LINE.finditer(text), 2 * MAX_TITLE_ROWS)]
    if (count := max(map(top[0].count, _DELIMITERS))) >= MAX_COLUMNS:
        raise FileError(path, f"it has over {count:,} columns, and the limit is {MAX_COLUMNS:,}.", "row 1")
    narrow = None
    for index, line in enumerate(top[:MAX_TITLE_ROWS]):
        splits = {delimiter: _first_rows(top[index:], delimiter, 1) for delimiter in _DELIMITERS}
        headers = [(len(rows[0]), delimiter) for delimiter, rows in splits.items() if rows and is_header(rows[0])]
        if not headers:
            continue
        _, delimiter = max(headers)
        dialect = Dialect(delimiter, index, is_padded=delimiter + " " in line)
        if not by_width:
            return dialect
        below = max((_first_rows(top[index + 1 :], other, 10) for other in _DELIMITERS), key=_usual_width)
        if is_as_wide(splits[delimiter][0], below):
            return dialect
        narrow = narrow or dialect
    return narrow


def is_as_wide(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Returns whether a row is as wide as the rows below it usually are, which a title is not."""
    width = _width(names)
    unnamed = 1 if width > 2 else 0  # R gives its row names no heading
    return width + unnamed >= _usual_width(below)


def split_rows(path: Path, text: str, dialect: Dialect, quotes: str, notes: list[str]) -> tuple[Dialect, CellRows]:
    """Returns the dialect that was used in the end, and the rows from the header on.

    `quotes` is the setting of that name. Without it, InDoubt is raised if the quotation marks can be read both ways.
    """
    body = text.split("\n", dialect.header_line)[-1]
    unquoted = dialect._replace(is_quoted=False)
    cut_off_notes: list[str] = []
    try:
        rows = _parse(path, body, dialect, cut_off_notes)
    except _BadQuotes:
        if not _could_be_unquoted(body, dialect):
            raise
        return unquoted, _parse(path, body, unquoted, notes)
    if '"' in body and _quotes_are_text(path, body, dialect, rows, quotes, is_cut_off=bool(cut_off_notes)):
        return unquoted, _parse(path, body, unquoted, notes)
    notes += cut_off_notes
    return dialect, rows


def _first_rows(lines: list[str], delimiter: str, count: int) -> list[list[str]]:
    try:
        return list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), count))
    except csv.Error:  # a cell past the limit, which `split_rows` reports with its row
        return []


def _width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    return median_low([width for width in map(_width, rows) if width] or [0])


def _parse(path: Path, body: str, dialect: Dialect, notes: list[str]) -> CellRows:
    """Returns the rows as `csv` reads them. A last row that ends inside a quoted cell is left out, with a note."""
    if dialect.is_quoted and '" ' in body:
        # Spaces after a closing quote at the end of a line would fail the strict reader.
        body = re.sub(r'(?<!")" +$', '"', body, flags=re.M)
    reader = dialect.reader(io.StringIO(body), strict=True)
    rows: CellRows = []
    lines_read = 0
    try:
        for row in enumerate(reader, dialect.header_line + 1):
            rows.append(row)
            lines_read = reader.line_num
    except csv.Error as error:
        place = f"row {dialect.header_line + len(rows) + 1}"
        if "field limit" in str(error):
            raise _BadQuotes(path, TOO_LONG, place) from error
        if "end of data" not in str(error):
            cause = 'a quotation mark stands inside a quoted cell. Write it twice ("").'
            raise _BadQuotes(path, cause, place) from error
        # If lines that look like rows follow, it could be a stray quotation mark, which has swallowed them.
        widths = {len(cells) for _, cells in rows if len(cells) > 1}
        later_lines = body.split("\n")[lines_read + 1 :]
        if len(rows) < 2 or any(line.count(dialect.delimiter) + 1 in widths for line in later_lines):
            cause = "a quotation mark is never closed. Close it, or remove the row if the file is cut off there."
            raise _BadQuotes(path, cause, place) from error
        notes.append(CUT_OFF.format(place=place))
    return rows


def _could_be_unquoted(body: str, dialect: Dialect) -> bool:
    """Returns whether each line could be one row, as it is when a program writes TSV by joining cells with tabs."""
    if dialect.delimiter != "\t" or body.startswith('"'):
        return False
    header_tabs, *row_tabs = (line.count("\t") for line in body.split("\n") if line.strip())
    if all(tabs == header_tabs for tabs in row_tabs):
        return True
    # Some writers drop a row's empty last cells. A row of totals may have only one.
    return '""' not in body and all(tabs > 0 for tabs in row_tabs[:-1])


def _quotes_are_text(path: Path, body: str, dialect: Dialect, rows: CellRows, setting: str, is_cut_off: bool) -> bool:
    """Decides for a file that is valid either way, since two stray quotation marks look like one long quoted cell.

    `rows` are the file's if its quotation marks quote cells.
    """
    delimiter = dialect.delimiter
    could_be_unquoted = _could_be_unquoted(body, dialect)
    if is_cut_off:
        return could_be_unquoted and body.endswith("\n") and delimiter in body.rstrip("\n").rpartition("\n")[2]
    continuations = _continuation_lines(rows, delimiter)
    if not continuations:
        return could_be_unquoted and _has_stray_quotes(body, rows)

    width = len(rows[0][1])
    widths = {width, *(len(cells) for _, cells in rows if len(cells) > 1)}
    first_cells = [cells[0] for _, cells in rows[1:] if cells]
    ids, id_shapes = set(first_cells), {_DIGITS.sub("0", cell) for cell in first_cells}

    def looks_like_a_row(cells: list[str]) -> bool:
        is_new = cells[0] not in ids or len(ids) < len(first_cells)
        return len(cells) in widths and is_new and _DIGITS.sub("0", cells[0]) in id_shapes

    swallowing = [number for number, lines in continuations.items() if all(map(looks_like_a_row, lines))]
    all_swallow = len(swallowing) == len(continuations)
    if could_be_unquoted and all_swallow:
        return True
    suspects = [number for number in swallowing if all_swallow or len(continuations[number]) > 1]
    if could_be_unquoted and _is_rectangular(body) and (len(id_shapes) > 1 or len(first_cells) < 3):
        if width > 2 and sum(map(len, continuations.values())) > 2:
            return True
        suspects = list(continuations)
    if not suspects:
        return False
    if not setting:
        raise _quotes_in_doubt(path, suspects[0], len(continuations[suspects[0]]))
    return setting == "text"


def _continuation_lines(rows: CellRows, delimiter: str) -> dict[int, list[list[str]]]:
    """Returns the further lines of each row that takes up several, split as if they were rows themselves."""
    return {
        number: lines
        for number, cells in rows[1:]
        if "\n" in (joined := delimiter.join(cells))
        if (lines := [line.split(delimiter) for line in joined.split("\n")[1:] if line.strip()])
    }


def _has_stray_quotes(body: str, rows: CellRows) -> bool:
    """Returns whether a TSV file with one line for each row shows that its writer did not quote cells."""
    width = len(rows[0][1])
    if any(len(cells) < width and "\t" in "".join(cells) for _, cells in rows):
        return True  # a pair of quotation marks has merged two cells
    # A writer that quotes would have quoted every cell with a quotation mark in it.
    raw_cells = body.replace("\n", "\t").split("\t")
    return any('"' in cell and not cell.strip().startswith('"') for cell in raw_cells) and _is_rectangular(body)


def _is_rectangular(body: str) -> bool:
    return len({line.count("\t") for line in body.split("\n") if line.strip()}) == 1


def _quotes_in_doubt(path: Path, row: int, lines: int) -> InDoubt:
    question = (
        f"A quotation mark in row {row} opens a cell that takes in {lines:,} more "
        "of the file's lines, and they look like rows."
    )
    choices = [
        map_choice("quotes", "=text", "Quotation marks are ordinary text, and every line is a row.", "They are rows"),
        map_choice("quotes", "=csv", "Those lines are part of that one cell.", "They are one cell"),
    ]
    return InDoubt(path, question, choices)
