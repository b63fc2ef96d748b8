"""Measures all that is unmeasured of a query's questions, for the command and for scripts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cuelens.core.query.language import select
from cuelens.core.study import Study
from cuelens.core.workers.downloads import HOW_TO_INSTALL
from cuelens.core.workers.errors import ModelUnavailable

from . import job
from .protocol import MeasureTools
from .registry import MEASURES
from .report import clip_entries

_MOST_WARNINGS = 10


def measure_all(
    study: Study, where: str, tools: MeasureTools, announce: Callable[[str], None], *, no_models: bool, again: bool
) -> list[dict[str, Any]]:
    """Returns a row for each clip. `announce` is told of each part of the work as it begins."""
    warn, causes = tools.reporter.warn, set[str]()

    def warn_of_first_few(cause: str) -> None:
        if cause not in causes and len(causes) < _MOST_WARNINGS:
            warn(cause)
        causes.add(cause)

    tools = MeasureTools(tools.workers, replace(tools.reporter, warn=warn_of_first_few))
    with study.reading():
        entries = select(study.catalog, where).tolist() if where else job.all_entries(study)
    for work in job.unmeasured(study, entries, again=again) if entries else ():
        if work.needs_models and no_models:
            continue
        announce(f"{work.words}.")
        try:
            for _ in job.measure(study, work.measures, entries, tools, again=again):
                pass
        except ModelUnavailable as error:
            warn(f"{work.title} was not measured: {error}")
    rows = clip_entries(study, entries)
    if len(causes) > _MOST_WARNINGS:
        warn(f"{len(causes) - _MOST_WARNINGS:,} more clips have a problem. The query is:broken_clip finds them all.")
    if not no_models and (left_out := [measure.title for measure in MEASURES if not measure.is_installed()]):
        warn(f"Not measured: {' and '.join(left_out).lower()}. {HOW_TO_INSTALL}")
    if not rows:
        warn("There is no clip to measure.")
    return rows
