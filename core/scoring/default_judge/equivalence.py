"""Grades an open answer: does the reply mean the same as one of the references?

The reply's form may decide at once, as a plain "yes" does. Otherwise `mentions` takes out what the reply only mentions,
and `meaning` sets the rest against the nearest references, by its words and the entailment model. The caller supplies
that model as a function, so nothing here loads torch.
"""

from collections.abc import Sequence

from cuelens.core.scoring.extraction.cleaning import clean

from .alternatives import alternatives
from .context import Entail, JudgeContext, sentences
from .grades import DOUBTFUL_NO, Grade, quoted
from .meaning import by_meaning, by_quotation
from .mentions import what_is_answered
from .passages import tidied
from .word_matching import (
    NormalisedText,
    gives_up,
    is_long,
    offers_two_numbers,
    only_repeats_question,
    quotes_reference,
    states_name,
    word_overlap,
)

_MANY = 8  # references, of which some questions have dozens
_MOST_BY_MEANING = 2


class CannotJudge(Exception):
    """No verdict can be given. The message says why."""


def grade(question: str, references: Sequence[str], reply: str, entail: Entail) -> Grade:
    """Returns the grade of a reply, which is right if it agrees with any one of the references.

    Raises CannotJudge if cleaning leaves no reply, or if it matches no reference and is not in Latin script.
    """
    if not clean(reply).strip():
        raise CannotJudge("the reply holds only thinking or markup")
    if reply.strip() not in references:
        references = [one for reference in references for one in alternatives(reference)]
    asked, text = NormalisedText(question), tidied(reply, question, references)
    answer, expected = NormalisedText(text), [NormalisedText(reference) for reference in references]
    if verdict := _by_form(asked, expected, answer):
        return verdict
    english = _nearest_in_english(asked, expected, answer)
    if not english or not answer.in_latin_script:
        return _by_content(asked, expected, answer, entail)
    context = JudgeContext(asked, english, text, entail)
    answered, why_not = what_is_answered(text, context)
    verdict = _by_content(asked, expected, answered, entail)
    if why_not and not verdict.right:
        return Grade(False, DOUBTFUL_NO, f"{why_not} {quoted(context.references_at_stake[0])}")
    return verdict


def _nearest_in_english(
    question: NormalisedText, references: Sequence[NormalisedText], reply: NormalisedText
) -> list[NormalisedText]:
    """Returns the different references that the model can read, starting with those whose words the reply has."""
    different: dict[tuple[str, ...], NormalisedText] = {}
    for reference in references:
        if reference.in_latin_script:
            different.setdefault(reference.stems, reference)
    return sorted(different.values(), key=lambda reference: -word_overlap(reply, reference, question))


def _by_form(question: NormalisedText, references: Sequence[NormalisedText], reply: NormalisedText) -> Grade | None:
    """Decides a reply that is the reference itself, a plain yes or no, or no answer at all."""
    for reference in references:
        if reply.folded == reference.folded:
            return Grade(True, 1.0, f"says {quoted(reference)}")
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
    # A long reply nearly always has a "but" or another figure somewhere, which need not take a name back.
    parts = [NormalisedText(reply.text[start:end]) for start, end in sentences(reply.text) if is_long(reply)]
    found = [
        reference
        for reference in references
        if quotes_reference(reply, reference, question) or any(states_name(part, reference, question) for part in parts)
    ]
    if found:
        # Among a name's many forms, the model is not to be given one that only has the reply's stems, as "Kissings".
        fullest = max(found, key=lambda one: (len(one.stems), one.text in reply.text, one.folded in reply.folded))
        if fullest.in_latin_script and reply.in_latin_script:
            return by_quotation(question, fullest, reply, entail)
        return Grade(True, 1.0, f"says {quoted(fullest)}")
    are_many, references = len(references) >= _MANY, _nearest_in_english(question, references, reply)
    if not references or not reply.in_latin_script:
        raise CannotJudge("the words do not match, and the default judge reads only English")
    if are_many or is_long(reply):  # the model would take too long over them all
        most = word_overlap(reply, references[0], question)
        references = [one for one in references[:_MOST_BY_MEANING] if word_overlap(reply, one, question) == most]
    verdicts = []
    for reference in references:
        verdicts.append(by_meaning(question, reference, reply, entail, are_many))
        if verdicts[-1].right:
            break
    return max(verdicts, key=lambda verdict: verdict.score)
