"""The `search` command, which finds clips by words for what is seen, by the look of an example or by its movement."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import print_json, print_lines, warn

if TYPE_CHECKING:
    from cuelens.core.search.request import SearchReport, SearchRequest
    from cuelens.core.study import Study

_MOST_CAUSES = 20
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
    from cuelens.core.analysis.sampling import freeze_as_set
    from cuelens.core.estimating.study_clips import listed_entries
    from cuelens.core.search import searching
    from cuelens.core.study import Study
    from cuelens.core.workers.process import WorkerPool

    set_name = flags["save_set"]
    with Study(study) as opened:
        request = _request_from(opened, " ".join(text), flags)
        searching.check_request(request)
        if set_name is not None:  # a name that is refused must not cost the wait
            opened.check_writable()
            freeze_as_set(opened.catalog, set_name, [], None)
        if not (entries := listed_entries(opened, where)):
            raise CueLensError("No question matches, so there is no clip to search." if where else "There is no clip.")
        with WorkerPool() as workers, model_options.terminal_reporter(every_status=True) as reporter:
            report = next(filter(None, searching.search(opened, request, entries, workers, reporter)))
        _print_report(report, as_json)
        if set_name is not None:
            _save_set(opened, set_name, report, flags["with_weak"])


def _request_from(study: "Study", text: str, flags: dict[str, Any]) -> "SearchRequest":
    from cuelens.core.search.request import PICTURE_MODEL, SearchRequest
    from cuelens.core.search.searching import example_named

    for flag, needed in (("at", "like"), ("person", "movement"), ("with_weak", "save_set")):
        if flags[flag] and not flags[needed]:
            raise CueLensError(f"--{flag} needs --{needed}.".replace("_", "-"))
    if flags["model"] and flags["movement"]:
        raise CueLensError("A search by movement uses no model. Leave out --model.")
    example = None
    if flags["like"] is not None:
        example = example_named(study, flags["like"])._replace(person=flags["person"] and flags["person"] - 1)
        if flags["at"]:
            times = options.parse_times(flags["at"], r"\.\.", "--at")
            if len(times) > 2 or times[0] > times[-1]:
                raise CueLensError(f'--at "{flags["at"]}": give a start and a later end, such as 1.5..4.')
            example = example._replace(span=(times[0], times[-1]))
    model = flags["model"] or PICTURE_MODEL
    return SearchRequest(text, example, flags["movement"], flags["top"], flags["per_clip"], model)


def _print_report(report: "SearchReport", as_json: bool) -> None:
    from cuelens.core.text import format_time

    for cause in report.causes(_MOST_CAUSES):
        warn(cause)
    if not report.searched and (report.skipped or report.without_clip):
        raise CueLensError(report.coverage)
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


def _save_set(study: "Study", name: str, report: "SearchReport", with_weak: bool) -> None:
    from cuelens.core.analysis.sampling import freeze_as_set
    from cuelens.core.query.syntax import quote
    from cuelens.core.review import steps
    from cuelens.core.search.request import members_of
    from cuelens.core.text import count_of

    kept = [result for result in report.results if with_weak or not result.match.is_weak]
    if report.results and not kept:
        raise CueLensError("No set was saved, because every match is weak. --with-weak takes them anyway.")
    if not (members := members_of(kept)):
        raise CueLensError("No set was saved, because no question is about what was found.")
    with study.transaction():
        change = freeze_as_set(study.catalog, name, members, None)
        steps.commit(study, steps.step_of([change]))
    left_out = len(report.results) - len(kept)
    without = f", without {count_of(left_out, 'weak match', 'weak matches')}" if left_out else ""
    warn(f"set:{quote(change.name)} has {count_of(len(members), 'question')}{without}.")
