"""Some questions as a study of their own, with the stretches of their clips and tracks that they are about."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write, relative
from cuelens.core.merge import merging, redaction
from cuelens.core.merge.extract import StudyExtract
from cuelens.core.records import EditAction, Turn
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, clips, cuts, runs
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.portable import EditRecord, StudyHeader
from cuelens.core.text import count_of

from .output import MediaFolder, Progress
from .part_files import ClipFiles, ClipWriter
from .stretches import ClipStretches, RecordingOpener, stretches_for

_OF_THE_WHOLE_CLIP = ("transcript", "caption")  # words without times, which cannot be cut


def write_part(
    study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None, *, whole_clips: bool = False
) -> list[str]:
    """Returns what to send with it, and warnings. Merging the part back brings its reviews."""
    out = absolute(out)
    if out.exists():
        raise FileError(out, "this exists already, and may hold reviews. Choose another name, or remove it first.")
    problems = []
    try:
        with (
            MediaFolder(out) as folder,
            atomic_write(out) as partial,
            Study(partial, create=True) as part,
            study.reading(),
        ):
            extract, footages = StudyExtract(study, rows), RecordingOpener(progress)
            extract.head.folder = out.parent
            planned = stretches_for(study, rows, footages, whole_clips)
            for number, stretches in enumerate(planned, 1):
                told = _prefixed(progress, f"Clip {number:,} of {len(planned):,}: ")
                files = ClipWriter(stretches, folder.path / str(number), footages, told).write()
                problems += files.problems
                _place(study, extract.head, stretches, files)
            progress("Writing the study")
            with part.transaction():
                merging.merge_records(
                    part, extract.head, lambda: (list(chunk.values()) for chunk in extract.chunks()), study.path
                )
                merging.copy_pictures(part, study, _pictures(part))
    except FileError as error:
        if error.path.name.endswith(f"-{out.name}"):  # its name while it is written
            raise FileError(out, error.cause) from error
        raise
    problems = list(dict.fromkeys(problems))
    return folder.reminder + [f"{count_of(len(problems), 'file')} left out, such as {first}" for first in problems[:1]]


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda words: progress(prefix + words)


def _place(study: Study, head: StudyHeader, stretches: ClipStretches, files: ClipFiles) -> None:
    """Makes a clip of the head lead to the files that were written for it, and to no others."""
    clip, key = stretches.clip, redaction.public_clip_key(clips.key_of(study, stretches.clip.row))
    name, duration, fields, source, views, known = head.clips[key]
    for position, path in files.videos.items():
        views[position][2] = relative(path, head.folder)
        if path.name in files.video_cuts:
            views[position][1] = path.name  # by which it is found again
    fields, earlier = json.loads(fields), cuts.Cut.of(clip.fields)
    if stretches.is_shortened:
        fields = {name: value for name, value in fields.items() if name not in _OF_THE_WHOLE_CLIP}
    if files.video_cuts or files.track_cuts:
        spans = stretches.spans if stretches.is_shortened else None
        fields[cuts.FIELD] = {"videos": files.video_cuts, "tracks": files.track_cuts, "spans": spans}
    imported = {(kind, original): rest for kind, original, *rest in known}
    tracks, turns = [], {}
    for file, path in files.tracks:
        original = earlier.original_name(file.path)
        found_beside = [file.offset, file.verified, None, to_json(file.settings)]
        offset, verified, estimator, settings = imported.get((file.kind, original), found_beside)
        heard = turns[to_json([key, file.kind, original])] = files.turns.get(file.path)
        if heard is not None:
            settings = to_json(redaction.corrections_within(json.loads(settings), heard))
        tracks.append([file.kind, relative(path, head.folder), offset, verified, estimator, settings])
    head.clips[key] = [name, duration, to_json(fields), source, views, tracks]
    head.edits = _track_edits(head.edits, key, turns)


def _track_edits(log: list[EditRecord], clip_key: str, turns: Mapping[str, list[Turn] | None]) -> list[EditRecord]:
    """Keeps, of one clip's edits of tracks, those whose names are in `turns`, with the corrections of those turns."""
    kept = []
    for edit in log:
        if edit.action == EditAction.TRACK and json.loads(edit.name)[0] == clip_key:
            if edit.name not in turns:
                continue
            if (heard := turns[edit.name]) is not None and (value := json.loads(edit.value)):
                value["settings"] = redaction.corrections_within(value.get("settings", {}), heard)
                edit = edit._replace(value=to_json(value))
        kept.append(edit)
    return kept


def _pictures(part: Study) -> set[str]:
    """Returns the digests of the pictures of the tries that saw nothing but what the part holds."""
    reader = AnswerReader(part.db)
    tries = [attempt for run in runs.load(part.db) for attempt in reader.tries(run)]
    return {
        name for attempt in tries if min(attempt.frames or (0,)) >= 0 for name in attempt.fields.get("pictures", ())
    }
