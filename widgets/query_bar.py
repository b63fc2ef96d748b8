"""The query bar, which filters the question list and offers completions as the user types."""

from PySide6.QtCore import QStringListModel, Qt, QTimer, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QToolButton, QWidget

from cuelens.viewers.common.basic_widgets import ElidedLabel, described, label, row
from cuelens.viewers.common.settings import SavedSettings
from cuelens.viewers.state.selection import Selection

_TOOLTIP = "Words to find, and terms such as task:, tag:, is:, wrong: and reply:. - negates, and a comma means or (/)"


class QueryBar(QWidget):
    """Hands its text to `Selection` after a pause in the typing, and shows the count of matches or the error."""

    finished = Signal()  # the keys should go back to the list

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.field = QLineEdit(clearButtonEnabled=True)
        self.field.setPlaceholderText(
            'Filter: words, or terms such as  wrong:all  right:humans  task:"Hand Use"   ( / )'
        )
        described(self.field, "Query", _TOOLTIP)
        for clear in self.field.findChildren(QToolButton):
            described(clear, "Clear the query", "List all questions again")
        self.problem = ElidedLabel(style="problem")
        self.problem.hide()
        self.count = label(style="muted")
        self.count.setMinimumWidth(56)
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = row(self.field, self.problem, self.count, spacing=10)
        layout.setStretchFactor(self.field, 1)
        self.field.setMinimumWidth(150)
        self.setLayout(layout)

        self._choices = QStringListModel(self)
        self._completer = QCompleter(self._choices, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self.field)
        popup = self._completer.popup()
        assert popup is not None
        self._popup = popup
        popup.setObjectName("popup")
        popup.setAccessibleName("Completions")
        self._completer.activated.connect(self._take_completion)
        self._pause = QTimer(self, singleShot=True, interval=200)
        self._pause.timeout.connect(self._search_after_pause)
        self._slow = QTimer(self, singleShot=True, interval=300)  # a search of millions of replies takes a while
        self._slow.timeout.connect(self._say_if_searching)
        self.field.textChanged.connect(lambda: self._pause.start())
        self.field.textEdited.connect(self._complete)
        self.field.returnPressed.connect(self._enter)
        selection.listed.connect(self._show_result)
        selection.selected.connect(self._show_result)

    def focus(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def set_query(self, text: str, at_once: bool = False) -> None:
        """Shows and runs a query. With `at_once`, the list is made before this returns, and a bad query raises."""
        self.field.setText(text)
        self._pause.stop()
        if at_once:
            self._selection.search_now(text)
        else:
            self._selection.search(text)
            self._slow.start()

    def save_settings(self, saved: SavedSettings) -> None:
        saved.of_study()["query"] = self._selection.query

    def restore_settings(self, saved: SavedSettings) -> None:
        if query := saved.of_study().get("query"):
            self.set_query(query)

    def _search(self) -> None:
        self._pause.stop()
        self._selection.search(self.field.text())
        self._slow.start()

    def _say_if_searching(self) -> None:
        if self._selection.searching.busy:
            self.count.setText("Searching…")

    def _search_after_pause(self) -> None:
        """Searches, unless completions of a value are showing: a value that is half typed would only empty the list."""
        text, choices = self.field.text(), self._choices.stringList()
        if self._popup.isVisible() and text not in choices and not choices[0].endswith(":"):
            self._pause.start()
        else:
            self._search()

    def _enter(self) -> None:
        if self._popup.isVisible() and self._popup.selectionModel().hasSelection():
            return  # this Enter takes the completion
        self._search()
        self.finished.emit()

    def _complete(self, text: str) -> None:
        def offer(choices: list[str]) -> None:
            if choices in ([], [text]) or text != self.field.text() or not self.field.hasFocus():
                self._popup.hide()
                return
            self._choices.setStringList(choices)
            self._completer.complete()
            self._popup.setCurrentIndex(self._choices.index(-1))

        self._selection.complete(text, offer)

    def _take_completion(self, text: str) -> None:
        self.field.setText(text)
        if text.endswith((":", "=")):
            self._complete(text)

    def _show_result(self) -> None:
        selection = self._selection
        # A term whose value is still to be typed is no mistake yet.
        error = "" if self.field.hasFocus() and self.field.text().endswith((":", "=")) else selection.query_error
        self.problem.setText(error)
        self.problem.setVisible(bool(error))
        if self.field.property("invalid") != bool(error):
            self.field.setProperty("invalid", bool(error))
            self.field.style().polish(self.field)
        self.count.setText(f"{len(selection.entries):,} of {selection.total:,}")
