"""What answering blind and judging blind share: an order of questions, and a clock."""

import random
import time
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget

from cuelens.core.answer import Answer, target_of
from cuelens.core.answer_words import option_words, reference_words
from cuelens.core.cases import slides_for, summarise
from cuelens.core.query.outcomes import OUTCOME_CODES
from cuelens.core.records import EditAction, Kind, Outcome, Status, VerdictSource
from cuelens.core.review import changes
from cuelens.core.review.applying import person_of
from cuelens.core.study import questions
from cuelens.core.study.answers import AnswerReader, verdict_basis
from cuelens.core.study.questions import StoredQuestion
from cuelens.core.text import count_of, fold_text
from cuelens.core.user import current_user
from cuelens.viewers.common import theme
from cuelens.viewers.common.basic_widgets import column, described, escape_markup, layout_widget
from cuelens.viewers.playback.player import Player
from cuelens.widgets.answers.markup import muted
from cuelens.widgets.review.commands import ReviewCommands

from .case_sheet import Reveal, card, heading
from .mode_panel import ModePanel


class BlindPanel(ModePanel):
    stored: StoredQuestion

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions, 36)
        self.user, self.given, self._since = current_user(), 0, 0.0
        rows = self.selection.rows
        self.rows: list[int] = rows[~self.selection.study.catalog.has_status(Status.DROPPED)[rows - 1]].tolist()
        random.Random(self.user + self.page).shuffle(self.rows)  # a file's order can follow its labels
        self.rows.sort(key=lambda row: row not in self.selection.seen)  # they are taken from the end
        self._is_waiting = False  # for the clip
        player.scene.opened.connect(self._start_clock)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._since

    def show_question(self, row: int) -> None:
        self.stored = questions.load(self.selection.study.db, [row])[row]
        super().show_question(row)
        self._since, self._is_waiting = time.monotonic(), self.player.scene.opening

    def _start_clock(self) -> None:
        """Again once the clip is there, so that a slow disk does not count."""
        if self._is_waiting:
            self._since, self._is_waiting = time.monotonic(), False


# JOINED: Answering without the reference, as a person.

_HOW = {Kind.CHOICE: "press its letter", Kind.LABEL: "type a label, or use Up and Down", Kind.OPEN: "type it"}


class _Options(QListWidget):
    """Letters choose an option here, whatever they do elsewhere."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.text().isalnum():
            if event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            lettered = self.findItems(f"{event.text().upper()}. ", Qt.MatchFlag.MatchStartsWith)
            if event.type() == QEvent.Type.KeyPress:
                self.setCurrentItem(lettered[0] if lettered else self.currentItem())
                return True
        return super().event(event)


class BlindAnswering(BlindPanel):
    page = "answer"

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        catalog = self.selection.study.catalog
        run = person_of(catalog.runs, self.user)
        own = catalog.outcomes[run.row] if run else None
        done = (
            set()
            if own is None
            else set(own["question"][own[VerdictSource.RULES] != OUTCOME_CODES[Outcome.STALE]].tolist())
        )
        self.rows = [row for row in self.rows if row not in done]
        self._total, self.is_revealed = len(self.rows), False
        self.options, self.text = _Options(), QLineEdit(placeholderText="Your answer")
        described(self.options, "Options", "Choose one, and press Return")
        described(self.text, "Your answer", "Type it, and press Return")
        for field in (self.options, self.text):
            field.setFont(theme.font(17))
        self.options.setObjectName("options")
        self.options.setWordWrap(True)
        self.options.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.options.itemDoubleClicked.connect(self.go_on)
        self._go, self._skip = self.key("answer.go", "↵", ""), self.key("blind.skip", "PgDn", "Skip")
        self.text.textChanged.connect(self._narrow)
        self.text.installEventFilter(self)
        self._space = layout_widget(column(None))  # under an open question, in the options' place
        self.lay_out([self.text, self.options, self._space], [self._go, self._skip])

    @property
    def summary(self) -> str:
        left = (
            ""
            if self.rows or (self._total and not self.is_revealed)
            else " The list has no question that you have not answered."
        )
        given = f"You answered {count_of(self.given, 'question')}, in the run “{self.user}”." * bool(self.given)
        return (given + left).strip()

    def start(self) -> None:
        self.skip()

    def skip(self) -> None:
        if not self.rows:
            self.finished.emit()
            return
        self.sheet.show_markup(lambda _: "")
        self.show_question(self.rows.pop())
        question = self.stored.question
        self.options.clear()
        self.options.addItems([option_words(question, key) for key, _ in question.options])
        self.text.clear()
        self._ask(True)
        self.options.setCurrentRow(-1)
        self.sheet.show_markup(lambda size: heading(question.text, size))
        self.status.setText(
            f"Answering blind  ·  {self._total - len(self.rows):,} of {self._total:,}  ·  {_HOW[question.kind]}"
        )

    def go_on(self) -> None:
        if self.is_revealed:
            self.skip()
            return
        stored, study, chosen = self.stored, self.selection.study, self.options.currentRow()
        options = stored.question.options
        if not (response := (options[chosen].key if chosen >= 0 else "") if options else self.text.text().strip()):
            self.status.setText(f"Give an answer first: {_HOW[stored.question.kind]}.")
            return
        earlier = "SELECT 1 FROM edits WHERE dataset = ? AND question = ? AND author = ? AND action != 'set'"
        was_seen = stored.row in self.selection.seen or bool(
            study.db.execute(earlier, (*target_of(stored.question).key, self.user)).fetchone()
        )
        seconds = self.seconds
        self.reviewer.do(changes.person_answer(stored, response, seconds, blind=not was_seen))
        self.given += 1
        self._ask(False)
        self.selection.seen.add(stored.row)
        # The lanes could give away the answer to another question on this clip.
        self.player.scene.set_blind(any(own.row in self.rows for own in self.selection.case.neighbours))
        self.sheet.show_case(summarise(study, slides_for(study, [stored.row]))[0], Reveal.VERDICTS)
        note = " You had seen this question before, which is recorded." * was_seen
        self.status.setText(f"You answered {option_words(stored.question, response)}, in {seconds:.1f} s.{note}")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if isinstance(event, QKeyEvent) and is_press and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.options.keyPressEvent(event)
            return True
        return False

    def _narrow(self, typed: str) -> None:
        """To the labels that hold what is typed. One is chosen only where no other could be meant."""
        texts, typed = [fold_text(key) for key, _ in self.stored.question.options], fold_text(typed)
        for at, text in enumerate(texts):
            self.options.setRowHidden(at, typed not in text)
        fitting = [at for at, text in enumerate(texts) if text == typed]
        fitting = fitting or [at for at, text in enumerate(texts) if text.startswith(typed)]
        self.options.setCurrentRow(fitting[0] if typed and len(fitting) == 1 else -1)

    def _ask(self, asking: bool) -> None:
        has_options, self.is_revealed = bool(self.stored.question.options), not asking
        self.options.setVisible(asking and has_options)
        self._space.setVisible(asking and not has_options)
        is_typed = self.stored.question.kind is not Kind.CHOICE
        self.text.setVisible(asking and is_typed)
        self._skip.setVisible(asking)
        self._go.show_state(False, "Answer, and reveal" if asking else "Next question" if self.rows else "Finish")
        self.sheet.setMaximumHeight(self.window().height() // 4 if asking else 100_000)
        self.setFocusProxy((self.text if is_typed else self.options) if asking else None)  # type: ignore[arg-type]
        self.setFocus()


# JOINED: Judging replies without their names and verdicts.


class BlindJudging(BlindPanel):
    page = "judge"

    def __init__(self, reviewer: ReviewCommands, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        self._waiting: list[Answer] = []  # of this question, with the one on screen last
        self._done: list[Answer] = []
        self._pins = self.selection.active_pins
        keys = [self.key("judge.right", "R", "Right", 15), self.key("judge.wrong", "W", "Wrong", 15)]
        self.lay_out([], [*keys, self.key("blind.skip", "PgDn", "Skip"), self.key("judge.back", "⌫", "Back")])

    @property
    def summary(self) -> str:
        left = "" if self._waiting else " The list has no other answer for you to judge."
        given = f"You gave {count_of(self.given, 'blind verdict')}."
        where = " Blind verdicts change no score: Compare has them under Verdict agreement."
        return (f"{given}{left}{where}" if self.given else left).strip()

    @property
    def answer(self) -> Answer:
        return self._waiting[-1]

    def start(self) -> None:
        self._show()

    def skip(self) -> None:
        self._waiting.pop()
        self._show()

    def judge(self, outcome: Outcome) -> None:
        self.reviewer.do(changes.blind_verdict(self.stored, self.answer, outcome, self.seconds))
        self._done.append(self.answer)
        self.given += 1
        self.skip()

    def back(self) -> None:
        """Takes the last verdict back, and asks again."""
        if self._done:
            self.reviewer.undo(follow=False)
            self.given -= 1
            self._waiting.append(self._done.pop())
            self._show()

    def _show(self) -> None:
        while self.rows and not self._waiting:
            self._waiting = self._unjudged(self.rows.pop())
        if not self._waiting:
            self.finished.emit()
            return
        answer = self.answer
        if answer.question != self.selection.case.row or not self.player.scene.blind or not self._since:
            self.show_question(answer.question)
        self._since = time.monotonic()
        question = self.stored.question
        options = ("<br>" if question.kind is Kind.CHOICE else ", ").join(
            escape_markup(option_words(question, key)) for key, _ in question.options
        )
        references = escape_markup(reference_words(question))
        self.sheet.show_markup(
            lambda size: (
                heading(question.text, size)
                + options
                + card(muted("Reference"), references, size)
                + card(muted("Is this reply right?"), escape_markup(answer.response.strip()), size)
            )
        )
        later = len(self.rows) + len({own.question for own in self._waiting}) - 1
        self.status.setText(f"Judging blind  ·  {self.given:,} judged  ·  {count_of(later, 'more question')}")

    def _unjudged(self, row: int) -> list[Answer]:
        """The sampled answers, or else the pinned runs', or else every model's."""
        study, sampled = self.selection.study, self.selection.sampled.get(row)
        with study.reading():
            reader = AnswerReader(study.db, [row])
            stored, found = reader.questions[row], [own for run in self.selection.runs for own in reader.answers(run)]

        def is_wanted(answer: Answer) -> bool:
            own = (edit for edit in answer.review_edits if (edit.action, edit.author) == (EditAction.BLIND, self.user))
            if not answer.response.strip() or any(edit.value["basis"] == verdict_basis(stored, answer) for edit in own):
                return False
            if answer.assessment.outcome(VerdictSource.RULES) is Outcome.STALE:
                return False
            if sampled:
                return target_of(stored.question, answer) in sampled
            return not answer.run.is_human and (self._pins is None or answer.run.uid in self._pins)

        wanted = list(filter(is_wanted, found))
        random.shuffle(wanted)
        return wanted
