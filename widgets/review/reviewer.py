"""What the review keys do: each makes one step, for the chosen answer or for a whole selection."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ...core.errors import Cancelled, CueLensError, FileError
from ...core.records import Outcome, Status
from ...core.review import changes, steps
from ...core.review.changes import Span
from ...core.review.describing import Describer
from ...core.review.steps import Step
from ...core.study import Study, edits
from ...core.study.answers import Answer, AnswerReader, target_of
from ...core.study.edits import Act, Change, current_user
from ...core.study.questions import Stored
from ...viewers.state.reviewing import Reviewing
from ...viewers.state.saving import Saver
from ...viewers.state.selection import Selection
from ..dialogs import with_study

_MANY = 200  # more questions or changes than this are worked through off the window's thread

Chosen = tuple[list[int], Answer | None]  # questions, and whose answers to them
Make = Callable[[Stored, Answer | None], list[Change]]


class Reviewer(QObject):
    said = Signal(str, bool)  # what happened, and whether it is a problem

    def __init__(self, selection: Selection, reviewing: Reviewing, window: QWidget) -> None:
        super().__init__(window)
        self.selection, self.reviewing, self._window = selection, reviewing, window
        self.saver = Saver(selection)
        self.saver.stored.connect(self._tell)
        self._prefix = ""
        reviewing.interval_dragged.connect(self.take_span_as_interval)

    @property
    def error_types(self) -> list[str]:
        return changes.error_types(self.selection.study.db)

    @property
    def held_right(self) -> bool | None:
        answer, question = self.reviewing.answer, self.selection.case.question
        return changes.held_right(question, answer, current_user()) if answer and question else None

    def own(self, action: Act) -> dict[str, Any]:
        """The user's own edits of what is chosen, by name."""
        author = current_user()
        return {e.name: e.value for e in self.reviewing.marks if (e.action, e.author) == (action, author)}

    def do(self, *made: Change) -> bool:
        """Says whether they are stored. Otherwise they are pending."""
        return self.store(steps.step_of(made))

    def store(self, step: Step, prefix: str = "") -> bool:
        self._prefix = prefix
        if not step.changes:
            self.said.emit("Nothing was changed.", False)
            return True
        if len(step.changes) <= _MANY or self.saver.pending:
            stored = self.saver.store(step)
        else:
            try:
                with_study(
                    self._window, "Saving", self.selection.study.path, lambda study, _: steps.commit(study, step)
                )
                self.selection.reload()
                self._tell(step)
            except FileError as error:
                self.saver.hold(step, error)
            stored = not self.saver.pending
        if not stored:
            self.said.emit("Not saved yet.", True)
        return stored

    def judge(self, agree: bool) -> None:
        """Where nothing has judged an answer, agreeing means right and disagreeing wrong."""
        author = current_user()

        def make(stored: Stored, answer: Answer | None) -> list[Change]:
            if answer is None:
                return []
            held = changes.held_right(stored.question, answer, author)
            return [changes.verdict(stored, answer, Outcome.RIGHT if agree == (held is not False) else Outcome.WRONG)]

        self._for_each(make)

    def withdraw_verdict(self) -> None:
        self._for_each(lambda stored, answer: [changes.verdict(stored, answer, None)] if answer else [])

    def toggle_tag(self, name: str) -> None:
        """A selection follows the current question: all gain the tag, or all lose it."""
        given = name not in self.own(Act.TAG)

        def make(stored: Stored, answer: Answer | None) -> list[Change]:
            """New tags reopen a disagreement on tags, even where they restore the ones that were settled."""
            target = target_of(stored.question, answer)
            settled = [e for e in (answer.marks if answer else ()) if (e.action, e.target) == (Act.SETTLE, target)]
            reopened = [Change(Act.SETTLE, target, e.name, None) for e in settled if json.loads(e.name)[0] == Act.TAG]
            return [changes.tag(target, name, given), *reopened]

        self._for_each(make)

    def toggle_type(self, number: int) -> None:
        if number < len(types := self.error_types):
            self.toggle_tag(types[number])
        else:
            self.said.emit(f"There is no error type {number + 1}. Shift+T edits the list.", True)

    def note(self, text: str, span: Span | None, on: Chosen) -> None:
        """For a selection it is added to the notes that the user has there."""
        db, author = self.selection.study.db, current_user()
        noted = edits.standing(db, on[0], [Act.NOTE]) if len(on[0]) > 1 else []
        before = {
            edit.target: edit.value["text"] for edit in noted if edit.value and (edit.author, edit.name) == (author, "")
        }

        def make(stored: Stored, answer: Answer | None) -> list[Change]:
            target = target_of(stored.question, answer)
            return [changes.note(target, "\n".join(filter(None, dict.fromkeys([before.get(target), text]))), span)]

        self._for_each(make, on)
        self.reviewing.mark(None)

    def toggle_star(self) -> None:
        """A star remembers the runs on screen, with the chosen one first."""
        case, first = self.selection.case, self.reviewing.answer
        runs = [run.uid for run in sorted(self.selection.pinned, key=lambda run: not (first and run == first.run))]
        shown = None if any(edit.action == Act.STAR for edit in case.marks) else runs
        self._for_each(lambda stored, _: [changes.star(stored.question, shown)], (self.reviewing.rows, None))

    def toggle_status(self, status: Status) -> None:
        new = Status.OPEN if self.selection.case.status is status else status
        self._for_each(lambda stored, _: [changes.status(stored.question, new)], (self.reviewing.rows, None))

    def take_span_as_interval(self) -> None:
        case, span = self.selection.case, self.reviewing.span
        if span is None or case.question is None:
            self.said.emit("Mark a span first: Shift+I and Shift+O, or Shift and a drag on the timeline.", True)
            return
        new = replace(case.question, start=round(span[0], 3), end=round(span[1], 3))
        self.reviewing.mark(None)
        self.do(*changes.revision(self.selection.study.db, case.row, new))

    def undo(self, redo: bool = False, follow: bool = True) -> None:
        if self.saver.pending and not redo:
            self.said.emit(f"Taken back before it was saved: {self._words(self.saver.take_back())}", False)
            return
        try:
            with self.selection.study.reading():
                step = steps.next_inverse(self.selection.study.db, current_user(), redo=redo)
            self.invert(step, redo) if follow else self.store(step)
        except CueLensError as error:
            self.said.emit(str(error), True)

    def invert(self, step: Step, redo: bool = False) -> None:
        """Stores an inverse, and shows what it changed."""
        if not self.store(step, "Redone. " if redo else "Undone. "):
            return
        selection, target = self.selection, step.changes[0].target
        known = edits.rows_of(selection.study.db, (change.target for change in step.changes))
        rows = {known.get(change.target.key) for change in step.changes}
        row, is_gone = known.get(target.key), selection.study.catalog.has_status(Status.WITHDRAWN)
        if selection.case.status is Status.WITHDRAWN:
            selection.step(-1)
        elif row and not is_gone[row - 1] and (len(rows) == 1 or selection.case.row not in rows):
            self.reviewing.go_to(row, target.run, target.repeat)
        self._prefix = "Redone. " if redo else "Undone. "
        self._tell(step)

    def _for_each(self, make: Make, on: Chosen | None = None) -> None:
        rows, chosen = on or (self.reviewing.rows, self.reviewing.answer)
        sampled = self.selection.sampled

        def gather(study: Study, _: object = None) -> list[Change]:
            with study.reading():
                reader = AnswerReader(study.db, rows)
                answers: Sequence[Answer] = list(reader.answers(chosen.run)) if chosen else []
                if chosen and len(rows) == 1:
                    answers = [own for own in answers if own.repeat == chosen.repeat]
                elif chosen and sampled:  # in a sample of answers, the selection is of those
                    everyone = (own for run in study.catalog.runs for own in reader.answers(run))
                    answers = [
                        own
                        for own in everyone
                        if target_of(reader.questions[own.question].question, own) in sampled.get(own.question, ())
                    ]
            each = [(own.question, own) for own in answers] if chosen else [(row, None) for row in rows]
            return [change for row, answer in each for change in make(reader.questions[row], answer)]

        try:
            study = self.selection.study
            made = gather(study) if len(rows) <= _MANY else with_study(self._window, "Reading", study.path, gather)
        except Cancelled:
            return
        except CueLensError as error:
            self.said.emit(str(error), True)
            return
        self.do(*made)

    def _words(self, step: Step) -> str:
        return Describer(self.selection.study.db).step(step.changes)

    def _tell(self, step: Step) -> None:
        prefix, self._prefix = self._prefix, ""
        self.said.emit(step.caveat + prefix + self._words(step), False)
