"""Splits CSV, TSV and Markdown tables into cells, after finding the header, the delimiter and the quoting."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from cuelens.core.errors import FileError, InDoubt
from cuelens.core.text_files import CUT_OFF, MAX_CELL_CHARACTERS, TOO_LONG

from .settings import map_choice

TITLE_ROWS = 30  # how far down a header is looked for
MOST_COLUMNS = 5000
_DELIMITERS = ",\t;|"
_FENCE = re.compile(r"^ {0,3}(?:```+|~~~+)[ \t]*[\w-]*[ \t,;]*$", re.MULTILINE)
_DIGITS = re.compile(r"\d+")

Records = list[tuple[int, list[Any]]]  # each row's number and cells


class Dialect(NamedTuple):
    delimiter: str
    header_line: int  # counted from 0
    is_padded: bool  # a space follows each delimiter
    is_quoted: bool = True  # false where quotation marks are ordinary text

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.is_padded, strict=strict
        )


def unfenced(path: Path, text: str, notes: list[str]) -> str:
    """Blanks a Markdown code fence and the words around it. Lines keep their numbers."""
    if "```" not in text and "~~~" not in text:
        return text
    first = _FENCE.search(text)
    # A fence inside a quoted cell is part of a reply.
    if first is None or text.count('"', 0, first.start()) % 2:
        return text
    fences = list(_FENCE.finditer(text))
    above = text.count("\n", 0, first.start())
    if len(fences) == 1 and not text[first.end() :].strip():
        inside = text[: first.start()]
    elif above < TITLE_ROWS:
        inside = "\n" * above + text[first.end() : fences[-1].start() if len(fences) > 1 else None]
        if len(fences) > 2 and not text.count('"', first.end(), fences[1].start()) % 2:
            line = text.count("\n", 0, fences[2].start()) + 1
            raise FileError(path, "a second Markdown block starts here. Give each table a file.", f"line {line}")
    else:
        return text
    notes.append("the Markdown fence, and any words outside it, were left out.")
    return inside


def find_dialect(path: Path, text: str, is_header: Callable[[list[str]], bool], by_width: bool) -> Dialect | None:
    """Finds the first row that `is_header` accepts. With `by_width`, it must also be as wide as the rows below it."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    top = list(islice(_lines(text), 2 * TITLE_ROWS))
    if (count := max(map(top[0].count, _DELIMITERS))) >= MOST_COLUMNS:
        raise FileError(path, f"it has over {count:,} columns, and the limit is {MOST_COLUMNS:,}.", "row 1")
    narrow = None
    for at, line in enumerate(top[:TITLE_ROWS]):
        splits = {delimiter: _first_rows(top[at:], delimiter, 1) for delimiter in _DELIMITERS}
        headers = [(len(rows[0]), delimiter) for delimiter, rows in splits.items() if rows and is_header(rows[0])]
        if not headers:
            continue
        delimiter = max(headers)[1]
        dialect = Dialect(delimiter, at, delimiter + " " in line)
        if not by_width:
            return dialect
        widest = max((_first_rows(top[at + 1 :], mark, 10) for mark in _DELIMITERS), key=_usual_width)
        if spans(splits[delimiter][0], widest):
            return dialect
        narrow = narrow or dialect
    return narrow


def spans(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Returns whether a row is as wide as the rows below it usually are, which a title is not."""
    width = _width(names)
    unnamed = 1 if width > 2 else 0  # R gives its row names no heading
    return width + unnamed >= _usual_width(below)


def split(path: Path, text: str, dialect: Dialect, quotes: str, notes: list[str]) -> tuple[Dialect, Records]:
    """Returns the header and the rows. `quotes` is the setting, for a file whose quotation marks are in doubt."""
    body = text.split("\n", dialect.header_line)[-1]
    literal = dialect._replace(is_quoted=False)
    left_out: list[str] = []
    try:
        rows = _records(path, body, dialect, left_out)
    except _BadQuotes:
        if not _could_be_unquoted(body, dialect):
            raise
        return literal, _records(path, body, literal, notes)
    if '"' in body and _quotes_are_text(path, body, dialect, rows, quotes, is_cut=bool(left_out)):
        return literal, _records(path, body, literal, notes)
    notes += left_out
    return dialect, rows


class _BadQuotes(FileError):
    pass


def _lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _first_rows(lines: list[str], delimiter: str, count: int) -> list[list[str]]:
    try:
        return list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), count))
    except csv.Error:  # a cell past the limit, which `split` reports with its row
        return []


def _width(cells: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    return median_low([width for width in map(_width, rows) if width] or [0])


def _records(path: Path, body: str, dialect: Dialect, notes: list[str]) -> Records:
    if dialect.is_quoted and '" ' in body:
        # Spaces after a closing quote at the end of a line would fail the strict reader.
        body = re.sub(r'(?<!")" +$', '"', body, flags=re.M)
    reader = dialect.reader(io.StringIO(body), strict=True)
    rows: Records = []
    lines = 0
    try:
        for row in enumerate(reader, dialect.header_line + 1):
            rows.append(row)
            lines = reader.line_num
    except csv.Error as error:
        place = f"row {dialect.header_line + len(rows) + 1}"
        if "field limit" in str(error):
            raise _BadQuotes(path, TOO_LONG, place) from error
        if "end of data" not in str(error):
            cause = 'a quotation mark stands inside a quoted cell. Write it twice ("").'
            raise _BadQuotes(path, cause, place) from error
        # If lines that look like rows follow, it could be a stray quotation mark, which has swallowed them.
        widths = {len(cells) for _, cells in rows if len(cells) > 1}
        if len(rows) < 2 or any(line.count(dialect.delimiter) + 1 in widths for line in body.split("\n")[lines + 1 :]):
            cause = "a quotation mark is never closed. Close it, or remove the row if the file is cut off there."
            raise _BadQuotes(path, cause, place) from error
        notes.append(CUT_OFF.format(place=place))
    return rows


def _could_be_unquoted(body: str, dialect: Dialect) -> bool:
    """Many programs write TSV by joining cells with tabs. Each line is then one row."""
    if dialect.delimiter != "\t" or body.startswith('"'):
        return False
    header, *counts = (line.count("\t") for line in body.split("\n") if line.strip())
    if all(count == header for count in counts):
        return True
    # Some writers drop a row's empty last cells. A row of totals may have only one.
    return '""' not in body and all(count > 0 for count in counts[:-1])


def _quotes_are_text(path: Path, body: str, dialect: Dialect, rows: Records, setting: str, is_cut: bool) -> bool:
    """Decides for a file that is valid either way: two stray quotation marks look like one long quoted cell."""
    delimiter, width = dialect.delimiter, len(rows[0][1])
    may_be_literal = _could_be_unquoted(body, dialect)
    if is_cut:
        return may_be_literal and body.endswith("\n") and delimiter in body.rstrip("\n").rpartition("\n")[2]
    # The further lines of each row that has several.
    further = {
        number: lines
        for number, cells in rows[1:]
        if "\n" in (joined := delimiter.join(cells))
        if (lines := [line.split(delimiter) for line in joined.split("\n")[1:] if line.strip()])
    }
    if not further:
        # A writer that quotes would have quoted every cell with a quotation mark in it.
        is_merged = any(len(cells) < width and delimiter in "".join(cells) for _, cells in rows)
        cells = body.replace("\n", "\t").split("\t") if may_be_literal else []
        is_bare = any('"' in cell and not cell.strip().startswith('"') for cell in cells)
        return may_be_literal and (is_merged or (is_bare and _is_rectangular(body)))
    firsts = [cells[0] for _, cells in rows[1:] if cells]
    known, shapes = set(firsts), {_DIGITS.sub("0", first) for first in firsts}
    widths = {width, *(len(cells) for _, cells in rows if len(cells) > 1)}

    def is_row(cells: list[str]) -> bool:
        is_new = cells[0] not in known or len(known) < len(firsts)
        return len(cells) in widths and is_new and _DIGITS.sub("0", cells[0]) in shapes

    swallowing = [number for number, lines in further.items() if all(map(is_row, lines))]
    if may_be_literal and len(swallowing) == len(further):
        return True
    suspects = [number for number in swallowing if len(further[number]) > 1 or len(swallowing) == len(further)]
    if may_be_literal and _is_rectangular(body) and (len(shapes) > 1 or len(firsts) < 3):
        if width > 2 and sum(map(len, further.values())) > 2:
            return True
        suspects = list(further)
    if not suspects or setting:
        return bool(suspects) and setting == "text"
    question = (
        f"A quotation mark in row {suspects[0]} opens a cell that takes in {len(further[suspects[0]]):,} more "
        "of the file's lines, and they look like rows."
    )
    choices = [
        map_choice("quotes", "=text", "Quotation marks are ordinary text, and every line is a row.", "They are rows"),
        map_choice("quotes", "=csv", "Those lines are part of that one cell.", "They are one cell"),
    ]
    raise InDoubt(path, question, choices)


def _is_rectangular(body: str) -> bool:
    return len({line.count("\t") for line in body.split("\n") if line.strip()}) == 1
