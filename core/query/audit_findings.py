"""Lists what the audit finds in one question and its answers, with a reason in words for each finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cuelens.core.answer import Answer
from cuelens.core.records import Question, Run, Verdict, VerdictSource
from cuelens.core.scoring.checks import BIT, Check, describe_option, describe_verdict, findings_in, judgements
from cuelens.core.stored_json import to_json
from cuelens.core.text import count_of, fold_text

from .columns import Column
from .option_arrays import OptionArrays
from .suspects import QuestionChecks, Votes

_JudgedAnswer = tuple[Answer, list[Verdict]]


class AuditFinding(NamedTuple):
    """One check that a question or an answer fails."""

    row: int  # the question's
    check: Check
    reason: str
    answer: Answer | None = None  # None when it is the question that is in doubt

    @property
    def settled(self) -> bool:
        """Whether a reviewer has since judged the answer."""
        return self.answer is not None and self.answer.assessment.final.source is VerdictSource.REVIEWER


def findings_on(
    runs: Sequence[Run], row: int, question: Question, answers: Mapping[int, Sequence[Answer]]
) -> list[AuditFinding]:
    """Returns the findings on a question, then those on its answers.

    `runs` is `Catalog.setups`, and `answers` has every run's answers to the question, by the run's row.
    """
    texts = to_json(question.options), to_json(question.references), question.kind
    choices = OptionArrays(*(Column.of([text]) for text in texts))
    checks = QuestionChecks(runs, partial(_votes, question, answers), choices)
    findings = [AuditFinding(row, check, reason) for check, reason in _question_findings(checks, question)]
    judged = [(answer, judgements(answer.assessment)) for repeats in answers.values() for answer in repeats]
    by_reply: dict[str, list[_JudgedAnswer]] = {}
    for answer, verdicts in judged:
        by_reply.setdefault(fold_text(answer.response), []).append((answer, verdicts))
    for answer, verdicts in judged:
        for check, reason in findings_in(question, answer.response, answer.assessment):
            findings.append(AuditFinding(row, check, reason, answer))
        if answer.old_interval:
            findings.append(AuditFinding(row, Check.OLD_INTERVAL, _old_interval_reason(*answer.old_interval), answer))
        if contradiction := _contradiction(answer, verdicts, by_reply[fold_text(answer.response)]):
            findings.append(AuditFinding(row, Check.BOTH_WAYS, contradiction, answer))
    return findings


def _votes(question: Question, answers: Mapping[int, Sequence[Answer]], runs: Sequence[Run]) -> Votes:
    positions: dict[str | None, int] = {option.key: position for position, option in enumerate(question.options)}
    votes = np.zeros((max(len(question.options), 1), 1))
    for repeats in (answers.get(run.row, ()) for run in runs):
        for answer in repeats:
            if answer.assessment.reading in positions:
                votes[positions[answer.assessment.reading], 0] += 1 / len(repeats)
    return votes


def _question_findings(checks: QuestionChecks, question: Question) -> Iterator[tuple[Check, str]]:
    references = " or ".join(describe_option(question, key) for key in question.references)
    if checks.of_questions[0] & BIT[Check.BAD_REFERENCE]:
        keys = ", ".join(option.key for option in question.options)
        yield Check.BAD_REFERENCE, f"The reference, {references}, is not among the options ({keys})."
    if (favourite := int(checks.favourite[0])) >= 0:
        voters = [
            f"{round(votes[favourite, 0], 1):g} of {count_of(round(votes.sum()), *nouns)}"
            for votes, nouns in ((checks.models, ("model",)), (checks.people, ("person", "people")))
            if votes.any()
        ]
        chosen = describe_option(question, question.options[favourite].key)
        yield Check.CONSENSUS, f"{' and '.join(voters)} chose {chosen}, but the reference is {references}."


def _old_interval_reason(start: float, end: float | None) -> str:
    interval = f"from {start:g} s" if end is None else f"{start:g} to {end:g} s"
    return f"It was given when the interval was {interval}. Set Interval only in the runs table to settle it."


def _contradiction(answer: Answer, verdicts: list[Verdict], same_reply: Iterable[_JudgedAnswer]) -> str:
    """Says where the answer's words were judged otherwise than by its first verdict. It is empty if nowhere."""
    if not verdicts:
        return ""
    for other, other_verdicts in ((answer, verdicts), *same_reply):
        for verdict in other_verdicts:
            if verdict.outcome is not verdicts[0].outcome:
                place = "" if other is answer else f" in {other.run.name}"
                if other is not answer and other.run == answer.run:
                    place += f", repeat {other.repeat}"
                return f"This reply is {describe_verdict(verdicts[0])}, and {describe_verdict(verdict)}{place}."
    return ""
