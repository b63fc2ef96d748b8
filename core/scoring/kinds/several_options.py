"""The kinds whose answer lists options: several at once, and an ordering."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from cuelens.core.records import Kind, Question, Shown
from cuelens.core.scoring.extraction import OptionMatcher, Reading
from cuelens.core.scoring.mirrored_references import mentions_a_side, transformed_references

from .base import AnswerCheck, AnswerKey, AnswerKind

_JOINER = ", "
_SEPARATOR = re.compile(r"(?:[\s,;/&+>→、，()\[\]'\".-]|\band\b|\bthen\b)+")


def listed_keys(references: Sequence[str], option_keys: Sequence[str]) -> tuple[str, ...]:
    """Returns the options that references list, whether one to each or all in one, such as "A, C", "AC" or "B->A->C".

    There are none if any part is no option's key, or if one comes twice.
    """
    keys = list(references)
    if len(keys) == 1 and keys[0] not in option_keys:
        splits = (_split(keys[0]), list(filter(None, _SEPARATOR.split(keys[0]))), list(keys[0]))
        keys = next((parts for parts in splits if set(parts) <= set(option_keys)), [])
    return tuple(keys) if set(keys) <= set(option_keys) and len(set(keys)) == len(keys) else ()


def _split(answer: str) -> list[str]:
    return [key.replace(",\xa0", _JOINER) for key in answer.split(_JOINER)]


class ListOfOptions(AnswerKind):
    """The references together are one answer."""

    has_options = True
    no_reference = "the reference is no list of the options"

    def problem_with(self, question: Question) -> str:
        if question.references and not self.right_answers(question):
            return f"The reference must list options, each only once, as in {self.example}."
        return ""

    def meaning(self, question: Question) -> object:
        return self.right_answers(question) or question.references

    def right_answers(self, question: Question) -> tuple[str, ...]:
        keys = listed_keys(question.references, [key for key, _ in question.options])
        return (self._joined(keys),) if keys else ()

    def right_keys(self, question: Question) -> set[str]:
        return {key for answer in self.right_answers(question) for key in self.keys_in(answer)}

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        from cuelens.core.scoring.extraction.option_lists import read_option_list  # its patterns would slow the start

        keys, reading = read_option_list(reply, matcher, self.is_ordered)
        return reading._replace(key=self._joined(keys)) if keys else reading

    def with_keys(self, answer: str, keys: Mapping[str, str]) -> str:
        return self._joined([keys.get(key, key) for key in self.keys_in(answer)])

    def keys_in(self, answer: str) -> tuple[str, ...]:
        return tuple(_split(answer))

    def _joined(self, keys: Sequence[str]) -> str:
        """A label's own comma is followed by a space that does not break, which keeps it apart from the list's."""
        return _JOINER.join(key.replace(_JOINER, ",\xa0") for key in (keys if self.is_ordered else sorted(keys)))

    def _option_words(self, question: Question, answer: str) -> list[str]:
        texts = dict(question.options)
        return [key if texts.get(key) in (None, "", key) else f"{key}. {texts[key]}" for key in self.keys_in(answer)]


class MultiSelect(ListOfOptions):
    """An answer's closeness is the F1 of its options."""

    kind = Kind.MULTI_SELECT
    title = "Several options at once"
    example = "A, C"
    explanation = "An answer is right if it has all the right options and no other. F1 gives credit for a part."
    metric_titles = {"option_f1": "F1 of options"}  # noqa: RUF012 - it is declared as a class variable

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        listed = self.with_references(question, sorted(self.right_keys(question)))
        return transformed_references(listed, shown.mirrored, shown.backwards)

    def chance(self, options: int, right_options: int) -> float:
        return 1 / (2 ** min(options, 64) - 1) if options else 0.0

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        if not key.right_keys:
            return None
        chosen = set(self.keys_in(answer))
        faults = {"lacks": key.right_keys - chosen, "adds": chosen - key.right_keys}
        note = " and ".join(f"{verb} {self._joined(list(keys))}" for verb, keys in faults.items() if keys)
        f1 = 2 * len(chosen & key.right_keys) / (len(chosen) + len(key.right_keys))
        return AnswerCheck(not note, f1, note and f"it {note}")

    def words(self, question: Question, answer: str) -> str:
        *others, last = self._option_words(question, answer)
        return " + ".join([*(words.removesuffix(".") for words in others), last])


class Ordering(ListOfOptions):
    """An answer's closeness is the share of pairs that it has in order."""

    kind = Kind.ORDERING
    title = "Ordering of the options"
    example = "B, A, C"
    explanation = "Only the whole order is right. Pairs in order gives credit for each two options that are in order."
    is_ordered = True
    metric_titles = {"pairs_in_order": "Pairs in order"}  # noqa: RUF012 - it is declared as a class variable

    def with_references(self, question: Question, references: Sequence[str]) -> Question:
        """A new order of the same references is written as one, since studies tell references apart as a set."""
        is_reordered = tuple(references) != question.references and set(references) == set(question.references)
        return super().with_references(question, [self._joined(references)] if is_reordered else references)

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        """Played backwards, each step is undone too, and no option says that."""
        return () if shown.backwards or mentions_a_side(question) else question.references

    def chance(self, options: int, right_options: int) -> float:
        return 1 / math.perm(min(options, 64), min(right_options or options, 64))

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        order, given = listed_keys(key.references, key.option_keys), self.keys_in(answer)
        if not order:
            return None
        if given == order:
            return AnswerCheck(True, 1.0)
        pairs = set(combinations(order, 2))
        in_order = len(pairs & set(combinations(given, 2)))
        return AnswerCheck(False, in_order / max(len(pairs), 1), f"it has {in_order} of {len(pairs)} pairs in order")

    def words(self, question: Question, answer: str) -> str:
        return " → ".join(words.removesuffix(".") for words in self._option_words(question, answer))
