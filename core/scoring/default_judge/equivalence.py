"""The default judge of open answers: word matching, then an entailment model for what the words leave open."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cuelens.core.patterns import regex
from cuelens.core.scoring.extraction.cleaning import clean, without_echo

from .mentions import Entail, JudgeContext, as_statement, contradiction_probability, what_is_answered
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

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
VERSION = 2

_HALF = 0.5
_WORD = regex(r"\S{1,100}")  # a longer run of characters counts as several words
_WORDS_AT_EACH_END = 60
_LABEL = regex(r"\A\s*(?:(?:final )?answer *:)|<answer>", re.I)


class Grade(NamedTuple):
    right: bool
    score: float  # 0 to 1, at least 0.5 exactly when right
    reason: str


class CannotJudge(Exception):
    """No verdict can be given. The message says why."""


def grade(question: str, references: Sequence[str], reply: str, entail: Entail) -> Grade:
    """A reply is right if it agrees with any one of the references."""
    if not clean(reply).strip():
        raise CannotJudge("the reply holds only thinking or markup")
    asked = NormalisedText(question)
    text = _ends(_LABEL.sub(" ", without_echo(clean(reply), question)))
    said, expected = NormalisedText(text), [NormalisedText(reference) for reference in references]
    if verdict := _by_form(asked, expected, said):
        return verdict
    english = [reference for reference in expected if reference.in_latin_script]
    if not english or not said.in_latin_script:
        return _by_content(asked, expected, said, entail)
    context = JudgeContext(asked, english, text, entail)
    answered, why_not = what_is_answered(text, context)
    verdict, quoted = _by_content(asked, expected, answered, entail), _quoted(context.named[0])
    if not verdict.right:
        return verdict._replace(reason=f"{why_not} {quoted}") if why_not else verdict
    if denied := contradiction_probability(answered, context):
        return Grade(False, 1 - denied, f"has the words of {quoted}, but says otherwise")
    return verdict


def _ends(text: str) -> str:
    """A long reply gives its answer first or last, and mentions much else in between."""
    words = list(_WORD.finditer(text))
    if len(words) > 2 * _WORDS_AT_EACH_END:
        text = f"{text[: words[_WORDS_AT_EACH_END - 1].end()]} ... {text[words[-_WORDS_AT_EACH_END].start() :]}"
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _by_form(asked: NormalisedText, expected: Sequence[NormalisedText], said: NormalisedText) -> Grade | None:
    """Decides a reply that is the reference itself, a plain yes or no, or no answer at all."""
    for reference in expected:
        if said.folded == reference.folded:
            return Grade(True, 1.0, f"says {_quoted(reference)}")
    if not any(letter.isalnum() for letter in said.text) or (gives_up(said) and not any(map(gives_up, expected))):
        return Grade(False, 0.0, "gives no answer")
    if all(only_repeats_question(said, reference, asked) for reference in expected):
        return Grade(False, 0.0, "only repeats the question")
    if said.yes_or_no and (sides := {reference.yes_or_no for reference in expected} - {""}):
        if said.yes_or_no in sides:
            return Grade(True, 1.0, f"says {said.yes_or_no}, as the reference does")
        return Grade(False, 0.0, f"says {said.yes_or_no}, but the reference says {sides.pop()}")
    if all(offers_two_numbers(said, reference) for reference in expected):
        return Grade(False, 0.0, "offers more than one number")
    return None


def _by_content(
    asked: NormalisedText, expected: Sequence[NormalisedText], said: NormalisedText, entail: Entail
) -> Grade:
    if not said.stems:
        return Grade(False, 0.0, "gives no answer")
    for reference in expected:
        if quotes_reference(said, reference, asked):
            return Grade(True, 1.0, f"says {_quoted(reference)}")
    expected = [reference for reference in expected if reference.in_latin_script]
    if not expected or not said.in_latin_script:
        raise CannotJudge("the words do not match, and the default judge reads only English")
    verdicts = []
    for reference in expected:
        verdicts.append(_by_meaning(asked, reference, said, entail))
        if verdicts[-1].right:
            break
    return max(verdicts, key=lambda verdict: verdict.score)


def _by_meaning(asked: NormalisedText, reference: NormalisedText, said: NormalisedText, entail: Entail) -> Grade:
    given, wanted, quoted = as_statement(asked, said), as_statement(asked, reference), _quoted(reference)
    ((follows, contradicts),) = entail([(given, wanted)])

    def converse() -> float:
        return entail([(wanted, given)])[0][0]

    if gives_other_number(said, reference, asked):
        # The model takes near figures for equal, so it must find that each follows from the other.
        score = min(follows, converse()) if follows >= _HALF else follows
        if score >= _HALF:
            return Grade(True, score, f"means the same as {quoted}")
        return Grade(False, score, f"gives another number than {quoted}")
    if reference.yes_or_no and follows < _HALF and contradicts < _HALF:
        # The reference's grounds need not be given.
        follows = entail([(given, as_statement(asked, NormalisedText(reference.yes_or_no.title())))])[0][0]
    if follows >= _HALF:
        return Grade(True, follows, f"means the same as {quoted}")
    overlap = min(word_overlap(said, reference, asked), 1 - contradicts)
    if overlap >= _HALF:
        return Grade(True, overlap, f"has the main words of {quoted}, and nothing against it")
    # "An object" follows from "a book" too, so a reply that says less must have a word of the reference.
    part = converse() if shares_a_word(said, reference, asked) else 0.0
    if part >= _HALF:
        return Grade(True, part, f"agrees with {quoted}, in less detail")
    reason = f"contradicts {quoted}" if contradicts >= _HALF else f"does not say {quoted}"
    return Grade(False, max(follows, overlap, part), reason)


def _quoted(reference: NormalisedText) -> str:
    return f"“{reference.text.rstrip('.')}”"
