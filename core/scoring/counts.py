"""Recognises counting questions, and parses the count in an option or a reply, for the analysis of counting errors.

A number that may be anything but a count is not taken for one.
"""

import math
import re
from functools import lru_cache

from cuelens.core.text import fold_text

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_DIGITS = "零一二三四五六七八九"
_WORDS = {word: number for number, word in enumerate(f"{_UNITS} seventeen eighteen nineteen twenty".split())}
_WORDS |= {"once": 1, "twice": 2, "thrice": 3}
_NUMBER = re.compile(rf"\d+(?:[.,:]\d+)*|\b(?:{'|'.join(_WORDS)})\b|[{_DIGITS}两十百]+")
_CHINESE = re.compile(rf"([{_DIGITS}])|([{_DIGITS}])?十([{_DIGITS}])?")
# Numbers that measure the clip or point at someone, as in "3 seconds" and "the other one".
_NO_COUNT = re.compile(
    rf"(?:{_NUMBER.pattern})[- ]?(?:(?:seconds?|secs?|s|minutes?|frames?|fps)\b|[秒帧])"
    r"|\b(?:the|this|that|which|other|no) one\b|\bone (?:of|another|by one)\b|一[直起些样共]"
)
_INEXACT = re.compile(
    r"\b(?:than|least|most|over|under|up to|or (?:more|fewer|less|above)|not|cannot|unable|half|hundred|thousand|dozen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ]\w)|n't|[+<>≥≤%]|以[上下]|超过|至少|无法"
)
_NOTHING = re.compile(r"none|never|nobody|no one|not at all")
_ASKS = re.compile(
    r"how (?:many(?! (?:seconds|minutes|hours|years|degrees|meters|metres))|often)|\bcount(?:s|ing)?\b"
    r"|\b(?:the|total) number of (?!the\b|his\b|her\b)|(?:几|多少)(?![岁秒点钱年度米号]|分钟)",
    re.I,
)


def asks_for_a_count(text: str) -> bool:
    return bool(_ASKS.search(text))


@lru_cache(maxsize=8192)
def count_in(text: str) -> float:
    """Returns the one whole number that the text gives; NaN if it gives none, several, a range or a bound."""
    text = fold_text(text.rpartition("</think>")[2])
    if _NOTHING.fullmatch(text):
        return 0
    numbers = {_value(word) for word in _NUMBER.findall(_NO_COUNT.sub(" ", text))}
    number = numbers.pop() if len(numbers) == 1 else None
    return math.nan if number is None or _INEXACT.search(text) else number


def _value(word: str) -> int | None:
    """Returns the value of a number in digits, English or Chinese, or None if it is not a whole number."""
    if chinese := _CHINESE.fullmatch(word.replace("两", "二")):
        alone, tens, units = (_DIGITS.index(digit) if digit else None for digit in chinese.groups())
        return alone if alone is not None else 10 * (tens or 1) + (units or 0)
    return int(word) if word.isdecimal() and len(word) < 9 else _WORDS.get(word)
