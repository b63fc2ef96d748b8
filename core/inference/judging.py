"""Verdicts on open answers from a model: an entailment model with word matching, or one that follows a rubric."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.records import Finish, Kind, Outcome, Question, Run, Verdict, VerdictSource
from cuelens.core.scoring.default_judge import equivalence
from cuelens.core.scoring.judge_replies import parse_judge_reply
from cuelens.core.stored_json import digest
from cuelens.core.study import Study, answer_writing
from cuelens.core.study.answers import AnswerReader
from cuelens.core.text import count_of
from cuelens.core.workers.errors import ModelUnavailable, QuestionRejected
from cuelens.core.workers.progress import ProgressReporter

from .backends.servers.address import checked_url, server_id
from .message import Message
from .model import Model
from .prompts import stock_wording
from .runner import ModelRunner

_FAILURES_IN_A_ROW = 20


class _OpenAnswer(NamedTuple):
    question: Question
    revision: int
    answer: Answer


def default_rubric() -> str:
    return stock_wording("rubric")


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
    """Judges the open answers and tries that this judge has not, and gives each verdict once it is stored.

    A model with no name is the default, or a server's only one. A failure is stored as judge_failed, and is
    tried again next time.
    """
    study.check_writable()
    cases = _open_answers(study, rows, runs)
    if not cases:
        reporter.warn("These questions have no open answer with a reference, so there is nothing to judge.")
        return
    model = _named(runner, model, reporter)
    grades = not model.server and runner.process.abilities(model, reporter).get("grades", False)
    if grades and rubric is not None:
        raise ModelUnavailable(f"{model.short} follows no rubric. Name an instruction model to use one.")
    rubric = default_rubric() if rubric is None else rubric.strip()
    way = f"word matching {equivalence.VERSION}" if grades else f"rubric {digest(rubric)[:6]}"
    author = f"{_judge_name(model)}, {way}"
    waiting = [case for case in cases if not _has_judged(author, case.answer)]
    if len(waiting) < len(cases):
        reporter.warn(
            f"This judge has judged {len(cases) - len(waiting)} of these {count_of(len(cases), 'answer')} already."
        )
    if waiting and not grades:
        answer_writing.keep_rubric(study, way, rubric)

    def prepare(case: _OpenAnswer, own: ProgressReporter) -> Callable[[], Verdict]:
        if grades:
            return lambda: _graded(runner, model, case, author, own)
        return lambda: _by_rubric(runner, model, case, author, rubric, max_tokens, own)

    in_a_row, has_worked = 0, len(waiting) < len(cases)
    reporter.progress(0, len(waiting))
    for done, (case, result) in enumerate(runner.each(model, waiting, prepare, reporter), 1):
        if isinstance(result, Verdict):
            verdict, has_worked = result, True
        else:  # A verdict goes into exports, where the server's address does not belong.
            reason = str(result).replace(checked_url(model.server), "The server") if model.server else str(result)
            verdict = Verdict(VerdictSource.JUDGE, Outcome.JUDGE_FAILED, author, reason=reason)
        answer_writing.add_verdict(study, case.answer, case.revision, verdict)
        reporter.progress(done, len(waiting))
        yield {
            "dataset": case.question.dataset,
            "question": case.question.id,
            "run": case.answer.run.name,
            "try": case.answer.attempt if case.answer.parent is not None else None,
            "response": case.answer.response,
            "verdict": verdict.outcome.value,
            "score": verdict.score,
            "reason": verdict.reason,
            "judge": author,
        }
        is_failing = isinstance(result, CueLensError) and not (has_worked and isinstance(result, QuestionRejected))
        in_a_row = in_a_row + 1 if model.server and is_failing else 0
        if in_a_row == _FAILURES_IN_A_ROW:
            raise CueLensError(f"The judge failed {in_a_row} times in a row: {result}")


def _named(runner: ModelRunner, model: Model, reporter: ProgressReporter) -> Model:
    if model.name or not model.server:
        return model if model.name else Model(equivalence.DEFAULT_MODEL)
    names = runner.server(model.server).names(reporter)
    if len(names) != 1:
        raise ModelUnavailable(f"Name the judge's model. The server has: {', '.join(names[:8]) or 'none listed'}.")
    return Model(names[0], server=model.server)


def _judge_name(model: Model) -> str:
    """Two servers may give one name to different models, so the name says which server it is."""
    if model.server:
        return f"{model.name} on server {server_id(model.server)}"
    return f"{model.resolved.name} + {model.resolved.adapter}" if model.adapter else model.resolved.name


def _open_answers(study: Study, rows: Sequence[int], runs: Sequence[Run]) -> list[_OpenAnswer]:
    """An open answer about a mirrored or reversed clip has no reference to be judged by."""
    with study.reading():
        is_open = study.catalog.is_kind(Kind.OPEN) & study.catalog.choices.has_reference
        reader = AnswerReader(study.db, [row for row in rows if is_open[row - 1]])
        answers = [own for run in runs or study.catalog.runs for own in (*reader.answers(run), *reader.tries(run))]
    return [
        _OpenAnswer((stored := reader.questions[answer.question]).question, stored.revision, answer)
        for answer in sorted(answers, key=lambda answer: answer.question)
        if answer.assessment.by_source[VerdictSource.RULES].outcome is Outcome.UNJUDGED and not answer.shown.is_turned
    ]


def _has_judged(author: str, answer: Answer) -> bool:
    return any(v.author == author and v.outcome.scored and not v.retired for v in answer.assessment.verdicts)


def _graded(runner: ModelRunner, model: Model, case: _OpenAnswer, author: str, reporter: ProgressReporter) -> Verdict:
    grade = runner.process.grade(model, case.question.text, case.question.references, case.answer.response, reporter)
    outcome = Outcome.RIGHT if grade.right else Outcome.WRONG
    return Verdict(VerdictSource.JUDGE, outcome, author, reason=grade.reason, score=round(grade.score, 3))


def _by_rubric(
    runner: ModelRunner,
    model: Model,
    case: _OpenAnswer,
    author: str,
    rubric: str,
    max_tokens: int | None,
    reporter: ProgressReporter,
) -> Verdict:
    values = {
        "rubric": rubric,
        "question": case.question.text,
        "references": "\n".join(f"- {reference}" for reference in case.question.references),
        "reply": case.answer.response.rpartition("</think>")[2].strip(),
    }
    prompt = re.sub(r"\{(\w+)\}", lambda place: values[place[1]], stock_wording("judge"))
    result = runner.complete_answer(model, Message(prompt), max_tokens, reporter)
    if result.finish is Finish.LENGTH:
        outcome, reason = Outcome.JUDGE_FAILED, f"its reply was cut off at {result.token_limit:,} tokens"
    elif result.finish is Finish.FILTER:
        outcome, reason = Outcome.JUDGE_FAILED, "the service withheld its reply"
    else:
        outcome, reason = parse_judge_reply(result.response)
    return Verdict(VerdictSource.JUDGE, outcome, author, reason=reason)
