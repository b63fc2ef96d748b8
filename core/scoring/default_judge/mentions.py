"""Takes out of an open reply what it only mentions, so that the default judge grades what it answers."""

from typing import NamedTuple

from .asides import without_asides, without_off_topic, without_other_subjects
from .compounds import without_compounds
from .concessions import without_concessions, without_suppositions
from .context import Entail, JudgeContext, as_statement
from .contradiction import contradiction_probability
from .guesses import without_guesses
from .other_people import without_other_people
from .word_matching import NormalisedText

__all__ = ["Answered", "Entail", "JudgeContext", "as_statement", "contradiction_probability", "what_is_answered"]

_STEPS = (
    (without_suppositions, "only wonders about"),
    (without_concessions, "takes back"),
    (without_other_people, "speaks of someone else when it says"),
    (without_guesses, "makes several guesses, among them"),
    (without_other_subjects, "speaks of something else when it says"),
    (without_off_topic, "answers otherwise, and only mentions"),
    (without_asides, "answers otherwise, and only mentions"),
    (without_compounds, "names another thing than"),
)


class Answered(NamedTuple):
    wording: NormalisedText
    why_not: str  # if the reference's words were taken out, the reason, to be followed by the reference


def what_is_answered(reply: str, context: JudgeContext) -> Answered:
    why_not = ""
    for step, reason in _STEPS:
        rest = step(reply, context)
        if rest != reply and context.is_mentioned(reply) and not context.is_mentioned(rest):
            why_not = reason
        reply = rest
    return Answered(NormalisedText(reply), why_not)
