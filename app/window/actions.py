"""Every action, declared once. Menus, buttons, keys and the sheet of keys are all made from this list."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF

from cuelens.core.study import clips
from cuelens.viewers.state.alignment import TrackAlignment

from .action import Action, has_listed, has_question
from .menus import ask, edit, file, tracks
from .review_actions import REVIEW_ACTIONS

if TYPE_CHECKING:
    from .main_window import MainWindow


def _has_clip(w: "MainWindow") -> bool:
    return w.selection.case.clip is not None


def _has_body(w: "MainWindow") -> bool:
    return bool(w.scene.tracks.people)


def _has_try(w: "MainWindow") -> bool:
    return w.debugging.chosen is not None


def _escape(w: "MainWindow") -> None:
    was_dragging = w.stage.timeline.cancel_drag() or w.stage.alignment.cancel()
    if not (was_dragging or (w.home.hasFocus() and w.reviewing.clear_marking())):
        w.back_to_list()


def _cancel(w: "MainWindow") -> None:
    if w.background.busy:
        w.background.cancel()
    else:
        w.jobs.end_first()


def _pan(x: int, y: int) -> Callable[["MainWindow"], None]:
    return lambda w: w.stage.video.pan_by(QPointF(40 * x, 40 * y))


def _orbit(way: str, across: int, up: int) -> Action:
    return Action(
        f"body.{way}",
        "Body",
        f"Orbit {way}",
        (f"Ctrl+{way.capitalize()}",),
        lambda w: w.stage.body.orbit(across, up),
        enabled=_has_body,
        parted=way == "left",
    )


def _slide(name: str, title: str, key: str, run: Callable[[TrackAlignment], None], parted: bool = False) -> Action:
    return Action(
        f"track.{name}",
        "Tracks",
        title,
        (key,),
        lambda w: run(w.stage.alignment),
        enabled=lambda w: w.stage.alignment.files,
        parted=parted,
    )


# fmt: off
ACTIONS = (
    Action("file.open", "File", "Open a study or video…", ("Ctrl+O",), file.open_files),
    Action("file.folder", "File", "Open a folder…", ("Ctrl+Shift+O",), file.open_folder),
    Action("file.recent", "File", "Open a recent study…", (), file.open_recent),
    Action("file.demo", "File", "Open the demo", (), file.open_demo),
    Action("file.add", "File", "Add files…", ("Ctrl+I",), file.add_files, parted=True),
    Action("file.add-folder", "File", "Add a folder…", (), file.add_folder),
    Action("file.add-table", "File", "Add a table, choosing its columns…", (), file.add_table),
    Action("file.report", "File", "Last import's report", (), file.show_report, short="Show the report",
           enabled=lambda w: w.report),
    Action("file.locate", "File", "Locate media…", (), file.locate, "folder-search-outline", parted=True),
    Action("file.pose", "File", "Attach a 3D pose…", (), lambda w: tracks.attach(w, "pose"), "human",
           "No pose: attach…", enabled=_has_clip),
    Action("file.speech", "File", "Attach speakers or captions…", (), lambda w: tracks.attach(w, "speech"),
           "account-voice", "No speakers: attach…", enabled=_has_clip),
    Action("file.boxes", "File", "Attach person boxes…", (), lambda w: tracks.attach(w, "boxes"), enabled=_has_clip),
    Action("file.save-as", "File", "Save as…", ("Ctrl+Shift+S",), file.save_as, parted=True),
    Action("file.quit", "File", "Quit", ("Ctrl+Q",), lambda w: w.close()),

    Action("page.review", "Go", "Review", ("Ctrl+1",), lambda w: w.pages.show_review(),
           checked=lambda w: not w.pages.comparing, anywhere=True),
    Action("page.compare", "Go", "Compare", ("Ctrl+2",), lambda w: w.pages.show_compare(),
           checked=lambda w: w.pages.comparing, anywhere=True),
    Action("go.back", "Go", "Back to the figure", ("Backspace",), lambda w: w.pages.show_compare(), "arrow-left",
           "Back", enabled=lambda w: w.selection.scope, parted=True),
    Action("go.misses", "Go", "Only the figure's failures", ("W",),
           lambda w: w.selection.set_only_misses(not w.selection.only_misses),
           lambda w: "checkbox-marked" if w.selection.only_misses else "checkbox-blank-outline",
           checked=lambda w: w.selection.only_misses,
           enabled=lambda w: (scope := w.selection.scope) and scope.is_mixed),
    Action("go.all", "Go", "Leave the figure's questions", ("Shift+Backspace",), lambda w: w.selection.set_scope(None),
           "close", enabled=lambda w: w.selection.scope),
    Action("go.next", "Go", "Next question", ("Down", "J"), lambda w: w.selection.step(1), parted=True),
    Action("go.previous", "Go", "Previous question", ("Up", "K"), lambda w: w.selection.step(-1)),
    Action("go.wrong", "Go", "Next wrong answer", ("N",),
           lambda w: edit.go(w, w.reviewing.next_wrong(), "wrong answer after this"), enabled=has_listed),
    Action("go.last-wrong", "Go", "Previous wrong answer", ("Shift+N",),
           lambda w: edit.go(w, w.reviewing.next_wrong(-1), "wrong answer before this"), enabled=has_listed),
    Action("go.unreviewed", "Go", "Next unreviewed", ("G",),
           lambda w: edit.go(w, w.reviewing.next_unreviewed(), "other to review"), enabled=has_listed),
    Action("go.saved", "Go", "Saved queries and sets…", ("Ctrl+G",), edit.choose_query, "bookmark-outline",
           anywhere=True, parted=True),
    Action("go.save-query", "Go", "Save the query…", ("Ctrl+S",), edit.save_query, anywhere=True),
    Action("go.query", "Go", "Filter the questions", ("/", "Ctrl+F"), lambda w: w.query.focus(), anywhere=True),
    Action("go.list", "Go", "Back to the list", ("Esc",), _escape, anywhere=True),
    Action("answers.runs", "Go", "Pin runs…", ("R",), lambda w: w.answers.choose_runs(), "pin-outline",
           "Runs", enabled=has_question, parted=True),
    Action("answers.table", "Go", "Runs table…", ("Shift+R",), lambda w: w.edit_runs(), anywhere=True),
    Action("answers.read", "Go", "Read the replies in full", ("E",), lambda w: w.answers.read_in_full(),
           enabled=has_question),

    *REVIEW_ACTIONS,

    Action("answers.ask", "Ask", "Ask the model, or cancel", ("A",), lambda w: w.answers.ask.ask_or_cancel(),
           enabled=has_question),
    Action("ask.why", "Ask", "Why wrong? Run the standard tries", ("Y",), lambda w: w.answers.ask.why_wrong(),
           enabled=lambda w: w.debugging.candidates),
    Action("ask.debug", "Ask", "Debug: change one thing", ("D",), ask.debug,
           checked=lambda w: w.debugging.active, enabled=has_question, parted=True),
    Action("ask.leave", "Ask", "Stop debugging", (), lambda w: w.debugging.stop(), "close",
           enabled=lambda w: w.debugging.active),
    Action("ask.pick", "Ask", "Pick this frame for a try", ("X",), ask.pick_frame,
           enabled=lambda w: w.debugging.candidates),
    Action("ask.next", "Ask", "Choose the next try", (">",), lambda w: w.answers.tries.step(1),
           enabled=lambda w: w.debugging.tries),
    Action("ask.previous", "Ask", "Choose the previous try", ("<",), lambda w: w.answers.tries.step(-1),
           enabled=lambda w: w.debugging.tries),
    Action("ask.given", "Ask", "Show what it was given", ("I",), lambda w: w.answers.tries.show_given(),
           enabled=lambda w: w.debugging.original),
    Action("ask.promote", "Ask", "Promote the try to a run", (), lambda w: w.answers.tries.promote(), enabled=_has_try),
    Action("ask.listed", "Ask", "Ask all listed questions…", ("Ctrl+Return",), ask.ask_listed,
           enabled=has_listed, anywhere=True, parted=True),
    Action("ask.judge", "Ask", "Judge the listed open answers…", ("Ctrl+J",), ask.judge_listed,
           enabled=has_listed, anywhere=True),
    Action("ask.cancel", "Ask", "Cancel an import, or cancel or dismiss a batch", ("Ctrl+.",), _cancel,
           enabled=lambda w: w.background.busy or w.jobs.batches, anywhere=True),
    Action("ask.resume", "Ask", "Resume a batch", (), lambda w: w.jobs.resume_first(),
           enabled=lambda w: w.jobs.resumable, anywhere=True),
    Action("answers.model", "Ask", "Type the model's name", ("Shift+A",), lambda w: w.answers.ask.model.setFocus(),
           enabled=has_question, parted=True),
    Action("ask.models", "Ask", "Models and server…", ("Ctrl+,",), ask.choose_model, "cog-outline", anywhere=True),

    Action("play.toggle", "Play", "Play or pause", ("Space",), lambda w: w.player.toggle(),
           lambda w: "pause" if w.clock.playing else "play"),
    Action("play.forward", "Play", "Next frame", ("Right",), lambda w: w.player.step(1), "chevron-right"),
    Action("play.back", "Play", "Previous frame", ("Left",), lambda w: w.player.step(-1), "chevron-left"),
    Action("play.later", "Play", "A second on", ("Shift+Right",), lambda w: w.player.seek(w.clock.time + 1)),
    Action("play.earlier", "Play", "A second back", ("Shift+Left",), lambda w: w.player.seek(w.clock.time - 1)),
    Action("play.next-seen", "Play", "Next frame a run saw", (".",), lambda w: w.stage.timeline.step_seen(1),
           parted=True),
    Action("play.last-seen", "Play", "Previous frame a run saw", (",",), lambda w: w.stage.timeline.step_seen(-1)),
    Action("play.rewind", "Play", "To the interval's start", ("Home",), lambda w: w.player.rewind(),
           "skip-previous"),
    Action("play.loop", "Play", "Loop the interval", ("L",), lambda w: w.player.set_looping(not w.clock.looping),
           "repeat", checked=lambda w: w.clock.looping),
    Action("play.faster", "Play", "Faster", ("]",), lambda w: w.player.change_speed(1), parted=True),
    Action("play.slower", "Play", "Slower", ("[",), lambda w: w.player.change_speed(-1)),
    Action("play.louder", "Play", "Louder", ("Shift+Up",), lambda w: w.player.set_volume(w.player.volume + 0.1),
           parted=True),
    Action("play.softer", "Play", "Softer", ("Shift+Down",), lambda w: w.player.set_volume(w.player.volume - 0.1)),
    Action("play.mute", "Play", "Mute", ("M",), lambda w: w.player.set_volume(w.player.volume, not w.player.muted),
           lambda w: "volume-off" if w.player.muted else "volume-high"),

    Action("video.view", "View", "Next camera view", ("V",), lambda w: w.stage.video.next_view()),
    Action("video.split", "View", "Views side by side", ("Shift+V",),
           lambda w: w.scene.set_side_by_side(not w.scene.side_by_side),
           short="Side by side", checked=lambda w: w.scene.side_by_side),
    Action("video.captions", "View", "Captions", ("C",),
           lambda w: w.stage.captions.set_shown(not w.stage.captions.shown), checked=lambda w: w.stage.captions.shown),
    Action("video.boxes", "View", "Person boxes and skeletons", ("Shift+C",),
           lambda w: w.stage.video.show_boxes(not w.stage.video.boxes_shown),
           checked=lambda w: w.stage.video.boxes_shown),
    Action("video.in", "View", "Zoom into the video", ("Z",), lambda w: w.stage.video.zoom_by(1.5), parted=True),
    Action("video.out", "View", "Zoom out of the video", ("Shift+Z",), lambda w: w.stage.video.zoom_by(1 / 1.5)),
    Action("video.left", "View", "Pan left", ("Ctrl+Shift+Left",), _pan(1, 0)),
    Action("video.right", "View", "Pan right", ("Ctrl+Shift+Right",), _pan(-1, 0)),
    Action("video.up", "View", "Pan up", ("Ctrl+Shift+Up",), _pan(0, 1)),
    Action("video.down", "View", "Pan down", ("Ctrl+Shift+Down",), _pan(0, -1)),
    Action("timeline.in", "View", "Zoom into the timeline", ("+", "="), lambda w: w.stage.timeline.zoom_by(2),
           "magnify-plus-outline", parted=True),
    Action("timeline.out", "View", "Zoom out of the timeline", ("-",), lambda w: w.stage.timeline.zoom_by(0.5),
           "magnify-minus-outline"),
    Action("timeline.fit", "View", "Show the whole clip", ("0",), lambda w: w.stage.timeline.fit(),
           "arrow-expand-horizontal"),
    Action("timeline.fold", "View", "Fold the lanes, for a larger picture", ("Shift+L",),
           lambda w: w.stage.timeline.fold(not w.stage.timeline.is_folded), "unfold-less-horizontal",
           checked=lambda w: w.stage.timeline.is_folded, enabled=lambda w: w.page == "review"),
    Action("view.reset", "View", "Reset the panes' sizes", (), lambda w: w.reset_panes(),
           enabled=lambda w: w.page == "review"),
    Action("view.theme", "View", "Light or dark", ("Ctrl+T",), lambda w: w.switch_theme(), "brightness-6",
           anywhere=True, parted=True),

    Action("body.front", "Body", "From the front", ("Alt+1",), lambda w: w.stage.body.look_from("front"),
           short="Front", enabled=_has_body),
    Action("body.side", "Body", "From their left side", ("Alt+2",), lambda w: w.stage.body.look_from("side"),
           short="Side", enabled=_has_body),
    Action("body.top", "Body", "From above", ("Alt+3",), lambda w: w.stage.body.look_from("top"),
           short="Top", enabled=_has_body),
    Action("body.follow", "Body", "Follow as they move", ("F",),
           lambda w: w.stage.body.set_following(not w.stage.body.following),
           short="Follow", checked=lambda w: w.stage.body.following, enabled=_has_body),
    _orbit("left", -15, 0),
    _orbit("right", 15, 0),
    _orbit("up", 0, 10),
    _orbit("down", 0, -10),
    Action("body.in", "Body", "Move closer", ("B",), lambda w: w.stage.body.zoom_by(1.25), enabled=_has_body),
    Action("body.out", "Body", "Move away", ("Shift+B",), lambda w: w.stage.body.zoom_by(0.8), enabled=_has_body),
    Action("body.joint", "Body", "Choose the joint to plot…", ("P",), lambda w: w.stage.timeline.choose_joint(),
           enabled=_has_body, parted=True),

    Action("estimate.pose", "Tracks", "Estimate this clip's people and their 3D pose", ("Shift+P",),
           lambda w: w.estimating.this_clip("pose"), "human", "Estimate pose",
           enabled=lambda w: w.estimating.can("pose")),
    Action("estimate.speech", "Tracks", "Estimate this clip's speakers and their words", ("Shift+S",),
           lambda w: w.estimating.this_clip("speech"), "account-voice", "Estimate speakers",
           enabled=lambda w: w.estimating.can("speech")),
    Action("estimate.choose", "Tracks", "Estimate with options, or for the whole list…", ("Ctrl+Shift+P",),
           lambda w: w.estimating.choose(), enabled=lambda w: _has_clip(w) or clips.exist(w.selection.study)),
    Action("track.speakers", "Tracks", "Rename, merge or tie speakers…", ("Shift+W",),
           lambda w: w.stage.timeline.choose_speaker(), enabled=lambda w: w.scene.tracks.turns, parted=True),
    Action("track.edit", "Tracks", "This clip's tracks…", ("T",), tracks.edit, "tune-variant", enabled=_has_clip),
    _slide("next", "Choose the next track", "Alt+Down", lambda alignment: alignment.choose(1), parted=True),
    _slide("previous", "Choose the previous track", "Alt+Up", lambda alignment: alignment.choose(-1)),
    _slide("earlier", "Slide it a frame earlier", "Alt+Left", lambda alignment: alignment.nudge(-1)),
    _slide("later", "Slide it a frame later", "Alt+Right", lambda alignment: alignment.nudge(1)),
    _slide("far-earlier", "Ten frames earlier", "Alt+Shift+Left", lambda alignment: alignment.nudge(-10)),
    _slide("far-later", "Ten frames later", "Alt+Shift+Right", lambda alignment: alignment.nudge(10)),
    _slide("confirm", "Confirm its alignment", "Alt+Return", TrackAlignment.confirm),
    _slide("reset", "Reset its offset", "Alt+0", TrackAlignment.reset),

    Action("figures.csv", "Figures", "Copy the table as CSV", ("Ctrl+C",), lambda w: w.pages.copy_as("CSV")),
    Action("figures.markdown", "Figures", "Copy it as Markdown", ("Ctrl+M",), lambda w: w.pages.copy_as("Markdown")),
    Action("figures.latex", "Figures", "Copy it as LaTeX", ("Ctrl+L",), lambda w: w.pages.copy_as("LaTeX")),
    Action("figures.save", "Figures", "Save its chart…", ("Ctrl+E",), lambda w: w.pages.save_chart(), parted=True),

    Action("help.keys", "Help", "Keys", ("?", "F1"), lambda w: w.action_map.show_keys(), "keyboard-outline"),
)
# fmt: on
