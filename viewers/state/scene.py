"""Holds the clip that the window shows, and loads its views, tracks and waveform off the window's thread."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QTimer, Signal

from cuelens.core.clips.cache import CachedClip, ClipCache
from cuelens.core.clips.loading import (
    ClipMedia,
    Soundtrack,
    clip_duration,
    first_view,
    open_tracks,
    open_views,
    views_shown,
)
from cuelens.core.clips.shifting import shifted, within
from cuelens.core.media import audio
from cuelens.core.media.footage import Footage, cameras_of
from cuelens.core.records import Clip, TrackFile
from cuelens.core.study import Study, clips
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.joint_measures import measures_of, most_moving_joint
from cuelens.core.tracks.pose import DEFAULT_RATE, PoseTrack
from cuelens.core.tracks.track import TrackKey, track_key
from cuelens.viewers.common.threads import BACKGROUND_NICENESS, STEP_SECONDS, WorkerThread

_SLOW_MS = 1500


@dataclass(frozen=True)
class PickedJoint:
    """The joint whose trail and plot are shown."""

    person: int  # their position in `ClipTracks.people`
    joint: str
    measure: str = "height"


class Scene(QObject):
    """The current clip with its opened views and tracks, which the panes read and redraw from on its signals.

    The window gives it a clip when the selection changes, and `TrackAlignment` gives it the clip again when a reviewer
    changes a track. Loading has three stages, each with its signal: the views, the tracks, and the waveform.
    """

    cleared = Signal()  # another clip or view is on its way
    opened = Signal()  # `media` is known
    tracks_loaded = Signal()
    tracks_moved = Signal()  # the same tracks have other offsets, or something was confirmed
    waveform_loaded = Signal()
    picked = Signal()
    delayed = Signal()  # `delay` has something to say
    closed = Signal()

    def __init__(self, study: Study, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study = study
        self.clip: Clip | None = None
        self.absence = ""  # what to say when there is no clip
        self.view = 0  # the position of the view that is stepped through, heard and asked about
        self.side_by_side = False
        self.plain = False  # whether the stage stands beside a mode's panel, and shows only this question
        self.blind = False  # whether all is hidden that could give an answer away
        self.shows_plot = True  # whether the timeline has its plots
        self.is_deferred = False  # nothing is read until `start_loading`, so that a new window can be painted first
        self.opening = False  # until `opened`
        self.loading = False  # until `tracks_loaded`
        self.media = ClipMedia()
        self.tracks = ClipTracks()
        self.waveform: NDArray[np.float32] | None = None
        self.pick: PickedJoint | None = None
        self.imported: dict[TrackKey, TrackFile] = {}  # the study's tracks before any reviewer changed them
        self._loaded_tracks = ClipTracks()  # with a margin, and before any preview
        self._preview: TrackFile | None = None  # see `preview_track`
        self._last_pick: PickedJoint | None = None  # the user's last pick, which later clips keep if they can
        self.clip_cache = ClipCache()
        self._slow_timer = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow_timer.timeout.connect(self.delayed)
        self._needed_paths: set[Path | None] = set()  # the current clip's videos
        self._clip_thread = WorkerThread(self, "clip", reads_files=True)
        self._check_thread = WorkerThread(self, "check", reads_files=True)
        self._waveform_thread = WorkerThread(self, "waveform", niceness=BACKGROUND_NICENESS, reads_files=True)

    @property
    def cameras(self) -> list[int]:
        """The positions of the views that should have a picture."""
        return cameras_of(self.clip)

    @property
    def shown(self) -> list[int]:
        """The positions of the views on screen."""
        return views_shown(self.clip, self.view, self.side_by_side)

    @property
    def footage(self) -> Footage | None:
        return self.media.pictures.get(self.view)

    @property
    def sound(self) -> Soundtrack | None:
        return self.media.sound_for(self.view)

    @property
    def problem(self) -> str:
        """Why the current view cannot be played."""
        problem = self.absence if self.clip is None else self.media.problems.get(self.view, "")
        return "There is no video to play." if problem and self.blind else problem  # a file's name can be a label

    @property
    def delay(self) -> str:
        """What to say in place of a picture that is long in coming."""
        if self.is_deferred or self._slow_timer.isActive():
            return ""
        return "Waiting for the video. A long one is read through once, and a network disk may be slow or gone."

    @property
    def duration(self) -> float:
        return clip_duration(self.clip, self.media, self._loaded_tracks, self.view)

    @property
    def frame_seconds(self) -> float:
        """How long a frame of the current view lasts on average."""
        footage = self.footage
        return footage.index.duration / len(footage.index.times) if footage else 1 / DEFAULT_RATE

    @property
    def fields(self) -> Mapping[str, Any]:
        """What is known of the whole clip. When blind, that is only a transcript that cannot be heard."""
        fields = self.clip.fields if self.clip else {}
        return {"transcript": None if self.sound else fields.get("transcript")} if self.blind else fields

    @property
    def person(self) -> PoseTrack | None:
        """The person whose joint is picked."""
        return self.tracks.people[self.pick.person] if self.pick else None

    def has_same_media(self, clip: Clip | None) -> bool:
        """Returns whether a clip has the same pictures and sound as the one that is shown."""
        return _media_key(clip) == _media_key(self.clip) if clip and self.clip else clip is self.clip

    def show(self, clip: Clip | None, view: int | None = None) -> None:
        """Loads what differs from the clip that is shown, and tries again whatever was wrong with it."""
        old = self.clip
        if clip is None or old is None or _media_key(clip) != _media_key(old):
            self._open(clip, first_view(clip) if view is None else view, keep_tracks=False)
        elif view not in (None, self.view) or (clip == old and self.media.problems):
            same_tracks = clip == old and not (self.loading or self._clip_thread.busy or self.tracks.problems)
            self._open(clip, self.view if view is None else view, same_tracks and not self.media.problems)
        elif clip != old or self.tracks.problems:
            self.show_edited(clip)

    def start_loading(self) -> None:
        """Ends `is_deferred`, and opens the clip that has been waiting."""
        if self.is_deferred:
            self.is_deferred = False
            if self.opening and self.clip:
                self._read_views(self.clip, self.shown, keep_tracks=False)

    def show_if_cached(self) -> None:
        """Shows the clip at once if it was prefetched, and only then asks the disk whether it has changed."""
        if self.opening and self.clip and (cached := self.clip_cache.get(self.clip, self.shown)):
            self._clip_thread.cancel()
            self._loaded_tracks = cached.tracks
            self._note_imported(self.clip)
            self._opened(cached.media, keep_tracks=True)
            self._check_thread.submit(
                lambda _: cached.is_current(), partial(self._reopen_if_changed, cached), after=STEP_SECONDS
            )

    def show_edited(self, clip: Clip) -> None:
        """Shows the same clip after a reviewer's change. Unless its views moved, the picture and playhead stay."""
        if self.clip is None or _media_key(clip) != _media_key(self.clip):
            self._open(clip, self.view, keep_tracks=False)
            return
        self.clip = clip
        self.preview_track(None)
        if not self.opening:
            self._read_tracks(clip)

    def read_again(self) -> None:
        """Reads the tracks again, as when an estimate's file has grown."""
        if self.clip is not None and not self.opening:
            self._read_tracks(self.clip)

    def set_side_by_side(self, side_by_side: bool) -> None:
        self.side_by_side = side_by_side
        if len(self.cameras) > 1:
            self._open(self.clip, self.view, keep_tracks=not (self.loading or self._clip_thread.busy))

    def set_blind(self, blind: bool) -> None:
        if blind != self.blind:
            self.blind = blind
            if not self.loading:
                self._tracks_loaded(self._loaded_tracks)

    def preview_track(self, file: TrackFile | None) -> None:
        """Shows one track at an offset that the study does not have yet. None puts it back."""
        self._preview = file
        self._place_tracks()
        self.tracks_moved.emit()

    def set_pick(self, pick: PickedJoint) -> None:
        self._last_pick = pick
        self.pick = self._nearest_pick(pick)
        self.picked.emit()

    def show_plot(self, shown: bool) -> None:
        self.shows_plot = shown
        self.picked.emit()

    def close(self) -> None:
        self.closed.emit()
        self._needed_paths = set()
        for worker in (self._clip_thread, self._check_thread, self._waveform_thread):
            worker.close()
        self.clip_cache.close()

    def _place_tracks(self) -> None:
        """Makes `tracks` from those that were read, at the offsets of the study and of any preview."""
        files, duration = (self.clip.tracks, self.clip.duration) if self.clip else ((), None)
        self.tracks = within(shifted(self._loaded_tracks, filter(None, [*files, self._preview])), duration)
        if self.blind and (self.media.pictures or self.media.sounds):  # else the tracks are all there is to go by
            self.tracks = ClipTracks()

    def _open(self, clip: Clip | None, view: int, keep_tracks: bool) -> None:
        """Starts to load a clip or another view of it. With `keep_tracks`, the tracks that are loaded still hold."""
        self._waveform_thread.cancel()
        self._check_thread.cancel()
        # Views that were shown stay open, so that switching never shortens the clip under the playhead.
        opened_views = list(self.media.pictures) if clip and self.clip and clip.row == self.clip.row else []
        self.clip, self.view, self.media, self.opening = clip, view, ClipMedia(), True
        self.waveform, self.loading, self._preview = None, True, None
        # A file that the next clip needs too is indexed to its end, though the job that began it is dropped.
        self._needed_paths = {view.path for view in clip.views} if clip else set()
        if not keep_tracks:
            self.tracks = self._loaded_tracks = ClipTracks()
            self.pick = None
        self.cleared.emit()
        if clip is None:
            self._clip_thread.cancel()
            self._opened(ClipMedia(), keep_tracks)
        elif not self.is_deferred:
            self._read_views(clip, [*self.shown, *opened_views], keep_tracks)

    def _read_views(self, clip: Clip, shown: list[int], keep_tracks: bool) -> None:
        self._slow_timer.start()
        self._clip_thread.submit(
            lambda _: open_views(clip, shown, self.clip_cache.recordings, lambda path: path not in self._needed_paths),
            lambda media: self._opened(media, keep_tracks and self.clip is clip),
            lambda message: self._opened(ClipMedia(problems={self.view: message}), False),
        )

    def _opened(self, media: ClipMedia, keep_tracks: bool) -> None:
        """Takes over the opened views, and starts on the tracks and the waveform."""
        self.media, self.opening = media, False
        self.opened.emit()
        if self.clip is None or keep_tracks:
            self._tracks_loaded(self._loaded_tracks)
        else:
            self._read_tracks(self.clip)
        if sound := self.sound:
            duration = self.duration
            self._waveform_thread.submit(
                lambda job: audio.waveform(sound.path, sound.start, duration, job.cancelled),
                self._waveform_loaded,
                after=STEP_SECONDS,
            )

    def _reopen_if_changed(self, cached: CachedClip, is_current: bool) -> None:
        if not is_current:
            self.clip_cache.forget(cached)
            self._open(self.clip, self.view, keep_tracks=False)

    def _note_imported(self, clip: Clip) -> None:
        with self.study.reading():
            self.imported = {track_key(file): file for file in clips.load(self.study, clip.row, edited=False).tracks}

    def _read_tracks(self, clip: Clip) -> None:
        media = self.media
        self._note_imported(clip)
        self._clip_thread.submit(
            lambda _: open_tracks(clip, media, with_margin=True),
            self._tracks_loaded,
            lambda message: self._tracks_loaded(ClipTracks(problems={"pose": message})),
        )

    def _tracks_loaded(self, tracks: ClipTracks) -> None:
        self._loaded_tracks, self.loading = tracks, False
        self._place_tracks()
        self.pick = self._nearest_pick(self._last_pick)
        self.tracks_loaded.emit()

    def _waveform_loaded(self, peaks: NDArray[np.float32]) -> None:
        self.waveform = peaks
        self.waveform_loaded.emit()

    def _nearest_pick(self, pick: PickedJoint | None) -> PickedJoint | None:
        """Returns the nearest thing to a pick that this clip's people allow."""
        people = self.tracks.people
        if not people:
            return None
        person = pick.person if pick and pick.person < len(people) else 0
        if pick is None or pick.joint not in people[person].names:
            return PickedJoint(person, most_moving_joint(people[person]))
        measure = pick.measure if pick.measure in measures_of(people[person], pick.joint) else "height"
        return PickedJoint(person, pick.joint, measure)


def _media_key(clip: Clip) -> object:
    """Returns the parts of a clip that decide its pictures and its sound."""
    return clip.row, clip.duration, [replace(view, verified=True) for view in clip.views]
