"""The Tracks menu, and the File menu's entries that attach a track file to the clip."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog

from cuelens.app.window.action import Action, Menu
from cuelens.app.window.context import ActionContext, has_clip
from cuelens.app.window.estimating import EstimateController
from cuelens.core.errors import Cancelled
from cuelens.core.records import Clip, TrackFile
from cuelens.core.study import clips
from cuelens.core.tracks import read_boxes, read_pose, read_speech, recordings_in
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.readers.by_ending import ENDINGS
from cuelens.viewers.common.basic_widgets import escape_markup
from cuelens.viewers.stage import Stage
from cuelens.viewers.state.alignment import TrackAlignment
from cuelens.widgets.dialogs.progress import run_with_progress
from cuelens.widgets.dialogs.prompts import showing_errors
from cuelens.widgets.dialogs.tracks import TrackDialog


@dataclass
class TracksContext(ActionContext):
    stage: Stage
    estimating: EstimateController


# fmt: off
def attach_actions() -> list[Action[ActionContext]]:
    """Returns the File menu's entries that attach a file, one for each kind of track."""
    return [
        Action("file.pose", "Attach a 3D pose…", (), lambda ctx: _attach(ctx, "pose"), "human", "No pose: attach…",
               enabled=has_clip),
        Action("file.speech", "Attach speakers or captions…", (), lambda ctx: _attach(ctx, "speech"), "account-voice",
               "No speakers: attach…", enabled=has_clip),
        Action("file.boxes", "Attach person boxes…", (), lambda ctx: _attach(ctx, "boxes"), enabled=has_clip),
    ]
# fmt: on


def _edit_tracks(ctx: TracksContext) -> None:
    attaching = [ctx.action_map[action.id] for action in attach_actions()]
    dialog = ctx.parent.findChild(TrackDialog)
    dialog = dialog or TrackDialog(ctx.player.scene, ctx.stage.alignment, attaching, ctx.parent)
    dialog.show()
    dialog.activateWindow()


def _attach(ctx: ActionContext, kind: str) -> None:
    clip = ctx.selection.case.clip
    assert clip is not None
    near = next(filter(None, [view.path for view in clip.views] + [file.path for file in clip.tracks]), None)
    patterns = " ".join(f"*{ending}" for ending in ENDINGS[kind])
    filters = f"{kind.capitalize()} ({patterns});;All files (*)"  # a video's own subtitles are a track too
    folder = str(near.parent) if near else ""
    name, _ = QFileDialog.getOpenFileName(ctx.parent, f"Attach to {clip.name}", folder, filters)
    if name:
        with showing_errors(ctx.parent, "The file was not attached"):
            _attach_file(ctx, clip, kind, Path(name))


def _attach_file(ctx: ActionContext, clip: Clip, kind: str, path: Path) -> None:
    def read(_: object) -> ClipTracks:
        if kind == "speech":
            return ClipTracks(turns=read_speech(path, recording))
        return ClipTracks(people=read_pose(path)) if kind == "pose" else ClipTracks(boxes=[read_boxes(path)])

    scene = ctx.player.scene
    recording = _choose_recording(ctx, clip, path) if kind == "speech" else None
    new, old = run_with_progress(ctx.parent, "Reading", read), scene.tracks
    # A track far longer than a window is likely to be of the whole recording, and to start with it.
    is_whole = clip.duration is not None and bool(clip.views) and new.end > 1.5 * clip.duration
    offset = clip.views[scene.view].offset if is_whole else 0.0
    file = TrackFile(kind, path, offset, not is_whole, {"recording": recording} if recording else {})
    # A file joins the others of its kind, unless none of them can be read or it has the name of one.
    readable = {"pose": old.people, "speech": old.turns, "boxes": old.boxes}[kind] or kind not in old.problems
    has_twin = any(other.path.name == path.name and other.path != path for other in old.files)
    study = ctx.selection.study
    with study.transaction():
        clips.attach(study, clip.row, old.files)  # those that were only found beside the video
        (clips.change_track if readable and not has_twin else clips.replace_tracks)(study, clip.row, file)
    lengths = f"It lasts {new.end:.1f} s, and the clip {ctx.player.clock.duration:.1f} s."
    ctx.banner.say([f"{path.name} is attached to {clip.name}. {lengths}"])
    ctx.selection.reload()


def _choose_recording(ctx: ActionContext, clip: Clip, path: Path) -> str | None:
    """Asks which recording is the clip's, if the file holds several."""
    names = run_with_progress(ctx.parent, "Reading", lambda _: recordings_in(path))
    if len(names) < 2:
        return None
    question = escape_markup(f"{path.name} holds {len(names)} recordings. Which one is {clip.name}?")
    likely = names.index(clip.name) if clip.name in names else 0
    name, accepted = QInputDialog.getItem(ctx.parent, "Choose the recording", question, names, likely, editable=False)
    if not accepted:
        raise Cancelled
    return name


def _alignment_action(
    name: str, title: str, key: str, run: Callable[[TrackAlignment], None], separated: bool = False
) -> Action[TracksContext]:
    return Action(
        f"track.{name}",
        title,
        (key,),
        lambda ctx: run(ctx.stage.alignment),
        enabled=lambda ctx: ctx.stage.alignment.files,
        separated=separated,
    )


# fmt: off
TRACKS_MENU = Menu[TracksContext]("&Tracks", TracksContext, [
    Action("estimate.pose", "Estimate this clip's people and their 3D pose", ("Shift+P",),
           lambda ctx: ctx.estimating.estimate_clip("pose"), "human", "Estimate pose",
           enabled=lambda ctx: ctx.estimating.can_estimate("pose")),
    Action("estimate.speech", "Estimate this clip's speakers and their words", ("Shift+S",),
           lambda ctx: ctx.estimating.estimate_clip("speech"), "account-voice", "Estimate speakers",
           enabled=lambda ctx: ctx.estimating.can_estimate("speech")),
    Action("estimate.choose", "Estimate with options, or for the whole list…", ("Ctrl+Shift+P",),
           lambda ctx: ctx.estimating.estimate_with_options(),
           enabled=lambda ctx: has_clip(ctx) or clips.exist(ctx.selection.study)),
    Action("track.speakers", "Rename, merge or tie speakers…", ("Shift+W",),
           lambda ctx: ctx.stage.timeline.choose_speaker(), enabled=lambda ctx: ctx.player.scene.tracks.turns,
           separated=True),
    Action("track.edit", "This clip's tracks…", ("T",), _edit_tracks, "tune-variant", enabled=has_clip),
    _alignment_action("next", "Choose the next track", "Alt+Down", lambda alignment: alignment.choose(1), True),
    _alignment_action("previous", "Choose the previous track", "Alt+Up", lambda alignment: alignment.choose(-1)),
    _alignment_action("earlier", "Slide it a frame earlier", "Alt+Left", lambda alignment: alignment.nudge(-1)),
    _alignment_action("later", "Slide it a frame later", "Alt+Right", lambda alignment: alignment.nudge(1)),
    _alignment_action("far-earlier", "Ten frames earlier", "Alt+Shift+Left", lambda alignment: alignment.nudge(-10)),
    _alignment_action("far-later", "Ten frames later", "Alt+Shift+Right", lambda alignment: alignment.nudge(10)),
    _alignment_action("confirm", "Confirm its alignment", "Alt+Return", TrackAlignment.confirm),
    _alignment_action("reset", "Reset its offset", "Alt+0", TrackAlignment.reset),
])
# fmt: on
