"""Whether two files' accounts of a question are of the same one."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from cuelens.core.records import Option, Question
from cuelens.core.text import fold_text

_PADDING = ("none", "n/a")  # some prompts fill up to a fixed number of options with these
_LONGEST_COMPARED = 2000


def contains(one: str, other: str) -> bool:
    """Whether two folded texts are the same, but for a prompt around one of them."""
    return one in other or other in one


def alike(one: Question, other: Question) -> bool:
    """Whether they ask the same, but for typos or a prompt. Of two utterances only the words count."""
    if one.text == other.text:
        return True
    if "utterance" in one.fields and "utterance" in other.fields:
        return same_words(one.fields["utterance"], other.fields["utterance"])
    first, second = fold_text(one.text), fold_text(other.text)
    return contains(first, second) or _ratio(first, second) >= 0.9


def bare_words(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def same_words(one: str, other: str) -> bool:
    one, other = bare_words(one), bare_words(other)
    return one == other or _ratio(one, other) >= 0.85


def option_texts(question: Question) -> frozenset[str]:
    return frozenset(fold_text(text) for _, text in question.options).difference(_PADDING)


def same_options(one: Question, other: Question) -> bool:
    """Whether each letter means the same in both. A question that gives no options contradicts none."""
    if one.options == other.options or not (one.options and other.options):
        return True
    if not (one.text and other.text):  # a bare row may know only some of the options
        mine, theirs = dict(_folded(one.options)), dict(_folded(other.options))
        return all(theirs[key] == text for key, text in mine.items() if key in theirs)
    shorter, longer = sorted((_folded(one.options), _folded(other.options)), key=len)
    return shorter == longer[: len(shorter)] and all(text in _PADDING for _, text in longer[len(shorter) :])


def same_references(one: Question, other: Question) -> bool:
    """Whether neither contradicts the other. A result file often has only one of several references."""
    if one.references == other.references or not (one.references and other.references):
        return True
    if one.options and other.options:
        return set(one.references) == set(other.references)
    return bool(_reference_texts(one) & _reference_texts(other))


def agree(one: Question, other: Question) -> bool:
    return same_options(one, other) and same_references(one, other) and alike(one, other)


def are_distinctive(questions: Sequence[Question]) -> bool:
    """Whether most have a wording of their own, and are not one template filled with different clips."""
    return 2 * len({(question.text, question.options) for question in questions if question.text}) > len(questions)


def same_fields(one: Question, other: Question) -> bool:
    """Whether no column that both have contradicts, and neither does the interval."""
    times = None in (one.start, other.start) or (one.start, one.end) == (other.start, other.end)
    return times and all(other.fields.get(name, value) == value for name, value in one.fields.items())


def of_other_part(about: Question, other: Question) -> bool:
    """Each task of a harness's group counts its own rows, as task/0, task/1, ..."""
    return "/" in about.id and "/" in other.id and about.id.rpartition("/")[0] != other.id.rpartition("/")[0]


def _reference_texts(question: Question) -> set[str]:
    """As keys, texts and places among the options, since a file without the options may give any of them."""
    keys = [key for key, _ in question.options]
    places = [str(keys.index(key)) for key in question.references if key in keys]
    texts = [question.option_text(key) or key for key in question.references]
    return {fold_text(text) for text in (*question.references, *texts, *places)}


def _folded(options: tuple[Option, ...]) -> list[tuple[str, str]]:
    folded = [(fold_text(key), fold_text(text)) for key, text in options]
    return sorted(folded) if all(key == text for key, text in options) else folded  # labels have no order


def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_LONGEST_COMPARED], other[:_LONGEST_COMPARED], autojunk=False).ratio()
