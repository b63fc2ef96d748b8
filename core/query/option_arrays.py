"""The options and references of many questions, as arrays with a line per question and a column per option."""

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from cuelens.core.scoring.verdicts import NO_LABEL
from cuelens.core.stored_json import parse_options, parse_references

from .columns import Column
from .wildcards import Vocabulary


class OptionArrays:
    """Lines are padded, so that the negative positions of "read no option" land on no option."""

    def __init__(self, options: Column, references: Column) -> None:
        """Takes them as JSON. Questions that have both in common are worked through once."""
        self._options, self._references = options, references
        self._texts, self._keys = Vocabulary(), Vocabulary()
        self._text_numbers, self._key_numbers = self._numbered()
        self.names = self._texts.names  # each distinct option text, as first spelt
        self._pairs, self._pair_of = np.unique(
            options.codes * len(references.values) + references.codes, return_inverse=True
        )
        texts = self._text_numbers[self._pairs // max(len(references.values), 1)]
        first = np.full(len(texts), -1, np.int64)
        is_reference = np.zeros(texts.shape, bool)
        for at, (own, keys) in enumerate(self._lines()):
            listed = [key for key, _ in parse_options(own)]
            for key in reversed(keys):
                if key in listed:
                    first[at] = position = listed.index(key)
                    is_reference[at, position] = True
        right = np.zeros(texts.shape, bool)
        for position in np.flatnonzero(is_reference.any(axis=0)).tolist():
            right |= is_reference[:, position, None] & (texts == texts[:, position, None])

        self.texts: NDArray[np.int32] = texts[self._pair_of]  # numbers in `names`, or -1
        self.right: NDArray[np.bool_] = right[self._pair_of]  # an option with a reference's text is right too
        self.reference: NDArray[np.int64] = first[self._pair_of]  # the position of the first, or -1
        self.counts: NDArray[np.int64] = (texts >= 0).sum(axis=1)[self._pair_of]
        self.chance: NDArray[np.float64] = np.maximum(right.sum(axis=1)[self._pair_of], self.counts > 0) / np.maximum(
            self.counts, 1
        )  # of guessing right
        self.has_reference = references.spread([bool(parse_references(text)) for text in references.values])

    def options_fitting(self, pattern: str) -> dict[int, NDArray[np.bool_]]:
        """By position, the questions whose option there fits by its key or its text."""
        fits = self._texts.fitting(pattern).take(self._text_numbers)
        fits |= self._keys.fitting(pattern).take(self._key_numbers)
        return {at: self._options.spread(own) for at, own in enumerate(fits.T) if own.any()}

    def references_fitting(self, pattern: str) -> NDArray[np.bool_]:
        """The questions with a reference that fits, by its key or its option's text."""
        spellings, pairs = self._reference_spellings
        found = np.zeros(len(self._pairs), bool)
        found[pairs[spellings.spread(spellings.fitting(pattern))]] = True
        return found.take(self._pair_of)

    @cached_property
    def _reference_spellings(self) -> tuple[Column, NDArray[np.int64]]:
        """Each beside the pair of options and references that has it."""
        spellings, pairs = [], []
        for at, (options, keys) in enumerate(self._lines()):
            texts = dict(parse_options(options))
            spellings += [*keys, *(texts.get(key, key) for key in keys)]
            pairs += [at] * (2 * len(keys))
        return Column.of(spellings), np.array(pairs, np.int64)

    def _lines(self) -> list[tuple[str, tuple[str, ...]]]:
        options, references = self._options.values, self._references.values
        codes = (divmod(pair, len(references)) for pair in self._pairs.tolist())
        return [(options[one], parse_references(references[other])) for one, other in codes]

    def _numbered(self) -> NDArray[np.int32]:
        """The texts, then the keys, of each distinct list of options."""
        number_of_key = cache(self._keys.number)
        texts, keys, counts = [], [], []
        for options in map(parse_options, self._options.values):
            texts += [self._texts.number(text) for _, text in options]
            keys += [number_of_key(key) for key, _ in options]
            counts.append(len(options))
        is_option = np.arange(max(counts, default=0) + 1 + len(NO_LABEL)) < np.array(counts)[:, None]
        numbers = np.full((2, *is_option.shape), -1, np.int32)
        numbers[:, is_option] = texts, keys
        return numbers
