"""The lane that plots the picked joint, with the frames that models saw marked on the curve."""

from itertools import pairwise, starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QMenu, QWidget

from cuelens.core.body.ground import seen_times
from cuelens.core.tracks.clip_tracks import ClipTracks
from cuelens.core.tracks.joint_measures import UNITS, is_unsure, measure, measures_of
from cuelens.core.tracks.pose import Series
from cuelens.core.tracks.skeleton import side_of
from cuelens.viewers.body.overlays import joint_colour_key, name_of
from cuelens.viewers.common import theme
from cuelens.viewers.state.scene import PickedJoint, Scene

from .axis import TimeAxis
from .lane import Lane, PointerTarget, SeenFramesLane, draw_block, draw_words
from .track_lanes import absence_of

# The least range shown, so that a joint at rest looks at rest and not like its noise.
_LEAST_RANGE = {"height": 0.1, "speed": 0.3, "angle": 15.0}


class JointPlotLane(Lane):
    height = 40
    stretch = 3
    has_menu = True

    def __init__(self, tracks: ClipTracks, pick: PickedJoint, seen: list[SeenFramesLane], duration: float) -> None:
        people = tracks.people
        self._track, self._file = people[pick.person], tracks.people_from[pick.person]
        self.files = [self._file]
        self._pick = pick
        self._seen = seen
        self._values = measure(self._track, pick.joint, pick.measure)
        self._unsure = is_unsure(self._track, pick.joint, pick.measure)
        known = self._values[np.isfinite(self._values) & (self._track.times >= 0) & (self._track.times <= duration)]
        self._low, self._high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        self.absence = "" if len(known) else absence_of(self._file, seen_times(self._track), duration)
        self._whose = name_of(people, pick.person) if len(people) > 1 else ""
        self.title = f"{pick.joint.replace('_', ' ')} {pick.measure}".capitalize()
        self.swatch = theme.colour(joint_colour_key(pick.joint))

    def value_at(self, seconds: float) -> float:
        """NaN where the joint is missing."""
        if self._track.at(seconds) is None:
            return float("nan")
        return float(np.interp(seconds, self._track.times, self._values))

    def words_at(self, seconds: float) -> str:
        """The value, and the range that the lane spans."""
        words = self._words(self.value_at(seconds))
        if self._unsure[min(int(np.searchsorted(self._track.times, seconds)), len(self._unsure) - 1)]:
            return words if words == "missing" else f"{words}, unsure"
        return words if self.absence else f"{words}  ({self._number(self._low)} to {self._number(self._high)})"

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        half = max(self._high - self._low, _LEAST_RANGE[self._pick.measure]) / 2
        middle, usual, scale = box.center().y(), (self._high + self._low) / 2, (box.height() / 2 - 5) / half

        def y(value: float) -> float:
            return middle - (value - usual) * scale

        draw_words(painter, box, theme.colour("muted"), self.absence)
        sure, guessed = QPen(self.swatch or QColor(), 1.6), QPen(theme.colour("unsure"), 1.1)
        pieces = [(guessed, piece) for piece in self._pieces(axis, self._values) if self._unsure.any()]
        pieces += [(sure, piece) for piece in self._pieces(axis, np.where(self._unsure, np.nan, self._values))]
        for pen, (times, values) in pieces:
            painter.setPen(pen)
            points = [QPointF(axis.x(time), y(value)) for time, value in zip(times, values, strict=True)]
            # As separate lines: Qt takes a tenth of a second to outline one wide path that zigzags.
            painter.drawLines(list(starmap(QLineF, pairwise(points)))) if points[1:] else painter.drawPoint(points[0])

        # Later runs get wider rings, so that two runs that saw one frame both show.
        rings: dict[float, int] = {}
        for lane in self._seen:
            ink = lane.swatch or QColor()
            for seconds in lane.frames.values():
                x, value, ring = axis.x(seconds), self.value_at(seconds), rings.get(seconds, 0)
                rings[seconds] = ring + 1
                painter.setPen(QPen(QColor(ink.red(), ink.green(), ink.blue(), 60), 1))
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
                if np.isfinite(value):
                    painter.setPen(QPen(ink if ring else theme.colour("panel"), 1.2))
                    painter.setBrush(QColor(0, 0, 0, 0) if ring else ink)
                    painter.drawEllipse(QPointF(x, y(value)), 3.6 + 1.8 * min(ring, 3), 3.6 + 1.8 * min(ring, 3))
        if self._whose:
            name = QRectF(box.left(), box.top(), painter.fontMetrics().horizontalAdvance(self._whose) + 12, 14)
            draw_block(painter, name, theme.colour("panel", alpha=190), theme.colour("muted"), self._whose)

    def target(self, point: QPointF, box: QRectF, axis: TimeAxis) -> PointerTarget | None:
        return PointerTarget(f"{self.title}: {self.words_at(axis.time(point.x()))}", slides=self._file)

    def _words(self, value: float) -> str:
        if not np.isfinite(value):
            return "missing"
        unit = UNITS[self._pick.measure]
        return self._number(value) + (unit if unit == "°" else f" {unit}")

    def _number(self, value: float) -> str:
        return f"{value:.0f}" if self._pick.measure == "angle" else f"{value:.2f}"

    def _pieces(self, axis: TimeAxis, measured: Series) -> list[tuple[list[float], list[float]]]:
        """Unbroken stretches in view. A dense one keeps each pixel's extremes, so that no peak is lost."""
        first, last = np.searchsorted(self._track.times, [axis.start, axis.end])
        part = slice(max(first - 1, 0), last + 1)
        known = np.isfinite(measured[part])
        times, values, samples = (
            self._track.times[part][known],
            measured[part][known],
            np.flatnonzero(known),
        )
        breaks = np.flatnonzero((np.diff(samples) > 1) | (np.diff(times) > self._track.longest_step)) + 1
        pieces = []
        for some_times, some_values in zip(np.split(times, breaks), np.split(values, breaks), strict=True):
            columns = np.unique((some_times * axis.scale).astype(int), return_index=True)[1]
            if len(some_times) > 2 * len(columns):
                extremes = [
                    np.minimum.reduceat(some_values, columns),
                    np.maximum.reduceat(some_values, columns),
                ]
                some_times, some_values = (
                    np.repeat(some_times[columns], 2),
                    np.stack(extremes, axis=1).ravel(),
                )
            if len(some_times):
                pieces.append((some_times.tolist(), some_values.tolist()))
        return pieces


def pick_menu(scene: Scene, parent: QWidget) -> QMenu:
    """Measures, then joints by side, then people."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    pick, person, people = scene.pick, scene.person, scene.tracks.people
    assert pick and person

    def add(to: QMenu, words: str, choice: PickedJoint, enabled: bool = True) -> None:
        action = to.addAction(words.replace("_", " ").replace("&", "&&").capitalize())
        action.setCheckable(True)
        action.setChecked(choice == pick)
        action.setEnabled(enabled)
        action.triggered.connect(lambda: scene.set_pick(choice))

    for name in UNITS:
        add(menu, name, PickedJoint(pick.person, pick.joint, name), name in measures_of(person, pick.joint))
    menu.addSeparator()
    for side, title in (("left", "Their left"), ("right", "Their right"), (None, "Middle")):
        if joints := [joint for joint in person.names if side_of(joint) == side]:
            group = menu.addMenu(title)
            for joint in joints:
                add(group, joint.removeprefix(f"{side}_"), PickedJoint(pick.person, joint, pick.measure))
    if len(people) > 1:
        menu.addSeparator()
        for number in range(len(people)):
            add(menu, name_of(people, number), PickedJoint(number, pick.joint, pick.measure))
    return menu
