"""Sliding tracks against the video, and keeping what the reviewer decides about them."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from cuelens.core.clips.shifting import shown_files
from cuelens.core.errors import CueLensError
from cuelens.core.records import Change, Clip, TrackFile
from cuelens.core.review.steps import step_of
from cuelens.core.study import clips
from cuelens.core.study.study import BUSY
from cuelens.core.tracks.estimates import view_of
from cuelens.core.tracks.pose import DEFAULT_RATE
from cuelens.core.tracks.track import TrackKey, track_key

from .scene import Scene
from .selection import Selection
from .step_saver import StepSaver

_PAUSE_MS = 500  # a run of key presses is kept as one edit


class TrackAlignment(QObject):
    chose = Signal()
    failed = Signal(str)

    def __init__(self, scene: Scene, selection: Selection, saver: StepSaver, parent: QObject) -> None:
        super().__init__(parent)
        self._scene, self._selection, self._saver = scene, selection, saver
        self.chosen: TrackKey | None = None  # the track that the keys slide
        self._unkept: tuple[Clip, list[TrackFile], TrackFile] | None = None  # with the clip's files before the slide
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.keep)
        scene.cleared.connect(self._forget)

    @property
    def sliding(self) -> bool:
        """Whether an offset is on screen that the study does not have yet."""
        return self._unkept is not None

    @property
    def files(self) -> list[TrackFile]:
        """The tracks that can be slid. One on its own has nothing to be slid against."""
        scene = self._scene
        files = shown_files(scene.tracks)
        return files if len(files) > 1 or (scene.clip and (scene.clip.views or scene.clip.duration)) else []

    @property
    def current(self) -> TrackFile | None:
        """The chosen track, or else the one that most needs looking at."""
        return min(self.files, key=lambda file: (track_key(file) != self.chosen, file.verified), default=None)

    def imported(self, file: TrackFile) -> TrackFile:
        """The track's offset before any reviewer changed it."""
        before = self._unkept[1] if self._unkept else []  # one found beside the video is not in the study yet
        return self._scene.imported.get(track_key(file)) or next(
            (it for it in before if track_key(it) == track_key(file)), file
        )

    def choose(self, direction: int) -> None:
        if current := self.current:
            files = self.files
            self.chosen = track_key(files[(files.index(current) + direction * bool(self.chosen)) % len(files)])
            self.chose.emit()

    def slide(self, file: TrackFile, offset: float) -> None:
        """Shows the track at an offset, until `keep` or `cancel`."""
        scene = self._scene
        assert scene.clip is not None
        self._pause.stop()
        if self._unkept and (self._unkept[0].row, track_key(self._unkept[2])) != (scene.clip.row, track_key(file)):
            self.keep()
        before = self._unkept[1] if self._unkept else scene.tracks.files
        self.chosen = track_key(file)
        self._unkept = (scene.clip, before, replace(file, offset=round(offset, 9), verified=True))
        scene.preview_track(self._unkept[2])

    def set_offset(self, file: TrackFile, offset: float) -> None:
        """Slides, and keeps the offset once it has stopped changing."""
        self.slide(file, offset)
        self._pause.start()

    def nudge(self, frames: int) -> None:
        footage = self._scene.footage
        step = footage.index.duration / len(footage.index.times) if footage else 1 / DEFAULT_RATE
        if current := self.current:
            self.set_offset(current, current.offset + frames * step)

    def keep(self) -> None:
        self._pause.stop()
        unkept, self._unkept = self._unkept, None
        if unkept:
            self._change(unkept[0], unkept[1], [unkept[2]])

    def cancel(self) -> bool:
        """Says whether there was a slide to cancel."""
        self._pause.stop()
        unkept, self._unkept = self._unkept, None
        if unkept:
            self._scene.preview_track(None)
        return unkept is not None

    def change(self, *files: TrackFile, detached: bool = False) -> None:
        self.keep()
        assert self._scene.clip is not None
        self._change(self._scene.clip, self._scene.tracks.files, files, detached)

    def confirm(self, file: TrackFile | None = None) -> None:
        if file := file or self.current:
            self.change(replace(file, verified=True))

    def reset(self, file: TrackFile | None = None) -> None:
        if file := file or self.current:
            imported = self.imported(file)
            self.change(replace(file, offset=imported.offset, verified=imported.verified))

    def place_view(self, number: int, offset: float | None = None) -> None:
        """Confirms a view's offset, or gives it another. Its subtitles, boxes and estimates move with it."""
        self.keep()
        scene, clip = self._scene, self._scene.clip
        assert clip is not None
        old = clip.views[number]
        new = replace(old, offset=old.offset if offset is None else offset, verified=True)
        by, has_boxes = new.offset - old.offset, scene.cameras[:1] == [number]
        bound = [file for file in clip.tracks if file.path == old.path or (file.kind == "boxes" and has_boxes)]
        bound += [
            f for f in clip.tracks if (f.estimator or f.path in scene.tracks.estimates) and view_of(clip, f) == number
        ]

        study = self._selection.study
        moved = [replace(file, offset=round(file.offset + by, 9)) for file in bound] if by else []
        changes = [clips.track_change(study, clip.row, file) for file in moved]
        self._write(clip, [], [clips.view_change(study, clip.row, new), *changes])

    def _change(self, clip: Clip, before: list[TrackFile], files: Sequence[TrackFile], detached: bool = False) -> None:
        study = self._selection.study
        changes = [clips.track_change(study, clip.row, file, detached=detached) for file in files]
        self._write(clip, [*before, *files], changes)

    def _write(self, clip: Clip, files: list[TrackFile], changes: list[Change]) -> None:
        """Any of `files` that was only found beside the video is attached first, so that a reset can return to it."""
        scene, study = self._scene, self._selection.study
        if self._saver.is_locked:
            attached = {track_key(file) for file in clips.as_imported(study, clip.row).tracks}
            if all(track_key(file) in attached for file in files):
                self._saver.store(step_of(changes))
            else:
                self.failed.emit(f"{study.path.name}: {BUSY}")
            scene.preview_track(None)
            return
        try:
            with study.transaction():
                clips.attach(study, clip.row, files)
                for change in changes:
                    study.note(change)
                shown = scene.clip and clips.load(study, scene.clip.row)
        except CueLensError as error:
            scene.preview_track(None)
            self.failed.emit(str(error))
            return
        # The scene hears first, so that the window finds nothing to reopen and playback goes on.
        if shown:
            scene.show_edited(shown)
        self._selection.reload()

    def _forget(self) -> None:
        self.chosen = None
