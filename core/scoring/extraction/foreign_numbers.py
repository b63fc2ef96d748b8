"""Finds the numbers that a reply spells out in a European language other than English, such as "dreimal"."""

import re

from cuelens.core.scoring.numerals import FOREIGN_NUMBERS, foreign_number

from .results import Mention

_TIMES = r"(?:mal|fois|ve(?:z|ces|zes)|volt[ae]|keer|раза?)"
_NUMBER = re.compile(rf"\b((?:{'|'.join(FOREIGN_NUMBERS)})(?:maa?l)?)\b( {_TIMES}\b)?", re.I)
_ENGLISH = re.compile(r"\b(?:the|is|are|to|of|and|it|not|there|can|cannot|with|this|only|just|she)\b", re.I)
# Words that deny a number, make it a bound, or make it part of a larger one.
_INEXACT = re.compile(
    r"\b(?:nicht|mindestens|höchstens|mehr|weniger|pas|moins|plus|menos|más|mais|no|non|almeno|più|meno|não|niet|minstens"
    r"|meer|не|более|менее|больше|меньше|hundert|tausend|cents?|mil|mille|mila|cento|cientos|trente|quarante|cinquante"
    r"|soixante|vingts|treinta|cuarenta|cincuenta|trinta|quarenta|тысяч\w*|\w+дцать(?= \w))\b",
    re.I,
)
_JOINED = re.compile(r"\b(?:und|et|y|e|en|и|oder|ou|o|of|или) \Z", re.I)
# Numbers that are also other common words: the articles, and such as "due" in English and "dos" in Portuguese.
_OTHER_WORDS = frozenset({"once", "six", "zero", "null", "neuf", "sei", "due", "elf", "otto", "dos", "sept", "acht"})


def foreign_numbers_in(text: str) -> list[Mention]:
    """Returns the spelt-out numbers of a short reply, or none if it is in English or may give only a bound."""
    if len(text) > 300 or _ENGLISH.search(text) or _INEXACT.search(text):
        return []
    numbers = []
    for match in _NUMBER.finditer(text):
        word, value = match[1].lower(), foreign_number(match[1])
        stands_alone = word != "null" and not any(map(str.isalnum, text[: match.start()] + text[match.end() :]))
        is_sure = match[2] or word not in FOREIGN_NUMBERS or stands_alone
        has_plural = value != 1 and re.match(r" [^\W\d]+(?:[sie]|en)\b", text[match.end() :])
        if is_sure or has_plural or (value != 1 and word not in _OTHER_WORDS) or _JOINED.search(text, 0, match.start()):
            numbers.append(Mention(str(value), *match.span()))
    return numbers
