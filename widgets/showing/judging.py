"""Judging replies without their names and verdicts."""

import random
import time
from collections.abc import Mapping

from PySide6.QtGui import QAction

from ...core.records import Kind, Outcome, Source
from ...core.review import changes
from ...core.study.answers import Answer, AnswerReader, target_of, verdict_basis
from ...core.study.edits import Act
from ...core.study.words import option_words, reference_words
from ...core.text import count_of
from ...viewers.parts import escaped
from ...viewers.playback.player import Player
from ..answers.wording import muted
from ..review.reviewer import Reviewer
from .blind import Blind
from .sheet import card, heading


class Judging(Blind):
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
        later = len(self.rows) + len({own.question for own in self._waiting}) - 1
        self.status.setText(f"Judging blind  ·  {self.given:,} judged  ·  {count_of(later, 'more question')}")

    def _unjudged(self, row: int) -> list[Answer]:
        """The sampled answers, or else the pinned runs', or else every model's."""
        study, sampled = self.selection.study, self.selection.sampled.get(row)
        with study.reading():
            reader = AnswerReader(study.db, [row])
            stored, found = reader.questions[row], [own for run in self.selection.runs for own in reader.answers(run)]

        def is_wanted(answer: Answer) -> bool:
            own = (edit for edit in answer.marks if (edit.action, edit.author) == (Act.BLIND, self.user))
            if not answer.response.strip() or any(edit.value["basis"] == verdict_basis(stored, answer) for edit in own):
                return False
            if answer.assessment.outcome(Source.RULES) is Outcome.STALE:
                return False
            if sampled:
                return target_of(stored.question, answer) in sampled
            return not answer.run.is_human and (self._pins is None or answer.run.uid in self._pins)

        wanted = list(filter(is_wanted, found))
        random.shuffle(wanted)
        return wanted
