"""The `evidence` command, which measures what one answer rests on, or each answer to a query's questions."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import OutputRow, print_each, say, shorten, warn

if TYPE_CHECKING:
    from cuelens.core.evidence.records import EvidenceKind


@click.command()
@options.study
@click.argument("question_id", metavar="[QUESTION]", required=False)
@click.option("--where", metavar="QUERY", help="In place of QUESTION: all answers to these questions. '' is all.")
@click.option("--run", metavar="RUN", help="Whose answer; needed if several models answered one QUESTION.")
@click.option("--model", default="", metavar="ID", help="The model to ask (the run's own, if it is known).")
@click.option(
    "--by",
    "kinds",
    type=click.Choice(options.EVIDENCE_KINDS),
    multiple=True,
    help="What to leave out (frames; with --where, frames and parts). --where takes several.",
)
@click.option("--for", "wanted", metavar="ANSWER", help="given, reference, or an option (given).")
@click.option("--pictures", type=options.PATH, metavar="DIR", help="Save the pictures and the prompt of each pass.")
@click.option("--again", is_flag=True, help="Make the passes anew, even if they are stored.")
@click.option("--dry-run", is_flag=True, help="Only say how many passes there are, and how long they should take.")
@model_options.where_it_runs
@options.as_json
def evidence(
    study: Path, question_id: str | None, where: str | None, kinds: tuple[str, ...], wanted: str | None, **flags: Any
) -> None:
    """Show what an answer rests on, by leaving out one thing at a time.

    The effect is how far the answer's probability falls. A sweep shows the model each short stretch of the clip alone.
    With --where it measures many answers, which `cuelens analyse STUDY evidence` adds up.
    """
    from cuelens.core.evidence.reports import kind_for_one_answer

    kind = kind_for_one_answer(question_id, where, kinds)
    if kind and question_id is not None:
        _measure_one(study, question_id, kind, wanted or "given", **flags)
    elif wanted or flags["pictures"]:
        raise CueLensError("--for and --pictures are for one question, and not for --where.")
    else:
        _measure_many(study, where or "", kinds, **flags)


def _measure_many(study: Path, where: str, kinds: Sequence[str], run: str | None, as_json: bool, **flags: Any) -> None:
    from cuelens.core.evidence.reports import plan_many, summary_rows

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        work = plan_many(opened, where, run, model_options.model_from(flags), kinds, warn, again=flags["again"])
        warn(work.forecast(runner))
        if not flags["dry_run"]:
            print_each(summary_rows(work, runner, reporter), as_json, _print_summary)


def _measure_one(
    study: Path, question_id: str, kind: "EvidenceKind", wanted: str, run: str | None, as_json: bool, **flags: Any
) -> None:
    from cuelens.core.evidence.job import EvidenceJob
    from cuelens.core.evidence.marks import chosen_in
    from cuelens.core.evidence.pictures import save_passes
    from cuelens.core.evidence.reports import mark_rows
    from cuelens.core.evidence.sentences import sentences_of
    from cuelens.core.inference.tries import find_original, model_for_try

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        _, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        job = EvidenceJob(opened, original, model, kind, again=flags["again"])
        chosen_in(job.evidence, wanted)  # an unknown answer is refused before any pass is made
        warn(job.forecast(runner).words)
        if flags["dry_run"]:
            return
        print_each(mark_rows(job, wanted, runner, reporter), as_json, _print_mark)
        for sentence in sentences_of(job.evidence, wanted):
            (warn if as_json else say)(sentence)
        if flags["pictures"]:
            save_passes(opened, job.evidence, flags["pictures"])


def _print_summary(row: OutputRow) -> None:
    label = " (stand-in)" if row["stand_in"] else ""
    found = "it ignores the video" if row["ignores_video"] else ", ".join(row["rests_on"]) or "nothing beyond noise"
    found += "" if row["repeated"] else " (the answer did not come back)"
    say(f"{row['question']}, {row['run']}{label}, by {row['by']}: {shorten(found, 90)}")


def _print_mark(row: OutputRow) -> None:
    if row["effect"] is None:
        effect = {True: "changed", False: "same", None: "cut off"}[row["changed"]]
    else:
        effect = f"{row['effect']:+.2f}" if row["effect"] else "none"
    label = " (stand-in)" if row["stand_in"] else ""
    say(f"{effect:>7}  {row['part']}{label}: {shorten(row['response'], 70)}")
