"""The main window. It makes the state and the panes, and connects them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QMainWindow,
    QMessageBox,
    QSplitter,
    QWidget,
)

from cuelens.core.records import Run
from cuelens.core.review import unsaved
from cuelens.core.study import Study
from cuelens.core.text import count_of
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import action_button, column, layout_widget, row
from cuelens.viewers.common.threads import WorkerThread, make_qt_classes
from cuelens.viewers.playback.player import Player
from cuelens.viewers.stage import Stage
from cuelens.viewers.state.clock import Clock
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.prefetcher import Prefetcher
from cuelens.viewers.state.review_cursor import ReviewCursor
from cuelens.viewers.state.scene import Scene
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.answers.panel import AnswersPanel
from cuelens.widgets.asking.ask_card import AskCard
from cuelens.widgets.asking.asker import Asker
from cuelens.widgets.asking.change_form import ChangeForm
from cuelens.widgets.asking.jobs_bar import JobsBar
from cuelens.widgets.banner import Banner
from cuelens.widgets.dialogs.progress import BackgroundBar
from cuelens.widgets.query_bar import QueryBar
from cuelens.widgets.question_list import QuestionList
from cuelens.widgets.review.commands import ReviewCommands
from cuelens.widgets.review.note_line import NoteLine
from cuelens.widgets.review.panel import ReviewPanel
from cuelens.widgets.review.pending_bar import PendingBar
from cuelens.widgets.scope_bar import ScopeBar

from .action_map import ActionMap
from .estimating import Estimating
from .keys import is_the_controls
from .menus import file
from .modes import Modes
from .pages import Pages
from .review_page import Rows
from .settings import WindowSettings

if TYPE_CHECKING:
    from cuelens.core.importing import Report
    from cuelens.widgets.render.figure_options import FigurePanel

open_windows: list["MainWindow"] = []  # a window lives only while something refers to it


class MainWindow(QMainWindow):
    selection: Selection
    clock: Clock
    scene: Scene
    player: Player
    query: QueryBar
    questions: QuestionList
    stage: Stage
    answers: AnswersPanel
    pages: Pages
    debugging: DebugState
    asker: Asker
    estimating: Estimating
    jobs: JobsBar
    background: BackgroundBar
    reviewing: ReviewCursor
    reviewer: ReviewCommands
    review: ReviewPanel
    notes: NoteLine
    modes: Modes
    action_map: ActionMap

    def __init__(self, path: Path, memory: WindowSettings | None = None, *, recovers_work: bool = True) -> None:
        """Without `memory`, no layout or place is restored or kept. `recovers_work` brings back drafts of notes."""
        study = Study(path)
        super().__init__()
        open_windows.append(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"{study.path.stem} – CueLens")
        self.setAcceptDrops(True)
        self.report: Report | None = None  # of the last import
        self._memory = memory
        self._path = study.path  # as the title has it
        self._recovers_work = recovers_work
        self._closes_when_idle = False
        self.figure_panels: dict[int, FigurePanel] = {}  # by question, what was last chosen for a figure
        self.export_folder = Path.cwd()
        self.selection = Selection(study, self)
        self.clock = Clock(self)
        self.scene = Scene(study, self)
        self.scene.is_deferred = True
        self.player = Player(self.clock, self.scene, self)
        self.prefetcher = Prefetcher(self.selection, self.scene, lambda: self.player.is_waiting)
        self.selection.replaced.connect(self._follow_study)
        self.selection.selected.connect(self._cue)
        self.selection.updated.connect(self._reopen_clip)
        self.debugging = DebugState(self.selection)
        self.asker = Asker(self.selection, self)
        self.estimating = Estimating(self)
        self.reviewing = ReviewCursor(self.selection)
        self.reviewer = ReviewCommands(self.selection, self.reviewing, self)
        self.background = BackgroundBar()
        self.background.changed.connect(self._follow_background)
        self.action_map = ActionMap(self)
        self._lay_out()
        for signal in (
            self.clock.changed,
            self.scene.tracks_loaded,
            self.selection.selected,
            self.selection.listed,
            self.pages.currentChanged,
            self.debugging.changed,
            self.reviewing.changed,
        ):
            signal.connect(self.action_map.follow)
        self._watch = QTimer(self, interval=1000)
        self._watch.timeout.connect(self._look_for_news)
        self._watch.start()
        self.start_at(QSize(1366, 768))
        first = memory.restore(self) if memory else 1
        self.selection.select(first, play=False)
        if memory:
            self.asker.queue.changed.connect(self._keep_batches)
        self.reviewer.saver.retry()
        self.action_map.follow()
        self.questions.setFocus()

    @property
    def settled(self) -> bool:
        """Whether every pane shows what it should for the present time."""
        return self.player.settled and not (
            self.scene.opening or any(own.busy for own in self.findChildren(WorkerThread))
        )

    @property
    def home(self) -> QWidget:
        """What has the focus while the keys are free for the actions."""
        if self.pages.comparing:
            return self.pages.compare.list
        return self.modes.panel or (self.form if self.debugging.active else self.questions)

    @property
    def page(self) -> str:
        return self.modes.panel.page if self.modes.panel else "compare" if self.pages.comparing else "review"

    def start_at(self, size: QSize) -> None:
        self.resize(size)
        self.reset_panes()

    def reset_panes(self) -> None:
        self.columns.setSizes([266, 1082])
        self.stage.reset_sizes()
        self.rows.reset_sizes()

    def replace_with(self, path: Path, report: "Report | None") -> None:
        if self._memory:
            self._memory.keep(self)
        window = MainWindow(path, self._memory)
        window.announce(report)
        window.show()
        self._memory = None
        self.close()

    def announce(self, report: "Report | None", even_if_idle: bool = False) -> None:
        """Ends an import. Opening a folder that has nothing new shows only its warnings."""
        if report is not None:
            self.report = report = report.without_flags()
            headline = [report.headline] * (even_if_idle or not report.is_idle)
            self.banner.say([*headline, *report.warnings], self.action_map["file.report"] if report.files else None)
            self.action_map.follow()

    def save_work(self) -> None:
        """Stores what is only on screen: a note being typed, a track being slid, and the place in the study."""
        self.notes.save()
        self.stage.alignment.keep()
        if self._memory:
            self._memory.keep(self)

    @property
    def recent(self) -> list[Path]:
        """The other studies that were open lately."""
        return [path for path in (self._memory.recent if self._memory else ()) if path != self.selection.study.path]

    def recall_seen(self) -> None:
        if self._memory:
            self._memory.recall_seen(self.selection)

    def edit_runs(self) -> None:
        from cuelens.widgets.dialogs.runs import RunsDialog

        RunsDialog(self.selection, self).open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self.background.busy:
            file.accept_drop(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = file.accept_drop(event)
        QTimer.singleShot(0, self, lambda: file.take_dropped(self, paths))  # the file manager waits for this to return

    def back_to_list(self) -> None:
        if not self.home.hasFocus():
            self.home.setFocus()
        elif self.banner.isVisible() or self.pages.comparing:
            self.banner.hide()
        else:
            self.debugging.stop()

    def switch_theme(self) -> None:
        theme.apply("light" if theme.name() == "dark" else "dark")
        self.selection.updated.emit()
        self.answers.ask.refresh()
        if self.pages.comparing:
            self.pages.compare.refresh()

    def event(self, event: QEvent) -> bool:
        is_offer = event.type() == QEvent.Type.ShortcutOverride
        if is_offer and isinstance(event, QKeyEvent) and is_the_controls(event.key(), self.page):
            event.accept()
            return True
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._recovers_work and not self.modes.panel:  # a blind window must show no note
            self._recovers_work = False
            QTimer.singleShot(0, self, self._recover_work)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scene.is_deferred:
            QTimer.singleShot(0, self.scene, self._start_work)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.action_map["go.back"].trigger()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self not in open_windows:
            return
        self.notes.save()
        if self.background.busy:
            self._closes_when_idle = True
            self.background.cancel()
            event.ignore()
            return
        self.stage.alignment.keep()
        self.reviewer.saver.retry()
        if not (self.reviewer.saver.is_safe or self._may_lose_edits()):
            event.ignore()
            return
        self.modes.leave()
        self.action_map.is_closed = True
        self.debugging.stop()
        if self._memory:
            self._memory.keep(self)
        self.hide()
        self._watch.stop()
        self.player.close()
        self.asker.queue.close()
        self.answers.ask.shut_down()
        self.answers.tries.shut_down()
        self.stage.shut_down()
        self.pages.shut_down()
        self.scene.close()
        self.selection.close()
        self.reviewer.saver.close()
        self.reviewer.saver.study.close()
        open_windows.remove(self)

    def _start_work(self) -> None:
        if make_qt_classes(50):  # a few at a time, so that keys are taken meanwhile
            QTimer.singleShot(0, self.scene, self._start_work)
        else:
            self.stage.body.prepare()
            self.scene.start_loading()

    def _may_lose_edits(self) -> bool:
        words = f"{count_of(len(self.reviewer.saver.pending), 'edit')} could not be saved anywhere, and would be lost."
        choices = QMessageBox.StandardButton.Discard | QMessageBox.StandardButton.Cancel
        answer = QMessageBox.warning(self, "Close anyway?", words, choices, QMessageBox.StandardButton.Cancel)
        return answer == QMessageBox.StandardButton.Discard

    def _lay_out(self) -> None:
        self.query = QueryBar(self.selection)
        self.query.finished.connect(lambda: self.home.setFocus())
        self.banner = Banner()
        self.questions = QuestionList(self.selection, self.reviewing)
        self.scope_bar = ScopeBar(self.selection, self.action_map)
        self.stage = Stage(
            self.player, self.selection, self.debugging, self.reviewing, self.reviewer.saver, self.action_map
        )
        state = self.selection, self.scene, self.debugging
        self.form = ChangeForm(*state, self.stage.video.zoomed_part, self.action_map)
        self.form.hide()
        self.review = ReviewPanel(self.reviewer, self.action_map)
        self.selection.selected.connect(self._show_review_panel)
        self.review.hide()
        self.reviewer.said.connect(self._say_on_compare)
        self.side = layout_widget(column(self.scope_bar, self.questions, self.review, self.form))
        self.notes = NoteLine(self.reviewer, self.player)
        self.notes.closed.connect(lambda: self.home.setFocus())
        self.notes.recovered.connect(lambda words: self.banner.say([words]))
        self.reviewer.saver.changed.connect(self._follow_study)
        self.pending = PendingBar(self.reviewer.saver, self.action_map["file.save-as"])
        ask = AskCard(*state, self.asker, self.form, self.action_map)
        ask.started.connect(lambda: self.home.setFocus())
        self.answers = AnswersPanel(self.selection, self.debugging, self.reviewing, ask, self.action_map)
        self.answers.tries.promoted.connect(self._show_promoted)
        self.debugging.changed.connect(self._show_debugging)
        self.jobs = JobsBar(self.asker)
        self.rows = Rows(self.stage, self.answers)
        self.columns = QSplitter(childrenCollapsible=False, handleWidth=6)
        self.columns.addWidget(self.side)
        self.columns.addWidget(self.rows)
        self.stage.collapsed.connect(lambda: None if self.modes.panel else self.rows.follow_stage())

        self.modes = Modes(self, self.columns)
        self.pages = Pages(self, self.modes)
        self.tabs = [action_button(self.action_map[name]) for name in ("page.review", "page.compare")]
        for tab in self.tabs:
            tab.setObjectName("page")
        # The menus and the query share a line: at 768 pixels high, the video needs the room.
        top = row(
            row(*self.tabs, spacing=2),
            self.action_map.bar,
            self.query,
            action_button(self.action_map["go.saved"]),
            action_button(self.action_map["view.theme"]),
            action_button(self.action_map["help.keys"]),
        )
        top.setStretchFactor(self.query, 1)
        self.top = layout_widget(top)
        parts = self.top, self.pending, self.banner, self.pages, self.notes, self.jobs, self.background
        layout = column(*parts, spacing=5, margins=(6, 5, 6, 6))
        layout.setStretchFactor(self.pages, 1)
        self.setCentralWidget(layout_widget(layout))

    def _say_on_compare(self, words: str) -> None:
        if self.pages.comparing or self.debugging.active:  # where the panel is not on screen
            self.banner.say([words])

    def _show_review_panel(self) -> None:
        self.review.setVisible(self.selection.case.question is not None and not self.debugging.active)

    def _show_debugging(self) -> None:
        """The form takes the list's place."""
        active = self.debugging.active
        self.reviewing.hold_answer(self.debugging.original)
        if active == self.form.isHidden():
            self.form.setVisible(active)
            self.questions.setVisible(not active)
            self._show_review_panel()
            self.home.setFocus()

    def _show_promoted(self, run: Run) -> None:
        self.selection.reload()
        self.banner.say([f"The try now counts, in the run “{run.name}”."])

    def _cue(self, play: bool) -> None:
        clip, question = self.selection.case.clip, self.selection.case.question
        self.stage.video.paint_prefetched(clip, (question and question.start) or 0.0)
        self.scene.absence = "This question has no video." if question else "Nothing is chosen."
        self.scene.show(clip)
        self.player.cue(question, play)
        self.scene.show_if_cached()

    def _reopen_clip(self) -> None:
        clip = self.selection.case.clip
        if not self.scene.has_same_media(clip):
            self._cue(False)
        else:
            if clip and clip != self.scene.clip:  # only its tracks have changed, so playback goes on
                self.scene.show_edited(clip)
            self.player.follow(self.selection.case.question)

    def _keep_batches(self) -> None:
        if self._memory:
            self._memory.keep_batches(self)

    def _look_for_news(self) -> None:
        """Shows what a command, or another window, has added to the study."""
        self.reviewer.saver.study.follow_rename()
        self._follow_study()
        self.reviewer.saver.watch_lock()
        self.selection.study.refresh(wait=False)
        if self.selection.outdated:
            self.selection.reload(if_changed=True)

    def _follow_study(self) -> None:
        """Keeps up with a preview that takes the study's place, and with a new name of the study's file."""
        self.scene.study = self.selection.study
        if (path := self.reviewer.saver.study.path) != self._path:
            self._path = self.selection.study.path = self.asker.queue.path = path
            self.setWindowTitle(f"{path.stem} – CueLens")
            self.banner.say([f"The study has been renamed or moved. Your work goes on in {path}."])

    def _follow_background(self) -> None:
        self.reviewer.saver.retry()
        self.action_map.follow()
        if self._closes_when_idle and not self.background.busy:
            self._closes_when_idle = False
            QTimer.singleShot(0, self, self.close)

    def _recover_work(self) -> None:
        if self not in open_windows:
            return
        saver = self.reviewer.saver
        if saver.doubtful:
            take = QAction("Apply them here", self.banner)
            take.triggered.connect(self.banner.hide)
            take.triggered.connect(saver.take_doubtful)
            names = " and ".join(dict.fromkeys(unsaved.read(path).get("study", "") for path in saver.doubtful))
            words = f"Unsaved edits are waiting for {names}, which is gone. They fit this study, and may fit another."
            self.banner.say([words], take)
        self.notes.recover()
