"""`cuelens runs`: the runs table on the command line."""

from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError
from cuelens.core.query.run_setups import find_run

from . import options
from .printing import print_json, print_runs


@click.command("runs")
@options.study
@click.argument("run", required=False)
@click.option("--name", metavar="NAME", help="Rename the run.")
@click.option("--model", metavar="NAME", help="Its model. Runs of one model that differ in one setting are twins.")
@click.option("--frames", type=click.IntRange(min=0), metavar="N", help="How many frames it saw.")
@click.option("--video/--no-video", default=None, help="Whether it saw the video.")
@click.option("--audio/--no-audio", default=None, help="Whether it heard the sound.")
@click.option("--tuning", metavar="TEXT", help="How it was tuned, such as LoRA.")
@click.option("--sampling", metavar="RULE", help="How it chose frames, such as middle, lmms-eval, qwen, 2fps or none.")
@click.option("--join", "others", multiple=True, metavar="RUN", help="Take in this run, which answers other questions.")
@click.option("--split", is_flag=True, help="Make a run for each of its datasets.")
@click.option("--remove/--restore", "removed", default=None, help="Hide the run and its answers, or bring them back.")
@options.as_json
def runs_command(
    study: Path,
    run: str | None,
    name: str | None,
    others: tuple[str, ...],
    split: bool,
    removed: bool | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """List the runs, or change one and then list them."""
    from cuelens.core.study import Study, run_changes, runs

    settings = {setting: value for setting, value in settings.items() if value is not None}
    has_changes = bool(settings or others or split) or name is not None or removed is not None
    if has_changes and run is None:
        raise CueLensError("Say which run to change: cuelens runs STUDY RUN ...")
    with Study(study) as opened:
        with opened.transaction() if has_changes else opened.reading():
            known = runs.load(opened.db, removed=None)
            if run is not None:
                chosen = find_run(known, run)
                if others:
                    run_changes.join(opened, chosen, [find_run(known, other) for other in dict.fromkeys(others)])
                if settings:
                    run_changes.describe(opened, chosen, settings)
                if name is not None:
                    run_changes.rename(opened, chosen, name)
                if removed is not None:
                    run_changes.set_removed(opened, chosen, removed)
                if split:
                    run_changes.split(opened, find_run(runs.load(opened.db, removed=None), name or chosen.name))
        (print_json if as_json else print_runs)(opened.runs())
