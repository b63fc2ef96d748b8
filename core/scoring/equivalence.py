"""The default judge of open answers: word matching, then an entailment model for what the words leave open."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .reading.cleaning import clean
from .wording import content, states, stems

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
VERSION = 1

# For each premise and hypothesis, the probabilities of entailment and of contradiction.
Entail = Callable[[Sequence[tuple[str, str]]], Sequence[tuple[float, float]]]


class Grade(NamedTuple):
    right: bool
    score: float  # 0 to 1, at least 0.5 exactly when right
    reason: str


class CannotJudge(Exception):
    """No verdict can be given. The message says why."""


def grade(question: str, references: Sequence[str], reply: str, entail: Entail) -> Grade:
    said = " ".join(clean(reply, question).split())
    if not said:
        raise CannotJudge("the reply holds only thinking or markup")
    for reference in references:
        if states(stems(said), stems(reference)):
            return Grade(True, 1.0, f"says “{reference}”")
    if content(stems(said)) <= content(stems(question)):
        return Grade(False, 0.0, "only repeats the question")
    asked = question.rstrip("? ") + "? "
    pairs = [(asked + said, asked + reference) for reference in references]
    score = max(entailed for entailed, _ in entail(pairs + [pair[::-1] for pair in pairs]))
    return Grade(score >= 0.5, score, "means the same" if score >= 0.5 else "does not mean the same")
