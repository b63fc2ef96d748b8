"""The commands for debugging one answer: `try`, `why`, `tries` and `frames`."""

from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import print_json, print_lines, say, warn

_question = click.argument("question_id", metavar="QUESTION")
_run = click.option("--run", metavar="RUN", help="Whose answer; needed if several models answered.")
_model = click.option("--model", default="", metavar="ID", help="The model to ask (the run's own, if it is known).")


@click.command("try")
@options.study
@_question
@_run
@_model
@model_options.changes
@click.option("--pick", metavar="N,N", help="Exactly these frames, by their numbers from 0.")
@model_options.where_it_runs
@options.as_json
def try_command(study: Path, question_id: str, run: str | None, as_json: bool, **flags: Any) -> None:
    """Ask one question again with something changed. The try counts in no score."""
    from cuelens.core.inference.tries import find_original, model_for_try, setup_of, try_again, try_row

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        setup = model_options.apply_changes(setup_of(opened, original, question, model), flags)
        attempt = try_again(opened, runner, original, setup, reporter)
    _print_tries([try_row(original, attempt)], as_json)


@click.command()
@options.study
@_question
@_run
@_model
@model_options.where_it_runs
@options.as_json
def why(study: Path, question_id: str, run: str | None, as_json: bool, **flags: Any) -> None:
    """Repeat an answer, run a standard set of tries, and say what was observed."""
    from cuelens.core.inference.standard_tries import observations, why_wrong
    from cuelens.core.inference.tries import find_original, model_for_try, try_row

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        attempts = list(why_wrong(opened, runner, original, model, reporter))
    for step, words, attempt, same in observations(question, original, attempts):
        if as_json:
            try_fields = try_row(original, attempt) if attempt else {}
            print_json([{"step": step, "observed": words, **try_fields, "same": same}])
        else:
            say(words)


@click.command()
@options.study
@_question
@_run
@click.option(
    "--promote", "promoted", type=int, metavar="N", help="Copy try N into a run of its own setup, where it counts."
)
@click.option("--pictures", type=options.PATH, metavar="DIR", help="Save the pictures that each try was given.")
@options.as_json
def tries(
    study: Path, question_id: str, run: str | None, promoted: int | None, pictures: Path | None, as_json: bool
) -> None:
    """List the tries of one answer."""
    from cuelens.core.inference.given_pictures import save_pictures
    from cuelens.core.inference.tries import find_original, promote, try_row
    from cuelens.core.study import Study
    from cuelens.core.study.tries import tries_of

    with Study(study) as opened:
        _, original = find_original(opened, question_id, run)
        by_number = {attempt.attempt: attempt for attempt in tries_of(opened, original)}
        if promoted is not None:
            if promoted not in by_number:
                raise CueLensError(f"There is no try {promoted}. Tries: {', '.join(map(str, by_number)) or 'none'}.")
            warn(f"Try {promoted} now counts in {promote(opened, by_number[promoted]).name}.")
        if pictures:
            for number, attempt in by_number.items():
                if note := save_pictures(opened, attempt, pictures):
                    warn(f"Try {number}: {note}")
    _print_tries([try_row(original, attempt) for attempt in by_number.values()], as_json)


@click.command()
@options.study
@options.where
@click.option("--run", "run_names", multiple=True, metavar="RUN", help="Only this run.")
@options.as_json
def frames(study: Path, where: str, run_names: tuple[str, ...], as_json: bool) -> None:
    """List the frames that runs saw: recorded, or reconstructed from their sampling rule."""
    from cuelens.core.inference.given_pictures import frame_rows
    from cuelens.core.query.language import select
    from cuelens.core.study import Study

    with Study(study) as opened, opened.reading():
        catalog = opened.catalog
        runs = [catalog.find_run(name) for name in run_names] or [run for run in catalog.runs if not run.is_human]
        rows = frame_rows(opened, select(catalog, where).tolist(), runs, warn)
    if as_json:
        print_json(rows)
        return
    header = ["question", "run", "origin", "rule"]
    lines = [[*(row[name] for name in header), " ".join(map(str, row["frames"] or ()))] for row in rows]
    print_lines([*header, "frames"], lines)


def _print_tries(rows: list[dict[str, Any]], as_json: bool) -> None:
    def cells(row: dict[str, Any]) -> list[object]:
        probabilities = " ".join(f"{key} {share:.0%}" for key, share in (row["probabilities"] or {}).items())
        label = f"{row['label']} (stand-in)" if row["stand_in"] else row["label"]
        answer = {True: "unchanged", False: "changed", None: "not comparable"}[row["same"]]
        return [row["try"], label, answer, row["verdict"], row["extracted"], probabilities, row["response"]]

    if as_json:
        print_json(rows)
    else:
        header = ["try", "what differs", "answer", "verdict", "in the study's letters", "probabilities", "response"]
        print_lines(header, list(map(cells, rows)))


COMMANDS = (try_command, why, tries, frames)
