"""Detects a reply that has a reference's words, but says otherwise.

The question and the reference are first joined into one plain sentence, which an entailment model reads better than the
two apart.
"""

import re

from .context import JudgeContext, as_statement
from .word_matching import NormalisedText

_ABOUT_SOMEONE = re.compile(
    r"(?:what|how|where|which)(?: (?!many|much|long|old)\w+)? (?P<auxiliary>(?P<be>is|was|are|were)|does|do|did) "
    r"(?P<subject>s?he|they|the \w+(?: (?:on|in) (?:the )?\w+)?) (?(be)(?=\w+ing\b))(?P<rest>[^?.,]+)\??",
    re.I,
)
_ASKS_WHO = re.compile(r"who (?P<rest>(?!(?:is|was|does|did) (?:the|an?|s?he)\b)[^?.,]+)\??", re.I)
_SENTENCE = re.compile(r"(?:s?he|they) ", re.I)
_DESCRIPTION = re.compile(r"(?:the|an?|his|her) [a-z]")
# To the model, one who pretends to row is not rowing. In a mime, that is the answer.
_MIMED = re.compile(r"\b(?:pretend|mim(?:es|ing|ick)|imagin|invisible|simulat|acts? (?:out|as|like)|as if)", re.I)
_DENIED = 0.85
_LEAST_ADDED = 2  # words; a single one, as in "a big umbrella", is no second answer


def contradiction_probability(reply: NormalisedText, context: JudgeContext) -> float:
    """Returns the probability that the reply goes against the references whose words it has, or 0 if unclear."""
    added = reply.content.difference(
        context.question.content, *(reference.content for reference in context.references_at_stake)
    )
    claims = [
        claim for reference in context.references_at_stake if (claim := _claim(context.question.text, reference.text))
    ]
    if (
        len(added) < _LEAST_ADDED
        or len(claims) < len(context.references_at_stake)
        or not context.mentions_reference(reply.text)
    ):
        return 0.0
    if _MIMED.search(reply.text):
        return 0.0
    premise = as_statement(context.question, reply)
    least = min(contradicts for _, contradicts in context.entail([(premise, claim) for claim in claims]))
    return least if least >= _DENIED else 0.0


def _claim(question: str, reference: str) -> str | None:
    """Returns a sentence such as "He is holding a book.", or None if the question's form is not known."""
    answer = reference[:1].lower() + reference[1:].rstrip(".")
    if (who := _ASKS_WHO.fullmatch(question)) and _DESCRIPTION.match(answer):
        words = [answer, who["rest"]]
    elif not (asked := _ABOUT_SOMEONE.fullmatch(question)):
        return None
    elif _SENTENCE.match(answer):
        words = [answer]
    elif asked["rest"] == "feel":
        words = [asked["subject"], "are" if asked["auxiliary"] == "do" else "is", answer]
    else:
        words = [asked["subject"], asked["auxiliary"], re.sub(r"^do(?:ing)?\b ?", "", asked["rest"]), answer]
    sentence = " ".join(filter(None, words))
    return f"{sentence[0].upper()}{sentence[1:]}."
