"""The kinds whose answer is one option: a choice, a label, and yes or no."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cuelens.core.records import Kind, Option, Question, Shown
from cuelens.core.scoring.extraction import OptionMatcher, Reading, read_against
from cuelens.core.scoring.mirrored_references import transformed_references
from cuelens.core.text import fold_text

from .base import AnswerCheck, AnswerKey, AnswerKind

_YES_AND_NO = ("yes", "no")
_ENGLISH_PAIRS = (_YES_AND_NO, ("true", "false"))
_PAIRS = (
    *_ENGLISH_PAIRS,
    *(("ja", "nein"), ("oui", "non"), ("sí", "no"), ("sì", "no"), ("sim", "não"), ("да", "нет")),
    *(("是", "否"), ("是的", "不是"), ("はい", "いいえ")),
)
_IS_NO = {fold_text(word): bool(place) for pair in _PAIRS for place, word in enumerate(pair)}
_OPENING_WORD = re.compile(r"[\s*\"']{0,9}(\w{1,5})\**(?:\s*\Z|[,.!，。、！]| [-–—] )")
_RIGHT, _WRONG = AnswerCheck(True), AnswerCheck(False)


class OneOption(AnswerKind):
    """Any one of the references is right, and so is an option with the same text as one."""

    has_options = picks_one = True
    explanation = "An answer is right if it is the reference, or any one of several."
    no_reference = "none of the options is a reference"

    def right_keys(self, question: Question) -> set[str]:
        folded = [(key, fold_text(text)) for key, text in question.options]
        texts = [text for key, text in folded if key in question.references and text]  # an unknown text is empty
        return {key for key, text in folded if text in texts or key in question.references}

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        return transformed_references(question, shown.mirrored, shown.backwards)

    def chance(self, options: int, right_options: int) -> float:
        """A question without a reference among its options is taken to have one right option."""
        return max(right_options, 1) / options if options else 0.0

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        return read_against(reply, matcher)

    def with_keys(self, answer: str, keys: Mapping[str, str]) -> str:
        return keys.get(answer, answer)

    def keys_in(self, answer: str) -> tuple[str, ...]:
        return (answer,)

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        if answer in key.references or answer in key.right_keys:
            return _RIGHT
        return _WRONG if key.right_keys else None

    def right_reply(self, question: Question) -> str:
        texts = dict(question.options)
        return next((key if question.is_lettered else texts[key] for key in question.references if key in texts), "")


class Choice(OneOption):
    kind = Kind.CHOICE
    title = "Choice: lettered options"
    example = "B"

    def words(self, question: Question, answer: str) -> str:
        text = question.option_text(answer)
        return f"{answer}. {text}" if text else answer

    def options_in_prompt(self, options: Sequence[Option]) -> str:
        return "\n".join(f"{key}. {text}" for key, text in options)


class Label(OneOption):
    kind = Kind.LABEL
    title = "Label: one of a set"
    example = "happy"
    has_labels = True

    def options_in_prompt(self, options: Sequence[Option]) -> str:
        return ", ".join(text for _, text in options)


class YesNo(Label):
    """Its two options are yes and then no, in the words and the spelling of its reference."""

    kind = Kind.YES_NO
    title = "Yes or no"
    example = "yes"

    def with_references(self, question: Question, references: Sequence[str]) -> Question:
        spelt = references[0] if references and is_yes_or_no(references[0]) else "yes"
        pair = next(pair for pair in _PAIRS if fold_text(spelt) in pair)
        names = [spelt if word == fold_text(spelt) else _spelt_like(word, spelt) for word in pair]
        options = tuple(Option(name, name) for name in names)
        if question.kind is self.kind and question.options and set(references) <= dict(question.options).keys():
            options = question.options
        return replace(question, kind=self.kind, options=options, references=tuple(references))

    def problem_with(self, question: Question) -> str:
        if all(map(is_yes_or_no, question.references)):
            return ""
        return "The reference of a yes-or-no question is yes or no."

    def meaning(self, question: Question) -> object:
        return frozenset(map(fold_text, question.references))

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        """Reads yes for true and true for yes. A word of another language counts only where it opens the reply."""
        if len(matcher.keys) != 2:
            return read_against(reply, matcher)
        keys = sorted(matcher.keys, key=lambda key: _IS_NO.get(fold_text(key), False))
        own_words = tuple(map(fold_text, keys))
        reading = read_against(reply, matcher) if own_words not in _PAIRS[2:] else Reading(None, "it has no yes or no")
        if reading.key is not None or reading.refused:
            return reading
        for words in (pair for pair in _ENGLISH_PAIRS if pair != own_words):
            other = read_against(reply, OptionMatcher(tuple(Option(word, word) for word in words), matcher.question))
            if other.key is not None:
                return Reading(keys[words.index(other.key)], other.reason, other.span)
        opening = _OPENING_WORD.match(reply)
        if opening and (word := fold_text(opening[1])) in _IS_NO and not any(word in pair for pair in _ENGLISH_PAIRS):
            return Reading(keys[_IS_NO[word]], "the reply opens with it", opening.span(1))
        return reading

    def options_in_prompt(self, options: Sequence[Option]) -> str:
        return " or ".join(text.rstrip(".") for _, text in options)


def is_yes_or_no(text: str) -> bool:
    """Returns whether a reference is true, false, or yes or no in one of the major languages, in any case."""
    return len(text) < 8 and fold_text(text) in _IS_NO


def opening_yes_or_no(text: str) -> str:
    """Returns the "Yes" of a text such as "Yes, he waves.", or "" if it opens in another way."""
    opening = _OPENING_WORD.match(text)
    return opening[1] if opening and is_yes_or_no(opening[1]) else ""


def _spelt_like(word: str, model: str) -> str:
    word = word.upper() if model.isupper() else word.capitalize() if model[0].isupper() else word
    return word + "." if model.endswith(".") else word
