"""Takes out of an open reply a list of guesses, of which one happens to be the reference."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .context import JudgeContext, sentences, without
from .word_matching import NormalisedText

_HEDGE = (
    r"(?:maybe|perhaps|possibly|alternatively,?|(?:(?:it|s?he|they|this) )?(?:could|might|(?-i:may))(?: also)?(?: be)?)"
)
_BULLET = re.compile(r"\n[ \t]*(?:[-•]|\d{1,2}[.)])? *(?=(?:\S++ ?){1,4}(?:\n|\Z))")
_NUMBERED_IN_A_LINE = re.compile(r"(?<![\w.])1[.)] [^\n]{1,40}? \(?2[.)] ")
_ITEM_NUMBER = re.compile(r"[,;]? ?(?<![\w.])\(?\d[.)] ")
# Guesses that have a sentence each are first joined into one.
_NEXT_GUESS = re.compile(r"[.;?]\s+(?=or\b)|\?\s+(?=[^.?!\n]{1,30}\?)", re.I)
_HEDGED_TWICE = re.compile(rf"(\b{_HEDGE}\b[^.;,\n]{{1,40}})[.;,]\s+(?:but )?(?={_HEDGE}\b)", re.I)
_BARE_LIST = re.compile(r"(?:(?:an? )?[\w-]+(?: [\w-]+)?[;.] ){2,}(?:an? )?[\w-]+(?: [\w-]+)?\.?", re.I)
_BARE_WORDS = re.compile(r"(?:[a-z]+ ){4,}[a-z]+\.?")
_SEPARATOR = re.compile(r",? (or|and) |(?<=[^\W\d]) ?(/) ?(?=[^\W\d])|, ", re.I)
_LEAD_IN = re.compile(rf"(?:.*:\s*)?\W*(?:either |{_HEDGE} )*", re.I)
_NO_GUESS = re.compile(
    r"(?:which|who|that|but|so|not|as|because|since|in|on|at|with|also|something|similar|more|less|older)\b", re.I
)
_ANY_HEDGE = re.compile(rf"\b(?:{_HEDGE}|possible|possibilities|guess\w*|options|one of|candidates)\b", re.I)
_DENIAL = re.compile(r"\b(?:not|no|neither|never)\b|n't", re.I)
_SHORT = 4  # words of an item that is neither the first nor the last
_MOST_RIVALS = 4


class _ListedPhrase(NamedTuple):
    text: str
    conjunction: str  # what joins it to the item before: "or", "and", or nothing for a comma


def without_guesses(reply: str, context: JudgeContext) -> str:
    """Takes out a sentence such as "A book, a phone or a cup", which offers the reference beside its rivals."""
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
    """Returns whether the sentence has the reference, and has it only as one of several guesses."""
    phrases = list(_split_list(sentence))
    places = [place for place, phrase in enumerate(phrases) if context.mentions_reference(phrase.text)]
    return bool(places) and all(_is_one_of_several(phrases, place, sentence, context) for place in places)


def _split_list(sentence: str) -> Iterator[_ListedPhrase]:
    start, conjunction = 0, ""
    for separator in _SEPARATOR.finditer(sentence):
        yield _ListedPhrase(sentence[start : separator.start()], conjunction)
        start, conjunction = separator.end(), "or" if separator[2] else (separator[1] or "").lower()
    yield _ListedPhrase(sentence[start:].rstrip(" .?!"), conjunction)


def _is_one_of_several(phrases: list[_ListedPhrase], place: int, sentence: str, context: JudgeContext) -> bool:
    listed = _list_around(phrases, place, context)
    conjunctions = {phrase.conjunction for phrase in listed[1:]}
    is_hedged = len(listed) >= 3 and _ANY_HEDGE.search(sentence)
    is_bare_list = len(listed) == len(phrases) >= (4 if "and" in conjunctions else 3) and _takes_one_thing(context)
    if not ("or" in conjunctions or is_hedged or (is_bare_list and len(phrases[0].text.split()) <= _SHORT + 2)):
        return False
    needed = 1 if "or" in conjunctions else 2
    others = [
        _bare(phrase.text) for phrase in listed if phrase is not phrases[place] and not _DENIAL.search(phrase.text)
    ]
    others = others[:_MOST_RIVALS]
    if _at_least(needed, map(context.contradicts_references, others)):
        return True
    return "or" in conjunctions and _at_least(2, map(context.is_different, others))


def _list_around(phrases: list[_ListedPhrase], place: int, context: JudgeContext) -> list[_ListedPhrase]:
    """Returns the phrase that has the reference, with those of its neighbours that stand in one list with it."""
    first = last = place
    opening = " ".join(_bare(phrases[place].text).split()[: _SHORT + 1])
    if context.mentions_reference(opening):
        while first > 0 and _is_listed(phrases[first], is_last=first == place and phrases[first].conjunction == "or"):
            first -= 1
    if _ends_with_reference(phrases[place].text, context):  # "knitting a scarf or a hat" does not doubt the knitting
        while last + 1 < len(phrases) and phrases[last].conjunction != "and":
            if not _is_listed(phrases[last + 1], is_last=phrases[last + 1].conjunction == "or"):
                break
            last += 1
    return phrases[first : last + 1]


def _at_least(number: int, findings: Iterable[bool]) -> bool:
    """Returns whether so many findings are true. It stops as soon as it can, since each costs a run of the model."""
    return len(list(islice(filter(None, findings), number))) == number


def _bare(text: str) -> str:
    """Returns a phrase without a lead-in such as "it could be"."""
    return _LEAD_IN.sub("", text, count=1)


def _is_listed(phrase: _ListedPhrase, is_last: bool) -> bool:
    words = _bare(phrase.text)
    return not _NO_GUESS.match(words) and (is_last or len(words.split()) <= _SHORT)


def _ends_with_reference(text: str, context: JudgeContext) -> bool:
    ending = NormalisedText(text).stems[-1:]
    return any(ending == (stem,) for reference in context.references for stem in reference.stems)


def _takes_one_thing(context: JudgeContext) -> bool:
    """Returns whether the question has a single thing for its answer, so that a list must be guesses.

    A place or a date is written with commas, and several people or things may all be right.
    """
    is_list = any(re.search(r",| and ", reference.folded) for reference in context.references_at_stake)
    is_name = all(re.search(r" [A-Z]", reference.text) for reference in context.references_at_stake)
    return not (is_list or is_name or context.asks(r"\b(?:where|when|who|are|were|list|describe|things|items)\b"))
