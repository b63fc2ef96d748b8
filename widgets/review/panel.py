"""Under the list: the review's progress, and the keys with what they would do to the chosen answer."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar

from cuelens.core.query.scores import QuestionShares, counted_questions, sum_shares
from cuelens.core.records import EditAction, Outcome, Status
from cuelens.core.scoring.verdicts import FINAL
from cuelens.viewers.common.basic_widgets import ElidedLabel, LayoutItem, action_button, clear_layout, column, row

from .commands import ReviewCommands
from .key_button import KeyButton

MOST_KEYS = 9


class ReviewPanel(QFrame):
    def __init__(self, reviewer: ReviewCommands, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._reviewer, self._selection, self._reviewing = reviewer, reviewer.selection, reviewer.reviewing
        self._scores: tuple[object, dict[object, str]] = (None, {})

        def key(name: str, cap: str, words: str) -> KeyButton:
            return KeyButton(cap, words, actions[name].trigger, actions[name].text().rstrip("…"))

        self.progress, self.bar = ElidedLabel(style="muted"), QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Share of the list that is reviewed")
        self.target = key("review.next-answer", "Tab", "")
        self.score = ElidedLabel(style="muted")
        self.uphold, self.overturn = key("review.uphold", "U", "Uphold"), key("review.overturn", "O", "Overturn")
        self.star, self.note = key("review.star", "S", "Star"), key("review.note", "↵", "Note")
        self.accept, self.drop = key("question.accept", "Q", "Accept"), key("question.drop", "Del", "Drop")
        self.types: dict[str, KeyButton] = {}
        self.message = ElidedLabel(style="muted")
        self._types = column(spacing=0)
        for line in (self.progress, self.score, self.message):
            line.setContentsMargins(4, 0, 0, 0)
        head = row(
            self.progress,
            None,
            *(action_button(actions[f"review.{name}"], pixels=15) for name in ("undo", "redo")),
            spacing=0,
        )
        pairs = [(self.uphold, self.overturn), (self.star, self.note), (self.accept, self.drop)]
        lines = [row(*pair, spacing=2) for pair in pairs]
        for line_, pair in zip(lines, pairs, strict=True):
            for own in pair:
                line_.setStretchFactor(own, 1)
                own.setMinimumWidth(90)
        parts: list[LayoutItem] = [
            head,
            self.bar,
            self.target,
            self.score,
            lines[0],
            self._types,
            *lines[1:],
            self.message,
        ]
        layout = column(*parts, spacing=1, margins=(6, 2, 6, 5))
        layout.insertSpacing(2, 3)
        self.setLayout(layout)
        self._reviewing.changed.connect(self.refresh)
        self._selection.listed.connect(self.refresh)
        self._selection.selected.connect(lambda: self.say("N: next wrong · G: next unreviewed", False))
        reviewer.said.connect(self.say)

    def say(self, words: str, is_problem: bool) -> None:
        self.message.setText(words)
        self.message.setObjectName("problem" if is_problem else "muted")
        self.message.style().polish(self.message)

    def refresh(self) -> None:
        case, reviewer, answer = self._selection.case, self._reviewer, self._reviewing.answer
        if case.question is None:
            return
        done, total, of_answers = self._reviewing.progress
        mine = " by you" * bool(self._selection.only_author)
        self.progress.setText(f"{done:,} of {total:,}{' answers' * of_answers} reviewed{mine}")
        self.bar.setRange(0, max(total, 1))
        self.bar.setValue(done)
        selected = len(self._reviewing.chosen)
        whose = "their sampled answers" if answer and of_answers and selected else answer.run.name if answer else ""
        words = f"{selected:,} selected: {whose or 'the questions'}" if selected else whose or "The question itself"
        self.target.show_state(bool(selected), words)
        self.score.setText(self._score())

        held, verdict = reviewer.held_right, reviewer.own(EditAction.VERDICT).get("")
        agrees = verdict and (verdict["outcome"] == Outcome.RIGHT) == (held is not False)
        is_unjudged = answer is not None and held is None
        self.uphold.show_state(bool(verdict and agrees), "Right" if is_unjudged else "Uphold")
        self.overturn.show_state(bool(verdict and not agrees), "Wrong" if is_unjudged else "Overturn")
        for own in (self.uphold, self.overturn):
            own.setEnabled(answer is not None)
        self._show_types()
        self.star.show_state(any(edit.action == EditAction.STAR for edit in case.review_edits))
        self.note.show_state(bool(reviewer.own(EditAction.NOTE)))
        self.accept.show_state(case.status is Status.ACCEPTED)
        self.drop.show_state(case.status is Status.DROPPED)

    def _show_types(self) -> None:
        names, own = self._reviewer.error_types[:MOST_KEYS], self._reviewer.own(EditAction.TAG)
        if names != list(self.types):
            clear_layout(self._types)
            self.types = {
                name: KeyButton(
                    str(at + 1), name, partial(self._reviewer.toggle_tag, name), f"{name}\nShift+T edits the list"
                )
                for at, name in enumerate(names)
            }
            for made in self.types.values():
                self._types.addWidget(made)
        for name, made in self.types.items():
            made.show_state(name in own)

    def _score(self) -> str:
        """The chosen run's, on this question's dataset."""
        answer, catalog, case = self._reviewing.answer, self._selection.study.catalog, self._selection.case
        if answer is None or case.question is None or answer.run.row not in catalog.outcomes:
            return ""
        if self._scores[0] is not catalog:
            self._scores = (catalog, {})
        key = (answer.run.row, case.question.dataset)
        if key not in self._scores[1]:
            shares, datasets = QuestionShares.of(catalog, answer.run, FINAL), catalog.column("dataset")
            own = shares.asked & counted_questions(catalog, FINAL) & (datasets.codes == datasets.codes[case.row - 1])
            right, unscored = sum_shares(shares.right[own]), sum_shares(shares.unscored[own])
            total = int(own.sum())
            if unscored == total:
                words = f"Not judged; {total:,} unscored" if total else ""
            else:
                words = f"{right:,g} of {total:,} right, {right / total:.1%}"
                words += f"; {unscored:,g} unscored" if unscored else ""
            self._scores[1][key] = words
        return self._scores[1][key]
