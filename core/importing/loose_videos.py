"""Videos that no question or table names. Each becomes a clip, which the list shows after the questions."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cuelens.core.folders import absolute
from cuelens.core.records import CameraView
from cuelens.core.study import Study, clips
from cuelens.core.tracks.discovery import track_names, tracks_beside

from .clip_linker import ClipLinker
from .report import FileReport


def store(study: Study, locator: ClipLinker, videos: Sequence[Path]) -> list[FileReport]:
    """Call it once the tables are stored and their videos are linked."""
    in_clips = clips.video_paths(study)
    has_questions = clips.has_imported_questions(study)
    names_in = cache(track_names)
    reports = []
    for video in videos:
        path = absolute(video)
        is_new = video not in in_clips and path not in in_clips
        if is_new and has_questions:
            # Not by `clip_for`, which would take it for a listed clip of the same name.
            clip = locator.add_alone(study.stored_path(path), video.stem)
            clips.set_views(study, clip, [CameraView("", video.name, path)])
            clips.attach(study, clip, tracks_beside(path, names_in(path.parent).get(path.stem, ()), 0.0))
        elif is_new:
            locator.clip_for((video.name,), video.parent, study.stored_path(video.parent))
        in_clips.add(path)
        if is_new or not has_questions:
            reports.append(FileReport(video, "video"))
    return reports
