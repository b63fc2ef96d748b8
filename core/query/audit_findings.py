"""The audit's findings, each with its reason."""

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

_Judged = tuple[Answer, list[Verdict]]


class AuditFinding(NamedTuple):
    row: int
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
    """`answers` has every run's answers to the question, and `runs` the settings that are implied."""
    everyone = [answer for own in answers.values() for answer in own]
    choices = OptionArrays(*(Column.of([to_json(own)]) for own in (question.options, question.references)))
    doubts = QuestionChecks(runs, partial(_votes, question, answers), choices)
    found = [AuditFinding(row, *doubt) for doubt in _doubts(doubts, question)]
    judged = [(answer, judgements(answer.assessment)) for answer in everyone]
    alike: dict[str, list[_Judged]] = {}
    for pair in judged:
        alike.setdefault(fold_text(pair[0].response), []).append(pair)
    for answer, verdicts in judged:
        own = [*findings_in(question, answer.response, answer.assessment)]
        own += _both_ways(answer, verdicts, alike[fold_text(answer.response)])
        found += [AuditFinding(row, check, reason, answer) for check, reason in own]
    return found


def _votes(question: Question, answers: Mapping[int, Sequence[Answer]], runs: Sequence[Run]) -> Votes:
    positions: dict[str | None, int] = {option.key: at for at, option in enumerate(question.options)}
    votes = np.zeros((max(len(question.options), 1), 1))
    for own in (answers.get(run.row, ()) for run in runs):
        for answer in own:
            if answer.assessment.reading in positions:
                votes[positions[answer.assessment.reading], 0] += 1 / len(own)
    return votes


def _doubts(doubts: QuestionChecks, question: Question) -> Iterator[tuple[Check, str]]:
    references = " or ".join(describe_option(question, key) for key in question.references)
    if doubts.of_questions[0] & BIT[Check.BAD_REFERENCE]:
        keys = ", ".join(option.key for option in question.options)
        yield Check.BAD_REFERENCE, f"The reference, {references}, is not among the options ({keys})."
    if (favourite := int(doubts.favourite[0])) >= 0:
        voters = [
            f"{round(votes[favourite, 0], 1):g} of {count_of(round(votes.sum()), *nouns)}"
            for votes, nouns in ((doubts.models, ("model",)), (doubts.people, ("person", "people")))
            if votes.any()
        ]
        chosen = describe_option(question, question.options[favourite].key)
        yield Check.CONSENSUS, f"{' and '.join(voters)} chose {chosen}, but the reference is {references}."


def _both_ways(answer: Answer, verdicts: list[Verdict], alike: Iterable[_Judged]) -> list[tuple[Check, str]]:
    for own in verdicts[:1]:
        for other, others in ((answer, verdicts), *alike):
            for verdict in others:
                if verdict.outcome is not own.outcome:
                    where = "" if other is answer else f" in {other.run.name}"
                    where += f", repeat {other.repeat}" * (other.run == answer.run and other is not answer)
                    return [
                        (
                            Check.BOTH_WAYS,
                            f"This reply is {describe_verdict(own)}, and {describe_verdict(verdict)}{where}.",
                        )
                    ]
    return []
