"""A chart in the window: it shows values under the pointer, zooms, and opens a bar's or a point's questions."""

from collections.abc import Callable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from cuelens.core.analysis.table import ResultTable, TableLine
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import ElidedLabel, column, described, label, row

from .chart_plot import ChartMark, ChartPlot
from .grid import describe_cell

Zoom = tuple[float, float] | None  # the values at the ends of the axis, or None for the whole chart

_ZOOM_STEP = 1.5
_WIDEST_VALUES, _REACH = 460, 5  # pixels
_KEYS = "The arrows go from figure to figure, and Return opens its questions. + and - zoom, and 0 resets."


class ChartView(QWidget):
    """An interactive plot, under the buttons that zoom it."""

    opened = Signal(object, int)  # a line, and a column

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.plot = InteractivePlot(table)
        self.zoom_in = _button("Zoom in", "+", "magnify-plus-outline", lambda: self.plot.zoom_by(_ZOOM_STEP))
        self.zoom_out = _button("Zoom out", "-", "magnify-minus-outline", lambda: self.plot.zoom_by(1 / _ZOOM_STEP))
        self.reset = _button("Reset zoom", "0", "arrow-expand-all", lambda: self.plot.set_zoom(None))
        self.reset.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        hint = ElidedLabel("Drag or Ctrl+wheel to zoom", "muted")
        buttons = row(None, hint, self.zoom_in, self.zoom_out, self.reset, spacing=4)
        self.setLayout(column(buttons, self.plot, spacing=0))
        self.setFocusProxy(self.plot)
        self.plot.opened.connect(self.opened)
        self.plot.view_box.sigRangeChanged.connect(self._enable_buttons)

    def show_lines(self, lines: Sequence[TableLine], width: int) -> None:
        self.plot.show_lines(lines, width)
        self.setFixedSize(width, self.reset.sizeHint().height() + self.plot.height())
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        for button in (self.zoom_out, self.reset):
            button.setEnabled(self.plot.zoom is not None)


class InteractivePlot(ChartPlot):
    """Adds the pointer and the keyboard to a ChartPlot. Only the values' axis zooms, so every name stays in view."""

    opened = Signal(object, int)  # a line, and a column
    zooms = True

    def __init__(self, table: ResultTable) -> None:
        super().__init__(table, theme.name())
        self.current = 0  # the index in `marks` of the one that the keys act on
        self._hovered: ChartMark | None = None
        # Qt's own tooltips come late, and go at any change of focus.
        self.values_label = label(wrap=True)
        self.values_label.setParent(self)
        self.values_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        background, border = self.colour("raised").name(), self.colour("handle").name()
        self.values_label.setStyleSheet(f"background: {background}; border: 1px solid {border}; padding: 4px")
        self.values_label.hide()
        self._drawn: tuple[list[int], int] | None = None
        self.view_box.setMouseMode(pg.ViewBox.RectMode)
        self.view_box.rbScaleBox.setPen(pg.mkPen(self.colour("accent")))
        self.view_box.rbScaleBox.setBrush(self.colour("accent", alpha=50))
        self.scene().sigMouseClicked.connect(self._clicked)
        self.setAccessibleName(f"Chart: {table.title}")
        self.setAccessibleDescription(_KEYS)

    @property
    def zoom(self) -> Zoom:
        low, high = self._visible_range()
        if high - low > 0.999 * (self.full_range[1] - self.full_range[0]):
            return None
        return low / self.pixels_per_value, high / self.pixels_per_value

    def set_zoom(self, zoom: Zoom) -> None:
        ends = self.full_range if zoom is None else [value * self.pixels_per_value for value in zoom]
        self.view_box.setRange(**{"xRange" if self.is_bars else "yRange": ends}, padding=0)
        self.values_label.hide()
        self.viewport().update()

    def zoom_by(self, factor: float) -> None:
        """Zooms around the middle; or, if the keyboard is in the chart, around the current figure."""
        low, high = (end / self.pixels_per_value for end in self._visible_range())
        centre = (low + high) / 2
        if self.hasFocus() and self.marks:
            centre = self.marks[self.current].cell.value or 0
        self.set_zoom((centre + (low - centre) / factor, centre + (high - centre) / factor))

    def show_lines(self, lines: Sequence[TableLine], width: int) -> None:
        """Keeps the zoom, and does nothing if these lines are drawn at this width already."""
        wanted = ([id(line) for line in lines], width)
        if wanted != self._drawn:
            zoom = self.zoom if self._drawn else None
            self._drawn, self._hovered = wanted, None
            super().show_lines(lines, width)
            self.set_zoom(zoom)

    def continue_from(self, other: "InteractivePlot") -> None:
        """Takes over the zoom and the current figure of the chart that this one replaces."""
        self.current = max(0, min(other.current, len(self.marks) - 1))
        self.set_zoom(other.zoom)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        """Outlines the figure under the pointer, and the one that the keys act on."""
        current = self.marks[self.current] if self.hasFocus() and self.marks else None
        for mark, thickness in ((self._hovered, 1), (current, 2)):
            if mark and self._is_in_view(mark):
                painter.setPen(QPen(self.colour("accent"), thickness))
                painter.drawRoundedRect(self.mark_box(mark), 3, 3)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_dragging = event.buttons() != Qt.MouseButton.NoButton
        self._hover(None if is_dragging else self._mark_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hover(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel zooms only with Ctrl, so that alone it still scrolls the page."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            self._hover(None)
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.viewport().update()
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._go_to(self.current)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.viewport().update()
        self.values_label.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Down | Qt.Key.Key_Right:
                self._go_to(self.current + 1)
            case Qt.Key.Key_Up | Qt.Key.Key_Left:
                self._go_to(self.current - 1)
            case Qt.Key.Key_Home:
                self._go_to(0)
            case Qt.Key.Key_End:
                self._go_to(len(self.marks) - 1)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter | Qt.Key.Key_Space if self.marks:
                self._open(self.marks[self.current])
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal:
                self.zoom_by(_ZOOM_STEP)
            case Qt.Key.Key_Minus:
                self.zoom_by(1 / _ZOOM_STEP)
            case Qt.Key.Key_0 | Qt.Key.Key_Escape:
                self.set_zoom(None)
            case _:
                event.ignore()

    def _visible_range(self) -> list[float]:
        return list(self.view_box.viewRange()[0 if self.is_bars else 1])

    def _is_in_view(self, mark: ChartMark) -> bool:
        """A bar's row always is. A point may be zoomed out of view."""
        return self.is_bars or bool(self.view_box.sceneBoundingRect().contains(self.mark_box(mark).center()))

    def _mark_at(self, point: QPointF) -> ChartMark | None:
        """Returns the nearest figure that the point is on, or within a few pixels of."""
        near = QRectF(point, point).adjusted(-_REACH, -_REACH, _REACH, _REACH)
        marks = [mark for mark in self.marks if self.mark_box(mark).intersects(near) and self._is_in_view(mark)]
        return min(marks, key=lambda mark: (self.mark_box(mark).center() - point).manhattanLength(), default=None)

    def _hover(self, mark: ChartMark | None) -> None:
        if mark is self._hovered:
            return
        self._hovered = mark
        opens = mark is not None and mark.cell.opens
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if opens else Qt.CursorShape.ArrowCursor)
        self.viewport().update()
        if mark:
            self._show_values(mark, "Click")
        else:
            self.values_label.hide()

    def _go_to(self, index: int) -> None:
        """Makes a figure the current one, brings it into view, and shows its values."""
        if not 0 <= index < len(self.marks):
            return
        self.current, mark = index, self.marks[index]
        value = mark.cell.value or 0
        if (zoom := self.zoom) and not zoom[0] <= value <= zoom[1]:
            half = (zoom[1] - zoom[0]) / 2
            self.set_zoom((value - half, value + half))
        page = self.parentWidget()
        while page and not isinstance(page, QScrollArea):
            page = page.parentWidget()
        if page:
            centre = self.mapTo(page.widget(), self.mark_box(mark).center().toPoint())
            page.ensureVisible(centre.x(), centre.y(), 0, 80)
        self.viewport().update()
        self._show_values(mark, "Press Return")

    def _show_values(self, mark: ChartMark, how_to_open: str) -> None:
        """Shows a figure's values below it, or above it if there is no room. They may cover the section's table."""
        section = self.parentWidget().parentWidget()
        values, room = self.values_label, section.visibleRegion().boundingRect()
        values.setParent(section)
        values.setText(describe_cell(self.table, mark.line, mark.column, how_to_open))
        values.ensurePolished()
        width = min(_WIDEST_VALUES, room.width(), values.fontMetrics().size(0, values.text()).width() + 24)
        values.resize(width, values.heightForWidth(width))
        box = self.mark_box(mark).translated(self.mapTo(section, QPointF()))
        left = min(box.center().x(), room.right() - width)
        top = (
            box.bottom() + 4 if box.bottom() + 4 + values.height() <= room.bottom() else box.top() - 4 - values.height()
        )
        values.move(round(max(room.left(), left)), round(max(room.top(), top)))
        values.show()
        values.raise_()

    def _clicked(self, click: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        """pyqtgraph reports a click only if it was no drag."""
        mark = self._mark_at(click.scenePos())
        if mark and click.button() == Qt.MouseButton.LeftButton:
            self.current = next(index for index, other in enumerate(self.marks) if other is mark)
            self._open(mark)

    def _open(self, mark: ChartMark) -> None:
        if mark.cell.opens:
            self.values_label.hide()
            self.opened.emit(mark.line, mark.column)


def _button(text: str, key: str, glyph: str, act: Callable[[], None]) -> QToolButton:
    button = described(QToolButton(), text, f"{text} ({key}). Once zoomed in, drag the axis to move along it.")
    button.setText(text)
    button.setIcon(theme.icon(glyph, theme.colour("muted")))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # each has a key in the chart
    button.clicked.connect(act)
    return button
