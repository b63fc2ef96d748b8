"""The dialog that shows what an import did with each file, and what is left to do."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from cuelens.core.importing.report import FileReport, Report
from cuelens.core.text import count_of
from cuelens.viewers.common.basic_widgets import column, escape_markup, label, row
from cuelens.widgets.answers.markup import TextBox, muted
from cuelens.widgets.controls import close_button, push_button
from cuelens.widgets.tables import cell, fit_columns, table

_MAX_FILES = 2000
_MAX_MISSING = 200


class ImportReportDialog(QDialog):
    """Shows a report. Its signals ask the window to map a skipped table's columns, or to locate the missing media."""

    map_wanted = Signal(Path)
    locate_wanted = Signal()

    def __init__(self, report: Report, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Import report")
        self._report = report
        self._listed = sorted(report.files, key=lambda file: (not file.warnings, not file.rows))[:_MAX_FILES]
        self.files = table(
            "Files",
            "What each file was taken for, and what it added",
            ("File", "Taken for", "Rows", "Unmatched", "Added", "Runs"),
        )
        self.files.setRowCount(len(self._listed))
        for line, file in enumerate(self._listed):
            for index, text in enumerate(_cell_texts(file)):
                self.files.setItem(line, index, cell(text, "warning" if file.warnings and index in (0, 3) else ""))
        fit_columns(self.files, 290)
        self.details = TextBox("Warnings", _details_html(report))
        self.map = push_button("Choose its columns…", "Say which column holds what, and import the table")
        self.locate = push_button("Locate media…", "Look for the missing videos and tracks under a folder")
        close = close_button("primary")
        close.clicked.connect(self.accept)
        self.map.clicked.connect(self._map)
        self.locate.clicked.connect(self._locate)
        parts = (label(report.headline, "title"), self.files, self.details, row(self.map, self.locate, None, close))
        layout = column(*parts, spacing=8, margins=(12, 10, 12, 12))
        layout.setStretchFactor(self.files, 3)
        layout.setStretchFactor(self.details, 2)
        self.setLayout(layout)
        self.map.setVisible(bool(report.unmapped))
        self.locate.setVisible(bool(report.missing))
        self.details.setVisible(bool(report.warnings))
        self.files.itemSelectionChanged.connect(self._update_map_button)
        self._update_map_button()
        self.resize(1060, 540)

    @property
    def _file_to_map(self) -> Path | None:
        """The selected file if it needs a mapping, else the first that does."""
        selected = [self._listed[index.row()].path for index in self.files.selectionModel().selectedRows()]
        return next((path for path in (*selected, *self._report.unmapped) if path in self._report.unmapped), None)

    def _update_map_button(self) -> None:
        if path := self._file_to_map:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 360)
            self.map.setText(f"Choose the columns of {name.replace('&', '&&')}…")

    def _map(self) -> None:
        path = self._file_to_map
        self.hide()
        self.map_wanted.emit(path)
        self.accept()

    def _locate(self) -> None:
        self.hide()
        self.locate_wanted.emit()
        self.accept()


def _cell_texts(file: FileReport) -> tuple[str, ...]:
    runs = ", ".join(file.runs) if len(file.runs) < 4 else count_of(len(file.runs), "run")
    counts = [f"{count:,}" if count else "" for count in (file.rows, file.unmatched)]
    return file.file, file.taken_for, *counts, file.changes.replace("new ", "") if file.rows else "", runs


def _details_html(report: Report) -> str:
    lines = [
        f"<b>{escape_markup(file.file)}</b>: {escape_markup(words)}" for file in report.files for words in file.warnings
    ]
    lines += map(escape_markup, report.notes)
    if report.missing:
        more = f" and {len(report.missing) - _MAX_MISSING:,} more" if len(report.missing) > _MAX_MISSING else ""
        lines.append(muted(f"Not found: {', '.join(report.missing[:_MAX_MISSING])}{more}"))
    return "".join(f'<p style="margin: 0 0 6px 0">{line}</p>' for line in lines)
