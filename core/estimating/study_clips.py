"""Estimates for a study's clips. Each is a new file in the study's own folder, attached as a track."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.inference.runner import ModelRunner
from cuelens.core.media.footage import cameras_of
from cuelens.core.query.language import select
from cuelens.core.records import Clip, TrackFile
from cuelens.core.review import steps
from cuelens.core.study import Study, clips, questions
from cuelens.core.study.clips import FIRST_CLIP_ENTRY
from cuelens.core.study.sql import among
from cuelens.core.study.study import estimates_folder
from cuelens.core.text import count_of, parse_path
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.estimates import (
    names_first_person,
    seems_first_person,
    shows_bystanders,
    view_of,
    without_older_estimates,
)
from cuelens.core.tracks.pose import TimeWindow
from cuelens.core.workers.errors import ModelUnavailable
from cuelens.core.workers.progress import ProgressReporter

from .carry_over import CarriedOver, EstimateSnapshot, carry_over, has_corrections
from .jobs import ENDINGS, EstimateJob, JobProgress, check_media, entry_of, run_job
from .options import NOUNS, POSE, EstimateOptions

_FIRST_PERSON_BENCHMARKS = ("SOMA",)
_CARRIER = "CueLens"  # the author of carried-over corrections, so that no reviewer's Undo takes them back


class ClipToEstimate(NamedTuple):
    clip: int
    first: TimeWindow | None = None  # the seconds of the clip to begin with
    is_worn: bool = False  # whether its benchmark is filmed by cameras that people wear


class StoredEstimate(NamedTuple):
    """A clip's estimate has been written, or written further."""

    clip: int
    file: TrackFile
    is_new: bool
    entry: dict[str, Any] | None  # once it is whole
    not_kept: str = ""  # tells of the reviewer's work that this write could not carry over


def listed_entries(study: Study, query: str) -> list[int]:
    """The rows of a query's questions. With no query, the entries of the clips without questions follow."""
    with study.reading():
        rows: list[int] = select(study.catalog, query).tolist() if study.catalog.size or query else []
        return rows if query else [*rows, *(FIRST_CLIP_ENTRY + row for row in clips.without_questions(study))]


def count_clips(study: Study, rows: Sequence[int]) -> int:
    found = study.db.execute(f"SELECT count(DISTINCT clip) FROM questions WHERE {among('id', rows)}")
    return int(found.fetchone()[0]) + sum(row > FIRST_CLIP_ENTRY for row in rows)


def clips_to_estimate(study: Study, rows: Sequence[int]) -> list[ClipToEstimate]:
    """The clips of these entries of the list. A clip with questions has the interval of the first."""
    with study.reading():
        found: dict[int, ClipToEstimate] = {}
        worn = {name for name, benchmark in study.catalog.benchmarks.items() if benchmark in _FIRST_PERSON_BENCHMARKS}
        for _, stored in sorted(questions.load(study.db, rows).items()):
            if stored.clip is not None and stored.clip not in found:
                question = stored.question
                is_worn = question.dataset in worn or bool(names_first_person(question.dataset))
                found[stored.clip] = ClipToEstimate(stored.clip, question.interval(1e9), is_worn)
        alone = [row % FIRST_CLIP_ENTRY for row in rows if row > FIRST_CLIP_ENTRY or not study.catalog.size]
        return [
            *found.values(),
            *(ClipToEstimate(row) for row in alone if row not in found and clips.exist(study, row)),
        ]


def estimate_clips(
    study: Study,
    runner: ModelRunner,
    options: EstimateOptions,
    targets: Sequence[ClipToEstimate],
    reporter: ProgressReporter,
    *,
    view: int | None = None,
    since: str | None = None,
    is_watched: bool = False,
    how_to_redo: str = "",
) -> Iterator[StoredEstimate | None]:
    """Yields about once a second. One of several clips that cannot be done costs a warning.

    A clip that has such a track already is skipped; or, with `since`, only one that was estimated after that time.
    """
    study.check_writable()
    options, skipped, failed = options.settled(), 0, 0
    for done, target in enumerate(targets):
        reporter.progress(done - skipped - failed, len(targets) - skipped - failed)
        with study.reading():
            clip = clips.load(study, target.clip)
        tracks = load_tracks(clip, None)
        if _is_done(tracks, options.kind, since):
            skipped += 1
            yield None
            continue
        try:
            yield from _estimate(
                study, runner, _fitted(options, tracks), clip, tracks, target, view, is_watched, reporter
            )
        except CueLensError as error:
            failed += 1
            is_ours = isinstance(error, FileError) and error.path in (study.path, estimates_folder(study.path))
            if isinstance(error, ModelUnavailable) or is_ours or len(targets) == 1:
                raise
            cause = error.brief if isinstance(error, FileError) else str(error)
            reporter.warn(cause if cause.startswith(clip.name) else f"{clip.name}: {cause}")
    reporter.progress(*[len(targets) - skipped - failed] * 2)
    if skipped:
        what = "a pose" if options.kind == POSE else "speakers"
        reporter.warn(f"Skipped {count_of(skipped, 'clip')} that had {what} already. {how_to_redo}".strip())
    if failed and failed == len(targets):
        raise CueLensError(f"None of the {failed} clips could be estimated.")


def _is_done(tracks: ClipTracks, kind: str, since: str | None) -> bool:
    whole = tracks.whole_estimate(kind)
    if since is not None:
        return whole is not None and whole.settings.get("made", "") >= since
    return whole is not None or tracks.has_recorded(kind)


def _fitted(options: EstimateOptions, tracks: ClipTracks) -> EstimateOptions:
    """A clip that came with timed words keeps them, and gains only their speakers."""
    spoken = zip(tracks.turns, tracks.turns_from, strict=True)
    has_words = any(turn.text and file.path not in tracks.estimates for turn, file in spoken)
    return replace(options, words=False) if has_words and options.kind != POSE else options


def _estimate(
    study: Study,
    runner: ModelRunner,
    options: EstimateOptions,
    clip: Clip,
    tracks: ClipTracks,
    target: ClipToEstimate,
    wanted: int | None,
    is_watched: bool,
    reporter: ProgressReporter,
) -> Iterator[StoredEstimate | None]:
    position = _view_for(clip, options.kind, wanted)
    view, out = clip.views[position], _new_file(study, clip, options.kind)
    span = None if clip.duration is None else (-view.offset, clip.duration - view.offset)
    first = target.first and (target.first[0] - view.offset, target.first[1] - view.offset)
    settings: dict[str, Any] = {"made": study.now(), "view": position}
    if options.kind == POSE and target.is_worn and seems_first_person(view) is None:
        settings["first_person"] = True
    shown = [
        file for file in tracks.files if file.kind == options.kind and (file.estimator or file.path in tracks.estimates)
    ]
    before = EstimateSnapshot.of(shown[-1]) if shown else None  # what the reviewer's corrections refer to

    def may_write_parts() -> bool:
        """An unfinished estimate must not hide a finished one, nor change under the reviewer's corrections."""
        if not is_watched or tracks.whole_estimate(options.kind):
            return False
        with study.reading():
            now = clips.load(study, clip.row)
        return not (before and has_corrections(_as_edited(before.file, now), now.tracks))

    file: TrackFile | None = None
    not_kept: list[str] = []
    for reached in _advanced(
        EstimateJob(options, str(view.path), str(out), span, first), runner, reporter, may_write_parts
    ):
        if reached.names is None:
            yield None
            continue
        is_new = file is None
        file = file or TrackFile(options.kind, out, view.offset, True, settings, reached.estimator)
        written = EstimateSnapshot.of(file)
        with study.transaction(keeps_questions=True):
            carried = _store(study, clip.row, before, written)
        before, not_kept = written, not_kept + carried.not_kept
        if carried.not_kept:
            reporter.warn(_not_kept_words(clip.name, carried.not_kept))
        entry = entry_of(clip.name, options.kind, out, reached, shows_bystanders(clip, carried.files[0]))
        whole = entry | {"not_kept": not_kept} if reached.done == 1 else None
        yield StoredEstimate(clip.row, file, is_new, whole, _not_kept_words(clip.name, carried.not_kept))


def _advanced(
    job: EstimateJob, runner: ModelRunner, reporter: ProgressReporter, may_write_parts: Callable[[], bool]
) -> Iterator[JobProgress]:
    """Carries out the job. What it has found so far is written for as long as `may_write_parts` allows."""
    if may_write_parts():
        for reached in run_job(replace(job, is_watched=True), runner, reporter):
            yield reached
            if reached.done < 1 and not may_write_parts():
                break
        else:
            return
    yield from run_job(job, runner, reporter)


def _store(study: Study, row: int, before: EstimateSnapshot | None, written: EstimateSnapshot) -> CarriedOver:
    """Attaches an estimate that has been written, or written further, with the reviewer's work on the one before."""
    clip, path = clips.load(study, row), written.file.path
    if all(track.path != path for track in clip.tracks):  # its view may have been slid since the estimate began
        file = replace(written.file, offset=clip.views[written.file.settings["view"]].offset)
        clips.attach(study, row, [file])
    else:
        file = _as_edited(written.file, clip)
    if before is None or (before.file.kind, before.file.path) in clip.detached:
        return CarriedOver([file])
    old = _as_edited(before.file, clip)
    if old.path == path and not has_corrections(old, clip.tracks):
        return CarriedOver([file])
    others = [track for track in without_older_estimates(clip.tracks) if track.path not in (old.path, path)]
    slid_by = old.offset - clip.views[view_of(clip, old) or 0].offset
    carried = carry_over(before._replace(file=old), written._replace(file=file), others, slid_by)
    changes = [clips.track_change(study, row, track) for track in carried.files if track != file]
    steps.commit(study, steps.step_of(changes, _CARRIER))
    return carried


def _as_edited(file: TrackFile, clip: Clip) -> TrackFile:
    return next((track for track in clip.tracks if (track.kind, track.path) == (file.kind, file.path)), file)


def _not_kept_words(clip: str, not_kept: Sequence[str]) -> str:
    if not not_kept:
        return ""
    return f"{clip}: not kept, because the new estimate has no clear match: {'; '.join(not_kept)}."


def _view_for(clip: Clip, kind: str, wanted: int | None) -> int:
    """For people, one that shows them from outside if there is one. For speakers, the first with sound."""
    if wanted is not None and not 0 <= wanted < len(clip.views):
        raise CueLensError(f"{clip.name} has no view {wanted + 1}.")
    views = cameras_of(clip) if kind == POSE else list(range(len(clip.views)))
    views = sorted(views, key=lambda at: kind == POSE and bool(seems_first_person(clip.views[at])))
    errors = []
    for at in views if wanted is None else [wanted]:
        try:
            if (path := clip.views[at].path) is None:
                raise FileError(parse_path(clip.views[at].named).name, "the file was not found. Locate it first.")
            check_media(path, kind)
            return at
        except FileError as error:
            errors.append(error)
    raise errors[0] if errors else CueLensError(f"{clip.name} has no {'video' if kind == POSE else 'sound'}.")


def _new_file(study: Study, clip: Clip, kind: str) -> Path:
    folder = estimates_folder(study.path)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise FileError.from_os(folder, error) from error
    name = re.sub(r"[^\w-]+", "_", clip.name)[:60]
    return folder / f"{name}-{NOUNS[kind]}-{uuid4().hex[:6]}{ENDINGS[kind][0]}"
