"""Rows of numbers in motion capture text files."""

import re
from pathlib import Path

import numpy as np

from ..errors import FileError
from ..patterns import regex
from ..text import parse_number
from .pose import Series

# With the ways in which Windows C libraries print NaN and infinity.
_MISSING = regex(r"|[-+]?(nan(\(\w*\))?|inf|1[.,]#\w+)|#?n/?a|null|none", re.IGNORECASE)


def numbers_of(path: Path, cells: list[str], line: int) -> Series:
    """With decimal points or commas. A missing value is NaN."""
    try:
        return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
    except ValueError:
        numbers = [np.nan if _MISSING.fullmatch(cell) else parse_number(cell) for cell in cells]
    if None in numbers:
        raise FileError(path, f"{cells[numbers.index(None)][:40]!r} is not a number.", f"line {line}")
    return np.array(numbers)
