"""Running models over a query: `ask`, `judge`, and the list of `models`."""

from pathlib import Path
from typing import Any

import click

from . import model_options, options
from .printing import OutputRow, print_answer, print_each, print_json, print_lines, say


@click.command()
@options.study
@click.option("--model", required=True, metavar="ID", help="Its hub id, its folder, or its name on the server.")
@options.where
@model_options.changes
@model_options.where_it_runs
@options.as_json
def ask(study: Path, model: str, where: str, as_json: bool, **flags: Any) -> None:
    """Add a run by asking a model. Questions that it has answered this way are skipped."""
    from cuelens.core.inference.asking import ask_all
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.inference.setup import Setup
    from cuelens.core.query.language import select
    from cuelens.core.study import Study

    setup = model_options.changed(Setup(model_options.model_from(model, flags)), flags)
    with Study(study) as opened, ModelRunner(flags["at_once"], flags["timeout"]) as runner:
        with opened.reading():
            rows = select(opened.catalog, where).tolist()
        print_each(ask_all(opened, runner, setup, rows, model_options.terminal_watch()), as_json, print_answer)


@click.command()
@options.study
@click.option("--model", default="", metavar="ID", help="An instruction or entailment model (a small one for a CPU).")
@options.where
@click.option("--run", "names", multiple=True, metavar="RUN", help="Only this run's answers.")
@model_options.rubric
@model_options.max_tokens
@model_options.where_it_runs
@options.as_json
def judge(
    study: Path, model: str, where: str, names: tuple[str, ...], rubric: Path | None, as_json: bool, **flags: Any
) -> None:
    """Add a judge's verdicts to open answers. Those that it has judged are skipped."""
    from cuelens.core.inference.judging import judge_all
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.query.language import select
    from cuelens.core.study import Study
    from cuelens.core.text_files import read_text

    def show(entry: OutputRow) -> None:
        say(f"{entry['question']}, {entry['run']}: {entry['verdict']}: {entry['reason']}")

    chosen, text = model_options.model_from(model, flags), read_text(rubric) if rubric else None
    with Study(study) as opened, ModelRunner(flags["at_once"], flags["timeout"]) as runner:
        with opened.reading():
            rows, runs = select(opened.catalog, where).tolist(), [opened.catalog.find_run(name) for name in names]
        verdicts = judge_all(
            opened, runner, chosen, rows, model_options.terminal_watch(), text, runs, flags["max_tokens"]
        )
        print_each(verdicts, as_json, show)


@click.command()
@options.as_json
def models(as_json: bool) -> None:
    """List the suggested models that fit this machine's memory. Nothing is fetched."""
    from cuelens.core.inference.suggestions import suggestions_for, this_machine

    machine = this_machine()
    entries = [model._asdict() | {"memory": round(machine.needs(model))} for model in suggestions_for(machine)]
    if as_json:
        print_json(entries)
        return
    say(f"For {machine.words}; start with the first. Any other transformers model works by its hub id or folder.")
    lines = [[e["name"], e["id"], f"{e['download']:g} GB", f"{e['memory']} GB", e["note"]] for e in entries]
    print_lines(["name", "hub id", "download", "memory", ""], lines)


COMMANDS = (ask, judge, models)
