"""The Compare page: the list of analyses, and the chosen one's tables, which are worked out off the window's thread."""

import sys

from PySide6 import QtWidgets
from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QScrollArea,
    QWidget,
)

from cuelens.core.analysis import ANALYSES, Analysis
from cuelens.core.analysis.data import AnalysisData
from cuelens.core.analysis.table import ResultTable, TableLine
from cuelens.core.errors import Cancelled
from cuelens.core.scoring.verdicts import FINAL
from cuelens.core.study import Study
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import clear_layout, column, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.viewers.state.selection import Scope, Selection

from .controls import AnalysisControls, AvailableChoices
from .section import TableSection

_CHART_MODULE = f"{__package__}.chart_view"
_NAME_ROLE = Qt.ItemDataRole.UserRole
_SCROLL_BAR = 10
_PAINT_DELAY = 5  # milliseconds


class CompareView(QWidget):
    """Holds the chosen analysis and its sections. It works them out again when the query, a control or the study
    changes.
    """

    opened = Signal(object)  # a Scope

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._worker = WorkerThread(self, "compare")
        self._study: Study | None = None  # the worker's own connection
        # What the worker was last asked for, and the study's catalog at that time, which every write replaces.
        self._asked: object = None
        self._catalog: object = None
        self._shown: Analysis | None = None
        self.sections: list[TableSection] = []
        self.list = _analysis_list()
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
        self._cover = QWidget(self.page)  # not an opacity effect, which garbles a page that has a chart
        self._cover.hide()
        self.setLayout(row(self.list, column(row(self.controls, None, self.busy, margins=(6, 2, 12, 0)), self.page)))
        self.setFocusProxy(self.list)
        self.list.currentItemChanged.connect(self.refresh)
        self.list.itemActivated.connect(lambda: self.section and self.section.grid and self.section.grid.setFocus())
        self.controls.changed.connect(self.refresh)
        selection.listed.connect(self.refresh)

    @property
    def view(self) -> str:
        """The name of the chosen analysis."""
        return str(self.list.currentItem().data(_NAME_ROLE))

    @property
    def section(self) -> TableSection | None:
        """The section that has the focus, or else the first that has a table."""
        focus = QApplication.focusWidget()
        filled = [section for section in self.sections if section.grid]
        return next((section for section in filled if focus and section.isAncestorOf(focus)), next(iter(filled), None))

    def choose(self, view: str) -> None:
        for number in range(self.list.count()):
            if self.list.item(number).data(_NAME_ROLE) == view:
                self.list.setCurrentRow(number)

    def refresh(self) -> None:
        """Starts working out the chosen analysis, unless the page is hidden or nothing has changed."""
        if not self.isVisible():
            return
        analysis, path = ANALYSES[self.view], self._selection.study.path
        self.controls.show_for(analysis)
        request = self.controls.request(self._selection.query)
        asked, catalog = (analysis, request, theme.name()), self._selection.study.catalog
        is_new = asked != self._asked
        # While a batch keeps writing, each job is allowed to finish, so that the figures stay usable.
        if not is_new and (catalog is self._catalog or self._worker.busy):
            return
        self._asked, self._catalog = asked, catalog

        def work(job: Job) -> tuple[list[ResultTable], AvailableChoices]:
            def check_cancelled() -> None:
                if job.cancelled():
                    raise Cancelled

            study = self._study = self._study or Study(path)
            with study.reading():
                data = AnalysisData(study, request, check_cancelled)
                return analysis.tables(data), AvailableChoices.of(data, analysis)

        self._worker.submit(
            work,
            lambda result: self._show_when_loaded(analysis, *result),
            lambda message: self._show_error(analysis, message),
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
        """Dims the figures that are about to be replaced, and keeps them from being clicked."""
        self.busy.setVisible(busy)
        if busy:
            shade = theme.colour("window", alpha=165)
            self._cover.setStyleSheet(f"background: {shade.name(QColor.NameFormat.HexArgb)}")
            self._cover.raise_()
        self._cover.setVisible(busy)

    def _show_when_loaded(self, analysis: Analysis, tables: list[ResultTable], available: AvailableChoices) -> None:
        """Shows the tables. Before the first chart, the worker's thread imports pyqtgraph, since that is slow."""
        if _CHART_MODULE in sys.modules or not any(table.chart and table.lines for table in tables):
            self._show(analysis, tables, available)
            return
        # PySide makes each class on first use, without a lock. Those that both threads need must be made first.
        for name in dir(QtWidgets):
            getattr(QtWidgets, name)
        self._worker.submit(
            lambda _: _import_charts(),
            lambda _: self._show(analysis, tables, available),
            lambda message: self._show_error(analysis, message),
        )

    def _show_error(self, analysis: Analysis, message: str) -> None:
        self._show(analysis, [ResultTable("", analysis.title, note=message)], None)

    def _show(self, analysis: Analysis, tables: list[ResultTable], available: AvailableChoices | None) -> None:
        # Building the tables and painting them each take a while, so keys and clicks get a turn in between.
        self.page.setUpdatesEnabled(False)
        QTimer.singleShot(_PAINT_DELAY, self, lambda: self.page.setUpdatesEnabled(True))
        self._show_busy(False)
        self.controls.show_for(analysis, available)
        before = self.sections if analysis is self._shown else []
        self._shown, self.sections = analysis, [TableSection(table) for table in tables]
        focus = QApplication.focusWidget()
        if focus and self.page.isAncestorOf(focus):
            self.list.setFocus()
        clear_layout(self._column)
        for section in self.sections:
            section.opened.connect(self._open)
            self._column.addWidget(section)
        self._fit()
        for section in self.sections:
            section.show()
        for old, new in zip(before, self.sections, strict=False):
            new.continue_from(old, focus)
        if not before:
            self.page.verticalScrollBar().setValue(0)
        self.refresh()  # a chosen run may have gone

    def _fit(self) -> None:
        self._cover.resize(self.page.size())
        for section in self.sections:
            section.fit(self.page.size() - QSize(_SCROLL_BAR, 0))

    def _open(self, table: ResultTable, line: TableLine, column: int) -> None:
        cell = line.cells[column]
        assert cell.questions is not None
        title, verdicts = table.cell_title(line, column), self.controls.request("").verdicts
        if verdicts != FINAL:
            title += f" ({verdicts} verdicts)"
        # A scope has questions by their rows, each of which is its index plus 1.
        misses = None if cell.misses is None else cell.misses + 1
        first = None if cell.first is None else cell.first + 1
        runs = [run.uid for run in cell.runs or line.runs]
        self.opened.emit(Scope(title, cell.questions + 1, misses, table.misses_are, runs, first))


def _import_charts() -> None:
    from . import chart_view  # noqa: F401


def _analysis_list() -> QListWidget:
    """Returns a list of the registered analyses, under their sections' headings."""
    listing = QListWidget()
    listing.setObjectName("views")
    listing.setAccessibleName("Analyses")
    listing.setToolTip("Up and Down choose an analysis, and Return enters its table")
    listing.setFixedWidth(176)
    by_section: dict[str, list[Analysis]] = {}
    for analysis in ANALYSES:
        by_section.setdefault(analysis.section, []).append(analysis)
    for section, analyses in by_section.items():
        heading = QListWidgetItem(section.upper(), listing)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        heading.setFont(theme.font(10, bold=True))
        heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        heading.setSizeHint(QSize(0, 32 if listing.count() > 1 else 22))
        for analysis in analyses:
            item = QListWidgetItem(analysis.title, listing)
            item.setData(_NAME_ROLE, analysis.name)
            item.setSizeHint(QSize(0, 28))
    listing.setCurrentRow(1)
    return listing
