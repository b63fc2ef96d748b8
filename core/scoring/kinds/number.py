"""The kind whose answer is a number. It must be exact, unless the reference gives a tolerance, as "2.5 ± 5%" does."""

import math
import re
from typing import NamedTuple

from cuelens.core.records import Kind, Question
from cuelens.core.scoring.counts import count_in
from cuelens.core.scoring.extraction import OptionMatcher, Reading
from cuelens.core.scoring.numerals import DIGITS, FRACTION, foreign_number, value_of_digits
from cuelens.core.scoring.units import PERCENT, SECOND, Unit, convert, unit_at, with_unit
from cuelens.core.text import format_number, parse_time

from .base import AnswerCheck, AnswerKey, AnswerKind

_TOLERANCE = re.compile(rf"\s*(?:±|\+/?-)\s*({DIGITS})\s*(%?)\Z")
_VALUE = re.compile(rf"[-+]?(?:{FRACTION}|{DIGITS})")
_CLOCK = re.compile(r"\d{1,3}(?::\d\d){1,2}(\.\d+)?")
_HALF_SECOND = 0.5  # a moment such as 01:05 is given only to the second
# VSI-Bench's mean relative accuracy is the share of these relative errors that an answer stays within.
_RELATIVE_ERRORS = tuple(step / 20 for step in range(1, 11))
RELATIVE_TOLERANCE = "5%"  # the least of them, within which it is 1
_ROUNDING, _TWO_DECIMALS = 1e-9, 0.005


class Quantity(NamedTuple):
    """A reference: its value, how far from that an answer may be, and the unit of both if it names one."""

    value: float
    tolerance: float = 0.0
    unit: Unit | None = None

    def value_of(self, answer: "Quantity") -> float | None:
        """Returns an answer in this one's unit, or None if it measures something else.

        An answer without a unit is taken to have this one's. A share may be given as a fraction or in per cent.
        """
        if answer.unit and self.unit:
            is_alike = answer.unit.measures == self.unit.measures
            return convert(answer.value, answer.unit, self.unit) if is_alike else None
        if self.unit == PERCENT and 0 < answer.value < 1 <= self.value:
            return answer.value * 100
        return answer.value / 100 if answer.unit == PERCENT and 0 < self.value < 1 <= answer.value else answer.value


def parse_quantity(reference: str) -> Quantity | None:
    """Returns what a reference such as "3", "three", "01:05" or "2.5 ± 5%" says, or None if it is no number."""
    written = without_tolerance(reference).replace("．", ".").strip().removesuffix(".")
    unit: Unit | None
    rounding = 0.0
    if (clock := _CLOCK.fullmatch(written)) and (seconds := parse_time(written)) is not None:
        value, unit, rounding = seconds, SECOND, 0.0 if clock[1] else _HALF_SECOND
    elif digits := _VALUE.match(written):
        value, (unit, end) = value_of_digits(digits[0].removeprefix("+")), unit_at(written, digits.end())
        if end < len(written):
            return None
    elif written.isascii() and written.isalpha() and len(written) < 10 and not math.isnan(count_in(written)):
        value, unit = float(count_in(written)), None
    elif len(written) < 16 and written.lower() != "null" and (count := foreign_number(written)) is not None:
        value, unit = float(count), None
    else:
        return None
    if not (tolerance := _TOLERANCE.search(reference)):
        return Quantity(value, rounding, unit)
    amount = value_of_digits(tolerance[1])
    return Quantity(value, abs(value) * amount / 100 if tolerance[2] else amount, unit)


def without_tolerance(reference: str) -> str:
    return _TOLERANCE.sub("", reference) if len(reference) < 80 else reference


def with_tolerance(reference: str, tolerance: str) -> str:
    """Returns a reference that accepts answers within `tolerance`, which is an amount ("0.5") or a share ("5%")."""
    return f"{without_tolerance(reference)} ± {tolerance.lstrip('±+/- ')}"


class Number(AnswerKind):
    """Its closeness is its relative accuracy, as VSI-Bench defines that."""

    kind = Kind.NUMBER
    title = "Number"
    example = "3"
    reference_example = "3, or with a tolerance, 2.5 +- 0.5 or 2.5 +- 5%"
    explanation = (
        "A number is right if it is exact, or within its reference's tolerance. Relative accuracy is the share of the "
        "bounds 5%, 10% and so on to 50% that its error stays within."
    )
    metric_titles = {"mean_relative_accuracy": "Relative accuracy"}  # noqa: RUF012 - it is declared as a class variable

    def problem_with(self, question: Question) -> str:
        if all(map(parse_quantity, question.references)):
            return ""
        return "The reference must be a number. It may have a tolerance, as in 2.5 ± 0.5 or 2.5 +- 5%."

    def meaning(self, question: Question) -> object:
        return frozenset(parse_quantity(reference) or reference for reference in question.references)

    def right_answers(self, question: Question) -> tuple[str, ...]:
        quantities = filter(None, map(parse_quantity, question.references))
        return tuple(with_unit(format_number(value), unit) for value, _, unit in quantities)

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        from cuelens.core.scoring.extraction.quantities import read_number  # its patterns would slow the start

        return read_number(reply, matcher)

    def number_of(self, answer: str) -> float | None:
        quantity = parse_quantity(answer)
        return quantity and quantity.value

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        quantities = list(filter(None, map(parse_quantity, key.references)))
        if not quantities:
            return None
        said = parse_quantity(answer) or Quantity(float(answer))
        pairs = [(given, quantity) for quantity in quantities if (given := quantity.value_of(said)) is not None]
        if not pairs:
            return AnswerCheck(False, 0.0, "its unit measures something else")
        given, (value, tolerance, _) = min(pairs, key=lambda pair: abs(pair[0] - pair[1].value) - pair[1].tolerance)
        error = abs(given - value)
        if any("/" in text for text in key.references) and round(value, 2) != value and error < _TWO_DECIMALS:
            error = 0.0  # no decimal is exactly a third
        within = sum(error <= share * abs(value) + _ROUNDING for share in _RELATIVE_ERRORS)
        note = f"it is {format_number(error)} too {'high' if given > value else 'low'}" if error > _ROUNDING else ""
        return AnswerCheck(error <= tolerance + _ROUNDING, within / len(_RELATIVE_ERRORS), note)

    def reference_words(self, question: Question) -> str:
        return " or ".join(question.references) or "none"
