"""The dialog in which the user says what each column of an unknown table holds, and sees how it will be read."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from cuelens.core.errors import CueLensError, FileError
from cuelens.core.formats.plain.columns import FIELDS, MULTI_COLUMN_FIELDS
from cuelens.core.formats.tables.table import Table, cell_text
from cuelens.core.importing.mapping_preview import HEADINGS, guessed_roles, mapping_of, preview
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, described, label, plain_tooltip, row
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
    "mark": "Verdict's mark on a scale",
    "extracted": "Option read from the reply",
    "judge": "Judge's name",
    "judge_correct": "Second verdict, by a model",
    "judge_explanation": "Second verdict's explanation",
    "repeat": "Repeat, fold or epoch",
}
_MAX_COLUMNS = 300
_ROLE_WIDTH, _LINE_HEIGHT = 240, 28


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


class _ColumnTree(QTreeWidget):
    """A line for each column, with its role and its first values. A nested file's lie under the keys that hold them."""

    def __init__(self, source: Table, roles: dict[str, _RoleBox]) -> None:
        super().__init__()
        described(self, "Columns", "Select several lines to mark them together")
        self.setHeaderLabels(["Column", "Holds", "First values"])
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setRootIsDecorated(any(len(steps) > 1 for steps in source.outline.values()))
        self._branches: dict[tuple[str, ...], QTreeWidgetItem] = {(): self.invisibleRootItem()}
        self._lines: dict[str, QTreeWidgetItem] = {}
        ways = {name: source.outline.get(name, (name,)) for name in roles}
        for name in sorted(roles, key=lambda name: len(ways[name])):  # an object's own cells come before what it holds
            values = [" ".join(cell_text(cells.get(name))[:60].split()) for _, cells in source.rows[:6]]
            line = QTreeWidgetItem(
                self._branch(ways[name][:-1]), [ways[name][-1], "", "  ·  ".join(filter(None, values))]
            )
            line.setToolTip(0, plain_tooltip(name))
            line.setForeground(2, theme.colour("muted"))
            line.setSizeHint(1, QSize(_ROLE_WIDTH, _LINE_HEIGHT))
            self.setItemWidget(line, 1, roles[name])
            self._lines[name] = line
        self.expandAll()
        self.resizeColumnToContents(0)
        self.setColumnWidth(0, min(self.columnWidth(0) + 12, 300))
        self.setColumnWidth(1, _ROLE_WIDTH)

    def selected_columns(self) -> list[str]:
        return [name for name, line in self._lines.items() if line.isSelected()]

    def _branch(self, steps: tuple[str, ...]) -> QTreeWidgetItem:
        if steps not in self._branches:
            branch = self._branches[steps] = QTreeWidgetItem(self._branch(steps[:-1]), [steps[-1]])
            branch.setForeground(0, theme.colour("muted"))
            branch.setSizeHint(1, QSize(_ROLE_WIDTH, _LINE_HEIGHT))
        return self._branches[steps]


class ImportMappingDialog(QDialog):
    """Edits the column mapping of a table.

    Once it is accepted, the caller reads `mapping`, `dataset`, `run` and `remember`.
    """

    def __init__(self, source: Table, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._source = source
        self.mapping: dict[str, str] = {}
        self.setWindowTitle(f"Columns of {source.path.name}")
        self._guessed = guessed_roles(source)
        self.roles = {name: _RoleBox(name, self._guessed.get(name, "")) for name in source.columns[:_MAX_COLUMNS]}
        self.columns = _ColumnTree(source, self.roles)
        for name, role in self.roles.items():
            role.currentIndexChanged.connect(partial(self._role_chosen, name))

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
        hint = "Check the guesses. In a wide table, mark each model's column as a reply; select lines to mark many."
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

    def _role_chosen(self, name: str, _: int) -> None:
        """Gives the role to all the selected columns, or if only one may have it, takes it from any other."""
        changed, selected = self.roles[name], self.columns.selected_columns()
        field = changed.currentData()
        if field in ("", *MULTI_COLUMN_FIELDS):
            if name in selected:
                for other in selected:
                    self.roles[other].choose(field)
        else:
            for role in self.roles.values():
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
