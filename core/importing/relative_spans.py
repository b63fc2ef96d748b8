"""Turns spans that a model gave as shares of its clip, such as 0.25 - 0.5, into seconds.

One such reply could mean seconds. A whole run of them, to questions whose references lie later, cannot.
"""

from collections.abc import Callable

from cuelens.core.errors import InDoubt
from cuelens.core.formats.contents import Contents
from cuelens.core.formats.tables.settings import map_choice
from cuelens.core.records import Kind, Question, Reply
from cuelens.core.scoring.kinds import kind_of
from cuelens.core.scoring.kinds.span import spans_in
from cuelens.core.scoring.verdicts import rule_verdict
from cuelens.core.text import format_span, normalise_name, parse_time

_SAMPLE, _FEWEST = 50, 3
_NEARLY_ALL = 0.9
_DURATIONS = ("duration", "video_duration", "video_length", "length")


def in_seconds(
    contents: Contents, replies: list[Reply], asked: Callable[[int], Question | None], notes: list[str]
) -> list[Reply]:
    """Returns one file's replies, with such spans in seconds. Raises InDoubt if no column gives a clip's duration.

    `asked` gives the question of the reply at an index. The reply as it was written stays as the field `as_written`.
    """
    sample = [(asked(index), replies[index]) for index in range(0, len(replies), len(replies) // _SAMPLE + 1)]
    ends = [
        (span[1], max(end for _, end in references))
        for question, reply in sample
        if question and (span := _span_of(question, reply)) and (references := spans_in(question.references))
    ]
    if len(ends) < _FEWEST or sum(said <= 1 < right for said, right in ends) < _NEARLY_ALL * len(ends):
        return replies
    converted = [_converted(asked(index), reply) for index, reply in enumerate(replies)]
    if None in converted:
        place = f"{contents.unit} {contents.answers[converted.index(None)].number}"
        doubt = f"Its spans lie between 0 and 1, but {place} has no duration. If they are shares, add that column."
        raise InDoubt(contents.path, doubt, [map_choice("spans", "=seconds", "The spans are seconds.", "Seconds")])
    notes.append("its spans lie between 0 and 1, so they were read as shares of each clip's duration.")
    return list(filter(None, converted))


def _span_of(question: Question, reply: Reply) -> tuple[float, float] | None:
    reading = rule_verdict(question, reply.response).reading if question.kind is Kind.SPAN else None
    return kind_of(question).span_of(reading) if reading else None


def _converted(question: Question | None, reply: Reply) -> Reply | None:
    """Returns None if the reply needs a duration, and has none."""
    if question is None or (span := _span_of(question, reply)) is None or span[1] > 1:
        return reply
    fields = {normalise_name(name): str(text) for name, text in {**question.fields, **(reply.fields or {})}.items()}
    duration = next(filter(None, (parse_time(fields.get(name, "")) for name in _DURATIONS)), None)
    if duration is None:
        return None
    return reply.reworded(format_span(*(round(share * duration, 3) for share in span)))
