"""Takes out of an open reply what it only supposes, and remarks that take nothing back."""

import re

from .context import PRETENCE, JudgeContext, without

_SUPPOSED = re.compile(
    r"(?:\b(?:whether|(?:sure|tell|say|know|unclear|certain|clear|wonder) if)\b[^,.;!?\n]*"
    r"|(?<!as )\bif (?:it|this|that|s?he|they) (?:were|was|had been)\b[^.;!?\n]*\bwould\b[^.;!?\n]*)",
    re.I,
)
_NOT_THERE = re.compile(
    r"\b(?:(?:al|even )?though|but) there(?: is|'s| are) no\b[^,.;!?\n]*"
    r"|\bthere(?: is|'s| are) no (?:real|actual|physical)\b[^,.;!?\n]*(?:[,.;] (?:but )?)?",
    re.I,
)


def without_suppositions(reply: str, context: JudgeContext) -> str:
    """Takes out "whether it is a book" and "If it were a book, he would ..."."""
    if context.is_in_question_or_reference("whether"):
        return reply
    return without(reply, [match.span() for match in _SUPPOSED.finditer(reply) if context.mentions_reference(match[0])])


def without_remarks_on_mime(reply: str, context: JudgeContext) -> str:
    """Takes out "although there is no book on the stage", if the rest of the reply still has the reference."""
    rest = without(reply, [match.span() for match in _NOT_THERE.finditer(reply)])
    return rest if rest != reply and PRETENCE.search(rest) and context.mentions_reference(rest) else reply
