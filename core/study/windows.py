"""Decides which answers a change of a clip's window, of its recording or of a view's offset or rate makes stale.

An answer that is given in CueLens keeps its view's `ViewWindow` among its fields. It is stale while the clip does not
have those pictures or that sound. Nothing is stored about that, so going back makes it current again. All values are
those of the whole study, as in `cuts`, so they hold in a part too. `input_checks` does the same for tracks.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import inf, isclose
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cuelens.core.records import CameraView, Clip, Edit, EditAction
from cuelens.core.stored_json import digest, to_json
from cuelens.core.text import parse_path

from . import cuts, edit_conflicts
from .cuts import Cut
from .intervals import Interval
from .sql import among

if TYPE_CHECKING:
    from cuelens.core.media.footage import Footage

FIELD = "window"  # of an answer; empty if it was given without pictures and sound, and so rests on no view
OFFSET_ACTIONS = (EditAction.VIEW, EditAction.TRACK)
# A clip's field with its recordings' sizes in bytes. They tell a video that has moved from another of the same name.
SIZES = "recording_sizes"
# A clip's field with its windows before an import first corrected them. Answers that keep no window go by those.
FIRST_WINDOWS = "first_windows"
CUT_VIEW = "clip"  # the name of a listed clip's view that is a file of just that clip, and not the long recording
ASSUMED_FRAME_SECONDS = 1 / 30  # where the video was not at hand


class ViewWindow(NamedTuple):
    """What one view of a clip shows of its video. It is stored with answers, so its fields must keep their names."""

    view: str
    recording: str | None  # a digest of the file's name; None if a question names the video, whose wording covers it
    size: int | None
    offset: float
    duration: float | None  # the clip's
    video_seconds: float | None = None
    frame_seconds: float = ASSUMED_FRAME_SECONDS
    rate: float | None = None  # of a folder of frames, if a reviewer set another than its own
    had_guessed_rate: bool = False  # a model is then given nothing that depends on the rate, unless it gets a video

    def is_shown_by(self, views: Sequence["ViewWindow"], interval: Interval, was_played: bool) -> bool:
        """Returns whether a clip with these views has the same pictures in the interval, to within a frame.

        `was_played` says that a person watched the pictures, or that a model got them as a video.
        """
        ignores_rate = self.had_guessed_rate and not was_played
        return any(
            self._has_stretch_of(new, interval) and (ignores_rate or self._has_rate_of(new))
            for new in self.successors(views)
        )

    def successors(self, views: Sequence["ViewWindow"]) -> list["ViewWindow"]:
        """Returns those of a clip's views that stand for this one and have its recording."""
        same_view = [new for new in views if (new.view, bool(new.recording)) == (self.view, bool(self.recording))]
        return list(filter(self._has_recording_of, same_view or views))

    def _has_recording_of(self, new: "ViewWindow") -> bool:
        if not (self.recording and new.recording):
            return True
        return self.size == new.size if self.size and new.size else self.recording == new.recording

    def _has_rate_of(self, new: "ViewWindow") -> bool:
        return self.rate == new.rate or isclose(self.frame_seconds * (new.rate or 0), 1, rel_tol=1e-5)

    def _has_stretch_of(self, new: "ViewWindow", interval: Interval) -> bool:
        length = self.video_seconds or inf
        if length == inf and not (self.recording or self.duration) and new.duration:
            length = new.duration - new.offset  # a question's own video is taken to be the clip that a table lists
        times = zip(self._stretch(interval, length), new._stretch(interval, length), strict=True)
        return all(before == now or abs(before - now) < self.frame_seconds - 1e-6 for before, now in times)

    def _stretch(self, interval: Interval, length: float) -> tuple[float, float]:
        """Returns the interval in the time of the video, which lasts `length` seconds."""
        start, end = interval
        end = min(inf if end is None else end, self.duration or inf)
        return max(start - self.offset, 0), min(end - self.offset, length)


class ClipWindows(NamedTuple):
    """The windows of a clip's views, in their order. The offsets are the reviewers'."""

    clip: int
    views: list[ViewWindow]
    first: list[ViewWindow]  # see FIRST_WINDOWS; empty if there has been no correction


def load(db: sqlite3.Connection, rows: Sequence[int] | None = None) -> dict[int, ClipWindows]:
    """Returns, by the question's row, the windows of its clip. Questions without a clip are left out."""
    by_clip = _where(db, f"id IN (SELECT clip FROM questions WHERE {among('id', rows)})")
    questions = db.execute(f"SELECT id, clip FROM questions WHERE {among('id', rows)}")
    return {row: by_clip[clip] for row, clip in questions if clip in by_clip}


def of_clips(db: sqlite3.Connection, clips: Iterable[int]) -> dict[int, ClipWindows]:
    """Returns the windows of the clips in these rows, by row."""
    return _where(db, among("id", clips))


def _where(db: sqlite3.Connection, condition: str) -> dict[int, ClipWindows]:
    """Returns, by row, the windows of the clips that meet an SQL condition."""
    edited = edit_conflicts.named(db, EditAction.VIEW)
    by_clip: dict[int, ClipWindows] = {}
    for clip, key, duration, fields_json, name, named, offset in db.execute(
        f"""SELECT id, key, duration, json_extract(fields, '$.listed[1]', '$.{SIZES}', '$.{FIRST_WINDOWS}',
            '$.{cuts.FIELD}'), v.name, named, offset FROM clips LEFT JOIN views v ON clip = id
            WHERE {condition} ORDER BY id, position"""
    ):
        is_listed_by_video, sizes, first, cut_field = json.loads(fields_json)
        if clip not in by_clip:
            by_clip[clip] = ClipWindows(clip, [], [ViewWindow(*old) for old in first or ()])
        if name is None:
            continue
        if cut_field:
            named = Cut.of({cuts.FIELD: cut_field}).original_named(named)
        edit = edited.get(view_edit_name(key, name, named), {}) if edited else {}
        recording = size = None
        if is_listed_by_video is False and name != CUT_VIEW:
            recording, size = digest(parse_path(named).name), (sizes or {}).get(_size_key(name, named))
        by_clip[clip].views.append(
            ViewWindow(name, recording, size, edit.get("offset", offset), duration, rate=edit.get("rate"))
        )
    return by_clip


def to_store(windows: ClipWindows, position: int, clip: Clip, footage: "Footage") -> ViewWindow:
    """Returns the window of an answer that is given on the view at this position, whose video is `footage`."""
    window, index = windows.views[position], footage.index
    if len(index.times) > 1:
        window = window._replace(frame_seconds=round(float(np.median(np.diff(index.times))), 9))
    window = window._replace(had_guessed_rate=index.guessed_rate is not None)
    if window.rate == index.folder_rate:  # taking the edit back will change nothing
        window = window._replace(rate=None)
    if not Cut.of(clip.fields).video(footage.path):
        window = window._replace(video_seconds=float(index.duration))
        if window.recording and not window.size:
            window = window._replace(size=_size_of(footage.path))
    return window


def new_sizes(old: Clip, views: Iterable[CameraView]) -> dict[str, int | None]:
    """Returns the entries of SIZES that change as a table gives a clip these views. None removes an entry."""
    known, old_names = old.fields.get(SIZES, {}), {(view.name, view.named) for view in old.views}
    return {
        _size_key(view.name, view.named): _size_of(view.path) if view.path else None
        for view in views
        if (view.name, view.named) not in old_names or _size_key(view.name, view.named) not in known
    }


def view_edit_name(clip_key: str, view: str, named: str) -> str:
    """Returns the name of the edits of a view, whose video a table has `named`."""
    return to_json([clip_key, view, parse_path(named).name])


def edited_offset(edit: Edit) -> str | None:
    """Returns the name of the view or track that an edit changes or settles, or None for any other edit."""
    action, name = json.loads(edit.name) if edit.action == EditAction.SETTLE else (edit.action, edit.name)
    return str(name) if action in OFFSET_ACTIONS else None


def clips_of(db: sqlite3.Connection, edit_names: Iterable[str]) -> list[int]:
    """Returns the rows of the clips that have these views or tracks."""
    keys = to_json([json.loads(name)[0] for name in edit_names])
    return [row for (row,) in db.execute("SELECT id FROM clips WHERE key IN (SELECT value FROM json_each(?))", (keys,))]


def questions_on(db: sqlite3.Connection, clips: Iterable[int]) -> list[int]:
    """Returns the rows of the questions about these clips."""
    return [row for (row,) in db.execute(f"SELECT id FROM questions WHERE {among('clip', clips)} ORDER BY id")]


def keep_first(db: sqlite3.Connection, before: Mapping[int, ClipWindows]) -> list[int]:
    """Stores FIRST_WINDOWS for the clips that an import has corrected. Returns the questions whose windows changed."""
    after = load(db) if before else {}
    changed = [row for row, old in before.items() if after.get(row) != old]
    for row in changed:
        old, new = before[row], after.get(row)
        is_corrected = new and new.clip == old.clip and new.views != old.views
        if is_corrected and not old.first and any(view.recording for view in old.views):
            patch = to_json({FIRST_WINDOWS: old.views})
            db.execute("UPDATE clips SET fields = json_patch(fields, ?) WHERE id = ?", (patch, old.clip))
    return changed


def _size_key(view: str, named: str) -> str:
    return f"{view}/{parse_path(named).name}"


def _size_of(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_size
    return None
