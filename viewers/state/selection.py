"""What the reviewer is looking at: the query's questions, the current one, its answers and the pinned runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer, target_of
from cuelens.core.errors import CueLensError
from cuelens.core.query import language
from cuelens.core.query.audit_findings import AuditFinding, findings_on
from cuelens.core.records import Clip, Edit, EditAction, EditTarget, Outcome, Question, Run, Status
from cuelens.core.scoring.checks import Check
from cuelens.core.study import Study, clips, edits, questions
from cuelens.core.study.answers import AnswerReader
from cuelens.core.study.clips import FIRST_CLIP_ENTRY
from cuelens.core.study.questions import StoredQuestion
from cuelens.viewers.common.threads import Job, WorkerThread

FIRST_PINS = 3


@dataclass(frozen=True)
class SelectedCase:
    """One question with all that belongs to it, or one clip that has no question."""

    row: int = 0  # its entry in the list; 0 when nothing is shown
    question: Question | None = None
    clip: Clip | None = None
    neighbours: list[StoredQuestion] = field(default_factory=list)  # the clip's questions, this one among them
    answers: dict[int, list[Answer]] = field(default_factory=dict)  # by run, with one per repeat
    findings: list[AuditFinding] = field(default_factory=list)
    review_edits: list[Edit] = field(default_factory=list)  # the edits in force of the question itself
    status: Status = Status.OPEN


@dataclass(frozen=True, eq=False)
class Scope:
    """The questions behind one figure of Compare."""

    title: str
    rows: NDArray[np.int64]
    misses: NDArray[np.int64] | None  # those of them that are of most interest
    misses_are: str
    runs: list[str]  # the uids of the runs that it is about
    first: int | None = None

    @property
    def is_mixed(self) -> bool:
        return self.misses is not None and 0 < len(self.misses) < len(self.rows)


class _Matches(NamedTuple):
    rows: NDArray[np.int64]
    sampled: dict[int, list[EditTarget]]
    clip_entries: NDArray[np.int64]  # the clips without questions whose names fit
    clip_count: int  # of all clips without questions


def _matches(study: Study, text: str) -> _Matches:
    with study.reading():
        catalog, sampled = study.catalog, dict[int, list[EditTarget]]()
        names, words = clips.without_questions(study), text.strip().casefold()
        entries = np.array([FIRST_CLIP_ENTRY + row for row in names if words in names[row].casefold()], np.int64)
        if not catalog.size:
            return _Matches(entries[:0], sampled, entries, len(names))
        for member in language.sampled_answers(catalog, text):
            if row := catalog.rows_by_key.get(member.key):
                sampled.setdefault(row, []).append(member)
        return _Matches(language.select(catalog, text), sampled, entries, len(names))


class Selection(QObject):
    replaced = Signal()  # `study` is another object
    listed = Signal()  # `entries` or `query_error` changed
    selected = Signal(bool)  # `case` is another one; true if it should play
    updated = Signal()  # the same case has new answers or files, or the pins changed

    def __init__(self, study: Study, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study = study
        self.query = ""
        self.query_error = ""
        self.case = SelectedCase()
        self.runs: list[Run] = study.catalog.runs
        self._found = _matches(study, "")  # whatever the scope
        self.rows = self._found.rows  # the listed questions
        self.entries = np.concatenate([self.rows, self._found.clip_entries])  # and after them the listed clips
        self.scope: Scope | None = None
        self.only_misses = False
        self.sampled: dict[int, list[EditTarget]] = {}  # by question, the answers in the sets that the query asks for
        self.only_author: str | None = None  # set while colleagues' tags and notes are hidden
        self.seen: set[int] = set()  # the questions that have been on screen with their answers
        self._also: str | None = None  # the uid of a run that is shown beside the pinned ones, for this question
        self._only: list[Run] | None = None  # shown in their place
        self._cleared_from = 0  # the entry that was shown until a query matched nothing
        self._listed_from = study.catalog
        self._scope_pins: list[str] | None = None  # they last as long as the scope
        self._pins: list[str] | None = None  # run uids, once the user has chosen
        self.searching = WorkerThread(self, "query")
        self._completing = WorkerThread(self, "complete")
        self._studies: dict[WorkerThread, Study] = {}  # each worker's own connection

    @property
    def outdated(self) -> bool:
        """Whether the study has been written to since the list was made."""
        return self._listed_from is not self.study.catalog

    @property
    def total(self) -> int:
        """How many entries the list has without a query."""
        return int((~self.study.catalog.has_status(Status.WITHDRAWN)).sum()) + self._found.clip_count

    @property
    def position(self) -> int | None:
        """Where the current case stands in `entries`, if the query includes it."""
        at = int(np.searchsorted(self.entries, self.case.row))
        return at if at < len(self.entries) and self.entries[at] == self.case.row else None

    @property
    def models(self) -> list[Run]:
        return [run for run in self.runs if not run.is_human]

    @property
    def pinned(self) -> list[Run]:
        """Until the user chooses, the first runs that answered this question. Sampled answers come before both."""
        if self._only is not None:
            return self._only
        pins, by_uid = self.active_pins, {run.uid: run for run in self.models}
        wanted = [own.run for own in self.sampled.get(self.case.row, ())] + [self._also]
        first = [uid for uid in wanted if uid]
        if pins is None:
            answered = self._by_claim([run for run in by_uid.values() if run.row in self.case.answers])
            usual = [run.uid for run in answered[:FIRST_PINS]]
            pins = usual if set(first) <= set(usual) else list(dict.fromkeys([*first, *usual]))[:FIRST_PINS]
        return [
            by_uid[uid] for uid in dict.fromkeys([*(uid for uid in first if uid not in pins), *pins]) if uid in by_uid
        ]

    @property
    def active_pins(self) -> list[str] | None:
        return self._scope_pins if self.scope else self._pins

    def show_also(self, run: Run) -> None:
        self._also = run.uid
        self.updated.emit()

    def show_only(self, runs: list[Run] | None) -> None:
        self._only = runs
        self.updated.emit()

    @property
    def chosen_pins(self) -> list[str] | None:
        return self._pins

    def set_pins(self, uids: list[str] | None) -> None:
        self._also = None
        if self.scope:
            self._scope_pins = uids
        else:
            self._pins = uids
        self.updated.emit()

    def set_scope(self, scope: Scope | None) -> None:
        """Lists only the scope's questions, and plays its first miss. None lists the query's again."""
        self.scope, self._scope_pins = scope, None
        self._list()
        if scope is None:
            self.updated.emit()
        else:
            self.select(
                scope.first or int(scope.misses[0] if scope.misses is not None and scope.is_mixed else scope.rows[0])
            )

    def set_only_misses(self, only: bool) -> None:
        self.only_misses = only
        self._list()
        if len(self.rows) and self.position is None:
            self.select(int(self.rows[0]))

    def pin(self, run: Run, pinned: bool = True) -> None:
        uids = [other.uid for other in self.pinned]
        if pinned != (run.uid in uids):
            self.set_pins([*uids, run.uid] if pinned else [uid for uid in uids if uid != run.uid])

    def select(self, row: int, play: bool = True) -> None:
        """`row` is a question's, or a clip's entry. For one that the study lacks, the entry at that place is shown."""
        case = self._load(row)
        if case is None:
            everything = _matches(self.study, "")
            entries = np.concatenate([everything.rows, everything.clip_entries])
            case = self._load(int(entries[min(row, len(entries)) - 1])) if len(entries) else None
        self.case, self._also = case or SelectedCase(), None
        self.selected.emit(play)

    def step(self, by: int) -> None:
        here = self.position
        at = here + by if here is not None else int(np.searchsorted(self.entries, self.case.row)) - (by < 0)
        if 0 <= at < len(self.entries):
            self.select(int(self.entries[at]))

    def leave_withdrawn(self) -> None:
        """Goes from an added question that was taken back to its clip, or else to the question before it."""
        clip, before = self.case.clip, self.rows[self.rows < self.case.row]
        if clip and clip.row in clips.without_questions(self.study):
            self.select(FIRST_CLIP_ENTRY + clip.row, play=False)
        else:
            self.select(int(before[-1]) if len(before) else 0, play=False)

    def show_study(self, study: Study) -> None:
        """Reads from a preview of the study from now on, or from the study again. Call `reload` to show it."""
        self.study = study
        self.replaced.emit()

    def search(self, text: str, follow: bool = True) -> None:
        """With `follow`, moves to the first match if the current question is not one."""

        def failed(message: str) -> None:
            self.query_error = message
            self.listed.emit()

        def work(job: Job) -> _Matches:
            return _matches(self._own_study(self.searching), text)

        self.searching.submit(work, lambda found: self._take(text, found, follow), failed)

    def search_now(self, text: str) -> None:
        self.searching.cancel()
        self._take(text, _matches(self.study, text), follow=True)

    def complete(self, text: str, done: Callable[[list[str]], None]) -> None:
        def work(job: Job) -> list[str]:
            study = self._own_study(self._completing)
            with study.reading():
                return language.completions(study.catalog, text)

        self._completing.submit(work, done)

    def reload(self, if_changed: bool = False) -> None:
        """Shows what has been written to the study, without leaving the current question.

        With `if_changed`, a batch that writes about other questions leaves the cards as the user has scrolled them.
        """
        with self.study.reading():
            has_shrunk = self.study.catalog.size < self._listed_from.size  # an import was undone, and rows have moved
            self._listed_from, before = self.study.catalog, (self.case, self.runs)
            row = self._present_row()
            case = self._load(row)
        if has_shrunk or case is None:
            self._start_again(case)
        elif row != self.case.row:
            self.select(row, play=False)
        elif not (if_changed and case.row and (case, self.runs) == before):
            self.case = case
            self.updated.emit()
        if not self.searching.busy and not self.query_error:
            self.search(self.query, follow=not self.case.row)

    def close(self) -> None:
        for worker in (self.searching, self._completing):
            worker.close(partial(self._close_study, worker))

    def _start_again(self, case: SelectedCase | None) -> None:
        """Makes the list anew after questions or clips have left the study. `case` is None if the current one has."""
        place = self.position or 0
        self.searching.cancel()
        try:
            found = _matches(self.study, self.query)
        except CueLensError as error:  # it names a run or a field that has gone
            found, self.query_error = _matches(self.study, ""), str(error)
        self.scope, self._found, self.sampled = None, found, found.sampled
        # Nothing may hear of the new list while the old case is still current.
        self._make_entries()
        if case is None and len(self.entries):
            case = self._load(int(self.entries[min(place, len(self.entries) - 1)]))
        self.select(case.row if case else 0, play=False)
        self.listed.emit()

    def _present_row(self) -> int:
        """The current question's row, which changes if an import is undone. -1 if the question is gone."""
        if self.case.question is None:
            return self.case.row
        target = target_of(self.case.question)
        if row := edits.rows_of(self.study.db, [target]).get(target.key):
            return row
        return -1

    def _take(self, text: str, found: _Matches, follow: bool) -> None:
        before = self.sampled.get(self.case.row)
        self.query, self.query_error, self._found, self.sampled = text, "", found, found.sampled
        self._list()
        if follow and self.position is None:
            self._follow_list()
        elif self.sampled.get(self.case.row) != before:
            self.select(self.case.row, play=False)

    def _follow_list(self) -> None:
        """Shows the first entry or, if there is none, nothing that a key could act on."""
        if len(self.entries):
            is_back = not self.case.row and self._cleared_from in self.entries
            self.select(self._cleared_from if is_back else int(self.entries[0]), play=False)
        elif self.case.row:
            self._cleared_from = self.case.row
            self.select(0, play=False)

    def _list(self) -> None:
        self._make_entries()
        self.listed.emit()

    def _make_entries(self) -> None:
        # The search has a connection of its own, which may have seen more questions than this one.
        self.rows = self._found.rows[self._found.rows <= self.study.catalog.size]
        if scope := self.scope:
            wanted = scope.misses if self.only_misses and scope.is_mixed and scope.misses is not None else scope.rows
            self.entries = self.rows = np.intersect1d(self.rows, wanted, assume_unique=True)
        else:
            self.entries = np.concatenate([self.rows, self._found.clip_entries])

    def _by_claim(self, runs: list[Run]) -> list[Run]:
        """First those that the figure or the query is about, and their failures."""
        suspect = {finding.answer.run.row for finding in self.case.findings if finding.answer}
        if self.scope is None:
            is_asked_for = suspect and any(f"is:{name}" in self.query for name in ("suspect", *Check))
            return sorted(runs, key=lambda run: run.row not in suspect) if is_asked_for else runs
        about = self.scope.runs

        def claim(run: Run) -> tuple[int, ...]:
            if 0 < len(about) <= FIRST_PINS:
                return (about.index(run.uid) if run.uid in about else FIRST_PINS, run.uid not in (self._pins or ()))
            right = self.case.answers[run.row][0].assessment.final.outcome is Outcome.RIGHT
            return (run.uid not in about, run.row not in suspect, right)

        return sorted(runs, key=claim)

    def _close_study(self, worker: WorkerThread) -> None:
        if study := self._studies.pop(worker, None):
            study.close()

    def _own_study(self, worker: WorkerThread) -> Study:
        if worker not in self._studies:
            self._studies[worker] = Study(self.study.path)
        return self._studies[worker]

    def _load(self, row: int) -> SelectedCase | None:
        """Returns None if the study has no such question or clip."""
        study = self.study
        with study.reading():
            self.runs = study.catalog.runs
            if row == 0:
                return SelectedCase()
            if row > FIRST_CLIP_ENTRY and clips.exist(study, row - FIRST_CLIP_ENTRY):
                return SelectedCase(row, clip=clips.load(study, row - FIRST_CLIP_ENTRY))
            if not 0 < row <= study.catalog.size:
                return None
            reader = AnswerReader(study.db, [row])
            stored = reader.questions[row]
            answers = {
                run: [replace(answer, review_edits=tuple(self._visible(answer.review_edits))) for answer in own]
                for run, own in reader.by_question(self.runs)[row].items()
            }
            findings = findings_on(study.catalog.setups, row, stored.question, answers)
            case = SelectedCase(
                row,
                stored.question,
                None,
                [],
                answers,
                findings,
                self._visible(reader.question_edits(row)),
                stored.status,
            )
            if stored.clip is None:
                return case
            return replace(
                case, clip=clips.load(study, stored.clip), neighbours=questions.of_clip(study.db, stored.clip)
            )

    def _visible(self, review_edits: Sequence[Edit]) -> list[Edit]:
        return [
            edit
            for edit in review_edits
            if self.only_author in (None, edit.author) or edit.action not in (EditAction.TAG, EditAction.NOTE)
        ]
