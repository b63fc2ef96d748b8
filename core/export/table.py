"""Writes the table of reviews as CSV or JSON Lines. `core.merge.review_table` says what its rows hold."""

import csv
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write
from cuelens.core.formats.contents import RECORD_COLUMN
from cuelens.core.importing.review_tables import has_unimported_edits
from cuelens.core.merge.review_table import CONTINUATION_MARK, EDITABLE, LIST_SEPARATOR, table_columns, table_rows
from cuelens.core.study import Study
from cuelens.core.text import escape_formula

from .output import Progress

_LONGEST_CELL = 32_000  # Excel holds 32,767 characters
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def write_table(study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None) -> list[str]:
    """Writes the table of reviews for some questions. It returns warnings as every writer does, but never has any.

    Raises FileError rather than write over a table that has edits which were not imported.
    """

    def counted() -> Iterator[dict[str, Any]]:
        for number, row in enumerate(table_rows(study, rows)):
            if not number % 2000:
                progress(f"Writing row {number + 1:,}")
            yield row

    if out.exists() and has_unimported_edits(study, absolute(out)):
        raise FileError(out, "it has changes that the study lacks. Import it first, or choose another name.")
    with study.reading(), atomic_write(out) as partial:
        if out.suffix.lower() == ".csv":
            _write_csv(table_columns(study), counted(), partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as file:
                file.writelines(json.dumps(row) + "\n" for row in counted())
    return []


def _write_csv(columns: list[str], rows: Iterator[dict[str, Any]], path: Path) -> None:
    """Writes the rows to a temporary file first, because the header needs a column for each piece of a record."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=path.parent) as body:
        writer, most_pieces = csv.writer(body), 1
        for row in rows:
            record = _COMPACT.encode(row.pop(RECORD_COLUMN))
            pieces = [record[start : start + _LONGEST_CELL] for start in range(0, len(record), _LONGEST_CELL)]
            most_pieces = max(most_pieces, len(pieces))
            cells = [None if value is None else _cell(value, name in EDITABLE) for name, value in row.items()]
            writer.writerow(
                cells
                + [CONTINUATION_MARK + piece + CONTINUATION_MARK if len(pieces) > 1 else piece for piece in pieces]
            )
        body.seek(0)
        # Without the byte order mark, Excel takes UTF-8 for a local encoding.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerow(
                [*columns, *(f"{RECORD_COLUMN}_{number}" for number in range(2, most_pieces + 1))]
            )
            shutil.copyfileobj(body, file)


def _cell(value: object, is_editable: bool) -> object:
    """Returns a value as a spreadsheet can hold it."""
    if isinstance(value, bool):
        return "yes" if value else ""
    text = LIST_SEPARATOR.join(value) if isinstance(value, list) else value
    return _text_cell(text, is_editable) if text and isinstance(text, str) else text


@lru_cache(maxsize=256)  # a question's cells come again for each of its answers
def _text_cell(text: str, is_editable: bool) -> str:
    """Returns text that is no formula. Text that is too long is cut, unless an import would read it back."""
    return escape_formula(
        (text if is_editable or len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…").replace("\0", " ")
    )
