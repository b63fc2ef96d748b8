"""Measures evidence, or runs "Why wrong?", and yields the rows that commands and scripts get."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.standard_tries import observations, why_wrong
from cuelens.core.inference.tries import try_row
from cuelens.core.query.language import select
from cuelens.core.records import Question
from cuelens.core.study import Study
from cuelens.core.workers.progress import ProgressReporter

from .conclusions import conclusions_of
from .job import EvidenceJob
from .many_answers import EvidenceForMany, models_for_runs, summary_row
from .marks import GIVEN, mark_row, marks_of
from .records import EvidenceKind
from .reliance import KINDS_FOR_RELIANCE
from .sentences import sentences_by_kind
from .series import EvidenceSeries


def kinds_named(names: Sequence[str]) -> tuple[EvidenceKind, ...]:
    """Returns the kinds with these names, each once. Raises CueLensError if there is no such kind."""
    for name in names:
        if name not in tuple(EvidenceKind):
            raise CueLensError(f'There is no evidence by "{name}". Use one of: {", ".join(EvidenceKind)}.')
    return tuple(map(EvidenceKind, dict.fromkeys(names)))


def kind_for_one_answer(question: str | None, where: str | None, names: Sequence[str]) -> EvidenceKind | None:
    """Returns the kind to measure if one question is named, or None if a query is. Raises CueLensError otherwise."""
    if (question is None) == (where is None):
        raise CueLensError("Give either a question's id, or --where QUERY.")
    if question is None:
        return None
    if len(kinds := kinds_named(names)) > 1:
        raise CueLensError("Give one --by for one question. `cuelens why` measures several kinds.")
    return kinds[0] if kinds else EvidenceKind.FRAMES


def mark_rows(
    job: EvidenceJob, wanted: str, runner: ModelRunner, reporter: ProgressReporter
) -> Iterator[dict[str, Any]]:
    """Runs the job, and yields a row for each thing left out as soon as it is measured."""
    yielded = 0
    for so_far in job.run(runner, reporter):
        marks = marks_of(so_far, wanted)
        yield from (mark_row(so_far, mark, wanted) for mark in marks[yielded:])
        yielded = len(marks)


def plan_many(
    study: Study,
    where: str,
    run: str | None,
    wanted: Model,
    kinds: Sequence[str],
    warn: Callable[[str], None],
    *,
    again: bool,
) -> EvidenceForMany:
    """Returns the work for one run's answers to a query's questions, or for all runs'. It warns of stand-ins."""
    with study.reading():
        catalog = study.catalog
        rows, runs = select(catalog, where).tolist(), [catalog.find_run(run)] if run else catalog.runs
        models, remarks = models_for_runs(study, runs, rows, wanted, with_functions=True)
    if remarks:
        warn(remarks)
    return EvidenceForMany(study, models, rows, kinds_named(kinds) or KINDS_FOR_RELIANCE, again=again)


def summary_rows(work: EvidenceForMany, runner: ModelRunner, reporter: ProgressReporter) -> Iterator[dict[str, Any]]:
    """Does the work, and yields a row for each kind of each answer as soon as it is finished."""
    return (summary_row(each) for each in work.run(runner, reporter) if each and each.is_complete)


def why_rows(
    study: Study,
    runner: ModelRunner,
    question: Question,
    original: Answer,
    model: Model,
    kinds: Sequence[EvidenceKind],
    reporter: ProgressReporter,
) -> Iterator[dict[str, Any]]:
    """Makes the standard tries and measures these kinds. Yields what was observed in each, and then the conclusions."""

    def row(step: str, words: str, **fields: Any) -> dict[str, Any]:
        return {"step": step, "observed": words, "same": None, **fields}

    attempts = list(why_wrong(study, runner, original, model, reporter))
    for step, words, attempt, same in observations(question, original, attempts):
        yield row(step, words, **(try_row(original, attempt) if attempt else {}) | {"same": same})
    by_kind = {}
    reporter.progress(0, 0)  # so that the tries' time is not taken for that of passes
    try:
        for so_far in EvidenceSeries(study, original, model, kinds).run(runner, reporter) if kinds else ():
            by_kind[so_far.kind] = so_far
    except CueLensError as error:  # as with a try that fails, the rest still stands
        reporter.warn(f"The evidence is unfinished: {error}")
    if measured := list(by_kind.values()):
        general, of_kinds = sentences_by_kind(measured, GIVEN)
        for kind, sentences in ((None, general), *of_kinds.items()):
            if sentences:
                yield row("evidence", " ".join(sentences), by=kind, stand_in=measured[0].stand_in)
    for sentence in conclusions_of(study, original):
        yield row("conclusion", sentence, stand_in=attempts[0].fields["stand_in"])
