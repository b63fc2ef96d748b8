"""Works out, for many clips at once, a fingerprint of everything that their measures rest on.

A measurement is stored with its clip's fingerprint, and counts only while the clip still has that fingerprint. So
nothing has to remember to delete it, and undoing a change brings it back. A file is known by its size and the time at
which it was written, and not by its path, so that moving a study or its videos costs no measurement.
"""

import json
import os
import sqlite3
import stat
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from cuelens.core.media.frame_folders import stated_rate
from cuelens.core.records import EditAction
from cuelens.core.tracks.discovery import NamesByStem, track_names
from cuelens.core.tracks.kinds.speech import possible_corpora
from cuelens.core.tracks.readers.timed.files import SPAN_ENDINGS
from cuelens.core.tracks.readers.timed.recognition import SIGNALS, SPANS

from . import edit_conflicts
from .clip_keys import clip_digest_in, key_digest
from .sql import among

_READ_PERMISSIONS = 0o444

Interval = tuple[float | None, float | None]  # a question's start and end

# Its size, or the rate of a folder of frames; its time of writing; and who may read it. None if it is not there.
_FileState = tuple[float, int, int] | None


class ClipFingerprint(NamedTuple):
    """Three digests of one clip. Each changes whenever what it covers does."""

    media: str  # covers its window, its video and sound files, and their offsets
    tracks: str  # covers those, and also its track files, with their offsets, settings and reviewers' corrections
    # Covers all that, and its questions' intervals, reviewers' spans, and which offsets are guesses. It is empty if
    # the clip has no signals and no spans.
    intervals: str


class ClipInputs(NamedTuple):
    """What the study says about one clip's files. Paths are as it stores them."""

    key: str
    media: str  # a text that stands for its window and its views' offsets
    videos: tuple[str, ...]
    tracks: str  # a text that stands for its tracks' offsets, settings and corrections
    track_paths: tuple[str, ...]
    intervals: tuple[Interval, ...]  # of its questions
    checks: str  # a text that stands for which offsets are guesses, and for reviewers' spans
    has_signals: bool  # or spans, whether in tracks that the study lists or drawn by reviewers


def inputs_version(db: sqlite3.Connection) -> object:
    """Returns a value that changes whenever `read_inputs` would return something else. It is much quicker to read."""
    return db.execute(
        """SELECT (SELECT value FROM meta WHERE key = 'questions'),
           (SELECT group_concat(json_array(clip, kind, path, offset, verified, estimator, settings)) FROM tracks),
           (SELECT group_concat(uid) FROM edits WHERE dataset IS NULL AND question IS NULL
            AND action IN ('view', 'track', 'span', 'tier', 'settle') AND uid NOT IN (SELECT old FROM supersedes))"""
    ).fetchone()


def read_inputs(db: sqlite3.Connection, rows: Iterable[int] | None = None) -> dict[int, ClipInputs]:
    """Returns the inputs of these clips, or of all, by row. It touches no file but the study."""
    rows = None if rows is None else list(rows)
    views, tracks = defaultdict[int, list[Any]](list), defaultdict[int, list[Any]](list)
    of_clips = among("clip", rows)
    for clip, *view in db.execute(f"SELECT clip, path, name, offset FROM views WHERE {of_clips} ORDER BY 1, position"):
        views[clip].append(view)
    guesses = defaultdict[int, list[Any]](list)
    for clip, verified, *track in db.execute(
        f"""SELECT clip, verified, path, kind, offset, estimator, settings FROM tracks WHERE {of_clips}
            ORDER BY 1, kind, path"""
    ):
        tracks[clip].append(track)
        guesses[clip] += [] if verified else [track[0].rpartition("/")[2]]
    intervals, drawn = _intervals(db, of_clips), _spans_by_clip(db)
    confirmations = _edits_by_clip(db, EditAction.TRACK, with_verified=True)
    view_edits, track_edits = _edits_by_clip(db, EditAction.VIEW), _edits_by_clip(db, EditAction.TRACK)
    clips = db.execute(
        f"SELECT id, key, name, duration, json_extract(fields, '$.cut') FROM clips WHERE {among('id', rows)}"
    )
    return {
        row: ClipInputs(
            key,
            repr((duration, cut, [view[1:] for view in views[row]], view_edits.get(key))),
            tuple(view[0] or "" for view in views[row]),
            # The clip's name chooses its recording in a file of several. Paths, which moving changes, set no order.
            repr((name, sorted(repr(track[1:]) for track in tracks[row]), track_edits.get(key))),
            tuple(track[0] for track in tracks[row]),
            intervals.get(row, ()),
            repr((sorted(guesses[row]), confirmations.get(key), spans)),
            bool(spans) or any(track[1] in (SIGNALS, SPANS) for track in tracks[row]),
        )
        for row, key, name, duration, cut in clips
        for spans in [drawn.get(key_digest(key)) if drawn else None]
    }


def _intervals(db: sqlite3.Connection, of_clips: str) -> dict[int, tuple[Interval, ...]]:
    by_clip = defaultdict(list)
    for clip, start, end in db.execute(
        f"""SELECT DISTINCT clip, start, "end" FROM questions q
            JOIN revisions r ON r.question = q.id AND r.number = q.revision WHERE {of_clips} ORDER BY 1, 2, 3"""
    ):
        by_clip[clip].append((start, end))
    return {clip: tuple(intervals) for clip, intervals in by_clip.items()}


def _spans_by_clip(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Returns, by a clip's `key_digest`, a text for each span that reviewers have drawn on it."""
    by_clip, tiers = defaultdict(list), edit_conflicts.named(db, EditAction.TIER)
    for name, value in sorted(edit_conflicts.named(db, EditAction.SPAN).items()):
        by_clip[clip_digest_in(name)].append(json.dumps([value, tiers.get(value["tier"])], sort_keys=True))
    return by_clip


def _edits_by_clip(db: sqlite3.Connection, action: EditAction, with_verified: bool = False) -> dict[str, list[str]]:
    """Returns, by a clip's key, a text for each of the edits in force of its views or of its tracks."""
    by_clip = defaultdict(list)
    for name, value in sorted(edit_conflicts.named(db, action).items()):
        # Confirming an offset changes nothing that most measures find.
        measured = {part: content for part, content in value.items() if with_verified or part != "verified"}
        by_clip[json.loads(name)[0]].append(name + json.dumps(measured, sort_keys=True))
    return by_clip


class Fingerprinter:
    """Takes fingerprints of clips as their files are now. It looks at each file once, so use a new one each time."""

    def __init__(self, folder: Path) -> None:
        """`folder` is the study's."""
        self._folder = str(folder)
        self._states: dict[str, _FileState] = {}
        self._listings: dict[str, tuple[NamesByStem, list[str]]] = {}

    def take(self, inputs: ClipInputs) -> ClipFingerprint:
        media = _digest(inputs.media, [self._state(video) for video in inputs.videos])
        paths = [*inputs.track_paths, *(path for video in inputs.videos if video for path in self._beside(video))]
        files = [(path.rpartition("/")[2], self._state(path)) for path in paths]
        tracks = _digest(media + inputs.tracks, files)
        listed = {name for name, _ in files[: len(inputs.track_paths)]}
        # A table that the study does not list yet may be anything, so it counts until it has been looked into.
        has_signals = inputs.has_signals or any(
            name not in listed and name.lower().endswith(SPAN_ENDINGS) for name, _ in files
        )
        return ClipFingerprint(media, tracks, _digest(tracks + inputs.checks, inputs.intervals) if has_signals else "")

    # These work on texts, because Path objects cost too much for 60,000 clips.

    def _state(self, stored: str) -> _FileState:
        if stored not in self._states:
            try:
                path = os.path.normpath(os.path.join(self._folder, stored))  # noqa: PTH118
                status = os.stat(path)  # noqa: PTH116
                size = stated_rate(Path(path)) or 0 if stat.S_ISDIR(status.st_mode) else status.st_size
                state = size, status.st_mtime_ns, status.st_mode & _READ_PERMISSIONS
            except (OSError, ValueError):
                state = None
            self._states[stored] = state if stored else None
        return self._states[stored]

    def _beside(self, video: str) -> list[str]:
        """Returns the files in a video's folder that the clip may take as tracks although the study lists none."""
        name = video.rpartition("/")[2]
        folder = video.removesuffix(name)
        if folder not in self._listings:
            by_stem = track_names(Path(os.path.normpath(Path(self._folder, folder))))
            self._listings[folder] = by_stem, possible_corpora(name for names in by_stem.values() for name in names)
        by_stem, corpora = self._listings[folder]
        return [folder + track for track in (*by_stem.get(name.rpartition(".")[0], ()), *corpora)]


def _digest(text: str, files: object) -> str:
    return blake2b(f"{text}{files}".encode(errors="surrogatepass"), digest_size=8).hexdigest()
