"""Spares the rules most of their searches, by working out from each pattern which words a match must hold.

`re` tries a pattern that ignores case at every position of a text, which is slow, and most replies match few of the
rules' patterns. `keywords_in` looks at a reply's words once, and tells which groups of patterns cannot match it.
`PhraseFinder` tries a pattern only where one of its opening words stands.

The words are taken from the patterns themselves, by `pattern_words.py`. That would hold up the window's first paint, so
`resources/reply_keywords.json` keeps the result for each pattern. A pattern that has changed is still worked out, and a
test then asks for `save_keywords` to be run.
"""

import json
import re
import string
import sys
import threading
import zlib
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from itertools import count
from operator import or_

from cuelens.resources import FOLDER, load_json

from .pattern_words import needed_words, opening_words

_SHORT = 60  # characters, in which the pattern alone is as quick
EVERY_GROUP = -1
_MOST_CACHED_WORDS = 100_000
_ONLY_LETTERS = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))
_ASCII = bytes(range(128))

SAVED_KEYWORDS = "reply_keywords.json"


class _GroupsByWord(dict[bytes, int]):
    """Holds, for each word that has been met, the bits of the groups for which it is a keyword."""

    def __missing__(self, word: bytes) -> int:
        if len(self) > _MOST_CACHED_WORDS:
            self.clear()
        spaced = f" {word.decode()} "
        with _lock:
            inside = [bit for part, bit in _bits_by_word_part.items() if part in spaced]
            self[word] = bits = reduce(or_, inside, _bits_by_keyword.get(spaced, 0))
        return bits


keywords_in_use: dict[str, list[str]] = {}  # as it is saved: by a checksum of the pattern
_lock = threading.Lock()  # one thread may be loading rules while another reads
_free_bits = (1 << number for number in count())
_bits_by_keyword: dict[str, int] = {}
_bits_by_word_part: dict[str, int] = {}  # for the keywords that need not be a whole word
_groups_by_word = _GroupsByWord()


def keyword_group(*patterns: "re.Pattern[str] | PhraseFinder | str") -> int:
    """Returns a bit, which `keywords_in` sets for every text that any of the patterns could match."""
    bit = next(_free_bits)
    sources = [pattern if isinstance(pattern, str) else pattern.pattern for pattern in patterns]
    with _lock:
        for keyword in {keyword for source in sources for keyword in _keywords_for(source)}:
            is_whole = keyword[0] == keyword[-1] == " " or not keyword.isascii()
            bits = _bits_by_keyword if is_whole else _bits_by_word_part
            bits[keyword] = bits.get(keyword, 0) | bit
        _groups_by_word.clear()
        keywords_in.cache_clear()
    return bit


def _keywords_for(pattern: str) -> list[str]:
    checksum = f"{zlib.crc32(pattern.encode()):08x}"
    keywords_in_use[checksum] = load_json(SAVED_KEYWORDS).get(checksum) or needed_words(pattern)
    return keywords_in_use[checksum]


def save_keywords() -> None:
    """Writes the keywords of the patterns that have been loaded. Import `rules` first."""
    lines = [f'"{checksum}": {json.dumps(words, ensure_ascii=False)}' for checksum, words in keywords_in_use.items()]
    (FOLDER / SAVED_KEYWORDS).write_text("{\n" + ",\n".join(sorted(lines)) + "\n}\n", encoding="utf-8")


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
        return opening_words(self.pattern)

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
