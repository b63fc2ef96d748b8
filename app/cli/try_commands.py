"""The commands for debugging one answer: `try`, `why`, `follow-up`, `tries` and `frames`."""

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
    from cuelens.core.inference.choices import apply_changes
    from cuelens.core.inference.tries import find_original, model_for_try, setup_of, try_again, try_row

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        setup = apply_changes(setup_of(opened, original, question, model), model_options.changes_from(flags))
        attempt = try_again(opened, runner, original, setup, reporter)
    _print_tries([try_row(original, attempt)], as_json)


@click.command()
@options.study
@_question
@_run
@_model
@click.option("--by", "kinds", type=click.Choice(options.EVIDENCE_KINDS), multiple=True, help="Only this evidence.")
@click.option("--no-evidence", is_flag=True, help="Only the tries.")
@model_options.where_it_runs
@options.as_json
def why(study: Path, question_id: str, run: str | None, kinds: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Run the standard tries on an answer, measure its evidence, and say what was observed."""
    from cuelens.core.evidence.reports import kinds_named, why_rows
    from cuelens.core.evidence.why_plan import plan_why
    from cuelens.core.inference.tries import find_original, model_for_try

    if kinds and flags["no_evidence"]:
        raise CueLensError("Give --by or --no-evidence, not both.")
    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        plan = plan_why(opened, runner, original, model, kinds_named(kinds) if kinds or flags["no_evidence"] else None)
        warn(plan.words)
        for row in why_rows(opened, runner, question, original, model, plan.kinds, reporter):
            if as_json:
                print_json([row])
            else:
                say(f"By {row['by']}: {row['observed']}" if row.get("by") else row["observed"])


@click.command("follow-up")
@options.study
@_question
@click.argument("asked", metavar="[TEXT]", required=False)
@_run
@click.option("--try", "number", type=int, metavar="N", help="Follow up the reply of try N.")
@_model
@click.option("--anew", is_flag=True, help="Leave the earlier follow-ups out of the conversation.")
@click.option("--delete", type=int, metavar="N", help="Delete the Nth follow-up, and the later ones that rest on it.")
@model_options.where_it_runs
@options.as_json
def follow_up(study: Path, question_id: str, asked: str | None, number: int | None, **flags: Any) -> None:
    """Ask a further question about a reply, with the same pictures. It counts in no score.

    Without TEXT it lists the reply's follow-ups.
    """
    from cuelens.core.inference.follow_ups import ask_follow_up, delete_follow_up, follow_ups_of
    from cuelens.core.inference.tries import find_original, model_for_try, numbered_try

    if asked is not None and flags["delete"] is not None:
        raise click.UsageError("Give either TEXT or --delete.")
    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, answer = find_original(opened, question_id, flags["run"])
        if number is not None:
            answer = numbered_try(opened, answer, number)
        if flags["delete"] is not None:
            follow_ups = delete_follow_up(opened, question, answer, flags["delete"] - 1)
        elif asked is None:
            follow_ups = follow_ups_of(opened, question, answer)
        else:
            model = model_for_try(opened, answer, model_options.model_from(flags))
            follow_ups = [ask_follow_up(opened, runner, answer, model, asked, reporter, anew=flags["anew"])]
    if flags["as_json"]:
        print_json(each.as_row(answer) for each in follow_ups)
        return
    if flags["delete"] is not None:
        say("Deleted:")
    for each in follow_ups:
        say(f"Asked{' anew' if each.anew else ''}: {each.asked}")
        say(f"{each.author}: {each.response}")
        if each.cautions:
            say(f"({' '.join(each.cautions)})")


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
    from cuelens.core.inference.tries import find_original, listed_tries
    from cuelens.core.study import Study

    with Study(study) as opened:
        rows = listed_tries(opened, find_original(opened, question_id, run)[1], promoted, pictures, warn)
    _print_tries(rows, as_json)


@click.command()
@options.study
@options.where
@click.option("--run", "run_names", multiple=True, metavar="RUN", help="Only this run.")
@options.as_json
def frames(study: Path, where: str, run_names: tuple[str, ...], as_json: bool) -> None:
    """List the frames that runs saw: recorded, or reconstructed from their sampling rule."""
    from cuelens.core.inference.given_pictures import frame_rows
    from cuelens.core.study import Study

    with Study(study) as opened, opened.reading():
        rows = frame_rows(opened, where, run_names, warn)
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


COMMANDS = (try_command, why, follow_up, tries, frames)
