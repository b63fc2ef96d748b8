"""Lays the shown evidence over the video pane, and answers the pointer on its marks."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip, QWidget

from cuelens.core.evidence.records import EvidenceKind
from cuelens.core.media.footage import Footage
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import plain_tooltip
from cuelens.viewers.state.evidence import EvidenceState
from cuelens.viewers.state.scene import Scene

from .evidence_overlay import CLICK_HINT, draw_masks, draw_regions
from .text_overlay import draw_label
from .tile import Tile

if TYPE_CHECKING:
    from cuelens.core.evidence.display import DrawnMark
    from cuelens.core.tracks.boxes import BoxTrack


class EvidenceLayer(QObject):
    """Paints one kind of evidence on the view that the model saw. A click on a mark's effect opens that mark."""

    def __init__(self, evidence: EvidenceState, scene: Scene, pane: QWidget) -> None:
        super().__init__(pane)
        self._evidence, self._pane = evidence, pane
        self._people: dict[str, BoxTrack] = {}
        self.labels: list[tuple[DrawnMark, QRectF]] = []  # where the last paint wrote the marks' effects
        for signal in (evidence.changed, scene.tracks_loaded, scene.tracks_moved):
            signal.connect(self._follow)
        pane.installEventFilter(self)

    def draw(self, painter: QPainter, tile: Tile, footage: Footage, frame: int) -> bool:
        """Paints over one frame of a view. Returns whether that view has evidence."""
        display, kind, picture = self._evidence.display, self._evidence.video_kind, tile.picture_rect()
        if display is None or kind is None or tile.view != display.view:
            return False
        if kind is EvidenceKind.REGIONS:
            self.labels = draw_regions(painter, display, picture)
        else:
            seconds, aspect = footage.middle_of(frame), picture.width() / picture.height()
            self.labels = draw_masks(painter, display.masks_at(kind, self._people, seconds, aspect), picture)
        words = kind.capitalize() + (", by a stand-in" if display.first.stand_in else "")
        if not display.by_kind[kind].is_complete:
            words += ": unfinished"
        elif not display.strongest(kind):
            words += ": the answer ignores the video" if display.ignores_video else ": no effect beyond noise"
        elif frame not in display.by_kind[kind].baseline.inputs.recipe.frames:
            words += ", on a frame not seen"
        ink = "screen_warning" if display.first.stand_in else "on_screen"
        top = 32 if self._pane.childAt(tile.area.left() + 12, tile.area.top() + 12) else 5  # below the views' buttons
        corner = QRect(tile.area.topLeft(), QFontMetrics(theme.font(11)).size(0, words)).adjusted(10, top, 14, top)
        draw_label(painter, corner, words, Qt.AlignmentFlag.AlignTop, 11, ink)
        return True

    def eventFilter(self, pane: QObject, event: QEvent) -> bool:
        if not self.labels:
            return False
        display = self._evidence.display
        if isinstance(event, QHelpEvent) and display and (drawn := self._mark_at(QPointF(event.pos()))):
            words = plain_tooltip(f"{display.describe(drawn)}\n\n{CLICK_HINT}")
            QToolTip.showText(event.globalPos(), words, self._pane)
            return True
        is_press = event.type() == QEvent.Type.MouseButtonPress
        if is_press and isinstance(event, QMouseEvent) and (drawn := self._mark_at(event.position())):
            self._evidence.mark_clicked.emit(drawn)
            return True
        return False

    def _mark_at(self, point: QPointF) -> "DrawnMark | None":
        return next((drawn for drawn, label in self.labels if label.adjusted(-3, -3, 3, 3).contains(point)), None)

    def _follow(self) -> None:
        self._people = self._evidence.people if self._evidence.display else {}
        self.labels = []
        self._pane.update()
