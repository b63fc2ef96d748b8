"""The Python calls that work on clips: `estimate`, `describe`, `measure` and `search`."""

import os
from pathlib import Path
from typing import Any, Literal, Unpack

from cuelens.core.estimating.options import EstimateOptions
from cuelens.core.inference.choices import whole_number
from cuelens.core.workers.process import WorkerPool

from .arguments import FileName, Time, name_of, seconds_in
from .model_use import HoldsModels, ModelChoice, ModelOptions, as_json_rows
from .progress import collected, remark, reporting


def estimate(
    what: str,
    media: FileName,
    *,
    out: FileName | None = None,
    model: FileName = "",
    weights: FileName = "",
    again: bool = False,
    **choices: bool | str | float | None,
) -> dict[str, Any]:
    """Estimates a track for one video or sound file, writes it beside that or to `out`, and returns its row.

    The keywords are those of `OpenStudy.estimate`, which does a study's clips and keeps the models loaded.
    """
    from cuelens.core.estimating.jobs import estimate_file

    options = EstimateOptions(what, os.fspath(model), os.fspath(weights), choices)
    with WorkerPool() as workers, reporting(every_status=True) as reporter:
        row = estimate_file(Path(media), Path(out) if out else None, options, workers, reporter, again=again)
    return as_json_rows([row])[0]


class ClipWorkMethods(HoldsModels):
    """Estimates tracks for a study's clips, and measures and searches them."""

    def estimate(
        self,
        what: str,
        where: str = "",
        *,
        model: FileName = "",
        weights: FileName = "",
        view: int | None = None,
        again: bool = False,
        **choices: bool | str | float | None,
    ) -> list[dict[str, Any]]:
        """Gives the clips an estimated track, such as "pose" or "speakers", and returns a row for each new one.

        `choices` are the estimator's own settings, such as `speakers=2` or `words=False`. A clip that has such a track
        is skipped, unless `again` is set.
        """
        from cuelens.core.estimating.study_clips import estimate_where

        options = EstimateOptions(what, os.fspath(model), os.fspath(weights), choices)
        view = None if view is None else whole_number("view", view, 1)
        with reporting(every_status=True) as reporter:
            rows = estimate_where(self, self._runner.workers, options, where, reporter, view=view, again=again)
            return as_json_rows(collected(rows))

    def describe(
        self,
        model: ModelChoice,
        where: str = "",
        *,
        crop: Literal["face", "person"] = "face",
        seconds: float = 3.0,
        prompt: str | None = None,
        again: bool = False,
        **options: Unpack[ModelOptions],
    ) -> list[dict[str, Any]]:
        """Has a model describe each person's crop over time, keeps that as a track, and returns a row for each stretch.

        The clips need estimated faces, an estimated pose or person boxes. One in which this model has described
        everyone is skipped, unless `again` is set.
        """
        from cuelens.core.inference.describing import DescriptionRequest, describe_where

        with self._using_models(options, ModelOptions) as use:
            request = DescriptionRequest(use.model(model), crop, seconds, prompt)
            return collected(describe_where(self, use.runner, request, where, use.reporter, again=again))

    def measure(self, where: str = "", *, no_models: bool = False, again: bool = False) -> list[dict[str, Any]]:
        """Measures cuts, motion, sound, people, text and topics into fields, and returns a row for each clip.

        `no_models` keeps to the quick measures. What is measured already is skipped, unless `again` is set.
        """
        from cuelens.core.measuring.measure_all import measure_all
        from cuelens.core.measuring.protocol import MeasureTools

        with reporting() as reporter:
            tools = MeasureTools(self._runner.workers, reporter)
            return as_json_rows(measure_all(self, where, tools, remark, no_models=no_models, again=again))

    def search(
        self,
        text: str = "",
        *,
        like: str | None = None,
        movement: bool = False,
        at: Time | tuple[Time, Time] | None = None,
        person: int | None = None,
        where: str = "",
        top: int = 20,
        per_clip: int | None = None,
        save_set: str | None = None,
        with_weak: bool = False,
        model: str | None = None,
    ) -> list[dict[str, Any]]:
        """Returns the moments that show `text`, or that look like the question `like`, best first.

        With `movement` they move like it. `at` is a time or a span of the example, in seconds. `save_set` freezes the
        results' questions as a set. Clips that are not indexed yet are indexed first.
        """
        from cuelens.core.search.by_names import check_set_name, request_from, save_as_set, search_where

        with reporting(every_status=True) as reporter:
            request = request_from(
                self,
                text,
                like=None if like is None else name_of(like),
                movement=movement,
                at=None if at is None else seconds_in(at, "at"),
                person=None if person is None else whole_number("person", person, 1),
                top=whole_number("top", top, 1),
                per_clip=None if per_clip is None else whole_number("per_clip", per_clip, 1),
                model=model,
            )
            check_set_name(self, save_set, with_weak)
            report = search_where(self, request, where, self._runner.workers, reporter)
            remark(f"{report.coverage} {report.caution}")
            if save_set is not None:
                remark(save_as_set(self, save_set, report, with_weak))
        return as_json_rows(result.entry for result in report.results)
