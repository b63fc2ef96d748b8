"""Matches texts against the values in a query. Case and spacing do not count, and a star stands for any text."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cuelens.core.text import fold_text


def wildcard_matcher(pattern: str) -> Callable[[str], bool]:
    """Returns a function that says whether a text fits the pattern."""
    pieces = fold_text(pattern).split("*")
    return lambda text: _fits(fold_text(text), pieces)


class Vocabulary:
    """Gives each text a number. Texts that differ only in case and spacing get the same one."""

    def __init__(self) -> None:
        self.names: list[str] = []  # by number, the text as it was first spelt
        self._numbers: dict[str, int] = {}

    def number(self, text: str) -> int:
        """Returns the text's number, and adds the text if it is new."""
        number = self._numbers.setdefault(fold_text(text), len(self.names))
        if number == len(self.names):
            self.names.append(text)
        return number

    def fitting(self, pattern: str) -> NDArray[np.bool_]:
        """Returns, by number, whether each text fits. One more item at the end lets the number -1 fit nothing."""
        mask, pieces = np.zeros(len(self.names) + 1, bool), fold_text(pattern).split("*")
        if len(pieces) > 1:
            mask[:-1] = [_fits(text, pieces) for text in self._numbers]
        elif pieces[0] in self._numbers:
            mask[self._numbers[pieces[0]]] = True
        return mask


def _fits(text: str, pieces: list[str]) -> bool:
    """`pieces` are the parts of the pattern between its stars."""
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        start = text.find(piece, position)
        if start < 0:
            return False
        position = start + len(piece)
    return text.startswith(first) and text.endswith(last) and position <= len(text) - len(last)
