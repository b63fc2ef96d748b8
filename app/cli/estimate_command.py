"""The `estimate` command, which makes a track for a video, a sound file or a study's clips."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import OutputRow, print_each, say

if TYPE_CHECKING:
    from cuelens.core.estimating.options import EstimateChoice
    from cuelens.core.estimating.protocol import Estimator


class _EstimateCommand(click.Command):
    """Takes its list of estimators, and a flag for each of their choices, from the registry."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        from cuelens.core.estimating.registry import ESTIMATORS

        flags: dict[str, click.Parameter] = {}
        for estimator in ESTIMATORS:
            for choice in estimator.choices:
                is_switch = isinstance(choice.default, bool)
                flag = click.Option(
                    [choice.flag, _parameter_name(choice)],
                    is_flag=is_switch or None,
                    metavar="TEXT" if isinstance(choice.default, str) else "N",
                    help=f"For {estimator.name}: {choice.help}.",
                )
                flags.setdefault(choice.flag, flag)
        *own, help_flag = super().get_params(ctx)
        return [*own, *flags.values(), help_flag]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from cuelens.core.estimating.registry import ESTIMATORS

        with formatter.section("What can be estimated"):
            formatter.write_dl([(estimator.name, _about(estimator)) for estimator in ESTIMATORS])


def _complete_estimator(_ctx: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from cuelens.core.estimating.registry import ESTIMATORS

    return [name for name in ESTIMATORS.names() if name.startswith(typed)]


@click.command(cls=_EstimateCommand)
@click.argument("what", shell_complete=_complete_estimator)
@click.argument("media", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="The track's file (beside MEDIA).")
@click.option("--model", default="", metavar="ID", help="A model in place of the default: its hub id or its folder.")
@click.option("--weights", default="", metavar="DIR", help="A folder with the other networks, in place of downloads.")
@options.where
@click.option("--view", type=click.IntRange(min=1), metavar="N", help="In a study: which of a clip's cameras.")
@click.option("--again", is_flag=True, help="Also where there is such a track already.")
@options.as_json
def estimate(what: str, media: Path, out: Path | None, as_json: bool, **flags: Any) -> None:
    """Estimate a track with local models, such as the people's 3D pose or who says what.

    MEDIA is a video or a sound file, for which a track is written; or a study, whose clips are given tracks.
    """
    from cuelens.core.estimating.jobs import estimate_file
    from cuelens.core.estimating.options import EstimateOptions
    from cuelens.core.estimating.registry import ESTIMATORS
    from cuelens.core.study.study import is_study
    from cuelens.core.workers.process import WorkerPool

    estimate_options = EstimateOptions(what, flags["model"], flags["weights"], _choices(ESTIMATORS[what], flags))
    with WorkerPool() as workers, model_options.terminal_reporter(every_status=True) as reporter:
        if not (is_study(media) or media.is_dir()):
            if given := next((name for name in ("where", "view") if flags[name]), None):
                raise CueLensError(f"--{given} needs a study, and {media.name} is none.")
            row = estimate_file(media, out, estimate_options, workers, reporter, again=flags["again"])
            print_each([row], as_json, _print_estimate)
            return
        if out:
            raise CueLensError("--out is for one video. A study keeps its tracks in a folder beside it.")
        from cuelens.core.estimating.study_clips import estimate_where
        from cuelens.core.study import Study

        with Study(media) as study:
            view, again = flags["view"], flags["again"]
            rows = estimate_where(study, workers, estimate_options, flags["where"], reporter, view=view, again=again)
            print_each(rows, as_json, _print_estimate)


def _about(estimator: "Estimator") -> str:
    sentences = [estimator.help or estimator.title.capitalize(), f"It writes {' or '.join(estimator.file_endings())}"]
    if estimator.model_choice:
        sentences.append(f"--model: {estimator.model_choice.help}")
    return ". ".join(sentences) + "."


def _parameter_name(choice: "EstimateChoice") -> str:
    return "choice" + choice.flag.replace("-", "_")


def _choices(estimator: "Estimator", flags: dict[str, Any]) -> dict[str, Any]:
    """Returns the values of the estimator's choices that were given. Raises CueLensError for another one's flag."""
    from cuelens.core.estimating.registry import ESTIMATORS

    own, values = {choice.flag: choice for choice in estimator.choices}, {}
    for other in ESTIMATORS:
        for choice in other.choices:
            if (value := flags[_parameter_name(choice)]) in (None, False):
                continue
            if choice.flag not in own:
                raise CueLensError(f"{choice.flag} is for {other.name}, not for {estimator.name}.")
            default = own[choice.flag].default
            values[own[choice.flag].name] = not default if isinstance(default, bool) else value
    return values


def _print_estimate(row: OutputRow) -> None:
    from cuelens.core.estimating.registry import ESTIMATORS

    summary = ESTIMATORS[row["what"]].summary(row["found"], row["first_person"])
    say(f"{row['clip']}: {summary}, estimated by {row['estimator']}: {row['file']}")
