"""Keeps a merge from giving a clip the views, tracks and fields that an undo or a corrected table took off it here."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import replace
from typing import Any

from cuelens.core.stored_json import to_json
from cuelens.core.study import operations, undone_rows
from cuelens.core.study.cuts import Cut
from cuelens.core.study.portable import ClipRecord, StudyHeader, TrackRecord, ViewRecord
from cuelens.core.text import parse_path

from .redaction import public_clip_key

_ViewId = tuple[str, str, float]  # its name, its recording's name and its offset
_TrackId = tuple[str, str]  # its kind and its file's name


class UndoneClips:
    """Knows what was taken off this study's clips. It goes by their public keys, which an export has too."""

    def __init__(self, db: sqlite3.Connection, our_header: StudyHeader) -> None:
        self._db = db
        self._ours = {public_clip_key(key): clip for key, clip in our_header.clips.items()}
        self._deleted: set[str] = set()
        self._fields: dict[str, list[tuple[str, Any]]] = defaultdict(list)
        self._views: dict[str, set[_ViewId]] = defaultdict(set)
        self._tracks: dict[str, set[_TrackId]] = defaultdict(set)
        self._replaced_tracks: dict[str, set[_TrackId]] = defaultdict(set)  # taken off by imports that are in force
        for operation in operations.stacks(db)[0]:
            for key, kind, path in undone_rows.tracks(db, operation) if operation.files else ():
                self._replaced_tracks[public_clip_key(key)].add((kind, parse_path(path).name))

    def read_undo(self, undo: operations.Operation) -> None:
        """Notes what the undoing of an import took away."""
        db = self._db
        self._deleted.update(map(public_clip_key, undone_rows.clip_keys(db, undo)))
        for key, fields in undone_rows.clip_fields(db, undo):
            self._fields[public_clip_key(key)] += json.loads(fields).items()
        for key, view in undone_rows.views(db, undo):
            self._views[public_clip_key(key)].add(_view_id(view, Cut()))
        for key, kind, path in undone_rows.tracks(db, undo):
            self._tracks[public_clip_key(key)].add((kind, parse_path(path).name))

    def was_undone(self, key: str) -> bool:
        """Returns whether one of their clips came with an import that was undone."""
        return public_clip_key(key) in self._deleted

    def filter_header(self, header: StudyHeader) -> tuple[StudyHeader, int]:
        """Returns their header without what was taken off our clips, and how many of its clips had something undone."""
        clips, count = dict(header.clips), 0
        for their_key, theirs in header.clips.items():
            if ours := self._ours.get(key := public_clip_key(their_key)):
                remaining = self._without_undone(key, ours, theirs)
                count += remaining != theirs
                clips[their_key] = remaining._replace(tracks=self._fitting_tracks(key, ours, theirs, remaining.tracks))
        return replace(header, clips=clips), count

    def _without_undone(self, key: str, ours: ClipRecord, theirs: ClipRecord) -> ClipRecord:
        if not (key in self._fields or key in self._views or key in self._tracks):
            return theirs
        our_fields, fields = json.loads(ours.fields), json.loads(theirs.fields)
        kept = {
            name: value
            for name, value in fields.items()
            if name in our_fields or (name, value) not in self._fields[key]
        }
        if kept != fields:
            theirs = theirs._replace(fields=to_json(kept))
        if (_view_ids(theirs) - _view_ids(ours)) & self._views[key]:
            theirs = theirs._replace(views=[])  # views go by their positions, so none of them can be taken
        undone_tracks = self._tracks[key] - {_track_id(track, ours) for track in ours.tracks}
        return theirs._replace(
            tracks=[track for track in theirs.tracks if _track_id(track, theirs) not in undone_tracks]
        )

    def _fitting_tracks(
        self, key: str, ours: ClipRecord, theirs: ClipRecord, tracks: list[TrackRecord]
    ) -> list[TrackRecord]:
        """Leaves out the tracks that a corrected table has replaced, and the estimates of another window than ours."""
        if not tracks:
            return tracks
        our_views = {view[0]: view for view in _view_ids(ours)}
        has_other_end = None not in (ours.duration, theirs.duration) and ours.duration != theirs.duration
        if has_other_end or any(view[0] and our_views.get(view[0], view) != view for view in _view_ids(theirs)):
            tracks = [track for track in tracks if not track.estimator]
        replaced = self._replaced_tracks.get(key, ())
        return [track for track in tracks if track.estimator or _track_id(track, theirs) not in replaced]


def _view_id(view: ViewRecord, cut: Cut) -> _ViewId:
    return view.name, parse_path(cut.original_named(view.named)).name, view.offset


def _view_ids(clip: ClipRecord) -> set[_ViewId]:
    cut = Cut.of(json.loads(clip.fields))
    return {_view_id(view, cut) for view in clip.views}


def _track_id(track: TrackRecord, clip: ClipRecord) -> _TrackId:
    return track.kind, Cut.of(json.loads(clip.fields)).original_name(track.path)
