"""Grades an open answer: does the reply mean the same as one of the references?

The reply's form may decide at once, as a plain "yes" does. Otherwise `mentions` takes out what the reply only mentions,
and the rest is matched against each reference, first by its words and then by the entailment model. The caller supplies
that model as a function, so nothing here loads torch.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.scoring.extraction.cleaning import clean, without_echo

from .context import Entail, JudgeContext, as_statement
from .contradiction import contradiction_probability
from .mentions import what_is_answered
from .word_matching import (
    NormalisedText,
    gives_other_number,
    gives_up,
    offers_two_numbers,
    only_repeats_question,
    quotes_reference,
    shares_a_word,
    word_overlap,
)

_HALF = 0.5
_WORD = re.compile(r"\S{1,100}")  # a longer run of characters counts as several words
_WORDS_AT_EACH_END = 60
_LABEL = re.compile(r"\A\s*(?:(?:final )?answer *:)|<answer>", re.I)


class Grade(NamedTuple):
    """The default judge's verdict on one reply."""

    right: bool
    score: float  # 0 to 1, at least 0.5 exactly when right
    reason: str


class CannotJudge(Exception):
    """No verdict can be given. The message says why."""


def grade(question: str, references: Sequence[str], reply: str, entail: Entail) -> Grade:
    """Returns the grade of a reply, which is right if it agrees with any one of the references.

    Raises CannotJudge if cleaning leaves no reply, or if it matches no reference and is not in Latin script.
    """
    if not clean(reply).strip():
        raise CannotJudge("the reply holds only thinking or markup")
    asked = NormalisedText(question)
    text = _without_middle(_LABEL.sub(" ", without_echo(clean(reply), question)))
    answer, expected = NormalisedText(text), [NormalisedText(reference) for reference in references]
    if verdict := _by_form(asked, expected, answer):
        return verdict
    english = [reference for reference in expected if reference.in_latin_script]
    if not english or not answer.in_latin_script:
        return _by_content(asked, expected, answer, entail)
    context = JudgeContext(asked, english, text, entail)
    answered, why_not = what_is_answered(text, context)
    verdict, quoted = _by_content(asked, expected, answered, entail), _quoted(context.references_at_stake[0])
    if not verdict.right:
        return verdict._replace(reason=f"{why_not} {quoted}") if why_not else verdict
    if denied := contradiction_probability(answered, context):
        return Grade(False, 1 - denied, f"has the words of {quoted}, but says otherwise")
    return verdict


def _without_middle(text: str) -> str:
    """Returns only the two ends of a long reply. It gives its answer first or last, and mentions much else between."""
    words = list(_WORD.finditer(text))
    if len(words) > 2 * _WORDS_AT_EACH_END:
        text = f"{text[: words[_WORDS_AT_EACH_END - 1].end()]} ... {text[words[-_WORDS_AT_EACH_END].start() :]}"
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _by_form(question: NormalisedText, references: Sequence[NormalisedText], reply: NormalisedText) -> Grade | None:
    """Decides a reply that is the reference itself, a plain yes or no, or no answer at all."""
    for reference in references:
        if reply.folded == reference.folded:
            return Grade(True, 1.0, f"says {_quoted(reference)}")
    if not any(letter.isalnum() for letter in reply.text) or (gives_up(reply) and not any(map(gives_up, references))):
        return Grade(False, 0.0, "gives no answer")
    if all(only_repeats_question(reply, reference, question) for reference in references):
        return Grade(False, 0.0, "only repeats the question")
    if reply.yes_or_no and (sides := {reference.yes_or_no for reference in references} - {""}):
        if reply.yes_or_no in sides:
            return Grade(True, 1.0, f"says {reply.yes_or_no}, as the reference does")
        return Grade(False, 0.0, f"says {reply.yes_or_no}, but the reference says {sides.pop()}")
    if all(offers_two_numbers(reply, reference) for reference in references):
        return Grade(False, 0.0, "offers more than one number")
    return None


def _by_content(
    question: NormalisedText, references: Sequence[NormalisedText], reply: NormalisedText, entail: Entail
) -> Grade:
    """Grades a reply by whether it quotes a reference, and failing that by its meaning."""
    if not reply.stems:
        return Grade(False, 0.0, "gives no answer")
    for reference in references:
        if quotes_reference(reply, reference, question):
            return Grade(True, 1.0, f"says {_quoted(reference)}")
    references = [reference for reference in references if reference.in_latin_script]
    if not references or not reply.in_latin_script:
        raise CannotJudge("the words do not match, and the default judge reads only English")
    verdicts = []
    for reference in references:
        verdicts.append(_by_meaning(question, reference, reply, entail))
        if verdicts[-1].right:
            break
    return max(verdicts, key=lambda verdict: verdict.score)


def _by_meaning(question: NormalisedText, reference: NormalisedText, reply: NormalisedText, entail: Entail) -> Grade:
    """Grades a reply against one reference with the entailment model."""
    given, wanted, quoted = as_statement(question, reply), as_statement(question, reference), _quoted(reference)
    ((follows, contradicts),) = entail([(given, wanted)])

    def converse() -> float:
        return entail([(wanted, given)])[0][0]

    if gives_other_number(reply, reference, question):
        # The model takes near figures for equal, so it must find that each follows from the other.
        score = min(follows, converse()) if follows >= _HALF else follows
        if score >= _HALF:
            return Grade(True, score, f"means the same as {quoted}")
        return Grade(False, score, f"gives another number than {quoted}")
    if reference.yes_or_no and follows < _HALF and contradicts < _HALF:
        # The reference's grounds need not be given.
        follows = entail([(given, as_statement(question, NormalisedText(reference.yes_or_no.title())))])[0][0]
    if follows >= _HALF:
        return Grade(True, follows, f"means the same as {quoted}")
    overlap = min(word_overlap(reply, reference, question), 1 - contradicts)
    if overlap >= _HALF:
        return Grade(True, overlap, f"has the main words of {quoted}, and nothing against it")
    # "An object" follows from "a book" too, so a reply that says less must have a word of the reference.
    part = converse() if shares_a_word(reply, reference, question) else 0.0
    if part >= _HALF:
        return Grade(True, part, f"agrees with {quoted}, in less detail")
    reason = f"contradicts {quoted}" if contradicts >= _HALF else f"does not say {quoted}"
    return Grade(False, max(follows, overlap, part), reason)


def _quoted(reference: NormalisedText) -> str:
    return f"“{reference.text.rstrip('.')}”"
