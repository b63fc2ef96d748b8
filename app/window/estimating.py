"""Estimating from the window: the queue does the work, and the panes show it as it comes."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from cuelens.core.errors import CueLensError
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.estimates import seems_first_person
from cuelens.viewers.state.model_queue import ModelTask
from cuelens.viewers.state.scene import PickedJoint
from cuelens.widgets.dialogs.prompts import ask_confirmation, showing_errors

if TYPE_CHECKING:
    from cuelens.core.estimating.options import EstimateOptions

    from .main_window import MainWindow

_REFUSED = "Nothing was estimated"


class Estimating(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._own: dict[ModelTask, tuple[int, str]] = {}  # those of one clip, with the clip and the kind
        self._not_kept: list[str] = []  # a line for each estimate that lost some of the reviewer's work
        self._to_pick: Path | None = None  # the file whose first person is to be plotted once it has been read
        window.asker.queue.stored.connect(self._stored)
        window.asker.queue.changed.connect(self._changed)
        window.scene.tracks_loaded.connect(self._pick)

    def can(self, kind: str) -> bool:
        scene = self._window.scene
        has_media = scene.opening or bool(scene.media.pictures if kind == "pose" else scene.sound)
        return has_media and scene.clip is not None and (scene.clip.row, kind) not in self._own.values()

    def this_clip(self, kind: str) -> None:
        from cuelens.core.estimating.options import POSE, EstimateOptions

        kept = self._window.asker.preferences
        with showing_errors(self._window, _REFUSED):
            self._for_this_clip(EstimateOptions(kind, kept.detector if kind == POSE else kept.whisper, kept.weights))

    def choose(self) -> None:
        from cuelens.core.estimating.study_clips import count_clips
        from cuelens.widgets.dialogs.estimate import EstimateDialog

        window, selection = self._window, self._window.selection
        clip, rows = selection.case.clip, selection.entries.tolist()
        listed = count_clips(selection.study, rows)
        if not (clip or listed):
            window.banner.say(["The list has no clip to estimate."])
            return
        tracks = window.scene.tracks
        has = [kind for kind in ("pose", "speech") if tracks.whole_estimate(kind) or tracks.has_recorded(kind)]
        dialog = EstimateDialog(window.asker.preferences, clip.name if clip else None, listed, has, window)
        with showing_errors(window, _REFUSED):
            if dialog.exec():
                wish = dialog.wish()
                possible = [choices for choices in wish.choices if wish.is_for_all or self.can(choices.kind)]
                if not possible:
                    raise CueLensError("Choose people for a clip with a picture, or speakers for one with sound.")
                for choices in possible:
                    window.asker.agree_to(choices)
                window.asker.preferences = wish.preferences
                for choices in possible:
                    if wish.is_for_all:
                        window.asker.estimate(choices, rows, listed, again=wish.again)
                    else:
                        self._for_this_clip(choices)
        dialog.deleteLater()

    def _for_this_clip(self, choices: "EstimateOptions") -> None:
        """People are looked for in the view on screen, unless that is first-person and there are others."""
        window, scene = self._window, self._window.scene
        clip, view = scene.clip, scene.view
        assert clip is not None
        if (doubt := _doubt(scene.tracks, choices.kind)) and not ask_confirmation(window, "Estimate", doubt):
            return
        is_own = choices.kind == "pose" and view in scene.media.pictures and not seems_first_person(clip.views[view])
        rows = [window.selection.case.row]
        task = window.asker.estimate(choices, rows, clip.name, again=True, view=view if is_own else None)
        self._own[task] = clip.row, choices.kind

    def _changed(self, task: ModelTask) -> None:
        if task in self._own and not task.is_open:
            del self._own[task]
            self._window.action_map.follow()
            if task.state == "done":  # its lanes say so
                self._window.asker.queue.forget(task)

    def _stored(self, task: ModelTask, item: object) -> None:
        if item is None or not (task.order and "estimate" in task.order):
            return
        from cuelens.core.estimating.study_clips import StoredEstimate

        window, clip = self._window, self._window.scene.clip
        if isinstance(item, StoredEstimate) and item.not_kept:
            self._not_kept.append(item.not_kept)
            if not window.modes.panel:  # a speaker's name could give an answer away
                window.banner.say(self._not_kept[::-1])
        if isinstance(item, StoredEstimate) and clip and clip.row == item.clip:
            if item.is_new:
                self._to_pick = item.file.path
                window.selection.reload(if_changed=True)
            else:
                window.selection.reload(if_changed=True)  # corrections may have been carried over
                window.scene.read_again()

    def _pick(self) -> None:
        scene = self._window.scene
        paths = [file.path for file in scene.tracks.people_from]
        if scene.pick and self._to_pick and self._to_pick in paths and paths[scene.pick.person] != self._to_pick:
            scene.set_pick(PickedJoint(paths.index(self._to_pick), scene.pick.joint, scene.pick.measure))
        if self._to_pick in [file.path for file in scene.tracks.files]:
            self._to_pick = None


def _doubt(tracks: ClipTracks, kind: str) -> str:
    """What to ask before an estimate that the user may not have meant."""
    if tracks.whole_estimate(kind):
        return (
            "This clip has such an estimate already. Make a new one in its place?\n\nYour ties and corrections carry "
            "over where they still fit, and the others are listed. Detaching the new one (T) brings back the old."
        )
    has_speakers = kind == "speech" and tracks.has_recorded(kind)
    return "This clip came with its speakers. Estimate them too, in lanes beside those?" * has_speakers
