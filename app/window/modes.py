"""Presenting, answering blind and judging blind: the clip stays, and all else gives way to one panel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QBoxLayout, QMessageBox, QWidget

from cuelens.core.errors import CueLensError
from cuelens.core.review.reels import Slide
from cuelens.viewers.common.basic_widgets import escape_markup, row

if TYPE_CHECKING:
    from cuelens.widgets.presenting.blind import BlindAnswering, BlindJudging
    from cuelens.widgets.presenting.mode_panel import ModePanel
    from cuelens.widgets.presenting.presenter import Presenter

    from .main_window import MainWindow


class Modes(QWidget):
    """Holds the Review page."""

    presenter: "Presenter"
    answering: "BlindAnswering"
    judging: "BlindJudging"

    def __init__(self, window: "MainWindow", review: QWidget) -> None:
        super().__init__()
        self._window, self._review = window, review
        self.panel: ModePanel | None = None
        self._is_alone = False
        self._layout = row(review)
        self.setLayout(self._layout)
        window.stage.collapsed.connect(self._arrange)

    def present(self, title: str, slides: Sequence[Slide]) -> None:
        from cuelens.widgets.presenting.presenter import Presenter

        w = self._window
        self.presenter = Presenter(w.reviewer, w.player, w.action_map, w.stage.video, title, slides)
        self._enter(self.presenter)
        # Else the least width is still the Review page's, and a narrow projector would not go full screen.
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        w.setWindowState(self._state | Qt.WindowState.WindowFullScreen)

    def go_blind(self, judging: bool, *, alone: bool = False) -> None:
        """With `alone`, the window never shows anything else: it closes at the end."""
        from cuelens.widgets.presenting.blind import BlindAnswering, BlindJudging

        w = self._window
        w.recall_seen()
        if judging:
            self.judging = BlindJudging(w.reviewer, w.player, w.action_map)
        else:
            self.answering = BlindAnswering(w.reviewer, w.player, w.action_map)
        panel = self.judging if judging else self.answering
        self._enter(panel)
        if alone and self.panel is None:
            raise CueLensError(panel.summary)
        self._is_alone = alone

    def skip(self) -> None:
        (self.judging if self._window.page == "judge" else self.answering).skip()

    def escape(self) -> None:
        if not (self._window.page == "present" and self.presenter.back_to_clip()):
            self.finish()

    def finish(self) -> None:
        if self._is_alone and self.panel:
            self._window.player.pause()
            QMessageBox.information(self, "Done", escape_markup(self.panel.summary or "Nothing was answered."))
            self._window.close()
        else:
            self.leave()

    def leave(self) -> None:
        w, panel, self.panel = self._window, self.panel, None
        if panel is None:
            return
        panel.shut_down()
        panel.hide()
        panel.deleteLater()
        w.setWindowState(self._state)
        if panel.page == "present" and self._state == Qt.WindowState.WindowNoState:
            w.resize(self._size)
        if panel.page != "present":  # the question on screen is still to be answered, and Review would give it away
            w.selection.select(self._row, play=False)
        self._show_rest(True)
        w.scene.set_blind(False)
        w.selection.show_only(None)
        w.columns.setSizes(self._widths)
        if w.stage.is_collapsed != self._was_collapsed:
            w.stage.collapsed.emit(w.stage.is_collapsed)
        w.player.pause()
        w.banner.say([panel.summary] * bool(panel.summary))

    def _enter(self, panel: "ModePanel") -> None:
        w = self._window
        w.pages.show_review()
        w.debugging.stop()
        self._state, self._widths = w.windowState(), w.columns.sizes()
        self._size, self._row = w.size(), w.selection.case.row
        self.panel, self._was_collapsed = panel, w.stage.is_collapsed
        self._layout.addWidget(panel)
        panel.finished.connect(self.finish)
        w.banner.hide()
        self._show_rest(False)
        panel.show()
        panel.setFocus()
        panel.start()

    def _show_rest(self, shown: bool) -> None:
        w = self._window
        for part in (w.top, w.side):
            part.setVisible(shown)
        w.answers.set_away(not shown)
        w.jobs.setMaximumHeight(16_777_215 * shown)  # a batch's progress would bring it back, with a model's name
        w.notes.setEnabled(shown)
        self._review.setMinimumWidth(0 if shown else 360)
        w.stage.set_plain(not shown)
        self._arrange()
        for splitter in (w.rows, w.columns):  # now, or their parts would be painted once at no size
            splitter.refresh()
        self._layout.activate()
        w.action_map.follow()
        w.home.setFocus()

    def _arrange(self) -> None:
        """With no picture to look at, the panel gets the whole width."""
        is_below = self.panel is not None and self._window.stage.is_collapsed
        self._layout.setDirection(QBoxLayout.Direction.TopToBottom if is_below else QBoxLayout.Direction.LeftToRight)
        self._layout.setStretchFactor(self._review, 0 if is_below else 58)
        if self.panel:
            self._layout.setStretchFactor(self.panel, 42)
