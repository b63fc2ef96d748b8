"""Whether a number in a reply counts what the question asks about."""

import re

from cuelens.core.patterns import regex

from .results import Mention
from .stems import stems_of

_NUMBERED_THING = regex(
    r"\b(?:image|frame|step|picture|figure|photo|option|the|than|at)s? {0,2}(?:\d+(?:-| to | and |, |, and ))*\Z", re.I
)
_PRONOUN = regex(r"\b(?:this|that|each|which) one\b|(?<![Oo]nly )\b(?i:n?one) (?:of|another|side)\b|\bOnce ")
_NOT_A_COUNT = regex(r" (?:frames?|images?)\b|-\w|(?:st|nd|rd|th)\b", re.I)
_LIST_NUMBER = regex(r"(?:^|\n|\. ) *\d+[.)] +\w|: +1[.)] +\w")
_UNIT = regex(
    r" ?(?:%|°|(?:s|secs?|seconds?|mins?|minutes?|hours?|fps|kg|lbs?|pounds?|c?m|met(?:er|re)s?|feet|inch(?:es)?"
    r"|degrees?|percent|years?|o'clock|[ap]m)\b|秒|分钟|帧)",
    re.I,
)
_ASKS_FOR_A_MEASURE = regex(r"\bhow (?!many)|\b(?:when|time|age|angle|duration|percentage)\b|多[久长大远]", re.I)
_HOW_MANY = regex(r"\bhow many\b|\bnumber of\b", re.I)
_WORDS_AFTER = regex(r"(?: +[a-z][a-z'-]*){1,4}", re.I)
_ENDS_NOUN = regex(
    r"\b(?:of|in|on|at|by|to|for|from|with|as|and|or|but|so|then|that|which|who|because|since|based|given|here|each"
    r"|is|are|was|were|can|could|would|ha(?:s|ve|d)|do(?:es)?|did|seems?|appears?|before|after|during|while|when"
    r"|throughout|overall|altogether|total|the|an?|i|\w+ly)\b",
    re.I,
)
_ANY_COUNT = frozenset(stems_of("times reps repetitions instances occasions occurrences ones"))
_PEOPLE = regex(
    r"\b(?:people|(?:wo)?m[ae]n|child(?:ren)?|(?:person|individual|kid|adult|boy|girl|figure)s?|\w{3,}(?:er|ist|ian)s)\b",
    re.I,
)
_PLURAL = regex(r"(?:[^su\W]s|people|men|children|feet)\b", re.I)
_ANNOUNCED = regex(r"\banswer(?: is)?[ :]+\Z", re.I)
_BOUND_BEFORE = regex(r"\b(?:at (?:least|most)|up to|over|under|\d+ (?:or|to)|between(?: \w+ and)?) \Z", re.I)
_BOUND_AFTER = regex(r"\+| (?:or (?:more|fewer|less)|(?:or|to) \d)", re.I)
_ADVERBS = ("once", "twice", "thrice", "none")


def is_count(text: str, number: Mention, alone: bool, question: str) -> bool:
    start = max(0, number.start - 30)
    if _NUMBERED_THING.search(text, start, number.start) or _NOT_A_COUNT.match(text, number.end):
        return False
    if _measures(text, number, question) or _counts_another_thing(text, number, question):
        return False
    pattern = _LIST_NUMBER if alone else _PRONOUN
    nearby = pattern.finditer(text, start, number.end + 10)
    return not any(match.start() <= number.start < match.end() - 1 for match in nearby)


def is_bound(text: str, number: Mention) -> bool:
    """Whether a number is only one end of a range, as in "at least 3"."""
    before = _BOUND_BEFORE.search(text, max(0, number.start - 24), number.start)
    return bool(before or _BOUND_AFTER.match(text, number.end))


def _measures(text: str, number: Mention, question: str) -> bool:
    """Whether a unit follows that the question does not ask for."""
    unit = _UNIT.match(text, number.end)
    if not unit or not question or _ASKS_FOR_A_MEASURE.search(question):
        return False
    return unit[0].strip().lower()[:3] not in {word[:3] for word in re.findall(r"[a-z]+|\S", question.lower())}


def _counts_another_thing(text: str, number: Mention, question: str) -> bool:
    how_many = _HOW_MANY.search(question)
    noun = set(stems_of(_noun_after(text, number)))
    if not how_many or not noun or _ANNOUNCED.search(text, max(0, number.start - 20), number.start):
        return False
    counted = _ENDS_NOUN.split(question[how_many.end() :])[0]
    if _PEOPLE.search(_noun_after(text, number)) and noun.isdisjoint(stems_of(counted)):
        return not _PEOPLE.search(counted)
    return noun.isdisjoint(_ANY_COUNT.union(stems_of(question)))


def _noun_after(text: str, number: Mention) -> str:
    """The words that a number counts, or nothing where it stands without a noun, as in "3 visible"."""
    written = text[number.start : number.end].lower()
    following = _WORDS_AFTER.match(text, number.end)
    words = _ENDS_NOUN.split(following[0])[0] if following and written not in _ADVERBS else ""
    return words if written in ("1", "one") or _PLURAL.search(words) else ""
