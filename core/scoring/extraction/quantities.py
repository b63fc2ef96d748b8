"""Reads the number that a reply gives to a question without options.

An announced number counts. Otherwise the reply must assert only one, in all of it, in a last sentence that sums up, or
in its first sentence. Numbers that name a frame, give a time or a date, repeat the question or count something else are
passed over. A range or a bound is no answer. A measure is given in the unit that the question asks for, or else with
its own unit.
"""

import re
from collections.abc import Iterator

from cuelens.core.scoring.counts import asks_for_a_count, count_in
from cuelens.core.scoring.numerals import DIGITS, EITHER_WAY, FRACTION, value_of_digits
from cuelens.core.scoring.units import SECOND, asked_unit, convert, unit_at, with_unit
from cuelens.core.text import fold_text, format_number

from .announcements import ANNOUNCED, announced_places, no_answer, readable_text
from .foreign_numbers import foreign_numbers_in
from .numbers import is_count
from .option_matcher import OptionMatcher, ends_clause
from .reply import SENTENCE
from .results import Mention, Reading
from .stems import stems_of
from .time_spans import read_moment

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: float(value) for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 10.0 * tens for tens, word in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_ADVERBS = {"once": 1.0, "twice": 2.0, "thrice": 3.0}
_WORD, _SCALE = "|".join(sorted(_WORDS, key=len, reverse=True)), "|".join(_SCALES)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{_WORD})\b"
_NUMBER = re.compile(
    r"(?:(?<![A-Za-z\d.:/])(?P<digits>(?:(?<![\w)-])-)?"
    rf"(?:{FRACTION}|{DIGITS}))(?![:/.e]?\d)(?: (?:{_SCALE})\b)?"
    rf"|\b(?:{_BELOW_100}|a(?= (?:{_SCALE})))(?: (?:{_SCALE})\b(?:(?: and)? {_BELOW_100})?){{0,3}}"
    rf"|\b(?:{'|'.join(_ADVERBS)})\b|(?P<chinese>[零一二三四五六七八九两十]{{1,3}})(?=[个次人只件条张把位下遍回。]|\Z))"
    r"(?: and a half\b)?",
    re.I,
)
_NOTHING = re.compile(
    r"\W*(?:(?:s?he|they) (?=never))?(none|never|nobody|no one|not at all)\b(?! (?:of|can|could|knows?)\b)", re.I
)
_ROUGHLY = re.compile(
    r"(?:[\s~≈(\[]|\b(?:about|around|approximately|approx\.|roughly|exactly|that|there are)){0,8}", re.I
)
_DENIED = re.compile(r"(?:\bnot|n't|\brather than|\binstead of|\bout of) (?:\w+ )?\Z", re.I)
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:at (?:least|most)|up to|(?:more|fewer|less) than|over|under|between)|[<>≥≤]|至少|超过) ?\Z", re.I
)
_BOUND_AFTER = re.compile(r"\+(?! ?\d)| (?:\w+ )?or (?:more|fewer|less)\b|.?以[上下]", re.I)
_RANGE = re.compile(r" ?(?:-|~|to|(?:\w+ )?or(?: maybe| perhaps)?) ?", re.I)
_SUMS_UP = re.compile(r"\b(?:total\w*|altogether|overall|in all|therefore|thus|so|hence|makes|making)\b|=|共", re.I)
_TOTAL = re.compile(r"\btotal of\b", re.I)
_TURNS = re.compile(r"\b(?:but|however|then|another|more|again|later|also)\b", re.I)
_ITEMISES = re.compile(r"[:(]|\binclud|\bof wh", re.I)
_DATE = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?:\d{4}|\d\d?(?:, \d{4})?)\b"
    r"|(?:\b(?i:in|from|between|since|until|of) |\()(?:1[5-9]|20)\d\d\b(?: ?(?:-|to|and) ?\d{4}\b)?"
)
_HOW_MANY = re.compile(r"\b(?:how many|number of) ((?:\w+ ?){1,3})", re.I)
_RATING = re.compile(r"\b(?:rat(?:e|ing)|score|scale|grade|marks?|out of|date|day)\b", re.I)
_NOT_ONE = re.compile(r"\b(?:no|the|which|other) one\b|\bone by one\b|\bone (?:at a time|after)\b|\bat once\b", re.I)


def read_number(reply: str, matcher: OptionMatcher) -> Reading:
    """Returns the number that a reply settles on, as the reading's key."""
    text = readable_text(reply, matcher)
    moment = read_moment(text, matcher.question)
    reading = moment or _read_bare_number(reply, text, matcher)
    if reading.span and _may_be_thousands(text[slice(*reading.span)], matcher.question):
        return Reading(None, "its point may part thousands or decimals", reading.span)
    unit = SECOND if moment else unit_at(text, reading.span[1])[0] if reading.span else None
    if reading.key is None or unit is None:
        return reading
    asked = asked_unit(matcher.question)
    if asked is None or asked.measures != unit.measures:
        return reading._replace(key=with_unit(reading.key, unit))
    if asked == unit:
        return reading
    reason = f"{reading.reason}, converted from {with_unit(reading.key, unit)}"
    return reading._replace(key=format_number(convert(float(reading.key), unit, asked)), reason=reason)


def _may_be_thousands(written: str, question: str) -> bool:
    """Returns whether a count is written as 1.000 is. An import settles that by the rest of the file."""
    return "." in written and EITHER_WAY.fullmatch(written) is not None and asks_for_a_count(question)


def _is_tally(written: str, question: str) -> bool:
    """Returns whether something like 3/5 may mean three out of five, and not a fraction."""
    if not re.fullmatch(r"\d+/\d+", written):
        return False
    return _RATING.search(question) is not None or (written != "1/2" and asks_for_a_count(question))


def _read_bare_number(reply: str, text: str, matcher: OptionMatcher) -> Reading:
    numbers = [found for found in _numbers_in(text) if not _is_tally(text[found.start : found.end], matcher.question)]
    if not numbers or " veces" in text:  # in Spanish, "once" is 11
        numbers = foreign_numbers_in(text) or numbers
    numbers = _with_parts_joined(text, numbers)
    if len(numbers) == 1 and _is_whole_reply(text, numbers[0], matcher.question):
        return _reading(text, numbers, numbers[0], "the whole reply")
    starting_at = {number.start: number for number in numbers}
    for place in announced_places(text):
        lead_in = _ROUGHLY.match(text, place)
        if number := starting_at.get(lead_in.end() if lead_in else place):
            return _reading(text, numbers, _result_of_sum(text, numbers, number), ANNOUNCED)

    asserted = [number for number in numbers if _is_asserted(text, number, matcher.question)]
    asserted = _without_asides(text, asserted, matcher.question)
    if not asserted:
        if nothing := _NOTHING.match(text):
            return Reading("0", "the reply says that there is none", nothing.span(1))
        return no_answer(reply, text, "the reply gives no number")
    if len({number.key for number in asserted}) == 1 or len({_measure_of(text, number) for number in asserted}) == 1:
        return _reading(text, numbers, asserted[-1], "the only number that it asserts")
    if number := _in_conclusion(text, asserted) or _in_opening(text, asserted):
        return _reading(text, numbers, number, "its conclusion" if number is asserted[-1] else "its first sentence")
    return Reading(None, "the reply gives several numbers")


def _is_whole_reply(text: str, number: Mention, question: str) -> bool:
    """Returns whether a reply is only this number, or the line of the question's numbered list that starts with it."""
    if any(map(str.isalnum, text[: number.start])):
        return False
    line = fold_text(text)
    return not any(map(str.isalnum, text[number.end :])) or line in map(fold_text, question.splitlines())


def _with_parts_joined(text: str, numbers: list[Mention]) -> list[Mention]:
    """Makes one number, in its last unit, of a measure such as "1 minute 30 seconds"."""
    joined = numbers[:1]
    for number in numbers[1:]:
        large, end = unit_at(text, joined[-1].end)
        small = unit_at(text, number.end)[0] if large and text[end : number.start] in (" ", " and ", "") else None
        if large and small and large.measures == small.measures and large.size > small.size:
            total = convert(float(joined[-1].key), large, small) + float(number.key)
            joined[-1] = Mention(format_number(total), joined[-1].start, number.end)
        else:
            joined.append(number)
    return joined


def _numbers_in(text: str) -> Iterator[Mention]:
    for match in _NUMBER.finditer(text):
        value = count_in(match["chinese"]) if match["chinese"] else _value(match[0], match["digits"] or "")
        if value == value:  # which NaN is not
            yield Mention(format_number(value), *match.span())


def _measure_of(text: str, number: Mention) -> str:
    """Returns a number in a form that is the same for "1.5 m" and "150 cm"."""
    unit = unit_at(text, number.end)[0]
    return f"{float(number.key) * unit.size:.9g} {unit.measures}" if unit else number.key


def _value(written: str, digits: str) -> float:
    total, current = 0.0, value_of_digits(digits) if digits else 0.0
    for word in re.findall(r"[a-z]+", written.lower()):
        if word in _SCALES:
            current = (current or 1) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, current = total + current, 0.0
        else:
            current += 0.5 if word == "half" else _WORDS.get(word) or _ADVERBS.get(word, 0)
    return total + current


def _is_asserted(text: str, number: Mention, question: str) -> bool:
    start = max(0, number.start - 24)
    if _DENIED.search(text, start, number.start):
        return False
    if any(match.start() <= number.start < match.end() for match in _NOT_ONE.finditer(text, start, number.end + 12)):
        return False
    name = re.search(r"[A-Za-z]{4,} \Z", text[start : number.start])
    if name and number.key.isdecimal() and re.search(rf"\b{name[0]}{number.key}\b", question, re.I):  # "in take 2"
        return False
    (unit, end), asked = unit_at(text, number.end), asked_unit(question)
    if unit and asked and unit.measures == asked.measures:  # it is as good as the unit that the question names
        question = f"{question} {text[number.end : end]}"
    is_alone = ends_clause(text, number.end)
    return is_count(text, number, is_alone, question) or bool(_BOUND_BEFORE.search(text, start, number.start))


def _without_asides(text: str, numbers: list[Mention], question: str) -> list[Mention]:
    """Leaves out dates and the question's own numbers, where others remain. A number before its noun always stays."""
    if len({number.key for number in numbers}) < 2:
        return numbers
    dates = [match.span() for match in _DATE.finditer(text)]
    asked, how_many = {number.key for number in _numbers_in(question)}, _HOW_MANY.search(question)
    counted = (
        set(stems_of(how_many[1])) - set(stems_of("is are was were do does did has have of the in"))
        if how_many
        else set()
    )

    def is_aside(number: Mention) -> bool:
        if any(start <= number.start < end for start, end in dates):
            return True
        next_word = re.compile(r" ?(\w*)").match(text, number.end)
        is_owned = re.search(r"\bof \w+ \Z", text[max(0, number.start - 12) : number.start])  # "3 of his 45 races"
        counts_it = next_word is not None and not counted.isdisjoint(stems_of(next_word[1])) and not is_owned
        return number.key in asked and not counts_it

    return [number for number in numbers if not is_aside(number)] or numbers


def _result_of_sum(text: str, numbers: list[Mention], first: Mention) -> Mention:
    """Returns the 5 of "2 + 3 = 5", or `first` itself if it starts no sum."""
    working = re.compile(r"[\d\s.+×x/()-]{1,80}=\s*").match(text, first.end)
    return next((number for number in numbers if working and number.start == working.end()), first)


def _in_conclusion(text: str, asserted: list[Mention]) -> Mention | None:
    """Returns the one number after the last word that sums up, or just before it, as in "5 in total"."""
    last = asserted[-1]
    cue = _SUMS_UP.search(text, max(asserted[-2].end, last.start - 80), last.end + 24)
    is_second_total = _TOTAL.search(text, 0, asserted[-2].end)
    return last if cue and not is_second_total else None


def _in_opening(text: str, asserted: list[Mention]) -> Mention | None:
    """Returns the number of a first clause that the rest only explains, as in "Three: two men and one woman"."""
    first, second = asserted[:2]
    sentence = SENTENCE.match(text, first.start)
    is_itemised = _ITEMISES.search(text, first.end, second.start) is not None
    is_apart = is_itemised or (sentence is not None and sentence.end() <= second.start)
    in_first_sentence = not re.search(r"[.!?。]\s", text[: first.start])
    parts = [float(number.key) for number in asserted[1:] if number.key != first.key]
    are_parts = sum(parts) == float(first.key) or (is_itemised and max(parts) < float(first.key))
    is_explained = are_parts or not text[: first.start].strip()
    return first if is_apart and in_first_sentence and is_explained and not _TURNS.search(text, first.end) else None


def _reading(text: str, numbers: list[Mention], number: Mention, reason: str) -> Reading:
    """Returns the reading of a number, unless it is only one end of a range."""
    index = numbers.index(number)
    neighbours = zip(numbers[max(index - 1, 0) : index + 1], numbers[max(index - 1, 0) + 1 : index + 2], strict=False)
    is_range = any(_RANGE.fullmatch(text, before.end, after.start) for before, after in neighbours)
    is_bound = _BOUND_BEFORE.search(text, max(0, number.start - 16), number.start) or _BOUND_AFTER.match(
        text, number.end
    )
    if is_range or (is_bound and not text[: number.start].endswith("<answer>")):
        return Reading(None, "the reply gives a range or a bound, and no one number", (number.start, number.end))
    return Reading(number.key, reason, (number.start, number.end))
