"""The question and references that a reply is read against, and the splitting of a reply into clauses."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from cuelens.core.patterns import regex

from .word_matching import NormalisedText, word_overlap

# For each premise and hypothesis, the probabilities of entailment and of contradiction.
Entail = Callable[[Sequence[tuple[str, str]]], Sequence[tuple[float, float]]]
Span = tuple[int, int]

_SENTENCE_BREAK = r"(?:(?<=[!?;])|(?<=\.)(?<!\b\w\.)(?<!\b[DJMS][rst]\.)(?<!\bMrs\.))\s+|\n+"
_SUBJECT_AND_VERB = r"(?:s?he|they) |(?:the|an?|his|her) (?:\w+ ){1,4}?(?:is|was|has|\w\w+[^\Ws]s|\w\w+ed)\b"
_VERB_AND_OBJECT = r"\w\w+(?:s|ed) (?:an?|the|his|her|up|on|off|out|down)\b"
_SENTENCES = regex(_SENTENCE_BREAK)
_CLAUSES = regex(
    rf"{_SENTENCE_BREAK}|,? (?=(?:while|whereas|but|although|though) )"
    rf"|(?:,? (?=(?:and|as) )(?=\w+ (?:{_SUBJECT_AND_VERB}))|, (?={_SUBJECT_AND_VERB}))"
    rf"|,? (?=(?:and then|and|then) {_VERB_AND_OBJECT})"
)
_CONTRADICTS = 0.8
_FOLLOWS = 0.1


class JudgeContext:
    def __init__(
        self, question: NormalisedText, references: Sequence[NormalisedText], reply: str, entail: Entail
    ) -> None:
        self.question, self.references, self.entail = question, references, entail
        # The references that a rival answer must go against: those whose words the reply has, or else all.
        said = NormalisedText(reply)
        self.named = [reference for reference in references if self._holds(said, reference)] or references

    def asks(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.question.folded))

    def is_given(self, words: str) -> bool:
        """Whether the question or a reference uses these words itself."""
        pattern = re.compile(rf"\b{re.escape(words.casefold())}\b")
        return any(pattern.search(text.folded) for text in (self.question, *self.references))

    def is_mentioned(self, text: str) -> bool:
        """Whether the text has most of the words that some reference adds to the question."""
        said = NormalisedText(text)
        return any(self._holds(said, reference) for reference in self.references)

    def is_rival(self, text: str) -> bool:
        """Whether the text, taken as the answer, goes against the references. This asks the entailment model."""
        said = NormalisedText(text.strip(" ,;:"))
        if said.content <= self.question.content or self.is_mentioned(text):
            return False
        return all(
            self.entail([(as_statement(self.question, said), as_statement(self.question, reference))])[0][1]
            >= _CONTRADICTS
            for reference in self.named
        )

    def is_different(self, text: str) -> bool:
        """Whether the text, taken as the answer, does not come near any reference, though it may not go against it."""
        said = as_statement(self.question, NormalisedText(text.strip(" ,;:")))
        pairs = [(said, as_statement(self.question, reference)) for reference in self.named]
        return not self.is_mentioned(text) and all(follows < _FOLLOWS for follows, _ in self.entail(pairs))

    def _holds(self, said: NormalisedText, reference: NormalisedText) -> bool:
        return word_overlap(said, reference, self.question) > 0.5


def as_statement(question: NormalisedText, answer: NormalisedText) -> str:
    """With the question before it, a bare "left" or "Nixon" becomes a statement that a model can compare."""
    return question.text + ("? " if question.text[-1:].isalnum() else " ") + answer.text


def sentences(text: str) -> list[Span]:
    return _split(text, _SENTENCES.finditer(text))


def clauses(text: str) -> list[Span]:
    return _split(text, _CLAUSES.finditer(text))


def without(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return re.sub(r"(?: +[,;])? {2,}", " ", text).strip(" ,;")


def _split(text: str, breaks: Iterable[re.Match[str]]) -> list[Span]:
    edges = [(0, 0), *(match.span() for match in breaks), (len(text), len(text))]
    return [(start, end) for (_, start), (end, _) in pairwise(edges) if text[start:end].strip()]
