"""The `search` command, which finds clips by words for what is seen, by the look of an example or by its movement."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import model_options, options
from .printing import print_json, print_lines, warn

if TYPE_CHECKING:
    from cuelens.core.search.request import SearchReport

_COUNT = click.IntRange(min=1)


@click.command()
@options.study
@click.argument("text", nargs=-1)
@click.option("--like", metavar="QUESTION", help="In place of TEXT: what looks like this question's clip or interval.")
@click.option("--movement", is_flag=True, help="With --like: what moves like it, going by the poses.")
@click.option("--at", metavar="TIME..TIME", help="With --like: this span of the clip, in place of the interval.")
@click.option("--person", type=_COUNT, metavar="N", help="With --movement: whose (whoever moves most).")
@options.where
@click.option("--top", type=_COUNT, default=20, metavar="N", help="How many results to keep (20).")
@click.option("--per-clip", type=_COUNT, metavar="N", help="How many may be from one clip (1, or 5 movements).")
@click.option("--save-set", metavar="NAME", help="Freeze the results' questions as set:NAME, without weak matches.")
@click.option("--with-weak", is_flag=True, help="With --save-set: take the weak matches too.")
@click.option("--model", metavar="ID", help="Another SigLIP model: its hub id or its folder.")
@options.as_json
def search(study: Path, text: tuple[str, ...], where: str, as_json: bool, **flags: Any) -> None:
    """Find the moments that show TEXT, or that look or move like an example, best first.

    Clips that are not indexed yet are indexed first. If you stop that, the same command goes on from there.
    """
    from cuelens.core.search.by_names import check_set_name, request_from, save_as_set, search_where
    from cuelens.core.study import Study
    from cuelens.core.workers.process import WorkerPool

    set_name, with_weak, at = flags.pop("save_set"), flags.pop("with_weak"), flags.pop("at")
    times = options.parse_times(at, r"\.\.", "--at") if at else None
    with Study(study) as opened:
        request = request_from(opened, " ".join(text), at=times, **flags)
        check_set_name(opened, set_name, with_weak)
        with WorkerPool() as workers, model_options.terminal_reporter(every_status=True) as reporter:
            report = search_where(opened, request, where, workers, reporter)
        _print_report(report, as_json)
        if set_name is not None:
            warn(save_as_set(opened, set_name, report, with_weak))


def _print_report(report: "SearchReport", as_json: bool) -> None:
    from cuelens.core.text import format_time

    if as_json:
        print_json(result.entry for result in report.results)
    elif report.results:
        lines = [
            (
                result.title,
                format_time(result.match.start, 1),
                format_time(result.match.end, 1),
                f"{result.match.score:.2f}{' weak' if result.match.is_weak else ''}",
                ", ".join(result.names),
            )
            for result in report.results
        ]
        print_lines(["clip", "start", "end", "score", "questions"], lines)
    warn(f"{report.coverage} {report.caution}")
