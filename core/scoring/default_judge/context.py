"""What the default judge's steps share: the question and references, and the splitting of a reply into sentences."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from .word_matching import NormalisedText, word_overlap

# For each premise and hypothesis, the probabilities of entailment and of contradiction.
Entail = Callable[[Sequence[tuple[str, str]]], Sequence[tuple[float, float]]]
Span = tuple[int, int]

# To the model, one who pretends to row is not rowing. In a mime, that is the answer.
PRETENCE = re.compile(
    r"\b(?:(?P<verb>pretend(?:s|ing|ed)?(?= to (?!be (?!an? |\w+ing\b)))|(?:acts?|acting) (?:as if|like)"
    r"|mim(?:es|ing)(?= \w+ing\b))|imaginary |invisible )",
    re.I,
)
_SENTENCE_BREAK = re.compile(r"(?:(?<=[!?;])|(?<=\.)(?<!\b\w\.)(?<!\b[DJMS][rst]\.)(?<!\bMrs\.))\s+|\n+")
_CONTRADICTS = 0.8
_FOLLOWS = 0.1
_MOST_AT_STAKE = 3  # references, since each costs a run of the model


class JudgeContext:
    """Holds the question, its references and the entailment model, while one reply is graded. It never changes."""

    def __init__(
        self, question: NormalisedText, references: Sequence[NormalisedText], reply: str, entail: Entail
    ) -> None:
        self.question, self.references, self.entail = question, references, entail
        # The references that a rival answer must go against: those whose words the reply has, or else all.
        answer = NormalisedText(reply)
        quoted = [reference for reference in references if self._has_words_of(answer, reference)]
        self.references_at_stake = (quoted or references)[:_MOST_AT_STAKE]

    def asks(self, pattern: str) -> bool:
        """Returns whether the question matches a pattern."""
        return bool(re.search(pattern, self.question.folded))

    def is_in_question_or_reference(self, words: str) -> bool:
        """Returns whether the question or a reference uses these words itself."""
        pattern = re.compile(rf"\b{re.escape(words.casefold())}\b")
        return any(pattern.search(text.folded) for text in (self.question, *self.references))

    def mentions_reference(self, text: str) -> bool:
        """Returns whether the text has most of the words that some reference adds to the question."""
        answer = NormalisedText(text)
        return any(self._has_words_of(answer, reference) for reference in self.references)

    def contradicts_references(self, text: str) -> bool:
        """Returns whether the text, taken as the answer, goes against the references. This runs the model."""
        answer = NormalisedText(text.strip(" ,;:"))
        if answer.content <= self.question.content or self.mentions_reference(text):
            return False
        return all(
            self.entail([(as_statement(self.question, answer), as_statement(self.question, reference))])[0][1]
            >= _CONTRADICTS
            for reference in self.references_at_stake
        )

    def is_different(self, text: str) -> bool:
        """Returns whether the text, taken as the answer, comes near no reference. It need not go against them."""
        answer = as_statement(self.question, NormalisedText(text.strip(" ,;:")))
        pairs = [(answer, as_statement(self.question, reference)) for reference in self.references_at_stake]
        return not self.mentions_reference(text) and all(follows < _FOLLOWS for follows, _ in self.entail(pairs))

    def _has_words_of(self, answer: NormalisedText, reference: NormalisedText) -> bool:
        return word_overlap(answer, reference, self.question) > 0.5


def as_statement(question: NormalisedText, answer: NormalisedText) -> str:
    """Returns the answer with the question before it, so that a model can compare even a bare "left" or "Nixon"."""
    words = PRETENCE.sub(lambda match: "seems" if match["verb"] else "", answer.text)
    return question.text + ("? " if question.text[-1:].isalnum() else " ") + words


def sentences(text: str) -> list[Span]:
    edges = [(0, 0), *(match.span() for match in _SENTENCE_BREAK.finditer(text)), (len(text), len(text))]
    return [(start, end) for (_, start), (end, _) in pairwise(edges) if text[start:end].strip()]


def without(text: str, spans: Iterable[Span]) -> str:
    """Returns the text with these spans cut out."""
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return re.sub(r"(?: +[,;])? {2,}", " ", text).strip(" ,;")
