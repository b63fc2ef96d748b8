"""The `evidence` command, which measures what one answer rests on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from . import model_options, options
from .printing import OutputRow, print_each, say, shorten, warn

_KINDS = ("frames", "sweep", "regions", "people", "parts", "words", "sound")


@click.command()
@options.study
@click.argument("question_id", metavar="QUESTION")
@click.option("--run", metavar="RUN", help="Whose answer; needed if several models answered.")
@click.option("--model", default="", metavar="ID", help="The model to ask (the run's own, if it is known).")
@click.option("--by", "kind", type=click.Choice(_KINDS), default=_KINDS[0], help="What to leave out (frames).")
@click.option("--for", "wanted", default="given", metavar="ANSWER", help="given, reference, or an option (given).")
@click.option("--pictures", type=options.PATH, metavar="DIR", help="Save the pictures and the prompt of each pass.")
@click.option("--again", is_flag=True, help="Make the passes anew, even if they are stored.")
@model_options.where_it_runs
@options.as_json
def evidence(
    study: Path, question_id: str, run: str | None, kind: str, wanted: str, as_json: bool, **flags: Any
) -> None:
    """Show what an answer rests on, by leaving out one thing at a time.

    The effect is how far the answer's probability falls. A sweep shows the model each short stretch of the clip alone.
    """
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


def _print_mark(row: OutputRow) -> None:
    if row["effect"] is None:
        effect = {True: "changed", False: "same", None: "cut off"}[row["changed"]]
    else:
        effect = f"{row['effect']:+.2f}" if row["effect"] else "none"
    label = " (stand-in)" if row["stand_in"] else ""
    say(f"{effect:>7}  {row['part']}{label}: {shorten(row['response'], 70)}")
