"""The answer that is being debugged, its tries, and the frames and region that the user has marked for the next."""

from PySide6.QtCore import QObject, Signal

from cuelens.core.answer import Answer
from cuelens.core.inference.message import Region
from cuelens.core.inference.setup import MAX_FRAMES
from cuelens.core.records import Outcome, Run
from cuelens.core.study.tries import tries_of

from .selection import Selection


class DebugState(QObject):
    changed = Signal()  # whether it is active, the original, or the tries
    marked = Signal()  # `picked`, `region` or `chosen`

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._selection = selection
        self.active = False
        self.original: Answer | None = None
        self.tries: list[Answer] = []
        self.chosen: Answer | None = None  # the try whose frames the timeline shows
        self.picked: tuple[int, ...] = ()
        self.region: Region | None = None
        self._wanted: Run | None = None
        selection.selected.connect(self._load)
        selection.updated.connect(self._load)

    @property
    def candidates(self) -> list[Answer]:
        """The models' answers to this question: the pinned ones first, and of those the failures."""
        pinned = [run.row for run in self._selection.pinned]
        found = [own[0] for own in self._selection.case.answers.values() if not own[0].run.is_human]
        return sorted(found, key=lambda a: (a.run.row not in pinned, a.assessment.final.outcome is Outcome.RIGHT))

    def start(self, run: Run | None = None) -> None:
        self.active, self._wanted = True, run
        self._load()

    def stop(self) -> None:
        self.active, self._wanted = False, None
        self._load()
        self.changed.emit()

    def choose(self, attempt: Answer | None) -> None:
        self.chosen = attempt
        self.marked.emit()

    def pick(self, frame: int) -> None:
        """Or lets it go again."""
        frames = set(self.picked) ^ {frame}
        if len(frames) <= MAX_FRAMES:
            self.mark(tuple(sorted(frames)), self.region)

    def mark(self, picked: tuple[int, ...] = (), region: Region | None = None) -> None:
        self.picked, self.region = picked, region
        self.marked.emit()

    def _load(self) -> None:
        before, newest = self.original, self.tries[-1].attempt if self.tries else None
        found = self.candidates if self.active else []
        wanted = (answer for answer in found if self._wanted and answer.run.row == self._wanted.row)
        self.original, self.tries = next(wanted, next(iter(found), None)), []
        if original := self.original:
            self._wanted = self._wanted or original.run
            self.tries = tries_of(self._selection.study, original)
        if not (before and original and (before.question, before.run.row) == (original.question, original.run.row)):
            self.picked, self.region, newest = (), None, None
        kept = (own for own in self.tries if self.chosen and own.attempt == self.chosen.attempt)
        self.chosen = (
            next(kept, None) if self.tries and newest == self.tries[-1].attempt else next(reversed(self.tries), None)
        )
        if self.active:
            self.changed.emit()
