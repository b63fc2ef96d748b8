"""Measures evidence for the answers of some runs to many questions. What is stored already is not measured again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuelens.core.answer import Answer
from cuelens.core.errors import CueLensError
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.inference.tries import is_original_model, model_for_try, original_function
from cuelens.core.records import Run
from cuelens.core.study import Study
from cuelens.core.study.answers import AnswerReader
from cuelens.core.text import count_of, format_duration
from cuelens.core.workers.errors import FunctionMissing, MissingInput, ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .marks import ignores_video, marks_of, strongest_first
from .records import Evidence, EvidenceKind, PassRole
from .reliance import lowers, repeats_original
from .sentences import listed
from .series import EvidenceSeries

_ANSWERS_FOR_FORECAST = 40
_MAX_FAILURES_IN_A_ROW = 3
_NO_ANSWERS = "No model has answered these questions, so there is nothing to measure."


def first_answers(study: Study, run: Run, rows: Sequence[int]) -> list[Answer]:
    """Returns a run's answer to each of these questions that it answered. Of several repeats it takes the first."""
    by_question = AnswerReader(study.db, rows).by_question([run])
    return [by_run[run.row][0] for by_run in by_question.values() if run.row in by_run]


def models_for_runs(
    study: Study, runs: Sequence[Run], rows: Sequence[int], wanted: Model, *, with_functions: bool = False
) -> tuple[dict[str, Model], str]:
    """Returns the model to ask for each run that answered any of the questions, by the run's uid.

    `wanted` is completed as for a try, so with no name it means each run's own model. The second value has sentences
    on stand-ins, and on runs that are left out because their model is not known. Raises CueLensError if none is left.
    A Python function counts as known only `with_functions`, since the window can never ask one.
    """
    models, unknown, others = {}, [], []
    for run in runs:
        answered = [] if run.is_human else _answered(study, run, rows)
        for answer in first_answers(study, run, answered[:1]) if answered else ():
            if not (with_functions or wanted.name) and original_function(answer):
                unknown.append(run.name)
                continue
            try:
                models[run.uid] = model_for_try(study, answer, wanted)
            except CueLensError:
                if wanted.name:
                    raise
                unknown.append(run.name)
            else:
                if not is_original_model(study, answer, models[run.uid]):
                    others.append(run.name)
    left_out = unknown and f"The model of {listed(unknown)} is not known. Name one to ask; any other is a stand-in."
    if not models:
        raise CueLensError(left_out or _NO_ANSWERS)
    remarks = [f"The model is a stand-in for {listed(others)}."] if others else []
    if left_out:
        remarks.append(f"Some runs are left out. {left_out}")
    return models, " ".join(remarks)


def summary_row(evidence: Evidence) -> dict[str, Any]:
    """Returns one kind of an answer's finished evidence as the command prints it."""
    marks = [*marks_of(evidence, role=PassRole.INTERVAL), *marks_of(evidence)]
    return {
        "dataset": evidence.question.dataset,
        "question": evidence.question.id,
        "run": evidence.original.run.name,
        "by": evidence.kind.value,
        "model": evidence.setup.model.name,
        "stand_in": evidence.stand_in,
        "repeated": repeats_original(evidence),
        "ignores_video": ignores_video(evidence),
        "rests_on": [mark.omission.part for mark in strongest_first(marks) if lowers(mark)],
    }


class EvidenceForMany:
    """The work of measuring some kinds for many answers. Use it on the thread of its study.

    `models` has the model to ask for each run, by the run's uid. Making one loads no model and stores nothing.
    """

    def __init__(
        self,
        study: Study,
        models: Mapping[str, Model],
        rows: Sequence[int],
        kinds: Sequence[EvidenceKind],
        *,
        again: bool = False,
    ) -> None:
        self._study, self._models, self._kinds, self._again = study, models, kinds, again
        with study.reading():
            runs = [run for run in study.catalog.runs if run.uid in models]
            # Run by run, so that a model is loaded once.
            self._answers = [(run.uid, row) for run in runs for row in _answered(study, run, rows)]
        if not self._answers:
            raise CueLensError(_NO_ANSWERS)

    def forecast(self, runner: ModelRunner) -> str:
        """Says how many passes are left and how long they should take. Of many answers it plans an even sample.

        Raises MissingInput if it has planned them all, and none can be measured.
        """
        total = len(self._answers)
        sample = np.linspace(0, total - 1, min(total, _ANSWERS_FOR_FORECAST)).round().astype(int)
        forecasts, refusals = [], []
        for place in sample:
            try:
                forecasts.append(self._series(*self._answers[place]).forecast(runner))
            except MissingInput as error:
                refusals.append(error)
        is_whole, scale = len(sample) == total, total / len(sample)
        if is_whole and not forecasts:
            raise refusals[0]
        answers = count_of(total, "answer")
        passes = round(scale * sum(forecast.most_passes for forecast in forecasts))
        if not passes:
            return f"{answers}: {'no pass' if is_whole else 'little or nothing'} is left to make."
        seconds = scale * sum(forecast.most_seconds for forecast in forecasts)
        is_exact = is_whole and all(forecast.passes == forecast.most_passes for forecast in forecasts)
        words = f"{answers}: {'' if is_exact else 'about '}{count_of(passes, 'pass', 'passes')} to make"
        is_guess = any(forecast.is_guess and forecast.most_passes for forecast in forecasts)
        doubt = " That is a guess, as the model has not been timed." if is_guess else ""
        return f"{words}, in about {format_duration(seconds)}.{doubt}"

    def run(self, runner: ModelRunner, reporter: ProgressReporter) -> Iterator[Evidence | None]:
        """Yields evidence as each pass is stored, and None after each answer. Progress counts the answers left to do.

        An answer that cannot be measured is skipped with a warning. So is one on which the model fails, but then
        CueLensError is raised at the end, or at once after three in a row.
        """

        def on_event(event: str, content: Any) -> None:
            if event == "download":
                reporter.on_event(event, content)

        answer_reporter = replace(reporter, on_event=on_event, progress=lambda *_: None)
        lacking, first_reasons = Counter[EvidenceKind](), dict[EvidenceKind, str]()
        done, total, failures, in_a_row = 0, len(self._answers), 0, 0
        missing_functions: dict[str, None] = {}  # the messages, each once
        reporter.progress(0, total)
        for uid, row in self._answers:
            has_work = False
            try:
                series = self._series(uid, row)
                has_work = series.forecast(runner).most_passes > 0
                lacking.update(series.skipped.keys())
                first_reasons = series.skipped | first_reasons
                yield from series.run(runner, answer_reporter)
                in_a_row = 0
            except MissingInput as error:
                reporter.warn(f"skipped: {error}")
            except FunctionMissing as error:
                missing_functions[str(error)] = None
                has_work = False
            except ModelUnavailable:
                raise
            except CueLensError as error:
                failures, in_a_row = failures + 1, in_a_row + 1
                words = f"{'/'.join(self._study.catalog.keys_by_row[row])} failed: {error}"
                if in_a_row >= _MAX_FAILURES_IN_A_ROW:
                    raise CueLensError(f"{words} That is {in_a_row} in a row, so the batch ends.") from error
                reporter.warn(words)
            # Answers that took no work are not counted, or the time left would come out too short.
            done, total = (done + 1, total) if has_work else (done, total - 1)
            reporter.progress(done, total)
            yield None
        for kind, count in lacking.items():
            reporter.warn(f"No evidence by {kind} for {count_of(count, 'answer')}. {first_reasons[kind]}")
        if failures:
            failed = count_of(failures, "answer")
            raise CueLensError(f"The model failed on {failed}. The rest are stored; measure again for those.")
        if missing_functions:
            raise FunctionMissing(f"Some answers were left out. {' '.join(missing_functions)}")

    def _series(self, uid: str, row: int) -> EvidenceSeries:
        study = self._study
        with study.reading():
            answers = [one for run in study.catalog.runs if run.uid == uid for one in first_answers(study, run, [row])]
        if not answers:
            raise MissingInput("A run has been removed, joined or split meanwhile.")
        return EvidenceSeries(study, answers[0], self._models[uid], self._kinds, again=self._again)


def _answered(study: Study, run: Run, rows: Sequence[int]) -> list[int]:
    answered: list[int] = np.intersect1d(study.catalog.outcomes[run.row]["question"], rows).tolist()
    return answered
