"""Writes a part: some questions as a study of their own, for a colleague to review and send back.

Its clips and tracks are cut to the stretches that the questions are about, in a folder beside it. Times in a part are
the clip's own. Frame numbers count in the part's file, where a frame that it lacks has a negative number; they are
stored as the whole study stores them, and `core.study.cuts` converts them.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from cuelens.core.errors import FileError
from cuelens.core.folders import absolute, atomic_write, relative
from cuelens.core.merge import merging, redaction
from cuelens.core.merge.extract import StudyExtract
from cuelens.core.records import EditAction, Turn
from cuelens.core.stored_json import to_json
from cuelens.core.study import Study, clips, cuts, input_checks, outcomes, portable_writing, runs
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.edits import EditRecord
from cuelens.core.study.portable import StudyHeader, TrackRecord
from cuelens.core.text import count_of

from .output import MediaFolder, Progress
from .part_files import ClipFiles, ClipWriter
from .stretches import ClipStretches, RecordingOpener, stretches_for

_UNTIMED_FIELDS = ("transcript", "caption")  # words without times, which cannot be cut


def write_part(
    study: Study, rows: Sequence[int], out: Path, progress: Progress = lambda _: None, *, whole_clips: bool = False
) -> list[str]:
    """Writes the part and its folder. Returns a reminder to send the folder too, and warnings."""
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
            opener = RecordingOpener(progress)
            planned = stretches_for(study, rows, opener, whole_clips)
            extract = StudyExtract(study, rows, {stretches.clip.row: stretches.spans for stretches in planned})
            extract.header.folder = out.parent
            for number, stretches in enumerate(planned, 1):
                clip_progress = _prefixed(progress, f"Clip {number:,} of {len(planned):,}: ")
                files = ClipWriter(stretches, folder.path / str(number), opener, clip_progress).write()
                problems += files.problems
                _point_to_files(study, extract.header, stretches, files)
            progress("Writing the study")
            with part.transaction():
                merging.merge_records(
                    part, extract.header, lambda: (list(chunk.values()) for chunk in extract.chunks()), study.path
                )
                portable_writing.copy_pictures(part, study, _pictures_to_copy(part))
                outcomes.update(part.db, runs.load(part.db), input_checks.copy(part.db, study.db))
    except FileError as error:
        if error.path.name.endswith(f"-{out.name}"):  # its name while it is written
            raise FileError(out, error.cause) from error
        raise
    problems = list(dict.fromkeys(problems))
    return folder.reminder + [f"{count_of(len(problems), 'file')} left out, such as {first}" for first in problems[:1]]


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda words: progress(prefix + words)


def _point_to_files(study: Study, header: StudyHeader, stretches: ClipStretches, files: ClipFiles) -> None:
    """Makes a clip of the header lead to the files that were written for it, and to no others."""
    key = redaction.public_clip_key(clips.key_of(study, stretches.clip.row))
    clip = header.clips[key]
    views = list(clip.views)
    for position, path in files.videos.items():
        named = path.name if path.name in files.video_cuts else views[position].named  # by which it is found again
        views[position] = views[position]._replace(named=named, path=relative(path, header.folder))
    fields = json.loads(clip.fields)
    if stretches.is_shortened:
        fields = {name: value for name, value in fields.items() if name not in _UNTIMED_FIELDS}
    if files.video_cuts or files.track_cuts:
        spans = stretches.spans if stretches.is_shortened else None
        fields[cuts.FIELD] = {"videos": files.video_cuts, "tracks": files.track_cuts, "spans": spans}
    earlier_cut = cuts.Cut.of(stretches.clip.fields)  # if the study is itself a part
    imported = {(track.kind, track.path): track for track in clip.tracks}
    tracks, turns_by_track = [], {}
    for file, path in files.tracks:
        original = earlier_cut.original_name(file.path)
        found_beside = TrackRecord(file.kind, original, file.offset, file.verified, None, to_json(file.settings))
        track = imported.get((file.kind, original), found_beside)._replace(path=relative(path, header.folder))
        turns = turns_by_track[to_json([key, file.kind, original])] = files.turns.get(file.path)
        if turns is not None:
            track = track._replace(settings=to_json(redaction.corrections_within(json.loads(track.settings), turns)))
        tracks.append(track)
    header.clips[key] = clip._replace(fields=to_json(fields), views=views, tracks=tracks)
    header.edits = _track_edits(header.edits, key, turns_by_track)


def _track_edits(log: list[EditRecord], clip_key: str, turns: Mapping[str, list[Turn] | None]) -> list[EditRecord]:
    """Returns the edits without those of this clip's tracks that were not written.

    `turns` has each written track by its edit's name. Of a speech track's corrections, only those of its turns stay.
    """
    remaining = []
    for edit in log:
        if edit.action == EditAction.TRACK and json.loads(edit.name)[0] == clip_key:
            if edit.name not in turns:
                continue
            if (written := turns[edit.name]) is not None and (value := json.loads(edit.value)):
                value["settings"] = redaction.corrections_within(value.get("settings", {}), written)
                edit = edit._replace(value=to_json(value))
        remaining.append(edit)
    return remaining


def _pictures_to_copy(part: Study) -> set[str]:
    """Returns the digests of the pictures of the tries that saw nothing but what the part holds."""
    reader = AnswerReader(part.db)
    tries = [attempt for run in runs.load(part.db) for attempt in reader.tries(run)]
    return {
        name for attempt in tries if min(attempt.frames or (0,)) >= 0 for name in attempt.fields.get("pictures", ())
    }
