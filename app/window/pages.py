"""Switches between the Review and Compare pages, and leads from a figure of Compare to its questions and back."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from cuelens.viewers.common.settings import SavedSettings
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.debugging import DebugState
from cuelens.viewers.state.selection import Scope, Selection
from cuelens.widgets.query_bar import QueryBar

if TYPE_CHECKING:
    from cuelens.widgets.compare.view import CompareView


class Pages(QStackedWidget):
    """Holds the two pages, and shows one of them."""

    review_shown = Signal()  # the Review page was asked for, and should get the focus

    def __init__(
        self, review: QWidget, selection: Selection, player: Player, debugging: DebugState, query: QueryBar
    ) -> None:
        super().__init__()
        self._selection, self._player, self._debugging, self._query = selection, player, debugging, query
        self._compare: CompareView | None = None
        self._compare_query = ""  # what Compare was filtered by when a figure was opened
        self._first_analysis = "scoreboard"  # what Compare shows when it is made
        self.addWidget(review)

    @property
    def comparing(self) -> bool:
        return self.currentIndex() == 1

    @property
    def compare(self) -> "CompareView":
        """The Compare page. It is made on first use, to keep the start quick."""
        if self._compare is None:
            from cuelens.widgets.compare.view import CompareView

            self._compare = CompareView(self._selection)
            self._compare.choose(self._first_analysis)
            self._compare.opened.connect(self._show_questions)
            self.addWidget(self._compare)
        return self._compare

    def show_review(self) -> None:
        self.setCurrentIndex(0)
        self.review_shown.emit()

    def show_compare(self) -> None:
        """Shows Compare. If the listed questions came from one of its figures, it gets back the query that it had."""
        if self._player.clock.playing:
            self._player.toggle()
        if self._selection.scope is not None:
            self._selection.set_scope(None)
            if self._query.field.text() != self._compare_query:
                self._query.set_query(self._compare_query)
        last_focus = self.compare.focusWidget()
        self.setCurrentWidget(self.compare)
        if last_focus and last_focus.isVisible():
            last_focus.setFocus()
        else:
            self.compare.setFocus()

    def copy_table(self, table_format: str) -> None:
        """Copies Compare's current table to the clipboard."""
        if section := self.compare.section:
            section.copy_as(table_format)

    def save_chart(self) -> None:
        """Asks where to save the chart of Compare's current table."""
        if section := self.compare.section:
            section.save()

    def save_settings(self, saved: SavedSettings) -> None:
        saved.of_study()["view"] = self._compare.view if self._compare else self._first_analysis

    def restore_settings(self, saved: SavedSettings) -> None:
        self._first_analysis = saved.of_study().get("view", self._first_analysis)

    def shut_down(self) -> None:
        if self._compare:
            self._compare.shut_down()

    def _show_questions(self, scope: Scope) -> None:
        self._compare_query = self._selection.query
        self._debugging.stop()
        self.show_review()
        self._selection.set_scope(scope)
