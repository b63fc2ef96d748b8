"""Reviewing from a script."""

from collections.abc import Sequence

from ..errors import CueLensError
from ..records import Outcome, Run, Status
from ..study import Study
from ..study.answers import AnswerReader, target_of
from . import changes, steps
from .changes import Span


def mark(
    study: Study,
    rows: Sequence[int],
    run: Run | None = None,
    *,
    repeat: int | None = None,
    verdict: Outcome | None = None,
    tags: Sequence[str] = (),
    note: str | None = None,
    span: Span | None = None,
    star: bool | None = None,
    status: Status | None = None,
    author: str | None = None,
) -> int:
    """Records, as one step, a review of some questions or of one run's answers to them. Returns how many those are."""
    if (verdict, repeat) != (None, None) and run is None:
        raise CueLensError("A verdict or a repeat belongs to one answer. Say whose with --run.")
    with study.transaction(keeps_questions=True):
        reader = AnswerReader(study.db, rows)
        answers = [own for own in reader.answers(run) if repeat in (None, own.repeat)] if run else []
        if run and not answers:
            which = reader.questions[rows[0]].question.key if len(rows) == 1 else "these questions"
            raise CueLensError(f"{run.name} has no answer to {which}.")
        made = [changes.verdict(reader.questions[own.question], own, verdict) for own in answers if verdict]
        targets = [target_of(reader.questions[own.question].question, own) for own in answers]
        for target in targets or [target_of(stored.question) for stored in reader.questions.values()]:
            made += [changes.tag(target, name) for name in tags]
            made += [changes.note(target, note, span)] if note is not None else []
        for stored in reader.questions.values():
            if star is not None:
                made.append(changes.star(stored.question, ([run.uid] if run else []) if star else None))
            if status is not None:
                made.append(changes.status(stored.question, status))
        steps.commit(study, steps.step_of(made, author))
        return len(answers or rows)
