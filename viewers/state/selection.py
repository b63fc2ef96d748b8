"""What the reviewer is looking at: the query's questions, the current one, its answers and the pinned runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from ...core.records import Clip, Outcome, Question, Run
from ...core.scoring.checks import Check
from ...core.study import Study, clips, query, questions
from ...core.study.answers import Answer, AnswerReader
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
        self.rows: NDArray[np.int64] = np.arange(1, self.total + 1)
        self.scope: Scope | None = None
        self.only_misses = False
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
        return self.study.catalog.size or len(clips.names(self.study))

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
        """Until the user chooses, the first runs that answered this question."""
        pins = self._scope_pins if self.scope else self._pins
        if pins is None:
            return sorted((run for run in self.models if run.row in self.case.answers), key=self._claim)[:FIRST_PINS]
        by_uid = {run.uid: run for run in self.models}
        return [by_uid[uid] for uid in pins if uid in by_uid]

    @property
    def chosen_pins(self) -> list[str] | None:
        return self._pins

    def set_pins(self, uids: list[str] | None) -> None:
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
        self.case = self._load(row)
        self.selected.emit(play)

    def step(self, by: int) -> None:
        here = self.position
        at = here + by if here is not None else int(np.searchsorted(self.rows, self.case.row)) - (by < 0)
        if 0 <= at < len(self.rows):
            self.select(int(self.rows[at]))

    def search(self, text: str, follow: bool = True) -> None:
        """With `follow`, moves to the first match if the current question is not one."""

        def found(rows: NDArray[np.int64]) -> None:
            self.query, self.query_error, self._matching = text, "", rows
            self._list()
            if follow and len(self.rows) and self.position is None:
                self.select(int(self.rows[0]), play=False)

        def failed(message: str) -> None:
            self.query_error = message
            self.listed.emit()

        def work(job: Job) -> NDArray[np.int64]:
            study = self._own_study(self.searching)
            with study.reading():
                if study.catalog.size:
                    return query.select(study.catalog, text)
                names = clips.names(study)
                return np.array([row for row in names if text.strip().casefold() in names[row].casefold()], np.int64)

        self.searching.submit(work, found, failed)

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

    def _list(self) -> None:
        self.rows = self._matching
        if scope := self.scope:
            own = scope.misses if self.only_misses and scope.is_mixed and scope.misses is not None else scope.rows
            self.rows = np.intersect1d(self.rows, own, assume_unique=True)
        self.listed.emit()

    def _claim(self, run: Run) -> tuple[int, ...]:
        """The lower, the sooner a run is shown: those that the figure or the query is about, and their failures."""
        suspect = any(finding.answer and finding.answer.run.row == run.row for finding in self.case.findings)
        if self.scope is None:
            return (not (suspect and any(f"is:{name}" in self.query for name in ("suspect", *Check))),)
        about = self.scope.runs
        if 0 < len(about) <= FIRST_PINS:
            return (about.index(run.uid) if run.uid in about else FIRST_PINS, run.uid not in (self._pins or ()))
        right = self.case.answers[run.row][0].assessment.final.outcome is Outcome.RIGHT
        return (run.uid not in about, not suspect, right)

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
            answers = reader.by_question(self.runs)[row]
            findings = findings_on(study.catalog.suspects_in(row), row, stored.question, answers)
            if stored.clip is None:
                return Case(row, stored.question, answers=answers, findings=findings)
            return Case(
                row,
                stored.question,
                clips.load(study, stored.clip),
                questions.of_clip(study.db, stored.clip),
                answers,
                findings,
            )
