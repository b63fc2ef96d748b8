"""Decides whether a number in a reply is the count that the question asks for, where the options are numbers."""

import re

from .results import Mention
from .stems import stems_of

# Words before a number that make it a name, as in "frame 3".
_NUMBERED_THING = re.compile(
    r"\b(?:image|frame|step|picture|figure|photo|option|the|than|at)s? {0,2}(?:\d+(?:-| to | and |, |, and ))*\Z", re.I
)
# "One" and "once" where they are no numbers, as in "this one".
_PRONOUN = re.compile(r"\b(?:this|that|each|which) one\b|(?<![Oo]nly )\b(?i:n?one) (?:of|another|side)\b|\bOnce ")
_NOT_A_COUNT = re.compile(r" (?:frames?|images?)\b|-\w|(?:st|nd|rd|th)\b", re.I)
_LIST_NUMBER = re.compile(r"(?:^|\n|\. ) *\d+[.)] +\w|: +1[.)] +\w")
_UNIT = re.compile(
    r" ?(?:%|°|(?:s|secs?|seconds?|mins?|minutes?|hours?|fps|kg|lbs?|pounds?|c?m|met(?:er|re)s?|feet|inch(?:es)?"
    r"|degrees?|percent|years?|o'clock|[ap]m)\b|秒|分钟|帧)",
    re.I,
)
_ASKS_FOR_A_MEASURE = re.compile(r"\bhow (?!many)|\b(?:when|time|age|angle|duration|percentage)\b|多[久长大远]", re.I)
_HOW_MANY = re.compile(r"\bhow many\b|\bnumber of\b", re.I)
_WORDS_AFTER = re.compile(r"(?: +[a-z][a-z'-]*){1,4}", re.I)
# Words that cannot be part of the noun after a number.
_ENDS_NOUN = re.compile(
    r"\b(?:of|in|on|at|by|to|for|from|with|as|and|or|but|so|then|that|which|who|because|since|based|given|here|each"
    r"|is|are|was|were|can|could|would|ha(?:s|ve|d)|do(?:es)?|did|seems?|appears?|before|after|during|while|when"
    r"|throughout|overall|altogether|total|the|an?|i|\w+ly)\b",
    re.I,
)
_ANY_COUNT = frozenset(stems_of("times reps repetitions instances occasions occurrences ones"))
_PEOPLE = re.compile(
    r"\b(?:people|(?:wo)?m[ae]n|child(?:ren)?|(?:person|individual|kid|adult|boy|girl|figure)s?|\w{3,}(?:er|ist|ian)s)\b",
    re.I,
)
_PLURAL = re.compile(r"(?:[^su\W]s|people|men|children|feet)\b", re.I)
_ANNOUNCED = re.compile(r"\banswer(?: is)?[ :]+\Z", re.I)
_BOUND_BEFORE = re.compile(r"\b(?:at (?:least|most)|up to|over|under|\d+ (?:or|to)|between(?: \w+ and)?) \Z", re.I)
_BOUND_AFTER = re.compile(r"\+| (?:or (?:more|fewer|less)|(?:or|to) \d)", re.I)
_ADVERBS = ("once", "twice", "thrice", "none")


def is_count(text: str, number: Mention, alone: bool, question: str) -> bool:
    """Returns whether a number is a count, and not a name, a measure, a list's numbering or a count of something else.

    `alone` says that the number ends its clause.

    Example [count]: "In frame 2 she starts, and she jumps three times." -> 3
    """
    start = max(0, number.start - 30)
    if _NUMBERED_THING.search(text, start, number.start) or _NOT_A_COUNT.match(text, number.end):
        return False
    if _measures(text, number, question) or _counts_another_thing(text, number, question):
        return False
    pattern = _LIST_NUMBER if alone else _PRONOUN
    nearby = pattern.finditer(text, start, number.end + 10)
    return not any(match.start() <= number.start < match.end() - 1 for match in nearby)


def is_bound(text: str, number: Mention) -> bool:
    """Returns whether a number is only one end of a range.

    Example [count]: "She jumps at least 3 times." -> no answer
    """
    before = _BOUND_BEFORE.search(text, max(0, number.start - 24), number.start)
    return bool(before or _BOUND_AFTER.match(text, number.end))


def _measures(text: str, number: Mention, question: str) -> bool:
    """Returns whether a unit follows the number that the question does not ask for.

    Example [count]: "She jumps twice in 3 seconds." -> 2
    """
    unit = _UNIT.match(text, number.end)
    if not unit or not question or _ASKS_FOR_A_MEASURE.search(question):
        return False
    return unit[0].strip().lower()[:3] not in {word[:3] for word in re.findall(r"[a-z]+|\S", question.lower())}


def _counts_another_thing(text: str, number: Mention, question: str) -> bool:
    """Returns whether the noun after the number is not what the question counts.

    Example [count]: "She jumps twice while 3 dogs watch." -> 2
    """
    how_many = _HOW_MANY.search(question)
    noun = set(stems_of(_noun_after(text, number)))
    if not how_many or not noun or _ANNOUNCED.search(text, max(0, number.start - 20), number.start):
        return False
    counted = _ENDS_NOUN.split(question[how_many.end() :])[0]
    if _PEOPLE.search(_noun_after(text, number)) and noun.isdisjoint(stems_of(counted)):
        return not _PEOPLE.search(counted)
    return noun.isdisjoint(_ANY_COUNT.union(stems_of(question)))


def _noun_after(text: str, number: Mention) -> str:
    """Returns the words that a number counts, or "" where it has no noun, as in "3 visible"."""
    written = text[number.start : number.end].lower()
    following = _WORDS_AFTER.match(text, number.end)
    words = _ENDS_NOUN.split(following[0])[0] if following and written not in _ADVERBS else ""
    return words if written in ("1", "one") or _PLURAL.search(words) else ""
