"""Finds an option by its place in the list, as in "Option 2" and "the third choice"."""

import re

from cuelens.core.patterns import regex

from .option_matcher import ends_clause
from .reply import CleanedReply
from .results import Reading
from .stems import stems_of

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_ORDINAL = rf"{'|'.join(_ORDINALS)}|last|[1-9](?:st|nd|rd|th)"
_PLACE = regex(
    rf"(?:the )?(?P<ordinal>{_ORDINAL})(?: (?P<noun>option|choice)| one)?\b|(?P<number>[1-9])\b(?![.:]\d)", re.I
)
_OPTION_BEFORE = regex(r"\b(?:option|choice)(?: +(?:number +)?|(?P<cue> is +|: +))\Z", re.I)
_ENDS = regex(r" *(?:[.!\n]|\Z|,? (?:because|since)\b| is (?:correct|the (?:correct |best )?answer)\b)")
_ANY_PLACE = regex(rf"\b(?:option|choice) +[1-9]\b|\b(?:{_ORDINAL}) (?:option|choice|one)\b", re.I)
_OWN_NUMBER = regex(r"\Aoption [1-9][.:)] ")
_SHORT_OPTION = 3  # words
_NUMERAL = regex(rf"\d|\b(?:{_ORDINAL})\b")


def by_place(reply: CleanedReply, at: int, reason: str) -> Reading | None:
    """The option whose place is given here. "The third one" alone may be a thing in the clip, and is not read."""
    text = reply.text
    match = _PLACE.match(text, at)
    if not match or not _may_be_numbered(reply, match["number"]):
        return None
    words = reply.letters.words_after(match.end() - 1)
    if not (ends_clause(text, words.end) if words else _ENDS.match(text, match.end())):
        return None
    before = _OPTION_BEFORE.search(text, max(0, at - 24), at)
    if not (match["noun"] or before) or (match["number"] and before and before["cue"]):
        return None
    options = reply.matcher.options
    place = _number((match["ordinal"] or match["number"]).lower(), len(options))
    if place > len(options):
        return None
    key = options[place - 1].key
    if words and words.key != key:
        return Reading(None, f"the reply gives both {key} and {words.key}", (at, words.end))
    return Reading(key, f"{reason}, by its place", match.span())


def _may_be_numbered(reply: CleanedReply, number: str | None) -> bool:
    """Not where the words could be an option's own, nor where the reply goes through several places."""
    matcher = reply.matcher
    if not reply.letters.keys or len({place.lower() for place in _ANY_PLACE.findall(reply.text)}) > 1:
        return False
    if any(map(matcher.is_number, matcher.phrases)):
        return False
    texts = [_OWN_NUMBER.sub("", text) for text in matcher.texts.values()]
    if number:  # in a long option, a number is only a detail
        return not any(number in stems and len(stems) <= _SHORT_OPTION for stems in map(stems_of, texts))
    return not any(map(_NUMERAL.search, texts))


def _number(word: str, last: int) -> int:
    if word[0].isdecimal():
        return int(word[0])
    return last if word == "last" else _ORDINALS.index(word) + 1
