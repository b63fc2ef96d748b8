"""Splits text into word stems, so that a reply matches an option whatever its inflection, spelling and articles.

"He is moving leftwards" and "moves left" both become ("move", "left"). Number words become digits, every negation
becomes `NOT`, and each Chinese character is a word.
"""

import re
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

NOT = "not"
MOVE = "move"
_NO = "no"  # as an answer, not as in "no ball"


class StemmedWord(NamedTuple):
    """A word's stem, and where the word stands in the text."""

    stem: str
    start: int
    end: int


_HAN = "\u3400-\u9fff"
# One word. The group `still` is a phrase that means "not moving", and `no` is the answer "no".
_WORD = re.compile(
    r"(?P<still>(?:stay|remain|stand)(?:s|ed|ing)? (?:still|in (?:the same |one )?(?:place|position|spot))\b"
    r"|(?:(?:stay|remain)(?:s|ed|ing)? )?(?:stationary|motionless|static)\b"
    r"|no (?:(?:clear|visible|apparent|significant|noticeable|indication of|signs? of|any) ){1,3}(?:movement|motion)\b"
    r"|(?:not|doesn't|don't) (?:appear|seem) to (?:be moving|move)\b)"
    r"|(?P<no>no(?= *(?:[,.;:!)\]}\"'\n]|\Z)| (?:the|it|s?he|they|there|because|since|as)\b| {1,4}- ))"
    r"|\bno[- ]one\b|(?:counter|anti)[- ]?clockwise|(?:(?<![\w-])-)?\d+(?:[.:/]\d+|,\d{3})*"
    # Ignoring case in so wide a range would slow the program's start.
    rf"|(?-i:[{_HAN}])|(?-i:[^\W\d_{_HAN}]+)(?:'[a-z]{{1,2}}\b)?",
    re.I,
)
# Where `_WORD` may look across a space, in small letters. Any other text can be stemmed piece by piece.
_OPENS_PHRASE = re.compile(r"no\b|t (?:appear|seem) to|stay\w* [sim]|remain\w* [sim]|stand\w* [si]|counter c|anti c")
_ENDS_PHRASE = re.compile(r"[,.;:!?]\s")
_DECIMAL = re.compile(r"\d+[.:]\d+")
_MOST_CACHED_PIECES = 50_000
_LONGEST_CACHED_PIECE = 60  # characters
_SKIPPED = re.compile(
    "an?|the|any|some|ever|is|are|was|were|be|been|being|am|do|does|did|has|have|had|there|its?|s?he|they|his|her|their"
)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
# Irregular forms and near synonyms, listed under the word that they count as.
_FORMS = {
    NOT: "no never cannot",
    MOVE: "go goes going went come comes coming came get gets getting got",
    "toward": "towards",
    "further": "farther",
    "person": "people",
    "hold": "held",
    "take": "took taken",
    "throw": "threw thrown",
    "0": "none",
    "1": "once",
    "2": "twice",
    "3": "thrice",
    "advise": "advice",
    "anger": "angry",
    "apologize": "apology apologies apologetic",
    "complain": "complaint complaints",
    "criticize": "criticism",
    "fear": "fearful",
    "frustrate": "frustration",
    "humor": "humorous humourous",
    "introduce": "introduction",
    "joy": "joyful",
    "oppose": "opposition",
    "sarcasm": "sarcastic sarcastically",
    "sincere": "sincerity sincerely",
} | {word: f"{word}ward {word}wards" for word in ("up", "down", "left", "right", "back")}
_BASES = {form: base for base, forms in _FORMS.items() for form in forms.split()} | {
    word: str(number) for number, word in enumerate(_NUMBERS.split())
}
# British spellings, each with its American replacement.
_AMERICAN = (
    (re.compile(r"^(?:counter|anti)[- ]?(?=clockwise)"), "counter"),
    (re.compile(r"(?<=\w{3})is(?=e$|ed$|es$|ing$|ation)"), "iz"),
    (re.compile(r"(?<=\w{3})our"), "or"),
    (re.compile(r"(?<=\w{3})tre(?=s?$)"), "ter"),
)
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ed|ments?|ness|es|(?<![su])s)$")
_LOOSE_END = re.compile(r"(?<=\w{4})(?:e+|[iy])$|(?<=\w\w(\w))\1$")
# "Caring" is "care", which must stay apart from "car".
_LOST_E = re.compile(r"^(?!bus)([^aeiou][aeiou][^aeiouwxy])(?:ing|ed|es)$")


class _WordsByPiece(dict[str, tuple[StemmedWord, ...]]):
    """Holds the words in each of the `_pieces` that has been met. This is much quicker than `_WORD`."""

    def __missing__(self, piece: str) -> tuple[StemmedWord, ...]:
        if _DECIMAL.fullmatch(piece):  # such numbers and times hardly recur, and would crowd out the words
            return (StemmedWord(piece, 0, len(piece)),)
        if len(self) > _MOST_CACHED_PIECES:
            self.clear()
        words = _matched_words(piece)
        if len(piece) <= _LONGEST_CACHED_PIECE:
            self[piece] = words
        return words


_words_by_piece = _WordsByPiece()
_stem_of_word = itemgetter(0)


@lru_cache(maxsize=256)  # several rules go over the same sentence
def words_in(text: str, start: int = 0, end: int | None = None) -> tuple[StemmedWord, ...]:
    """Returns the stemmed words between two positions, without articles, pronouns and auxiliary verbs.

    Example [way]: "It stays in the same place." -> not moving
    """
    words, position = [], start
    for piece in _pieces(text[start:end]):
        position = text.find(piece, position)
        for stem, first, last in _words_by_piece[piece]:
            words.append(tuple.__new__(StemmedWord, (stem, position + first, position + last)))
        position += len(piece)
    return tuple(words)


@lru_cache(maxsize=256)
def stem_set(text: str) -> frozenset[str]:
    """Returns the distinct stems of a text, which several rules want of the same sentence."""
    return frozenset(map(_stem_of_word, chain.from_iterable(map(_words_by_piece.__getitem__, _pieces(text)))))


def stems_of(text: str) -> tuple[str, ...]:
    """Returns the stems of `words_in`, without their positions."""
    return tuple(map(_stem_of_word, chain.from_iterable(map(_words_by_piece.__getitem__, _pieces(text)))))


def _pieces(text: str) -> list[str]:
    """Splits a text at its spaces, except from a word that may open a phrase to the end of that word's clause."""
    lowered = text.replace("İ", "I").lower()  # which is then as long as the text
    pieces, position = [], 0
    while phrase := _OPENS_PHRASE.search(lowered, position):
        before = text[position : phrase.start() + 1].split()
        start = phrase.start() + 1 - len(before.pop())
        position = stop.end() if (stop := _ENDS_PHRASE.search(text, phrase.end())) else len(text)
        pieces += [*before, text[start:position]]
    return pieces + text[position:].split()


def _matched_words(text: str) -> tuple[StemmedWord, ...]:
    words = []
    for match in _WORD.finditer(text):
        if match["still"]:
            words += [StemmedWord(NOT, *match.span()), StemmedWord(MOVE, *match.span())]
        elif match["no"]:
            words.append(StemmedWord(_NO, *match.span()))
        elif stem := _stem(match[0]):
            words.append(StemmedWord(stem, *match.span()))
    return tuple(words)


@lru_cache(maxsize=16384)
def _stem(written: str) -> str:
    """Returns a word's stem, or "" for a word that is skipped."""
    if written[-1].isdecimal():
        return written
    word = written.casefold()
    if word.endswith("n't"):
        return NOT
    word = word.partition("'")[0]
    if _SKIPPED.fullmatch(word):
        return ""
    word = _BASES.get(word, word)
    if not word[0].isalpha():
        return word
    for british, american in _AMERICAN:
        word = british.sub(american, word)
    return _LOOSE_END.sub("", _ENDING.sub("", _LOST_E.sub(r"\1e", word)))
