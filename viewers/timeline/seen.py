"""The lanes of frames: those that runs and tries saw, and those that the user picks for the next try."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF

from cuelens.core.answer import Answer
from cuelens.core.media.footage import Footage
from cuelens.core.text import format_time
from cuelens.viewers.common import theme
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.selection import Selection

from .axis import TimeAxis
from .lane import PointerTarget, SeenFramesLane


class PickedFramesLane(SeenFramesLane):
    height = 16

    def __init__(self, player: Player, footage: Footage, debugging: DebugState) -> None:
        frames = {frame: footage.time_of(frame) for frame in debugging.picked if frame < len(footage.index.times)}
        hint = "Click here, or press X, to pick frames for the next try" * (not frames)
        super().__init__("Picked frames", theme.colour("accent"), frames, hint, player.stop_at)
        self.about = "The frames for the next try"
        self._footage, self._debugging = footage, debugging

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        if (frame := self.frame_near(point, axis)) is not None:
            return PointerTarget(f"Let frame {frame} go", partial(self._debugging.pick, frame))
        frame = self._footage.frame_at(min(max(axis.time(point.x()), axis.start), axis.end - 1e-4))
        return PointerTarget(
            f"Pick frame {frame}, at {format_time(self._footage.time_of(frame))}", partial(self._pick, frame)
        )

    def _pick(self, frame: int) -> None:
        self.show(max(self._footage.time_of(frame), 0))
        self._debugging.pick(frame)


def seen_lanes(player: Player, selection: Selection, debugging: DebugState) -> list[SeenFramesLane]:
    pinned, first = selection.pinned, 0
    if original := debugging.original:
        tried = [(debugging.chosen.label, debugging.chosen)] if debugging.chosen else []
        shown: list[tuple[str, Answer | None]] = [(original.run.name, original), *tried]
        first = next((at for at, run in enumerate(pinned) if run.row == original.run.row), 0)  # it keeps its colour
    else:
        shown = [(run.name, next(iter(selection.case.answers.get(run.row, ())), None)) for run in pinned]
    lanes = [_lane(player, name, number, answer) for number, (name, answer) in enumerate(shown, first) if answer]
    if debugging.original and player.scene.footage:
        lanes.append(PickedFramesLane(player, player.scene.footage, debugging))
    return [lane for lane in lanes if lane]


def _lane(player: Player, name: str, number: int, answer: Answer) -> SeenFramesLane | None:
    scene, clip = player.scene, player.scene.clip
    if clip is None or (answer.frames is None and answer.sampling is None) or not scene.cameras:
        return None
    view = answer.view_in(clip)
    footage = scene.media.pictures.get(view)
    if view >= len(clip.views) or not scene.media.pictures:
        return None
    seen, frames, beyond, outside = answer.frames or (), {}, 0, 0
    if footage is not None:  # each view has its own rate, so no other can place these frames
        seen = answer.frames_in(footage, clip)
        first, last = footage.frame_at(0), footage.frame_at(scene.duration - 1e-4)
        frames = {frame: max(footage.time_of(frame), 0) for frame in seen if first <= frame <= last}
        beyond = sum(frame >= len(footage.index.times) for frame in seen)
        outside = len(set(seen)) - len(frames) - beyond
    notes = [
        "no video" * (answer.frames == ()),
        f"{beyond} beyond the video's last frame" * bool(beyond),
        f"{outside} outside this clip" * (outside > 0),
        f"in {clip.views[view].name}" * (answer.frames != () and view != scene.view),
    ]

    def show(seconds: float) -> None:
        player.stop_at(seconds)
        if view != scene.view:
            scene.show(scene.clip, view)

    lane = SeenFramesLane(name, theme.colour("runs", number), frames, ", ".join(filter(None, notes)), show)
    if answer.sampling:
        lane.reconstruct(answer.sampling.words)
    return lane
