"""The list of analyses, and the chosen one's tables, worked out off the window's thread."""

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QGraphicsOpacityEffect,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QScrollArea,
    QWidget,
)

from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.registry import ANALYSES
from cuelens.core.analysis.table import ResultTable, TableLine
from cuelens.core.errors import Cancelled
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import clear_layout, column, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.state.selection import Scope, Selection

from .controls import AnalysisControls, AvailableChoices
from .section import TableSection

_VIEW = Qt.ItemDataRole.UserRole
_SCROLL_BAR = 10
_BREATH = 5  # milliseconds


class CompareView(QWidget):
    opened = Signal(object)  # a Scope

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._worker = WorkerThread(self, "compare")
        self._study: Study | None = None  # the worker's own connection
        self._asked: object = None
        self._catalog: object = None
        self._shown = ""
        self.sections: list[TableSection] = []
        self.list = _view_list()
        self.controls = AnalysisControls()
        self.busy = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.busy.setAccessibleName("Working out the figures")
        self.busy.setFixedWidth(90)
        self.busy.hide()
        self._column = column(spacing=6)
        inside = QWidget()
        inside.setObjectName("clear")
        inside.setLayout(column(self._column, None, spacing=0))
        self.page = QScrollArea(widgetResizable=True)
        self.page.setWidget(inside)
        self.page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page.installEventFilter(self)
        self._dimming = QGraphicsOpacityEffect(self.page, opacity=0.35)
        self._dimming.setEnabled(False)
        self.page.setGraphicsEffect(self._dimming)
        self.setLayout(row(self.list, column(row(self.controls, None, self.busy, margins=(6, 2, 12, 0)), self.page)))
        self.setFocusProxy(self.list)
        self.list.currentItemChanged.connect(self.refresh)
        self.list.itemActivated.connect(lambda: self.section and self.section.grid and self.section.grid.setFocus())
        self.controls.changed.connect(self.refresh)
        selection.listed.connect(self.refresh)

    @property
    def view(self) -> str:
        return str(self.list.currentItem().data(_VIEW))

    @property
    def section(self) -> TableSection | None:
        """The one with the focus, or else the first with a table."""
        focus = QApplication.focusWidget()
        filled = [section for section in self.sections if section.grid]
        return next((section for section in filled if focus and section.isAncestorOf(focus)), next(iter(filled), None))

    def choose(self, view: str) -> None:
        for at in range(self.list.count()):
            if self.list.item(at).data(_VIEW) == view:
                self.list.setCurrentRow(at)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        view, path = self.view, self._selection.study.path
        self.controls.show_for(view)
        choice = self.controls.choice(self._selection.query)
        asked, catalog = (view, choice, theme.name()), self._selection.study.catalog
        is_new = asked != self._asked
        # While a batch writes, each working-out is let finish, and the figures stay usable.
        if not is_new and (catalog is self._catalog or self._worker.busy):
            return
        self._asked, self._catalog = asked, catalog

        def work(job: Job) -> tuple[list[ResultTable], AvailableChoices]:
            def check() -> None:
                if job.cancelled():
                    raise Cancelled

            study = self._study = self._study or Study(path)
            with study.reading():
                sample = AnalysisData(study, choice, check)
                return ANALYSES[view].make(sample), AvailableChoices.of(sample, view)

        self._worker.submit(
            work,
            lambda result: self._show(view, *result),
            lambda message: self._show(view, [ResultTable("", ANALYSES[view].title, note=message)], None),
        )
        if is_new:
            QTimer.singleShot(150, self, lambda: self._show_busy(self._worker.busy))

    def shut_down(self) -> None:
        self._worker.close(lambda: self._study.close() if self._study else None)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _show_busy(self, busy: bool) -> None:
        """Figures that are about to be replaced cannot be clicked."""
        self.busy.setVisible(busy)
        self.page.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, busy)
        self._dimming.setEnabled(busy)

    def _show(self, view: str, tables: list[ResultTable], offer: AvailableChoices | None) -> None:
        # Building the tables and painting them each take a while, so keys and clicks get a turn in between.
        self.page.setUpdatesEnabled(False)
        QTimer.singleShot(_BREATH, self, lambda: self.page.setUpdatesEnabled(True))
        self._show_busy(False)
        self.controls.show_for(view, offer)
        before = self.sections if view == self._shown else []
        self._shown, self.sections = view, [TableSection(table) for table in tables]
        focused = None
        for old, new in zip(before, self.sections, strict=False):
            if old.grid and new.grid and old.table.headings == new.table.headings:
                new.grid.sort_by(old.grid.order)
                place = old.grid.currentIndex()
                new.grid.setCurrentIndex(new.grid.cells.index(place.row(), place.column()))
                focused = new.grid if old.grid.hasFocus() else focused
        if (focus := QApplication.focusWidget()) and self.page.isAncestorOf(focus):
            self.list.setFocus()
        clear_layout(self._column)
        for section in self.sections:
            section.opened.connect(self._open)
            self._column.addWidget(section)
        self._fit()
        for section in self.sections:
            section.show()
        if focused:
            focused.setFocus()
        for old, new in zip(before, self.sections, strict=False):
            if old.grid and new.grid:
                new.grid.scroll_like(old.grid)
        if not before:
            self.page.verticalScrollBar().setValue(0)
        self.refresh()  # a chosen run may have gone

    def _fit(self) -> None:
        for section in self.sections:
            section.fit(self.page.size() - QSize(_SCROLL_BAR, 0))

    def _open(self, table: ResultTable, line: TableLine, column: int) -> None:
        cell = line.cells[column]
        assert cell.at is not None
        verdicts = self.controls.choice("").verdicts
        words = table.words_for(line, column) + f" ({verdicts} verdicts)" * (verdicts != "final")
        misses = None if cell.misses is None else cell.misses + 1
        first = None if cell.first is None else cell.first + 1
        runs = [run.uid for run in cell.runs or line.runs]
        self.opened.emit(Scope(words, cell.at + 1, misses, table.misses_are, runs, first))


def _view_list() -> QListWidget:
    made = QListWidget()
    made.setObjectName("views")
    made.setAccessibleName("Analyses")
    made.setToolTip("Up and Down choose an analysis, and Return enters its table")
    made.setFixedWidth(176)
    section = ""
    for name, view in ANALYSES.items():
        if view.section != section:
            section = view.section
            heading = QListWidgetItem(section.upper(), made)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(theme.font(10, bold=True))
            heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
            heading.setSizeHint(QSize(0, 32 if made.count() > 1 else 22))
        item = QListWidgetItem(view.title, made)
        item.setData(_VIEW, name)
        item.setSizeHint(QSize(0, 28))
    made.setCurrentRow(1)
    return made
