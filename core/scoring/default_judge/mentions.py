"""Takes out of an open reply what it only mentions, so that the judge grades what it answers.

Each step in `_STEPS` removes one kind of mention. None of these replies is right for the reference beside it:

    What is granted or corrected     a book    "It looks like a book, but it is a laptop"
    What is said of someone else     sad       "The woman is sad. The man is delighted", if the man is asked about
    A list of guesses that differ    a ball    "A ball, a book or a hat"
    What stands beside the answer    a book    "A cup next to a book"
    A name for another thing         a dog     "A hot dog", "a dog leash", "a toy dog"

Mentions are found by their wording and by a list of compounds, so an unusual one can pass.
"""

from typing import NamedTuple

from .asides import without_asides, without_off_topic, without_other_subjects
from .compounds import without_compounds
from .concessions import without_concessions, without_suppositions
from .context import JudgeContext
from .guesses import without_guesses
from .other_people import without_other_people
from .word_matching import NormalisedText

# Each step in order, with the words that explain a wrong verdict if it removes the reference.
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
    """What is left of a reply once its mere mentions are taken out."""

    text: NormalisedText
    why_not: str  # if the reference's words were taken out, the reason, to be followed by the reference


def what_is_answered(reply: str, context: JudgeContext) -> Answered:
    """Runs every step on the reply, and returns what is left."""
    why_not = ""
    for step, reason in _STEPS:
        rest = step(reply, context)
        if rest != reply and context.mentions_reference(reply) and not context.mentions_reference(rest):
            why_not = reason
        reply = rest
    return Answered(NormalisedText(reply), why_not)
