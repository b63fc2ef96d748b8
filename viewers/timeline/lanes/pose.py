"""The lanes of 3D poses: the plot of the picked joint with its menu, and when the other people are there."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QMenu, QWidget

from cuelens.core.body.ground import seen_times
from cuelens.core.tracks.estimates import bodies_to_draw
from cuelens.core.tracks.joint_measures import LEAST_RANGES, UNITS, is_unsure, measure, measures_of
from cuelens.core.tracks.kinds.pose import Poses
from cuelens.core.tracks.skeleton import side_of
from cuelens.viewers.body.overlays import joint_colour_key, name_of
from cuelens.viewers.common import theme
from cuelens.viewers.state.scene import PickedJoint
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import (
    Lane,
    LaneContext,
    LaneSection,
    TrackLane,
    add_entry,
    draw_block,
    draw_words,
    new_menu,
    span_box,
)

from .frames import SeenFramesLane
from .plain import EstimateLane, absence_of, draw_curve, value_range, value_scale

_LINE_HEIGHT, _MOST_PEOPLE_HEIGHT = 14, 56


def build_lanes(context: LaneContext) -> list[Lane]:
    tracks, pick = context.scene.tracks, context.scene.pick
    lanes: list[Lane] = []
    for file, estimate in tracks.estimated:
        track = tracks.track_of(file)
        if isinstance(track, Poses) and track.boxes:
            lanes.append(EstimatedPeopleLane(context, track))
        # The body pane says that its people are estimates, so that needs a lane only where there is more to say.
        if file.kind == Poses.kind and (estimate.done < 1 or file not in tracks.people_from):
            lanes.append(EstimateLane(context, file, LaneSection.ESTIMATED_PEOPLE))
    if pick and context.scene.shows_plot:
        plot = JointPlotLane(context, pick)
        others = [track for track in tracks.of_kind(Poses) if track.people and track.file != plot.file]
        lanes += [PoseFileLane(context, track) for track in others if track.file.path not in tracks.estimates]
        lanes.append(plot)
    return lanes


class EstimatedPeopleLane(TrackLane):
    """Shows when each estimated person is in the picture. Those who are never in it together share a line."""

    title = "People, estimated"
    section = LaneSection.ESTIMATED_PEOPLE

    def __init__(self, context: LaneContext, track: Poses) -> None:
        super().__init__(context, track.file)
        tracks = context.scene.tracks
        self._links = tracks.speaker_links
        self._lines: list[list[tuple[float, float, int]]] = []  # each bar's start, end and person
        for boxes in track.boxes:
            number = tracks.boxes.index(boxes)
            self._free_line(boxes.spans).extend((start, end, number) for start, end in boxes.spans)
        self.height = min(_LINE_HEIGHT * len(self._lines), _MOST_PEOPLE_HEIGHT) + 1

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for bar, number in self._bars(box, axis):
            words = self._links.name_of(number) if bar.height() > 10 else ""
            draw_block(painter, bar, theme.colour("people", number, alpha=85), theme.colour("text"), words)

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        return next((self._links.name_of(number) for bar, number in self._bars(box, axis) if bar.contains(point)), "")

    def _free_line(self, spans: Sequence[tuple[float, float]]) -> list[tuple[float, float, int]]:
        """Returns the first line with room for these spans, which may be a new one."""
        for line in self._lines:
            if not any(start < last and first < end for start, end, _ in line for first, last in spans):
                return line
        self._lines.append([])
        return self._lines[-1]

    def _bars(self, box: QRectF, axis: TimeAxis) -> list[tuple[QRectF, int]]:
        height = (box.height() - 1) / len(self._lines)
        return [
            (span_box(axis, start, end, box.top() + row * height, height - 1), number)
            for row, line in enumerate(self._lines)
            for start, end, number in line
        ]


class PoseFileLane(TrackLane):
    """Shows when a pose file has a body. The picked person's file has the plot in its place."""

    section = LaneSection.POSE

    def __init__(self, context: LaneContext, track: Poses) -> None:
        super().__init__(context, track.file)
        self.title, first = track.file.path.name, track.people[0]
        times = np.unique(np.concatenate([seen_times(person) for person in track.people]))
        breaks = np.flatnonzero(np.diff(times) > first.longest_step) + 1
        self._spans = [(piece[0], piece[-1] + first.step) for piece in np.split(times, breaks) if len(piece)]
        self._absence = absence_of(track.file, times, context.scene.duration)

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for start, end in self._spans:
            bar = span_box(axis, start, end, box.top(), box.height() - 1)
            draw_block(painter, bar, theme.colour("bar"), theme.colour("text"), "3D pose")
        draw_words(painter, box, theme.colour("muted"), self._absence)


class JointPlotLane(TrackLane):
    """Plots the picked joint's height, speed or angle, and marks the frames that runs saw on the curve."""

    about = "Choose the joint and what to plot (P)"
    section = LaneSection.POSE
    height = 40
    stretch = 3
    has_menu = True
    has_readout = True

    def __init__(self, context: LaneContext, pick: PickedJoint) -> None:
        tracks, duration = context.scene.tracks, context.scene.duration
        super().__init__(context, tracks.people_from[pick.person])
        self._pick, self._person = pick, tracks.people[pick.person]
        self._frame_lanes: list[SeenFramesLane] = []
        self._values = measure(self._person, pick.joint, pick.measure)
        self._unsure = is_unsure(self._person, pick.joint, pick.measure)
        known_range = value_range(self._person.times, self._values, duration)
        self._low, self._high = known_range or (0.0, 0.0)
        self.absence = "" if known_range else absence_of(self.file, seen_times(self._person), duration)
        is_one_of_several = len(tracks.people[bodies_to_draw(tracks.people)]) > 1
        is_second_body = pick.person > 0
        self._person_name = name_of(tracks.people, pick.person) if is_one_of_several or is_second_body else ""
        self.title = f"{pick.joint.replace('_', ' ')} {pick.measure}".capitalize()
        self.swatch = theme.colour(joint_colour_key(pick.joint))

    def link_to(self, lanes: Sequence[Lane]) -> None:
        self._frame_lanes = [lane for lane in lanes if isinstance(lane, SeenFramesLane)]

    def value_at(self, seconds: float) -> float:
        """Returns the plotted value at a time, or NaN where the joint is missing."""
        if self._person.at(seconds) is None:
            return float("nan")
        return float(np.interp(seconds, self._person.times, self._values))

    def words_at(self, seconds: float) -> str:
        """Returns the value with its unit, and the range that the lane spans."""
        value, unit = self.value_at(seconds), UNITS[self._pick.measure]
        words = "missing"
        if np.isfinite(value):
            words = self._number(value) + (unit if unit == "°" else f" {unit}")
        if self._unsure[min(int(np.searchsorted(self._person.times, seconds)), len(self._unsure) - 1)]:
            return f"{words}, unsure" if np.isfinite(value) else words
        return words if self.absence else f"{words}  ({self._number(self._low)} to {self._number(self._high)})"

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        return f"{self.title}: {self.words_at(axis.time(point.x()))}"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        y_of = value_scale(box, self._low, self._high, LEAST_RANGES[self._pick.measure])
        times, longest_step = self._person.times, self._person.longest_step
        draw_words(painter, box, theme.colour("muted"), self.absence)
        if self._unsure.any():
            painter.setPen(QPen(theme.colour("unsure"), 1.1))
            draw_curve(painter, axis, y_of, times, self._values, longest_step)
        painter.setPen(QPen(self.swatch or QColor(), 1.6))
        draw_curve(painter, axis, y_of, times, np.where(self._unsure, np.nan, self._values), longest_step)
        self._draw_seen_frames(painter, box, axis, y_of)
        if self._person_name:
            plate = QRectF(box.left(), box.top(), painter.fontMetrics().horizontalAdvance(self._person_name) + 12, 14)
            draw_block(painter, plate, theme.colour("panel", alpha=190), theme.colour("muted"), self._person_name)

    def title_menu(self, parent: QWidget) -> QMenu:
        """Offers the measures, then the joints by side, then the people."""
        menu, scene, pick = new_menu(parent), self.context.scene, self._pick

        def add(to: QMenu, words: str, choice: PickedJoint, enabled: bool = True) -> None:
            words = words.replace("_", " ").capitalize()
            add_entry(to, words, partial(scene.set_pick, choice), choice == pick, enabled)

        for name in UNITS:
            add(menu, name, PickedJoint(pick.person, pick.joint, name), name in measures_of(self._person, pick.joint))
        menu.addSeparator()
        for side, title in (("left", "Their left"), ("right", "Their right"), (None, "Middle")):
            if joints := [joint for joint in self._person.names if side_of(joint) == side]:
                submenu = menu.addMenu(title)
                for joint in joints:
                    add(submenu, joint.removeprefix(f"{side}_"), PickedJoint(pick.person, joint, pick.measure))
        people = scene.tracks.people
        if len(people) > 1:
            menu.addSeparator()
            for number in range(len(people)):
                add(menu, name_of(people, number), PickedJoint(number, pick.joint, pick.measure))
        return menu

    def _draw_seen_frames(self, painter: QPainter, box: QRectF, axis: TimeAxis, y_of: Callable[[float], float]) -> None:
        """The first run that saw a frame gets a dot. Later ones get ever wider rings, so that all of them show."""
        marks_at: dict[float, int] = {}
        for lane in self._frame_lanes:
            ink = lane.swatch or QColor()
            for seconds in lane.frames.values():
                x, value, earlier = axis.x(seconds), self.value_at(seconds), marks_at.get(seconds, 0)
                marks_at[seconds] = earlier + 1
                painter.setPen(QPen(QColor(ink.red(), ink.green(), ink.blue(), 60), 1))
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
                if np.isfinite(value):
                    radius = 3.6 + 1.8 * min(earlier, 3)
                    painter.setPen(QPen(ink if earlier else theme.colour("panel"), 1.2))
                    painter.setBrush(QColor(0, 0, 0, 0) if earlier else ink)
                    painter.drawEllipse(QPointF(x, y_of(value)), radius, radius)

    def _number(self, value: float) -> str:
        return f"{value:.0f}" if self._pick.measure == "angle" else f"{value:.2f}"
