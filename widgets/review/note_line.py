"""The line at the foot of the window in which a note is typed."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from cuelens.core.review import unsaved
from cuelens.core.review.changes import Span
from cuelens.core.review.notes import Note, NoteDraft, notes_in, span_words
from cuelens.core.text import count_of
from cuelens.core.user import current_user
from cuelens.viewers.common.basic_widgets import ElidedLabel, described, label, row
from cuelens.viewers.playback.player import Player
from cuelens.viewers.state.unsaved_file import UnsavedFile

from .commands import ReviewCommands

_LONGEST = 1_000_000  # characters; Qt's own limit of 32,767 would cut a pasted note without a word


class NoteLine(QFrame):
    """Edits one of the user's notes, with a choice of the moment or span that it is about.

    Going elsewhere saves what was typed, and only Esc drops it. Until then it is kept as a draft on disk.
    """

    closed = Signal()
    recovered = Signal(str)  # what to tell the user about a draft

    def __init__(self, reviewer: ReviewCommands, player: Player) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._reviewer, self._player = reviewer, player
        self._choices: list[tuple[Span | None, list[str]]] = []  # each time on offer, with the user's notes there
        self._loaded: dict[Span | None, list[str]] = {}  # the notes that the line started from, by their time
        self._subject = NoteDraft([], None, None)  # what the note is about
        self._identity = unsaved.identity_of(reviewer.saver.study)
        self._file = UnsavedFile(unsaved.new_file(reviewer.saver.study, "drafts"))
        self.about = ElidedLabel(style="title", mode=Qt.TextElideMode.ElideMiddle)
        self.about.setMaximumWidth(260)
        self.text = QLineEdit(placeholderText="Type a note. Emptying one removes it", maxLength=_LONGEST)
        described(self.text, "Note", "Return saves it, and Esc drops what you typed")
        self.text.textChanged.connect(self._keep_draft)
        self.when = QComboBox()
        described(self.when, "What the note points at", "The moment or span that the note is about (Up, Down)")
        self.when.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.when.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.when.currentIndexChanged.connect(self._change_time)
        hint = label("Up, Down: its time   Return: save   Esc: cancel", "muted")
        layout = row(self.about, self.text, self.when, hint, spacing=10, margins=(10, 4, 10, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.text.installEventFilter(self)
        self.hide()
        reviewer.review_cursor.note_clicked.connect(self._open_note)

    def open(self, span: Span | None = None) -> None:
        """Opens the line for what is chosen, at `span`, or else at the marked span, or else with no time."""
        self.save()
        review_cursor, clock = self._reviewer.review_cursor, self._player.clock
        notes: dict[Span | None, list[str]] = {}
        for note in () if review_cursor.chosen else notes_in(review_cursor.review_edits):
            if note.author == current_user():
                notes.setdefault(note.span, []).append(note.text)
        wanted = span or review_cursor.span
        wanted = wanted and (round(wanted[0], 3), round(wanted[1], 3))
        now = (round(clock.time, 3), round(clock.time, 3)) if clock.duration else None
        spans: list[Span | None] = [None] if review_cursor.chosen else list(dict.fromkeys([None, wanted, now, *notes]))
        self._subject = self._reviewer.blank_draft()
        self._offer_times([(span, notes.get(span, [])) for span in spans], wanted)
        self.about.setText(f"Note on {review_cursor.answer.run.name if review_cursor.answer else 'the question'}")
        self.show()
        self.text.setFocus()

    def save(self) -> None:
        """Stores what was typed, and closes the line."""
        if not self.isHidden():
            draft = self._draft()
            self.hide()
            if draft:
                self._reviewer.note(draft)
            self._file.delete()

    def recover(self) -> None:
        """Opens the draft that a killed window left for this study, if there is one."""
        sure, _ = unsaved.files_for(self._reviewer.saver.study, "drafts")
        for file in filter(None, map(UnsavedFile.take_over, sure)):
            saved = file.read()
            draft = NoteDraft.from_json(saved["draft"]) if saved.get("author") == current_user() else None
            if draft is None or not self._reopen(draft):
                file.release()
                continue
            self._keep_draft()
            file.delete()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handles Return, Esc, Up and Down before the window's own keys do, and saves when the focus leaves."""
        keys = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Up, Qt.Key.Key_Down)
        if event.type() == QEvent.Type.FocusOut and self.window().focusWidget() is not self.text:
            self.save()
        if not (isinstance(event, QKeyEvent) and event.key() in keys):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self.when.setCurrentIndex((self.when.currentIndex() + step) % self.when.count())
        elif event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.hide()
                self._file.delete()
            else:
                self.save()
            self.closed.emit()
        return True

    def _offer_times(self, choices: list[tuple[Span | None, list[str]]], wanted: Span | None) -> None:
        """Lists the times that a note can have, and chooses `wanted`."""
        self._choices, self._loaded = choices, {}
        self.text.clear()
        self.when.clear()
        self.when.addItems([_time_words(span, bool(notes)) for span, notes in choices])
        self.when.setCurrentIndex(next((index for index, (span, _) in enumerate(choices) if span == wanted), 0))

    def _reopen(self, draft: NoteDraft) -> bool:
        """Puts a draft in the line, after saving what is there. Returns False if the study lacks its questions."""
        rows = self._reviewer.rows_of(draft)
        if not rows:
            return False
        self.save()
        review_cursor = self._reviewer.review_cursor
        review_cursor.go_to(rows[0], draft.run, draft.repeat)
        if draft.run is None:
            review_cursor.choose(None)
        self._player.pause()
        self._subject = draft
        self._offer_times(list({None: [], draft.span: list(draft.replaces)}.items()), draft.span)
        self.text.setText(draft.text)
        whose = review_cursor.answer.run.name if review_cursor.answer else "the question"
        self.about.setText(f"Note on {whose if len(rows) == 1 else count_of(len(rows), 'question')}")
        self.show()
        self.text.setFocus()
        self.recovered.emit("You were typing this note when CueLens last stopped. Return saves it, and Esc drops it.")
        return True

    def _draft(self) -> NoteDraft | None:
        """Returns what saving would store, or None if that would change nothing."""
        span, _ = self._choices[self.when.currentIndex()]
        replaced = self._loaded.get(span, [])
        if self.text.text() == _as_one_line(replaced):
            return None
        return self._subject._replace(span=span, text=self.text.text(), replaces=replaced)

    def _keep_draft(self) -> None:
        if self.isHidden():
            return
        if draft := self._draft():
            self._identity |= {"study": str(self._reviewer.saver.study.path)}
            self._file.write(self._identity, {"author": current_user(), "draft": draft})
        else:
            self._file.delete()

    def _change_time(self, index: int) -> None:
        """Shows the note at another time. Words that were just typed go along instead, to be added to it."""
        if index < 0:
            return
        if self.text.text() == _as_one_line(next(iter(self._loaded.values()), [])):
            span, notes = self._choices[index]
            self._loaded = {span: notes}
            self.text.setText(_as_one_line(notes))
        self._keep_draft()

    def _open_note(self, note: Note) -> None:
        """Goes to a note that was clicked on the timeline, and opens it if it is the user's."""
        assert note.span is not None
        self._player.stop_at(note.span[0])
        if note.author == current_user() and self.isEnabled():
            review_cursor = self._reviewer.review_cursor
            if note.run:
                review_cursor.go_to(self._reviewer.selection.case.row, note.run)
            else:
                review_cursor.choose(None)
            self.open(note.span)


def _as_one_line(notes: list[str]) -> str:
    return " ".join(line for note in notes for line in note.splitlines())


def _time_words(span: Span | None, has_note: bool) -> str:
    if span is None:
        return "No time"
    return f"At {span_words(span)} (has a note)" if has_note else f"At {span_words(span)}"
