"""The lane that shows when each estimated person is in the picture, with the menus that correct who is who."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from cuelens.core.text import format_time
from cuelens.core.tracks.kinds.pose import Poses
from cuelens.core.tracks.pose import TimeWindow
from cuelens.viewers.common import theme
from cuelens.viewers.state.people_editor import PeopleEditor
from cuelens.viewers.timeline.axis import TimeAxis
from cuelens.viewers.timeline.lane import (
    LaneContext,
    LaneSection,
    TrackLane,
    add_entry,
    draw_block,
    menu_text,
    new_menu,
    span_box,
)

_LINE_HEIGHT, _MOST_HEIGHT = 14, 56


class EstimatedPeopleLane(TrackLane):
    """Shows when each estimated person is in the picture. Those who are never in it together share a line."""

    title = "People, estimated"
    about = "Merge, split or remove people"
    section = LaneSection.ESTIMATED_PEOPLE
    has_menu = True

    def __init__(self, context: LaneContext, track: Poses) -> None:
        super().__init__(context, track.file)
        tracks = context.scene.tracks
        self._links, self._boxes = tracks.speaker_links, tracks.boxes
        self._editor = PeopleEditor(context.scene, context.alignment, track)
        self._lines: list[list[tuple[float, float, int]]] = [[]]  # each bar's start, end and person
        for person in self._editor.people:
            spans = self._boxes[person].spans
            self._free_line(spans).extend((start, end, person) for start, end in spans)
        self.height = min(_LINE_HEIGHT * len(self._lines), _MOST_HEIGHT) + 1

    def draw(self, painter: QPainter, box: QRectF, axis: TimeAxis) -> None:
        for bar, person, _ in self._bars(box, axis):
            words = self._links.name_of(person) if bar.height() > 10 else ""
            draw_block(painter, bar, theme.colour("people", person, alpha=85), theme.colour("text"), words)

    def tooltip_at(self, point: QPointF, box: QRectF, axis: TimeAxis) -> str:
        names = (self._links.name_of(person) for bar, person, _ in self._bars(box, axis) if bar.contains(point))
        return next(names, "")

    def title_menu(self, parent: QWidget) -> QMenu:
        """Has a submenu for each person, whose entries act at the playhead."""
        menu, time = new_menu(parent), self.context.player.clock.time
        for person in self._editor.people:
            self._add_person_entries(menu.addMenu(menu_text(self._links.name_of(person))), person, time)
        if self._editor.has_corrections:
            menu.addSeparator()
            add_entry(menu, "Drop all corrections to the people", self._editor.reset)
        return menu

    def keyboard_menu(self, parent: QWidget) -> None:
        """The key for poses opens the joint plot's menu. This lane's has a key of its own."""

    def context_menu(self, point: QPointF, box: QRectF, axis: TimeAxis, parent: QWidget) -> QMenu | None:
        for bar, person, span in self._bars(box, axis):
            if bar.contains(point):
                menu = new_menu(parent)
                self._add_person_entries(menu, person, self.context.player.clock.time, span)
                return menu
        return None

    def _add_person_entries(self, menu: QMenu, person: int, time: float, span: TimeWindow | None = None) -> None:
        """Adds the entries for all of a person, and for one of their stretches: `span`, or else the one at `time`."""
        editor, name, boxes = self._editor, self._editor.name_of(person), self._boxes[person]
        if len(editor.people) > 1:
            self._add_others(menu.addMenu(menu_text(f"Merge {name} into")), person, None)
        # The picture on screen is the first that goes to the new person.
        start = time if (sample := boxes.sample_at(time)) is None else float(boxes.times[sample])
        words = f"Split {name} at the playhead"
        add_entry(menu, words, partial(editor.split, person, start), enabled=editor.can_split(person, start))
        add_entry(menu, f"Remove {name}", partial(editor.remove, person))
        span = span or next((each for each in boxes.spans if each[0] <= start < each[1]), None)
        if span and len(boxes.spans) > 1:
            stretch = f"the stretch at {format_time(max(span[0], 0))}"
            menu.addSeparator()
            submenu = menu.addMenu(f"Give {stretch} to")
            self._add_others(submenu, person, span)
            add_entry(submenu, "A new person", partial(editor.split, person, *span))
            add_entry(menu, f"Remove {stretch}", partial(editor.remove, person, span))

    def _add_others(self, menu: QMenu, person: int, span: TimeWindow | None) -> None:
        """Adds an entry for each other person, which gives them this one, or a span of this one."""
        editor = self._editor
        for other in editor.people:
            if other != person:
                are_together = editor.are_together(person, other, span)
                words = editor.name_of(other) + (" (in the picture at the same time)" if are_together else "")
                run = partial(editor.give, person, other, span) if span else partial(editor.merge, person, other)
                add_entry(menu, words, run, enabled=not are_together)

    def _free_line(self, spans: Sequence[TimeWindow]) -> list[tuple[float, float, int]]:
        """Returns the first line with room for these spans, which may be a new one."""
        for line in self._lines:
            if not any(start < last - 1e-6 and first < end - 1e-6 for start, end, _ in line for first, last in spans):
                return line
        self._lines.append([])
        return self._lines[-1]

    def _bars(self, box: QRectF, axis: TimeAxis) -> list[tuple[QRectF, int, TimeWindow]]:
        height = (box.height() - 1) / len(self._lines)
        return [
            (span_box(axis, start, end, box.top() + row * height, height - 1), person, (start, end))
            for row, line in enumerate(self._lines)
            for start, end, person in line
        ]
