"""Review and Compare, and the way from a figure to its questions and back."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget, QWidget

from cuelens.viewers.state.selection import Scope

if TYPE_CHECKING:
    from cuelens.widgets.compare.view import CompareView

    from .main_window import MainWindow


class Pages(QStackedWidget):
    def __init__(self, window: "MainWindow", review: QWidget) -> None:
        super().__init__()
        self._window = window
        self._compare: CompareView | None = None
        self._query = ""  # what Compare was filtered by when a figure was opened
        self.view = "scoreboard"  # the analysis that Compare first shows
        self.addWidget(review)

    @property
    def comparing(self) -> bool:
        return self.currentIndex() == 1

    @property
    def compare(self) -> "CompareView":
        """Made on first use, to keep the start quick."""
        if self._compare is None:
            from cuelens.widgets.compare.view import CompareView

            self._compare = CompareView(self._window.selection)
            self._compare.choose(self.view)
            self._compare.opened.connect(self._open)
            self._compare.list.currentItemChanged.connect(lambda: setattr(self, "view", self.compare.view))
            self.addWidget(self._compare)
        return self._compare

    def show_review(self) -> None:
        self.setCurrentIndex(0)
        self._window.home.setFocus()

    def show_compare(self) -> None:
        """As it was left, if the questions came from one of its figures."""
        window = self._window
        if window.clock.playing:
            window.player.toggle()
        if window.selection.scope is not None:
            window.selection.set_scope(None)
            if window.query.field.text() != self._query:
                window.query.set_query(self._query)
        last = self.compare.focusWidget()
        self.setCurrentWidget(self.compare)
        (last if last and last.isVisible() else self.compare).setFocus()

    def copy_as(self, form: str) -> None:
        if section := self.compare.section:
            section.copy_as(form)

    def save_chart(self) -> None:
        if section := self.compare.section:
            section.save()

    def shut_down(self) -> None:
        if self._compare:
            self._compare.shut_down()

    def _open(self, scope: Scope) -> None:
        self._query = self._window.selection.query
        self._window.debugging.stop()
        self.show_review()
        self._window.selection.set_scope(scope)
