"""Records a review of many questions or answers at once, for `cuelens mark` and for scripts."""

from collections.abc import Callable, Sequence

from cuelens.core.answer import target_of
from cuelens.core.clips.loading import clip_end
from cuelens.core.errors import CueLensError
from cuelens.core.media.recording import RecordingCache
from cuelens.core.query.language import select
from cuelens.core.records import Outcome, Run, Status
from cuelens.core.study import Study, clips, questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.text import format_time
from cuelens.core.user import current_user

from . import changes, steps
from .changes import Span

_ROUNDING = 0.05  # seconds by which a typed time may pass the clip's end


def mark_named(
    study: Study,
    names: Sequence[str] | None,
    where: str | None,
    run: str | None,
    *,
    repeat: int | None,
    verdict: str | None,
    tags: Sequence[str],
    note: str | None,
    times: Sequence[float] | None,
    star: bool | None,
    status: str | None,
    warn: Callable[[str], None],
) -> int:
    """Does what `mark` does, to the questions with these `names` or to those of a query. All is as users write it."""
    if not tags and (verdict, note, star, status) == (None, None, None, None):
        raise CueLensError("There is nothing to mark. Give --verdict, --tag, --note, --star or --status.")
    if (names is None) == (where is None):
        raise CueLensError("Name one question, or give --where.")
    if times is not None and note is None:
        raise CueLensError("--at says when a note is about. Give the --note too.")
    if times and len(times) > 2:
        raise CueLensError("--at has more than a start and an end.")
    with study.transaction(keeps_questions=True):
        catalog = study.catalog
        rows = (
            select(catalog, where or "").tolist() if names is None else sorted(set(map(catalog.find_question, names)))
        )
        if not rows:
            raise CueLensError("No question matches, so nothing was marked.")
        return mark(
            study,
            rows,
            None if run is None else catalog.find_run(run),
            repeat=repeat,
            verdict=Outcome(verdict) if verdict else None,
            tags=tags,
            note=note,
            span=(times[0], times[-1]) if times else None,
            star=star,
            status=None if status is None else Status(status.replace("open", "")),
            warn=warn,
        )


def bulk_tag(study: Study, tag: str, where: str, *, remove: bool) -> int:
    """Gives a query's questions the user's bulk tag as one step, or takes it off them. Returns how many changed."""
    with study.transaction(keeps_questions=True):
        if not (rows := select(study.catalog, where).tolist()):
            raise CueLensError("No question matches, so nothing was changed.")
        made = changes.bulk_tag(study, rows, tag, current_user(), given=not remove)
        steps.commit(study, steps.step_of(made))
    return len(made)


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
    warn: Callable[[str], None] = lambda _: None,
) -> int:
    """Records, as one step, a review of some questions or of one run's answers to them. Returns how many those are.

    For a `note` with a `span`, a question whose clip ends before the span does is skipped with a warning. It is an
    error if that leaves none.
    """
    if (verdict, repeat) != (None, None) and run is None:
        raise CueLensError("A verdict or a repeat belongs to one answer. Say whose with --run.")
    with study.transaction(keeps_questions=True):
        if span and note:
            rows = _long_enough(study, rows, max(span), warn)
        reader = AnswerReader(study.db, rows)
        answers = [answer for answer in reader.answers(run) if repeat in (None, answer.repeat)] if run else []
        if run and not answers:
            which = reader.questions[rows[0]].question.key if len(rows) == 1 else "these questions"
            raise CueLensError(f"{run.name} has no answer to {which}.")
        made = [changes.verdict(reader.questions[answer.question], answer, verdict) for answer in answers if verdict]
        targets = [target_of(reader.questions[answer.question].question, answer) for answer in answers]
        for target in targets or [target_of(stored.question) for stored in reader.questions.values()]:
            made += [changes.tag(target, name) for name in tags]
            if note is not None:
                made.append(changes.note(target, note, span))
        starred_runs = [run.uid] if run else []
        for stored in reader.questions.values():
            if star is not None:
                made.append(changes.star(stored.question, starred_runs if star else None))
            if status is not None:
                made.append(changes.status(stored.question, status))
        steps.commit(study, steps.step_of(made, author))
        return len(answers or rows)


def _long_enough(study: Study, rows: Sequence[int], time: float, warn: Callable[[str], None]) -> list[int]:
    """Returns the questions whose clip reaches this time, or has a length that is not known."""
    recordings, loaded = RecordingCache(), questions.load(study.db, rows)
    used = {stored.clip for stored in loaded.values() if stored.clip}
    ends = {clip: clip_end(clips.load(study, clip), recordings) for clip in used}
    causes = {}
    for row, stored in loaded.items():
        end = ends.get(stored.clip or 0)
        if end is not None and time > end + _ROUNDING:
            causes[row] = f"{format_time(time)} is past the end of {stored.question.key}'s clip, at {format_time(end)}."
    if causes and len(causes) == len(loaded):
        raise CueLensError(f"{next(iter(causes.values()))} Nothing was marked. Give --at a time within the clip.")
    for cause in causes.values():
        warn(f"skipped: {cause}")
    return [row for row in rows if row not in causes]
