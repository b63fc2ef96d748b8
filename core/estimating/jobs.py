"""One estimate of one file, as the worker process is asked for it."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.media.audio import has_sound
from cuelens.core.media.container import has_picture, open_container
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.tracks.estimates import EstimateLabel, as_bystander, seems_first_person
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.tracks.readers.by_ending import estimate_in, write_speech
from cuelens.core.tracks.readers.hdf5_pose import write_pose
from cuelens.core.workers.progress import ProgressReporter

from .carry_over import EstimateSnapshot, keep_old_labels
from .options import NOUNS, POSE, SPEECH, EstimateOptions, check_installed

ENDINGS = {POSE: (".h5", ".hdf5"), SPEECH: (".vtt", ".rttm")}
_USE_LESS = "Try a smaller model."


@dataclass(frozen=True)
class EstimateJob:
    options: EstimateOptions
    media: str
    out: str
    span: TimeWindow | None = None  # in the file's own time, like the next
    first: TimeWindow | None = None
    is_watched: bool = False  # whether what is found so far is written too

    @classmethod
    def restored(cls, kept: dict[str, Any]) -> "EstimateJob":
        values: dict[str, Any] = {name: kept[name] and tuple(kept[name]) for name in ("span", "first")}
        values["choices"] = EstimateOptions(**kept["choices"])
        return cls(**kept | values)


class JobProgress(NamedTuple):
    done: float
    estimator: str
    names: list[str] | None  # of the people or the speakers; None if the file was not written this time


def run_job(job: EstimateJob, runner: ModelRunner, reporter: ProgressReporter) -> Iterator[JobProgress]:
    """Reports about once a second, until `done` is 1."""
    check_installed(job.options.kind)
    process, done = runner.worker(f"{__package__}.worker", _USE_LESS), 0.0
    while done < 1:
        reporter.on_event(
            "status", f"Finding the {NOUNS[job.options.kind]} in {Path(job.media).name}, {int(100 * done)}%"
        )
        reached = JobProgress(**process.call("advance", reporter, job=asdict(job)))
        done = reached.done
        reporter.on_event("share", done)
        yield reached


def check_media(path: Path, kind: str) -> None:
    """Fails before any model is fetched or loaded."""
    if kind == SPEECH and not has_sound(path):
        raise FileError(path, "it has no sound, so no speakers can be found in it.")
    if kind == POSE:
        with open_container(path) as container:
            if not has_picture(container):
                raise FileError(path, "it has no picture, so no people can be found in it.")


def estimate_file(
    media: Path, out: Path | None, options: EstimateOptions, runner: ModelRunner, reporter: ProgressReporter
) -> dict[str, Any]:
    """By default the track goes beside the file and takes its name, so that it attaches itself."""
    check_media(media, options.kind)
    endings = ENDINGS[options.kind]
    if out is None:
        out = media.with_suffix(endings[0])
        if out.exists() and not estimate_in(out):
            raise FileError(out, "this exists already, and is no estimate. Choose another name with --out.")
    if out.suffix.lower() not in endings:
        raise FileError(out, f"an estimate of the {NOUNS[options.kind]} is written as {' or '.join(endings)}.")
    check_place(out)
    options = replace(options.settled(), words=options.words and out.suffix.lower() != ".rttm")
    file = TrackFile(options.kind, out)
    is_beside = absolute(out).with_suffix("") == absolute(media).with_suffix("")
    before = EstimateSnapshot.of(file) if is_beside and estimate_in(out) else None
    *_, reached = run_job(EstimateJob(options, str(absolute(media)), str(absolute(out))), runner, reporter)
    left: list[str] = []
    if before:  # a study may have names and ties for the old file's labels
        now, left = keep_old_labels(before, EstimateSnapshot.of(file))
        if options.kind == POSE:
            write_pose(out, now.people, EstimateLabel(reached.estimator))
        else:
            write_speech(out, now.turns, EstimateLabel(reached.estimator), media.stem)
        names = [*(one.label for one in now.people), *(turn.speaker for turn in now.turns)]
        reached = reached._replace(names=list(dict.fromkeys(names)))
    if left:
        lost = "Any names, ties and corrections that a study has for them no longer apply."
        reporter.warn(f"{out.name}: the new estimate has no clear match for {', '.join(left)}. {lost}")
    is_worn = bool(seems_first_person(CameraView("", media.name, absolute(media))))
    return entry_of(media.stem, options.kind, out, reached, is_worn) | {"not_kept": left}


def entry_of(clip: str, kind: str, out: Path, reached: JobProgress, is_worn: bool) -> dict[str, Any]:
    names = [as_bystander(name) if is_worn and kind == POSE else name for name in reached.names or ()]
    entry = {"clip": clip, "kind": kind, "file": str(out), "estimator": reached.estimator}
    return entry | {"found": names, "first_person": is_worn, "not_kept": []}


def check_place(out: Path) -> None:
    """Fails now, and not after the work."""
    if out.is_dir():
        raise FileError(out, "this is a folder. Give a file's name.")
    if not out.parent.is_dir():
        raise FileError(out.parent, "there is no such folder.")
    if not os.access(out.parent, os.W_OK):
        raise FileError(out, "its folder cannot be written to. Choose another with --out.")
