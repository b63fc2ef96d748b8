"""Reading a clip's tracks so that they can be moved to other offsets without reading their files again."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import TypeVar

from cuelens.core.body.ground import spread_out
from cuelens.core.records import Clip, TrackFile
from cuelens.core.tracks.clip_tracks import ClipTracks, load_tracks
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.track import track_key

T = TypeVar("T")
_WIDEST_MARGIN = 60.0  # seconds


def load_with_margin(clip: Clip, frame_times: Series | None) -> ClipTracks:
    """A window's tracks with a margin on either side, which is what a drag brings into view."""
    margin = min(clip.duration or 0.0, _WIDEST_MARGIN)
    wider = replace(
        clip,
        views=tuple(replace(view, offset=view.offset + margin) for view in clip.views),
        tracks=tuple(replace(file, offset=file.offset + margin) for file in clip.tracks),
        duration=clip.duration and clip.duration + 2 * margin,
    )
    tracks = load_tracks(wider, frame_times)
    tracks = replace(tracks, people=spread_out(tracks.people))
    return shifted(tracks, [replace(file, offset=round(file.offset - margin, 9)) for file in tracks.files])


def within(tracks: ClipTracks, duration: float | None) -> ClipTracks:
    """Without the turns outside a window, so that only those who speak in it get a lane."""
    if duration is None:
        return tracks
    kept = [turn.end > 0 and turn.start < duration for turn in tracks.turns]
    return replace(tracks, turns=_only(tracks.turns, kept), turns_from=_only(tracks.turns_from, kept))


def silent_files(tracks: ClipTracks) -> list[TrackFile]:
    """The speech files with nothing to show. Told by stem, since a copy in another format is not shown twice."""
    heard = {file.path.stem for file in tracks.turns_from} | {path.stem for path in tracks.estimates}
    silent = {file.path.stem: file for file in tracks.files if file.kind == "speech" and file.path.stem not in heard}
    return [] if "speech" in tracks.problems else list(silent.values())


def shown_files(tracks: ClipTracks) -> list[TrackFile]:
    """Those that have a lane, in the order of the lanes."""
    files = (*tracks.boxes_from, *tracks.turns_from, *silent_files(tracks), *tracks.people_from)
    return list({track_key(file): file for file in files}.values())


def shifted(tracks: ClipTracks, files: Iterable[TrackFile]) -> ClipTracks:
    """The tracks as they stand with the offsets of `files`, of which the later ones count."""
    wanted = {track_key(file): file for file in files}
    if all(wanted.get(track_key(file), file) == file for file in tracks.files):
        return tracks

    def now(file: TrackFile) -> TrackFile:
        return wanted.get(track_key(file), file)

    def by(file: TrackFile) -> float:
        return now(file).offset - file.offset

    return replace(
        tracks,
        people=[
            person.shifted(by(file)) if by(file) else person
            for person, file in zip(tracks.people, tracks.people_from, strict=True)
        ],
        boxes=[
            replace(boxes, times=boxes.times + by(file)) if by(file) else boxes
            for boxes, file in zip(tracks.boxes, tracks.boxes_from, strict=True)
        ],
        turns=[
            replace(turn, start=turn.start + by(file), end=turn.end + by(file)) if by(file) else turn
            for turn, file in zip(tracks.turns, tracks.turns_from, strict=True)
        ],
        files=list(map(now, tracks.files)),
        people_from=list(map(now, tracks.people_from)),
        boxes_from=list(map(now, tracks.boxes_from)),
        turns_from=list(map(now, tracks.turns_from)),
    )


def _only(items: list[T], kept: list[bool]) -> list[T]:
    return list(compress(items, kept))
