"""Writing the table of verdicts, tags and notes as CSV or JSON Lines."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

from ..folders import absolute, replacing
from ..review.table import BETWEEN, COLUMNS, table_rows
from ..study import Study
from ..text import inert
from .exhibits import Progress


def write_table(study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None) -> list[str]:
    is_csv = out.suffix.lower() == ".csv"
    # Without the byte order mark, Excel takes UTF-8 for a local encoding.
    encoding = "utf-8-sig" if is_csv else "utf-8"
    with study.reading(), replacing(out) as partial, partial.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        if is_csv:
            writer.writerow(COLUMNS)
        for number, row in enumerate(table_rows(study, rows, absolute(out).parent)):
            if not number % 2000:
                progress(f"Writing row {number + 1:,}")
            if is_csv:
                writer.writerow(map(_cell, row.values()))
            else:
                file.write(json.dumps(row) + "\n")
    return []


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, bool):
        return "yes" * value
    text = BETWEEN.join(value) if isinstance(value, list) else value
    return inert(text.replace("\0", " ")) if isinstance(text, str) else value
