"""The `estimate` command, which finds the people or the speakers in a video, a sound file or a study's clips."""

from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import OutputRow, print_each, say, warn

_KINDS = {"pose": "pose", "speakers": "speech"}
_FLAGS_FOR_STUDIES = ("where", "view")
_FLAGS_FOR_SPEAKERS = ("speakers", "language", "no_words")


@click.command()
@click.argument("what", type=click.Choice(list(_KINDS)))
@click.argument("media", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help="The track: .h5, or .vtt or .rttm (beside MEDIA).")
@click.option("--model", default="", metavar="ID", help="The person detector, or Whisper: its hub id or its folder.")
@click.option("--weights", default="", metavar="DIR", help="A folder with the other networks, in place of downloads.")
@click.option("--speakers", type=click.IntRange(1, 32), metavar="N", help="How many speak (it is found).")
@click.option("--language", default="", metavar="CODE", help="Such as en or zh (it is found).")
@click.option("--no-words", is_flag=True, help="Only who speaks when. An RTTM file never has words.")
@options.where
@click.option("--view", type=click.IntRange(min=1), metavar="N", help="In a study: which of a clip's cameras.")
@click.option("--again", is_flag=True, help="Also where there is such a track already.")
@options.as_json
def estimate(what: str, media: Path, out: Path | None, as_json: bool, **flags: Any) -> None:
    """Find the people and their 3D pose, or who says what, with local models.

    MEDIA is a video or a sound file, for which a track is written; or a study, whose clips are given tracks.
    """
    from cuelens.core.estimating.jobs import estimate_file
    from cuelens.core.estimating.options import EstimateOptions
    from cuelens.core.study.study import is_study
    from cuelens.core.workers.process import WorkerPool

    if what == "pose":
        _refuse_flags(flags, _FLAGS_FOR_SPEAKERS, "is for speakers, not for a pose")
    estimate_options = EstimateOptions(
        _KINDS[what], flags["model"], flags["weights"], flags["speakers"], flags["language"], not flags["no_words"]
    )
    with WorkerPool() as workers, model_options.terminal_reporter(every_status=True) as reporter:
        if not (is_study(media) or media.is_dir()):
            _refuse_flags(flags, _FLAGS_FOR_STUDIES, f"needs a study, and {media.name} is none")
            row = estimate_file(media, out, estimate_options, workers, reporter, again=flags["again"])
            print_each([row], as_json, _print_estimate)
            return
        if out:
            raise CueLensError("--out is for one video. A study keeps its tracks in a folder beside it.")
        from cuelens.core.estimating.study_clips import clips_to_estimate, estimate_clips, listed_entries
        from cuelens.core.study import Study

        with Study(media) as study:
            if not (targets := clips_to_estimate(study, listed_entries(study, flags["where"]))):
                warn("There is no clip to estimate.")
            steps = estimate_clips(
                study,
                workers,
                estimate_options,
                targets,
                reporter,
                view=flags["view"] and flags["view"] - 1,
                since=study.now() if flags["again"] else None,
                how_to_redo="--again takes those too.",
            )
            print_each((stored.entry for stored in steps if stored and stored.entry), as_json, _print_estimate)


def _refuse_flags(flags: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    """Raises CueLensError if one of these flags was given."""
    if given := next((name for name in names if flags[name]), None):
        raise CueLensError(f"--{given.replace('_', '-')} {reason}.")


def _print_estimate(row: OutputRow) -> None:
    from cuelens.core.text import count_of

    count = len(row["found"])
    if row["kind"] != "pose":
        summary = count_of(count, "speaker")
    elif row["first_person"]:
        summary = f"{count_of(count, 'bystander')} in first-person video"
    else:
        summary = count_of(count, "person", "people")
    say(f"{row['clip']}: {summary}, estimated by {row['estimator']}: {row['file']}")
