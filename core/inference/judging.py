"""Has a model judge open answers, and stores its verdicts.

A judge either follows a rubric and writes its verdict, or is an entailment model that is used with word matching.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Finish, Kind, Outcome, Question, Run, Verdict, VerdictSource
from cuelens.core.scoring.default_judge import JUDGE_VERSION
from cuelens.core.scoring.judge_replies import parse_judge_reply
from cuelens.core.stored_json import digest
from cuelens.core.study import Study, answer_writing
from cuelens.core.study.answers import AnswerReader
from cuelens.core.text import count_of
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .backends import describe_model
from .message import Message
from .model import Model
from .prompts import default_rubric, stock_wording
from .runner import ModelRunner

_MAX_FAILURES_IN_A_ROW = 20


class _OpenAnswer(NamedTuple):
    question: Question
    revision: int
    answer: Answer


class _Judge(NamedTuple):
    """One model with one way of judging."""

    runner: ModelRunner
    model: Model
    author: str  # of its verdicts
    rubric: str | None  # None for an entailment model
    max_tokens: int | None

    def verdict_on(self, case: _OpenAnswer, reporter: ProgressReporter) -> Verdict:
        if self.rubric is None:
            return self._by_entailment(case, reporter)
        return self._by_rubric(case, self.rubric, reporter)

    def has_judged(self, answer: Answer) -> bool:
        return any(
            verdict.author == self.author and verdict.outcome.scored and not verdict.retired
            for verdict in answer.assessment.verdicts
        )

    def _by_entailment(self, case: _OpenAnswer, reporter: ProgressReporter) -> Verdict:
        question, backend = case.question, self.runner.backend(self.model)
        grade = backend.grade(self.model, question.text, question.references, case.answer.response, reporter)
        outcome = Outcome.RIGHT if grade.right else Outcome.WRONG
        verdict = Verdict(VerdictSource.JUDGE, outcome, self.author, reason=grade.reason, score=round(grade.score, 3))
        return verdict._replace(unsure=grade.unsure)

    def _by_rubric(self, case: _OpenAnswer, rubric: str, reporter: ProgressReporter) -> Verdict:
        values = {
            "rubric": rubric,
            "question": case.question.text,
            "references": "\n".join(f"- {reference}" for reference in case.question.references),
            "reply": case.answer.response.rpartition("</think>")[2].strip(),
        }
        prompt = re.sub(r"\{(\w+)\}", lambda placeholder: values[placeholder[1]], stock_wording("judge"))
        completion = self.runner.complete_answer(self.model, Message(prompt), self.max_tokens, reporter)
        if completion.finish is Finish.LENGTH:
            outcome, reason = Outcome.JUDGE_FAILED, f"its reply was cut off at {completion.token_limit:,} tokens"
        elif completion.finish is Finish.FILTER:
            outcome, reason = Outcome.JUDGE_FAILED, "the service withheld its reply"
        else:
            outcome, reason = parse_judge_reply(completion.response)
        return Verdict(VerdictSource.JUDGE, outcome, self.author, reason=reason)


def judge_all(
    study: Study,
    runner: ModelRunner,
    model: Model,
    rows: Sequence[int],
    reporter: ProgressReporter,
    rubric: str | None = None,
    runs: Sequence[Run] = (),
    max_tokens: int | None = None,
) -> Iterator[dict[str, Any]]:
    """Judges the open answers and tries that this judge has not, and yields each verdict's row once it is stored.

    A model with no name means its backend's default judge, or a server's only model. A failure is stored as
    judge_failed, and is tried again next time. A judge that runs elsewhere ends the batch after 20 in a row.
    """
    study.check_writable()
    cases = _open_answers(study, rows, runs)
    if not cases:
        reporter.warn("These questions have no open answer with a reference, so there is nothing to judge.")
        return
    model = _with_name(runner, model, reporter)
    backend, description = runner.backend(model), describe_model(model)
    if backend.abilities(model, reporter).grades:
        if rubric is not None:
            raise ModelUnavailable(f"{description.short_name} follows no rubric. Name an instruction model to use one.")
        method = f"word matching {JUDGE_VERSION}"
    else:
        rubric = default_rubric() if rubric is None else rubric.strip()
        method = f"rubric {digest(rubric)[:6]}"
    judge = _Judge(runner, model, f"{description.judge_name}, {method}", rubric, max_tokens)
    waiting = [case for case in cases if not judge.has_judged(case.answer)]
    if judged := len(cases) - len(waiting):
        reporter.warn(f"This judge has judged {judged} of these {count_of(len(cases), 'answer')} already.")
    if waiting and rubric is not None:
        answer_writing.keep_rubric(study, method, rubric)

    def prepare(case: _OpenAnswer, case_reporter: ProgressReporter) -> Callable[[], Verdict]:
        return lambda: judge.verdict_on(case, case_reporter)

    failures_in_a_row, has_worked = 0, judged > 0
    reporter.progress(0, len(waiting))
    for done, (case, outcome) in enumerate(runner.run_each(model, waiting, prepare, reporter), 1):
        if isinstance(outcome, Verdict):
            verdict, has_worked = outcome, True
        else:
            reason = backend.without_address(model, str(outcome))  # verdicts go into exports
            verdict = Verdict(VerdictSource.JUDGE, Outcome.JUDGE_FAILED, judge.author, reason=reason)
        answer_writing.add_verdict(study, case.answer, case.revision, verdict)
        reporter.progress(done, len(waiting))
        yield _verdict_row(case, verdict)
        is_breakdown = isinstance(outcome, CueLensError) and not (has_worked and isinstance(outcome, QuestionRejected))
        failures_in_a_row = failures_in_a_row + 1 if is_breakdown and not backend.is_local else 0
        if failures_in_a_row == _MAX_FAILURES_IN_A_ROW:
            raise CueLensError(f"The judge failed {failures_in_a_row} times in a row: {outcome}")


def _with_name(runner: ModelRunner, model: Model, reporter: ProgressReporter) -> Model:
    """Returns the model that is meant by a judge whose name may be empty."""
    if model.name:
        return model
    backend = runner.backend(model)
    if backend.default_judge:
        return replace(model, name=backend.default_judge, adapter="", remote_code=False)
    names = backend.model_names(model, reporter)
    if len(names) != 1:
        raise ModelUnavailable(f"Name the judge's model. On offer: {', '.join(names[:8]) or 'none listed'}.")
    return replace(model, name=names[0])


def _open_answers(study: Study, rows: Sequence[int], runs: Sequence[Run]) -> list[_OpenAnswer]:
    """Returns the answers and tries that need a judge. One about a mirrored or reversed clip has no reference."""
    with study.reading():
        is_open = study.catalog.is_kind(Kind.OPEN) & study.catalog.choices.has_reference
        reader = AnswerReader(study.db, [row for row in rows if is_open[row - 1]])
        answers = [
            answer for run in runs or study.catalog.runs for answer in (*reader.answers(run), *reader.tries(run))
        ]
    cases = []
    for answer in sorted(answers, key=lambda answer: answer.question):
        if answer.assessment.by_source[VerdictSource.RULES].outcome is Outcome.UNJUDGED and not answer.shown.is_turned:
            stored = reader.questions[answer.question]
            cases.append(_OpenAnswer(stored.question, stored.revision, answer))
    return cases


def _verdict_row(case: _OpenAnswer, verdict: Verdict) -> dict[str, Any]:
    return {
        "dataset": case.question.dataset,
        "question": case.question.id,
        "run": case.answer.run.name,
        "try": case.answer.attempt if case.answer.parent is not None else None,
        "response": case.answer.response,
        "verdict": verdict.outcome.value,
        "score": verdict.score,
        "unsure": verdict.unsure,
        "reason": verdict.reason,
        "judge": verdict.author,
    }
