"""The options and references of many questions, as arrays with a line per question and a column per option."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..scoring.verdicts import NO_LABEL
from ..text import fold
from .questions import parse_options, parse_references


class Choices:
    """Lines are padded, so that the negative positions of "read no option" land on no option."""

    def __init__(self, questions: Iterable[tuple[str, str]]) -> None:
        """Takes each question's options and references, as JSON."""
        distinct: dict[tuple[str, str], int] = {}
        codes = np.array([distinct.setdefault(pair, len(distinct)) for pair in questions], np.int64)
        self.names: list[str] = []  # each distinct option text, as first spelt
        self._numbers: dict[str, int] = {}
        lines = [(parse_options(options), parse_references(references)) for options, references in distinct]
        width = max((len(options) for options, _ in lines), default=0) + 1 + len(NO_LABEL)
        padding = [-1] * width
        numbers = [([self._number(text) for _, text in options] + padding)[:width] for options, _ in lines]
        texts = np.array(numbers, np.int32).reshape(len(lines), width)
        first = np.full(len(lines), -1, np.int64)
        right = np.zeros(texts.shape, bool)
        for at, (options, references) in enumerate(lines):
            keys = [option.key for option in options]
            for key in reversed(references):
                if key in keys:
                    first[at] = keys.index(key)
                    right[at] |= texts[at] == texts[at, first[at]]

        self.texts: NDArray[np.int32] = texts[codes]  # numbers in `names`, or -1
        self.right: NDArray[np.bool_] = right[codes]  # an option with a reference's text is right too
        self.reference: NDArray[np.int64] = first[codes]  # the position of the first, or -1
        self.counts: NDArray[np.int64] = (self.texts >= 0).sum(axis=1)
        self.has_reference: NDArray[np.bool_] = np.array([bool(refs) for _, refs in lines], bool)[codes]

    def _number(self, text: str) -> int:
        number = self._numbers.setdefault(fold(text), len(self.names))
        if number == len(self.names):
            self.names.append(text)
        return number
