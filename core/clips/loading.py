"""A clip's views, opened and put on the clip's clock."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cuelens.core.errors import Cancelled, FileError
from cuelens.core.faults import error_message
from cuelens.core.media import audio
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import CameraView, Clip
from cuelens.core.tracks.clip_tracks import load_tracks


class Soundtrack(NamedTuple):
    path: Path
    start: float  # its own clock at clip time 0
    end: float  # in clip time


@dataclass
class ClipMedia:
    """Views are known by their position in the clip. One that was not needed is not here."""

    pictures: dict[int, Footage] = field(default_factory=dict)
    sounds: dict[int, Soundtrack] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def first_footage(self) -> Footage | None:
        """The pictures whose frames and pixels the tracks count in."""
        return self.pictures[min(self.pictures)] if self.pictures else None


def first_view(clip: Clip | None) -> int:
    cameras = cameras_of(clip)
    return next((at for at in cameras if clip and clip.views[at].path), cameras[0] if cameras else 0)


def views_shown(clip: Clip | None, view: int, side_by_side: bool) -> list[int]:
    return [camera for camera in cameras_of(clip) if side_by_side or camera == view]


def open_views(clip: Clip, shown: list[int], recordings: RecordingCache, unwanted: Callable[[Path], bool]) -> ClipMedia:
    """Opens those shown, the first with a picture, whose frames the tracks count in, and one with sound."""
    media = ClipMedia()

    def load(at: int, view: CameraView) -> None:
        if view.path is None:
            what = "video" if at in cameras else "sound file"
            media.problems[at] = f"{view.named.rpartition('/')[2]}: the {what} was not found."
            return
        try:
            recording = recordings.open(view.path, partial(unwanted, view.path))
        except Cancelled:
            raise
        except Exception as error:  # noqa: BLE001 - a bad view costs only its own tile
            media.problems[at] = error_message(error)
            return
        if recording.index is not None:
            media.pictures[at] = Footage(view.path, recording.index, view.offset)
        if recording.has_sound:
            media.sounds[at] = Soundtrack(view.path, recording.origin - view.offset, view.offset + recording.duration)

    cameras = cameras_of(clip)
    for at, view in enumerate(clip.views):
        if at in shown or (at in cameras and not media.pictures):
            load(at, view)
    for at, view in enumerate(clip.views):
        tried = at in media.pictures or at in media.problems
        if not (media.sounds or tried) and (at not in cameras or _has_sound(view)):
            load(at, view)
    return media


def _has_sound(view: CameraView) -> bool:
    """Much quicker than indexing a camera only to find it silent."""
    try:
        return view.path is not None and audio.has_sound(view.path)
    except FileError:
        return False


# JOINED: How long a clip plays.


def clip_end(clip: Clip, recordings: RecordingCache) -> float | None:
    """Returns the clip time after which there is nothing to see or hear, or None if its files cannot tell."""
    ends = []
    for view in clip.views:
        with suppress(FileError):
            if view.path:
                ends.append(view.offset + recordings.open(view.path).duration)
    if len(ends) < len(clip.views):
        return clip.duration  # the view that cannot be read may be the longest
    end = max(ends) if ends else load_tracks(clip, None).end or None
    if end is None:
        return clip.duration
    return max(0.0, min(end, clip.duration or end))
