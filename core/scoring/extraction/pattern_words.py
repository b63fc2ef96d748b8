"""Works out from a pattern which words its matches must hold, and with which they can open. `keywords.py` uses both."""

import re
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_Items = list[tuple[Any, Any]]  # a parsed pattern: each operation with its argument
_BOUNDARY = "\0"  # stands for \b among a pattern's literal characters
_MOST_SPELLINGS = 200
_LONG_ENOUGH = 14  # characters of literal text
_OPENING_LENGTH = 6  # characters
_KEYWORD = re.compile(r" ?[a-z]+ ?")
# These make poor keywords, since nearly every reply has them.
_COMMON = (
    " the a an is are was were be it its s he she they his her their this that to of in on at with from for and or as "
    "by but so i one person people video frame moves moving right left hand first then appears there "
)


def needed_words(pattern: str) -> list[str]:
    """Returns rare keywords of which every match holds one, whatever its case.

    A keyword is one character beyond ASCII, or ASCII letters with a space at each end at which their word ends too.
    """
    keywords = _needed(list(_parser.parse(pattern)))
    if keywords is None:
        raise ValueError(f"this pattern can match without any word: {pattern}")
    return sorted(keywords)


def opening_words(pattern: str) -> list[str]:
    """Returns texts in small letters, of which one opens every match."""
    openings = {text.replace(_BOUNDARY, "") for text, _ in _spellings(list(_parser.parse(pattern)), _OPENING_LENGTH)}
    if "" in openings:
        raise ValueError(f"this pattern can open with anything: {pattern}")
    return [text for text in openings if not any(text != other and text.startswith(other) for other in openings)]


def _spellings(items: _Items, length: int) -> set[tuple[str, bool]]:
    """Returns texts of about this length, in small letters, of which one opens every match of a parsed pattern.

    Each comes with whether it is all of that match.
    """
    spellings = {("", True)}
    for operation, argument in items:
        growing = {text for text, is_whole in spellings if is_whole and len(text) < length}
        endings = _item_spellings(operation.name, argument, length) if growing else set()
        if not growing or len(growing) * len(endings) > max(_MOST_SPELLINGS, len(endings)):
            return {(text, False) for text, _ in spellings}
        spellings = {(text, False) for text, is_whole in spellings if not (is_whole and text in growing)}
        spellings |= {(text + ending, is_whole) for text in growing for ending, is_whole in endings}
    return spellings


def _item_spellings(operation: str, argument: Any, length: int) -> set[tuple[str, bool]]:
    if operation == "LITERAL":
        return {(chr(argument).lower().replace("ς", "σ"), True)}
    if operation == "IN" and all(kind.name == "LITERAL" for kind, _ in argument):
        return set().union(*(_item_spellings("LITERAL", code, length) for _, code in argument))
    if operation == "AT":
        return {(_BOUNDARY if argument.name == "AT_BOUNDARY" else "", True)}
    if operation == "ASSERT" and argument[0] > 0:  # a lookahead
        return {(text, False) for text, _ in _spellings(list(argument[1]), length)}
    if operation in ("ASSERT", "ASSERT_NOT"):
        return {("", True)}
    if operation == "SUBPATTERN":
        return _spellings(list(argument[-1]), length)
    if operation == "BRANCH":
        return set().union(*(_spellings(list(branch), length) for branch in argument[1]))
    if operation.endswith("_REPEAT"):
        least, most, repeated = argument
        once = {(text, is_whole and most == 1) for text, is_whole in _spellings(list(repeated), length)}
        return once if least else once | {("", True)}
    return {("", False)}


def _needed(items: _Items, before: _Items = []) -> frozenset[str] | None:  # noqa: B006 - it is never changed
    """Returns rare keywords of which every match of a parsed pattern holds one, or None if it need hold none.

    `before` is the literal text that comes just before the pattern.
    """
    candidates: list[frozenset[str] | None] = []
    literal = list(before)
    for place, (operation, argument) in enumerate(items):
        if operation.name in ("LITERAL", "AT"):
            literal.append((operation, argument))
            continue
        candidates.append(_keywords_of(literal + items[place : place + 2]))
        if operation.name == "BRANCH":
            following = items[place + 1 : place + 2]
            each = [_needed(list(branch) + following, literal) for branch in argument[1]]
            candidates.append(None if None in each else frozenset().union(*filter(None, each)))
        elif operation.name == "SUBPATTERN" or (operation.name.endswith("_REPEAT") and argument[0]):
            candidates.append(_needed(list(argument[-1]), literal))
        literal = []
    candidates.append(_keywords_of(literal))
    usable = [keywords for keywords in candidates if keywords is not None]
    return min(usable, key=lambda keywords: sum(map(_commonness, sorted(keywords))), default=None)


def _keywords_of(items: _Items) -> frozenset[str] | None:
    """Returns the rarest word of each way in which a parsed pattern can open, or None if some way has no word."""
    keywords = set()
    for spelling, _ in _spellings(items, _LONG_ENOUGH):
        words = _KEYWORD.findall(re.sub("[^a-z]", "  ", spelling)) if spelling.isascii() else [max(spelling)]
        if not words:
            return None
        keywords.add(min(words, key=_commonness))
    return frozenset(keywords)


@lru_cache(maxsize=4096)
def _commonness(keyword: str) -> float:
    """Returns a rough guess at how often a keyword is met."""
    return _COMMON.count(keyword) + (3.0 ** -len(keyword) if keyword.isascii() else 0.001)
