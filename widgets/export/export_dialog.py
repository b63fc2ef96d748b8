"""Choosing what to export, as what, and where."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QListWidget, QPlainTextEdit, QWidget

from cuelens.core.errors import Cancelled, CueLensError, FileError
from cuelens.core.export.output import Progress
from cuelens.viewers.common.basic_widgets import column, label, row
from cuelens.viewers.common.threads import Job, WorkerThread
from cuelens.widgets.controls import Dropdown, Form, check_box, push_button
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons

# What each is called, its file's ending, and the form that the ending does not tell.
KINDS = (
    ("HTML page: works offline, with clips, body, answers and notes", ".html", ""),
    ("MP4 movie for slides: video, body and answers", ".mp4", ""),
    ("GIF for slides: the same, without sound", ".gif", ""),
    ("PDF figure for a paper, with a preview", ".pdf", ""),
    ("SVG figure for a paper, with a preview", ".svg", ""),
    ("PNG figure for a paper, with a preview", ".png", ""),
    ("CSV of all verdicts, tags and notes", ".csv", ""),
    ("JSON Lines of all verdicts, tags and notes", ".jsonl", ""),
    ("Study for a colleague: these questions with their stretches of video", ".cuelens", ""),
    ("Cleaned questions, in the format that they came in", "", "questions"),
    ("Chat-style JSON Lines of the cleaned questions, for fine-tuning", ".jsonl", "chat"),
)
_WITH_RUNS = 6  # the first kinds, which show chosen runs
_CONTENTS_HEIGHT = 176

Description = Callable[[Progress], list[str]]  # works out, on any thread, what an export would hold


class ExportDialog(QDialog):
    def __init__(
        self, choices: Sequence[str], first: int, starts: Sequence[Path], own_ending: str, whole: int, parent: QWidget
    ) -> None:
        """Each choice has a file to suggest, without an ending. Tables and studies go to the choice `whole`, unless
        the user has chosen. `own_ending` is the question file's."""
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._starts, self._own_ending, self._first, self._whole = (
            starts,
            own_ending,
            first,
            whole if first == 0 else first,
        )
        self.what, self.kind, self.file = Dropdown(choices), QListWidget(), QLineEdit()
        self.what.setCurrentIndex(first)
        self.kind.setObjectName("views")
        self.kind.addItems([words for words, *_ in KINDS])
        for at in range(len(KINDS)):
            self.kind.item(at).setSizeHint(QSize(0, 26))
        self.kind.setFixedHeight(26 * len(KINDS) + 12)
        self.check: Callable[[], object] = lambda: None  # raises if the choices cannot work
        self.pinned = check_box("Show only the &pinned runs", "Leave the other models' answers out")
        self.names = check_box(
            "&Name reviewers and raters", "Without this, raters are numbered and notes have no author"
        )
        self.whole_clips = check_box("Keep whole &clips", "Do not cut clips to the questions' intervals")
        self.contents = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText="Working it out…")
        self.contents.setFixedHeight(_CONTENTS_HEIGHT)
        self._description: Callable[[], Description] | None = None
        self._worker = WorkerThread(self, "export-contents", reads_files=True)
        self.finished.connect(lambda _: self._worker.close())
        self.problem = label(style="warning", wrap=True)
        self._may_replace: Path | None = None
        browse = push_button("&Browse…", "Choose the file to write")
        browse.clicked.connect(self._browse)
        form = Form()
        form.add("&What", self.what, "The questions to export")
        form.add("&As", self.kind, "The kind of file")
        form.addRow("", row(self.pinned, self.names, self.whole_clips, None, spacing=16))
        form.add("&File", self.file, "Where it is written", row(self.file, browse))
        form.add("&Holds", self.contents, "What goes into the file, and what stays behind")
        self.setLayout(
            column(
                form,
                self.problem,
                accept_cancel_buttons(self, "&Export", "Write the file"),
                spacing=8,
                margins=(16, 14, 16, 14),
            )
        )
        self.kind.currentRowChanged.connect(self._follow_kind)
        self.what.activated.connect(self._keep_choice)
        self.file.textEdited.connect(self._describe)  # its ending can change the kind
        for box in (self.pinned, self.names, self.whole_clips):
            box.toggled.connect(self._describe)
        self.kind.setCurrentRow(0)
        self.kind.setFocus()
        self.resize(680, 0)

    @property
    def out(self) -> Path:
        path = Path(self.file.text().strip()).expanduser()
        return self._start.parent / (path if path.suffix or not path.name else path.with_suffix(self._ending))

    @property
    def form(self) -> str:
        return KINDS[self.kind.currentRow()][2]

    @property
    def only_pinned(self) -> bool:
        return self.pinned.isEnabled() and self.pinned.isChecked()

    @property
    def has_names(self) -> bool:
        return self.names.isEnabled() and self.names.isChecked()

    @property
    def has_whole_clips(self) -> bool:
        return self.whole_clips.isEnabled() and self.whole_clips.isChecked()

    @property
    def _start(self) -> Path:
        return self._starts[self.what.currentIndex()]

    @property
    def _ending(self) -> str:
        return KINDS[self.kind.currentRow()][1] or self._own_ending

    def describe_with(self, description: Callable[[], Description]) -> None:
        """`description` reads the dialog's choices, and is called again whenever they change."""
        self._description = description
        self._describe()

    def _describe(self) -> None:
        if self._description is None:
            return
        describe = self._description()

        def work(job: Job) -> list[str]:
            def progress(_: str) -> None:
                if job.cancelled():
                    raise Cancelled

            return describe(progress)

        self.contents.setPlainText("")
        self._worker.submit(
            work, lambda lines: self.contents.setPlainText("\n".join(lines)), self.contents.setPlainText
        )

    def accept(self) -> None:
        try:
            self.check()
        except CueLensError as error:
            self.problem.setText(error.brief if isinstance(error, FileError) else str(error))
            return
        if self.out.is_file() and self.out != self._may_replace:
            self._may_replace = self.out
            self.problem.setText(f"{self.out.name} exists. Export again to replace it.")
        else:
            super().accept()

    def _keep_choice(self, at: int) -> None:
        self._first = self._whole = at
        self._suggest()

    def _follow_kind(self, at: int) -> None:
        self.what.setCurrentIndex(self._first if at < _WITH_RUNS else self._whole)
        self._suggest()

    def _suggest(self) -> None:
        """A name that the user has typed keeps all but its ending."""
        for box in (self.pinned, self.names):
            box.setEnabled(self.kind.currentRow() < _WITH_RUNS)
        self.whole_clips.setEnabled(self.form == "chat" or self._ending == ".cuelens")
        for box in (self.names, self.whole_clips):  # a part has names, which an empty box would seem to deny
            box.setVisible(box.isEnabled())
        self.problem.clear()
        own = {"questions": "-cleaned", "chat": "-chat"}.get(self.form, "-part" * (self._ending == ".cuelens"))
        typed = self.file.isModified() and bool(self.out.name)
        self.file.setText(f"{self.out.with_suffix('') if typed else f'{self._start}{own}'}{self._ending}")
        self.file.setModified(typed)
        self._describe()

    def _browse(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Export to", str(self.out))
        if name:
            self.file.setText(name)
            self.file.setModified(True)
            self._describe()
            self._may_replace = self.out
