"""The dialog in which a reviewer edits a question, or writes a new one."""

import string
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from cuelens.core.errors import CueLensError
from cuelens.core.records import Kind, Option, Question
from cuelens.core.review import changes
from cuelens.core.study.intervals import Interval, interval_of
from cuelens.core.study.questions import wording_of
from cuelens.core.study.staleness import StaleCounts
from cuelens.core.text import count_of, parse_time
from cuelens.viewers.common.basic_widgets import column, described, label, row
from cuelens.widgets.controls import Form
from cuelens.widgets.dialogs.prompts import accept_cancel_buttons

_KINDS = {Kind.CHOICE: "Choice: lettered options", Kind.LABEL: "Label: one of a set", Kind.OPEN: "Open: free text"}


class QuestionDialog(QDialog):
    """Collects a question's text, options, references and interval, and says what saving would do to its answers."""

    def __init__(
        self,
        start: Question,
        old: Question | None,
        answers: int,
        count_stale: Callable[[Interval], StaleCounts],
        duration: float,
        parent: QWidget,
    ) -> None:
        """`start` fills the fields. `old` is the question as it stands, with this many answers; None for a new one.

        `count_stale` says what another interval would do to those answers.
        """
        super().__init__(parent)
        self.setWindowTitle(f"Edit {start.id}" if old else "Add a question")
        self._start, self._old, self._answers = start, old, answers
        self._count_stale, self._duration = count_stale, duration
        self.text = QPlainTextEdit(start.text, tabChangesFocus=True)
        self.text.setFixedHeight(76)
        self.kind = QComboBox()
        self.kind.addItems(list(_KINDS.values()))
        self.kind.setCurrentIndex(list(_KINDS).index(start.kind))
        self.lines: list[tuple[QCheckBox, QLineEdit]] = []
        self._lines = column(spacing=3)
        inside = QWidget()
        inside.setObjectName("clear")
        inside.setLayout(column(self._lines, None, spacing=0, margins=(0, 0, 4, 0)))
        self._area = QScrollArea(widgetResizable=True)
        self._area.setWidget(inside)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.setMinimumHeight(190)
        self.start, self.end = (QLineEdit("" if time is None else f"{time:.10g}") for time in (start.start, start.end))
        self.start.setPlaceholderText("The clip's start")
        self.end.setPlaceholderText("The clip's end")
        self.task = QLineEdit(start.task)
        self.effect = label(style="warning", wrap=True)
        self.effect.setMinimumHeight(36)
        self._heading = label()
        form = Form()
        form.add("&Question", self.text, "Its text, as a model is asked it")
        form.add("&Kind", self.kind, "How it is answered")
        form.addRow(self._heading, self._area)
        form.add("&From (s)", self.start, "Where its interval starts, as 62.5 or 01:02.5")
        form.add("&To (s)", self.end, "Where its interval ends, as 62.5 or 01:02.5")
        if old is None:
            form.add("T&ask", self.task, "The task that it counts under")
        self.setLayout(
            column(
                form,
                self.effect,
                accept_cancel_buttons(self, "&Save", "Keep it in the study; the imported file is not changed"),
                spacing=8,
                margins=(16, 14, 16, 14),
            )
        )
        self.setTabOrder(self.text, self.kind)
        for key, text in start.options or [(text, text) for text in start.references]:
            self._add_line(text, key in start.references)
        for signal in (
            self.text.textChanged,
            self.kind.currentIndexChanged,
            self.start.textChanged,
            self.end.textChanged,
        ):
            signal.connect(self._changed)
        self._changed()
        self.resize(680, 520)

    @property
    def question(self) -> Question:
        """The question as the fields have it. Raises CueLensError if it is not valid."""
        kind, start = list(_KINDS)[self.kind.currentIndex()], self._start
        filled = [(box.isChecked(), line.text()) for box, line in self.lines if line.text().strip()]
        originals = {_on_one_line(text): text for text in (*dict(start.options).values(), *start.references)}
        texts = [originals.get(text, text.strip()) for _, text in filled]
        keys = texts
        if kind is Kind.CHOICE:
            if len(texts) > len(string.ascii_uppercase):
                raise CueLensError("A choice can have 26 options at most.")
            keeps_keys = start.kind is Kind.CHOICE and len(texts) == len(start.options)
            keys = [key for key, _ in start.options] if keeps_keys else list(string.ascii_uppercase[: len(texts)])
        references = tuple(key for key, (right, _) in zip(keys, filled, strict=True) if right or kind is Kind.OPEN)
        question = replace(
            start,
            text=self.text.toPlainText().strip() if self.text.document().isModified() else start.text,
            kind=kind,
            options=() if kind is Kind.OPEN else tuple(map(Option, keys, texts)),
            references=start.references if set(references) == set(start.references) else references,
            start=_seconds(self.start),
            end=_seconds(self.end),
            task=self.task.text().strip(),
        )
        changes.check_question(question)
        return question

    def accept(self) -> None:
        if self._changed():
            super().accept()

    def _add_line(self, text: str, is_right: bool) -> None:
        """Adds a line for one option or reference."""
        box, line = QCheckBox(), QLineEdit(_on_one_line(text))
        box.setChecked(is_right)
        box.setFixedWidth(42)
        line.setPlaceholderText("Type one here; an empty line is left out")
        line.setCursorPosition(0)
        described(line, f"Option {len(self.lines) + 1}", "Empty the line to take it away")
        described(box, f"Option {len(self.lines) + 1} is right", "Tick it if this is a right answer")
        self._lines.addLayout(row(box, line, spacing=2))
        self.setTabOrder(self.lines[-1][1] if self.lines else self.kind, box)
        self.setTabOrder(box, line)
        self.lines.append((box, line))
        box.toggled.connect(self._changed)
        line.textChanged.connect(self._changed)

    def _changed(self) -> bool:
        """Keeps a spare line, and says what saving would do. Returns whether it can be saved."""
        kind = list(_KINDS)[self.kind.currentIndex()]
        while len(self.lines) < (1 if kind is Kind.OPEN else 2) or self.lines[-1][1].text():
            self._add_line("", False)
        self._heading.setText("References" if kind is Kind.OPEN else "Options\n(tick the\nright ones)")
        letters = iter(string.ascii_uppercase)
        for box, line in self.lines:
            box.setVisible(kind is not Kind.OPEN)
            box.setText(next(letters, "") if kind is Kind.CHOICE and line.text().strip() else "")
        try:
            self.effect.setText(self._effect(self.question))
        except CueLensError as error:
            self.effect.setText(str(error))
            return False
        return True

    def _effect(self, new: Question) -> str:
        """Returns warnings about what saving this question would do."""
        old, answers = self._old, count_of(self._answers, "answer")
        words = "It has no reference, so no answer can be right. " if not new.references else ""
        if (new.start or 0) >= self._duration > 0:
            words += f"The interval starts after the clip's end, at {self._duration:.2f} s. "
        if old and self._answers and wording_of(new) != wording_of(old):
            return f"{words}Its {answers} to the earlier wording will be marked stale, which counts as not right."
        if old and self._answers and (interval := interval_of(new.start, new.end)) != interval_of(old.start, old.end):
            words += f"{self._count_stale(interval).words(is_forecast=True) or 'No answer will be stale.'} "
        if old and self._answers and set(new.references) != set(old.references):
            return f"{words}Its {answers} will be read again. Verdicts against the old reference stop counting."
        return words


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _seconds(line: QLineEdit) -> float | None:
    text = line.text().strip()
    if (seconds := parse_time(text)) is None and text:
        raise CueLensError(f'"{text}" is not a time. Use seconds (62.5) or mm:ss (01:02.5).')
    return seconds
