"""The timeline. A click or drag moves the playhead, a drag on a track slides it, and the wheel zooms."""

from functools import partial

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from cuelens.core.tracks.track import track_key
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import plain_tooltip
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.alignment import TrackAlignment
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.review_cursor import ReviewCursor
from cuelens.viewers.state.selection import Selection
from cuelens.viewers.state.speaker_editor import SpeakerEditor

from .axis import TimeAxis
from .badges import Badge, draw_tag, tags_of
from .building import lanes_of
from .drags import Edge, Grab
from .filmstrip import FilmstripLane, Thumbnails
from .lane import Lane, PointerTarget, RulerLane, SeenFramesLane
from .plot import JointPlotLane, pick_menu
from .speaker_menus import menu_of_all, speaker_menu
from .titles import draw_title
from .track_lanes import SpeakerLane

_GUTTER = 178
_GAP = 2
_SHORTEST_VIEW = 0.25  # seconds
_MOST_STRETCH = 16  # pixels per share


class Timeline(QWidget):
    changed = Signal()  # the lanes, or the seconds in view

    def __init__(
        self,
        player: Player,
        selection: Selection,
        alignment: TrackAlignment,
        debugging: DebugState,
        reviewing: ReviewCursor,
    ) -> None:
        super().__init__()
        self._player, self._alignment, self._debugging = player, alignment, debugging
        self._clock, self._scene, self._selection = player.clock, player.scene, selection
        self._thumbnails = Thumbnails(self, lambda: player.is_struggling or player.scene.clip_cache.is_decoding)
        self._span: tuple[float, float] | None = None  # None shows the whole clip
        self._framed: object = None  # the case and length that the span was chosen for
        self._cache: QPixmap | None = None
        self._playhead = 0
        self._dragging: Qt.MouseButton | None = None
        self._grab: Grab | None = None
        self._edge: Edge | None = None
        self.speakers = SpeakerEditor(player.scene, alignment)
        self._reviewing = reviewing
        self._marking: tuple[float, bool] | None = None  # the span's fixed end, and whether it is to be the interval
        self._last_x = 0.0
        self.lanes: list[Lane] = []
        self._seen: list[SeenFramesLane] = []  # also while they are folded away
        self.is_folded = False
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        scene = self._scene
        for signal in (
            scene.tracks_loaded,
            scene.tracks_moved,
            scene.waveform_loaded,
            scene.picked,
            selection.selected,
            selection.updated,
            debugging.changed,
            debugging.marked,
        ):
            signal.connect(self._build)
        scene.cleared.connect(self._let_go)
        scene.cleared.connect(self._redraw)
        alignment.chose.connect(self._redraw)
        reviewing.marked.connect(self._redraw)
        self._clock.changed.connect(self._frame_interval)
        self._clock.moved.connect(self._follow)
        self._redraw_soon = QTimer(self, singleShot=True, interval=80)
        self._redraw_soon.timeout.connect(self._redraw_filmstrip)
        self._thumbnails.arrived.connect(lambda: self._redraw_soon.isActive() or self._redraw_soon.start())

    @property
    def axis(self) -> TimeAxis:
        return TimeAxis(*(self._span or (0.0, self._clock.duration)), _GUTTER, self.width() - 8)

    @property
    def natural_height(self) -> int:
        return sum(lane.height + _GAP for lane in self.lanes) + 4

    def boxes(self) -> list[tuple[Lane, QRectF]]:
        spare, extra = self.height() - self.natural_height, sum(lane.extra for lane in self.lanes)
        is_roomy = spare >= extra
        share = min(_MOST_STRETCH, (spare - extra * is_roomy) // max(sum(lane.stretch for lane in self.lanes), 1))
        placed, top = [], 0
        for lane in self.lanes:
            height = lane.height + lane.extra * is_roomy + lane.stretch * max(share, 0)
            placed.append((lane, QRectF(_GUTTER, top, self.width() - 8 - _GUTTER, height)))
            top += height + _GAP
        return placed

    def badges(self) -> list[Badge]:
        return tags_of(self.boxes(), self._alignment, self._scene.tracks)

    def show_span(self, start: float, length: float) -> None:
        duration = self._clock.duration
        length = min(max(length, _SHORTEST_VIEW), duration)
        start = min(max(start, 0.0), duration - length)
        self._span = (start, start + length) if length < duration else None
        self._redraw()
        self.changed.emit()

    def zoom_by(self, factor: float, about: float | None = None) -> None:
        axis = self.axis
        about = min(max(self._clock.time, axis.start), axis.end) if about is None else about
        factor = min(factor, (axis.end - axis.start) / _SHORTEST_VIEW)
        if factor > 0:
            self.show_span(about - (about - axis.start) / factor, (axis.end - axis.start) / factor)

    def fit(self) -> None:
        self.show_span(0, self._clock.duration)

    def fold(self, is_folded: bool) -> None:
        """Leaves only the ruler and the filmstrip, so that the picture gets the room."""
        if is_folded != self.is_folded:
            self.is_folded = is_folded
            self._build()

    def step_seen(self, direction: int) -> None:
        """Goes to the next or the previous frame that a pinned run saw."""
        now = self._clock.time
        seen = [(seconds, lane) for lane in self._seen for seconds in lane.frames.values()]
        if onward := [(seconds, lane) for seconds, lane in seen if (seconds - now) * direction > 1e-6]:
            seconds, lane = min(onward, key=lambda pair: abs(pair[0] - now))
            lane.show(seconds)

    def choose_joint(self) -> None:
        self.fold(False)
        if box := next((box for lane, box in self.boxes() if isinstance(lane, JointPlotLane)), None):
            pick_menu(self._scene, self).popup(self.mapToGlobal(QPoint(8, int(box.top()) + 20)))

    def choose_speaker(self) -> None:
        self.fold(False)
        if box := next((box for lane, box in self.boxes() if isinstance(lane, SpeakerLane)), None):
            menu_of_all(self.speakers, self._clock.time, self).popup(self.mapToGlobal(QPoint(8, int(box.bottom()))))

    def cancel_drag(self) -> bool:
        """Says whether one was being dragged."""
        edge, self._edge = self._edge, None
        self._redraw()
        return edge is not None

    def shut_down(self) -> None:
        self._thumbnails.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._cache is None or self._cache.devicePixelRatio() != self.devicePixelRatioF():
            self._cache = QPixmap(self.size() * self.devicePixelRatioF())
            self._cache.setDevicePixelRatio(self.devicePixelRatioF())
            self._draw_lanes(self._cache, self.rect())
        axis, now = self.axis, self._clock.time
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._cache)
            if self._scene.loading or not self.lanes:
                return
            for lane, box in self.boxes():
                if isinstance(lane, JointPlotLane) and event.rect().left() < _GUTTER:
                    painter.setFont(theme.font(11))
                    painter.setPen(theme.colour("muted"))
                    painter.drawText(QPointF(22, box.top() + 31), lane.words_at(now))
            if axis.start <= now <= axis.end:
                x = axis.x(now)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.colour("text"), 1.4))
                painter.setBrush(theme.colour("text"))
                painter.drawLine(QLineF(x, 2, x, self.boxes()[-1][1].bottom()))
                painter.drawPolygon([QPointF(x - 4, 1), QPointF(x + 4, 1), QPointF(x, 7)])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            target = self._target(QPointF(event.pos()))
            words = plain_tooltip(target.words if target else "")
            if target and target.slides:
                hint = f"Drag to slide {target.slides.path.name} against the clip (Alt+Left, Alt+Right)"
                words = plain_tooltip(f"{target.words}\n\n{hint}".strip())
            QToolTip.showText(event.globalPos(), words, self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        axis, turned = self.axis, event.angleDelta()
        if event.position().x() < _GUTTER:
            event.ignore()  # over the titles, the wheel scrolls the lanes
        elif abs(turned.x()) > abs(turned.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.show_span(axis.start - (turned.x() or turned.y()) / axis.scale, axis.end - axis.start)
        else:
            self.zoom_by(1.3 ** (turned.y() / 120), axis.time(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        target, self._last_x = self._target(event.position()), event.position().x()
        lane, _ = self._lane_at(event.position())
        if event.button() == Qt.MouseButton.RightButton and isinstance(lane, SpeakerLane):
            self._offer(lane, event.position(), target)
        elif event.button() != Qt.MouseButton.LeftButton:
            self._dragging = self._dragging or event.button()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self._last_x >= _GUTTER - 4 and self.lanes:
            self._marking = (self._time_at(self._last_x), False)
            self._mark_to(self._last_x)
        elif target and target.other_end is not None:
            self._marking = (target.other_end, True)
        elif target and target.turn and target.is_end is not None:
            self._edge = Edge(*target.turn, target.is_end, self._last_x)
        elif target and target.click:
            target.click()
        elif target and target.slides:
            self._grab = Grab(target.slides, self._last_x)
        elif self._last_x >= _GUTTER - 4 and self.lanes:
            self._dragging = event.button()
            self._player.set_scrubbing(True)
            self._player.seek(self.axis.time(self._last_x))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        axis, x = self.axis, event.position().x()
        if self._marking:
            self._mark_to(x)
        elif self._edge:
            self._edge.drag(x, self._time_at(x))
            self._player.stop_at(self._time_at(x))
            self._redraw()
        elif self._grab:
            self._slide(self._grab, x)
        elif self._dragging == Qt.MouseButton.LeftButton:
            self._player.seek(min(max(axis.time(x), axis.start), axis.end))
        elif self._dragging:
            self.show_span(axis.start - (x - self._last_x) / axis.scale, axis.end - axis.start)
        else:
            self.setCursor(_cursor_for(self._target(event.position())))
        self._last_x = x

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._marking and event.button() == Qt.MouseButton.LeftButton:
            (_, is_interval), self._marking = self._marking, None
            if is_interval and self._reviewing.span:
                self._reviewing.interval_dragged.emit()
        elif (edge := self._edge) and event.button() == Qt.MouseButton.LeftButton:
            self._edge = None
            if edge.span:
                self.speakers.move(edge.turn, edge.file, *edge.span)
            else:
                self._player.seek(self._time_at(edge.x))
        elif self._grab and event.button() == Qt.MouseButton.LeftButton:
            grab, self._grab = self._grab, None
            if grab.moved:
                self._alignment.keep()
            else:
                self._player.seek(self.axis.time(grab.x))
                self._player.set_scrubbing(False)
        elif event.button() == self._dragging:
            self._dragging = None
            if event.button() == Qt.MouseButton.LeftButton:
                self._player.set_scrubbing(False)

    def _time_at(self, x: float) -> float:
        return round(min(max(self.axis.time(x), 0.0), self._clock.duration), 2)

    def _mark_to(self, x: float) -> None:
        """The picture follows, so that the end can be put on a movement."""
        assert self._marking is not None
        self._reviewing.mark((self._marking[0], self._time_at(x)))
        self._player.stop_at(self._time_at(x))

    def _slide(self, grab: Grab, x: float) -> None:
        if grab.moved and not self._alignment.sliding:
            return  # cancelled, and the button is still down
        if grab.reaches(x):
            self._alignment.slide(grab.file, grab.file.offset + round((x - grab.x) / self.axis.scale, 2))

    def _let_go(self) -> None:
        if self._grab and self._grab.moved:
            self._alignment.cancel()
        self._grab = self._edge = None

    def _offer(self, lane: SpeakerLane, point: QPointF, target: PointerTarget | None = None) -> None:
        speaker_menu(self.speakers, lane.name, self, target.turn if target else None).popup(
            self.mapToGlobal(point.toPoint())
        )

    def _lane_at(self, point: QPointF) -> tuple[Lane | None, QRectF]:
        boxes = () if self._scene.loading else self.boxes()
        under = ((lane, box) for lane, box in boxes if box.top() <= point.y() < box.bottom() + _GAP)
        return next(under, (None, QRectF()))

    def _target(self, point: QPointF) -> PointerTarget | None:
        if self._scene.loading:
            return None
        target = next((tag.target for tag in self.badges() if tag.box.contains(point)), None) or self._lane_target(
            point
        )
        return target._replace(slides=None) if target and not self._alignment.files else target

    def _lane_target(self, point: QPointF) -> PointerTarget | None:
        lane, box = self._lane_at(point)
        if lane is None:
            return None
        if point.x() >= _GUTTER - 4:
            return lane.target(point, box, self.axis)
        if isinstance(lane, JointPlotLane):
            return PointerTarget("Choose the joint and what to plot (P)", self.choose_joint)
        offer = partial(self._offer, lane, QPointF(8, box.bottom())) if isinstance(lane, SpeakerLane) else None
        return PointerTarget(lane.about or lane.title, offer)

    def _build(self) -> None:
        if self._scene.loading:
            return  # keeping its height until the next clip's lanes are known, so that the window jumps once
        self.lanes = (
            lanes_of(self._player, self._selection, self._debugging, self._reviewing, self._thumbnails)
            if self._scene.duration > 0
            else []
        )
        self._seen = [lane for lane in self.lanes if isinstance(lane, SeenFramesLane)]
        if self.is_folded and any(isinstance(lane, FilmstripLane) for lane in self.lanes):
            self.lanes = [lane for lane in self.lanes if isinstance(lane, RulerLane | FilmstripLane)]
        self.setMinimumHeight(self.natural_height)
        self._redraw()
        self.changed.emit()

    def _frame_interval(self) -> None:
        """For a new question: the whole clip, unless its interval would be too small to see."""
        clock = self._clock
        framed = (self._selection.case.row, clock.duration, clock.interval)
        if framed != self._framed:
            self._framed = framed
            start, end = clock.interval or (0.0, clock.duration)
            length = max(3 * (end - start), 20.0)
            self.show_span((start + end - length) / 2, length if 3 * length < clock.duration else clock.duration)

    def _follow(self) -> None:
        axis, now = self.axis, self._clock.time
        if self._span and not (self._dragging or self._grab or self._edge) and not axis.start <= now <= axis.end:
            self.show_span(now - 0.1 * (axis.end - axis.start), axis.end - axis.start)
        x = round(self.axis.x(now))
        for place in (self._playhead, x):
            self.update(QRect(place - 6, 0, 13, self.height()))
        if self.lanes and isinstance(self.lanes[-1], JointPlotLane):
            self.update(QRect(0, int(self.boxes()[-1][1].top()) + 18, _GUTTER, 18))
        self._playhead = x

    def _redraw(self) -> None:
        self._cache = None
        self._playhead = round(self.axis.x(self._clock.time))  # where the next move must wipe it from
        self.update()

    def _redraw_filmstrip(self) -> None:
        """Its pictures come one by one, and the other lanes are too slow to draw again with each."""
        for lane, box in self.boxes():
            if isinstance(lane, FilmstripLane) and self._cache is not None:
                self._draw_lanes(self._cache, box.toRect())
                self.update(box.toRect())

    def _draw_lanes(self, pixmap: QPixmap, part: QRect) -> None:
        axis, boxes = self.axis, self.boxes()
        with QPainter(pixmap) as painter:
            painter.setClipRect(part)
            painter.fillRect(part, theme.colour("panel"))
            if self._scene.loading or not self.lanes:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if interval := self._clock.interval:
                left, right = max(axis.x(interval[0]), axis.left), min(axis.x(interval[1]), axis.right)
                painter.fillRect(
                    QRectF(left, 0, max(right - left, 0), boxes[-1][1].bottom()),
                    theme.colour("accent", alpha=26),
                )
            within = Qt.ClipOperation.IntersectClip
            for lane, box in (placed for placed in boxes if placed[1].intersects(part)):
                painter.setFont(theme.font(11))
                if any(track_key(file) == self._alignment.chosen for file in lane.files):
                    painter.fillRect(QRectF(1, box.top(), 2, box.height()), theme.colour("accent"))
                if isinstance(lane, SpeakerLane):
                    lane.held = self._edge
                draw_title(painter, lane, box)
                painter.save()
                painter.setClipRect(box.adjusted(-2 if isinstance(lane, SeenFramesLane) else 0, -1, 0, 1), within)
                lane.draw(painter, box, axis)
                painter.restore()
            if span := self._reviewing.span:
                painter.setClipRect(QRectF(axis.left - 1, 0, axis.right - axis.left + 2, self.height()), within)
                painter.setPen(QPen(theme.colour("warning"), 1.4))
                painter.setBrush(theme.colour("warning", alpha=45))
                painter.drawRect(QRectF(axis.x(span[0]), 1, axis.x(span[1]) - axis.x(span[0]), boxes[-1][1].bottom()))
                painter.setClipRect(part)
            for tag in self.badges():
                draw_tag(painter, tag)


def _cursor_for(target: PointerTarget | None) -> Qt.CursorShape:
    if target and target.click:
        return Qt.CursorShape.PointingHandCursor
    if target and target.is_end is not None:
        return Qt.CursorShape.SplitHCursor
    return (
        Qt.CursorShape.SizeHorCursor
        if target and (target.slides or target.other_end is not None)
        else Qt.CursorShape.ArrowCursor
    )
