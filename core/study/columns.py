"""A text per question: reading one quickly, and finding the questions whose text fits a pattern."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..text import parse_number
from .patterns import Vocabulary

_AT_ONCE = 8192
_JOINS = {
    "r.": "JOIN revisions r ON r.question = q.id AND r.number = q.revision",
    "c.": "LEFT JOIN clips c ON c.id = q.clip",
}


def read(db: sqlite3.Connection, size: int, expression: str) -> list[Any]:
    """An SQL expression's value for each question `q`, with its revision `r` and clip `c`.

    Rows come many to one text. One by one they are slower, and each takes the interpreter from the window's thread.
    """
    joins = " ".join(join for table, join in _JOINS.items() if table in expression)
    values = []
    for start in range(0, size, _AT_ONCE):
        (text,) = db.execute(
            f"""SELECT json_group_array(value) FROM (SELECT {expression} AS value FROM questions q {joins}
                WHERE q.id > ? AND q.id <= ? ORDER BY q.id)""",
            (start, min(start + _AT_ONCE, size)),
        ).fetchone()
        values += json.loads(text)
    return values


@dataclass(eq=False)
class Column:
    """Each distinct text is stored once."""

    values: list[str]
    codes: NDArray[np.int64]

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(list(codes), np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts)))

    def at(self, row: int) -> str:
        return self.values[int(self.codes[row - 1])]

    def spread(self, per_value: Iterable[bool]) -> NDArray[np.bool_]:
        """From one item per distinct text to one per question."""
        return np.asarray(per_value, bool).take(self.codes)

    def fitting(self, pattern: str) -> NDArray[np.bool_]:
        """Per distinct text."""
        vocabulary, numbers = self._vocabulary
        return vocabulary.fitting(pattern).take(numbers)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Per distinct text; NaN where it is no number."""
        return np.array([parse_number(text) for text in self.values], float)

    @cached_property
    def _vocabulary(self) -> tuple[Vocabulary, NDArray[np.int64]]:
        vocabulary = Vocabulary()
        return vocabulary, np.array([vocabulary.number(text) for text in self.values], np.int64)
