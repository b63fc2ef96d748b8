"""Takes out of an open reply what is beside its answer, where the entailment model does not see that by itself."""

import re

from .context import PRETENCE, JudgeContext, sentences, without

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
_CORRECTED = re.compile(r"[^.!?\n]*[.!?,] *(?:sorry,? I mean|no,? wait|wait,? no|correction|scratch that)\b[,:]?", re.I)
_HE, _SHE = "he|the (?:man|boy)", "she|the (?:woman|girl)"


def without_corrections(reply: str, context: JudgeContext) -> str:
    """Takes the book out of "A book. Sorry, I mean a laptop"."""
    return without(reply, [match.span() for match in _CORRECTED.finditer(reply)])


def without_other_people(reply: str, context: JudgeContext) -> str:
    """Takes out "She holds a book" if the question is what he holds, and no reference speaks of her."""
    for asked, other in ((_HE, _SHE), (_SHE, _HE)):
        is_expected = any(
            re.search(rf"\b(?:{other})\b", text.folded) for text in (context.question, *context.references)
        )
        if context.asks(rf"^(?:what|how|where)\b.*\b(?:is|was|does|did) (?:{asked})\b") and not is_expected:
            only_of_other = re.compile(rf"(?:{other})\b(?!.*\b(?:{asked}|him|her)\b)", re.I)
            return without(reply, [span for span in sentences(reply) if only_of_other.match(reply, *span)])
    return reply


def without_suppositions(reply: str, context: JudgeContext) -> str:
    """Takes out "whether it is a book" and "If it were a book, he would ..."."""
    if context.is_in_question_or_reference("whether"):
        return reply
    return without(reply, [match.span() for match in _SUPPOSED.finditer(reply) if context.mentions_reference(match[0])])


def without_remarks_on_mime(reply: str, context: JudgeContext) -> str:
    """Takes out "although there is no book on the stage", if the rest of the reply still has the reference."""
    rest = without(reply, [match.span() for match in _NOT_THERE.finditer(reply)])
    return rest if rest != reply and PRETENCE.search(rest) and context.mentions_reference(rest) else reply
