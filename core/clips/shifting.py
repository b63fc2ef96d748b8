"""Moves a clip's loaded tracks to other offsets without reading their files again, as a drag on the timeline needs."""

from collections.abc import Iterable
from dataclasses import replace

from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.kinds.speech import Speech
from cuelens.core.tracks.kinds.voice import Voice
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.track import Track, track_key

_WIDEST_MARGIN = 60.0  # seconds


def load_with_margin(clip: Clip, frame_times: Series | None) -> ClipTracks:
    """Loads a clip's tracks with extra time on both sides, so that a dragged track has more to show.

    This is for a clip that is cut from a longer recording, whose tracks are otherwise read only within the clip.
    """
    margin = min(clip.duration or 0.0, _WIDEST_MARGIN)
    wider = replace(
        clip,
        views=tuple(replace(view, offset=view.offset + margin) for view in clip.views),
        tracks=tuple(replace(file, offset=file.offset + margin) for file in clip.tracks),
        duration=clip.duration and clip.duration + 2 * margin,
    )
    tracks = load_tracks(wider, frame_times)
    return shifted(tracks, [replace(file, offset=round(file.offset - margin, 9)) for file in tracks.files])


def shifted(tracks: ClipTracks, files: Iterable[TrackFile]) -> ClipTracks:
    """Returns the tracks at the offsets of `files`. If a file is there twice, the later one counts."""
    new_files = {track_key(file): file for file in files}

    def updated(file: TrackFile) -> TrackFile:
        return new_files.get(track_key(file), file)

    def moved(track: Track) -> Track:
        file = updated(track.file)
        seconds = file.offset - track.file.offset
        return replace(track.shifted(seconds) if seconds else track, file=file)

    if all(updated(file) == file for file in tracks.files):
        return tracks
    return replace(tracks, files=list(map(updated, tracks.files)), loaded=list(map(moved, tracks.loaded)))


def within(tracks: ClipTracks, duration: float | None) -> ClipTracks:
    """Returns the tracks without the turns outside a clip of this length, so that only its speakers get a lane."""
    if duration is None:
        return tracks
    tracks = tracks.with_each(Speech, lambda speech: speech.within(duration))
    return tracks.with_each(Voice, lambda voice: voice.within(duration))
