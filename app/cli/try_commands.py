"""The commands for debugging one answer: `try`, `why`, `follow-up`, `tries` and `frames`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import print_json, print_lines, say, warn

if TYPE_CHECKING:
    from cuelens.core.answer import Answer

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
@click.option("--by", "kinds", type=click.Choice(options.EVIDENCE_KINDS), multiple=True, help="Only this evidence.")
@click.option("--no-evidence", is_flag=True, help="Only the tries.")
@model_options.where_it_runs
@options.as_json
def why(study: Path, question_id: str, run: str | None, kinds: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Run the standard tries on an answer, measure its evidence, and say what was observed."""
    from cuelens.core.evidence.conclusions import conclusions_of
    from cuelens.core.evidence.marks import GIVEN
    from cuelens.core.evidence.records import EvidenceKind
    from cuelens.core.evidence.sentences import sentences_by_kind
    from cuelens.core.evidence.series import EvidenceSeries
    from cuelens.core.evidence.why_plan import plan_why
    from cuelens.core.inference.standard_tries import observations, why_wrong
    from cuelens.core.inference.tries import find_original, model_for_try, try_row

    def report(step: str, words: str, fields: dict[str, Any] | None = None, opening: str = "") -> None:
        if as_json:
            print_json([{"step": step, "observed": words, "same": None, **(fields or {})}])
        else:
            say(opening + words)

    if kinds and flags["no_evidence"]:
        raise CueLensError("Give --by or --no-evidence, not both.")
    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        wanted = tuple(map(EvidenceKind, dict.fromkeys(kinds))) if kinds or flags["no_evidence"] else None
        plan = plan_why(opened, runner, original, model, wanted)
        warn(plan.words)
        attempts = list(why_wrong(opened, runner, original, model, reporter))
        for step, words, attempt, same in observations(question, original, attempts):
            report(step, words, {**(try_row(original, attempt) if attempt else {}), "same": same})
        by_kind = {}
        reporter.progress(0, 0)  # so that the tries' time is not taken for that of passes
        try:
            for so_far in (
                EvidenceSeries(opened, original, model, plan.kinds).run(runner, reporter) if plan.kinds else ()
            ):
                by_kind[so_far.kind] = so_far
        except CueLensError as error:  # as with a try that fails, the rest still stands
            warn(f"The evidence is unfinished: {error}")
        if measured := list(by_kind.values()):
            general, of_kinds = sentences_by_kind(measured, GIVEN)
            for kind, sentences in ((None, general), *of_kinds.items()):
                fields = {"by": kind, "stand_in": measured[0].stand_in}
                if sentences:
                    report("evidence", " ".join(sentences), fields, f"By {kind}: " if kind else "\n")
        for number, sentence in enumerate(conclusions_of(opened, original)):
            report("conclusion", sentence, {"stand_in": attempts[0].fields["stand_in"]}, "" if number else "\n")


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
    from cuelens.core.inference.tries import find_original, model_for_try
    from cuelens.core.study.tries import tries_of

    if asked is not None and flags["delete"] is not None:
        raise click.UsageError("Give either TEXT or --delete.")
    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        question, answer = find_original(opened, question_id, flags["run"])
        if number is not None:
            answer = _numbered(tries_of(opened, answer), number)
        if flags["delete"] is not None:
            follow_ups = delete_follow_up(opened, question, answer, flags["delete"] - 1)
        elif asked is None:
            follow_ups = follow_ups_of(opened, question, answer)
        else:
            model = model_for_try(opened, answer, model_options.model_from(flags))
            follow_ups = [ask_follow_up(opened, runner, answer, model, asked, reporter, anew=flags["anew"])]
    if flags["as_json"]:
        print_json({"run": answer.run.name, "try": number, **each.as_row()} for each in follow_ups)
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
    from cuelens.core.inference.given_pictures import save_pictures
    from cuelens.core.inference.tries import find_original, promote, try_row
    from cuelens.core.study import Study
    from cuelens.core.study.tries import tries_of

    with Study(study) as opened:
        _, original = find_original(opened, question_id, run)
        by_number = {attempt.attempt: attempt for attempt in tries_of(opened, original)}
        if promoted is not None:
            promoted_run = promote(opened, _numbered(list(by_number.values()), promoted))
            warn(f"Try {promoted} now counts in {promoted_run.name}.")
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


def _numbered(attempts: "list[Answer]", number: int) -> "Answer":
    by_number = {attempt.attempt: attempt for attempt in attempts}
    if number not in by_number:
        raise CueLensError(f"There is no try {number}. Tries: {', '.join(map(str, by_number)) or 'none'}.")
    return by_number[number]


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
