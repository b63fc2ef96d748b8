"""The options and references of many questions as arrays, for filters, scores and the audit."""

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from cuelens.core.records import Kind
from cuelens.core.scoring.kinds import ANSWER_KINDS, AnswerKind
from cuelens.core.scoring.verdicts import NO_LABEL
from cuelens.core.stored_json import parse_options, parse_references

from .columns import Column
from .wildcards import Vocabulary


class OptionArrays:
    """Arrays with a line per question. The two-dimensional ones have a column per option.

    Their lines are padded, so that the negative positions which mean "no option was read" index no real option.
    A question that asks for several options, or for their order, has no `reference`, and its `counts` is 0.
    """

    names: list[str]  # each distinct option text, as it was first spelt
    texts: NDArray[np.int32]  # each option's position in `names`, or -1 for padding
    right: NDArray[np.bool_]  # whether each option is a reference, or has the same text as one
    reference: NDArray[np.int64]  # the position of the first reference among the options, or -1
    counts: NDArray[np.int64]  # how many options there are to pick one from
    chance: NDArray[np.float64]  # the chance of guessing right
    has_reference: NDArray[np.bool_]

    def __init__(self, options: Column, references: Column, kinds: Column) -> None:
        """Takes options and references as JSON. Each distinct pair of those is worked through only once."""
        self._options, self._references = options, references
        self._texts, self._keys = Vocabulary(), Vocabulary()
        self._text_numbers, self._key_numbers = self._number_options()
        pair_codes = options.codes * len(references.values) + references.codes
        self._pairs, self._pair_of_question = np.unique(pair_codes, return_inverse=True)

        texts = self._text_numbers[self._pairs // max(len(references.values), 1)]
        first_reference = np.full(len(texts), -1, np.int64)
        is_reference = np.zeros(texts.shape, bool)
        for pair, (options_json, reference_keys) in enumerate(self._distinct_pairs()):
            option_keys = [key for key, _ in parse_options(options_json)]
            for key in reversed(reference_keys):
                if key in option_keys:
                    first_reference[pair] = position = option_keys.index(key)
                    is_reference[pair, position] = True
        right = np.zeros(texts.shape, bool)
        for position in np.flatnonzero(is_reference.any(axis=0)).tolist():
            right |= is_reference[:, position, None] & (texts == texts[:, position, None])

        self.names = self._texts.names
        self.texts = texts[self._pair_of_question]
        self.right = right[self._pair_of_question]
        self.reference = first_reference[self._pair_of_question]
        self.counts = (texts >= 0).sum(axis=1)[self._pair_of_question]
        self.chance = np.zeros(len(self.counts))
        for code, kind in enumerate(ANSWER_KINDS[Kind(name)] for name in kinds.values):
            indices = np.flatnonzero(kinds.codes == code)
            self.chance[indices] = self._chances(kind, indices)
            if not kind.picks_one:
                self.right[indices], self.reference[indices], self.counts[indices] = False, -1, 0
        self.has_reference = references.spread([bool(parse_references(text)) for text in references.values])

    def options_fitting(self, pattern: str) -> dict[int, NDArray[np.bool_]]:
        """Returns, by position, a mask of the questions whose option there fits the pattern by its key or its text."""
        fits = self._texts.fitting(pattern).take(self._text_numbers)
        fits |= self._keys.fitting(pattern).take(self._key_numbers)
        return {position: self._options.spread(mask) for position, mask in enumerate(fits.T) if mask.any()}

    def references_fitting(self, pattern: str) -> NDArray[np.bool_]:
        """Returns a mask of the questions with a reference that fits the pattern by its key or its option's text."""
        spellings, pairs = self._reference_spellings
        fits = np.zeros(len(self._pairs), bool)
        fits[pairs[spellings.spread(spellings.fitting(pattern))]] = True
        return fits.take(self._pair_of_question)

    def common_references(self, questions: NDArray[np.int64], least: int) -> list[str]:
        """Returns the keys and texts that at least `least` of these questions have as a reference, commonest first."""
        spellings, pairs = self._reference_spellings
        uses = np.bincount(self._pair_of_question[questions], minlength=len(self._pairs))[pairs]
        counts = np.bincount(spellings.codes, uses)
        return [spellings.values[code] for code in np.argsort(-counts, kind="stable") if counts[code] >= least]

    def _chances(self, kind: AnswerKind, indices: NDArray[np.int64]) -> NDArray[np.float64]:
        """Returns the chance of guessing each of these questions. The kind is asked once for each distinct case."""
        width = self.right.shape[1] + 1
        cases, inverse = np.unique(self.counts[indices] * width + self.right[indices].sum(axis=1), return_inverse=True)
        return np.array([kind.chance(*divmod(case, width)) for case in cases.tolist()])[inverse]

    @cached_property
    def _reference_spellings(self) -> tuple[Column, NDArray[np.int64]]:
        """Every reference's key and text, and for each the pair of options and references that it belongs to."""
        spellings, pairs = [], []
        for pair, (options_json, keys) in enumerate(self._distinct_pairs()):
            texts = dict(parse_options(options_json))
            spellings += [*keys, *(texts.get(key, key) for key in keys)]
            pairs += [pair] * (2 * len(keys))
        return Column.of(spellings), np.array(pairs, np.int64)

    def _distinct_pairs(self) -> list[tuple[str, tuple[str, ...]]]:
        """Returns each pair's options as JSON, and its references."""
        options, references = self._options.values, self._references.values
        codes = (divmod(pair, len(references)) for pair in self._pairs.tolist())
        return [(options[option_code], parse_references(references[code])) for option_code, code in codes]

    def _number_options(self) -> NDArray[np.int32]:
        """Returns two grids with a line per distinct list of options: the numbers of its texts, and of its keys."""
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
