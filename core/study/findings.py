"""The audit's findings, each with its reason."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..records import Question, Source
from ..scoring.checks import BIT, Check, findings_in, judged_words, judgements, named
from ..text import count_of, fold
from .answers import Answer
from .suspects import Suspects


class Finding(NamedTuple):
    row: int
    check: Check
    reason: str
    answer: Answer | None = None  # None when it is the question that is in doubt

    @property
    def settled(self) -> bool:
        """Whether a reviewer has since judged the answer."""
        return self.answer is not None and self.answer.assessment.final.source is Source.REVIEWER


def findings_on(
    suspects: Suspects, row: int, question: Question, answers: Mapping[int, Sequence[Answer]]
) -> list[Finding]:
    """`answers` has every run's answers to the question."""
    everyone = [answer for own in answers.values() for answer in own]
    found = [Finding(row, *doubt) for doubt in _doubts(suspects, row - suspects.first, question)]
    alike: dict[str, list[Answer]] = {}
    for answer in everyone:
        alike.setdefault(fold(answer.response), []).append(answer)
    for answer in everyone:
        own = [*findings_in(question, answer.response, answer.assessment)]
        own += _both_ways(answer, alike[fold(answer.response)])
        found += [Finding(row, check, reason, answer) for check, reason in own]
    return found


def _doubts(suspects: Suspects, at: int, question: Question) -> Iterator[tuple[Check, str]]:
    references = " or ".join(named(question, key) for key in question.references)
    if suspects.of_questions[at] & BIT[Check.BAD_REFERENCE]:
        keys = ", ".join(option.key for option in question.options)
        yield Check.BAD_REFERENCE, f"The reference, {references}, is not among the options ({keys})."
    if (favourite := int(suspects.favourite[at])) >= 0:
        voters = [
            f"{round(votes[favourite, at], 1):g} of {count_of(round(votes[:, at].sum()), *nouns)}"
            for votes, nouns in ((suspects.models, ("model",)), (suspects.people, ("person", "people")))
            if votes[:, at].any()
        ]
        chosen = named(question, question.options[favourite].key)
        yield Check.CONSENSUS, f"{' and '.join(voters)} chose {chosen}, but the reference is {references}."


def _both_ways(answer: Answer, alike: Iterable[Answer]) -> list[tuple[Check, str]]:
    for own in judgements(answer.assessment)[:1]:
        for other in (answer, *alike):
            for verdict in judgements(other.assessment):
                if verdict.outcome is not own.outcome:
                    where = "" if other is answer else f" in {other.run.name}"
                    where += f", repeat {other.repeat}" * (other.run == answer.run and other is not answer)
                    return [
                        (Check.BOTH_WAYS, f"This reply is {judged_words(own)}, and {judged_words(verdict)}{where}.")
                    ]
    return []
