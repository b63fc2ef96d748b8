"""Says from their names which of a table's columns hold its times, its people, its labels and so on."""

import re
from collections.abc import Container, Iterable
from functools import cached_property
from typing import NamedTuple

from cuelens.core.text import normalise_name

SECONDS, MILLISECONDS, FRAMES = "seconds", "milliseconds", "frames"
UNITS = {SECONDS: 1.0, MILLISECONDS: 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9, "minutes": 60.0}

OWNERS = ("person", "run", "clip")  # the roles that say whose a row is

_UNIT_NAMES = {
    SECONDS: r"s|secs?|seconds?|ss\.msec|hh:mm:ss\.ms|mm:ss",
    MILLISECONDS: r"ms|msecs?|millis|milliseconds?",
    "microseconds": r"us|[µμ]s|usecs?|micros|microseconds?",
    "nanoseconds": r"ns|nanos|nanoseconds?",
    "minutes": r"mins?|minutes?",
    FRAMES: r"frames?(?:_?(?:idx|index|id|no|nr|num|number))?",
}
_UNIT = "|".join(f"(?P<{unit}>{names})" for unit, names in _UNIT_NAMES.items())
_TIME = r"(?:times?|t|ts|time_?stamps?|time_?code|date_?time)"
_START, _END = r"(?:start|begin|onset|from)", r"(?:end|stop|offset|finish|to)"


def _with_unit(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{name})(?:_(?:in_)?(?:{_UNIT}))?")


_TIMES = {
    "time": _with_unit(rf"(?:(?:video|media|clip|frame|elapsed|relative|rel|pts|tracking|unix)_)?{_TIME}|pts"),
    "start": _with_unit(rf"{_START}(?:_?{_TIME})?|{_TIME}_?(?:{_START}|min|0)"),
    "end": _with_unit(rf"{_END}(?:_?{_TIME})?|{_TIME}_?(?:{_END}|max|1)"),
    "duration": _with_unit("duration|dur"),
}
_ONLY_A_UNIT = re.compile(rf"(?!(?:s|us|ns|mins?)$)(?:{_UNIT})")
_FRAME_FIRST = re.compile(rf"frame_({_START}|{_END})")
_NAMES = {
    "person": r"(?:person|face|track|speaker|subject|participant|actor)(?:_?(?:id|name|index|idx|number))?|identity",
    "run": r"(?:run|model)(?:_name)?",
    "clip": r"(?:video|clip|vid|recording)(?:_?(?:u?id|name|path|file))?|file(?:_?name)?",
    "tier": r"tier(?:_?(?:name|id))?|layer|lane",
    "signal": r"signal|name|variable|channel|feature|measure|metric|series",
    "label": r"labels?|annotation|text|value",
    "unit": r"units?",
    "index": r"|unnamed:_\d+|_index_level_\d+_|index|idx|row",
    "id": r"id|u?uid|(?:sample|item|instance|example|event|span|segment|annotation)_id",
}
_COMPILED = {role: re.compile(pattern) for role, pattern in _NAMES.items()}
_IN_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]{1,16})[)\]]\s*$")


class TimeColumn(NamedTuple):
    """A column of times or of frames."""

    name: str
    unit: str  # a key of UNITS, or FRAMES; empty if its name states none


class ColumnRoles:
    """The roles of one table's columns. Where it has no column for a role, that is None or ""."""

    def __init__(self, names: Iterable[str], fractions: Container[str] = ()) -> None:
        """The columns of `fractions` name nobody, even if they are called face or speaker."""
        self.names, self._fractions = list(names), fractions
        self._plain = {name: plain_name(name) for name in self.names}

    @cached_property
    def _times(self) -> list[tuple[str, TimeColumn]]:
        found = ((name, _time_role(plain)) for name, plain in self._plain.items())
        return [(role[0], TimeColumn(name, role[1])) for name, role in found if role]

    def time_column(self, role: str, *, frames: bool = False) -> TimeColumn | None:
        """Returns the "time", "start", "end" or "duration" in frames, or else in time. A stated unit is preferred."""
        columns = [column for other, column in self._times if other == role and (column.unit == FRAMES) == frames]
        return min(columns, key=lambda column: not column.unit, default=None)

    @property
    def clock(self) -> TimeColumn | None:
        """The column that says when each row is."""
        return self.time_column("time") or self.time_column("time", frames=True)

    @property
    def limits(self) -> tuple[TimeColumn, TimeColumn, bool] | None:
        """The columns that say when each row starts and ends, and whether the second is a duration."""
        for frames in (False, True):
            start = self.time_column("start", frames=frames)
            if start and (end := self.time_column("end", frames=frames)):
                return start, end, False
            start = start or (self.time_column("time", frames=frames) if self.column("label") else None)
            if start and (duration := self.time_column("duration", frames=frames)):
                return start, duration, True
        return None

    @property
    def has_times(self) -> bool:
        return bool(self.clock or self.limits)

    def column(self, role: str) -> str:
        """Returns the first column with a role such as "person"."""
        fitting = (name for name, plain in self._plain.items() if name and _COMPILED[role].fullmatch(plain))
        return next((name for name in fitting if role not in OWNERS or name not in self._fractions), "")

    def others(self, *roles: str) -> list[str]:
        """Returns the columns that hold no times, say nothing of whose a row is, and have none of these roles."""
        taken = {column.name for role, column in self._times if role == "time" or self.limits}
        taken |= {self.column(role) for role in (*OWNERS, *roles)}
        patterns = (_COMPILED["index"], _COMPILED["id"])
        return [
            name
            for name, plain in self._plain.items()
            if name not in taken and not any(pattern.fullmatch(plain) for pattern in patterns)
        ]


def plain_name(name: str) -> str:
    """Returns a name in snake case, with any unit in brackets as its last word."""
    return normalise_name(_IN_BRACKETS.sub(r"_\1", name[:200].lstrip("# ")))


def name_and_unit(column: str) -> tuple[str, str]:
    """Splits a name such as "speed (m/s)"."""
    match = _IN_BRACKETS.search(column)
    is_unit = match and match.start() and not re.fullmatch(r"\d+|left|right|[xyz]", match[1], re.IGNORECASE)
    return (column[: match.start()], match[1]) if match and is_unit else (column, "")


def _time_role(plain: str) -> tuple[str, str] | None:
    if match := _ONLY_A_UNIT.fullmatch(plain):
        return "time", match.lastgroup or ""
    plain = _FRAME_FIRST.sub(r"\1_frame", plain)
    matches = ((role, pattern.fullmatch(plain)) for role, pattern in _TIMES.items())
    return next(((role, match.lastgroup or "") for role, match in matches if match), None)
