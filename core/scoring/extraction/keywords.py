"""Spares the rules most of their searches, by working out from each pattern which words a match must hold.

`re` tries a pattern that ignores case at every position of a text, which is slow, and most replies match few of the
rules' patterns. `keywords_in` looks at a reply's words once, and tells which groups of patterns cannot match it.
`PhraseFinder` tries a pattern only where one of its opening words stands.

The words are taken from the patterns themselves, so a change to a pattern needs no change here.
"""

import re
import string
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from itertools import count
from operator import or_
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_Items = list[tuple[Any, Any]]  # a parsed pattern: each operation with its argument
_BOUNDARY = "\0"  # stands for \b among a pattern's literal characters
_MOST_SPELLINGS = 200
_LONG_ENOUGH = 14  # characters of literal text
_SHORT = 60  # characters, in which the pattern alone is as quick
EVERY_GROUP = -1
_MOST_CACHED_WORDS = 100_000
_ONLY_LETTERS = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))
_ASCII = bytes(range(128))
_KEYWORD = re.compile(r" ?[a-z]+ ?")
# These make poor keywords, since nearly every reply has them.
_COMMON = (
    " the a an is are was were be it its s he she they his her their this that to of in on at with from for and or as "
    "by but so i one person people video frame moves moving right left hand first then appears there "
)


class _GroupsByWord(dict[bytes, int]):
    """Holds, for each word that has been met, the bits of the groups for which it is a keyword."""

    def __missing__(self, word: bytes) -> int:
        if len(self) > _MOST_CACHED_WORDS:
            self.clear()
        spaced = f" {word.decode()} "
        inside = [bit for part, bit in _bits_by_word_part.items() if part in spaced]
        self[word] = bits = reduce(or_, inside, _bits_by_keyword.get(spaced, 0))
        return bits


_free_bits = (1 << number for number in count())
# A keyword is one character beyond ASCII, or ASCII letters with a space at each end at which their word ends too.
_bits_by_keyword: dict[str, int] = {}
_bits_by_word_part: dict[str, int] = {}  # for the keywords that need not be a whole word
_groups_by_word = _GroupsByWord()


def keyword_group(*patterns: "re.Pattern[str] | PhraseFinder") -> int:
    """Returns a bit, which `keywords_in` sets for every text that any of the patterns could match."""
    bit = next(_free_bits)
    keywords = [_needed(list(_parser.parse(pattern.pattern, pattern.flags))) for pattern in patterns]
    if None in keywords:
        raise ValueError(f"this pattern can match without any word: {patterns[keywords.index(None)].pattern}")
    for keyword in frozenset().union(*filter(None, keywords)):
        is_whole = keyword[0] == keyword[-1] == " " or not keyword.isascii()
        bits = _bits_by_keyword if is_whole else _bits_by_word_part
        bits[keyword] = bits.get(keyword, 0) | bit
    _groups_by_word.clear()
    keywords_in.cache_clear()
    return bit


@lru_cache(maxsize=8)
def keywords_in(text: str) -> int:
    """Returns the bits of the groups whose patterns may match somewhere in the text."""
    data = text.encode(errors="surrogatepass")
    bits = reduce(or_, map(_groups_by_word.__getitem__, set(data.translate(_ONLY_LETTERS).split())), 0)
    if not text.isascii():
        others = _lowered(data.translate(None, _ASCII).decode(errors="surrogatepass"))
        if others is None:
            return EVERY_GROUP
        for character in _bits_by_keyword.keys() & set(others):
            bits |= _bits_by_keyword[character]
    return bits


class PhraseFinder:
    """Stands in for a compiled pattern, and searches a long text much sooner. Each match must open with set words."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self.pattern, self.flags = pattern, flags
        self._compiled = re.compile(pattern, flags)
        self.match = self._compiled.match

    @cached_property
    def _openings(self) -> list[str]:
        parsed = list(_parser.parse(self.pattern, self.flags))
        openings = {spelling.replace(_BOUNDARY, "") for spelling, _ in _spellings(parsed, 6)}
        if "" in openings:
            raise ValueError(f"this pattern can open with anything: {self.pattern}")
        return [text for text in openings if not any(text != other and text.startswith(other) for other in openings)]

    def search(self, text: str, start: int = 0, end: int = sys.maxsize) -> re.Match[str] | None:
        return next(self.finditer(text, start, end), None)

    def finditer(self, text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[re.Match[str]]:
        lowered = _lowered(text) if min(end, len(text)) - start > _SHORT else None
        if lowered is None:
            return self._compiled.finditer(text, start, end)
        return self._at_openings(text, lowered, start, end)

    def _at_openings(self, text: str, lowered: str, start: int, end: int) -> Iterator[re.Match[str]]:
        places = []
        for opening in self._openings:
            place = lowered.find(opening, start, end)
            while place >= 0:
                places.append(place)
                place = lowered.find(opening, place + 1, end)
        for place in sorted(places):
            if place >= start and (match := self.match(text, place, end)):
                yield match
                start = match.end()


@lru_cache(maxsize=4)
def _lowered(text: str) -> str | None:
    """Returns the text in small letters, or None if it has one of the few whose case `re` treats in another way."""
    return None if any(letter in text for letter in "İıſ\u212a") else text.lower().replace("ς", "σ")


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
    return min(usable, key=lambda keywords: sum(map(_commonness, keywords)), default=None)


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
