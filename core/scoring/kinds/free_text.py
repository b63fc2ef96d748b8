"""The open kind, whose answer is any words. Only a reply that equals a reference is right without a judge."""

from cuelens.core.records import Kind, Question, Shown
from cuelens.core.scoring.extraction import OptionMatcher, Reading
from cuelens.core.text import fold_text

from .base import AnswerCheck, AnswerKey, AnswerKind

_WITHHELD = frozenset({"", "-", "na", "n/a", "nan", "null"})  # what test sets write in place of a reference


class FreeText(AnswerKind):
    kind = Kind.OPEN
    title = "Open: free text"
    example = "She opens the door."
    explanation = "A reply that equals its reference is right. Any other needs a judge or a reviewer."
    needs_judge = True

    def turned_references(self, question: Question, shown: Shown) -> tuple[str, ...]:
        return ()

    def read(self, reply: str, matcher: OptionMatcher) -> Reading:
        return Reading(None, "an open answer needs a judge or a reviewer")

    def compare(self, answer: str, key: AnswerKey) -> AnswerCheck | None:
        return None


def equals_reference(question: Question, reply: str) -> bool:
    """Returns whether a reply is a reference word for word. Case, spacing and a closing full stop do not count."""
    reply = reply.strip()
    # Folding a long reply would be slow, and no spacing makes it equal a much shorter reference.
    alike = [reference for reference in question.references if len(reply) <= 2 * len(reference) + 8]
    return bool(alike) and fold_text(reply) in set(map(fold_text, alike)) - _WITHHELD
