"""The `measure` command, which measures a study's clips into fields that queries and scores can use."""

from dataclasses import replace
from pathlib import Path

import click

from . import model_options, options
from .printing import print_json, print_lines, warn

_MOST_WARNINGS = 10


@click.command()
@options.study
@options.where
@click.option("--no-models", is_flag=True, help="Only the measures that need no models, which are quick.")
@click.option("--again", is_flag=True, help="Also what has been measured already.")
@options.as_json
def measure(study: Path, where: str, no_models: bool, again: bool, as_json: bool) -> None:
    """Measure the clips' cuts, motion, sound, people and text, and the questions' topics, into fields.

    Queries, `score --by` and findings then use them, as in clip_cuts:>2. What is measured already is skipped.
    """
    from cuelens.core.measuring import job
    from cuelens.core.measuring.protocol import MeasureTools
    from cuelens.core.measuring.registry import MEASURES
    from cuelens.core.measuring.report import clip_entries
    from cuelens.core.query.language import select
    from cuelens.core.study import Study
    from cuelens.core.workers.downloads import HOW_TO_INSTALL
    from cuelens.core.workers.errors import ModelUnavailable
    from cuelens.core.workers.process import WorkerPool

    with Study(study) as opened, WorkerPool() as workers, model_options.terminal_reporter() as reporter:
        causes: set[str] = set()

        def warn_of_first_few(cause: str) -> None:
            if cause not in causes and len(causes) < _MOST_WARNINGS:
                warn(cause)
            causes.add(cause)

        tools = MeasureTools(workers, replace(reporter, warn=warn_of_first_few))
        with opened.reading():
            entries = select(opened.catalog, where).tolist() if where else job.all_entries(opened)
        for work in job.unmeasured(opened, entries, again=again) if entries else ():
            if work.needs_models and no_models:
                continue
            warn(f"{work.words}.")
            try:
                for _ in job.measure(opened, work.measures, entries, tools, again=again):
                    pass
            except ModelUnavailable as error:
                warn(f"{work.title} was not measured: {error}")
        rows = clip_entries(opened, entries)
    if len(causes) > _MOST_WARNINGS:
        warn(f"{len(causes) - _MOST_WARNINGS:,} more clips have a problem. The query is:broken_clip finds them all.")
    if not no_models and (left_out := [measure.title for measure in MEASURES if not measure.is_installed()]):
        warn(f"Not measured: {' and '.join(left_out).lower()}. {HOW_TO_INSTALL}")
    if not rows:
        warn("There is no clip to measure.")
    elif as_json:
        print_json(rows)
    else:
        names = [name for name in rows[0] if name != "questions" and any(row[name] is not None for row in rows)]
        print_lines(names, [[row[name] for name in names] for row in rows])
