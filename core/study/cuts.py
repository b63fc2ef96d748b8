"""Converts between the cut files of an exported part of a study, and the recordings and tracks that they came from.

A part stores offsets, frame numbers and edits as the whole study does, so that merging has nothing to convert. They
are converted as they are read and written, for each file that is a cut. Once the recording itself takes a cut's place,
the stored values apply to it as they are.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from cuelens.core.errors import CueLensError
from cuelens.core.records import CameraView, Clip, Reply, TrackFile

from .sql import among

FIELD = "cut"  # the field of a clip that holds its `Cut`
GAP_FRAMES = 3  # black frames between two stretches of one cut. With fewer, a person's box would bridge the gap
READING = ("units", "up", "rate", "recording")  # settings of a track that were applied when it was cut


class VideoCut(NamedTuple):
    """Which stretches of a recording one cut video holds."""

    named: str  # the recording, as its table names it
    start: float  # the recording's own time at the cut's first picture
    frames: Sequence[Sequence[int]]  # per stretch, the recording's first frame in it and how many frames it has

    @property
    def frame_count(self) -> int:
        """How many frames the cut has."""
        return sum(count + GAP_FRAMES for _, count in self.frames) - GAP_FRAMES

    def in_cut(self, frame: int) -> int:
        """Returns the cut's number for a frame of the recording, or -1 - frame if the cut lacks it."""
        before = 0
        for first, count in self.frames:
            if first <= frame < first + count:
                return before + frame - first
            before += count + GAP_FRAMES
        return -1 - frame

    def in_recording(self, frame: int) -> int:
        """Returns the recording's number for a frame of the cut. It is the inverse of `in_cut`."""
        if frame < 0:
            return -1 - frame
        for first, count in self.frames[:-1]:
            if frame < count + GAP_FRAMES:
                return first + frame
            frame -= count + GAP_FRAMES
        return self.frames[-1][0] + frame if self.frames else frame


class TrackCut(NamedTuple):
    """Which track one cut track file came from."""

    name: str  # of the file that it was cut from
    start: float  # for boxes, which count the frames of a cut video: that cut's start
    implied: Mapping[str, Any]  # settings that followed from where the original lay


@dataclass(frozen=True)
class Cut:
    """What was cut for one clip, by the names of the cut files. It is empty for a clip of a whole study."""

    videos: Mapping[str, VideoCut] = field(default_factory=dict)
    tracks: Mapping[str, TrackCut] = field(default_factory=dict)
    spans: Sequence[Sequence[float]] | None = None  # the clip times that it holds, where that is not all of the clip

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """Reads the cut from a clip's fields."""
        stored = fields.get(FIELD) or {}
        videos = {name: VideoCut(*values) for name, values in stored.get("videos", {}).items()}
        tracks = {name: TrackCut(*values) for name, values in stored.get("tracks", {}).items()}
        return cls(videos, tracks, stored.get("spans"))

    def video(self, path: Path | str | None) -> VideoCut | None:
        """Returns what a video file was cut from, or None if it is no cut."""
        return self.videos.get(Path(path).name) if path and self.videos else None

    def original_named(self, named: str) -> str:
        """Returns the recording, as its table names it, for a view's `named`."""
        return self.videos[named].named if named in self.videos else named

    def original_name(self, track: Path | str) -> str:
        """Returns the name of the file that a track was cut from, or its own name if it is no cut."""
        name = Path(track).name
        return self.tracks[name].name if name in self.tracks else name

    def is_shortened(self, clip: Clip) -> bool:
        """Returns whether the clip's files hold only `spans` of it."""
        return self.spans is not None and any(self.video(view.path) for view in clip.views)

    def applied(self, clip: Clip) -> Clip:
        """Converts a clip as it is stored into one whose offsets and settings fit its files."""
        if not (self.videos or self.tracks):
            return clip
        views = [
            replace(view, offset=round(view.offset + cut.start, 9)) if (cut := self.video(view.path)) else view
            for view in clip.views
        ]
        attached = {track.path.name for track in clip.tracks} | {path.name for _, path in clip.detached}
        has_cut_video = any(self.video(view.path) for view in clip.views)
        tracks = []
        for track in clip.tracks:
            origin = self.tracks.get(track.path.name)
            if origin is None:
                tracks.append(track)
            elif origin.name not in attached and (has_cut_video or not origin.start):
                settings = {name: value for name, value in track.settings.items() if name not in READING}
                offset = round(track.offset + origin.start, 9)
                tracks.append(replace(track, offset=offset, settings={**origin.implied, **settings}))
        names = {self.original_name(track.path): track.path.name for track in tracks}
        return replace(clip, views=tuple(views), tracks=tuple(_with_files_renamed(track, names) for track in tracks))

    def stored_view(self, view: CameraView) -> CameraView:
        """Returns a view with its offset as it is stored. It is the inverse of `applied`, for one view."""
        cut = self.video(view.path)
        return replace(view, offset=round(view.offset - cut.start, 9)) if cut else view

    def stored_track(self, track: TrackFile, before: Mapping[str, Any]) -> TrackFile:
        """Returns a track as it is stored, as the inverse of `applied`. `before` is its stored settings so far."""
        track = _with_files_renamed(track, {name: origin.name for name, origin in self.tracks.items()})
        origin = self.tracks.get(track.path.name)
        if origin is None:
            return track
        if any(track.settings.get(name) for name in READING):
            raise CueLensError(f"This track was converted from {origin.name}. Set how that is read in the whole study.")
        implied = [(name, value) for name, value in origin.implied.items() if name not in before]
        settings = {name: value for name, value in track.settings.items() if (name, value) not in implied}
        settings |= {name: before[name] for name in READING if name in before}
        return replace(track, offset=round(track.offset - origin.start, 9), settings=settings)


def _with_files_renamed(track: TrackFile, names: Mapping[str, str]) -> TrackFile:
    """Renames the files in the keys by which a reviewer tied speakers to people."""

    def renamed(key: str) -> str:
        name, slash, person = key.partition("/")
        return names.get(name, name) + slash + person

    settings = dict(track.settings)
    if "people" in settings:
        settings["people"] = {speaker: renamed(key) for speaker, key in settings["people"].items()}
    if "formerly" in settings:
        settings["formerly"] = {renamed(key): renamed(before) for key, before in settings["formerly"].items()}
    return replace(track, settings=settings)


class FrameConverter:
    """Converts the frame numbers of answers to some questions, or to all, between recordings and their cuts."""

    def __init__(self, db: sqlite3.Connection, rows: Sequence[int] | None) -> None:
        self._cuts: dict[int, dict[int, VideoCut]] = {}  # by question, then by the view's position
        self.shortened: set[int] = set()  # the questions of whose clip only a stretch is at hand
        for row, fields, position, path in db.execute(
            f"""SELECT q.id, c.fields, v.position, v.path FROM questions q JOIN clips c ON c.id = q.clip
                JOIN views v ON v.clip = c.id WHERE {among("q.id", rows)} AND instr(c.fields, '"{FIELD}":')
                ORDER BY v.position"""
        ):
            cut = Cut.of(json.loads(fields))
            if (video := cut.video(path)) and video.frames:
                self._cuts.setdefault(row, {})[position] = video
                if cut.spans is not None:
                    self.shortened.add(row)

    @property
    def has_cuts(self) -> bool:
        return bool(self._cuts)

    def in_cut(
        self, row: int, frames: tuple[int, ...] | None, fields: dict[str, Any], was_asked: bool
    ) -> tuple[tuple[int, ...] | None, dict[str, Any]]:
        """Converts a stored answer's frames and, if CueLens asked it, the frames that were picked for it."""
        if not (frames and self._cuts and (video := self._video(row, fields if was_asked else None))):
            return frames, fields
        return tuple(map(video.in_cut, frames)), _with_picked(fields, video.in_cut) if was_asked else fields

    def in_recording(self, row: int, reply: Reply) -> Reply:
        """Converts the frames of a reply that CueLens has just been given, so that it can be stored."""
        if not (reply.frames and (video := self._video(row, reply.fields))):
            return reply
        fields = reply.fields and _with_picked(reply.fields, video.in_recording)
        return replace(reply, frames=tuple(map(video.in_recording, reply.frames)), fields=fields)

    def as_imported(self, replies: Sequence[tuple[int, Reply]]) -> list[Reply]:
        """Returns a result file's replies, each given with its question's row, with frames that count in recordings.

        A run on a part's own videos counts in the cuts. That shows in a file whose numbers all fit the cuts, while
        some would lie outside the cuts if they were the recordings'.
        """
        numbered = [
            (reply.frames, video) for row, reply in replies if reply.frames and (video := self._video(row, None))
        ]
        fits_cuts = all(max(frames) < video.frame_count for frames, video in numbered)
        if not (fits_cuts and any(min(map(video.in_cut, frames)) < 0 for frames, video in numbered)):
            return [reply for _, reply in replies]
        return [
            replace(reply, frames=tuple(map(video.in_recording, reply.frames)))
            if reply.frames and (video := self._video(row, None))
            else reply
            for row, reply in replies
        ]

    def _video(self, row: int, asked: Mapping[str, Any] | None) -> VideoCut | None:
        videos = self._cuts.get(row, {})
        return videos.get(asked.get("view", 0)) if asked else next(iter(videos.values()), None)


def _with_picked(fields: Mapping[str, Any], convert: Callable[[int], int]) -> dict[str, Any]:
    setup = fields.get("setup", {})
    if not setup.get("picked"):
        return dict(fields)
    return {**fields, "setup": {**setup, "picked": list(map(convert, setup["picked"]))}}
