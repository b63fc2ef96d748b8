"""Finds the questions that count only together, as a pair or a larger one does. See `records.PAIR_FIELD`."""

import numpy as np
from numpy.typing import NDArray

from .columns import Column

Indices = NDArray[np.int64]


class Pairs:
    """Says which pair each of a study's questions is in.

    Among some chosen questions, a pair is those of its questions that were chosen. So a filter that takes one question
    of each pair gives the accuracy on those alone.
    """

    def __init__(self, datasets: Column, names: Column | None) -> None:
        """`names` is the questions' PAIR_FIELD, or None if none has it."""
        self._codes: Indices | None = None
        self.is_paired = np.zeros(len(datasets.codes), bool)
        if names is not None:
            codes = datasets.codes * len(names.values) + names.codes
            self.is_paired = names.spread([bool(name) for name in names.values])
            self._codes = np.where(self.is_paired, codes, -1)

    def joins_any(self, indices: Indices) -> bool:
        """Returns whether two of these questions are in one pair."""
        if self._codes is None:
            return False
        codes = self._codes.take(indices)
        paired = codes[codes >= 0]
        return len(np.unique(paired)) < len(paired)

    def leads(self, indices: Indices) -> Indices:
        """Returns the first question of each pair among these, and those that are in none."""
        return indices.take(np.sort(self._grouped(indices)[0])) if self.joins_any(indices) else indices

    def mates(self, index: int) -> Indices:
        """Returns the other questions of this question's pair."""
        if self._codes is None or self._codes[index] < 0:
            return np.zeros(0, np.int64)
        return np.setdiff1d(np.flatnonzero(self._codes == self._codes[index]), [index])

    def products(self, values: NDArray[np.generic], indices: Indices) -> NDArray[np.float64]:
        """Returns a value for every question of the study. Each of these has the product over its pair."""
        if self._codes is None:
            return values.astype(float)
        firsts, groups = self._grouped(indices)
        products, result = np.ones(len(firsts)), values.astype(float)
        np.multiply.at(products, groups, result.take(indices))
        result[indices] = products.take(groups)
        return result

    def _grouped(self, indices: Indices) -> tuple[Indices, Indices]:
        """Returns the place in `indices` of each pair's first question, and the number of each question's pair."""
        assert self._codes is not None
        codes = self._codes.take(indices)
        _, firsts, groups = np.unique(np.where(codes < 0, -1 - indices, codes), return_index=True, return_inverse=True)
        return firsts, groups
