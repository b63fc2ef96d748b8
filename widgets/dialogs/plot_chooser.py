"""The dialog in which the user searches a clip's signals and joints, and ticks those that a plot is to show."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, described, label, plain_tooltip, row
from cuelens.viewers.timeline.curves import CurveKey, PlotCurve
from cuelens.viewers.timeline.plots import OpenPlots, Plot
from cuelens.widgets.controls import Dropdown, Form, close_button, push_button

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class PlotChooser(QDialog):
    """Lists all that can be plotted. Each tick shows on the timeline at once."""

    def __init__(self, plots: OpenPlots, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Plots")
        self._plots, self._plot = plots, plots.to_choose
        self._offered: list[Plot | None] = []  # the entries of `plot_list`
        self.search, self.plot_list = QLineEdit(placeholderText="Such as: left wrist speed, or AU12"), Dropdown()
        self.list = described(QTreeWidget(), "Signals and joints", "Tick those that the plot is to show")
        self.list.setHeaderLabels(["Curve", "Unit", "From"])
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setStretchLastSection(False)
        self.list.setColumnWidth(1, 60)
        self.list.setColumnWidth(2, 210)
        # Main signals come first, then joints, and last the hundreds of landmarks.
        curves = sorted(plots.curves.values(), key=lambda curve: (curve.is_detail, not curve.key.is_joint))
        self._items = {curve.key: _item(curve) for curve in curves}
        self._words = {key: _plain(f"{item.text(0)} {item.text(2)}") for key, item in self._items.items()}
        self.list.addTopLevelItems(list(self._items.values()))
        self.count = label(style="muted")
        self.close_plot = push_button("C&lose this plot", "Take all the curves out of this plot")
        form, close = Form(), close_button()
        form.add("&Plot", self.plot_list, "The plot whose curves are ticked")
        form.add("&Search", self.search, "Up and Down go through the list, and Return ticks a curve or takes it out")
        buttons = row(self.count, None, self.close_plot, close)
        self.setLayout(column(form, self.list, buttons, spacing=8, margins=(14, 12, 14, 12)))
        close.clicked.connect(self.accept)
        self.close_plot.clicked.connect(lambda: self._set_curves([]))
        self.search.textChanged.connect(self._filter)
        self.plot_list.activated.connect(lambda place: self._show_plot(self._offered[place]))
        self.list.itemChanged.connect(self._follow_tick)
        for widget in (self.search, self.list):
            widget.installEventFilter(self)
        self._show_plot(self._plot)
        self._filter()
        self.search.setFocus()
        self.resize(640, 330)
        # It stands at the top, so that the plots can be seen to change.
        self.move(parent.mapToGlobal(parent.rect().topLeft()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._toggle_current()
            return True
        if watched is self.search and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _toggle_current(self) -> None:
        item = self.list.currentItem()
        if item and not item.isHidden() and item.flags() & Qt.ItemFlag.ItemIsUserCheckable:
            item.setCheckState(0, _UNCHECKED if item.checkState(0) == _CHECKED else _CHECKED)
            self.search.selectAll()

    def _filter(self) -> None:
        """Shows the curves that have all the typed words, and goes to the one of that very name, or else the first."""
        typed = _plain(self.search.text())
        found = [key for key, words in self._words.items() if all(word in words for word in typed.split())]
        shown = set(found)
        for key, item in self._items.items():
            item.setHidden(key not in shown)
        if best := min(found, key=lambda key: _plain(key.name) != typed, default=None):
            self.list.setCurrentItem(self._items[best])
        of_all = f"{len(found):,} of " if typed else ""
        self.count.setText(f"{of_all}{count_of(len(self._items), 'curve')}. Return ticks one.")

    def _keys(self) -> list[CurveKey]:
        return [curve.key for curve in self._plots.curves_in(self._plot)] if self._plot else []

    def _follow_tick(self, item: QTreeWidgetItem) -> None:
        ticked = next(key for key, other in self._items.items() if other is item)
        others = [key for key in self._keys() if key != ticked]
        self._set_curves([*others, ticked] if item.checkState(0) == _CHECKED else others)

    def _set_curves(self, keys: list[CurveKey]) -> None:
        self._show_plot(self._plots.set_curves(self._plot, keys))

    def _show_plot(self, plot: Plot | None) -> None:
        """Ticks the curves of a plot, or none for a new one."""
        plots, self._plot = self._plots, plot
        self._offered = [None, *plots.shown]
        self.plot_list.clear()
        titles = (", ".join(curve.title for curve in plots.curves_in(each)) for each in plots.shown)
        self.plot_list.addItems(["A new plot", *titles])
        self.plot_list.setCurrentIndex(self._offered.index(plot) if plot in self._offered else 0)
        keys = set(self._keys())
        fixed = plots.picked.key if plot is plots.of_pick and plots.picked else None  # the body pane chooses that one
        self.close_plot.setEnabled(bool(keys) and fixed is None)
        self.list.blockSignals(True)
        for key, item in self._items.items():
            item.setCheckState(0, _CHECKED if key in keys else _UNCHECKED)
            checkable = Qt.ItemFlag.ItemIsUserCheckable
            item.setFlags(item.flags() & ~checkable if key == fixed else item.flags() | checkable)
        self.list.blockSignals(False)


def _item(curve: PlotCurve) -> QTreeWidgetItem:
    origin = f"Estimated by {curve.models}" if curve.models else curve.file.path.name
    item = QTreeWidgetItem([curve.title, curve.unit, origin])
    for place in (0, 2):
        item.setToolTip(place, plain_tooltip(item.text(place)))
    return item


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())
