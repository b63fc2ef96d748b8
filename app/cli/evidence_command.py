"""The `evidence` command, which measures what one answer rests on, or each answer to a query's questions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import OutputRow, print_each, say, shorten, warn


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
    if question_id is not None and where is None:
        if len(set(kinds)) > 1:
            raise CueLensError("Give one --by for one question. `cuelens why` measures several kinds.")
        _measure_one(study, question_id, kinds[0] if kinds else "frames", wanted or "given", **flags)
    elif where is not None and question_id is None:
        if wanted or flags["pictures"]:
            raise CueLensError("--for and --pictures are for one question, and not for --where.")
        _measure_many(study, where, kinds, **flags)
    else:
        raise CueLensError("Give either a question's id, or --where QUERY.")


def _measure_many(study: Path, where: str, kinds: Sequence[str], run: str | None, as_json: bool, **flags: Any) -> None:
    from cuelens.core.evidence.many_answers import EvidenceForMany, models_for_runs, summary_row
    from cuelens.core.evidence.records import EvidenceKind
    from cuelens.core.evidence.reliance import KINDS_FOR_RELIANCE
    from cuelens.core.query.language import select

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        with opened.reading():
            catalog = opened.catalog
            rows, runs = select(catalog, where).tolist(), [catalog.find_run(run)] if run else catalog.runs
            models, remarks = models_for_runs(opened, runs, rows, model_options.model_from(flags))
        if remarks:
            warn(remarks)
        chosen = tuple(map(EvidenceKind, dict.fromkeys(kinds))) or KINDS_FOR_RELIANCE
        work = EvidenceForMany(opened, models, rows, chosen, again=flags["again"])
        warn(work.forecast(runner))
        if not flags["dry_run"]:
            finished = (each for each in work.run(runner, reporter) if each and each.is_complete)
            print_each(map(summary_row, finished), as_json, _print_summary)


def _measure_one(
    study: Path, question_id: str, kind: str, wanted: str, run: str | None, as_json: bool, **flags: Any
) -> None:
    from cuelens.core.evidence.job import EvidenceJob
    from cuelens.core.evidence.marks import chosen_in, mark_row, marks_of
    from cuelens.core.evidence.pictures import save_passes
    from cuelens.core.evidence.records import EvidenceKind
    from cuelens.core.evidence.sentences import sentences_of
    from cuelens.core.inference.tries import find_original, model_for_try

    with model_options.open_for_asking(study, flags) as (opened, runner, reporter):
        _, original = find_original(opened, question_id, run)
        model = model_for_try(opened, original, model_options.model_from(flags))
        job = EvidenceJob(opened, original, model, EvidenceKind(kind), again=flags["again"])
        chosen_in(job.evidence, wanted)  # an unknown answer is refused before any pass is made
        warn(job.forecast(runner).words)
        if flags["dry_run"]:
            return

        def rows() -> Iterator[OutputRow]:
            printed = 0
            for so_far in job.run(runner, reporter):
                marks = marks_of(so_far, wanted)
                yield from (mark_row(so_far, mark, wanted) for mark in marks[printed:])
                printed = len(marks)

        print_each(rows(), as_json, _print_mark)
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
