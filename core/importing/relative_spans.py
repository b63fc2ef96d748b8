"""Turns into seconds the spans that a model gave in another unit: milliseconds, frames, or shares of its clip.

One such reply could mean seconds. A whole run of them, to questions whose references lie elsewhere, cannot.
"""

import re
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.written_references import duration_in, rate_in
from cuelens.core.records import Kind, Question, Reply
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.span import intersection_over_union, spans_in
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.text import format_span

_SAMPLE, _FEWEST = 50, 3
_NEARLY_ALL = 0.9
# How many times its reference a usual span must be. A poor model's stay below the first, and frames below the second.
_NO_SECONDS_FACTOR, _MILLISECONDS_FACTOR = 15, 200
_CLEAR_GAIN = 0.15  # of mean IoU, by which another unit must beat seconds to put them in doubt
_NAMES_ITS_UNIT = re.compile(r":\d|\d ?[ms]")
_UNITS = {"percent": "per cent of each clip's duration", "frames": "frame numbers"}


class _SaidSpan(NamedTuple):
    """A reply's span as it was written, with what its row says of the clip."""

    ends: tuple[float, float]
    references: tuple[tuple[float, float], ...]
    duration: float | None
    fps: float | None
    names_its_unit: bool

    @property
    def times_the_reference(self) -> float:
        return self.ends[1] / max([1, *(end for _, end in self.references)])

    def in_seconds(self, unit: str) -> tuple[float, float] | None:
        """Returns None if that needs a duration or a rate, which its row lacks."""
        if unit == "shares":
            factor = self.duration if self.ends[1] <= 1 else 1
        elif unit == "percent":
            factor = self.duration and self.duration / 100
        elif unit == "seconds" or (self.names_its_unit and self.times_the_reference < _NO_SECONDS_FACTOR):
            factor = 1
        else:
            factor = 0.001 if unit == "milliseconds" else self.fps and 1 / self.fps
        return (round(self.ends[0] * factor, 3), round(self.ends[1] * factor, 3)) if factor else None

    def iou(self, unit: str) -> float:
        span = self.in_seconds(unit)
        return max(intersection_over_union(span, reference) for reference in self.references) if span else 0


def in_seconds(
    contents: Contents, replies: list[Reply], asked: Sequence[Question | None], setting: str, notes: list[str]
) -> list[Reply]:
    """Returns one file's replies with their spans in seconds. Raises InDoubt if their unit is unsure, or unusable.

    `asked` has each reply's question, and `setting` is the user's `spans`, if any. The reply as it was written stays as
    the field `as_written`.
    """
    step = len(replies) // _SAMPLE + 1
    sample = [said for said in map(_said, asked[::step], replies[::step]) if said and said.references]
    unit = setting if setting in (*_UNITS, "seconds") else _unit_of(contents, sample)
    if unit == "seconds" or not sample:
        return replies
    converted = list(replies)
    for index, said in enumerate(map(_said, asked, replies)):
        if said and (span := said.in_seconds(unit)) != said.ends:
            if span is None:
                place, column = (
                    f"{contents.unit} {contents.answers[index].number}",
                    "fps" if unit == "frames" else "duration",
                )
                seem = "lie between 0 and 1" if unit == "shares" else f"are {_UNITS[unit]}"
                raise _doubt(contents, f"Its spans {seem}, but {place} has no {column}. Add that column.", [])
            converted[index] = replies[index].reworded(format_span(*span))
    words = {"shares": "shares of each clip's duration", **_UNITS}.get(unit, unit)
    notes.append(f"its spans were read as {words}, and turned into seconds.")
    return converted


def _unit_of(contents: Contents, sample: Sequence[_SaidSpan]) -> str:
    factor = median(said.times_the_reference for said in sample) if sample else 1
    if factor > _MILLISECONDS_FACTOR:
        return "milliseconds"
    if len(sample) < _FEWEST:
        return "seconds"
    if sum(said.ends[1] <= 1 < max(end for _, end in said.references) for said in sample) >= _NEARLY_ALL * len(sample):
        return "shares"
    if 2 * sum(said.names_its_unit for said in sample) > len(sample):
        return "seconds"
    ious = {unit: fmean(said.iou(unit) for said in sample) for unit in ("seconds", *_UNITS)}
    if better := [unit for unit in _UNITS if ious[unit] > max(2 * ious["seconds"], ious["seconds"] + _CLEAR_GAIN)]:
        raise _doubt(contents, f"Its spans fit the references far better as {_UNITS[better[0]]}.", better)
    if factor > _NO_SECONDS_FACTOR:
        raise _doubt(contents, "Its spans lie far beyond the references. If they are frames, add a column fps.", [])
    return "seconds"


def _doubt(contents: Contents, question: str, units: Sequence[str]) -> InDoubt:
    choices = [
        map_choice("spans", f"={unit}", f"The spans are {_UNITS.get(unit, unit)}.", unit.title())
        for unit in (*units, "seconds")
    ]
    return InDoubt(contents.path, question, choices)


def _said(question: Question | None, reply: Reply) -> _SaidSpan | None:
    if question is None or question.kind is not Kind.SPAN:
        return None
    verdict = rule_verdict(question, reply.response)
    if not (span := verdict.reading and kind_of(question).span_of(verdict.reading)):
        return None
    fields = {**question.fields, **(reply.fields or {})}
    names_its_unit = _NAMES_ITS_UNIT.search(reply.response) is not None
    return _SaidSpan(span, spans_in(question.references), duration_in(fields), rate_in(fields), names_its_unit)
