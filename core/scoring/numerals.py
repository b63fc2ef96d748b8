"""Knows how numbers are spelt in replies and references: with either decimal mark, as fractions, and in words."""

import re
from unicodedata import normalize

_GAP = "[ \u00a0\u202f\u2009'’]"  # between groups of three digits
_VULGAR = "[½⅓⅔¼¾⅛]"
_FIRST_GROUP = r"[1-9]\d{0,2}"
FRACTION = rf"(?:\d{{1,3}} (?:and )?)?\d{{1,2}}/[1-9]\d?|(?:\d{{1,3}} ?)?{_VULGAR}"
# Spellings that only a writer of decimal commas uses, and those that only a writer of decimal points uses.
_WITH_COMMA = rf"{_FIRST_GROUP}(?:(?:\.\d{{3}}){{2,4}}(?:,\d+)?|\.\d{{3}},\d+)|0,\d{{1,20}}|\d{{1,15}},\d\d?"
_WITH_POINT = r"0?\.\d+|[\d,]+\.(?:\d\d?|\d{4,})|\d{4,}\.\d+|\d+(?:,\d{3})+(?:,\d{3}|\.\d+)"
DIGITS = (
    r"\d(?:\.\d{1,20})?[eE][-+]\d\d?(?!\d)|"
    rf"{_FIRST_GROUP}(?:{_GAP}\d{{3}}){{1,4}}(?!\d)(?:[.,]\d{{1,20}})?|(?:{_WITH_COMMA})(?!,?\d)"
    r"|(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,20})?|\.\d{1,20}"
)
_ALONE = r"(?<![\w.,:/]){}(?![.,:/]?\d|[eE][-+])"
EITHER_WAY = re.compile(_ALONE.format(rf"({_FIRST_GROUP})([.,])(\d{{3}})"))  # such as 1.000 and 1,250
_SIGNS = {
    "point": re.compile(_ALONE.format(f"(?:{_WITH_POINT})")),
    "comma": re.compile(_ALONE.format(f"(?:{_WITH_COMMA})")),
}

# From 0 to 12, and 20, in German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_COUNTING = (
    "null eins|ein|eine|einen zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig",
    "zéro un|une deux trois quatre cinq six sept huit neuf dix onze douze vingt",
    "cero uno|una dos tres cuatro cinco seis siete ocho nueve diez once doce veinte",
    "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici venti",
    "zero um|uma dois|duas três quatro cinco seis sete oito nove dez onze doze vinte",
    "nul één|een twee drie vier vijf zes zeven acht negen tien elf twaalf twintig",
    "ноль один|одна|одно два|две|дважды три|трижды четыре пять шесть семь восемь девять десять одиннадцать двенадцать "
    "двадцать",
)
FOREIGN_NUMBERS = {
    word: value
    for words in _COUNTING
    for value, spellings in zip((*range(13), 20), words.split(), strict=True)
    for word in spellings.split("|")
}


def value_of_digits(written: str) -> float:
    """Returns the value of a match of `DIGITS` or `FRACTION`. In 1.000 the point is a decimal one."""
    if written.startswith("-"):
        return -value_of_digits(written[1:])
    if "/" in written or re.search(_VULGAR, written):
        *whole, above, below = map(int, re.findall(r"\d+", normalize("NFKC", re.sub(f"(?={_VULGAR})", " ", written))))
        return sum(whole) + above / below
    digits = re.sub(_GAP, "", written)
    if _SIGNS["comma"].fullmatch(written) or (digits != written and "," in digits):
        return float(digits.replace(".", "").replace(",", "."))
    return float(digits.replace(",", ""))


def decimal_marks_in(text: str) -> set[str]:
    """Returns "point" and "comma" as far as a text has numbers that show them, such as 2.5 and 1.000.000."""
    return {mark for mark, sign in _SIGNS.items() if sign.search(text)}


def with_plain_numbers(text: str, decimal_mark: str) -> str:
    """Returns a text in which each number such as 1.000 or 1,250 is spelt so that it has only one meaning."""

    def respelt(number: re.Match[str]) -> str:
        if (number[2] == ".") != (decimal_mark == "point"):
            return number[1] + number[3]
        decimals = number[3].rstrip("0")
        return f"{number[1]}.{decimals}{'0' * (len(decimals) == 3)}" if decimals else number[1]

    return EITHER_WAY.sub(respelt, text)


def foreign_number(word: str) -> int | None:
    """Returns the value of a word such as "trois" or "dreimal", or None if it is no number."""
    word = word.lower()
    return FOREIGN_NUMBERS.get(word, FOREIGN_NUMBERS.get(re.sub(r"maa?l\Z", "", word)))
