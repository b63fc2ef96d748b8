"""Compares an open reply with the question and a reference by their words alone, with no model."""

import re
import unicodedata
from functools import cached_property

from cuelens.core.scoring.extraction.cleaning import plain
from cuelens.core.scoring.extraction.stems import NOT, stems_of
from cuelens.core.text import fold_text

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_UNITS = "one two three four five six seven eight nine"
_NUMBERS = (
    {word: number for number, word in enumerate(_ORDINALS.split(), 1) if word != "second"}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | {
        f"{word}{joint}{unit}": 10 * tens + units
        for tens, word in enumerate(_TENS.split(), 2)
        for units, unit in enumerate(_UNITS.split(), 1)
        for joint in "- "
    }
)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})\b")
# Accents, the ending of "3rd" and the comma of "1,000".
_SPELLING = re.compile(r"[\u0300-\u036f]|(?<=\d)(?:st|nd|rd|th)\b|(?<=\d),(?=\d{3}\b)")
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_DAY_FIRST = re.compile(rf"\b(\d\d?) (?:of )?({_MONTH})\b")
_DAY = re.compile(rf"\b(?:{_MONTH}) \d\d?\b")
_LIGHT_WORDS = frozenset(
    stems_of(
        "of in on at to by for from with as and or that this these those which who what when where why how "
        "him them i you we so because while about around approximately something someone"
    )
)
# Words with which a reply could take back the reference that it quotes.
_DOUBTS = frozenset(
    stems_of(
        "no, not or nor neither instead rather than without unlike but whether if nothing nobody 不没非无未否或还吗 "
        "far doubt unlikely hardly scarcely wrong incorrect false except opposite stop quit refuse fail avoid lack"
    )
)
_LONG = 25  # words
_SAME_BEGINNING, _OTHER_ENDING = 5, 3  # letters of two forms of one word
_BOUND = re.compile(r"\b(?:than|over|under|at least|at most|up to|between)\b")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approx\w*)\b|~")
_NEAR = 0.025  # of a figure that is given roughly
_OPPOSITES = [
    [frozenset(side.split()) for side in pair.split("/")]
    for pair in (
        "left/right",
        "up/down",
        "before/after",
        # Stems do not tell the rest apart.
        "he/she",
        "his him/her",
        "come comes coming came/go goes going went",
    )
]
_YES_OR_NO = re.compile(r"(yes|no)(?: ?[,.;:!(]| -|\Z| (?:s?he|it|they|the|because)\b)")
_GIVES_UP = re.compile(
    r"(?:unknown|unclear|unsure|not sure|no idea|n/a|yes (?:and|or) no|yes/no)\Z"
    r"|(?:(?:i'm |i am )?sorry,? (?:but )?)?"
    r"i(?: do not| don't| cannot| can't| could not| couldn't|(?: am|'m) (?:unable|not able) to) "
    r"(?:know|tell|say|determine|answer|find any information)[^,.;]*\Z"
)


class NormalisedText:
    """A question, a reference or a reply, in the forms in which it is compared.

    `folded` ignores case, accents, punctuation at the ends, and whether a date has its day first. `stems` are its words
    in order, with numbers as digits. `content` is the set of those without the light words, such as "of" and "that".
    """

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        spelled_plainly = _SPELLING.sub("", unicodedata.normalize("NFKD", fold_text(plain(text))))
        self.folded = _DAY_FIRST.sub(r"\2 \1", spelled_plainly)
        self.stems = stems_of(_NUMBER_WORD.sub(lambda word: str(_NUMBERS[word[0]]), self.folded))
        self.content = frozenset(self.stems) - _LIGHT_WORDS
        self.numbers = frozenset(stem for stem in self.stems if stem[-1].isdigit())

    @cached_property
    def yes_or_no(self) -> str:
        """The "yes" or "no" that the text opens with, if any."""
        opening = _YES_OR_NO.match(self.folded)
        return opening[1] if opening else ""

    @cached_property
    def in_latin_script(self) -> bool:
        return 2 * sum(not stem[0].isascii() for stem in self.stems) <= len(self.stems)


def gives_up(reply: NormalisedText) -> bool:
    """Returns whether the reply only says that it does not know."""
    return bool(_GIVES_UP.match(reply.folded))


def only_repeats_question(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether the reply adds nothing to the question."""
    if not reply.content <= question.content or not reply.content:
        return False
    if reply.folded.rstrip("?") == question.folded.rstrip("?"):
        return True
    if not reply.in_latin_script:
        return False
    # Choosing between "a ball or a bat", or affirming what was asked, takes no new word.
    if reference.yes_or_no or "or" in question.stems or reference.content <= question.content:
        return "or" in set(reply.stems) - set(reference.stems) or reply.folded.endswith("?")
    return True


def quotes_reference(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether the reply holds the reference word for word, and nothing that could take it back."""
    if not _holds(reply, reference):
        return False
    added = set(reply.stems) - set(reference.stems)
    # Words of the question turn up in wrong replies too.
    if added and reference.content <= question.content:
        return False
    if added & _DOUBTS or (reference.numbers and added & reply.numbers):
        return False
    # Only English and Chinese words of denial are known.
    if any(not stem[0].isascii() and not "\u3400" <= stem[0] <= "\u9fff" for stem in added):
        return False
    reply_words, reference_words = (set(re.findall(r"[a-z]+", text.folded)) for text in (reply, reference))
    return not any(
        one & reference_words and other & (reply_words - reference_words)
        for pair in _OPPOSITES
        for one, other in (pair, pair[::-1])
    )


def is_long(reply: NormalisedText) -> bool:
    """Returns whether the reply is more than a sentence or two."""
    return len(reply.text.split()) > _LONG


def states_name(sentence: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether a sentence holds, word for word and with no denial, a name that the question lacks."""
    is_new = not reference.content <= question.content
    return is_new and NOT not in sentence.stems and _holds(sentence, reference) and is_name_in(sentence, reference)


def is_name_in(reply: NormalisedText, reference: NormalisedText) -> bool:
    """Returns whether the reference is a year, or the reply writes its last word with a capital within a sentence."""
    last = "".join(re.findall(r"\w+", reference.text.partition(" (")[0])[-1:])
    if last.isdigit():
        return len(last) == 4
    return any(found[0].isupper() for found in re.findall(rf"[\w,] \W?({last})\b", reply.text, re.I) if found)


def gives_other_number(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether the reply and the reference each have a figure that the other lacks.

    Numbers in words do not count as figures, because "one" is often no count.
    """
    if _BOUND.search(reference.folded):
        return False
    given, expected = ({float(figure) for figure in _FIGURE.findall(text.folded)} for text in (reply, reference))
    given_in_any_form, asked = (
        {float(figure) for figure in _FIGURE.findall(" ".join(text.numbers))} for text in (reply, question)
    )
    return bool(expected - given - given_in_any_form and given - expected - asked)


def gives_other_day(reply: NormalisedText, reference: NormalisedText) -> bool:
    """Returns whether the reply and the reference both name days of the year, and none in common."""
    given, expected = (set(_DAY.findall(text.folded)) for text in (reply, reference))
    return bool(given and expected and not given & expected)


def rounds_reference(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether the reply has, in the same unit, nearly the one figure that the reference gives roughly.

    A count or a year is never near another, so the figure must have a fraction or five digits.
    """
    figures = _FIGURE.findall(reference.folded)
    if len(figures) != 1 or not (_ROUGHLY.search(reference.folded) or _ROUGHLY.search(question.folded)):
        return False
    expected, unit = float(figures[0]), reference.content - reference.numbers - set(stems_of("roughly approx"))
    return (
        ("." in figures[0] or expected >= 10_000)
        and unit <= reply.content
        and any(abs(float(given) - expected) <= _NEAR * expected for given in _FIGURE.findall(reply.folded))
    )


def offers_two_numbers(reply: NormalisedText, reference: NormalisedText) -> bool:
    """Returns whether the reply offers a choice, such as "three or four", where the reference has one number."""
    if len(reference.numbers) != 1 or _BOUND.search(reference.folded):
        return False
    return any(
        word == "or" and before != after and reference.numbers < {before, after} <= reply.numbers
        for before, word, after in zip(reply.stems, reply.stems[1:], reply.stems[2:], strict=False)
    )


def word_overlap(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> float:
    """Returns how much of what the reference adds to the question is in the reply, from 0 to 1."""
    added = _words_added_by(reference, question)
    return sum(_has_form_of(reply, word) for word in added) / len(added) if added else 0.0


def shares_a_word(reply: NormalisedText, reference: NormalisedText, question: NormalisedText) -> bool:
    """Returns whether the reply has any word that the reference adds to the question, even as half of "teacup"."""
    return any(
        short == long or (short.isalpha() and len(short) >= 3 and (long.startswith(short) or long.endswith(short)))
        for expected in _words_added_by(reference, question)
        for given in reply.content
        for short, long in ((expected, given), (given, expected))
    )


def _holds(text: NormalisedText, reference: NormalisedText) -> bool:
    size = len(reference.stems)
    return size > 0 and any(text.stems[at : at + size] == reference.stems for at in range(len(text.stems)))


def _has_form_of(text: NormalisedText, stem: str) -> bool:
    """Returns whether the text has the word, or one that only ends otherwise, as "Brazilian" is to "Brazil"."""
    if stem in text.content:
        return True
    return (
        len(stem) >= _SAME_BEGINNING
        and stem.isalpha()
        and any(
            stem[:shared] == other[:shared]
            for other in text.content
            for shared in [max(_SAME_BEGINNING, len(stem) - _OTHER_ENDING, len(other) - _OTHER_ENDING)]
        )
    )


def _words_added_by(reference: NormalisedText, question: NormalisedText) -> frozenset[str]:
    return (reference.content - question.content or reference.content) - {NOT}
