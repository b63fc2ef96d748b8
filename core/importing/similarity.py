"""Comparisons of two files' versions of a question, by which an import decides whether they are the same one."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from difflib import SequenceMatcher
from operator import attrgetter

from cuelens.core.formats.written_references import AS_WRITTEN
from cuelens.core.records import Kind, Option, Question
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.several_options import listed_keys
from cuelens.core.text import fold_text

_PADDING_OPTIONS = ("none", "n/a")  # some prompts fill up to a fixed number of options with these
_MAX_COMPARED_LENGTH = 2000

# Returns a tuple of all that a question holds, but for its videos and its dataset.
content_of = attrgetter(*(field.name for field in fields(Question) if field.name not in ("videos", "dataset")))


def either_contains(first: str, second: str) -> bool:
    """Returns whether two folded texts are the same, but for a prompt around one of them."""
    return first in second or second in first


def similar_text(first: Question, second: Question) -> bool:
    """Returns whether two questions ask the same, but for typos or a prompt. Of two utterances only the words count."""
    if first.text == second.text:
        return True
    if "utterance" in first.fields and "utterance" in second.fields:
        return same_words(first.fields["utterance"], second.fields["utterance"])
    texts = fold_text(first.text), fold_text(second.text)
    return either_contains(*texts) or _similarity(*texts) >= 0.9


def letters_of(text: str) -> str:
    """Returns a text in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def same_words(first: str, second: str) -> bool:
    """Returns whether two transcripts of an utterance are nearly the same."""
    first, second = letters_of(first), letters_of(second)
    return first == second or _similarity(first, second) >= 0.85


def lists_all_options(question: Question) -> bool:
    """Returns whether the text of each option is known. A file of answers may show only their letters."""
    return all(text for _, text in question.options)


def option_texts(question: Question) -> frozenset[str]:
    return (
        frozenset(fold_text(text) for _, text in question.options).difference(_PADDING_OPTIONS)
        if question.has_own_options and lists_all_options(question)
        else frozenset()
    )


def same_options(first: Question, second: Question) -> bool:
    """Returns whether each letter means the same in both. A question that gives no options contradicts none."""
    if first.options == second.options or not (first.has_own_options and second.has_own_options):
        return True
    if not (first.text and second.text and lists_all_options(first) and lists_all_options(second)):
        # A row without the question's text may know only some of the options.
        first_texts, second_texts = dict(_folded(first.options)), dict(_folded(second.options))
        return all(second_texts[key] == text for key, text in first_texts.items() if text and second_texts.get(key))
    shorter, longer = sorted((_folded(first.options), _folded(second.options)), key=len)
    return shorter == longer[: len(shorter)] and all(text in _PADDING_OPTIONS for _, text in longer[len(shorter) :])


def order_shown(mention: Question, known: Question, may_be_reworded: bool = False) -> tuple[str, ...]:
    """Returns the keys of a question's options in the order in which a row lists them, or none if it has other ones.

    If it `may_be_reworded`, the right option may have other words, as when each run drew one of several synonyms.
    """
    if len(mention.options) != len(known.options) or not (mention.is_lettered and known.is_lettered):
        return ()
    keys = {fold_text(text): key for key, text in known.options}
    order = [keys.get(fold_text(text), "") for _, text in mention.options]
    unknown = tuple(key for (key, _), known_key in zip(mention.options, order, strict=True) if not known_key)
    if (
        may_be_reworded
        and len(order) > 2
        and unknown == mention.references
        and len(unknown) == len(known.references) == 1
    ):
        order[order.index("")] = known.references[0]
    return tuple(order) if sorted(order) == sorted(key for key, _ in known.options) and "" not in keys else ()


def in_order_of(known: Question, mention: Question, may_be_reworded: bool = False) -> Question:
    """Returns a row's copy of a question with the options and letters of the known one, if it only shuffles them."""
    if mention.options == known.options or not (order := order_shown(mention, known, may_be_reworded)):
        return mention
    keys = {key: known_key for (key, _), known_key in zip(mention.options, order, strict=True)}
    written = listed_keys(mention.references, list(keys)) or mention.references
    return replace(mention, options=known.options, references=tuple(keys.get(key, key) for key in written))


def is_open_version(first: Question, second: Question) -> bool:
    """Returns whether one is a choice, and the other is open and also accepts an answer that is no option."""
    choice, other = (first, second) if first.options else (second, first)
    if choice.kind is not Kind.CHOICE or other.kind is not Kind.OPEN or not lists_all_options(choice):
        return False
    texts, accepted = option_texts(choice), set(map(fold_text, other.references))
    return bool(accepted & texts and accepted - texts)


def same_references(first: Question, second: Question) -> bool:
    """Returns whether neither contradicts the other. A result file often has only one of several references."""
    if first.references == second.references or not (first.references and second.references):
        return True
    if first.has_own_options and second.has_own_options:
        if first.kind is second.kind:
            return kind_of(first).meaning(first) == kind_of(second).meaning(second)
        return set(first.references) == set(second.references)
    return bool(_reference_spellings(first) & _reference_spellings(second))


def agree(first: Question, second: Question) -> bool:
    """Returns whether two questions agree in options, references and text."""
    return same_options(first, second) and same_references(first, second) and similar_text(first, second)


def same_fields(first: Question, second: Question) -> bool:
    """Returns whether two questions agree in their interval and in every column, as far as both have them."""
    same_interval = None in (first.start, second.start) or (first.start, first.end) == (second.start, second.end)
    return same_interval and all(second.fields.get(name, value) == value for name, value in first.fields.items())


def are_distinctive(questions: Sequence[Question]) -> bool:
    """Returns whether most questions differ in wording, and are not one template that is asked of different clips."""
    return 2 * len({(question.text, question.options) for question in questions if question.text}) > len(questions)


def have_other_id_prefixes(first: Question, second: Question) -> bool:
    """Returns whether two ids are of different tasks in a harness's group.

    Each counts its rows as task/0, task/1, ...
    """
    return "/" in first.id and "/" in second.id and first.id.rpartition("/")[0] != second.id.rpartition("/")[0]


def _reference_spellings(question: Question) -> set[str]:
    """Returns the references as keys, texts and positions, since a file without the options may give any of them."""
    keys = [key for key, _ in question.options]
    positions = [str(keys.index(key)) for key in question.references if key in keys]
    texts = [question.option_text(key) or key for key in question.references]
    answers = kind_of(question).right_answers(question)
    texts += filter(None, [question.fields.get(AS_WRITTEN)])
    return {fold_text(text) for text in (*question.references, *texts, *positions, *answers)}


def _folded(options: tuple[Option, ...]) -> list[tuple[str, str]]:
    folded = [(fold_text(key), fold_text(text)) for key, text in options]
    return sorted(folded) if all(key == text for key, text in options) else folded  # labels have no order


def _similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:_MAX_COMPARED_LENGTH], second[:_MAX_COMPARED_LENGTH], autojunk=False).ratio()
