"""The line in which a note is typed."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from ...core.review.changes import Span
from ...core.review.notes import Note, notes_in, span_words
from ...core.study.edits import current_user
from ...viewers.parts import ElidedLabel, described, label, row
from ...viewers.playback.player import Player
from .reviewer import Chosen, Reviewer


class NoteLine(QFrame):
    """Going elsewhere keeps what was typed, and only Esc drops it."""

    closed = Signal()

    def __init__(self, reviewer: Reviewer, player: Player) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._reviewer, self._player = reviewer, player
        self._choices: list[tuple[Span | None, str]] = []  # each time on offer, with the note that it has
        self._loaded = ""
        self._on: Chosen = ([], None)
        self.about = ElidedLabel(style="title", mode=Qt.TextElideMode.ElideMiddle)
        self.about.setMaximumWidth(260)
        self.text = QLineEdit(placeholderText="Type a note. Emptying one removes it")
        described(self.text, "Note", "Return saves it, and Esc drops what you typed")
        self.when = QComboBox()
        described(self.when, "What the note points at", "The moment or span that the note is about (Up, Down)")
        self.when.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.when.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.when.currentIndexChanged.connect(self._load)
        hint = label("Up, Down: its time   Return: save   Esc: cancel", "muted")
        layout = row(self.about, self.text, self.when, hint, spacing=10, margins=(10, 4, 10, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.text.installEventFilter(self)
        self.hide()
        reviewer.reviewing.note_clicked.connect(self._open_note)

    def open(self, span: Span | None = None) -> None:
        self.save()
        reviewing, now = self._reviewer.reviewing, round(self._player.clock.time, 3)
        own = {note.span: note.text for note in notes_in(reviewing.marks) if note.author == current_user()}
        own = {} if reviewing.chosen else own
        wanted = span or reviewing.span
        wanted = wanted and (round(wanted[0], 3), round(wanted[1], 3))
        times = [None, wanted, *[(now, now)] * bool(self._player.clock.duration), *own]
        spans: list[Span | None] = [None] if reviewing.chosen else list(dict.fromkeys(times))
        self._choices, self._on = [(span, own.get(span, "")) for span in spans], (reviewing.rows, reviewing.answer)
        self.text.clear()
        self._loaded = ""
        self.when.clear()
        self.when.addItems(
            [f"At {span_words(span)}" + " (has a note)" * (span in own) if span else "No time" for span in spans]
        )
        self.when.setCurrentIndex(spans.index(wanted) if wanted in spans else 0)
        self.about.setText(f"Note on {reviewing.answer.run.name if reviewing.answer else 'the question'}")
        self.show()
        self.text.setFocus()

    def save(self) -> None:
        if self.isVisible():
            span, before = self._choices[self.when.currentIndex()]
            self.hide()
            if self.text.text() != " ".join(before.splitlines()):
                self._reviewer.note(self.text.text().strip(), span, self._on)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        keys = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Up, Qt.Key.Key_Down)
        if event.type() == QEvent.Type.FocusOut and self.window().focusWidget() is not self.text:
            self.save()
        if not (isinstance(event, QKeyEvent) and event.key() in keys):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and event.key() in keys[3:]:
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self.when.setCurrentIndex((self.when.currentIndex() + step) % self.when.count())
        elif event.type() == QEvent.Type.KeyPress:
            self.hide() if event.key() == Qt.Key.Key_Escape else self.save()
            self.closed.emit()
        return True

    def _load(self, at: int) -> None:
        """Words that were just typed go along to another time."""
        if at >= 0 and self.text.text() == self._loaded:
            self._loaded = " ".join(self._choices[at][1].splitlines())
            self.text.setText(self._loaded)

    def _open_note(self, note: Note) -> None:
        assert note.span is not None
        self._player.stop_at(note.span[0])
        if note.author == current_user() and self.isEnabled():
            reviewing = self._reviewer.reviewing
            reviewing.go_to(self._reviewer.selection.case.row, note.run) if note.run else reviewing.choose(None)
            self.open(note.span)
