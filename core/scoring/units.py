"""Knows the units of length, area and time, and per cent, so that 1.5 metres can be compared with 150 centimetres."""

import re
from functools import cache, lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    """A unit, with its size in the metres, square metres or seconds of what it measures."""

    symbol: str
    measures: str
    size: float


PERCENT = Unit("%", "share", 0.01)
SECOND = Unit("s", "time", 1)
_LENGTHS = {
    Unit("mm", "length", 0.001): r"mm|millimet(?:er|re)s?|毫米",
    Unit("cm", "length", 0.01): r"cm|centimet(?:er|re)s?|厘米",
    Unit("km", "length", 1000): r"km|kilomet(?:er|re)s?|公里|千米",
    Unit("m", "length", 1): r"m|met(?:er|re)s?|米",
    Unit("inches", "length", 0.0254): r"inch(?:es)?",
    Unit("ft", "length", 0.3048): r"ft|feet|foot",
    Unit("yd", "length", 0.9144): r"yd|yards?",
    Unit("miles", "length", 1609.344): r"miles?",
}
_AREAS = {
    Unit(
        f"{unit.symbol}²", "area", unit.size**2
    ): rf"(?:square |sq\.? ?|平方)(?:{names})|(?:{names})(?:²|\^?2| squared)"
    for unit, names in _LENGTHS.items()
}
_TIMES = {
    Unit("ms", "time", 0.001): r"ms|milliseconds?|毫秒",
    SECOND: r"s|sec(?:ond)?s?|秒钟?",
    Unit("min", "time", 60): r"min(?:ute)?s?|分钟",
    Unit("h", "time", 3600): r"h|hrs?|hours?|小时",
}
_NAMES = {**_AREAS, **_LENGTHS, **_TIMES, PERCENT: r"%|per ?cent"}
_UNITS = tuple(_NAMES)
_BEFORE_ASKED_UNIT = re.compile(r"\b(?:in|how many|number of|nearest|units?:)(?= )|\((?=\w+\))|多少|几", re.I)


@cache
def _pattern() -> re.Pattern[str]:
    """A speed, such as "m/s" or "miles per hour", is none of these units."""
    names = "|".join(f"({names})" for names in _NAMES.values())
    return re.compile(rf" ?(?:{names})(?![a-z0-9²³/^]| per\b)", re.I)


def unit_at(text: str, place: int) -> tuple[Unit | None, int]:
    """Returns the unit that is named at this place, if there is one, and where its name ends."""
    match = _pattern().match(text, place) if place < len(text) else None
    return (_UNITS[(match.lastindex or 0) - 1], match.end()) if match else (None, place)


@lru_cache(maxsize=256)
def asked_unit(question: str) -> Unit | None:
    """Returns the one unit that a question wants its answer in, as "in centimetres" and "how many seconds" do."""
    named = {unit_at(question, cue.end()) for cue in _BEFORE_ASKED_UNIT.finditer(question)}
    units = {unit for unit, end in named if unit and unit != PERCENT and question[end - 2 : end] != "(s"}
    return units.pop() if len(units) == 1 else None


def convert(value: float, given: Unit, wanted: Unit) -> float:
    return float(f"{value * given.size / wanted.size:.12g}")


def with_unit(number: str, unit: Unit | None) -> str:
    return number if unit is None else f"{number}%" if unit == PERCENT else f"{number} {unit.symbol}"
