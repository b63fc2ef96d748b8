"""What a review key acts on: one answer or the question, any questions selected with it, and a marked span."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer, target_of
from cuelens.core.query import language
from cuelens.core.query.edit_index import is_review
from cuelens.core.records import Edit, EditTarget, Outcome, Status
from cuelens.core.review.changes import Span

from .selection import Selection


class ReviewProgress(NamedTuple):
    done: int
    total: int
    of_answers: bool


class ReviewCursor(QObject):
    changed = Signal()  # `answer` or `chosen` did
    marked = Signal()  # `span` did
    interval_dragged = Signal()  # to `span`
    note_clicked = Signal(object)  # a Note

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._selection = selection
        self.answer: Answer | None = None  # None is the question itself
        self.chosen: set[int] = set()  # empty, unless several questions are selected
        self.span: Span | None = None
        self.is_held = False  # to an answer that is being debugged, which need not be pinned
        self._anchor = 0
        self._kept_to: str | None = None  # the run that the user went to, by its uid; empty for the question itself
        self._is_extending = False
        selection.selected.connect(self._arrive)
        selection.updated.connect(self._refresh)
        selection.listed.connect(self._keep_listed)

    @property
    def rows(self) -> list[int]:
        """The questions that a key acts on."""
        case = self._selection.case
        return sorted(self.chosen) or ([case.row] if case.question else [])

    @property
    def review_edits(self) -> list[Edit]:
        """Those of the chosen answer alone, or of the question."""
        if self.answer is None:
            return list(self._selection.case.review_edits)
        return [edit for edit in self.answer.review_edits if edit.target.run]

    @property
    def stops(self) -> list[Answer]:
        """The answers on screen, in the order that the keys go through them."""
        answers, people = self._selection.case.answers, [run for run in self._selection.runs if run.is_human]
        return [answer for run in (*self._selection.pinned, *people) for answer in answers.get(run.row, ())]

    @property
    def progress(self) -> ReviewProgress:
        selection = self._selection
        if selection.sampled:
            members = self._members(selection.rows)
            return ReviewProgress(sum(self._has_review(*member) for member in members), len(members), True)
        return ReviewProgress(int(self._is_reviewed()[selection.rows - 1].sum()), len(selection.rows), False)

    def choose(self, answer: Answer | None) -> None:
        self.answer, self._kept_to = answer, answer.run.uid if answer else ""
        self.changed.emit()

    def hold_answer(self, answer: Answer | None) -> None:
        """None lets go."""
        self.is_held = answer is not None
        if answer is None:
            self._refresh()
        elif self.answer is None or not _is_same(self.answer, answer):
            self.answer = answer
            self.changed.emit()

    def cycle(self, direction: int) -> None:
        stops = [*self.stops, None]
        self.choose(stops[(self._place_in(stops) + direction) % len(stops)])

    def go_to(self, row: int, run: str | None = None, repeat: int | None = None) -> None:
        """With a run, to its answer, which is shown even if it is not pinned."""
        selection = self._selection
        if row != selection.case.row:
            selection.select(row)
        found = (own for each in selection.case.answers.values() for own in each if own.run.uid == run)
        if answer := next((own for own in found if repeat in (None, own.repeat)), None):
            if not answer.run.is_human and answer.run not in selection.pinned:
                selection.show_also(answer.run)
            self.answer = next((own for own in self.stops if _is_same(own, answer)), None)
            self.changed.emit()

    def next_wrong(self, direction: int = 1) -> bool:
        """Among the pinned runs, or all models until some are pinned. Says whether there was one."""
        selection = self._selection
        shown = [own for own in self.stops if not own.run.is_human][::direction]
        here = self._place_in(shown) if self.answer and not self.answer.run.is_human else len(shown)
        if wrong := next(filter(_is_wrong, shown[here + 1 :]), None):
            self.go_to(selection.case.row, wrong.run.uid, wrong.repeat)
            return True
        catalog, pins = selection.study.catalog, selection.active_pins
        runs = [run for run in selection.models if pins is None or run.uid in pins]
        has_wrong = language.with_outcome(catalog, runs, language.COUNTED["wrong"])
        onward = selection.rows[has_wrong[selection.rows - 1] & ((selection.rows - selection.case.row) * direction > 0)]
        if not len(onward):
            return False
        selection.select(int(onward[::direction][0]))
        others = [own for run in selection.models for own in selection.case.answers.get(run.row, ())]
        shown = [own for own in self.stops if not own.run.is_human][::direction]
        if wrong := next(filter(_is_wrong, [*shown, *others]), None):
            self.go_to(selection.case.row, wrong.run.uid, wrong.repeat)
        return True

    def next_unreviewed(self) -> bool:
        """It goes round to the list's start. In a sample of answers, it goes answer by answer."""
        selection = self._selection
        rows, case = selection.rows, selection.case
        rows = np.roll(rows, -int(np.searchsorted(rows, case.row)))
        if selection.sampled:
            now = target_of(case.question, self.answer) if case.question else None
            members = self._members(rows)
            after = next((at + 1 for at, (_, own) in enumerate(members) if own == now), 0)
            onward = members[after:] + members[:after]
            found = [(row, own) for row, own in onward if own != now and not self._has_review(row, own)]
        else:
            found = [(int(row), EditTarget()) for row in rows[~self._is_reviewed()[rows - 1] & (rows != case.row)][:1]]
        if found:
            self.go_to(found[0][0], found[0][1].run, found[0][1].repeat)
        return bool(found)

    def extend_to(self, row: int) -> None:
        rows, anchor = self._selection.rows, self._anchor or row
        self._select(set(rows[(rows >= min(anchor, row)) & (rows <= max(anchor, row))].tolist()), row)

    def extend(self, by: int) -> None:
        rows, here = self._selection.rows, self._selection.position
        if here is not None and max(here, here + by) < len(rows) and here + by >= 0:
            self.extend_to(int(rows[here + by]))

    def toggle(self, row: int) -> None:
        chosen = set(self.rows) ^ {row}
        self._select(chosen, row if row in chosen else min(chosen, default=row))

    def choose_all(self) -> None:
        if len(rows := self._selection.rows):
            current = self._selection.case.row
            self._select(set(rows.tolist()), current if current in rows else int(rows[0]))

    def clear_marking(self) -> bool:
        """Of the marked span, or else of the selection. Says whether there was either."""
        if self.span:
            self.mark(None)
        elif self.chosen:
            self._select(set(), self._selection.case.row)
        else:
            return False
        return True

    def mark(self, span: Span | None) -> None:
        self.span = span and (min(span), max(span))
        self.marked.emit()

    def mark_start(self, seconds: float) -> None:
        self.mark((seconds, max(seconds, self.span[1] if self.span else 0.0)))

    def mark_end(self, seconds: float) -> None:
        self.mark((min(seconds, self.span[0] if self.span else seconds), seconds))

    def _select(self, chosen: set[int], row: int) -> None:
        self.chosen = chosen if len(chosen) > 1 else set()
        self._kept_to = self.answer.run.uid if self.answer else ""
        self._is_extending = True
        if row != self._selection.case.row:
            self.go_to(row, self._kept_to)
        self._is_extending = False
        self.changed.emit()

    def _arrive(self) -> None:
        if not self._is_extending:
            self.chosen, self._anchor = set(), self._selection.case.row
        if self.span:
            self.mark(None)
        if not (self.is_held and self.answer and self.answer.question == self._selection.case.row):
            self.answer = self._first_stop()
        self.changed.emit()

    def _refresh(self) -> None:
        if old := self.answer:
            known = self._selection.case.answers.get(old.run.row, []) if self.is_held else self.stops
            self.answer = next((own for own in known if _is_same(own, old)), None) or self._first_stop()
        elif self._kept_to != "":
            self.answer = self._first_stop()
        self.changed.emit()

    def _keep_listed(self) -> None:
        """An edit never reaches a question that the list does not show."""
        if self.chosen and (listed := self.chosen & set(self._selection.rows.tolist())) != self.chosen:
            self.chosen = listed if len(listed) > 1 else set()
            self.changed.emit()

    def _first_stop(self) -> Answer | None:
        stops, case = self.stops, self._selection.case
        if case.question is None or self._kept_to == "":
            return None
        sampled = self._selection.sampled.get(case.row, ())

        def claim(answer: Answer) -> tuple[bool, ...]:
            assert case.question is not None
            is_right = answer.assessment.final.outcome is Outcome.RIGHT
            return (
                target_of(case.question, answer) not in sampled,
                answer.run.uid != self._kept_to,
                answer.run.is_human,
                is_right,
            )

        return min(stops, key=claim, default=None)

    def _place_in(self, stops: list[Answer] | list[Answer | None]) -> int:
        return next((at for at, own in enumerate(stops) if own is self.answer), -1)

    def _members(self, rows: NDArray[np.int64]) -> list[tuple[int, EditTarget]]:
        """The sampled answers to these questions."""
        return [(row, own) for row in rows.tolist() for own in self._selection.sampled.get(row, ())]

    def _has_review(self, row: int, target: EditTarget) -> bool:
        """Here and below, while colleagues' tags are hidden, only one's own reviews count."""
        own = self._selection.study.catalog.edit_index.on(row)
        return any(edit.target == target and is_review(edit, self._selection.only_author) for edit in own)

    def _is_reviewed(self) -> NDArray[np.bool_]:
        catalog = self._selection.study.catalog
        return catalog.edit_index.reviewed(self._selection.only_author) | catalog.has_status(Status.DROPPED)


def _is_same(one: Answer, other: Answer) -> bool:
    return (one.question, one.run.uid, one.repeat) == (other.question, other.run.uid, other.repeat)


def _is_wrong(answer: Answer) -> bool:
    return answer.assessment.final.outcome in language.COUNTED["wrong"]
