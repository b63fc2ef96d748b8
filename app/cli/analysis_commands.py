"""The Compare view on the command line."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import options
from .printing import print_json, print_table, warn

if TYPE_CHECKING:
    from cuelens.core.analysis.table import ResultTable

_by = click.option("--by", metavar="FIELD", help="Split by this field, such as task, group, reference or tag.")
_run = click.option("--run", "runs", multiple=True, metavar="RUN", help="A run, or `people`, or `all` for all models.")


def _output(command: Callable[..., None]) -> Callable[..., None]:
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


@click.command()
@options.study
@click.argument("view")
@_run
@_by
@options.verdicts
@click.option("--shared", is_flag=True, help="Scoreboard: only the questions that all models answered.")
@click.option("--each-person", is_flag=True, help="Scoreboard: a line for each person too.")
@_output
def analyse(study: Path, view: str, **flags: Any) -> None:
    """Print one of the Compare view's analyses.

    \b
    VIEW        Shows                                        Tables
    scoreboard  runs by task, group or any field             scoreboard
    official    official and reviewed scores                 official, labels
    errors      reviewers' error types, and their kappa      types, groups, runs, reviewers
    confusion   for one --run, or the difference of two      matrix, pairs
    position    option-position bias                         picks, accuracy
    hands       left against right hand                      hands, sides
    counting    signed counting error                        counting
    gap         gap to people per task                       gap
    inputs      with against without video or audio          inputs, groups
    blind       questions that k of n blind runs solve       blind
    frames      accuracy against frame count                 frames
    """
    _show(study, [view], **flags)


@click.command()
@options.study
@click.argument("named", nargs=-1, metavar="[RUN RUN]")
@_run
@_by
@options.verdicts
@_output
def compare(study: Path, named: tuple[str, ...], runs: tuple[str, ...], **flags: Any) -> None:
    """Test two runs against each other on the questions that they share.

    Without names it takes the best two. The tables are `pair` and `groups`.
    """
    _show(study, ["pair"], runs=named + runs, first="groups" if flags["by"] else None, **flags)


@click.command()
@options.study
@_run
@_output
def audit(study: Path, **flags: Any) -> None:
    """List suspect verdicts with their reasons, and how far each score could move.

    The tables are `findings` and `runs`.
    """
    _show(study, ["audit"], first="findings", **flags)


@click.command()
@options.study
@click.argument("sources", nargs=-1, metavar="[SOURCE SOURCE]")
@_run
@_output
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
    **choice: Any,
) -> None:
    from cuelens.core.analysis.data import AnalysisRequest
    from cuelens.core.analysis.registry import run_analysis
    from cuelens.core.study import Study

    if as_json and form != "text":
        raise CueLensError("Give --json or --format, not both.")
    with Study(study) as opened:
        each = [
            sorted(run_analysis(opened, view, AnalysisRequest(**choice)), key=lambda own: own.name != first)
            for view in views
        ]
    found = [own for group in each for own in group]
    if table is not None:
        names = dict.fromkeys(own.name for own in found)
        if table not in names:
            raise CueLensError(f'There is no table "{table}" here. Use one of: {", ".join(names)}.')
        found = [own for own in found if own.name == table]
    elif as_json or form == "csv":
        found = [own for group in each for own in group if own.name == group[0].name]
    filled = [own for own in found if own.lines]
    if chart is not None:
        drawable = [own for own in (filled if table else chain(*each)) if own.lines]
        if not drawable:
            raise CueLensError(f"There is nothing to draw. {found[0].note}")
        _save(min(drawable, key=lambda own: (not own.chart, own.is_prose)), chart)
    for own in found:
        if not own.lines:
            warn(f"{own.title}: {own.note}")
    if as_json:
        print_json(entry for own in filled for entry in own.entries)
    else:
        _print(filled, form, brief)


def _print(found: Sequence["ResultTable"], form: str, brief: bool) -> None:
    from cuelens.core.analysis.table_text import FORMATS

    for at, table in enumerate(found):
        click.echo("\n" * bool(at), nl=False)
        if form == "text":
            print_table(table, brief)
        else:
            write = next(write for name, write in FORMATS.items() if name.casefold() == form)
            click.echo(write(table, brief), nl=False)


def _save(table: "ResultTable", path: Path) -> None:
    from cuelens.app.startup import application

    application("offscreen")
    from cuelens.viewers.common import theme
    from cuelens.widgets.compare.pictures import save_picture

    theme.apply("light")
    save_picture(table, path)


COMMANDS = (analyse, compare, audit, agreement)
