"""A text per question: reading one quickly, and finding the questions whose text fits a pattern."""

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
