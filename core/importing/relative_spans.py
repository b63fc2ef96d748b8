"""Turns spans that a model gave as shares of its clip, such as 0.25 - 0.5, or as bare milliseconds, into seconds.

One such reply could mean seconds. A whole run of them, to questions whose references lie elsewhere, cannot.
"""

import re
from collections.abc import Sequence
from statistics import median

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.formats.written_references import duration_in
from cuelens.core.records import Kind, Question, Reply
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.text import format_span

_SAMPLE, _FEWEST = 50, 3
_NEARLY_ALL = 0.9
_MILLISECONDS_FACTOR = 200  # times the reference; frame numbers stay well below it


def in_seconds(
    contents: Contents, replies: list[Reply], asked: Sequence[Question | None], notes: list[str]
) -> list[Reply]:
    """Returns one file's replies, with such spans in seconds. Raises InDoubt if no column gives a clip's duration.

    `asked` has each reply's question. The reply as it was written stays as the field `as_written`.
    """
    sample = [(asked[index], replies[index]) for index in range(0, len(replies), len(replies) // _SAMPLE + 1)]
    ends = [
        (span[1], max(end for _, end in references))
        for question, reply in sample
        if question and (span := _span_of(question, reply)) and (references := spans_in(question.references))
    ]
    if ends and median(said / max(right, 1) for said, right in ends) > _MILLISECONDS_FACTOR:
        notes.append("its spans are about a thousand times the references, so they were read as milliseconds.")
        return [_from_milliseconds(asked[index], reply) for index, reply in enumerate(replies)]
    if len(ends) < _FEWEST or sum(said <= 1 < right for said, right in ends) < _NEARLY_ALL * len(ends):
        return replies
    converted = [_converted(asked[index], reply) for index, reply in enumerate(replies)]
    if None in converted:
        place = f"{contents.unit} {contents.answers[converted.index(None)].number}"
        doubt = f"Its spans lie between 0 and 1, but {place} has no duration. If they are shares, add that column."
        raise InDoubt(contents.path, doubt, [map_choice("spans", "=seconds", "The spans are seconds.", "Seconds")])
    notes.append("its spans lie between 0 and 1, so they were read as shares of each clip's duration.")
    return list(filter(None, converted))


def _span_of(question: Question, reply: Reply) -> tuple[float, float] | None:
    reading = rule_verdict(question, reply.response).reading if question.kind is Kind.SPAN else None
    return kind_of(question).span_of(reading) if reading else None


def _from_milliseconds(question: Question | None, reply: Reply) -> Reply:
    if question is None or (span := _span_of(question, reply)) is None:
        return reply
    latest = max((end for _, end in spans_in(question.references)), default=0)
    has_unit = span[1] < 10 * latest and re.search(r":\d|\d ?[ms]", reply.response)
    return reply if has_unit else reply.reworded(format_span(span[0] / 1000, span[1] / 1000))


def _converted(question: Question | None, reply: Reply) -> Reply | None:
    """Returns None if the reply needs a duration, and has none."""
    if question is None or (span := _span_of(question, reply)) is None or span[1] > 1:
        return reply
    duration = duration_in({**question.fields, **(reply.fields or {})})
    if duration is None:
        return None
    return reply.reworded(format_span(*(round(share * duration, 3) for share in span)))
