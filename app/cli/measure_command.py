"""The `measure` command, which measures a study's clips into fields that queries and scores can use."""

from pathlib import Path

import click

from . import model_options, options
from .printing import print_json, print_lines, warn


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
    from cuelens.core.measuring.measure_all import measure_all
    from cuelens.core.measuring.protocol import MeasureTools
    from cuelens.core.study import Study
    from cuelens.core.workers.process import WorkerPool

    with Study(study) as opened, WorkerPool() as workers, model_options.terminal_reporter() as reporter:
        rows = measure_all(opened, where, MeasureTools(workers, reporter), warn, no_models=no_models, again=again)
    if as_json:
        print_json(rows)
    elif rows:
        names = [name for name in rows[0] if name != "questions" and any(row[name] is not None for row in rows)]
        print_lines(names, [[row[name] for name in names] for row in rows])
