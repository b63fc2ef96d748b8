"""The dialog in which the user says what each column of an unknown table holds, and sees how it will be read."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.formats.plain.columns import FIELDS, MULTI_COLUMN_FIELDS
from cuelens.core.formats.tables.table import Table, cell_text
from cuelens.core.importing.mapping_preview import HEADINGS, guessed_roles, mapping_of, preview
from cuelens.viewers.common.basic_widgets import column, described, label, row
from cuelens.widgets.controls import cancel_button, check_box, push_button
from cuelens.widgets.tables import cell, fit_columns, table

_ROLE_TITLES = {
    "": "Keep as a field",
    "id": "Question id",
    "question": "Question text",
    "choices": "Options, or one option",
    "labels": "List of labels",
    "answer": "Reference (the right answer)",
    "answer_index": "Reference, as a number from 0",
    "start": "Start time",
    "end": "End time",
    "interval": "Start and end in one cell",
    "response": "Reply",
    "rater_response": "Reply of the person so named",
    "model": "Model's name",
    "rater": "Person's name",
    "correct": "Verdict",
    "explanation": "Verdict's explanation",
    "extracted": "Option read from the reply",
    "judge": "Judge's name",
    "judge_correct": "Second verdict, by a model",
    "judge_explanation": "Second verdict's explanation",
    "repeat": "Repeat, fold or epoch",
}
_MAX_COLUMNS = 300


class _RoleBox(QComboBox):
    """The list from which one column gets its role."""

    def __init__(self, name: str, role: str) -> None:
        super().__init__()
        described(self, f"What {name} holds", f"What the column {name} holds")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(len(FIELDS) + 1)
        for field in ("", *FIELDS):
            self.addItem(_ROLE_TITLES.get(field, field.capitalize()), field)
        self.choose(role)

    def choose(self, role: str) -> None:
        """Sets the role without a signal."""
        with QSignalBlocker(self):
            self.setCurrentIndex(self.findData(role))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it scrolls the list


class ImportMappingDialog(QDialog):
    """Edits the column mapping of a table.

    Once it is accepted, the caller reads `mapping`, `dataset`, `run` and `remember`.
    """

    def __init__(self, source: Table, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._source = source
        self.mapping: dict[str, str] = {}
        self.setWindowTitle(f"Columns of {source.path.name}")
        self.columns = table(
            "Columns", "Select several rows to mark them together", ("Column", "Holds", "First values")
        )
        self._guessed = guessed_roles(source)
        self.roles = {name: _RoleBox(name, self._guessed.get(name, "")) for name in source.columns[:_MAX_COLUMNS]}
        self.columns.setRowCount(len(self.roles))
        for index, (name, role) in enumerate(self.roles.items()):
            values = [cell_text(cells.get(name))[:60] for _, cells in source.rows[:6]]
            self.columns.setItem(index, 0, cell(name))
            self.columns.setCellWidget(index, 1, role)
            self.columns.setItem(index, 2, cell("  ·  ".join(filter(None, values)), "muted"))
            role.currentIndexChanged.connect(partial(self._role_chosen, index, role))
        fit_columns(self.columns, 300)
        self.columns.setColumnWidth(1, 240)

        self.summary = label(style="title")
        self.rows = table("Preview", "The first rows as they will be read", HEADINGS)
        self.problem = label(style="problem", wrap=True)
        self.notes = label(style="muted", wrap=True)
        self.dataset = described(
            QLineEdit(placeholderText="Automatic"), "Dataset", "The dataset that its questions are in"
        )
        self.run = described(QLineEdit(placeholderText="Automatic"), "Run", "The run that its replies go into")
        self.remember = check_box(
            "Remember for tables with these columns", "They are then read without asking, in any study"
        )
        self.go, cancel = push_button("Import", "Read the whole table in this way", "primary"), cancel_button()
        self.go.clicked.connect(self.accept)
        cancel.clicked.connect(self.reject)
        hint = "Check the guesses. In a wide table, mark each model's column as a reply; select rows to mark many."
        bottom_row = row(
            label("Dataset"), self.dataset, label("Run"), self.run, self.remember, None, cancel, self.go, spacing=8
        )
        parts = (label(hint, "muted"), self.columns, self.summary, self.rows, self.problem, self.notes, bottom_row)
        layout = column(*parts, spacing=8, margins=(12, 10, 12, 12))
        layout.setStretchFactor(self.columns, 1)
        layout.setStretchFactor(self.rows, 1)
        self.setLayout(layout)
        self.resize(980, 660)
        self._update_preview()
        QTimer.singleShot(0, self, self.go.setFocus)

    def _role_chosen(self, changed_row: int, changed: _RoleBox, _: int) -> None:
        """Gives the role to all the selected columns, or if only one may have it, takes it from any other."""
        field, roles = changed.currentData(), list(self.roles.values())
        selected = [index.row() for index in self.columns.selectionModel().selectedRows()]
        if field in ("", *MULTI_COLUMN_FIELDS):
            if changed_row in selected:
                for other in selected:
                    roles[other].choose(field)
        else:
            for role in roles:
                if role is not changed and role.currentData() == field:
                    role.choose("")
        self._update_preview()

    def _update_preview(self) -> None:
        self.rows.setRowCount(0)
        try:
            chosen = self._guessed | {name: role.currentData() for name, role in self.roles.items()}
            self.mapping = mapping_of(self._source, chosen)
            shown = preview(self._source, self.mapping)
        except CueLensError as error:
            shown = None
            self.problem.setText(error.brief if isinstance(error, FileError) else str(error))
        self.go.setEnabled(shown is not None)
        self.problem.setVisible(shown is None)
        self.summary.setText(f"It will be read as {shown.summary}" if shown else "It cannot be read yet")
        self.notes.setText("\n".join(note[0].upper() + note[1:] for note in shown.notes) if shown else "")
        self.notes.setVisible(bool(self.notes.text()))
        if shown:
            self.rows.setRowCount(len(shown.rows))
            for index, texts in enumerate(zip(*shown.rows, strict=True)):
                self.rows.setColumnHidden(index, not any(texts))
                for line, text in enumerate(texts):
                    self.rows.setItem(line, index, cell(text))
            fit_columns(self.rows, 260)
