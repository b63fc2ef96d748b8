"""Writing the table of verdicts, tags and notes as CSV or JSON Lines."""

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
from cuelens.core.merge.review_table import COLUMNS, CONTINUATION_MARK, EDITABLE, LIST_SEPARATOR, table_rows
from cuelens.core.study import Study
from cuelens.core.text import escape_formula

from .output import Progress

_LONGEST_CELL = 32_000  # Excel holds 32,767 characters
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def write_table(study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None) -> list[str]:
    def counted() -> Iterator[dict[str, Any]]:
        for number, row in enumerate(table_rows(study, rows)):
            if not number % 2000:
                progress(f"Writing row {number + 1:,}")
            yield row

    if out.exists() and has_unimported_edits(study, absolute(out)):
        raise FileError(out, "it has changes that the study lacks. Import it first, or choose another name.")
    with study.reading(), atomic_write(out) as partial:
        if out.suffix.lower() == ".csv":
            _write_csv(counted(), partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as file:
                file.writelines(json.dumps(row) + "\n" for row in counted())
    return []


def _write_csv(rows: Iterator[dict[str, Any]], path: Path) -> None:
    """The header comes last, once the longest record is known."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=path.parent) as body:
        writer, most = csv.writer(body), 1
        for row in rows:
            record = _COMPACT.encode(row.pop(RECORD_COLUMN))
            parts = [record[at : at + _LONGEST_CELL] for at in range(0, len(record), _LONGEST_CELL)]
            most = max(most, len(parts))
            cells = [_cell(value, name in EDITABLE) for name, value in row.items()]
            writer.writerow(
                cells + [CONTINUATION_MARK + part + CONTINUATION_MARK if len(parts) > 1 else part for part in parts]
            )
        body.seek(0)
        # Without the byte order mark, Excel takes UTF-8 for a local encoding.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerow([*COLUMNS, *(f"{RECORD_COLUMN}_{number}" for number in range(2, most + 1))])
            shutil.copyfileobj(body, file)


def _cell(value: object, is_whole: bool) -> object:
    if isinstance(value, bool):
        return "yes" * value
    text = LIST_SEPARATOR.join(value) if isinstance(value, list) else value
    return _safe(text, is_whole) if text and isinstance(text, str) else text


@lru_cache(maxsize=256)  # a question's cells come again for each of its answers
def _safe(text: str, is_whole: bool) -> str:
    return escape_formula(
        (text if is_whole or len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…").replace("\0", " ")
    )
