"""The rules for attaching a track file to a clip, and for which tracks move along with a view."""

from dataclasses import replace
from pathlib import Path

from cuelens.core.media.footage import cameras_of
from cuelens.core.records import Clip, TrackFile
from cuelens.core.study import Study, clips, operations
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.estimates import view_of
from cuelens.core.tracks.track import TRACK_KINDS, Track

_FAR_LONGER = 1.5  # times the clip's length


def read_new_track(clip: Clip, kind: str, path: Path, recording: str | None = None) -> Track:
    """Reads the whole of a file that is to be attached, which can be slow. Raises FileError if it cannot be read."""
    file = TrackFile(kind, path, settings={"recording": recording} if recording else {})
    return TRACK_KINDS[kind].load(file, replace(clip, duration=None), None)


def attach_track(study: Study, clip: Clip, tracks: ClipTracks, new_track: Track, view: int = 0) -> None:
    """Attaches a track from `read_new_track` to a clip that has `tracks`, as an edit that can be undone.

    It starts with the clip, unless it is far longer than a window into a recording. Then it is likely to be of the
    whole recording, so it starts with the view at position `view`, and that offset is marked as a guess.

    It joins the other tracks of its kind. It replaces them if none of them can be read, or if it has the name of one.
    """
    file = new_track.file
    if clip.duration is not None and clip.views and new_track.end > _FAR_LONGER * clip.duration:
        file = replace(file, offset=clip.views[view].offset, verified=False)
    are_unreadable = file.kind in tracks.problems and all(track.kind != file.kind for track in tracks.loaded)
    has_namesake = any(other.path.name == file.path.name and other.path != file.path for other in tracks.files)
    # A namesake's row is deleted, which only an operation can take back.
    replacing = operations.OperationDescription(f"Replaced {file.path.name}")
    with operations.undoable(study, replacing) if has_namesake else study.transaction():
        clips.attach(study, clip.row, tracks.files)  # those that were only found beside the video would be lost
        if are_unreadable or has_namesake:
            clips.replace_tracks(study, clip.row, file)
        else:
            clips.change_track(study, clip.row, file)


def tracks_bound_to_view(clip: Clip, tracks: ClipTracks, view: int) -> list[TrackFile]:
    """Returns the stored tracks that move when a view does: its subtitles, its estimates, and boxes on its frames."""
    is_first_camera = cameras_of(clip)[:1] == [view]

    def is_bound(file: TrackFile) -> bool:
        if file.path == clip.views[view].path:
            return True
        if is_first_camera and (track := tracks.track_of(file)) and track.follows_frames:
            return True
        is_estimate = bool(file.estimator) or file.path in tracks.estimates
        return is_estimate and view_of(clip, file) == view

    return list(filter(is_bound, clip.tracks))
