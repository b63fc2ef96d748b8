"""The commands that print what Compare shows: analyse, compare, audit and agreement."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.app import offscreen
from cuelens.core.errors import CueLensError

from . import options
from .printing import print_json, print_table, progress_line, warn

if TYPE_CHECKING:
    from cuelens.core.analysis.table import ResultTable

_by = click.option("--by", metavar="FIELD", help="Split by this field, such as task, group, reference or tag.")
_run = click.option("--run", "runs", multiple=True, metavar="RUN", help="A run, or `people`, or `all` for all models.")


def _common_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags that all four commands have."""
    forms = click.Choice(["text", "csv", "markdown", "latex"], case_sensitive=False)
    for option in (
        options.as_json,
        click.option(
            "--chart", type=options.PATH, metavar="FILE", help="Also save the table's chart, as .png or .svg."
        ),
        click.option("--brief", is_flag=True, help="Leave out the intervals and counts that go with each figure."),
        click.option("--table", metavar="NAME", help="Only this table. JSON, CSV and charts take the first otherwise."),
        click.option("--format", "form", type=forms, default="text", help="How to print tables (text)."),
        options.where,
    ):
        command = option(command)
    return command


class _ListsAnalyses(click.Command):
    """Adds the registered analyses to a command's help. They are imported only then, as that loads NumPy."""

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from cuelens.core.analysis import ANALYSES

        super().format_help_text(ctx, formatter)
        with formatter.section("VIEW is one of"):
            formatter.write_dl(
                [(analysis.name, f"{analysis.summary} [{', '.join(analysis.table_names)}]") for analysis in ANALYSES]
            )


def _complete_view(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from cuelens.core.analysis import ANALYSES

    return [name for name in ANALYSES.names() if name.startswith(typed)]


@click.command(cls=_ListsAnalyses)
@options.study
@click.argument("view", shell_complete=_complete_view)
@_run
@_by
@options.verdicts
@click.option("--shared", is_flag=True, help="Scoreboard: only the questions that all models answered.")
@click.option("--each-person", is_flag=True, help="Scoreboard: a line for each person too.")
@_common_options
def analyse(study: Path, view: str, **flags: Any) -> None:
    """Print one of the Compare view's analyses.

    The names in brackets are its tables, for --table.
    """
    _show(study, [view], **flags)


@click.command()
@options.study
@click.argument("named", nargs=-1, metavar="[RUN RUN]")
@_run
@_by
@options.verdicts
@_common_options
def compare(study: Path, named: tuple[str, ...], runs: tuple[str, ...], **flags: Any) -> None:
    """Test two runs against each other on the questions that they share.

    It also says how their settings, prompts and frames differ. Without names it takes the best two. The tables are
    `pair`, `groups`, `settings`, `prompts`, `frames`, `frame_changes` and `causes`.
    """
    _show(study, ["pair"], runs=named + runs, first="groups" if flags["by"] else None, **flags)


@click.command()
@options.study
@_run
@_common_options
def audit(study: Path, **flags: Any) -> None:
    """List suspect verdicts with their reasons, and how far each score could move.

    The tables are `findings` and `runs`.
    """
    _show(study, ["audit"], first="findings", **flags)


@click.command()
@options.study
@click.argument("sources", nargs=-1, metavar="[SOURCE SOURCE]")
@_run
@_common_options
def agreement(study: Path, sources: tuple[str, ...], **flags: Any) -> None:
    """Measure agreement among people, and between sources of verdicts.

    A SOURCE is final, reviewer, recorded, judge, rules, blind, or reviewer:NAME, judge:NAME or blind:NAME. The tables
    are `people`, `pairs`, `sources` and `table`; --json prints `people` and `sources`.
    """
    views = ["sources"] if sources or flags["runs"] else ["people", "sources"]
    _show(study, views, sources=sources, **flags)


def _show(
    study: Path,
    views: Sequence[str],
    form: str,
    table: str | None,
    brief: bool,
    chart: Path | None,
    as_json: bool,
    first: str | None = None,
    **request: Any,
) -> None:
    """Runs the analyses and prints their tables, beginning with the one called `first`."""
    from cuelens.core.analysis.data import AnalysisRequest
    from cuelens.core.analysis.registry import ANALYSES, run_analysis
    from cuelens.core.query.track_fields import may_use_fields
    from cuelens.core.study import Study
    from cuelens.core.workers.progress import line_reporter

    if as_json and form != "text":
        raise CueLensError("Give --json or --format, not both.")
    by_view = []
    with Study(study) as opened:
        if may_use_fields([*views, *request.values()]):
            from cuelens.core.measuring.job import measure_signals

            with progress_line() as show:
                measure_signals(opened, line_reporter(show, warn, warn, every_status=False))
        for view in views:
            only = table or (first or ANALYSES[view].table_names[0] if as_json or form == "csv" else None)
            by_view.append(run_analysis(opened, view, AnalysisRequest(**request, only_table=only)))
    for results in by_view:
        results.sort(key=lambda result: result.name != first)
    printed = drawable = [result for results in by_view for result in results]
    if table is not None:
        names = dict.fromkeys(result.name for result in printed)
        if table not in names:
            raise CueLensError(f'There is no table "{table}" here. Use one of: {", ".join(names)}.')
        printed = drawable = [result for result in printed if result.name == table]
    elif as_json or form == "csv":  # these hold one kind of table
        printed = [result for results in by_view for result in results if result.name == results[0].name]
    if chart is not None:
        offscreen.save_chart(drawable, chart)
    for result in printed:
        if not result.lines:
            warn(f"{result.title}: {result.note}")
    printed = [result for result in printed if result.lines]
    if as_json:
        print_json(entry for result in printed for entry in result.entries)
    else:
        _print(printed, form, brief)


def _print(tables: Sequence["ResultTable"], form: str, brief: bool) -> None:
    from cuelens.core.analysis.table_text import FORMATS

    for number, table in enumerate(tables):
        if number:
            click.echo()
        if form == "text":
            print_table(table, brief)
        else:
            write = next(write for name, write in FORMATS.items() if name.casefold() == form)
            click.echo(write(table, brief), nl=False)


COMMANDS = (analyse, compare, audit, agreement)
