"""The clip loader: opens a clip's views and tracks, and puts them on the clip's clock.

`open_clip` does all of it. The window takes its two steps apart, `open_views` and then `open_tracks`, so that the
picture does not wait for the tracks. A file that cannot be read costs only itself, and is named in the problems.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cuelens.core.body.ground import spread_out
from cuelens.core.errors import Cancelled, FileError, never_cancelled
from cuelens.core.faults import error_message
from cuelens.core.media import audio
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.media.lazy_av import av
from cuelens.core.media.recording import RecordingCache
from cuelens.core.records import CameraView, Clip
from cuelens.core.text import parse_path
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.kinds.pose import Poses
from cuelens.core.tracks.pose import Series

from .shifting import load_with_margin, within


class Soundtrack(NamedTuple):
    """The sound of one view."""

    path: Path
    start: float  # the file's own time at clip time 0
    end: float  # in clip time


@dataclass
class ClipMedia:
    """The views that `open_views` opened, each under its position in the clip. One that was not needed is absent."""

    pictures: dict[int, Footage] = field(default_factory=dict)
    sounds: dict[int, Soundtrack] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def first_footage(self) -> Footage | None:
        """The pictures whose frames and pixels the tracks count in."""
        return self.pictures[min(self.pictures)] if self.pictures else None

    @property
    def frame_times(self) -> Series | None:
        """The times of those frames, on their video's own clock."""
        return self.first_footage.index.times if self.first_footage else None

    def sound_for(self, view: int) -> Soundtrack | None:
        """Returns a view's own sound, or else the clip's first."""
        return self.sounds.get(view) or next(iter(self.sounds.values()), None)


@dataclass(frozen=True)
class OpenedClip:
    """What `open_clip` made of a clip."""

    media: ClipMedia = field(default_factory=ClipMedia)
    tracks: ClipTracks = field(default_factory=ClipTracks)
    duration: float = 0.0

    @property
    def problems(self) -> list[str]:
        """A sentence for each file that is missing, unreadable or partly damaged."""
        damaged = [footage for footage in self.media.pictures.values() if footage.index.warning]
        warnings = [f"{footage.path.name}: {footage.index.warning}" for footage in damaged]
        return [*self.media.problems.values(), *self.tracks.problems.values(), *warnings]


def open_clip(
    clip: Clip,
    recordings: RecordingCache,
    cancelled: Callable[[], bool] = never_cancelled,
    views: Collection[int] | None = None,
    *,
    with_margin: bool = False,
) -> OpenedClip:
    """Opens a clip's tracks, and the views at these positions, or all. See `open_tracks` for `with_margin`."""
    positions = range(len(clip.views)) if views is None else views
    media = open_views(clip, positions, recordings, lambda _: cancelled())
    tracks = within(open_tracks(clip, media, with_margin=with_margin), clip.duration)
    return OpenedClip(media, tracks, clip_duration(clip, media, tracks))


def open_views(
    clip: Clip,
    positions: Collection[int],
    recordings: RecordingCache,
    is_unwanted: Callable[[Path], bool] = lambda _: False,
) -> ClipMedia:
    """Opens the views at these positions, the first that has a picture, and one with sound if those have none.

    A video is read through the first time, which takes a while. Raises Cancelled once `is_unwanted` is true of it.
    """
    media, cameras = ClipMedia(), cameras_of(clip)

    def open_view(position: int, view: CameraView) -> None:
        if view.path is None:
            noun = "video" if position in cameras else "sound file"
            media.problems[position] = f"{parse_path(view.named).name}: the {noun} was not found."
            return
        try:
            recording = recordings.open(view.path, partial(is_unwanted, view.path), view.rate)
        except Cancelled:
            raise
        except av.FFmpegError as error:
            media.problems[position] = f"{view.path.name}: it cannot be read ({error.strerror})."
            return
        except Exception as error:  # noqa: BLE001 - a bad view must not cost the others
            media.problems[position] = error_message(error)
            return
        if recording.index is not None:
            media.pictures[position] = Footage(view.path, recording.index, view.offset)
        if recording.has_sound:
            start, end = recording.origin - view.offset, view.offset + recording.duration
            media.sounds[position] = Soundtrack(view.path, start, end)

    for position, view in enumerate(clip.views):
        if position in positions or (position in cameras and not media.pictures):
            open_view(position, view)
    for position, view in enumerate(clip.views):
        was_tried = position in media.pictures or position in media.problems
        if not (media.sounds or was_tried) and (position not in cameras or _has_sound(view)):
            open_view(position, view)
    return media


def open_tracks(clip: Clip, media: ClipMedia, *, with_margin: bool = False) -> ClipTracks:
    """Loads a clip's tracks for showing, with the bodies placed so that none stands inside another.

    `with_margin` also reads what lies just outside a clip that is a window into a longer recording, so that the tracks
    can be slid. The people in the margin count too when people are given their numbers and colours.
    """
    tracks = (load_with_margin if with_margin else load_tracks)(clip, media.frame_times)
    placed = dict(zip(tracks.people, spread_out(tracks.people), strict=True))
    return tracks.with_each(Poses, lambda track: replace(track, people=[placed[person] for person in track.people]))


def clip_duration(clip: Clip | None, media: ClipMedia, tracks: ClipTracks, view: int = 0) -> float:
    """Returns the clip's stated length, or else the end of its opened pictures, of its sound or of its tracks."""
    if clip is not None and clip.duration is not None:
        return clip.duration
    if media.pictures:
        return max(footage.end for footage in media.pictures.values())
    sound = media.sound_for(view)
    return sound.end if sound else tracks.end


def clip_end(clip: Clip, recordings: RecordingCache) -> float | None:
    """Returns the clip time after which there is nothing to see or hear, or None if its files cannot tell."""
    media = open_views(clip, range(len(clip.views)), recordings)
    if media.problems:
        return clip.duration  # the view that cannot be read may be the longest
    ends = [footage.end for footage in media.pictures.values()] + [sound.end for sound in media.sounds.values()]
    end = max(ends) if ends else load_tracks(clip, None).end or None
    if end is None:
        return clip.duration
    return max(0.0, min(end, clip.duration or end))


def first_view(clip: Clip | None) -> int:
    """Returns the position of the view to show first: the first camera whose file was found."""
    cameras = cameras_of(clip)
    with_files = [position for position in cameras if clip and clip.views[position].path]
    return (with_files or cameras or [0])[0]


def views_shown(clip: Clip | None, view: int, side_by_side: bool) -> list[int]:
    """Returns the positions of the cameras on screen: all of them side by side, or else the current one."""
    return [camera for camera in cameras_of(clip) if side_by_side or camera == view]


def _has_sound(view: CameraView) -> bool:
    """This is much quicker than indexing a camera only to find it silent."""
    try:
        return view.path is not None and audio.has_sound(view.path)
    except FileError:
        return False
