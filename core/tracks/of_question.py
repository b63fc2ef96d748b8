"""Chooses the signals and spans that hold for one question. A run's attention, for one, differs between a clip's."""

from collections.abc import Container
from dataclasses import replace
from functools import lru_cache

from cuelens.core.records import Clip

from .clip_tracks import ClipTracks
from .kinds.tables import TableTrack
from .track import Track


def question_of(track: Track) -> str | None:
    """Returns the id of the only question that a track holds for, or None if it is the whole clip's."""
    return track.question if isinstance(track, TableTrack) else None


def clip_for(clip: Clip, questions: Container[str]) -> Clip:
    """Returns a clip without the tracks that hold only for other questions than those of these ids."""
    others = [file for file in clip.tracks if (only := file.settings.get("question")) and only not in questions]
    kept = tuple(file for file in clip.tracks if file not in others)
    return replace(clip, tracks=kept, detached=clip.detached | {(file.kind, file.path) for file in others})


def tracks_of_question(tracks: ClipTracks, question: str | None) -> ClipTracks:
    """Returns a clip's tracks without those of its other questions. The question's own hide the clip's of one title."""
    return _chosen(tracks, question) if any(map(question_of, tracks.loaded)) else tracks


@lru_cache(maxsize=1)  # the timeline asks at every step, and keeps what it has laid out while the result is the same
def _chosen(tracks: ClipTracks, question: str | None) -> ClipTracks:
    own = [track for track in tracks.of_kind(TableTrack) if question and track.question == question]  # type: ignore[type-abstract]

    def without_hidden(track: Track) -> Track:
        if track in own or not isinstance(track, TableTrack):
            return track
        hidden = {title for other in own if other.kind == track.kind for title in other.titles}
        return track.without(hidden) if hidden & track.titles else track

    kept = (track for track in tracks.loaded if question_of(track) in (None, question))
    return replace(tracks, loaded=list(map(without_hidden, kept)))
