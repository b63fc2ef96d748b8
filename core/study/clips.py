"""Reads and writes clips, with their camera views and track files.

The tables hold what was imported or estimated. What a reviewer changes, such as an offset, is an edit that `load` lays
over them, so a later import leaves it alone.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cuelens.core.records import CameraView, Change, Clip, EditAction, EditTarget, Status, TrackFile
from cuelens.core.stored_json import to_json

from . import clip_rows, edit_conflicts
from .clip_keys import FORMER_DIGESTS, clip_digest_in, digests_of
from .cuts import Cut
from .sql import among
from .study import Study

# The window's list numbers its entries. A question goes by its row, and a clip without questions by this plus its row.
FIRST_CLIP_ENTRY = 1 << 30


def load(study: Study, row: int, *, edited: bool = True) -> Clip:
    """Returns a clip, with what reviewers have changed about its views and tracks unless `edited` is false.

    In an exported part, its offsets and settings are converted to fit the cut files.
    """
    return clip_rows.load(study.db, study.real_path, row, edited=edited)


def as_imported(study: Study, row: int) -> Clip:
    """Returns a clip exactly as the tables hold it."""
    return clip_rows.as_imported(study.db, study.real_path, row)


def names(study: Study) -> dict[int, str]:
    """Returns every clip's name, by its row."""
    return dict(study.db.execute("SELECT id, name FROM clips ORDER BY id"))


def rows_by_key(study: Study) -> dict[str, int]:
    """Returns the row of every clip, by its key."""
    return dict(study.db.execute("SELECT key, id FROM clips"))


def key_at(db: sqlite3.Connection, row: int | None) -> str | None:
    """Returns the key of the clip in this row, or None if there is no such clip."""
    clip = db.execute("SELECT key FROM clips WHERE id = ?", (row,)).fetchone()
    return clip[0] if clip else None


def row_of(db: sqlite3.Connection, key: str | None) -> int | None:
    """Returns the row of the clip with this key, or None if there is no such clip."""
    clip = db.execute("SELECT id FROM clips WHERE key = ?", (key,)).fetchone()
    return clip[0] if clip else None


def key_of(study: Study, clip: int) -> str:
    """Returns the key of a clip that exists. Unlike its row, that is the same in every copy of the study."""
    key = key_at(study.db, clip)
    assert key is not None
    return key


def digests(db: sqlite3.Connection, rows: Iterable[int] | None = None) -> dict[int, list[str]]:
    """Returns, by row, the digests under which these clips, or all, have reviewers' spans."""
    found = db.execute(
        f"SELECT id, key, json_extract(fields, '$.{FORMER_DIGESTS}') FROM clips WHERE {among('id', rows)}"
    )
    return {row: digests_of(key, former) for row, key, former in found}


def rows_by_digest(db: sqlite3.Connection) -> dict[str, int]:
    """Returns the row of a clip for each of the `digests`."""
    return {digest: row for row, own in digests(db).items() for digest in own}


def inherit_spans(study: Study, old: int, new: int) -> None:
    """Gives a clip the reviewers' spans of one that it replaces, which has the same video under another path."""
    by_row = digests(study.db, [old, new])
    if not set(by_row[old]) <= set(by_row[new]):
        describe(study, new, {FORMER_DIGESTS: sorted({*by_row[old], *by_row[new][1:]})})


def name_at(db: sqlite3.Connection, row: int) -> str:
    """Returns the name of a clip that exists."""
    return str(db.execute("SELECT name FROM clips WHERE id = ?", (row,)).fetchone()[0])


def listed(study: Study) -> list[tuple[int, str, dict[str, Any]]]:
    """Returns the row, name and fields of each clip that a clips table lists."""
    rows = study.db.execute("SELECT id, name, fields FROM clips WHERE source NOT NULL")
    return [(row, name, json.loads(fields)) for row, name, fields in rows]


def named_videos(study: Study) -> dict[int | None, tuple[str, ...]]:
    """Returns, by clip, its videos as a question file names them. None, for a question without a clip, has none."""
    videos: dict[int | None, tuple[str, ...]] = {None: ()}
    for clip, video, listed_name, is_listed_by_video in study.db.execute(
        """SELECT id, named, json_extract(fields, '$.listed[0]'), json_extract(fields, '$.listed[1]')
           FROM clips LEFT JOIN views ON clip = id ORDER BY id, position"""
    ):
        if listed_name and not is_listed_by_video:
            videos[clip] = (listed_name,)
        else:
            videos[clip] = (*videos.get(clip, ()), *filter(None, [video]))
    return videos


def track_paths(study: Study) -> list[str]:
    """Returns the stored path of every track file."""
    return [path for (path,) in study.db.execute("SELECT DISTINCT path FROM tracks")]


def exist(study: Study, row: int | None = None) -> bool:
    """Returns whether the study has any clip, or the one with this row."""
    condition = "1" if row is None else f"id = {row:d}"
    return study.db.execute(f"SELECT 1 FROM clips WHERE {condition}").fetchone() is not None


def without_questions(study: Study) -> dict[int, str]:
    """Returns the names, by row, of the clips that no question is about.

    A lone video is left out once it is a view of another clip that has a question.
    """
    rows = study.db.execute(
        """WITH asked AS (SELECT DISTINCT clip FROM questions WHERE clip NOT NULL AND status != ?)
           SELECT id, name FROM clips c WHERE id NOT IN asked AND NOT (source IS NULL AND EXISTS (
               SELECT 1 FROM views WHERE clip = c.id
               AND path IN (SELECT path FROM views JOIN clips ON id = clip WHERE id IN asked AND duration IS NULL)
           )) ORDER BY id""",
        (Status.WITHDRAWN,),
    )
    return dict(rows)


def questions_with_files(study: Study) -> list[int]:
    """Returns the rows of the questions whose clip has a track, or a video or sound file that has been found."""
    rows = study.db.execute(
        """SELECT id FROM questions WHERE status != ?
           AND clip IN (SELECT clip FROM views WHERE path NOT NULL UNION SELECT clip FROM tracks) ORDER BY id""",
        (Status.WITHDRAWN,),
    )
    return [row for (row,) in rows]


def has_imported_questions(study: Study) -> bool:
    """Returns whether any question came from a file, and was not written by a reviewer."""
    return study.db.execute("SELECT 1 FROM questions WHERE source NOT NULL").fetchone() is not None


def video_paths(study: Study) -> set[Path]:
    """Returns the path of every video that has been found."""
    return {study.real_path(path) for (path,) in study.db.execute("SELECT path FROM views WHERE path NOT NULL")}


def add(study: Study, key: str, name: str, views: Sequence[CameraView]) -> int:
    """Adds a clip with its views, and returns its row."""
    row = study.db.execute("INSERT INTO clips (key, name) VALUES (?, ?)", (key, name)).lastrowid
    assert row is not None
    set_views(study, row, views)
    return row


def discard(study: Study, rows: Iterable[int]) -> None:
    """Deletes those of these clips that nothing uses: no question, track or span, and no file that lists them."""
    unused = study.db.execute(
        f"""SELECT id FROM clips c WHERE {among("id", rows)} AND source IS NULL
            AND NOT EXISTS (SELECT 1 FROM questions WHERE clip = c.id)
            AND NOT EXISTS (SELECT 1 FROM tracks WHERE clip = c.id)"""
    ).fetchall()
    if unused and (with_spans := set(map(clip_digest_in, edit_conflicts.named(study.db, EditAction.SPAN)))):
        by_row = digests(study.db)
        own = {row: by_row.pop(row) for (row,) in unused}
        with_spans.difference_update(*by_row.values())  # a clip that stays has inherited these
        unused = [(row,) for row in own if with_spans.isdisjoint(own[row])]
    study.db.executemany("DELETE FROM views WHERE clip = ?", unused)
    study.db.executemany("DELETE FROM clips WHERE id = ?", unused)


def set_views(study: Study, clip: int, views: Sequence[CameraView], duration: float | None = None) -> None:
    """Replaces a clip's views. A `duration` makes the clip a window into their recordings."""
    study.db.execute("DELETE FROM views WHERE clip = ?", (clip,))
    study.db.executemany(
        "INSERT INTO views (clip, position, name, named, path, offset, verified) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (clip, at, view.name, view.named, view.path and study.stored_path(view.path), view.offset, view.verified)
            for at, view in enumerate(views)
        ],
    )
    study.db.execute("UPDATE clips SET duration = ? WHERE id = ?", (duration, clip))


def set_video(study: Study, clip: int, position: int, path: Path) -> float:
    """Links one of a clip's views to its video file, and returns the view's offset."""
    values = (study.stored_path(path), clip, position)
    rows = study.db.execute("UPDATE views SET path = ? WHERE clip = ? AND position = ? RETURNING offset", values)
    return float(rows.fetchall()[0][0])


def set_source(study: Study, clip: int, source: int) -> None:
    """Records which imported file lists a clip."""
    study.db.execute("UPDATE clips SET source = ? WHERE id = ?", (source, clip))


def describe(study: Study, clip: int, fields: Mapping[str, Any]) -> None:
    """Adds to a clip's fields, or changes them. A value of None removes a field."""
    study.db.execute("UPDATE clips SET fields = json_patch(fields, ?) WHERE id = ?", (to_json(fields), clip))


def attach(study: Study, clip: int, tracks: Iterable[TrackFile], *, stated: bool = False) -> None:
    """Adds track files. One with the name of an attached file that is gone takes its place and keeps its offset.

    A file that is attached already is left as it is, unless a source has `stated` its offset and settings.
    """
    for track in tracks:
        path = study.stored_path(track.path)
        for (old,) in study.db.execute("SELECT path FROM tracks WHERE clip = ?", (clip,)).fetchall():
            if old != path and Path(old).name == track.path.name and not study.real_path(old).exists():
                study.db.execute("UPDATE OR REPLACE tracks SET path = ? WHERE clip = ? AND path = ?", (path, clip, old))
        study.db.execute(
            f"""INSERT OR {"REPLACE" if stated else "IGNORE"} INTO tracks
                (clip, kind, path, offset, verified, estimator, settings) VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (clip, track.kind, path, track.offset, track.verified, track.estimator or None, to_json(track.settings)),
        )


def change_track(study: Study, clip: int, track: TrackFile, *, detached: bool = False) -> None:
    """Keeps a reviewer's offset and settings for a track, attaching it if need be. Later imports leave them alone."""
    with study.transaction():
        was_attached = any(_is_same(other, track) for other in as_imported(study, clip).tracks)
        attach(study, clip, [track])
        study.note(track_change(study, clip, track, detached=detached), None if was_attached else {"detached": True})


def track_change(study: Study, clip: int, track: TrackFile, *, detached: bool = False) -> Change:
    """Returns the change that gives an attached track this offset and these settings."""
    imported = as_imported(study, clip)
    attached = next((other for other in imported.tracks if _is_same(other, track)), track)
    cut = Cut.of(imported.fields)
    name = clip_rows.track_name(key_of(study, clip), track, cut)
    track = cut.stored_track(
        track, clip_rows.edited_values(study.db, EditAction.TRACK, name).get("settings", attached.settings)
    )
    settings = {key: value for key, value in track.settings.items() if key != "run_names"}  # `load` works that out
    value = {"offset": track.offset, "verified": track.verified, "settings": settings, "detached": detached}
    return Change(EditAction.TRACK, EditTarget(), name, value)


def view_change(study: Study, clip: int, view: CameraView) -> Change:
    """Returns the change that gives a view this offset and this rate."""
    cut = Cut.of(as_imported(study, clip).fields)
    value = {"offset": cut.stored_view(view).offset, "verified": view.verified}
    if view.rate:
        value["rate"] = view.rate
    return Change(EditAction.VIEW, EditTarget(), clip_rows.view_name(key_of(study, clip), view, cut), value)


def replace_tracks(study: Study, clip: int, track: TrackFile, *, only_namesake: bool) -> None:
    """Makes a file the clip's only track of its kind, or with `only_namesake` its only one of that name."""
    with study.transaction():
        for other in load(study, clip).tracks:
            if other.kind == track.kind and other.path.name == track.path.name:  # edits could not tell them apart
                path = study.stored_path(other.path)
                study.db.execute("DELETE FROM tracks WHERE clip = ? AND path = ?", (clip, path))
            elif other.kind == track.kind and not only_namesake:
                change_track(study, clip, other, detached=True)
        change_track(study, clip, track)


def _is_same(one: TrackFile, other: TrackFile) -> bool:
    return (one.kind, one.path) == (other.kind, other.path)
