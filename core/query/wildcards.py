"""A query's values as patterns: equal but for case and spacing, with a star for any text."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cuelens.core.text import fold_text


def wildcard_matcher(pattern: str) -> Callable[[str], bool]:
    parts = fold_text(pattern).split("*")
    return lambda text: _fits(fold_text(text), parts)


class Vocabulary:
    """Numbers texts, so that those which differ only in case and spacing share a number."""

    def __init__(self) -> None:
        self.names: list[str] = []  # by number, as first spelt
        self._numbers: dict[str, int] = {}

    def number(self, text: str) -> int:
        number = self._numbers.setdefault(fold_text(text), len(self.names))
        if number == len(self.names):
            self.names.append(text)
        return number

    def fitting(self, pattern: str) -> NDArray[np.bool_]:
        """By number. One more item at the end is for -1, which fits nothing."""
        found, parts = np.zeros(len(self.names) + 1, bool), fold_text(pattern).split("*")
        if len(parts) > 1:
            found[:-1] = [_fits(text, parts) for text in self._numbers]
        elif parts[0] in self._numbers:
            found[self._numbers[parts[0]]] = True
        return found


def _fits(text: str, parts: list[str]) -> bool:
    if len(parts) == 1:
        return text == parts[0]
    first, *middle, last = parts
    at = len(first)
    for part in middle:
        found = text.find(part, at)
        at = found + len(part) if found >= 0 else len(text) + 1
    return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)
