"""Lists of guesses, of which one happens to be the reference."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from cuelens.core.patterns import regex

from .context import JudgeContext, sentences, without
from .word_matching import NormalisedText

_HEDGE = (
    r"(?:maybe|perhaps|possibly|alternatively,?|(?:(?:it|s?he|they|this) )?(?:could|might|(?-i:may))(?: also)?(?: be)?)"
)
_BULLET = regex(r"\n[ \t]*(?:[-•]|\d{1,2}[.)])? *(?=(?:\S++ ?){1,4}(?:\n|\Z))")
_NUMBERED_IN_A_LINE = regex(r"(?<![\w.])1[.)] [^\n]{1,40}? \(?2[.)] ")
_ITEM_NUMBER = regex(r"[,;]? ?(?<![\w.])\(?\d[.)] ")
# Guesses that have a sentence each are first joined into one.
_NEXT_GUESS = regex(r"[.;?]\s+(?=or\b)|\?\s+(?=[^.?!\n]{1,30}\?)", re.I)
_HEDGED_TWICE = regex(rf"(\b{_HEDGE}\b[^.;,\n]{{1,40}})[.;,]\s+(?={_HEDGE}\b)", re.I)
_BARE_LIST = regex(r"(?:(?:an? )?[\w-]+(?: [\w-]+)?[;.] ){2,}(?:an? )?[\w-]+(?: [\w-]+)?\.?", re.I)
_BARE_WORDS = regex(r"(?:[a-z]+ ){4,}[a-z]+\.?")
_SEPARATOR = regex(r",? (or|and) |(?<=[^\W\d]) ?(/) ?(?=[^\W\d])|, ", re.I)
_LEAD_IN = regex(rf"(?:.*:\s*)?\W*(?:either |{_HEDGE} )*", re.I)
_NO_GUESS = regex(
    r"(?:which|who|that|but|so|not|as|because|since|in|on|at|with|also|something|similar|more|less|older)\b", re.I
)
_ANY_HEDGE = regex(rf"\b(?:{_HEDGE}|possible|possibilities|guess\w*|options|one of|candidates)\b", re.I)
_DENIAL = regex(r"\b(?:not|no|neither|never)\b|n't", re.I)
_SHORT = 4  # words of an item that is neither the first nor the last
_MOST_RIVALS = 4


class _ListedPhrase(NamedTuple):
    text: str
    joint: str  # what joins it to the item before: "or", "and", or nothing for a comma


def without_guesses(reply: str, context: JudgeContext) -> str:
    """Takes out a sentence that offers the reference beside answers that go against it."""
    joined = _BULLET.sub(", ", reply).replace(":,", ":")
    if _NUMBERED_IN_A_LINE.search(joined):
        joined = _ITEM_NUMBER.sub(", ", joined).replace(":,", ":").lstrip(", ")
    if _BARE_LIST.fullmatch(joined):
        joined = re.sub(r"[;.] ", ", ", joined)
    elif _BARE_WORDS.fullmatch(joined) and len(NormalisedText(joined).content) == len(joined.split()):
        joined = ", ".join(joined.split()) if _takes_one_thing(context) else joined
    joined = _NEXT_GUESS.sub(lambda match: " " if match.string[match.end() :][:3].lower() == "or " else " or ", joined)
    joined = _HEDGED_TWICE.sub(r"\1 or ", joined)
    guessing = [span for span in sentences(joined) if _is_guessing(joined[slice(*span)], context)]
    return without(joined, guessing) if guessing else reply


def _is_guessing(sentence: str, context: JudgeContext) -> bool:
    items = list(_items(sentence))
    places = [place for place, item in enumerate(items) if context.is_mentioned(item.text)]
    return bool(places) and all(_is_one_of_several(items, place, sentence, context) for place in places)


def _items(sentence: str) -> Iterator[_ListedPhrase]:
    start, joint = 0, ""
    for separator in _SEPARATOR.finditer(sentence):
        yield _ListedPhrase(sentence[start : separator.start()], joint)
        start, joint = separator.end(), "or" if separator[2] else (separator[1] or "").lower()
    yield _ListedPhrase(sentence[start:].rstrip(" .?!"), joint)


def _is_one_of_several(items: list[_ListedPhrase], place: int, sentence: str, context: JudgeContext) -> bool:
    listed = _list_around(items, place, context)
    joints = {item.joint for item in listed[1:]}
    is_hedged = len(listed) >= 3 and _ANY_HEDGE.search(sentence)
    is_bare_list = len(listed) == len(items) >= (4 if "and" in joints else 3) and _takes_one_thing(context)
    if not ("or" in joints or is_hedged or (is_bare_list and len(items[0].text.split()) <= _SHORT + 2)):
        return False
    needed = 1 if "or" in joints else 2
    others = [_bare(item.text) for item in listed if item is not items[place] and not _DENIAL.search(item.text)]
    others = others[:_MOST_RIVALS]
    if _at_least(needed, map(context.is_rival, others)):
        return True
    return "or" in joints and _at_least(2, map(context.is_different, others))


def _list_around(items: list[_ListedPhrase], place: int, context: JudgeContext) -> list[_ListedPhrase]:
    """The item with the reference, and its neighbours that stand in one list with it."""
    first = last = place
    opening = " ".join(_bare(items[place].text).split()[: _SHORT + 1])
    if context.is_mentioned(opening):
        while first > 0 and _is_listed(items[first], is_last=first == place and items[first].joint == "or"):
            first -= 1
    if _ends_with_reference(items[place].text, context):  # "knitting a scarf or a hat" does not doubt the knitting
        while last + 1 < len(items) and items[last].joint != "and":
            if not _is_listed(items[last + 1], is_last=items[last + 1].joint == "or"):
                break
            last += 1
    return items[first : last + 1]


def _at_least(number: int, findings: Iterable[bool]) -> bool:
    """Stops as soon as there are enough, since each finding costs a run of the model."""
    return len(list(islice(filter(None, findings), number))) == number


def _bare(text: str) -> str:
    return _LEAD_IN.sub("", text, count=1)


def _is_listed(item: _ListedPhrase, is_last: bool) -> bool:
    words = _bare(item.text)
    return not _NO_GUESS.match(words) and (is_last or len(words.split()) <= _SHORT)


def _ends_with_reference(text: str, context: JudgeContext) -> bool:
    ending = NormalisedText(text).stems[-1:]
    return any(ending == (stem,) for reference in context.references for stem in reference.stems)


def _takes_one_thing(context: JudgeContext) -> bool:
    """A place or a date is written with commas, and several people or things may all be right."""
    is_list = any(re.search(r",| and ", reference.folded) for reference in context.named)
    is_name = all(re.search(r" [A-Z]", reference.text) for reference in context.named)
    return not (is_list or is_name or context.asks(r"\b(?:where|when|who|are|were|list|describe|things|items)\b"))
