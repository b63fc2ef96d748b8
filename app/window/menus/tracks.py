"""Giving a clip track files, and changing those that it has."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from cuelens.core.errors import Cancelled, CueLensError
from cuelens.core.records import Clip, TrackFile
from cuelens.core.study import clips
from cuelens.core.tracks import read_boxes, read_pose, read_speech, recordings_in
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.readers.by_ending import ENDINGS
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.widgets.dialogs.progress import run_with_progress
from cuelens.widgets.dialogs.tracks import TrackDialog

if TYPE_CHECKING:
    from cuelens.app.window.main_window import MainWindow


def edit(window: "MainWindow") -> None:
    attaching = [window.action_map[f"file.{kind}"] for kind in ("pose", "speech", "boxes")]
    dialog = window.findChild(TrackDialog) or TrackDialog(window.scene, window.stage.alignment, attaching, window)
    dialog.show()
    dialog.activateWindow()


def attach(window: "MainWindow", kind: str) -> None:
    clip = window.selection.case.clip
    assert clip is not None
    near = next(filter(None, [view.path for view in clip.views] + [file.path for file in clip.tracks]), None)
    patterns = " ".join(f"*{ending}" for ending in ENDINGS[kind])
    filters = f"{kind.capitalize()} ({patterns});;All files (*)"  # a video's own subtitles are a track too
    name, _ = QFileDialog.getOpenFileName(window, f"Attach to {clip.name}", str(near.parent) if near else "", filters)
    if not name:
        return
    try:
        _attach(window, clip, kind, Path(name))
    except Cancelled:
        pass
    except CueLensError as error:
        QMessageBox.warning(window, "The file was not attached", escape_markup(str(error)))


def _attach(window: "MainWindow", clip: Clip, kind: str, path: Path) -> None:
    def read(_: object) -> ClipTracks:
        if kind == "speech":
            return ClipTracks(turns=read_speech(path, recording))
        return ClipTracks(people=read_pose(path)) if kind == "pose" else ClipTracks(boxes=[read_boxes(path)])

    recording = _choose_recording(window, clip, path) if kind == "speech" else None
    new, old = run_with_progress(window, "Reading", read), window.scene.tracks
    # A track far longer than a window is likely to be of the whole recording, and to start with it.
    is_whole = clip.duration is not None and bool(clip.views) and new.end > 1.5 * clip.duration
    offset = clip.views[window.scene.view].offset if is_whole else 0.0
    file = TrackFile(kind, path, offset, not is_whole, {"recording": recording} if recording else {})
    # A file joins the others of its kind, unless none of them can be read or it has the name of one.
    readable = {"pose": old.people, "speech": old.turns, "boxes": old.boxes}[kind] or kind not in old.problems
    has_twin = any(other.path.name == path.name and other.path != path for other in old.files)
    study = window.selection.study
    with study.transaction():
        clips.attach(study, clip.row, old.files)  # those that were only found beside the video
        (clips.change_track if readable and not has_twin else clips.replace_tracks)(study, clip.row, file)
    lengths = f"It lasts {new.end:.1f} s, and the clip {window.clock.duration:.1f} s."
    window.banner.say([f"{path.name} is attached to {clip.name}. {lengths}"])
    window.selection.reload()


def _choose_recording(window: "MainWindow", clip: Clip, path: Path) -> str | None:
    names = run_with_progress(window, "Reading", lambda _: recordings_in(path))
    if len(names) < 2:
        return None
    question = escape_markup(f"{path.name} holds {len(names)} recordings. Which one is {clip.name}?")
    likely = names.index(clip.name) if clip.name in names else 0
    name, chosen = QInputDialog.getItem(window, "Choose the recording", question, names, likely, editable=False)
    if not chosen:
        raise Cancelled
    return name
