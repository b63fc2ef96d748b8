"""Puts a clip together from its rows and its edits. It needs only a connection, so `Study` itself can use it."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuelens.core.records import CameraView, Clip, EditAction, TrackFile
from cuelens.core.stored_json import digest, to_json

from . import edit_conflicts, runs, windows
from .cuts import Cut

RealPath = Callable[[str], Path]  # gives the absolute path for a stored one


def load(db: sqlite3.Connection, real_path: RealPath, row: int, *, edited: bool = True) -> Clip:
    """Returns a clip as `clips.load` describes it."""
    clip = as_imported(db, real_path, row)
    (key,) = db.execute("SELECT key FROM clips WHERE id = ?", (row,)).fetchone()
    cut = Cut.of(clip.fields)
    if not edited:
        return cut.applied(clip)
    views = [replace(view, **edited_values(db, EditAction.VIEW, view_name(key, view, cut))) for view in clip.views]
    tracks, detached = [], set()
    for track in clip.tracks:
        changes = edited_values(db, EditAction.TRACK, track_name(key, track, cut))
        if changes.pop("detached", False):
            detached.add((track.kind, track.path))
        else:
            tracks.append(_with_run_names(db, replace(track, **changes)))
    return cut.applied(replace(clip, views=tuple(views), tracks=tuple(tracks), detached=frozenset(detached)))


def _with_run_names(db: sqlite3.Connection, track: TrackFile) -> TrackFile:
    """Gives a track whose signals belong to runs the setting `run_names`: what each of those is called by now."""
    if run_ids := track.settings.get("run_ids"):
        names = dict(db.execute("SELECT uid, name FROM runs"))
        run_names = {then: names[uid] for then, uid in run_ids.items() if uid in names}
    elif follows_former_names(track.kind, track.estimator, track.settings):
        former = runs.former_names(db, since=track.settings.get("added", ""))
        run_names = {digest(then): now for then, now in former.items()}
    else:
        return track
    return replace(track, settings={**track.settings, "run_names": run_names}) if run_names else track


def follows_former_names(kind: str, estimator: str | None, settings: Mapping[str, Any]) -> bool:
    """Returns whether a track may name runs that the study has not noted, as an imported file of signals may."""
    is_of_no_run = estimator or ("added" in settings and "run" not in settings)
    return kind in ("signals", "spans") and not (is_of_no_run or "run_ids" in settings)


def as_imported(db: sqlite3.Connection, real_path: RealPath, row: int) -> Clip:
    """Returns a clip exactly as the tables hold it."""
    name, duration, fields = db.execute("SELECT name, duration, fields FROM clips WHERE id = ?", (row,)).fetchone()
    views = [
        CameraView(view, named, path and real_path(path), offset, bool(verified))
        for view, named, path, offset, verified in db.execute(
            "SELECT name, named, path, offset, verified FROM views WHERE clip = ? ORDER BY position", (row,)
        )
    ]
    tracks = [
        TrackFile(kind, real_path(path), offset, bool(verified), json.loads(settings), estimator or "")
        for kind, path, offset, verified, settings, estimator in db.execute(
            "SELECT kind, path, offset, verified, settings, estimator FROM tracks WHERE clip = ?", (row,)
        )
    ]
    return Clip(row, name, tuple(views), tuple(tracks), duration, json.loads(fields))


def edited_values(db: sqlite3.Connection, action: EditAction, name: str) -> dict[str, Any]:
    return dict(edit_conflicts.named(db, action, name).get(name, {}))


def track_name(clip_key: str, track: TrackFile, cut: Cut) -> str:
    """Edits name a track by its file's name. Its path would change when the study or the media move."""
    return to_json([clip_key, track.kind, cut.original_name(track.path)])


def view_name(clip_key: str, view: CameraView, cut: Cut) -> str:
    return windows.view_edit_name(clip_key, view.name, cut.original_named(view.named))
