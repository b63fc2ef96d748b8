"""One field of every question, such as its task, in a form that is quick to filter and to group by."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cuelens.core.text import parse_number

from .wildcards import Vocabulary


@dataclass(eq=False)
class Column:
    """A text for each question. Each distinct text is stored once, so a test of it need only be made once."""

    values: list[str]  # the distinct texts
    codes: NDArray[np.int64]  # for each question, the position of its text in `values`

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        """Makes a column from each question's text."""
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(list(codes), np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts)))

    def at(self, row: int) -> str:
        """Returns the text of the question with this row."""
        return self.values[int(self.codes[row - 1])]

    def spread(self, per_value: Iterable[bool]) -> NDArray[np.bool_]:
        """Turns a mask of the distinct texts into a mask of the questions."""
        return np.asarray(per_value, bool).take(self.codes)

    def fitting(self, pattern: str) -> NDArray[np.bool_]:
        """Returns a mask of the distinct texts that fit a wildcard pattern."""
        vocabulary, numbers = self._vocabulary
        return vocabulary.fitting(pattern).take(numbers)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each distinct text as a number, or NaN where it is none."""
        return np.array([parse_number(text) for text in self.values], float)

    @cached_property
    def _vocabulary(self) -> tuple[Vocabulary, NDArray[np.int64]]:
        vocabulary = Vocabulary()
        return vocabulary, np.array([vocabulary.number(text) for text in self.values], np.int64)
