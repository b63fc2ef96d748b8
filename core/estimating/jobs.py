"""Estimates one track for one media file, by having the worker process advance the job a second at a time."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute
from cuelens.core.media.audio import has_sound
from cuelens.core.media.container import has_picture, open_container
from cuelens.core.records import CameraView, TrackFile
from cuelens.core.tracks.estimates import EstimateLabel, as_bystander, seems_first_person
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.tracks.readers.by_ending import estimate_in, write_speech
from cuelens.core.tracks.readers.hdf5_pose import write_pose
from cuelens.core.workers.process import WorkerPool
from cuelens.core.workers.progress import ProgressReporter

from .carry_over import EstimateSnapshot, keep_old_labels
from .options import NOUNS, POSE, SPEECH, EstimateOptions, check_installed

ENDINGS = {POSE: (".h5", ".hdf5"), SPEECH: (".vtt", ".rttm")}


@dataclass(frozen=True)
class EstimateJob:
    """What the worker is asked to do. It is sent with every request, and `out` tells the worker which job it is."""

    options: EstimateOptions
    media: str
    out: str  # the track's file
    span: TimeWindow | None = None  # the stretch to estimate, in the media file's own time; None for all of it
    first: TimeWindow | None = None  # the stretch to estimate first, such as the question's interval
    is_watched: bool = False  # whether what has been found so far is written too, for the window to show

    @classmethod
    def from_dict(cls, sent: dict[str, Any]) -> "EstimateJob":
        """Restores a job from the JSON of its `asdict`."""
        values: dict[str, Any] = {name: sent[name] and tuple(sent[name]) for name in ("span", "first")}
        values["options"] = EstimateOptions(**sent["options"])
        return cls(**sent | values)


class JobProgress(NamedTuple):
    """How far a job has got after one request."""

    done: float  # from 0 to 1
    estimator: str
    names: list[str] | None  # of the people or the speakers; None if the file was not written this time


def run_job(job: EstimateJob, workers: WorkerPool, reporter: ProgressReporter) -> Iterator[JobProgress]:
    """Runs the job, and yields about once a second until it is done. The caller may do other work in between."""
    check_installed(job.options.kind)
    process = workers.process(f"{__package__}.worker", "Try a smaller model.")
    done = 0.0
    while done < 1:
        reporter.status(f"Finding the {NOUNS[job.options.kind]} in {Path(job.media).name}, {int(100 * done)}%")
        progress = JobProgress(**process.call("advance", reporter, job=asdict(job)))
        done = progress.done
        reporter.on_event("share", done)
        yield progress


def estimate_file(
    media: Path,
    out: Path | None,
    options: EstimateOptions,
    workers: WorkerPool,
    reporter: ProgressReporter,
    *,
    again: bool = False,
) -> dict[str, Any]:
    """Writes the track for a video or sound file, and returns its row for the command to print.

    By default the track goes beside the file and takes its name, so that it attaches itself. Studies may use an earlier
    estimate there, so that is replaced only with `again`. A file that is replaced is kept under another name.
    """
    check_media(media, options.kind)
    out = _output_path(media, out, options.kind, again)
    options = replace(options.resolved(), words=options.words and out.suffix.lower() != ".rttm")
    file = TrackFile(options.kind, out)
    is_beside = absolute(out).with_suffix("") == absolute(media).with_suffix("")
    previous = EstimateSnapshot.of(file) if is_beside and estimate_in(out) else None
    with _keeping_a_copy(out, reporter):
        *_, progress = run_job(EstimateJob(options, str(absolute(media)), str(absolute(out))), workers, reporter)
    unmatched: list[str] = []
    if previous:  # studies may have corrections that name the old file's speakers and people
        relabelled, unmatched = keep_old_labels(previous, EstimateSnapshot.of(file))
        if options.kind == POSE:
            write_pose(out, relabelled.people, EstimateLabel(progress.estimator))
        else:
            write_speech(out, relabelled.turns, EstimateLabel(progress.estimator), media.stem)
        names = [*(person.label for person in relabelled.people), *(turn.speaker for turn in relabelled.turns)]
        progress = progress._replace(names=list(dict.fromkeys(names)))
    if unmatched:
        reporter.warn(
            f"{out.name}: the new estimate has no clear match for {', '.join(unmatched)}. "
            "Any names, ties and corrections that a study has for them no longer apply."
        )
    is_first_person = bool(seems_first_person(CameraView("", media.name, absolute(media))))
    return estimate_row(media.stem, options.kind, out, progress, is_first_person, unmatched)


def estimate_row(
    clip: str, kind: str, out: Path, progress: JobProgress, is_first_person: bool, not_kept: list[str]
) -> dict[str, Any]:
    """Returns a finished estimate as the command prints it."""
    names = progress.names or []
    if is_first_person and kind == POSE:
        names = [as_bystander(name) for name in names]
    return {
        "clip": clip,
        "kind": kind,
        "file": str(out),
        "estimator": progress.estimator,
        "found": names,
        "first_person": is_first_person,
        "not_kept": not_kept,
    }


def check_media(path: Path, kind: str) -> None:
    """Raises FileError if the file lacks the sound or the picture that is needed, before any model is fetched."""
    if kind == SPEECH and not has_sound(path):
        raise FileError(path, "it has no sound, so no speakers can be found in it.")
    if kind == POSE:
        with open_container(path) as container:
            if not has_picture(container):
                raise FileError(path, "it has no picture, so no people can be found in it.")


@contextmanager
def _keeping_a_copy(path: Path, reporter: ProgressReporter) -> Iterator[None]:
    """Keeps a copy of a file beside it, if it exists and the block changes it."""
    if not path.exists():
        yield
        return
    copies = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    copy = next(copy for copy in copies if not copy.exists())
    try:
        shutil.copy2(path, copy)
    except OSError as error:
        raise FileError.from_os(copy, error) from error
    try:
        yield
    finally:
        if path.exists() and filecmp.cmp(path, copy, shallow=False):
            copy.unlink()
        else:
            reporter.warn(f"The earlier {path.name} is kept as {copy.name}.")


def _output_path(media: Path, out: Path | None, kind: str, again: bool) -> Path:
    """Returns where the track goes. If it cannot be written there, it raises FileError now and not after the work."""
    endings = ENDINGS[kind]
    if out is None:
        out = media.with_suffix(endings[0])
        if out.exists() and not estimate_in(out):
            raise FileError(out, "this exists already, and is no estimate. Choose another name with --out.")
        if out.exists() and not again:
            raise FileError(
                out,
                "this is an earlier estimate, which studies may use. To estimate anew for one study, give that study "
                "with --again. To replace it for all of them, add --again here. Or choose another name with --out.",
            )
    if out.suffix.lower() not in endings:
        raise FileError(out, f"an estimate of the {NOUNS[kind]} is written as {' or '.join(endings)}.")
    if out.is_dir():
        raise FileError(out, "this is a folder. Give a file's name.")
    if not out.parent.is_dir():
        raise FileError(out.parent, "there is no such folder.")
    if not os.access(out.parent, os.W_OK):
        raise FileError(out, "its folder cannot be written to. Choose another with --out.")
    return out
