"""What the reviewer is looking at: the query's questions, the current one, its answers and the pinned runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ...core.records import Clip, Outcome, Question, Run, Status
from ...core.scoring.checks import Check
from ...core.study import Study, clips, query, questions
from ...core.study.answers import Answer, AnswerReader
from ...core.study.edits import Act, Edit, Target
from ...core.study.findings import Finding, findings_on
from ...core.study.questions import Stored
from .jobs import Job, Worker

FIRST_PINS = 3


@dataclass(frozen=True)
class Case:
    """One question with all that belongs to it. In a study of videos alone, one clip."""

    row: int = 0
    question: Question | None = None
    clip: Clip | None = None
    neighbours: list[Stored] = field(default_factory=list)  # the clip's questions, this one among them
    answers: dict[int, list[Answer]] = field(default_factory=dict)  # by run, with one per repeat
    findings: list[Finding] = field(default_factory=list)
    marks: list[Edit] = field(default_factory=list)  # the edits in force of the question itself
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


_Found = tuple[NDArray[np.int64], dict[int, list[Target]]]


def _matches(study: Study, text: str) -> _Found:
    with study.reading():
        catalog, sampled = study.catalog, dict[int, list[Target]]()
        if not catalog.size:
            names = clips.names(study)
            return np.array([row for row in names if text.strip().casefold() in names[row].casefold()], np.int64), {}
        for member in query.sampled_answers(catalog, text):
            if row := catalog.rows_by_key.get(member.key):
                sampled.setdefault(row, []).append(member)
        return query.select(catalog, text), sampled


class Selection(QObject):
    listed = Signal()  # `rows` or `query_error` changed
    selected = Signal(bool)  # `case` is another one; true if it should play
    updated = Signal()  # the same case has new answers or files, or the pins changed

    def __init__(self, study: Study, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.study = study
        self.query = ""
        self.query_error = ""
        self.case = Case()
        self.runs: list[Run] = study.catalog.runs
        self.rows: NDArray[np.int64] = _matches(study, "")[0]
        self.scope: Scope | None = None
        self.only_misses = False
        self.sampled: dict[int, list[Target]] = {}  # by question, the answers in the sets that the query asks for
        self.only_author: str | None = None  # set while colleagues' tags and notes are hidden
        self.seen: set[int] = set()  # the questions that have been on screen with their answers
        self._also: str | None = None  # the uid of a run that is shown beside the pinned ones, for this question
        self._only: list[Run] | None = None  # shown in their place
        self._matching = self.rows  # the query's questions, whatever the scope
        self._listed_from = study.catalog
        self._scope_pins: list[str] | None = None  # they last as long as the scope
        self._pins: list[str] | None = None  # run uids, once the user has chosen
        self.searching = Worker(self, "query")
        self._completing = Worker(self, "complete")
        self._studies: dict[Worker, Study] = {}  # each worker's own connection

    @property
    def outdated(self) -> bool:
        """Whether the study has been written to since the list was made."""
        return self._listed_from is not self.study.catalog

    @property
    def lists_clips(self) -> bool:
        return self.study.catalog.size == 0

    @property
    def total(self) -> int:
        catalog = self.study.catalog
        return int((~catalog.has_status(Status.WITHDRAWN)).sum()) if catalog.size else len(clips.names(self.study))

    @property
    def position(self) -> int | None:
        """Where the current case stands in `rows`, if the query includes it."""
        at = int(np.searchsorted(self.rows, self.case.row))
        return at if at < len(self.rows) and self.rows[at] == self.case.row else None

    @property
    def models(self) -> list[Run]:
        return [run for run in self.runs if not run.is_human]

    @property
    def pinned(self) -> list[Run]:
        """Until the user chooses, the first runs that answered this question. Sampled answers come before both."""
        if self._only is not None:
            return self._only
        pins, by_uid = self.pins_in_force, {run.uid: run for run in self.models}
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
    def pins_in_force(self) -> list[str] | None:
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

    def enter(self, scope: Scope | None) -> None:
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
        self.case, self._also = self._load(row), None
        self.selected.emit(play)

    def step(self, by: int) -> None:
        here = self.position
        at = here + by if here is not None else int(np.searchsorted(self.rows, self.case.row)) - (by < 0)
        if 0 <= at < len(self.rows):
            self.select(int(self.rows[at]))

    def search(self, text: str, follow: bool = True) -> None:
        """With `follow`, moves to the first match if the current question is not one."""

        def failed(message: str) -> None:
            self.query_error = message
            self.listed.emit()

        def work(job: Job) -> _Found:
            return _matches(self._own_study(self.searching), text)

        self.searching.submit(work, lambda found: self._take(text, found, follow), failed)

    def search_now(self, text: str) -> None:
        self.searching.cancel()
        self._take(text, _matches(self.study, text), follow=True)

    def complete(self, text: str, done: Callable[[list[str]], None]) -> None:
        def work(job: Job) -> list[str]:
            study = self._own_study(self._completing)
            with study.reading():
                return query.completions(study.catalog, text)

        self._completing.submit(work, done)

    def reload(self, if_changed: bool = False) -> None:
        """Shows what has been written to the study, without leaving the current question.

        With `if_changed`, a batch that writes about other questions leaves the cards as the user has scrolled them.
        """
        with self.study.reading():
            self._listed_from, before = self.study.catalog, (self.case, self.runs)
            case = self._load(self.case.row) if self.case.row else self.case
        if not (if_changed and case.row and (case, self.runs) == before):
            self.case = case
            self.updated.emit()
        if not self.searching.busy and not self.query_error:
            self.search(self.query, follow=not self.case.row)

    def close(self) -> None:
        for worker in (self.searching, self._completing):
            worker.close(partial(self._close_study, worker))

    def _take(self, text: str, found: _Found, follow: bool) -> None:
        before = self.sampled.get(self.case.row)
        self.query, self.query_error, (self._matching, self.sampled) = text, "", found
        self._list()
        if follow and len(self.rows) and self.position is None:
            self.select(int(self.rows[0]), play=False)
        elif self.sampled.get(self.case.row) != before:
            self.select(self.case.row, play=False)

    def _list(self) -> None:
        self.rows = self._matching
        if scope := self.scope:
            own = scope.misses if self.only_misses and scope.is_mixed and scope.misses is not None else scope.rows
            self.rows = np.intersect1d(self.rows, own, assume_unique=True)
        self.listed.emit()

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

    def _close_study(self, worker: Worker) -> None:
        if study := self._studies.pop(worker, None):
            study.close()

    def _own_study(self, worker: Worker) -> Study:
        if worker not in self._studies:
            self._studies[worker] = Study(self.study.path)
        return self._studies[worker]

    def _load(self, row: int) -> Case:
        study = self.study
        with study.reading():
            self.runs = study.catalog.runs
            if self.lists_clips:
                return Case(row, clip=clips.load(study, row))
            row = min(row, study.catalog.size)
            reader = AnswerReader(study.db, [row])
            stored = reader.questions[row]
            answers = {
                run: [replace(answer, marks=tuple(self._visible(answer.marks))) for answer in own]
                for run, own in reader.by_question(self.runs)[row].items()
            }
            findings = findings_on(study.catalog.setups, row, stored.question, answers)
            case = Case(
                row, stored.question, None, [], answers, findings, self._visible(reader.marks_on(row)), stored.status
            )
            if stored.clip is None:
                return case
            return replace(
                case, clip=clips.load(study, stored.clip), neighbours=questions.of_clip(study.db, stored.clip)
            )

    def _visible(self, marks: Sequence[Edit]) -> list[Edit]:
        return [
            edit for edit in marks if self.only_author in (None, edit.author) or edit.action not in (Act.TAG, Act.NOTE)
        ]
