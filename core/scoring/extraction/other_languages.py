"""Reads the letters of other alphabets and other languages' yes and no, and tells when `other_cues.py` is needed."""

import re

from .keywords import keyword_group
from .languages import WORDS
from .option_matcher import OptionMatcher, ends_clause
from .results import Reading

_YES_OR_NO = re.compile(rf"(?:(?P<yes>{WORDS.yes}|はい|是的)|(?!no\b){WORDS.no}|いいえ|不是)(?=です|(?!-)\W|\Z)", re.I)
# Cyrillic and Greek capitals that stand for a Latin letter, by their look or by their place in the alphabet. The
# Cyrillic Ve looks like B and comes third, so it is not read.
_LATIN = dict(zip("АБГСΑΒΓΔ", "ABDCABCD", strict=True))
_OTHER_ALPHABET = re.compile(rf"[{''.join(_LATIN)}](?<![\w°].)(?=[)\]\"»]| *(?:[.:,\n]|\Z))")

# Each announcement that `other_cues.py` finds has one of these.
ANNOUNCING_WORDS = keyword_group(
    *(rf"\b{words}\b" for words in (WORDS.answer, WORDS.right, WORDS.i_choose, WORDS.but)),
    "答|[のがはをく]|wählen",
)


def with_latin_letters(text: str) -> str:
    """Returns the text with Latin letters for the Cyrillic and Greek ones that name options.

    Example [hand]: "Ответ: Б" -> right hand
    """
    return text if text.isascii() else _OTHER_ALPHABET.sub(lambda letter: _LATIN[letter[0]], text)


def yes_or_no_at(text: str, position: int, matcher: OptionMatcher, reason: str) -> Reading | None:
    """Reads another language's word for yes or no, if the options are those two words in English.

    Example [hit]: "Nein, er fliegt vorbei." -> no
    """
    word = _YES_OR_NO.match(text, position)
    if not word or not ends_clause(text, word.end()):
        return None
    yes, no = matcher.key_of("yes"), matcher.key_of("no")
    return Reading(yes if word["yes"] else no, reason, word.span()) if yes and no else None
