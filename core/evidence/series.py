"""Measures several kinds of evidence for one answer, one after another, and says how much is left of them all."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cuelens.core.answer import Answer
from cuelens.core.inference.model import Model
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.study import Study
from cuelens.core.text import count_of, format_duration
from cuelens.core.workers.errors import MissingInput, ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .forecast import PassForecast
from .job import EvidenceJob
from .records import Evidence, EvidenceKind

_SECONDS_BETWEEN_FORECASTS = 2.0


def usual_kinds(answer: Answer) -> list[EvidenceKind]:
    """Returns all kinds but the sweep, which asks something else, and the sound if it is not known to be heard."""
    unusual = {EvidenceKind.SWEEP} if answer.run.settings.get("audio") else {EvidenceKind.SWEEP, EvidenceKind.SOUND}
    return [kind for kind in EvidenceKind if kind not in unusual]


class EvidenceSeries:
    """The work of measuring those of some kinds that an answer's inputs and its clip's tracks allow.

    Use it on the thread of its study. Making one loads no model and stores nothing. It raises MissingInput if no kind
    can be measured. Without `kinds` it takes the usual ones. With `again`, stored passes are made anew.
    """

    def __init__(
        self,
        study: Study,
        original: Answer,
        model: Model,
        kinds: Sequence[EvidenceKind] = (),
        *,
        again: bool = False,
    ) -> None:
        self._study, self._original, self._model, self._again = study, original, model, again
        self.skipped: dict[EvidenceKind, str] = {}  # with the reason
        self._jobs: dict[EvidenceKind, EvidenceJob] = {}  # those that are still to run
        for kind in kinds or usual_kinds(original):
            try:
                self._jobs[kind] = self._job(kind)
            except MissingInput as error:
                self.skipped[kind] = str(error)
        if not self._jobs:
            raise MissingInput(" ".join(dict.fromkeys(self.skipped.values())))

    def forecasts(self, runner: ModelRunner) -> dict[EvidenceKind, PassForecast]:
        """Returns what is left of each kind. A pass that several kinds share counts for the first of them."""
        forecasts: dict[EvidenceKind, PassForecast] = {}
        counted: set[str] = set()
        for kind, job in self._jobs.items():
            forecast, keys = job.forecast(runner), job.unmade_keys
            shared = 0 if self._again else len(counted & keys)
            counted |= keys
            forecasts[kind] = forecast._replace(
                passes=forecast.passes - shared, most_passes=forecast.most_passes - shared
            )
        return forecasts

    def forecast(self, runner: ModelRunner) -> PassForecast:
        """Returns what is left of all the kinds together."""
        each = [forecast for forecast in self.forecasts(runner).values() if forecast.most_passes]
        most_passes = sum(forecast.most_passes for forecast in each)
        seconds = sum(forecast.most_seconds for forecast in each)
        is_guess = any(forecast.is_guess for forecast in each)
        return PassForecast(sum(f.passes for f in each), most_passes, seconds / max(most_passes, 1), is_guess)

    def run(self, runner: ModelRunner, reporter: ProgressReporter) -> Iterator[Evidence]:
        """Yields one kind's evidence so far, as `EvidenceJob.run` does. The reporter's status has the time left.

        A kind that the model cannot take, such as sound for one that does not hear, is skipped with a warning.
        """
        left = self.forecast(runner)
        reporter.status(left.words)
        made, forecast_at = 0, time.monotonic()

        def on_event(event: str, content: Any) -> None:
            if event == "download":
                reporter.on_event(event, content)
            elif event == "status" and content.startswith("Loading"):
                reporter.status(f"{left.words} {content}")

        job_reporter = replace(reporter, on_event=on_event, progress=lambda *_: None)
        self._skip_what_the_model_cannot_take(runner, job_reporter)
        reporter.status(left.words)  # it has loaded
        while self._jobs:
            kind = next(iter(self._jobs))
            job = self._jobs[kind]
            for evidence in job.run(runner, job_reporter):
                if time.monotonic() > forecast_at + _SECONDS_BETWEEN_FORECASTS:
                    left, forecast_at = self.forecast(runner), time.monotonic()
                    reporter.status(_time_left(kind, left))
                    reporter.progress(made + job.made, made + job.made + left.most_passes)
                yield evidence
            made += job.made
            # They are planned again, so that they find the passes that they share with this kind.
            self._jobs = {later: self._job(later) for later in self._jobs if later is not kind}

    def _job(self, kind: EvidenceKind) -> EvidenceJob:
        return EvidenceJob(self._study, self._original, self._model, kind, again=self._again)

    def _skip_what_the_model_cannot_take(self, runner: ModelRunner, reporter: ProgressReporter) -> None:
        """Loads the model, if any pass is left to make. Raises ModelUnavailable if it can take no kind."""
        refusals = {}
        for kind, job in self._jobs.items():
            if job.most_passes:
                self._study.check_writable()
                runner.abilities(job.evidence.setup.model, reporter)  # one that does not load is no matter of the kind
                try:
                    job.fit(runner, reporter)
                except ModelUnavailable as error:
                    refusals[kind] = str(error)
        reasons = list(dict.fromkeys(refusals.values()))
        if len(refusals) == len(self._jobs):
            raise ModelUnavailable(" ".join(reasons))
        for reason in reasons:
            reporter.warn(reason)
        self.skipped |= refusals
        self._jobs = {kind: job for kind, job in self._jobs.items() if kind not in refusals}


def _time_left(kind: EvidenceKind, left: PassForecast) -> str:
    passes = count_of(left.most_passes, "pass", "passes")
    seconds = format_duration(left.most_seconds)
    return f"Measuring {kind}. {'Up to ' if left.passes < left.most_passes else ''}{passes} left, about {seconds}"
