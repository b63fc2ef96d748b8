"""Recognises the kind of each question in a file, from its references, its options and its words.

A reader first makes every question a choice, a label or open. A question gets a more exact kind only where that is in
no doubt, and its references stay as they were written. An open question that is left as it is goes to a judge.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cuelens.core.records import Kind, Option, Question
from cuelens.core.scoring.counts import asks_for_a_count
from cuelens.core.scoring.units import asked_unit

from . import ANSWER_KINDS, kind_of
from .number import parse_quantity, without_tolerance
from .one_option import is_yes_or_no
from .several_options import listed_keys
from .span import spans_in

_LONGEST_REFERENCE = 2000  # characters; a longer one is prose
_NEARLY_ALL = 0.8  # of a task's questions, which then have one form
_FEWEST_OF_A_TASK = 4  # so many questions of one form make a task of that kind, in a file that is mostly prose
_ANY_NUMBER_OF = re.compile(
    r"\b(?:all that (?:apply|are)|one or more (?:of the|options|answers|correct|choices)"
    r"|(?:select|choose|pick|mark|tick|check) (?:all|every)\b"
    r"|(?:multiple|more than one) (?:answers?|options?|choices?)? ?(?:(?:may|can|might) be|is|are)? ?correct)"
    r"|多选|不定项",
    re.I,
)
_SEVERAL = re.compile(
    r"\b(?:(?:select|choose|pick|mark|tick|check|list) (?:all|every|both|(?:the )?(?:two|three|four))"
    r"|which (?:two|three|four|ones)|one or more|more than one"
    r"|multiple (?:answers|options|choices|correct))\b|哪些",
    re.I,
)
_ORDER = re.compile(
    r"\b(?:(?:in|what|which|correct|right|chronological|temporal) (?:\w+ ){0,2}(?:order|sequence)\b(?! to)"
    r"|(?:re)?(?:arrange|order|sort|rank) (?:the|these|them)\b|chronologically|first to last)|排序|顺序",
    re.I,
)
_QUANTITY = re.compile(
    r"\bhow (?:much|long|far|tall|high|wide|big|fast|old)\b|\b(?:length|size|distance) of\b"
    r"|\b(?:wie (?:viele?|oft)|combien|cuánt[oa]s?|quant[aeio]s?|hoe(?:veel| vaak)|сколько)\b",
    re.I,
)
_TIME = re.compile(
    r"\b(?:when|moments?|span|interval|segment|timestamps?|seconds|start and end|locali[sz]e|locate|during which)\b"
    r"|何时|什么时候|时间段",
    re.I,
)
_TWO_NUMBERS = re.compile(r"\d+,\d\d?|\d+ (?!0)\d{3}")  # or else one, as in 1,5 and 1 500
_WHICH = re.compile(r"which\b", re.I)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_NO_NUMBERS = ("none", "nobody")  # the first also stands for a withheld reference
_SHORT_KEY = re.compile(r"[A-Z]|\d")


def recognise_kinds(questions: Sequence[Question]) -> list[Question]:
    """Returns one file's questions in their order, each with its kind. One that keeps its kind is the same object."""
    recognised = list(questions)
    open_by_task: dict[tuple[str, str], list[int]] = defaultdict(list)
    listing_by_task: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, question in enumerate(questions):
        if not question.references:
            continue
        if question.kind is Kind.OPEN:
            open_by_task[question.dataset, question.task].append(index)
        elif question.kind in (Kind.CHOICE, Kind.LABEL) and _may_list_options(question):
            listing_by_task[question.dataset, question.task].append(index)

    for indices in listing_by_task.values():
        shuffled = sum(_shuffles_all_options(questions[index]) for index in indices)
        for index in indices:
            if kind := _kind_of_list(questions[index], 2 * shuffled > len(indices)):
                recognised[index] = as_kind(questions[index], kind)

    forms = {index: _form_of(questions[index]) for indices in open_by_task.values() for index in indices}
    is_mostly_prose = 2 * list(forms.values()).count(None) > len(forms)
    for indices in open_by_task.values():
        ((usual, count),) = Counter(forms[index] for index in indices).most_common(1)
        fills_task = count >= _NEARLY_ALL * len(indices) and (not is_mostly_prose or count >= _FEWEST_OF_A_TASK)
        for index in indices:
            question, form = questions[index], forms[index]
            if fills_task and usual is Kind.SPAN:  # whatever its words, and two times in the wrong order are no numbers
                form = usual if spans_in(question.references) else None if form is Kind.NUMBER else form
            if form and _is_meant(question, form, fills_task and form is usual, is_mostly_prose):
                recognised[index] = as_kind(question, form)
    return recognised


def as_kind(question: Question, kind: Kind) -> Question:
    """Returns the question as one of this kind. `AnswerKind.problem_with` says whether its references fit that."""
    if kind in (Kind.MULTI_SELECT, Kind.ORDERING) and not question.options:
        question = replace(question, options=_implied_options(question.references))
    return ANSWER_KINDS[kind].with_references(question, question.references)


def with_references(question: Question, references: Sequence[str]) -> Question:
    """Returns the question with other references. If they do not fit its kind, it becomes a choice, a label or open."""
    changed = kind_of(question).with_references(question, references)
    if not kind_of(changed).problem_with(changed):
        return changed
    with_options = Kind.CHOICE if changed.is_lettered else Kind.LABEL
    return as_kind(changed, with_options if changed.has_own_options else Kind.OPEN)


def lists_options_in_doubt(question: Question) -> bool:
    """Returns whether a recognised question has several options as references, and does not say if all are needed."""
    return question.kind in (Kind.CHOICE, Kind.LABEL) and len(question.references) > 1 and bool(_listed(question))


# Questions with options


def _may_list_options(question: Question) -> bool:
    if len(question.references) > 1 or question.option_text(question.references[0]) is None:
        return len(_listed(question)) > 1
    text = question.text.lower()  # a search for these few words is much quicker than the pattern
    has_hint = "all " in text or "every" in text or "more" in text or "multiple" in text or not text.isascii()
    return has_hint and _ANY_NUMBER_OF.search(text) is not None and not _options_are_lists(question)


def _options_are_lists(question: Question) -> bool:
    """Returns whether options such as "1 and 3" or "All of them" stand for several things, so that one is chosen."""
    return any(re.search(r",|\b(?:and|all of|both)\b", text, re.I) for _, text in question.options)


def _listed(question: Question) -> tuple[str, ...]:
    return listed_keys(question.references, [key for key, _ in question.options])


def _shuffles_all_options(question: Question) -> bool:
    keys = _listed(question)
    return len(keys) == len(question.options) > 2 and list(keys) != sorted(keys)


def _kind_of_list(question: Question, task_has_orderings: bool) -> Kind | None:
    keys, text = _listed(question), question.text
    has_all = len(keys) == len(question.options)
    if len(keys) > 1 and _ORDER.search(text) and (has_all or not _ANY_NUMBER_OF.search(text)):
        return Kind.ORDERING
    if _ANY_NUMBER_OF.search(text) or _SEVERAL.search(text):
        return Kind.MULTI_SELECT
    if ">" in question.references[0] or "→" in question.references[0] or (has_all and task_has_orderings):
        return Kind.ORDERING
    # References that are apart may each be right. One that joins letters, as "AC" does, is one answer.
    return Kind.MULTI_SELECT if len(question.references) == 1 else None


# Questions without options


def _form_of(question: Question) -> Kind | None:
    """Returns the kind that an open question's references have the form of."""
    references = question.references
    if sum(map(len, references)) > _LONGEST_REFERENCE:
        return None
    if len(references) == 1 and is_yes_or_no(references[0]):
        return Kind.YES_NO
    if len(_implied_options(references)) > 2 and _ORDER.search(question.text):
        return Kind.ORDERING
    if not any(character.isdigit() for character in references[0][:16]):
        is_in_words = all(map(parse_quantity, references)) and references[0].lower() not in _NO_NUMBERS
        return Kind.NUMBER if is_in_words and _asks_for_a_number(question) else None
    is_measure = _asks_for_a_number(question)
    if (spans := spans_in(references)) and not is_measure and all(start < end for start, end in spans):
        is_years = len(_YEAR.findall(" ".join(references))) == 2 * len(spans) and "[" not in references[0]
        is_number = len(references) == 1 and parse_quantity(references[0]) is not None
        if is_number and _TWO_NUMBERS.fullmatch(references[0]):  # a span if it is for a statement, or about time
            is_number = "?" in question.text and not _TIME.search(question.text)
        if not (is_years or is_number):
            return Kind.SPAN
    if _TWO_NUMBERS.fullmatch(references[0]) and (_SEVERAL.search(question.text) or _WHICH.match(question.text)):
        return None
    if ":" in references[0] and "?" in question.text and not (is_measure or _asks_when(question)):
        return None  # a score, or the time on a clock
    quantities = list(filter(None, map(parse_quantity, references)))
    units = {quantity.unit for quantity in quantities if quantity.unit}
    if units and (asked := asked_unit(question.text)) and units != {asked}:  # a bare number could be in either
        return None
    return Kind.NUMBER if len(quantities) == len(references) else None


def _is_meant(question: Question, form: Kind, fills_task: bool, is_mostly_prose: bool) -> bool:
    """Returns whether a reference is of the kind whose form it has. Among prose, "1999" or "2-1" is one more text."""
    if fills_task or form in (Kind.YES_NO, Kind.ORDERING) or not (question.text or is_mostly_prose):
        return True
    first = question.references[0]
    if form is Kind.SPAN:
        return first.startswith("[") or (not is_mostly_prose and _TIME.search(question.text) is not None)
    if ":" in first and not is_mostly_prose and _asks_when(question):
        return True
    return without_tolerance(first) != first or (_asks_for_a_number(question) and not is_mostly_prose)


def _asks_for_a_number(question: Question) -> bool:
    return asks_for_a_count(question.text) or _QUANTITY.search(question.text) is not None


def _asks_when(question: Question) -> bool:
    return bool(_TIME.search(question.text) or re.search(r"\bat wh\w+ (?:time|second|point)\b", question.text, re.I))


def _implied_options(references: Sequence[str]) -> tuple[Option, ...]:
    """Returns the options 1, 2, 3 or A, B, C, if the references are all of those in some order, as "2, 1, 3" is."""
    if sum(map(len, references)) > 60:
        return ()
    keys = sorted(_SHORT_KEY.findall(" ".join(references)))
    is_complete = any("".join(keys) == names[: len(keys)] for names in (string.ascii_uppercase, "123456789"))
    return tuple(Option(key, key) for key in keys) if is_complete and listed_keys(references, keys) else ()
