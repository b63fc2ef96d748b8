"""The dialog for editing reels. A reel is a named list of cases in order, with captions, to present or export."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from cuelens.core.answer import target_of
from cuelens.core.errors import CueLensError
from cuelens.core.records import Change, EditAction
from cuelens.core.review import reels
from cuelens.core.review.reels import Slide
from cuelens.core.study import questions
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.viewers.state.selection import Selection
from cuelens.widgets.controls import Dropdown, Form, cancel_button, push_button

_UNSAVED = "There are changes. Return saves them; cancelling again drops them."


class ReelDialog(QDialog):
    """Edits copies of the study's reels. Once it is accepted, its caller stores `changes`.

    `then` says what the user wants next: "present", "export", or "" for nothing.
    """

    def __init__(self, selection: Selection, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Reels")
        self._selection, self._catalog = selection, selection.study.catalog
        self._saved = {name: reels.slides_of(self._catalog, name) for name in self._catalog.named(EditAction.REEL)}
        self._reels = [(name, list(slides)) for name, slides in self._saved.items()]
        self.then = ""
        self.which, self.name, self.list = Dropdown(), QLineEdit(), QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSpacing(3)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.caption = QLineEdit(placeholderText="Shown with the verdicts, and under the case in exports")
        self.problem = label(style="problem", wrap=True)
        side, buttons = column(spacing=4), []
        for words, about, key, action in (
            ("Move &up", "Show this case earlier (Alt+Up)", "Alt+Up", lambda: self._move(-1)),
            ("Move &down", "Show this case later (Alt+Down)", "Alt+Down", lambda: self._move(1)),
            ("Re&move", "Take this case out of the reel", "", self._remove),
            ("Add the s&tarred", "Add those that the reel lacks", "", lambda: self._add(reels.starred(self._catalog))),
            ("Add this &question", "Add the question on screen, with the pinned runs", "", self._add_current),
            ("Ne&w reel", "Start another, from the starred questions", "", self._new),
            ("De&lete the reel", "Its questions and stars stay", "", self._delete),
        ):
            button = push_button(words, about)
            button.setFocusPolicy(self.problem.focusPolicy())  # each has its Alt key, and Tab goes from case to caption
            button.clicked.connect(action)
            side.addWidget(button)
            buttons.append(button)
            if key:
                QShortcut(key, self, action)
        side.addStretch(1)
        self._case_controls = [self.caption, *buttons[:3]]
        form = Form()
        form.add("&Reel", self.which, "The reel to edit")
        form.add("&Name", self.name, "The query reel:NAME lists its questions")
        form.add("C&ases", self.list, "In the order in which they are shown")
        form.add("&Caption", self.caption, "For the chosen case")
        form.addRow("", label("PgUp, PgDn: another case     Alt+Up, Alt+Down: move it     Alt+P: present", "muted"))
        bottom_row = row(self.problem)
        bottom_row.setStretchFactor(self.problem, 1)
        bottom_row.addWidget(cancel := cancel_button())
        cancel.clicked.connect(self.reject)
        for words, about, then in (
            ("&Export…", "Save, and export this reel", "export"),
            ("&Present", "Save, and show this reel on the whole screen", "present"),
            ("&Save", "Keep the reels in the study", ""),
        ):
            button = push_button(words, about, "" if then else "primary")
            button.clicked.connect(lambda _=False, then=then: self._finish(then))
            bottom_row.addWidget(button)
        self.setLayout(column(row(form, side, spacing=10), bottom_row, spacing=12, margins=(16, 14, 16, 14)))
        for key, direction in (("PgUp", -1), ("PgDown", 1)):
            QShortcut(key, self, lambda direction=direction: self._select(self.list.currentRow() + direction))
        self.which.currentIndexChanged.connect(self._show_reel)
        self.name.textEdited.connect(self._rename)
        self.list.currentRowChanged.connect(
            lambda place: self.caption.setText(self.slides[place].caption if place >= 0 else "")
        )
        self.caption.textEdited.connect(self._set_caption)
        self.resize(820, 440)
        self.which.addItems([name for name, _ in self._reels])
        if not self._reels:
            self._new()
        self.list.setFocus()
        self._reels_at_opening = [(name, list(slides)) for name, slides in self._reels]

    @property
    def slides(self) -> list[Slide]:
        """The slides of the reel that is being edited."""
        return self._reels[self.which.currentIndex()][1]

    @property
    def changes(self) -> list[Change]:
        """The changes that store what was edited. A reel that is empty is deleted."""
        return reels.changes_to(self._saved, self._reels)

    def reject(self) -> None:
        """Closes the dialog. With unsaved changes, it only warns the first time."""
        if self._reels != self._reels_at_opening and self.problem.text() != _UNSAVED:
            self.problem.setText(_UNSAVED)
        else:
            super().reject()

    def _finish(self, then: str) -> None:
        try:
            reels.check_names(self._reels)
        except CueLensError as error:
            self.problem.setText(str(error))
            return
        if then and not self.slides:
            self.problem.setText("The reel is empty. Star some questions with S, or add this one.")
        else:
            self.then = then
            self.accept()

    def _new(self) -> None:
        taken = [name for name, _ in self._reels]
        name = next(name for number in range(1, len(taken) + 2) if (name := f"Reel {number}") not in taken)
        self._reels.append((name, reels.starred(self._catalog)))
        self.which.addItem(name)
        self.which.setCurrentIndex(len(taken))
        self.name.setFocus()
        self.name.selectAll()

    def _delete(self) -> None:
        self.slides.clear()
        self._fill(0)
        self.problem.setText("Saving deletes this reel, as it is empty.")

    def _show_reel(self) -> None:
        self.name.setText(self.which.currentText())
        self._fill(0)

    def _rename(self, name: str) -> None:
        self._reels[self.which.currentIndex()] = (name, self.slides)
        self.which.setItemText(self.which.currentIndex(), name)

    def _set_caption(self, caption: str) -> None:
        if (place := self.list.currentRow()) >= 0:
            self.slides[place] = self.slides[place]._replace(caption=caption)
            self.list.item(place).setText(self._list_entry(place))

    def _add(self, slides: list[Slide]) -> None:
        present = {slide.target for slide in self.slides}
        self.slides.extend(slide for slide in slides if slide.target not in present)
        self._fill(len(self.slides) - 1)

    def _add_current(self) -> None:
        if question := self._selection.case.question:
            self._add([Slide(target_of(question), "", tuple(run.uid for run in self._selection.pinned))])

    def _move(self, direction: int) -> None:
        if (place := self.list.currentRow()) >= 0 and 0 <= place + direction < len(self.slides):
            self.slides.insert(place + direction, self.slides.pop(place))
            self._fill(place + direction)

    def _remove(self) -> None:
        if (place := self.list.currentRow()) >= 0:
            del self.slides[place]
            self._fill(place)

    def _fill(self, current: int) -> None:
        self.problem.clear()
        self.list.clear()
        self.list.addItems([self._list_entry(place) for place in range(len(self.slides))])
        for control in self._case_controls:
            control.setEnabled(bool(self.slides))
        self._select(current)

    def _select(self, place: int) -> None:
        self.list.setCurrentRow(min(max(place, 0), len(self.slides) - 1))

    def _list_entry(self, place: int) -> str:
        slide = self.slides[place]
        row = self._catalog.rows_by_key.get(slide.target.key)
        text = questions.load(self._selection.study.db, [row])[row].question.text if row else "(not in this study)"
        heading = f"{place + 1}.  {' '.join(text.split())}   ({slide.target.question})"
        return f"{heading}\n      {slide.caption or 'No caption'}"
