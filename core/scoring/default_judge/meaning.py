"""Grades a reply against one reference by what the entailment model makes of the two.

People accept much that does not strictly follow, such as a name without its middle name. The model calls that neutral,
but it is quick to call a different answer a contradiction. So the more of the reference's words a reply has, the more
it is enough that the model finds nothing against it.
"""

import re

from cuelens.core.scoring.extraction.stems import NOT

from .context import Entail, as_statement
from .grades import DOUBTFUL_NO, DOUBTFUL_YES, Grade, quoted
from .passages import passage_on
from .word_matching import (
    NormalisedText,
    gives_other_day,
    gives_other_number,
    is_long,
    is_name_in,
    rounds_reference,
    shares_a_word,
    word_overlap,
)

_HALF = 0.5
_SURELY = 0.9
_MAY_FOLLOW, _HINTED = 0.2, 0.02  # probabilities of entailment
_NOTHING_AGAINST = 0.08  # a probability of contradiction
_SHORT = 6  # words that a reply adds to the question. A longer one never follows from a reference

_NAME_OR_FIGURE = re.compile(r"(?<=[\w,:] )[A-Z]\w+|\b[A-Z]{2,}|\d+")


def by_meaning(
    question: NormalisedText, reference: NormalisedText, reply: NormalisedText, entail: Entail, is_one_of_many: bool
) -> Grade:
    """Returns the grade of a reply that does not plainly quote the reference, which may be one of many."""
    passage, named = passage_on(reference, reply, question), quoted(reference)
    given, wanted = as_statement(question, passage), as_statement(question, reference)
    ((follows, contradicts),) = entail([(given, wanted)])
    is_short = len(passage.content - question.content) <= _SHORT
    overlap, shares = word_overlap(reply, reference, question), shares_a_word(reply, reference, question)

    def says_part() -> bool:
        """Returns whether the reply follows from the reference."""
        return is_short and contradicts < _HALF and entail([(wanted, given)])[0][0] >= _HALF

    if gives_other_day(reply, reference):
        return Grade(False, min(follows, DOUBTFUL_NO), f"gives another day than {named}")
    if gives_other_number(reply, reference, question):
        if rounds_reference(reply, reference, question):
            return Grade(True, DOUBTFUL_YES, f"comes close to {named}")
        # The model takes near figures for equal, so it must find that each follows from the other.
        if (follows >= _HALF or _names_a_place_or_time(question, reply)) and says_part():
            return Grade(True, DOUBTFUL_YES, f"agrees with {named}, in other figures")
        return Grade(False, min(follows, DOUBTFUL_NO), f"gives another number than {named}")
    if reference.yes_or_no and follows < _HALF and contradicts < _HALF:
        # The reference's grounds need not be given.
        follows = entail([(given, as_statement(question, NormalisedText(reference.yes_or_no.title())))])[0][0]
    # With no word in common, the model only guesses at figures and at names, though it knows where places lie.
    # And many references leave few other ways to say the same.
    is_guess = not (shares or overlap or reference.yes_or_no) and bool(
        is_one_of_many
        or (_NAME_OR_FIGURE.search(reference.text) and not question.folded.startswith("where"))
        or (passage.numbers | reference.numbers) - question.numbers
        or (not is_short and _adds_a_name_or_figure(passage, question))
    )
    if follows >= (_SURELY if is_guess else _HALF):
        return Grade(True, follows, f"means the same as {named}")
    if overlap >= _HALF and contradicts < (_most_against(reply) if overlap == 1 else _NOTHING_AGAINST):
        return Grade(True, DOUBTFUL_YES, f"has the main words of {named}, and nothing against it")
    is_hinted = follows >= _HINTED and contradicts < _NOTHING_AGAINST and (shares or is_short)
    denies = NOT in set(passage.stems) - {*reference.stems, *question.stems}
    if not (reference.yes_or_no or is_guess or (denies and not shares)) and (
        is_hinted or (follows >= _MAY_FOLLOW > contradicts)
    ):
        return Grade(True, DOUBTFUL_YES, f"comes close to {named}")
    # "An object" follows from "a book" too, so a reply that says less must still be specific.
    if (shares or _names_a_place_or_time(question, reply)) and says_part():
        return Grade(True, DOUBTFUL_YES, f"agrees with {named}, in less detail")
    is_open = overlap > _HALF or (contradicts < _HALF and (shares or is_short))
    reason = f"contradicts {named}" if contradicts >= _HALF else f"does not say {named}"
    return Grade(False, DOUBTFUL_NO if is_open else min(follows, DOUBTFUL_NO), reason)


def by_quotation(question: NormalisedText, reference: NormalisedText, reply: NormalisedText, entail: Entail) -> Grade:
    """Returns the grade of a reply that quotes the reference. It is right unless the rest says otherwise."""
    contradicts = 0.0
    if reply.content - question.content - reference.content:
        given = as_statement(question, passage_on(reference, reply, question))
        ((_, contradicts),) = entail([(given, as_statement(question, reference))])
    if is_name_in(reply, reference):  # which is seldom written in passing, as "a book" is
        says_otherwise = contradicts > _SURELY and not is_long(reply)
    else:
        says_otherwise = contradicts > _most_against(reply)
    if says_otherwise:
        return Grade(False, DOUBTFUL_NO, f"has the words of {quoted(reference)}, but says otherwise")
    return Grade(True, max(DOUBTFUL_YES, 1 - contradicts), f"says {quoted(reference)}")


def _most_against(reply: NormalisedText) -> float:
    """Returns how much contradiction a reply with all of the reference's words may have. Any long one has some."""
    return _HALF if is_long(reply) else _NOTHING_AGAINST


def _names_a_place_or_time(question: NormalisedText, reply: NormalisedText) -> bool:
    """Returns whether a question of where or when is answered with a name or a figure, as in "in the 1990s"."""
    return question.folded.startswith(("where", "when")) and _adds_a_name_or_figure(reply, question)


def _adds_a_name_or_figure(text: NormalisedText, question: NormalisedText) -> bool:
    return any(word.casefold() not in question.folded for word in _NAME_OR_FIGURE.findall(text.text))
