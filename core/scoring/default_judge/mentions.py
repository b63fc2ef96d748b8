"""Takes out of an open reply what it only mentions, so that the judge grades what it answers.

Each step in `_STEPS` removes one kind of mention. None of these replies is right for the reference beside it:

    What is only wondered about      a book    "I cannot tell whether it is a book"
    What is corrected                a book    "A book. Sorry, I mean a laptop"
    What is said of someone else     a book    "She holds a book", if he is asked about
    A list of guesses that differ    a ball    "A ball, a book or a hat"
    A name for another thing         a dog     "A hot dog", "a dog leash", "a toy dog"

The entailment model often sees no contradiction in these, so they are found by their wording and by a list of
compounds, and an unusual one can pass. Replies that go on to give another answer are left to the model.
"""

from typing import NamedTuple

from .asides import without_corrections, without_other_people, without_remarks_on_mime, without_suppositions
from .compounds import without_compounds
from .context import JudgeContext
from .guesses import without_guesses
from .word_matching import NormalisedText

# Each step in order, with the words that explain a wrong verdict if it removes the reference.
_STEPS = (
    (without_suppositions, "only wonders about"),
    (without_corrections, "takes back"),
    (without_other_people, "speaks of someone else when it says"),
    (without_remarks_on_mime, ""),
    (without_guesses, "makes several guesses, among them"),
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
