"""`estimate`: people or speakers for a video, a sound file, or a study's clips."""

from pathlib import Path
from typing import Any

import click

from cuelens.core.errors import CueLensError

from . import model_options, options
from .printing import OutputRow, print_each, say, warn

_KINDS = {"pose": "pose", "speakers": "speech"}
_FOR_STUDIES, _FOR_SPEAKERS = ("where", "view", "again"), ("speakers", "language", "no_words")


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
@click.option("--again", is_flag=True, help="In a study: also the clips that have such a track already.")
@options.as_json
def estimate(what: str, media: Path, out: Path | None, as_json: bool, **flags: Any) -> None:
    """Find the people and their 3D pose, or who says what, with local models.

    MEDIA is a video or a sound file, for which a track is written; or a study, whose clips are given tracks.
    """
    from cuelens.core.estimating.jobs import estimate_file
    from cuelens.core.estimating.options import EstimateOptions
    from cuelens.core.inference.runner import ModelRunner
    from cuelens.core.study.study import is_study

    _refuse(flags, _FOR_SPEAKERS * (what == "pose"), "is for speakers, not for a pose")
    own = {name: flags[name] for name in ("model", "weights", "speakers", "language")}
    choices, reporter = (
        EstimateOptions(_KINDS[what], words=not flags["no_words"], **own),
        model_options.terminal_watch(every_status=True),
    )
    with ModelRunner() as runner:
        if not (is_study(media) or media.is_dir()):
            _refuse(flags, _FOR_STUDIES, f"needs a study, and {media.name} is none")
            print_each([estimate_file(media, out, choices, runner, reporter)], as_json, _show)
            return
        _refuse({"out": out}, ("out",), "is for one video. A study keeps its tracks in a folder beside it")
        from cuelens.core.estimating.study_clips import clips_to_estimate, estimate_clips, listed_entries
        from cuelens.core.study import Study

        with Study(media) as study:
            how = {"view": flags["view"] and flags["view"] - 1, "since": study.now() if flags["again"] else None}
            if not (targets := clips_to_estimate(study, listed_entries(study, flags["where"]))):
                warn("There is no clip to estimate.")
            stored = estimate_clips(
                study, runner, choices, targets, reporter, how_to_redo="--again takes those too.", **how
            )
            print_each((item.entry for item in stored if item and item.entry), as_json, _show)


def _refuse(flags: dict[str, Any], names: tuple[str, ...], why: str) -> None:
    if given := next((name for name in names if flags[name]), None):
        raise CueLensError(f"--{given.replace('_', '-')} {why}.")


def _show(entry: OutputRow) -> None:
    from cuelens.core.text import count_of

    people = ("bystander",) if entry["first_person"] else ("person", "people")
    found = count_of(len(entry["found"]), *(people if entry["kind"] == "pose" else ("speaker",)))
    why = " in first-person video" * (entry["first_person"] and entry["kind"] == "pose")
    say(f"{entry['clip']}: {found}{why}, estimated by {entry['estimator']}: {entry['file']}")
