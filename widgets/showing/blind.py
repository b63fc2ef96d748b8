"""Answering without the reference, and judging without names and verdicts."""

import random
import time
from collections.abc import Mapping

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget

from ...core.export.exhibits import exhibits, slides_for
from ...core.records import Kind, Outcome, Source, Status
from ...core.review import changes
from ...core.review.applying import person_of
from ...core.study import questions
from ...core.study.answers import Answer, AnswerReader, basis, target_of
from ...core.study.edits import Act, current_user
from ...core.study.questions import Stored
from ...core.study.words import option_words, reference_words
from ...core.text import count_of
from ...viewers import theme
from ...viewers.parts import escaped
from ...viewers.playback.player import Player
from ..answers.wording import muted
from ..review.reviewer import Reviewer
from .panel import ModePanel
from .sheet import Reveal, card, heading


class _Blind(ModePanel):
    stored: Stored

    def __init__(self, reviewer: Reviewer, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions, 36)
        self.user, self.given, self._since = current_user(), 0, 0.0
        rows = self.selection.rows
        self.rows: list[int] = rows[~self.selection.study.catalog.has_status(Status.DROPPED)[rows - 1]].tolist()
        random.Random(self.user).shuffle(self.rows)  # a file's order can follow its labels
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


class _Options(QListWidget):
    """Letters choose an option here, whatever they do elsewhere."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.text().isalnum():
            if event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            lettered = self.findItems(f"{event.text().upper()}. ", Qt.MatchFlag.MatchStartsWith)
            if event.type() == QEvent.Type.KeyPress and lettered:
                self.setCurrentItem(lettered[0])
                return True
        return super().event(event)


class Answering(_Blind):
    page = "answer"

    def __init__(self, reviewer: Reviewer, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        catalog = self.selection.study.catalog
        run = person_of(catalog.runs, self.user)
        done = set(catalog.outcomes[run.row]["question"].tolist()) if run else set()
        self.rows = [row for row in self.rows if row not in done]
        self._seen = set(self.selection.seen)
        self.rows.sort(key=lambda row: row not in self._seen)  # they are taken from the end
        self._total, self.is_revealed = len(self.rows), False
        self.options, self.text = _Options(), QLineEdit(placeholderText="Your answer")
        for field in (self.options, self.text):
            field.setAccessibleName("Your answer")
            field.setFont(theme.font(17))
        self.options.setObjectName("options")
        self.options.setWordWrap(True)
        self.options.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.options.itemDoubleClicked.connect(self.go_on)
        self._go, self._skip = self.key("answer.go", "↵", ""), self.key("blind.skip", "PgDn", "Skip")
        self.lay_out([self.options, self.text], [self._go, self._skip])

    @property
    def summary(self) -> str:
        left = "" if self.rows else " The list has no other that you have not answered."
        return f"You answered {count_of(self.given, 'question')}, as the person {self.user}.{left}"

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
        how = {Kind.CHOICE: "press its letter", Kind.LABEL: "type a label, or use Up and Down", Kind.OPEN: "type it"}
        self.status.setText(
            f"Answering blind  ·  {self._total - len(self.rows):,} of {self._total:,}  ·  {how[question.kind]}"
        )

    def go_on(self) -> None:
        if self.is_revealed:
            self.skip()
            return
        stored, study, chosen = self.stored, self.selection.study, self.options.currentRow()
        options = stored.question.options
        if not (response := (options[chosen].key if chosen >= 0 else "") if options else self.text.text().strip()):
            return
        earlier = "SELECT 1 FROM edits WHERE dataset = ? AND question = ? AND author = ? AND action != 'set'"
        was_seen = stored.row in self._seen or bool(
            study.db.execute(earlier, (*target_of(stored.question).key, self.user)).fetchone()
        )
        seconds = self.seconds
        self.reviewer.do(changes.own_answer(stored, response, seconds, blind=not was_seen))
        self.given += 1
        self._ask(False)
        self.player.scene.set_veiled(False)
        self.sheet.show_case(exhibits(study, slides_for(study, [stored.row]))[0], Reveal.VERDICTS)
        note = " You had seen this question before, which is recorded." * was_seen
        self.status.setText(f"You answered {option_words(stored.question, response)}, in {seconds:.1f} s.{note}")

    def _ask(self, asking: bool) -> None:
        has_options, self.is_revealed = bool(self.stored.question.options), not asking
        self.options.setVisible(asking and has_options)
        self.text.setVisible(asking and not has_options)
        self._skip.setVisible(asking)
        self._go.show_state(False, "Answer, and reveal" if asking else "Next question" if self.rows else "Finish")
        self.sheet.setMaximumHeight(self.window().height() // 4 if asking else 100_000)
        self.setFocusProxy((self.options if has_options else self.text) if asking else None)  # type: ignore[arg-type]
        self.setFocus()


class Judging(_Blind):
    page = "judge"

    def __init__(self, reviewer: Reviewer, player: Player, actions: Mapping[str, QAction]) -> None:
        super().__init__(reviewer, player, actions)
        self._waiting: list[Answer] = []  # of this question, with the one on screen last
        self._done: list[Answer] = []
        self._pins = self.selection.pins_in_force
        keys = [self.key("judge.right", "R", "Right", 15), self.key("judge.wrong", "W", "Wrong", 15)]
        self.lay_out([], [*keys, self.key("blind.skip", "PgDn", "Skip"), self.key("judge.back", "⌫", "Back")])

    @property
    def summary(self) -> str:
        left = "" if self._waiting else " The list has no other answer for you to judge."
        return (
            f"You gave {count_of(self.given, 'blind verdict')}.{left} They change no score: Compare has them under "
            "Verdict agreement."
        )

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
        if answer.question != self.selection.case.row or not self.player.scene.veiled or not self._since:
            self.show_question(answer.question)
        self._since = time.monotonic()
        question = self.stored.question
        options = ("<br>" if question.kind is Kind.CHOICE else ", ").join(
            escaped(option_words(question, key)) for key, _ in question.options
        )
        references = escaped(reference_words(question))
        self.sheet.show_markup(
            lambda size: (
                heading(question.text, size)
                + options
                + card(muted("Reference"), references, size)
                + card(muted("Is this reply right?"), escaped(answer.response.strip()), size)
            )
        )
        self.status.setText(f"Judging blind  ·  {self.given:,} judged  ·  {count_of(len(self.rows), 'more question')}")

    def _unjudged(self, row: int) -> list[Answer]:
        """The sampled answers, or else the pinned runs', or else every model's."""
        study, sampled = self.selection.study, self.selection.sampled.get(row)
        with study.reading():
            reader = AnswerReader(study.db, [row])
            stored, found = reader.questions[row], [own for run in self.selection.runs for own in reader.answers(run)]

        def is_wanted(answer: Answer) -> bool:
            own = (edit for edit in answer.marks if (edit.action, edit.author) == (Act.BLIND, self.user))
            if not answer.response.strip() or any(
                edit.value["basis"] == basis(stored, answer.response) for edit in own
            ):
                return False
            if answer.assessment.outcome(Source.RULES) is Outcome.STALE:
                return False
            if sampled:
                return target_of(stored.question, answer) in sampled
            return not answer.run.is_human and (self._pins is None or answer.run.uid in self._pins)

        wanted = list(filter(is_wanted, found))
        random.shuffle(wanted)
        return wanted
